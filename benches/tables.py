#!/usr/bin/env python3
"""Times a table of a million tasks on its way to pandas and polars. It needs those two and the installed wheel."""

import time
from collections.abc import Callable
from typing import TypeVar

# Imported first, so that their start is not timed.
import pandas
import polars

import stagesim

T = TypeVar("T")


def timed(what: str, work: Callable[[], T]) -> T:
    start = time.process_time()
    result = work()
    print(f"{what}: {time.process_time() - start:.2f} s of CPU")
    return result


if __name__ == "__main__":
    stage = {"partitions": 100_000, "cost": {"dist": "lognormal", "median": "2s", "sigma": 0.4}}
    tree = {"cluster": {"executors": 200, "cores": 4}, "jobs": [{"name": "wide", "stages": [stage] * 10}]}
    run = timed("run", stagesim.Scenario.build(tree).run)
    tasks = timed("run.tasks", lambda: run.tasks)
    assert len(timed(f"to_pandas ({pandas.__version__})", tasks.to_pandas)) == 1_000_000
    assert len(timed(f"to_polars ({polars.__version__})", tasks.to_polars)) == 1_000_000
