#!/usr/bin/env python3
"""The speed of an agent and of policies in Python, on the TPC-H workload. It needs `pip install ".[gym]"`.

Each figure is from the CPU time of the whole process, user and system, over a few seeds: the best of three tries.
It includes drawing the workload, and for a policy all that `Scenario.run` works out beside the run.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import stagesim
from stagesim.gym import StageColumn

SEEDS = range(5)
TRIES = 3


class Oldest(stagesim.Policy):
    def rank(self, stage: stagesim.StageView) -> float:
        return stage.job.id


class Shortest(stagesim.Policy):
    def rank(self, stage: stagesim.StageView) -> float:
        return stage.job.estimated_work_ms


class LongestWait(stagesim.Policy):
    def rank(self, stage: stagesim.StageView) -> float:
        return -stage.waited_ms


def play(env: gymnasium.Env[Any, Any], cores: int, seed: int) -> tuple[int, int]:
    """The tasks and steps of an episode in which the job with the least work goes first."""
    observation, _ = env.reset(seed=seed)
    steps, is_over = 0, False
    while not is_over:
        work = np.where(observation["action_mask"], observation["stages"][:, StageColumn.JOB_WORK_MS], np.inf)
        observation, _, terminated, truncated, _ = env.step((work.argmin(), cores))
        steps, is_over = steps + 1, terminated or truncated
    return env.get_wrapper_attr("tasks_launched"), steps


def run(scenario: stagesim.Scenario, seed: int) -> tuple[int, int]:
    return scenario.with_settings(seed=seed).run().to_dict()["tasks"], 0


def report(name: str, once: Callable[[int], tuple[int, int]]) -> None:
    def timed() -> tuple[float, int, int]:
        start = time.process_time()
        tasks, steps = map(sum, zip(*map(once, SEEDS)))
        return time.process_time() - start, tasks, steps

    seconds, tasks, steps = min(timed() for _ in range(TRIES))
    per_step = f"{steps // len(SEEDS):,} | {steps / seconds:,.0f}" if steps else "|"
    print(f"| {name} | {tasks // len(SEEDS):,} | {tasks / seconds:,.0f} | {per_step} |", flush=True)


def main() -> None:
    tpch = stagesim.Scenario.example("tpch")
    workload = {"source": "tpch", "count": 50, "arrivals": "batch"}
    cluster = {"executors": 10, "cores": 4}
    batch = stagesim.Scenario.build({"cluster": cluster, "conf": {"spark.locality.wait": 0}, "workload": workload})
    make = partial(gymnasium.make, "stagesim/Scheduling-v0")

    print("| Who decides | Tasks in a run | Tasks a second | Steps in a run | Steps a second |\n|---|---|---|---|---|")
    report("An agent: least work first, with all cores", partial(play, make(), 40))
    report("The same with 8 cores for a stage", partial(play, make(), 8))
    report("The first, on a batch of 50 queries", partial(play, make(scenario=batch, max_stages=1024), 40))
    modes: dict[str, str | stagesim.Policy] = {
        "Built-in FIFO": "FIFO",
        "A `Policy` that reads `job.id`": Oldest(),
        "A `Policy` that reads `job.estimated_work_ms`": Shortest(),
        "A `Policy` that reads `stage.waited_ms`": LongestWait(),
    }
    for name, mode in modes.items():
        report(name, partial(run, tpch.with_settings({"spark.scheduler.mode": mode})))


if __name__ == "__main__":
    main()
