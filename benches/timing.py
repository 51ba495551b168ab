"""What the benchmarks share: timing whole processes, and printing Markdown tables."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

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


def best(*commands: Command, rounds: int = 3) -> list[Cost]:
    """They take turns, so that a busy spell of the machine hits all alike. A short one repeats for its turn."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, own in zip(commands, costs, strict=True):
            until = time.perf_counter() + 0.3
            while time.perf_counter() < until:
                own.append(cost(*command))
    return [min(own) for own in costs]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    print("|---" * len(heads) + "|")
