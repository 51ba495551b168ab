#!/usr/bin/env python3
"""record.py OUT: runs this folder's programs on real Spark, each setting three times, and keeps the event logs.

OUT is ../computed for the logs that the project keeps. It writes truth.csv, which has each setting's run of median length, and pairs.csv. The tasks really compute, so record
while the machine is otherwise idle; it takes about 25 minutes. A log that is already in OUT is not recorded again.
Needs Java 17, zstd and `pip install pyspark==4.3.0 tpchgen-cli`.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import distribution
from pathlib import Path

SPARK = Path(str(distribution("pyspark").locate_file("pyspark")))
DATA = Path(tempfile.gettempdir()) / "tpch"
MASTER = "spark://127.0.0.1:7077"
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


def scrub(raw: Path, work: Path, out: Path) -> None:
    """Drops what describes the recording machine."""
    events = [json.loads(line) for line in raw.read_text().splitlines()]
    for event in events:
        if event["Event"] == "SparkListenerEnvironmentUpdate":
            event |= {"Hadoop Properties": {}, "System Properties": {}, "Classpath Entries": {}}
            event["JVM Information"].pop("Java Home", None)
    text = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)
    for path, name in ((work, "/app"), (DATA, "/data"), (SPARK, "/spark"), (sys.prefix, "/python")):
        text = text.replace(str(path), name)
    subprocess.run(["zstd", "-12", "-qf", "-o", out], input=text.encode(), check=True)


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


def start(work: Path, script: str, *arguments: object) -> subprocess.Popen[bytes]:
    env = os.environ | {
        "SPARK_HOME": str(SPARK),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    }
    with (work / "output").open("a") as output:
        command = [str(SPARK / "bin" / script), *map(str, arguments)]
        return subprocess.Popen(command, env=env, cwd=work, stdout=output, stderr=output)


def record(work: Path, program: str, label: str, target: Path) -> None:
    conf = settings(label)
    cores, folder = conf.pop("cores"), data(conf.pop("scale"))
    events = work / target.stem
    events.mkdir()
    conf |= {
        "spark.executor.cores": cores,
        "spark.cores.max": cores,
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": f"file://{events}",
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
    }
    words = [word for key, value in conf.items() for word in ("--conf", f"{key}={value}")]
    script = shutil.copy(Path(__file__).with_name(f"{program}.py"), work)
    if start(work, "spark-submit", "--master", MASTER, *words, script, folder).wait(900):
        sys.exit(f"{target.name} failed; see {work}/output")
    scrub(next(events.glob("app-*")), work, target)
    print(target.name, flush=True)


def main() -> None:
    out, work = Path(sys.argv[1]).resolve(), Path(tempfile.mkdtemp())
    out.mkdir(parents=True, exist_ok=True)
    daemons = [start(work, "spark-class", "org.apache.spark.deploy.master.Master", "--host", "127.0.0.1")]
    time.sleep(5)
    worker = ["org.apache.spark.deploy.worker.Worker", MASTER, "--cores", 8, "--memory", "8g"]
    daemons.append(start(work, "spark-class", *worker, "--work-dir", work / "worker"))
    time.sleep(8)
    try:
        for repeat in range(1, REPEATS + 1):
            for program, labels in PROGRAMS.items():
                for label in ["base", *labels]:
                    if not (target := out / f"{program}-{label}-{repeat}.zstd").exists():
                        record(work, program, label, target)
    finally:
        for daemon in daemons:
            daemon.terminate()
    write_tables(out)


if __name__ == "__main__":
    main()
