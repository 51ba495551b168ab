"""The Gymnasium environment `stagesim/Scheduling-v0`. It needs the extra `gym`: `pip install "stagesim[gym]"`.

>>> import gymnasium, stagesim
>>> env = gymnasium.make("stagesim/Scheduling-v0")
>>> observation, info = env.reset(seed=1)
>>> first_row = observation["action_mask"].argmax()
>>> observation, reward, terminated, truncated, info = env.step((first_row, 8))
"""

from __future__ import annotations

import copy
from enum import IntEnum
from operator import index
from typing import Any, Literal, TypeAlias, cast

try:
    import gymnasium
    import numpy as np
    from gymnasium import spaces
    from numpy.typing import NDArray
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'stagesim.gym needs {error.name}: pip install "stagesim[gym]"', name=error.name
    ) from None

from _stagesim import native

from ._errors import Error
from ._results import Run
from ._scenario import Scenario
from ._values import AnyPath

__all__ = ["Action", "ClusterColumn", "Observation", "SchedulingEnv", "StageColumn"]

Observation: TypeAlias = dict[str, NDArray[Any]]
Action: TypeAlias = NDArray[np.integer[Any]] | tuple[int | np.integer[Any], int | np.integer[Any]]

# An observation of this size takes about 70 MB.
_MOST_ROWS = 1_000_000


class StageColumn(IntEnum):
    """The columns of `observation["stages"]`. Times are milliseconds."""

    JOB = 0
    """Spark's job id. `SchedulingEnv.job_names` has the name."""
    STAGE = 1
    """Spark's stage id."""
    POOL = 2
    """The position of the job's pool in `SchedulingEnv.pool_names`."""
    TASKS = 3
    """All its tasks. It is 0 in an unused row."""
    UNFINISHED_TASKS = 4
    """Those that have yet to succeed, the running ones included."""
    WAITING_TASKS = 5
    """Those that it could launch now."""
    TASK_CORES = 6
    """The cores that one task holds."""
    RUNNING_CORES = 7
    """The cores that its tasks hold."""
    CORE_LIMIT = 8
    """The cores that the agent has allowed it, or 0 if it has not been chosen."""
    TASK_MS = 9
    """A task's time: `StageView.estimated_task_ms`, or for an oracle the true mean."""
    WORK_MS = 10
    """That times the unfinished tasks."""
    WAITED_MS = 11
    """How long it has had tasks waiting and launched none."""
    JOB_RUNNING_CORES = 12
    """The cores that its job holds."""
    JOB_WORK_MS = 13
    """The work of all its job's stages, those without a row included."""
    JOB_AGE_MS = 14
    """The time since its job was submitted."""


class ClusterColumn(IntEnum):
    """The entries of `observation["cluster"]`."""

    NOW_MS = 0
    """The simulated time."""
    LIVE_CORES = 1
    """The cores of all executors that are there now."""
    FREE_CORES = 2
    """Those of them that no task holds."""
    ACTIVE_JOBS = 3
    """How many jobs have stages left to run."""
    STAGES = 4
    """How many rows are in use. They come first."""
    STAGES_LEFT_OUT = 5
    """How many unfinished stages have no row, for want of `max_stages`."""
    EDGES_LEFT_OUT = 6
    """How many edges between rows are missing, for want of `max_edges`."""


_STAGE_WIDTH, _CLUSTER_SHAPE = len(StageColumn), (len(ClusterColumn),)
_FLOAT, _INT, _FLAG = np.dtype(np.float32), np.dtype(np.int32), np.dtype(np.int8)


