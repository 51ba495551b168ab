"""Python values as the text of the command's flags, so that one reader checks both."""

import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from numbers import Number
from typing import TypeAlias, cast

from ._errors import Error
from ._policy import Policy, name_of

AnyPath: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = str | float | bool | timedelta | os.PathLike[str] | Policy
Vary: TypeAlias = Mapping[str, Value | Iterable[Value]]


def text(value: object) -> str:
    if isinstance(value, Policy) or (isinstance(value, type) and issubclass(value, Policy)):
        return name_of(value)
    # NumPy's scalars.
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        return f"{round(value / timedelta(milliseconds=1))}ms"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str | Number):
        return str(value)
    raise TypeError(f"a setting is a string, a number, a bool, a timedelta or a path, not {value!r}")


def optional(value: object) -> str | None:
    return None if value is None else text(value)


def _listed(values: object) -> list[object]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    return list(cast("Iterable[object]", values)) if is_several else [values]


def texts(values: object) -> list[str]:
    """One value, or several."""
    return [text(value) for value in _listed(values)]


def _items(settings: Mapping[str, object] | None) -> Iterable[tuple[str, object]]:
    if not isinstance(settings, Mapping | None):
        raise TypeError(f'settings are a dict such as {{"spark.scheduler.mode": ...}}, not {settings!r}')
    return (settings or {}).items()


def conf_flags(conf: Mapping[str, Value] | None) -> list[str]:
    return [f"{key}={text(value)}" for key, value in _items(conf)]


def vary_flags(vary: Vary | None) -> tuple[list[str], list[Policy]]:
    """The flags, and the policies that they name."""
    lists = {key: _listed(values) for key, values in _items(vary)}
    # With the space, no comma is taken for part of a number.
    flags = [f"{key}={', '.join(texts(values))}" for key, values in lists.items()]
    return flags, policies_among(value for values in lists.values() for value in values)


def policies_among(values: Iterable[object]) -> list[Policy]:
    found: dict[str, Policy] = {}
    for value in values:
        if isinstance(value, Policy) and found.setdefault(name_of(value), value) is not value:
            raise Error(f"two policies are named {name_of(value)}; give each a `name` of its own")
    return list(found.values())


def changes(
    conf: Mapping[str, Value] | None,
    properties_file: AnyPath | None,
    pools: AnyPath | None = None,
    pool_rules: AnyPath | Iterable[AnyPath] = (),
    **sizes: float | None,
) -> dict[str, object]:
    return {
        "conf": conf_flags(conf),
        "properties_file": properties_file,
        "pools": pools,
        "pool_rules": texts(pool_rules),
        **{key: optional(sizes.get(key)) for key in ("executors", "cores", "host_cores", "scale")},
    }


def pricing(
    core_price: float | None, gb_price: float | None, instance_types: AnyPath | None, instance_type: str | None
) -> dict[str, object]:
    return {
        "core_price": optional(core_price),
        "gb_price": optional(gb_price),
        "instance_types": instance_types,
        "instance_type": instance_type,
    }


def for_json(value: object) -> object:
    """What the `json` module cannot write by itself."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, timedelta | os.PathLike):
        return text(value)
    raise TypeError(f"a scenario cannot hold {value!r}; give dicts, lists, strings, numbers and bools")
