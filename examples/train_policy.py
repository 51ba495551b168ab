"""Trains a small scheduling policy on TPC-H queries, and tries it on seeds that it has not seen.

    python examples/train_policy.py

The policy scores each stage by a weighted sum of a few logarithms, and gives the lowest a share of the cores. The
weights are found by the cross-entropy method: draw many, keep the best, and draw the next ones around those. It needs
the extra `gym` and nothing else.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

import stagesim
from stagesim.gym import ClusterColumn, Observation, SchedulingEnv, StageColumn

FEATURES = [
    StageColumn.JOB_WORK_MS,
    StageColumn.JOB_AGE_MS,
    StageColumn.JOB_RUNNING_CORES,
    StageColumn.WORK_MS,
    StageColumn.WAITING_TASKS,
    StageColumn.TASK_MS,
]
# A weight for each feature, and then the logit of a stage's share of the cores.
Weights: TypeAlias = NDArray[np.float64]

SEEDS_PER_GENERATION = 4
FIRST_TEST_SEED = 1_000_000


@cache
def scenario(jobs: int) -> stagesim.Scenario:
    # With a pool for each job, FAIR shares the cores between jobs, which is its best.
    workload = {"source": "tpch", "count": jobs, "arrivals": "poisson", "load": 0.8, "pool_per_job": True}
    cluster = {"executors": 10, "cores": 4}
    return stagesim.Scenario.build({"cluster": cluster, "conf": {"spark.locality.wait": 0}, "workload": workload})


@cache
def environment(jobs: int) -> SchedulingEnv:
    return SchedulingEnv(scenario(jobs))


def act(weights: Weights, observation: Observation) -> tuple[int, int]:
    rows = observation["action_mask"].nonzero()[0]
    scores = np.log1p(observation["stages"][rows][:, FEATURES]) @ weights[:-1]
    cores = observation["cluster"][ClusterColumn.LIVE_CORES] / (1 + np.exp(-weights[-1]))
    return int(rows[scores.argmin()]), int(cores) + 1


def play(weights: Weights, seed: int, jobs: int) -> float:
    """The mean job time of one episode, in seconds."""
    env = environment(jobs)
    observation, _ = env.reset(seed=seed)
    total, is_over = 0.0, False
    while not is_over:
        observation, reward, terminated, truncated, _ = env.step(act(weights, observation))
        total, is_over = total + reward, terminated or truncated
    return -total / jobs / 1000


def run_built_in(mode: str, seed: int, jobs: int) -> float:
    """The same for a built-in mode, on the same jobs and task times."""
    mean_ms = scenario(jobs).with_settings({"spark.scheduler.mode": mode}, seed=seed).run().metric("mean")
    assert mean_ms is not None
    return mean_ms / 1000


def train(pool: ProcessPoolExecutor, generations: int, population: int, jobs: int) -> Weights:
    draws = np.random.default_rng(0)
    mean, spread = np.zeros(len(FEATURES) + 1), np.ones(len(FEATURES) + 1)
    for generation in range(generations):
        candidates = draws.normal(mean, spread, (population, len(mean)))
        # All candidates meet the same jobs, so that luck does not choose among them.
        seeds = range(generation * SEEDS_PER_GENERATION, (generation + 1) * SEEDS_PER_GENERATION)
        played = pool.map(play, *zip(*product(candidates, seeds, [jobs])))
        times = np.reshape(list(played), (population, -1)).mean(axis=1)
        best = candidates[times.argsort(kind="stable")[: max(2, population // 4)]]
        # The extra spread keeps the search from settling too early.
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.5 / (generation + 1)
        print(f"generation {generation + 1}: best {times.min():.2f} s, median {np.median(times):.2f} s", flush=True)
    return mean


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a scheduling policy, and compares it with the built-in ones.")
    parser.add_argument("--generations", type=int, default=12)
    parser.add_argument("--population", type=int, default=24)
    parser.add_argument("--jobs", type=int, default=50, help="the queries of each episode")
    parser.add_argument("--test-seeds", type=int, default=30)
    arguments = parser.parse_args()

    with ProcessPoolExecutor() as pool:
        weights = train(pool, arguments.generations, arguments.population, arguments.jobs)
        seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + arguments.test_seeds)
        jobs = [arguments.jobs] * len(seeds)
        least_work = np.array([1.0, *[0.0] * (len(FEATURES) - 1), 10.0])
        results = {
            "FIFO": pool.map(run_built_in, ["FIFO"] * len(seeds), seeds, jobs),
            "FAIR, a pool for each job": pool.map(run_built_in, ["FAIR"] * len(seeds), seeds, jobs),
            "SRW, from true task times": pool.map(run_built_in, ["SRW"] * len(seeds), seeds, jobs),
            "SRW, from estimates": pool.map(play, [least_work] * len(seeds), seeds, jobs),
            "Trained": pool.map(play, [weights] * len(seeds), seeds, jobs),
        }
        times = {name: np.array(list(result)) for name, result in results.items()}

    print("\nWeights:", ", ".join(f"{column.name.lower()} {weight:+.2f}" for column, weight in zip(FEATURES, weights)))
    print(f"A stage may hold {1 / (1 + np.exp(-weights[-1])):.0%} of the cores.")
    print(f"\nMean job time on {len(seeds)} new seeds. Each ± is two standard errors of the difference, seed by seed.")
    for name, own in times.items():
        gap = (times["Trained"] - own) / own.mean()
        error = 2 * gap.std(ddof=1) / np.sqrt(len(gap))
        verdict = "" if name == "Trained" else f"   trained: {gap.mean():+.1%} ± {error:.1%}"
        print(f"{name:<26}{own.mean():7.2f} s{verdict}")


if __name__ == "__main__":
    main()
