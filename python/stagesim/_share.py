"""Applications on one cluster."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import cached_property
from typing import TypeAlias

from _stagesim import native

from ._errors import warn
from ._policy import Policy
from ._results import Checked
from ._table import Table
from ._values import AnyPath, Value, Vary, changes, conf_flags, optional, policies_among, pricing, texts, vary_flags

# One value for all applications, one for each, or values by name.
_Each: TypeAlias = Value | Iterable[Value] | Mapping[str, Value]


class SharedRun(Checked):
    """Applications that ran on one cluster. For a comparison or a search, the tables are of the chosen variant."""

    @cached_property
    def applications(self) -> Table:
        """`applications.csv`: a row for each application, in the order given."""
        return Table(self._native, "applications")

    @cached_property
    def cluster(self) -> Table:
        """`cluster.csv`: the cluster over time."""
        return Table(self._native, "cluster")


class SharedComparison(SharedRun):
    """Several variants of a shared cluster."""

    @property
    def best(self) -> dict[str, str]:
        """The varied settings of the winner."""
        summary = self.to_dict()
        return next(dict(variant["settings"]) for variant in summary["variants"] if variant["name"] == summary["best"])

    @cached_property
    def variants(self) -> Table:
        """`variants.csv`: the figures of each variant."""
        return Table(self._native, "variants")

    @cached_property
    def runs(self) -> Table:
        """`compare.csv`: a row for each variant and application."""
        return Table(self._native, "compare")


class SharedTuning(SharedRun):
    """The outcome of a search for hosts or for the shares of queues."""

    @property
    def met(self) -> bool:
        """Whether any candidate meets every deadline and bound."""
        return bool(self.to_dict()["meets_constraints"])

    @property
    def cut_short(self) -> bool:
        """Whether `time_limit` ended the search, so that a better answer may exist."""
        return bool(self.to_dict()["cut_short"])

    @property
    def settings(self) -> dict[str, str]:
        """What to change, as the `conf` of `share` takes it."""
        return dict(self.to_dict()["settings"])

    @cached_property
    def curve(self) -> Table:
        """`curve.csv`: the candidates that were tried."""
        return Table(self._native, "curve")


class SharedCluster:
    """Applications on one cluster, from `share`. It never changes. No `threads` changes a result."""

    def __init__(self, cluster: native.SharedCluster) -> None:
        """Private: use `share`."""
        self._native = cluster
        warn(cluster.warnings)

    @property
    def warnings(self) -> list[str]:
        """What was doubtful, damaged or ignored in the inputs and the settings."""
        return self._native.warnings

    def run(self, *, require: str | Iterable[str] = (), threads: int | None = None) -> SharedRun:
        """Says when each application ends. `met` tells whether bounds such as `missed_deadlines<1` hold."""
        return SharedRun(self._native.run(texts(require), optional(threads)), self.warnings)

    def explain(self, app: str | None = None, *, threads: int | None = None) -> SharedRun:
        """Says who held the cores that an application waited for, and what would help. The default is the latest."""
        return SharedRun(self._native.explain(app, optional(threads)), self.warnings)

    def compare(
        self, vary: Vary | None = None, *, seeds: int | None = None, by: str | None = None, threads: int | None = None
    ) -> SharedComparison:
        """Compares values such as `{"hosts": [8, 12]}`, or the scenario's own variants, by a metric such as `cost`."""
        flags, policies = vary_flags(vary)
        answer = self._native.with_policies(policies).compare(flags, optional(seeds), by, optional(threads))
        return SharedComparison(answer, self.warnings)

    def tune(
        self,
        *,
        goal: str | None = None,
        require: str | Iterable[str] = (),
        time_limit: str | timedelta | None = None,
        seeds: int | None = None,
        threads: int | None = None,
    ) -> SharedTuning:
        """Finds the fewest hosts that meet every deadline and bound, or with the goal `queues`, the queues' shares.

        `time_limit`, such as `30s`, stops the search after about that long, with the best answer found so far.
        """
        answer = self._native.tune(goal, texts(require), optional(time_limit), optional(seeds), optional(threads))
        return SharedTuning(answer, self.warnings)

    def __repr__(self) -> str:
        return f"<stagesim.SharedCluster of {self._native.name!r}>"


