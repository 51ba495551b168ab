"""An input with its settings, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike

from _stagesim import native

from ._results import Run


class Scenario:
    """A workload, a cluster and Spark's settings. It never changes."""

    def __init__(self, scenario: native.Scenario) -> None:
        self._native = scenario

    @staticmethod
    def open(path: str | PathLike[str], *, policies: Iterable[object] = ()) -> Scenario:
        """Reads a scenario file or a Spark event log, told apart by content. Its modes can name `policies`."""
        return Scenario(native.Scenario.open(path, list(policies)))

    def with_policies(self, *policies: object) -> Scenario:
        """A copy whose modes can also name these policies."""
        return Scenario(self._native.with_policies(policies))

    def run(self) -> Run:
        """Simulates once."""
        return Run(self._native.run())
