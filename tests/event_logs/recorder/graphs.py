"""The stage graph and task times of each job group in an event log."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

Event = dict[str, Any]
Stage = dict[str, list[int]]


def last_rdd(stage: Event) -> int:
    """It names a stage across jobs: one that is skipped has a new id, but the RDDs of the one that ran."""
    return int(max(rdd["RDD ID"] for rdd in stage["RDD Info"]))


def graph(jobs: list[Event], ends: dict[int, int], times: dict[int, dict[int, int]]) -> list[Stage]:
    """One graph for all jobs of a query. A job's first stages wait for the broadcasts and subqueries that came before."""
    stages: list[Stage] = []
    by_rdd: dict[int, int] = {}
    results: list[tuple[int, int]] = []
    ancestors: list[set[int]] = []
    for job in jobs:
        infos = {info["Stage ID"]: info for info in job["Stage Infos"]}
        earlier = {stage for end, stage in results if end <= job["Submission Time"]}
        for stage_id in sorted(infos.keys() & times.keys()):
            if len(ms := times.pop(stage_id)) != infos[stage_id]["Number of Tasks"]:
                assert stage_id == max(infos), "only a result stage can leave partitions out"
            parents = {by_rdd[last_rdd(infos[parent])] for parent in infos[stage_id]["Parent IDs"]}
            implied = set().union(*(ancestors[stage] for stage in parents | earlier))
            parents |= earlier - implied
            by_rdd[last_rdd(infos[stage_id])] = len(stages)
            ancestors.append(parents | implied)
            stages.append({"parents": sorted(parents), "ms": [ms[index] for index in sorted(ms)]})
        results.append((ends[job["Job ID"]], len(stages) - 1))
    assert len(ancestors[-1]) == len(stages) - 1, "the last stage depends on all others"
    return stages


def graphs(log: Path) -> dict[str, list[Stage]]:
    jobs: dict[str, list[Event]] = defaultdict(list)
    times: dict[int, dict[int, int]] = defaultdict(dict)
    ends = {}
    for event in map(json.loads, subprocess.check_output(["zstd", "-dc", log]).splitlines()):
        if event["Event"] == "SparkListenerJobStart":
            jobs[event["Properties"]["spark.jobGroup.id"]].append(event)
        elif event["Event"] == "SparkListenerJobEnd":
            ends[event["Job ID"]] = event["Completion Time"]
        elif event["Event"] == "SparkListenerTaskEnd":
            task = event["Task Info"]
            times[event["Stage ID"]][task["Index"]] = task["Finish Time"] - task["Launch Time"]
    return {group: graph(own, ends, times) for group, own in jobs.items() if group.startswith("q")}
