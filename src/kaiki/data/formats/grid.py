"""A run of rows as a file gave them, before their columns have a type."""

from __future__ import annotations

import io
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct, field
from msgspec.structs import asdict

from kaiki.data.table import Rows

NO_ROWS: Rows = np.empty(0, np.intp)


class Oddity(Enum):
    BLANK = auto()
    COMMENT = auto()
    SHORT = auto()  # the line ends early
    BEYOND = auto()  # there are cells to the right of the last name


class Fault(NamedTuple):
    """Why the text cannot be parsed. Only later is it known how many lines came before."""

    code: Literal["long_row", "short_row", "bad_quote", "bad_encoding", "too_large"]
    line: int  # counted from 0 at the start of the grid
    n_fields: int = 0


class Line(NamedTuple):
    """A row near the end of a grid, which may turn out to be a footnote."""

    start: int
    stop: int  # a row may span several lines
    cells: list[str]


class Grid(Struct, frozen=True):
    file: int
    height: int = 0
    columns: Mapping[str, pl.Series] = field(default_factory=dict)  # those that were asked for
    summaries: Mapping[tuple[str, str], Rows] = field(default_factory=dict)  # by column and label
    oddities: Mapping[Oddity, Rows] = field(default_factory=dict)
    breaks: Rows = field(default_factory=NO_ROWS.view)  # a row, for each line break in its cells
    tail: tuple[Line, ...] = ()
    fault: Fault | None = None
    chosen: Rows | None = None  # the rows that meet the filter

    def odd(self, oddity: Oddity) -> Rows:
        return self.oddities.get(oddity, NO_ROWS)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only NumPy arrays are spilled to disk, so every column travels as one."""
        columns = {name: _pack(column) for name, column in self.columns.items()}
        return _unpack, ({**asdict(self), "columns": columns},)


def lines_before(breaks: Rows, rows: Rows) -> Rows:
    return rows + np.searchsorted(breaks, rows)


def _pack(column: pl.Series) -> tuple[bool, Any]:
    if column.dtype in (pl.Float64, pl.Int64) and not column.has_nulls():
        return True, column.to_numpy()
    return False, np.frombuffer(column.to_frame().write_ipc(None).getbuffer(), np.uint8)


def _unpack(fields: dict[str, Any]) -> Grid:
    columns = {
        name: pl.Series(array) if is_plain else pl.read_ipc(io.BytesIO(array)).to_series()
        for name, (is_plain, array) in fields["columns"].items()
    }
    return Grid(**{**fields, "columns": columns})
