"""A deterministic simulator of Apache Spark's scheduler.

>>> import stagesim
>>> scenario = stagesim.Scenario.example("fifo-vs-fair")
>>> print(scenario.compare({"spark.scheduler.mode": ["FIFO", "FAIR"]}).answer)

`Scenario` opens a scenario or an event log, and asks what the command of the same name does. `share`, `survey`
and `diff` take several logs.
"""

from _stagesim import native as _native
from _stagesim.native import ClusterView, ComingJob, JobView, PoolView, Rank, StageView

from . import _registration
from ._errors import Error, InputWarning
from ._logs import diff, survey
from ._policy import Policy
from ._results import Comparison, Report, Result, Run, Survey, Tuning
from ._scenario import Scenario
from ._share import SharedCluster, SharedComparison, SharedRun, SharedTuning, share
from ._table import Table

__all__ = [
    "ClusterView",
    "ComingJob",
    "Comparison",
    "Error",
    "InputWarning",
    "JobView",
    "Policy",
    "PoolView",
    "Rank",
    "Report",
    "Result",
    "Run",
    "Scenario",
    "SharedCluster",
    "SharedComparison",
    "SharedRun",
    "SharedTuning",
    "StageView",
    "Survey",
    "Table",
    "Tuning",
    "diff",
    "share",
    "survey",
]
__version__: str = _native.VERSION

_registration.register()