def share(
    paths: AnyPath | Iterable[AnyPath],
    *,
    hosts: int | None = None,
    host_cores: int | None = None,
    host_memory: str | None = None,
    manager: str | None = None,
    capacity_scheduler: AnyPath | Iterable[AnyPath] = (),
    capacities: Mapping[str, float] | None = None,
    at: _Each = (),
    deadline: _Each = (),
    queue: _Each = (),
    user: _Each = (),
    after: Mapping[str, str | Iterable[str]] | None = None,
    without: str | Iterable[str] = (),
    starts: str | None = None,
    conf: Mapping[str, Value] | None = None,
    properties_file: AnyPath | None = None,
    scale: float | None = None,
    seed: int | None = None,
    core_price: float | None = None,
    gb_price: float | None = None,
    instance_types: AnyPath | None = None,
    instance_type: str | None = None,
    policies: Iterable[Policy] = (),
) -> SharedCluster:
    """Puts applications on one cluster, to `run`, `explain`, `compare` or `tune`.

    `at`, `deadline`, `queue` and `user` take one value for all applications, a list with one for each, or a dict by
    name. The prices, `scale` and `seed` are as for `Scenario.with_settings`.

    Args:
        paths: Event logs, scenario files and folders of them, and at most one shared scenario.
        hosts: The number of hosts.
        host_cores: The cores of each host.
        host_memory: The memory that each host hands out, such as `64g`. By default it has no limit.
        manager: `standalone`, `yarn` or `kubernetes`.
        capacity_scheduler: YARN's `capacity-scheduler.xml`, and perhaps its `yarn-site.xml`.
        capacities: YARN's queues without a file, such as `{"prod": 70, "adhoc": 30}`.
        at: When it is submitted, such as `15min` or `22:30`. The default is as the logs recorded.
        deadline: When it must have ended: `06:00`, `8h` after the start, or `+20min` after its submission.
        queue: Its queue on YARN, or its namespace on Kubernetes.
        user: Its user, for YARN's limits.
        after: The applications that one waits for, such as `{"report": "etl"}`.
        without: Applications to leave out.
        starts: The time of day at the start.
        conf: Spark's keys for every application, `app.NAME.KEY` for one, `queue.NAME.KEY` and `hosts`.
        properties_file: A `spark-defaults.conf` for every application, or the `cluster.conf` that a search wrote.
        policies: Policies that the files' modes name. In `conf`, a mode may be a `Policy` itself.
    """
    if not (files := texts(paths)):
        raise ValueError("share() needs a log or a scenario, and the list of paths is empty")
    source = {
        "paths": files,
        "hosts": optional(hosts),
        "host_cores": optional(host_cores),
        "host_memory": optional(host_memory),
        "manager": manager,
        "capacity_scheduler": texts(capacity_scheduler),
        "capacities": ",".join(conf_flags(capacities)) or None,
        "starts": starts,
        "at": _each(at),
        "queue": _each(queue),
        "user": _each(user),
        "deadline": _each(deadline),
        "after": [f"{name}={earlier}" for name, names in (after or {}).items() for earlier in texts(names)],
        "without": texts(without),
        "seed": optional(seed),
    }
    overlay = changes(conf, properties_file, scale=scale)
    prices = pricing(core_price, gb_price, instance_types, instance_type)
    own = [*policies, *policies_among((conf or {}).values())]
    return SharedCluster(native.SharedCluster.open(source, overlay, prices, own))


def _each(values: _Each) -> list[str]:
    return conf_flags(values) if isinstance(values, Mapping) else texts(values)
