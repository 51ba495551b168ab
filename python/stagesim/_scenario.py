"""An input with its settings, and the questions that it answers."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from _stagesim import native

from ._errors import warn
from ._policy import Policy
from ._results import Comparison, Report, Run, Tuning
from ._values import AnyPath, Value, Vary, changes, for_json, optional, policies_among, pricing, texts, vary_flags

# A method of the compiled class, and its arguments.
_Step = tuple[str, tuple[Any, ...]]


class Scenario:
    """A workload, a cluster and Spark's settings, from `open`, `parse`, `build` or `example`.

    It never changes, so threads may share it. A pickle of it holds how it was made, and reads its files again.
    """

    _native: native.Scenario
    _steps: tuple[_Step, ...]

    def __init__(self, *_: object) -> None:
        """Private: use `open`, `parse`, `build` or `example`."""
        raise TypeError("make a Scenario with Scenario.open(path), .parse(text), .build(tree) or .example(name)")

    @staticmethod
    def open(path: AnyPath, *, policies: Iterable[Policy] = ()) -> Scenario:
        """Reads a scenario file or a Spark event log, told apart by content. Its modes can name `policies`."""
        return _step(None, "open", os.fspath(path), list(policies))

    @staticmethod
    def parse(text: str, *, policies: Iterable[Policy] = ()) -> Scenario:
        """Reads a scenario from TOML or JSON text."""
        return _step(None, "parse", "scenario", text, list(policies))

    @staticmethod
    def build(tree: Mapping[str, object], *, policies: Iterable[Policy] = ()) -> Scenario:
        """Makes a scenario of dicts and lists, with the keys of a scenario file.

        A time is milliseconds, a `timedelta` or text such as `"2s"`. A list may be a NumPy array or a `range`.
        """
        text = json.dumps({"version": 1, **tree}, default=for_json, ensure_ascii=False)
        return Scenario.parse(text, policies=policies)

    @staticmethod
    def example(name: str) -> Scenario:
        """A built-in scenario, such as `fifo-vs-fair`. The command `stagesim example` lists them."""
        return _step(None, "example", name)

    @property
    def warnings(self) -> list[str]:
        """What was doubtful, damaged or ignored in the input and the settings."""
        return self._native.warnings

    def with_settings(
        self,
        conf: Mapping[str, Value] | None = None,
        *,
        executors: int | None = None,
        cores: int | None = None,
        host_cores: int | None = None,
        scale: float | None = None,
        seed: int | None = None,
        properties_file: AnyPath | None = None,
        pools: AnyPath | None = None,
        pool_rules: AnyPath | Iterable[AnyPath] = (),
        calibrate: AnyPath | Iterable[AnyPath] = (),
        descriptions: bool = False,
        core_price: float | None = None,
        gb_price: float | None = None,
        instance_types: AnyPath | None = None,
        instance_type: str | None = None,
    ) -> Scenario:
        """A copy with these settings laid over it. Each is the command's flag of the same name.

        Args:
            conf: Spark's keys and `pool.NAME.KEY`, such as `{"spark.locality.wait": "1s"}`. They beat
                `properties_file`, as in `spark-submit`. A mode may be a `Policy`.
            executors: The number of executors.
            cores: The cores of each executor.
            host_cores: The physical cores of each host, which a log does not record.
            scale: So many times the input data.
            seed: The seed of every random draw, or the first of several.
            properties_file: A `spark-defaults.conf`.
            pools: A `fairscheduler.xml`.
            pool_rules: Rules that put a log's jobs in pools, such as `bi:user=dashboard`, or files of them.
            calibrate: Other logs of the same program, which correct the predictions.
            descriptions: Lets a log's descriptions into results. They can hold SQL text with private values.
            core_price: The price of one core for an hour. Prices take the place of all earlier ones.
            gb_price: The price of one GB of memory for an hour.
            instance_types: A CSV file of hosts to pay for whole, with the columns name, cores, memory and price.
            instance_type: The type of that file that is in use now.
        """
        overlay = changes(
            conf,
            properties_file,
            pools,
            pool_rules,
            executors=executors,
            cores=cores,
            host_cores=host_cores,
            scale=scale,
        )
        prices = pricing(core_price, gb_price, instance_types, instance_type)
        scenario = self.with_policies(*policies_among((conf or {}).values()))
        return _step(scenario, "with_settings", overlay, prices, optional(seed), descriptions, texts(calibrate))

    def with_policies(self, *policies: Policy) -> Scenario:
        """A copy whose modes can also name these policies. One takes the place of an earlier one of its name."""
        return _step(self, "with_policies", policies) if policies else self

    def run(self, *, require: str | Iterable[str] = (), declines: bool = False, offers: str | None = None) -> Run:
        """Simulates the scenario, replays the log, or predicts its rerun under the settings.

        Args:
            require: Bounds such as `makespan<10min`. `Run.met` tells whether they hold.
            declines: Lists each offer that was declined for locality in the report's `events.jsonl`.
            offers: Which offer rounds the page of a large run holds: `90s`, `90s..2min` or `task=40`.
        """
        return Run(self._native.run(texts(require), declines, offers), self.warnings)

    def compare(
        self,
        vary: Vary | None = None,
        *,
        seeds: int | None = None,
        by: str | None = None,
        offers: str | None = None,
        threads: int | None = None,
    ) -> Comparison:
        """Simulates several variants on the same seeds, and says which wins.

        Args:
            vary: The values of each key, such as `{"executors": [4, 8], "spark.locality.wait": "0s..3s:1s"}`.
                Several keys form a grid. The default is the scenario's own variants. A mode may be a `Policy`.
            seeds: How many seeds each variant runs on.
            by: The metric that ranks, such as `makespan` or `pool.NAME.p95`.
            offers: As for `run`.
            threads: It changes no result. The default is one for each core.
        """
        flags, policies = vary_flags(vary)
        answer = self.with_policies(*policies)._native.compare(flags, optional(seeds), by, offers, optional(threads))
        return Comparison(answer, self.warnings)

    def tune(
        self,
        *,
        goal: str | None = None,
        deadline: str | float | timedelta | None = None,
        require: str | Iterable[str] = (),
        vary: Vary | None = None,
        keep: str | Iterable[str] = (),
        all_policies: bool = False,
        time_limit: str | timedelta | None = None,
        seeds: int | None = None,
        offers: str | None = None,
        threads: int | None = None,
    ) -> Tuning:
        """Searches for the best settings; by default, the cheapest that keep the run time within 5%.

        Args:
            goal: The metric to make best, such as `app-core-hours` or `pool.NAME.p95`.
            deadline: The longest that the whole application may take, such as `10min`. A number is milliseconds.
            require: Bounds to keep, such as `pool.NAME.p95<10s`.
            vary: The values to search, as for `compare`, in the place of the usual settings.
            keep: Usual settings to leave alone, such as `cores` or `memory`.
            all_policies: Also tries the policies that Spark lacks.
            time_limit: Stops the search after about this long, such as `30s`, with the best settings found so far.
                `Tuning.cut_short` tells whether it did.
            seeds: How many seeds each candidate runs on.
            offers: As for `run`.
            threads: It changes no result. The default is one for each core.
        """
        flags, policies = vary_flags(vary)
        search = {
            "goal": goal,
            "deadline": optional(deadline),
            "require": texts(require),
            "vary": flags,
            "keep": texts(keep),
            "all_policies": all_policies,
            "time_limit": optional(time_limit),
            "seeds": optional(seeds),
            "offers": offers,
        }
        return Tuning(self.with_policies(*policies)._native.tune(search, optional(threads)), self.warnings)

    def explain(
        self,
        *,
        job: str | int | None = None,
        task: int | None = None,
        query: int | None = None,
        offers: str | None = None,
        threads: int | None = None,
    ) -> Report:
        """Says why the run, a job, a task or a query took as long as it did, and simulates what might help.

        Args:
            job: A job's name or id; for a log, the id in the Spark UI.
            task: A `task_id` of `Run.tasks`.
            query: The id of a log's SQL execution.
            offers: As for `run`.
            threads: It changes no result. The default is one for each core.
        """
        answer = self._native.explain(optional(job), optional(task), optional(query), offers, optional(threads))
        return Report(answer, self.warnings)

    def plan(self, *, job: str | int | None = None) -> Report:
        """Shows the stages that every job splits into, or one job, and why."""
        return Report(self._native.plan(optional(job)), self.warnings)

    def __repr__(self) -> str:
        return f"<stagesim.Scenario {self._native.name!r}>"

    def __deepcopy__(self, memo: object) -> Scenario:
        return self

    def __reduce__(self) -> tuple[Callable[..., Scenario | None], tuple[object, ...]]:
        return _replay, (self._steps,)


def _step(before: Scenario | None, method: str, *arguments: object) -> Scenario:
    """Makes a scenario by a method of the compiled class, and notes the step for `pickle`."""
    after = object.__new__(Scenario)
    after._native = getattr(before._native if before else native.Scenario, method)(*arguments)
    after._steps = (*(before._steps if before else ()), (method, arguments))
    warn(after.warnings[len(before.warnings) if before else 0 :])
    return after


def _replay(steps: Iterable[_Step]) -> Scenario | None:
    scenario = None
    for method, arguments in steps:
        scenario = _step(scenario, method, *arguments)
    return scenario
