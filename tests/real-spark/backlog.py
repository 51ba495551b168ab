"""Keeps more tasks waiting than any cluster here has cores, and writes the cores of each executor that Spark took."""

import importlib
import json
import sys
import threading
import time
from pathlib import Path

# Long enough for dynamic allocation to ask again, and for a further executor to start.
STEADY_SECONDS = 15

# spark-submit puts pyspark on the path, where the type checker does not look.
context = importlib.import_module("pyspark").SparkContext(appName="backlog")
tasks = context.parallelize(range(64), 64)
threading.Thread(target=lambda: tasks.foreach(lambda _: time.sleep(600)), daemon=True).start()


def cores() -> list[int]:
    executors = context._jsc.sc().statusStore().executorList(True)
    listed = (executors.apply(index).totalCores() for index in range(executors.size()))
    # Outside local mode the driver is listed too, with no cores.
    return [count for count in listed if count > 0]


taken: list[int] = []
steady = 0
while steady < STEADY_SECONDS:
    time.sleep(1)
    now = cores()
    taken, steady = now, steady + 1 if now and now == taken else 0
Path(sys.argv[1]).write_text(json.dumps(taken))
context.stop()