class SchedulingEnv(gymnasium.Env[Observation, Action]):
    """An agent schedules a Spark application: at each step it chooses a stage, and how many cores that may hold.

    The stage takes free cores up to that limit, and keeps taking them as its tasks end, so one step covers many tasks.
    The agent is asked again when a core is free that no chosen stage takes, or when a core is free and some stage has
    become runnable or has launched its last task.

    An action is `(row, cores)`. For a row outside the mask, the stage is the one that the scenario's own mode would
    serve first, and `info["invalid_action"]` is true. Too few cores are raised to let the stage launch one more task.

    An observation has `stages`, with a row of `StageColumn` for each unfinished stage; `edges`, the rows of each parent
    and child, padded with -1; `action_mask`, which is 1 for a row that can be chosen; and `cluster`, by `ClusterColumn`.

    An episode terminates when every job has ended. It is truncated only if the run can never finish, as when the last
    executor has left, and `info["error"]` then says why.

    Args:
        scenario: A `Scenario`, or the path of a scenario file or an event log. The default is the example `tpch`.
        max_stages: The rows of an observation. If there are more stages, those that can be chosen get rows first, and
            the oldest before the others.
        max_edges: The default is twice `max_stages`.
        oracle: Shows the true mean times of tasks, and not estimates from those that have finished.
        reward: The rewards add up to minus the sum of the jobs' times, or minus the makespan, in milliseconds.
        render_mode: There is none. `result` has the plots.
    """

    metadata = {"render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        scenario: Scenario | AnyPath | None = None,
        *,
        max_stages: int = 256,
        max_edges: int | None = None,
        oracle: bool = False,
        reward: Literal["job_time", "makespan"] = "job_time",
        render_mode: None = None,
    ) -> None:
        _check_size("max_stages", max_stages, _MOST_ROWS)
        max_edges = 2 * max_stages if max_edges is None else max_edges
        _check_size("max_edges", max_edges, 2 * _MOST_ROWS)
        if reward not in ("job_time", "makespan"):
            raise Error(f"unknown reward {reward!r}; use 'job_time' or 'makespan'")
        if render_mode is not None:
            raise Error("this environment does not render; write the report of `result()` after an episode")
        if not isinstance(scenario, Scenario):
            scenario = Scenario.example("tpch") if scenario is None else Scenario.open(scenario)
        self._scenario = scenario
        self._options = (max_stages, max_edges, bool(oracle), reward == "makespan")
        self._episode: native.Episode | None = None

        most = native.Episode.MOST_VALUE
        arrays: dict[str, spaces.Space[Any]] = {
            "stages": spaces.Box(0, most, (max_stages, _STAGE_WIDTH), np.float32),
            "cluster": spaces.Box(0, most, _CLUSTER_SHAPE, np.float32),
            "edges": spaces.Box(-1, max_stages - 1, (max_edges, 2), np.int32),
            "action_mask": spaces.MultiBinary(max_stages),
        }
        self.observation_space = cast("spaces.Space[Observation]", spaces.Dict(arrays))
        self.action_space = spaces.MultiDiscrete([max_stages, native.Episode.most_cores(scenario._native) + 1])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts an episode on the jobs and task times of `scenario.with_settings(seed=seed)`.

        Without a seed it draws one, from the last that was given. `info["seed"]` has it. There are no `options`.
        """
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        elif seed >= 2**64:
            raise Error(f"the seed {seed} is too large; use one below 2**64")
        self._episode = native.Episode(self._scenario._native, seed, *self._options)
        return self._observe(self._episode), {"seed": seed}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Lets the stage in row `action[0]` hold up to `action[1]` cores, and runs to the next decision."""
        episode = self._begun()
        try:
            row, cores = map(index, action)
        except (TypeError, ValueError):
            raise TypeError(f"an action is two whole numbers, a row and its cores, not {action!r}") from None
        reward, was_valid, has_finished, error = episode.step(row, cores)
        info: dict[str, Any] = {"invalid_action": not was_valid}
        if error is not None:
            info["error"] = error
        return self._observe(episode), reward, has_finished, error is not None, info

    def result(self) -> Run:
        """The tables, metrics and report of an episode that has terminated, as `Scenario.run` gives them."""
        return Run(self._begun().result(), self._scenario.warnings)

    def copy(self) -> SchedulingEnv:
        """A copy that goes on by itself, for search. It shares the spaces, and so is quicker than `copy.deepcopy`."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._episode, twin._np_random = copy.deepcopy((self._episode, self._np_random))
        return twin

    __copy__ = copy

    @property
    def job_names(self) -> list[str]:
        """The names of the jobs submitted so far, by `StageColumn.JOB`."""
        return self._begun().job_names

    @property
    def pool_names(self) -> list[str]:
        """The pools that they ask for, by `StageColumn.POOL`."""
        return self._begun().pool_names

    @property
    def tasks_launched(self) -> int:
        """The task attempts of this episode so far."""
        return self._begun().tasks_launched

    def _begun(self) -> native.Episode:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("no episode has begun; call reset")
        return self._episode

    def _observe(self, episode: native.Episode) -> Observation:
        buffer, rows, edges = episode.observe(), self._options[0], self._options[1]
        cluster_at = 4 * rows * _STAGE_WIDTH
        edges_at = cluster_at + 4 * _CLUSTER_SHAPE[0]
        return {
            "stages": np.ndarray((rows, _STAGE_WIDTH), _FLOAT, buffer),
            "cluster": np.ndarray(_CLUSTER_SHAPE, _FLOAT, buffer, cluster_at),
            "edges": np.ndarray((edges, 2), _INT, buffer, edges_at),
            "action_mask": np.ndarray(rows, _FLAG, buffer, edges_at + 8 * edges),
        }


def _check_size(name: str, value: int, most: int) -> None:
    if not (isinstance(value, int | np.integer) and 1 <= value <= most):
        raise Error(f"{name} cannot be {value!r}; give a whole number from 1 to {most:,}")
