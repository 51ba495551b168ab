#!/usr/bin/env python3
"""Measures the times of docs/performance.md, and prints its first three tables."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ROOT, STAGESIM, Command, Cost, best, cost, output, row, table

REFERENCE = ROOT / "tests/spark-reference"
FIRST_RELEASE = "d6cea3d"
# How often Spark runs each, in one JVM and in this order. It is warm from about the third run.
SPARK_RUNS = {"batch": 4, "hotspot": 4, "shared": 2}
SHAPES = {
    "log": ("stream", "thrift", "pools", "dyn", "wide", "spec", "deep"),
    "scenario": ("stream", "thrift", "pools", "dyn", "wide", "spec", "deep", "chain"),
}


class Inputs:
    """Makes each large input on first use."""

    def __init__(self, corpus: Path, work: Path) -> None:
        self.corpus, self.work = corpus, work

    def shape(self, kind: str, name: str, size: int = 1) -> Path:
        path = self.work / f"{name}-{size}.{'toml' if kind == 'scenario' else kind}"
        if not path.exists():
            with path.open("wb") as file:
                maker = self.corpus / f"cases/big_{kind}.py"
                subprocess.run([sys.executable, maker, name, str(size)], stdout=file, check=True)
        return path

    def workload(self, name: str, size: int) -> Path:
        path = self.work / f"{name}-x{size}.json"
        if not path.exists():
            output(REFERENCE / "workloads.py", self.work, size)
        return path

    def public_logs(self) -> list[Path]:
        """Those that hold a run."""
        paths = sorted((self.corpus / "eventlogs/public").iterdir())
        return [
            path
            for path in paths
            if not subprocess.run([STAGESIM, "run", path], capture_output=True, check=False).returncode
        ]

    def idle(self, tenth: bool) -> Path:
        path, text = self.work / f"idle-{tenth}.toml", (ROOT / "benches/idle-executors.toml").read_text()
        path.write_text(text.replace("100_000", "10_000").replace("2_000", "200") if tenth else text)
        return path


def first_release() -> Path:
    folder = ROOT / "target" / FIRST_RELEASE
    if not (folder / "Cargo.toml").exists():
        folder.mkdir()
        output("git", "archive", "--output", folder / "source.tar", FIRST_RELEASE)
        output("tar", "-xf", "source.tar", cwd=folder)
    output("cargo", "build", "--quiet", "--release", "--locked", cwd=folder)
    return folder / "target/release/stagesim"


def spark_seconds(inputs: Inputs) -> list[float]:
    names = [name for name, runs in SPARK_RUNS.items() for _ in range(runs)]
    lines = output(REFERENCE / "run", "--unpinned", *[inputs.workload(name, 1) for name in names]).splitlines()
    times = [(name, float(line.split()[-2])) for name, line in zip(names, lines, strict=True)]
    return [min(seconds for other, seconds in times if other == name) for name in SPARK_RUNS]


def in_plain_runs(inputs: Inputs) -> None:
    commands: dict[str, Command] = {
        "`tune`": ["tune"],
        "`explain`": ["explain"],
        "`tune --goal mean`": ["tune", "--goal", "mean"],
    }
    ratios: dict[str, list[tuple[float, str]]] = {name: [] for name in commands}
    for kind, shapes in SHAPES.items():
        for shape in shapes:
            path = inputs.shape(kind, shape)
            plain, *others = best(["run", path], *[[*command, path] for command in commands.values()], rounds=2)
            for name, other in zip(commands, others, strict=True):
                ratios[name].append((other.cpu_s / plain.cpu_s, f"the `{shape}` {kind}"))
    for name, own in ratios.items():
        (most, where), median = max(own), statistics.median(ratio for ratio, _ in own)
        row(f"{name}, in plain runs", f"median {median:.0f}, at most {most:.0f} ({where})")


def answers(inputs: Inputs, with_spark: bool) -> None:
    table("What", "Measured")
    in_plain_runs(inputs)
    thrift = inputs.shape("log", "thrift", 10)
    now, then = (cost("tune", thrift, binary=binary).cpu_s for binary in (STAGESIM, first_release()))
    row("`tune` on the `thrift` log at size 10", f"{now:.0f} s, {now / then:.0%} of release 0.1.0's {then:.0f} s")
    public = [cost("tune", log).cpu_s for log in inputs.public_logs()]
    row(
        f"`tune` on {len(public)} public logs", f"median {statistics.median(public):.2f} s, at most {max(public):.1f} s"
    )

    def whole(name: str, size: int) -> Command:
        return ["run", inputs.workload(name, size), "--out", inputs.work / f"{name}-{size}", "--format", "csv"]

    pairs = [best(whole(name, 1), whole(name, 10), rounds=5) for name in SPARK_RUNS]
    row("A whole run of `batch`, `hotspot`, `shared`", ", ".join(f"{one.cpu_s * 1e3:.0f} ms" for one, _ in pairs))
    growth = ", ".join(f"{ten.cpu_s / one.cpu_s:.1f}×" for one, ten in pairs)
    row("The same at ten times the size", f"{growth}, within {max(ten.megabytes for _, ten in pairs):.0f} MB")
    if with_spark:
        spark = spark_seconds(inputs)
        row("Spark's warm loop on the same", ", ".join(f"{seconds:.1f} s" for seconds in spark))
        gains = (seconds / one.cpu_s for seconds, (one, _) in zip(spark, pairs, strict=True))
        row("The whole run is faster by", ", ".join(f"{gain:.0f}×" for gain in gains))


def shapes(inputs: Inputs) -> None:
    def sizes(shape: str) -> list[Path]:
        return [inputs.shape("scenario", shape, size) for size in (1, 10)]

    table("A plain run of", "Takes", "Against a tenth of the size")
    for words, (small, large) in {
        "A day of streaming: 50,000 batches": sizes("stream"),
        "400,000 tasks with speculation": sizes("spec"),
        "One job of 10,000 stages": sizes("chain"),
        "2,000 jobs, each one shuffle deeper": sizes("deep"),
        "2,000 small jobs on 100,000 idle executors": [inputs.idle(tenth) for tenth in (True, False)],
    }.items():
        one, ten = best(["run", small], ["run", large])
        row(words, f"{ten.cpu_s:.2f} s", f"{ten.cpu_s / one.cpu_s:.0f}×")


def other_figures(inputs: Inputs) -> None:
    def seconds(own: Cost) -> str:
        return f"{own.wall_s:.1f} s by the clock"

    table("What", "Measured")
    [sweep] = best(["compare", ROOT / "benches/sweep.toml", "--out", inputs.work / "sweep", "--format", "csv"])
    row("`compare` with 1,000 variants of 10,000 tasks", seconds(sweep))
    [month] = best(["run", ROOT / "benches/idle-month.toml"])
    row("A mostly idle month with speculation on", f"{month.cpu_s:.2f} s")
    log = inputs.shape("log", "thrift", 10)
    [replay] = best(["run", log])
    row(f"Replaying a log of {log.stat().st_size / 1e6:.0f} MB", f"{seconds(replay)}, in {replay.megabytes:.0f} MB")
    [report] = best(["run", inputs.workload("batch", 5), "--out", inputs.work / "report"])
    row("The full report of a million tasks", seconds(report))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=ROOT / "../shared", help="the folder of cases/ and eventlogs/")
    parser.add_argument("--no-spark", action="store_true", help="leave out the rows that need Java 17 and pip")
    arguments = parser.parse_args()
    if not (arguments.corpus / "cases").is_dir():
        parser.error(f"there is no corpus in {arguments.corpus}; give its folder with --corpus")
    output("cargo", "build", "--quiet", "--release")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(arguments.corpus.resolve(), Path(folder))
        answers(inputs, with_spark=not arguments.no_spark)
        shapes(inputs)
        other_figures(inputs)


if __name__ == "__main__":
    main()
