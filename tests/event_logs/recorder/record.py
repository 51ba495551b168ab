#!/usr/bin/env python3
"""record.py OUT: runs this folder's programs on real Spark, each setting three times, and keeps the event logs.

OUT is ../computed for the logs that the project keeps. It writes truth.csv, which has each setting's run of median length, and pairs.csv. The tasks really compute, so record
while the machine is otherwise idle; it takes about 25 minutes. A log that is already in OUT is not recorded again.
Needs Java 17, zstd and `pip install pyspark==4.3.0 tpchgen-cli`.
"""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from standalone import DATA, cluster, finish, scrub, submit

PARTITIONS, MEMORY = "spark.sql.shuffle.partitions", "spark.executor.memory"
BASE = {"cores": "2", "scale": "0.8", "spark.sql.adaptive.enabled": "false", PARTITIONS: "4", MEMORY: "3g"}
# Each change, by its label: its kind, the setting and the value.
CHANGES = {
    "tight": ("memory", MEMORY, "600m"),
    "1core": ("cores", "cores", "1"),
    "4cores": ("cores", "cores", "4"),
    "static200": ("partitions", PARTITIONS, "200"),
    "quarter": ("scale", "scale", "0.2"),
}
PROGRAMS = {
    "caches": ["tight", "1core"],
    "spills": ["tight", "4cores", "quarter"],
    "hotkey": ["static200", "1core", "quarter"],
}
REPEATS = 3


def settings(label: str) -> dict[str, str]:
    return BASE | ({CHANGES[label][1]: CHANGES[label][2]} if label in CHANGES else {})


def flags(key: str, source: str, target: str) -> str:
    """What asks stagesim for the target run, given the source's log."""
    before, after = settings(source)[key], settings(target)[key]
    if key == "cores":
        return f"--cores {after} --host-cores {os.cpu_count()}"
    return f"--scale {float(after) / float(before):.4g}" if key == "scale" else f"--conf {key}={after}"


def data(scale: str) -> Path:
    folder = DATA / scale
    if not folder.exists():
        parts = f"--parts={round(10 * float(scale))}"
        command = ["tpchgen-cli", "parquet", "-s", scale, "--tables=lineitem", parts, f"--output-dir={folder}"]
        subprocess.run(command, check=True)
    return folder


def times(log: Path) -> tuple[int, int, int]:
    """The busy time, the jobs and the makespan."""
    lines = subprocess.run(["zstd", "-dc", log], capture_output=True, check=True).stdout.splitlines()
    events = [json.loads(line) for line in lines if b"SparkListenerJob" in line[:40]]
    starts = {event["Job ID"]: event["Submission Time"] for event in events if "Submission Time" in event}
    jobs = sorted((starts[event["Job ID"]], event["Completion Time"]) for event in events if "Completion Time" in event)
    busy = reached = 0
    for start, end in jobs:
        busy += max(0, end - max(start, reached))
        reached = max(reached, end)
    return busy, len(jobs), reached - jobs[0][0]


def write_tables(out: Path) -> None:
    truth: list[list[object]] = [["file", "busy_ms", "jobs", "makespan_ms", "least_busy_ms", "most_busy_ms"]]
    pairs: list[list[object]] = [["from", "to", "flags", "kind"]]
    for program, labels in PROGRAMS.items():
        median = {}
        for label in ["base", *labels]:
            runs = sorted((times(log), log.name) for log in out.glob(f"{program}-{label}-*.zstd"))
            figures, median[label] = runs[len(runs) // 2]
            truth.append([median[label], *figures, runs[0][0][0], runs[-1][0][0]])
        for label in labels:
            kind, key, _ = CHANGES[label]
            pairs += [[median[a], median[b], flags(key, a, b), kind] for a, b in (("base", label), (label, "base"))]
    for name, table in (("truth.csv", truth), ("pairs.csv", pairs)):
        with (out / name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(table)


def record(work: Path, program: str, label: str, target: Path) -> None:
    conf = settings(label)
    cores, folder = conf.pop("cores"), data(conf.pop("scale"))
    conf |= {
        "spark.executor.cores": cores,
        "spark.cores.max": cores,
        "spark.scheduler.minRegisteredResourcesRatio": "1",
    }
    process = submit(work, target.stem, conf, f"{program}.py", folder)
    scrub(finish(work, target.stem, process), work, target)


def main() -> None:
    out = Path(sys.argv[1]).resolve()
    out.mkdir(parents=True, exist_ok=True)
    with cluster(workers=1, cores=8) as work:
        for repeat in range(1, REPEATS + 1):
            for program, labels in PROGRAMS.items():
                for label in ["base", *labels]:
                    if not (target := out / f"{program}-{label}-{repeat}.zstd").exists():
                        record(work, program, label, target)
    write_tables(out)


if __name__ == "__main__":
    main()
