"""The rows of a CSV file, as typed columns."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas
    import polars

    from _stagesim import native

_SHOWN_ROWS = 10


class _Column(NamedTuple):
    name: str
    kind: str
    # Eight bytes for each row. Those of text are its place among the labels.
    values: bytearray
    is_missing: bytearray
    labels: list[str]

    def numbers(self, rows: slice = slice(None)) -> list[Any]:
        view = memoryview(self.values)
        typed = view.cast("d") if self.kind == "float" else view.cast("Q" if self.kind == "uint" else "q")
        numbers: list[Any] = typed[rows].tolist()
        if 1 in self.is_missing:
            return [None if missing else number for number, missing in zip(numbers, self.is_missing[rows])]
        return numbers

    def to_list(self, rows: slice = slice(None)) -> list[Any]:
        if self.kind not in ("str", "bool"):
            return self.numbers(rows)
        meanings = self.labels if self.kind == "str" else [False, True]
        return [None if place is None else meanings[place] for place in self.numbers(rows)]


class Table:
    """A table of a result, with the columns of its CSV file. A cell without a value is null.

    Names are as they were written: they lack the apostrophe that guards a CSV file against formulas.
    """

    def __init__(self, answer: native.Answer, name: str) -> None:
        """Private: tables come from results."""
        self._columns = [_Column(*column) for column in answer.table(name)]

    def __len__(self) -> int:
        return len(self._columns[0].is_missing)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return [column.name for column in self._columns]

    def to_dict(self) -> dict[str, list[Any]]:
        """A list for each column, with `None` for null."""
        return {column.name: column.to_list() for column in self._columns}

    def to_pandas(self) -> pandas.DataFrame:
        """A new frame, in pandas' nullable types: `Int64`, `Float64`, `boolean` and `string`."""
        import pandas

        # isort: split
        # Second, so that a missing pandas is the error.
        import numpy

        def array(column: _Column) -> Any:
            dtype = {"float": "float64", "uint": "uint64"}.get(column.kind, "int64")
            values, is_missing = numpy.frombuffer(column.values, dtype), numpy.frombuffer(column.is_missing, bool)
            if column.kind == "unknown":
                return numpy.full(len(values), None)
            if column.kind == "str":
                labels: Any = pandas.array(column.labels, dtype="string")
                return labels.take(numpy.where(is_missing, -1, values), allow_fill=True)
            if column.kind == "bool":
                return pandas.arrays.BooleanArray(values != 0, is_missing)
            masked = pandas.arrays.FloatingArray if column.kind == "float" else pandas.arrays.IntegerArray
            return masked(values, is_missing)

        return pandas.DataFrame({column.name: array(column) for column in self._columns}, copy=True)

    def to_polars(self) -> polars.DataFrame:
        """A new frame, of `Int64`, `Float64`, `Boolean` and `String` columns."""
        import polars

        def series(column: _Column) -> polars.Series:
            dtypes = {"float": polars.Float64, "uint": polars.UInt64, "unknown": polars.Null}
            numbers = polars.Series(column.name, column.numbers(), dtypes.get(column.kind, polars.Int64))
            if column.kind == "str":
                return polars.Series(column.name, column.labels, polars.String).gather(numbers)
            return numbers.cast(polars.Boolean) if column.kind == "bool" else numbers

        return polars.DataFrame([series(column) for column in self._columns])

    def __repr__(self) -> str:
        return f"<stagesim.Table of {len(self):,} rows: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Any) -> str:
            texts = ("" if cell is None else html.escape(str(cell)) for cell in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        rows = zip(*(column.to_list(slice(_SHOWN_ROWS)) for column in self._columns))
        body = "".join(row("td", cells) for cells in rows)
        count = f"<p>The first {_SHOWN_ROWS} of {len(self):,} rows.</p>" if len(self) > _SHOWN_ROWS else ""
        return verbatim(f"<table><thead>{row('th', self.columns)}</thead><tbody>{body}</tbody></table>{count}")


def verbatim(markup: str) -> str:
    """Keeps a notebook from typesetting what stands between two dollar signs, which Scala's names are full of."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'
