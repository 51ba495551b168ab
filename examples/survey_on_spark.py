"""Surveys a folder of event logs as a Spark job: a shard in each task, and the merge on the driver.

Usage: spark-submit --files /path/to/stagesim survey_on_spark.py FOLDER SHARDS OUT PRICE_FLAGS...
Every executor must see FOLDER, and a table of instance types if there is one, under the same path.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark import SparkContext, SparkFiles  # type: ignore[import-not-found, unused-ignore]

folder, shards, out, prices = sys.argv[1], int(sys.argv[2]), sys.argv[3], sys.argv[4:]


def stagesim(*arguments: str) -> str:
    command = [SparkFiles.get("stagesim"), "survey", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def survey_shard(number: int) -> bytes:
    with tempfile.TemporaryDirectory() as part:
        stagesim(folder, *prices, "--shard", f"{number}/{shards}", "--threads", "1", "--format", "csv", "--out", part)
        return Path(part, "survey.jsonl").read_bytes()


with SparkContext(appName="stagesim survey") as spark, tempfile.TemporaryDirectory() as parts:
    journals = spark.parallelize(range(1, shards + 1), shards).map(survey_shard).collect()
    paths = [Path(parts, f"{number}.jsonl") for number in range(shards)]
    for path, journal in zip(paths, journals, strict=True):
        path.write_bytes(journal)
    print(stagesim("--out", out, "--merge", *map(str, paths)), end="")
