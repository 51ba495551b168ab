#!/usr/bin/env python3
"""refusals.py: checks that the harness refuses, by name, each kind of key and value that it does not honour."""

import copy
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from basic import Node

HERE = Path(__file__).resolve().parent
PLAIN: Node = {
    "version": 1,
    "conf": {},
    "model": {"offer_order": "fixed", "locality_penalty": {}},
    "hosts": [{"name": "h"}],
    "executors": [{"id": "1", "host": "h", "cores": 1}],
    "pools": [{"name": "p"}],
    "profiles": [{"name": "small", "task_cpus": 1}],
    "rdds": [{"name": "r", "partitions": 1, "cost": 1000}],
    "shuffles": [{"name": "s", "rdd": "r", "partitions": 1}],
    "jobs": [{"name": "j", "rdd": "r"}],
    "cancellations": [{"at": 5000, "job": "j"}],
}
# The table, the key, and a value for it. A list stands for its first entry.
UNHONOURED: list[tuple[list[str], str, Any]] = [
    ([], "faults", {}),
    ([], "version", 2),
    ([], "spark_version", "3.5"),
    (["conf"], "spark.excludeOnFailure.killExcludedExecutors", "true"),
    (["conf"], "spark.executor.memory", "1g"),
    (["model"], "offer_order", "shuffled"),
    (["model"], "merge_delay", 100),
    (["model", "locality_penalty"], "no_pref", 100),
    (["hosts"], "cores", 2),
    (["executors"], "drains", True),
    (["executors"], "leaves", "2s"),
    (["pools"], "parent", "p"),
    (["pools"], "mode", "CAPACITY"),
    (["profiles"], "memory", "1g"),
    (["rdds"], "stage_delay", 100),
    (["rdds"], "cost", {"mean": 100}),
    (["shuffles"], "bytes", 100),
    (["jobs"], "every", 100),
    (["cancellations"], "pool", "p"),
]


def with_key(path: list[str], key: str, value: Any) -> Node:
    tree = table = copy.deepcopy(PLAIN)
    for name in path:
        table = table[name][0] if isinstance(table[name], list) else table[name]
    table[key] = value
    return tree


def main() -> None:
    cases = [(key, with_key(path, key, value)) for path, key, value in UNHONOURED]
    cases.append(("stage_delay", json.loads((HERE.parent / "cases/harness-ignores.json").read_text())))
    files = {"plain.json": PLAIN} | {f"{i}.json": tree for i, (_, tree) in enumerate(cases)}
    with tempfile.TemporaryDirectory() as folder:
        for name, tree in files.items():
            Path(folder, name).write_text(json.dumps(tree))
        errors = subprocess.run([HERE / "run", *files], cwd=folder, capture_output=True, text=True, check=False).stderr
        answered = [path.name for path in Path(folder).glob("*.tasks.csv")]
    if answered != ["plain.tasks.csv"]:
        sys.exit(f"only the plain scenario should have an answer, but these have: {answered}\n{errors}")
    reasons = dict(line.split(".json: ", 1) for line in errors.splitlines() if ".json: " in line)
    unnamed = [key for i, (key, _) in enumerate(cases) if f"{key}`" not in reasons[str(i)]]
    print(f"{len(cases) - len(unnamed)} of {len(cases)} keys are refused by name")
    sys.exit(f"not named: {', '.join(unnamed)}" if unnamed else None)


if __name__ == "__main__":
    main()
