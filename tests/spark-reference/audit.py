#!/usr/bin/env python3
"""audit.py FIRST_SEED COUNT: checks the reference itself, on COUNT scenarios of every family.

1. Renaming hosts, racks and executors, and running the scenarios in reverse order, changes no answer.
2. Every setting reaches Spark: taking it away changes some answer, or makes Spark refuse the scenario.
3. Each extended family's feature changes the answer in most of its scenarios.
"""

import copy
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from basic import Node
from extended import DYNAMIC, EXCLUDE
from generate import FAMILIES, scenario

Answer = dict[str, str]
RDD_COSTS = ["stall", "fail_after", "warm_up", "locality_penalty"]
FIELDS = {
    "executors": ["gpus", "crashes", "warm_up"],
    "profiles": ["task_cpus", "task_gpus"],
    "rdds": ["barrier", "profile", "records", "output_bytes", "reads", *RDD_COSTS],
    "jobs": ["group", "timeout", "wrap_up"],
    "cancellations": ["at", "future"],
}
SWITCHES = {
    "exclusion": [EXCLUDE + "enabled", EXCLUDE + "application.enabled", EXCLUDE + "taskAndStage.enabled"],
    "cancel": ["cancellations.at"],
    "profiles": ["rdds.profile"],
    "barrier": ["rdds.barrier"],
    "mapstage": ["rdds.reads"],
    "efficiency": ["rdds.records", "spark.speculation.task.duration.threshold"],
    "shuffleservice": ["spark.shuffle.service.enabled"],
    "dynamic": [DYNAMIC + "enabled"],
    "cpus": ["spark.task.cpus"],
    "crashes": ["executors.crashes"],
    "costs": [f"rdds.{key}" for key in RDD_COSTS],
}
TRIES_PER_ROUND = 25


def ask_spark(trees: list[Node]) -> list[Answer]:
    """A scenario that Spark refuses has an empty answer."""
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{i}.json" for i in range(len(trees))]
        for name, tree in zip(names, trees):
            Path(folder, name).write_text(json.dumps(tree))
        subprocess.run(
            [Path(__file__).resolve().with_name("run"), *names], cwd=folder, capture_output=True, check=False
        )
        answers: list[Answer] = [{} for _ in trees]
        for path in Path(folder).glob("*.csv"):
            index, table, _ = path.name.split(".")
            answers[int(index)][table] = path.read_text()
        return answers


def renamed(tree: Node, rng: random.Random) -> tuple[Node, dict[str, str]]:
    """Also returns the old id of each new one."""
    ids = sorted(executor["id"] for executor in tree["executors"])
    fresh = [f"e{number}" for number in rng.sample(range(1000, 10000), len(ids))]
    if DYNAMIC + "enabled" in tree["conf"]:  # Spark itself releases executors in the text order of their ids
        fresh.sort()
    salt = rng.randrange(10**6)
    result: Node = json.loads(re.sub(r'"([hr]\d+)"', rf'"\1-{salt}"', json.dumps(tree)))
    for executor in result["executors"]:
        executor["id"] = fresh[ids.index(executor["id"])]
    return result, dict(zip(fresh, ids))


def restored(answer: Answer, old_ids: dict[str, str]) -> Answer:
    return {table: re.sub(r"\be\d{4}\b", lambda new: old_ids[new[0]], text) for table, text in answer.items()}


def settings(tree: Node) -> list[str]:
    fields = [
        f"{part}.{key}" for part, keys in FIELDS.items() for key in keys if any(key in n for n in tree.get(part, []))
    ]
    return [*tree["conf"], *fields, *(f"model.{key}" for key in tree["model"] if key != "offer_order")]


def without(tree: Node, unwanted: list[str]) -> Node:
    tree = copy.deepcopy(tree)
    for setting in unwanted:
        part, key = setting.split(".", 1)
        if part == "spark":
            tree["conf"].pop(setting, None)
        elif part == "model":
            del tree[part][key]
        elif setting == "cancellations.at":
            del tree[part]
        elif setting == "executors.crashes":  # they leave instead
            tree[part] = [{name.replace(key, "leaves"): value for name, value in node.items()} for node in tree[part]]
        elif setting == "rdds.reads":  # each reader gets a shuffle of its own
            map_side = {shuffle["name"]: shuffle["rdd"] for shuffle in tree["shuffles"]}
            for rdd in tree[part]:
                rdd["shuffle"] = rdd.get("shuffle", []) + [map_side[name] for name in rdd.pop(key, [])]
        else:
            for node in tree[part]:
                node.pop(key, None)
    return tree


def audit_names(trees: dict[str, Node], answers: dict[str, Answer]) -> list[str]:
    names = list(reversed(trees))
    twins = [renamed(trees[name], random.Random(name)) for name in names]
    again = ask_spark([twin for twin, _ in twins])
    moved = [name for name, (_, ids), answer in zip(names, twins, again) if restored(answer, ids) != answers[name]]
    print(f"renamed and reordered: {len(names) - len(moved)} of {len(names)} answers unchanged")
    return [f"{name} depends on names or on the scenario before it" for name in moved]


def audit_settings(trees: dict[str, Node], answers: dict[str, Answer]) -> list[str]:
    untried: dict[str, list[str]] = defaultdict(list)
    for name in random.Random(0).sample(list(trees), len(trees)):
        for setting in settings(trees[name]):
            untried[setting].append(name)
    unproven, size = set(untried), TRIES_PER_ROUND
    while tries := [(setting, name) for setting in sorted(unproven) for name in untried[setting][:size]]:
        results = ask_spark([without(trees[name], [setting]) for setting, name in tries])
        unproven -= {setting for (setting, name), result in zip(tries, results) if result != answers[name]}
        for names in untried.values():
            del names[:size]
        size *= 4
    print(f"settings that change an answer: {len(untried) - len(unproven)} of {len(untried)}")
    return [f"{setting} changed no answer; it may need more seeds" for setting in sorted(unproven)]


def audit_features(trees: dict[str, Node], answers: dict[str, Answer]) -> list[str]:
    names = [name for name in trees if name.split("-")[0] in SWITCHES]
    results = ask_spark([without(trees[name], SWITCHES[name.split("-")[0]]) for name in names])
    changed: dict[str, list[bool]] = defaultdict(list)
    for name, result in zip(names, results):
        changed[name.split("-")[0]].append(bool(result) and result.get("tasks") != answers[name].get("tasks"))
    for family, flags in changed.items():
        print(f"{family}: the feature changes the tasks of {sum(flags)} of {len(flags)} scenarios")
    return [f"{family} seldom uses its feature" for family, flags in changed.items() if 2 * sum(flags) <= len(flags)]


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    first, count = int(sys.argv[1]), int(sys.argv[2])
    trees = {f"{family}-{seed}": scenario(family, seed) for family in FAMILIES for seed in range(first, first + count)}
    answers = dict(zip(trees, ask_spark(list(trees.values()))))
    if unanswered := [name for name, answer in answers.items() if not answer]:
        sys.exit(f"Spark gave no answer to {len(unanswered)} scenarios; pass {unanswered[0]} to `run` to see why")
    problems = [problem for audit in (audit_names, audit_features, audit_settings) for problem in audit(trees, answers)]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
