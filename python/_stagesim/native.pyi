from collections.abc import Sequence
from os import PathLike
from typing import final

VERSION: str

def command_line(arguments: Sequence[str]) -> int: ...
@final
class Answer:
    def metric(self, name: str) -> float | None: ...

@final
class Scenario:
    @staticmethod
    def open(path: str | PathLike[str], policies: Sequence[object]) -> Scenario: ...
    def with_policies(self, more: Sequence[object]) -> Scenario: ...
    def run(self) -> Answer: ...
