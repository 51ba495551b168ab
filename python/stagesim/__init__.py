"""A deterministic simulator of Apache Spark's scheduler."""

from _stagesim import native as _native

from ._errors import Error
from ._results import Run
from ._scenario import Scenario

__all__ = ["Error", "Run", "Scenario"]
__version__: str = _native.VERSION
