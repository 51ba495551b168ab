"""What the questions return."""

from __future__ import annotations

import base64
import html
import json
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from _stagesim import native

from ._errors import warn
from ._table import Table, verbatim
from ._values import AnyPath

Format = Literal["svg", "png", "csv"]


class Result:
    """The answer to a question. `print` gives what the command prints, and a notebook shows it with its plots."""

    def __init__(self, answer: native.Answer, earlier_warnings: Iterable[str] = ()) -> None:
        """Private: results come from questions."""
        self._native = answer
        self._warnings = [*earlier_warnings, *answer.warnings]
        warn(answer.warnings)

    @cached_property
    def _json(self) -> str:
        return self._native.json()

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return dict(json.loads(self._json))

    @property
    def answer(self) -> str:
        """The answer in a sentence. Its wording may change from release to release."""
        return str(self.to_dict()["answer"])

    @property
    def details(self) -> list[str]:
        """The sentences that qualify the answer."""
        return list(self.to_dict()["details"])

    @property
    def range(self) -> dict[str, Any] | None:
        """For logs, where nine real reruns in ten should fall: `[low, high]` under keys such as `makespan_ms`."""
        return self.to_dict().get("range")

    @property
    def assumptions(self) -> list[str]:
        """What the simulation of a log assumes, since the log could not tell."""
        return list(self.to_dict().get("assumptions", []))

    @property
    def warnings(self) -> list[str]:
        """What was doubtful, damaged or ignored in the input, the settings and the question."""
        return list(self._warnings)

    def __str__(self) -> str:
        return self._native.text().rstrip("\n")

    def __repr__(self) -> str:
        return f"<stagesim.{type(self).__name__}: {self.answer}>"

    def _repr_html_(self) -> str:
        parts = [f"<p><strong>{html.escape(self.answer)}</strong></p>"]
        parts += [f"<p>{html.escape(line)}</p>" for line in self.details]
        parts += [f"<p>Warning: {html.escape(line)}</p>" for line in self.warnings]
        with tempfile.TemporaryDirectory() as folder:
            plots = [Path(folder, name) for name in self._native.write_plots(folder) if name.endswith(".svg")]
            for plot in plots:
                # As an image, a plot can neither run a script nor share a style with the notebook.
                source = "data:image/svg+xml;base64," + base64.b64encode(plot.read_bytes()).decode()
                parts.append(f'<img alt="{plot.stem}" style="max-width:100%" src="{source}">')
        summary = f"<details{'' if plots else ' open'}><summary>The report as text</summary>"
        return verbatim("\n".join([*parts, f"{summary}<pre>{html.escape(str(self))}</pre></details>"]))


class Report(Result):
    """A result that has files to write."""

    def write_report(self, folder: AnyPath, *, format: Format = "svg") -> list[Path]:
        """Writes what `--out FOLDER --format FORMAT` does, and returns the paths of the files."""
        return [Path(folder, name) for name in self._native.write(folder, format, False, False, [])]


class Checked(Report):
    """A report of a question that can have expectations."""

    @property
    def met(self) -> bool:
        """Whether every expectation and required bound is met. If not, the command exits with 1."""
        return all(expectation["met"] for expectation in self.to_dict()["expectations"])


class Run(Checked):
    """One simulation."""

    def metric(self, name: str) -> float | None:
        """A figure by its name, such as `makespan`, `core_hours` or `pool.NAME.p95`. Times are milliseconds.

        It is `None` if this run gives it no value. An unknown metric, pool, job or user raises `Error`.
        """
        return self._native.metric(name)

    def write_report(
        self, folder: AnyPath, *, format: Format = "svg", events: bool = True, perfetto: bool = False
    ) -> list[Path]:
        """Writes what `--out FOLDER --format FORMAT` does, and returns the paths.

        `events=False` leaves out `events.jsonl`, the largest file. `perfetto=True` adds `perfetto.json`.
        """
        return [Path(folder, name) for name in self._native.write(folder, format, events, perfetto, [])]

    @cached_property
    def tasks(self) -> Table:
        """`tasks.csv`: a row for each task attempt."""
        return Table(self._native, "tasks")

    @cached_property
    def jobs(self) -> Table:
        """`jobs.csv`: a row for each job."""
        return Table(self._native, "jobs")

    @cached_property
    def stages(self) -> Table:
        """`stages.csv`: a row for each attempt of a stage, and for each stage that never ran."""
        return Table(self._native, "stages")

    @cached_property
    def queries(self) -> Table:
        """`queries.csv`: a row for each SQL execution of a log."""
        return Table(self._native, "queries")

    @cached_property
    def pools(self) -> Table:
        """`pools.csv`: a row for each pool."""
        return Table(self._native, "pools")

    @cached_property
    def executors(self) -> Table:
        """`executors.csv`: a row for each executor."""
        return Table(self._native, "executors")

    @cached_property
    def causes(self) -> Table:
        """`causes.csv`: a row for each job and each cause that took some of its time."""
        return Table(self._native, "causes")


class Comparison(Checked):
    """Several variants on the same seeds."""

    @property
    def best(self) -> dict[str, str] | None:
        """The varied settings of the winner. `None` if every variant is likely to run out of memory."""
        summary = self.to_dict()
        return None if summary["best"] is None else dict(summary["variants"][summary["best"]]["settings"])

    def write_report(self, folder: AnyPath, *, format: Format = "svg", show: Sequence[int] = ()) -> list[Path]:
        """Writes what `--out FOLDER --format FORMAT` does, and returns the paths.

        The page opens with the one or two variants of `show`, which count from 0; by default the baseline and the best.
        """
        return [Path(folder, name) for name in self._native.write(folder, format, False, False, show)]

    @cached_property
    def variants(self) -> Table:
        """`variants.csv`: means over the seeds, for each variant and for each of its pools."""
        return Table(self._native, "variants")

    @cached_property
    def runs(self) -> Table:
        """`compare.csv`: a row for each variant and seed."""
        return Table(self._native, "compare")


class Tuning(Report):
    """The outcome of a search for settings."""

    @property
    def met(self) -> bool:
        """Whether any settings meet the constraints."""
        return bool(self.to_dict()["meets_constraints"])

    @property
    def cut_short(self) -> bool:
        """Whether `time_limit` ended the search, so that a better answer may exist."""
        return bool(self.to_dict()["cut_short"])

    @property
    def spark_defaults(self) -> dict[str, str]:
        """The keys to give Spark. They are all of the advice only if `fairscheduler_xml` is `None`."""
        return dict(self.to_dict()["spark_defaults"])

    @property
    def fairscheduler_xml(self) -> str | None:
        """The pools to give Spark, if they change. The report's `spark-defaults.conf` names their file."""
        return self.to_dict().get("fairscheduler_xml")

    @cached_property
    def curve(self) -> Table:
        """`curve.csv`: the chosen settings at a range of cluster sizes."""
        return Table(self._native, "curve")


class Survey(Report):
    """What a folder of logs cost, and what could be saved."""

    @cached_property
    def applications(self) -> Table:
        """`applications.csv`: a row for each application or unreadable log."""
        return Table(self._native, "applications")
