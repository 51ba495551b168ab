"""What the benchmarks share: timing whole processes, and printing Markdown tables."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

ROOT = Path(__file__).resolve().parent.parent
STAGESIM = ROOT / "target/release/stagesim"

Word = str | Path | int
Command = list[Word]


@dataclass(order=True)
class Cost:
    cpu_s: float
    wall_s: float
    megabytes: float


def output(*command: Word, cwd: Path = ROOT) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def cost(*arguments: Word, binary: Path = STAGESIM) -> Cost:
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen([binary, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{child.args!r} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)


def turn(command: Command) -> Cost:
    """The mean over a second or more. The best of many short runs would dodge slow spells that a long run cannot."""
    costs: list[Cost] = []
    while sum(own.wall_s for own in costs) < 1:
        costs.append(cost(*command))
    cpu_s, wall_s = fmean(own.cpu_s for own in costs), fmean(own.wall_s for own in costs)
    return Cost(cpu_s, wall_s, max(own.megabytes for own in costs))


def best(*commands: Command, rounds: int = 3) -> list[Cost]:
    """They take turns, so that a busy spell of the machine hits all alike."""
    turns = [[turn(command) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*turns, strict=True)]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    print("|---" * len(heads) + "|")
