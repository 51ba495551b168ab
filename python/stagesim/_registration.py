"""Registers the environment with Gymnasium, without importing it: that would take many times longer than this package.

Gymnasium has had no plugins since 1.0. So if it has not been imported yet, a hook waits until it is.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

ENVIRONMENT = "stagesim/Scheduling-v0"


def register() -> None:
    gymnasium = sys.modules.get("gymnasium")
    if gymnasium is None:
        sys.meta_path.insert(0, _Hook())
    else:
        _register_with(gymnasium)


def _register_with(gymnasium: ModuleType) -> None:
    if ENVIRONMENT not in gymnasium.registry:
        gymnasium.register(ENVIRONMENT, entry_point="stagesim.gym:SchedulingEnv")


class _Hook:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later_finders)), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                # One loader can serve many modules.
                if module.__name__ == name:
                    _register_with(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
