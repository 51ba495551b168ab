"""The questions about several logs."""

from collections.abc import Iterable

from _stagesim import native

from ._results import Result, Survey
from ._scenario import Scenario
from ._values import AnyPath, optional, pricing, texts


def diff(old: AnyPath | Scenario, new: AnyPath | Scenario, *, descriptions: bool = False) -> Result:
    """Says which queries and stages got slower from one event log to another, and why.

    `descriptions` shows those of the queries, which can hold SQL text with private values.
    """
    logs = [log if isinstance(log, Scenario) else Scenario.open(log) for log in (old, new)]
    old, new = (log.with_settings(descriptions=descriptions) for log in logs)
    return Result(old._native.diff(new._native), old.warnings + new.warnings)


def survey(
    folder: AnyPath | None = None,
    *,
    core_price: float | None = None,
    gb_price: float | None = None,
    instance_types: AnyPath | None = None,
    instance_type: str | None = None,
    files: AnyPath | None = None,
    shard: str | None = None,
    merge: Iterable[AnyPath] = (),
    out: AnyPath | None = None,
    threads: int | None = None,
) -> Survey:
    """Tells where the money goes in a folder of event logs, and which settings would save the most.

    Args:
        folder: A History Server's folder, or any folder of event logs.
        core_price: The price of one core for an hour. With 1, costs are core-hours.
        gb_price: The price of one GB of memory for an hour.
        instance_types: A CSV file of hosts to pay for whole, with the columns name, cores, memory and price.
        instance_type: The type of that file that is in use now.
        files: A file that names the logs to take, one on each line.
        shard: The one part of the logs to take, such as `3/8`.
        merge: The report folders of finished surveys, to join in the place of reading a folder.
        out: A folder that gets the report. A later survey with the same `out` reads only the logs that are new or
            changed, even if this one was interrupted.
        threads: It changes no result. The default is one for each core.
    """
    parts, prices = texts(merge), pricing(core_price, gb_price, instance_types, instance_type)
    if folder is None and not parts:
        raise TypeError("survey() needs a folder, or parts to merge")
    if parts and any(given is not None for given in (folder, files, shard, *prices.values())):
        raise TypeError("survey() reads no log when it merges, so it takes no folder, files, shard or prices")
    logs = {"folder": folder, "files": files, "shard": shard, "merge": parts}
    return Survey(native.survey(logs, prices, optional(threads), out))
