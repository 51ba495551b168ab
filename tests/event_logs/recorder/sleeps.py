"""sleeps.py NAME STRETCH JOB...: jobs whose tasks sleep, so that a small machine can stand for a cluster.

A job is its stages, such as 32x2,16x1.5 for 32 tasks of about 2 s and then 16 of about 1.5 s. A bare number is a pause.
All times are multiplied by STRETCH.
"""

import random
import sys
import time
from collections.abc import Iterable
from functools import partial

from pyspark import SparkContext


def sleep(seconds: float, index: int, rows: Iterable[object]) -> list[tuple[int, int]]:
    list(rows)
    time.sleep(seconds * random.Random(index).uniform(0.7, 1.3))
    return [(key, index) for key in range(64)]


context, stretch = SparkContext(appName=sys.argv[1]), float(sys.argv[2])
for job in sys.argv[3:]:
    if "x" not in job:
        time.sleep(float(job) * stretch)
        continue
    rdd = None
    for tasks, seconds in (stage.split("x") for stage in job.split(",")):
        rows = context.parallelize([], int(tasks)) if rdd is None else rdd.partitionBy(int(tasks))
        rdd = rows.mapPartitionsWithIndex(partial(sleep, float(seconds) * stretch))
    assert rdd is not None
    rdd.count()
context.stop()
