"""Scheduling policies that are written in Python."""

from __future__ import annotations

import copy
import re
from typing import SupportsFloat

from _stagesim.native import JobView, PoolView, Rank, StageView

from ._errors import Error


class Policy:
    """Decides which stage or pool is offered free cores first, and may cap the cores of a job.

    >>> class Shortest(stagesim.Policy):
    ...     def rank(self, stage):
    ...         return stage.job.estimated_work_ms
    >>> scenario.compare({"spark.scheduler.mode": ["FIFO", "FAIR", Shortest()]})

    Override at least one of `rank`, `rank_pool` and `max_cores`. An answer stands until something changes that the
    policy has read from a view, and a view can be read only during the call. Each run works on a `copy.deepcopy` of
    the policy, so it may keep state in its attributes.

    Attributes:
        name: The mode that selects it, in any case. The default is the name of its class.
        oracle: Whether it may read the future: the true times of tasks, and the jobs still to come.
    """

    name: str = ""
    oracle: bool = False

    def rank(self, stage: StageView) -> SupportsFloat | Rank:
        """The lowest rank goes first, and of equal ones the older stage. The default is FIFO's."""
        return stage.job.id

    def rank_pool(self, pool: PoolView) -> SupportsFloat | Rank:
        """The same for a pool. Without it, a policy that is `spark.scheduler.mode` ignores pools, as FIFO does."""
        raise Error(f"policy {name_of(self)} is the mode of a pool that holds pool `{pool.name}`; give it `rank_pool`")

    def max_cores(self, job: JobView) -> SupportsFloat | None:
        """The most cores that the job's tasks may hold together, or `None` for no cap. It stops no running task."""
        return None


def name_of(policy: object) -> str:
    if isinstance(policy, type) and issubclass(policy, Policy):
        raise TypeError(f"{policy.__name__} is a class; give an instance of it, such as {policy.__name__}()")
    if not isinstance(policy, Policy):
        raise TypeError(f"{policy!r} is not a policy; give an instance of a subclass of stagesim.Policy")
    name = policy.name or type(policy).__name__
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII)):
        raise Error(f"{name!r} cannot be a policy's name; begin with a letter, and use letters, digits, `_` and `-`")
    return name.upper()


def traits(policy: Policy) -> dict[str, object]:
    """What the engine needs to know before it asks anything."""

    def overrides(method: str) -> bool:
        return getattr(getattr(policy, method), "__func__", None) is not getattr(Policy, method)

    name = name_of(policy)
    if not any(map(overrides, ("rank", "rank_pool", "max_cores"))):
        raise TypeError(f"policy {name} decides nothing; give it a method `rank`, `rank_pool` or `max_cores`")
    return {
        "name": name,
        "is_oracle": bool(policy.oracle),
        "ranks_pools": overrides("rank_pool"),
        "caps_jobs": overrides("max_cores"),
    }


def fork(policy: Policy) -> Policy:
    """The copy that one run works on."""
    try:
        return copy.deepcopy(policy)
    except TypeError as error:
        fix = "keep what cannot be copied in the class or the module, or write `__deepcopy__`"
        raise TypeError(f"each run needs a copy of policy {name_of(policy)}, but: {error}; {fix}") from error


def interrupt(thread: int) -> None:
    """Raises `KeyboardInterrupt` in a thread whose policy has not returned, although the call has been ended."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))
