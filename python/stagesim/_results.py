"""What the questions return."""

from _stagesim import native


class Run:
    """One simulation."""

    def __init__(self, answer: native.Answer) -> None:
        self._native = answer

    def metric(self, name: str) -> float | None:
        """A figure by its name, such as `makespan` or `pool.NAME.p95`. Times are milliseconds."""
        return self._native.metric(name)
