#!/usr/bin/env python3
"""overlaps.py OUT STRETCH: runs applications alone on a standalone master, and then overlapping.

OUT gets each application's solo log, and truth.csv, which has when each one started and ended in each mix. Tasks, pauses
and delays are STRETCH times as long as listed here: 1 for ../overlaps, which takes 15 minutes, and 3 for ../overlaps/long.
Needs Java 17, zstd and `pip install pyspark==4.3.0`.
"""

import csv
import json
import sys
import time
from pathlib import Path

from standalone import cluster, finish, scrub, submit

HOSTS, HOST_CORES = 2, 4
# Many JVMs start on one small machine, so each is spared the optimizing compiler.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
COMMON = {"spark.driver.extraJavaOptions": QUICK_JVM, "spark.executor.extraJavaOptions": QUICK_JVM}
PAIRS = {"spark.executor.cores": "2"}
DYNAMIC = PAIRS | {"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.executorIdleTimeout": "4s"}
# Each application's settings, and its jobs as sleeps.py takes them.
APPLICATIONS = {
    "etl": (PAIRS, "32x2.5,16x2,8x2"),
    "report": (PAIRS | {"spark.cores.max": "4"}, "12x2 2 8x1.5,4x2 1 4x2"),
    "adhoc": ({"spark.cores.max": "6"}, "48x2"),
    "bursts": (DYNAMIC, "24x2 10 24x2"),
    "backlog": (DYNAMIC, "48x2.5 2x9"),
}
# Who is submitted after how many seconds.
MIXES = {
    "queue": {"etl": 0, "report": 6, "adhoc": 12},
    "side-by-side": {"report": 0, "adhoc": 7},
    "dynamic": {"bursts": 0, "backlog": 10},
    "starved": {"bursts": 0, "etl": 12},
    "behind-dynamic": {"backlog": 0, "report": 12, "bursts": 18},
    "spread": {"adhoc": 0, "etl": 7},
    "growing": {"report": 0, "backlog": 6, "adhoc": 14},
}


def life(log: Path) -> tuple[int, int]:
    events = map(json.loads, log.read_text().splitlines())
    start, end = (event["Timestamp"] for event in events if event["Event"].startswith("SparkListenerApplication"))
    return start, end


def run(work: Path, mix: str, delays: dict[str, int], stretch: int) -> dict[str, Path]:
    began, processes = time.monotonic(), {}
    for name, delay in delays.items():
        time.sleep(max(0, began + delay * stretch - time.monotonic()))
        conf, jobs = APPLICATIONS[name]
        processes[name] = submit(work, f"{mix}-{name}", COMMON | conf, "sleeps.py", name, stretch, *jobs.split())
    return {name: finish(work, f"{mix}-{name}", process) for name, process in processes.items()}


def main(out: Path, stretch: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with cluster(HOSTS, HOST_CORES) as work, (out / "truth.csv").open("w", newline="", buffering=1) as file:
        truth = csv.writer(file, lineterminator="\n")
        truth.writerow(["mix", "hosts", "host_cores", "file", "submit_ms", "finish_ms"])
        for name in APPLICATIONS:
            scrub(run(work, "solo", {name: 0}, stretch)[name], work, out / f"{name}.zstd")
        for mix, delays in MIXES.items():
            lives = {name: life(log) for name, log in run(work, mix, delays, stretch).items()}
            zero = min(start for start, _ in lives.values())
            for name, (start, end) in lives.items():
                truth.writerow([mix, HOSTS, HOST_CORES, f"{name}.zstd", start - zero, end - zero])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
