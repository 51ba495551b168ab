#!/usr/bin/env python3
"""Measures the times of docs/performance.md, and prints its tables."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STAGESIM = ROOT / "target/release/stagesim"
REFERENCE = ROOT / "tests/spark-reference"
WORKLOADS = ("batch", "hotspot", "shared")
# In one JVM and in this order, so that the longest finds it warm.
SPARK_RUNS = {"batch": 3, "hotspot": 2, "shared": 1}
ROUNDS = 5

Word = str | Path | int
Command = list[Word]


@dataclass(order=True)
class Cost:
    ms: float
    megabytes: float


@dataclass
class Engine:
    tasks: int
    engine_ms: float
    floor_ms: float


def output(*command: Word) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def cost(*commands: Command) -> Cost:
    """Of whole stagesim processes that run at once."""
    started, megabytes = time.perf_counter(), 0.0
    quiet = subprocess.DEVNULL
    for child in [subprocess.Popen([STAGESIM, *map(str, words)], stdout=quiet, stderr=quiet) for words in commands]:
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{child.args!r} failed")
        megabytes += usage.ru_maxrss / 1024
    return Cost((time.perf_counter() - started) * 1e3, megabytes)


def best(*contenders: list[Command]) -> list[Cost]:
    """They take turns of a second or more, so that a busy spell of the machine hits all alike."""
    costs: list[list[Cost]] = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for commands, own in zip(contenders, costs, strict=True):
            until = time.perf_counter() + 1
            while time.perf_counter() < until:
                own.append(cost(*commands))
    return [min(own) for own in costs]


def engine(*paths: Path) -> list[Engine]:
    lines = map(json.loads, output("cargo", "bench", "--quiet", "--bench", "engine", "--", *paths).splitlines())
    return [Engine(line["tasks"], line["engine_ms"], line["floor_ms"]) for line in lines]


def spark_ms(work: Path) -> dict[str, float]:
    names = [name for name, runs in SPARK_RUNS.items() for _ in range(runs)]
    lines = output(REFERENCE / "run", "--unpinned", *[work / f"{name}-x1.json" for name in names]).splitlines()
    times = [(name, float(line.split()[-2]) * 1e3) for name, line in zip(names, lines, strict=True)]
    return {name: min(ms for other, ms in times if other == name) for name in WORKLOADS}


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    print("|---" * len(heads) + "|")


def at_scale(work: Path) -> dict[str, tuple[Engine, Cost]]:
    """Returns the figures at scale 1."""
    table("Workload at scale 10", "Engine", "Over scale 1", "Whole process", "Over scale 1", "Memory")
    at_one = {}
    for name in WORKLOADS:
        paths = [work / f"{name}-x{scale}.json" for scale in (1, 10)]
        small, large = engine(*paths)
        runs: list[Command] = [["run", path, "--out", work / path.stem, "--format", "csv"] for path in paths]
        one, ten = best(*[[run] for run in runs])
        cells = [f"{large.engine_ms:.0f} ms", f"{large.engine_ms / small.engine_ms:.1f}×"]
        row(f"`{name}`", *cells, f"{ten.ms:.0f} ms", f"{ten.ms / one.ms:.1f}×", f"{ten.megabytes:.0f} MB")
        at_one[name] = (small, one)
    return at_one


def at_scale_one(ours: dict[str, tuple[Engine, Cost]]) -> None:
    table("Workload", "Engine", "Whole process", "Floor", "Engine over floor")
    for name, (alone, whole) in ours.items():
        cells = [f"{alone.engine_ms:.0f} ms", f"{whole.ms:.0f} ms", f"{alone.floor_ms:.1f} ms"]
        row(f"`{name}`", *cells, f"{alone.engine_ms / alone.floor_ms:.1f}×")


def against_spark(work: Path, ours: dict[str, tuple[Engine, Cost]]) -> None:
    table("Workload", "Spark's loop", "The engine is faster by", "The whole process is faster by")
    for name, spark in spark_ms(work).items():
        alone, whole = ours[name]
        row(f"`{name}`", f"{spark / 1e3:.1f} s", f"{spark / alone.engine_ms:,.0f}×", f"{spark / whole.ms:,.0f}×")


def sweep(out: Path, threads: int) -> Command:
    return ["compare", ROOT / "benches/sweep.toml", "--out", out, "--format", "csv", "--threads", threads]


def other_figures(work: Path, logs: list[Path]) -> None:
    month, hours = ROOT / "benches/idle-month.toml", work / "hours.toml"
    hours.write_text(month.read_text().replace('every = "1h"', 'every = "1min"'))
    slow, quick, *on_logs = engine(month, hours, *logs)
    table("What", "Measured")
    for log, figures in zip(logs, on_logs, strict=True):
        row(f"The engine on `{log.name}`", f"{figures.tasks / figures.engine_ms / 1e3:.1f} million tasks a second")
    row(f"A month with {slow.tasks:,} tasks", f"{slow.engine_ms:.0f} ms; {quick.engine_ms:.0f} ms in 12 hours")

    first, second = work / "sweep", work / "other-sweep"
    one, two, pair = best([sweep(first, 1)], [sweep(first, 2)], [sweep(first, 1), sweep(second, 1)])
    speeds = f"{two.ms / 1e3:.1f} s on two cores, {one.ms / 1e3:.1f} s on one: {one.ms / two.ms:.2f}×"
    row("1,000 variants of 10,000 tasks", speeds)
    row("Two such sweeps at once, each on one thread", f"{2 * one.ms / pair.ms:.2f}× the work of one")

    reading = ["--example", "read_speed", "--", "scenarios/mixed-base.zstd", "2"]
    row("Reading a log", "; ".join(output("cargo", "run", "--quiet", "--release", *reading).splitlines()))

    [report] = best([["run", work / "batch-x5.json", "--out", work / "report"]])
    page = (work / "report/report.html").stat().st_size / 1e6
    row("The full report at a million tasks", f"{report.ms / 1e3:.1f} s, with a page of {page:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path, metavar="LOG", help="an event log to time the engine on as well")
    parser.add_argument("--no-spark", action="store_true", help="leave out the table that needs Java 17 and pip")
    arguments = parser.parse_args()
    output("cargo", "build", "--quiet", "--release")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for scale in (1, 5, 10):
            output(REFERENCE / "workloads.py", work, scale)
        ours = at_scale(work)
        at_scale_one(ours)
        other_figures(work, [log.resolve() for log in arguments.logs])
        if not arguments.no_spark:
            against_spark(work, ours)


if __name__ == "__main__":
    main()
