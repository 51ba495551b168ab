"""A standalone Spark cluster on this machine's loopback addresses, and the logs of what runs on it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

SPARK = Path(str(distribution("pyspark").locate_file("pyspark")))
DATA = Path(tempfile.gettempdir()) / "tpch"
MASTER = "spark://127.0.0.1:7077"


def start(work: Path, script: str, *arguments: object, address: str = "127.0.0.1") -> subprocess.Popen[bytes]:
    env = os.environ | {
        "SPARK_HOME": str(SPARK),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": address,
        "SPARK_LOCAL_HOSTNAME": address,
    }
    with (work / "output").open("a") as output:
        command = [str(SPARK / "bin" / script), *map(str, arguments)]
        return subprocess.Popen(command, env=env, cwd=work, stdout=output, stderr=output)


@contextmanager
def cluster(workers: int, cores: int) -> Iterator[Path]:
    """Each worker is a host of its own. Gives the folder that everything works in."""
    work = Path(tempfile.mkdtemp())
    daemons = [start(work, "spark-class", "org.apache.spark.deploy.master.Master", "--host", "127.0.0.1")]
    time.sleep(5)
    for host in (f"127.0.0.{number + 1}" for number in range(workers)):
        worker = ["org.apache.spark.deploy.worker.Worker", MASTER, "--cores", cores, "--memory", "8g"]
        daemons.append(start(work, "spark-class", *worker, "--work-dir", work / host, address=host))
    time.sleep(8)
    try:
        yield work
    finally:
        for daemon in daemons:
            daemon.terminate()


def submit(work: Path, label: str, conf: dict[str, str], program: str, *arguments: object) -> subprocess.Popen[bytes]:
    """Starts a program of this folder. `finish` gives its log."""
    (work / label).mkdir()
    conf = conf | {
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": f"file://{work / label}",
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    words = [word for key, value in conf.items() for word in ("--conf", f"{key}={value}")]
    script = work / label / program
    script.write_text(Path(__file__).with_name(program).read_text())
    return start(work, "spark-submit", "--master", MASTER, *words, script, *arguments)


def finish(work: Path, label: str, process: subprocess.Popen[bytes]) -> Path:
    if process.wait(3600):
        sys.exit(f"{label} failed; see {work}/output")
    print(label, file=sys.stderr)
    return next((work / label).glob("app-*"))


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
