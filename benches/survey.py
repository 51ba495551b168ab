#!/usr/bin/env python3
"""survey.py [FOLDER]: times a survey of 100 and of 1,000 logs, and prints the table of docs/performance.md.

The logs are copies of the .zstd files in FOLDER, in turn. A survey examines each copy by itself.
"""

import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ROOT, cost


def survey(logs: Path, out: Path) -> str:
    """The cells of one pass: wall time, CPU time and peak memory."""
    own = cost("survey", logs, "--core-price", "0.04", "--threads", "2", "--out", out)
    return f"{own.wall_s:.2f} s | {own.cpu_s:.2f} s | {own.megabytes:.0f} MB"


def main() -> None:
    samples = sorted(Path(sys.argv[1] if sys.argv[1:] else ROOT / "tests/history").glob("*.zstd"))
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=ROOT, check=True)
    print("| Logs | Pass | Time | CPU time | Peak memory |\n|---|---|---|---|---|")
    for count in (100, 1000):
        with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as out:
            for number, sample in zip(range(count), itertools.cycle(samples)):
                shutil.copyfile(sample, Path(logs, f"app-{number:04}.zstd"))
            for name in ("first", "second"):
                print(f"| {count:,} | {name} | {survey(Path(logs), Path(out))} |", flush=True)


if __name__ == "__main__":
    main()
