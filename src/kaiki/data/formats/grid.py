"""A run of rows as a format gave them."""

from __future__ import annotations

import io
from collections.abc import Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import asdict

from kaiki.data.cells import Cells
from kaiki.data.table import Rows
from kaiki.findings import Finding
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl

NO_ROWS: Rows = np.empty(0, np.intp)


class RowKind(Enum):
    """Of a row that is not plainly data."""

    BLANK = auto()
    COMMENT = auto()
    SHORT = auto()  # the line ends early
    LONG = auto()  # it has more fields than the header
    BEYOND = auto()  # there are cells to the right of the last name


class Fault(NamedTuple):
    """Why the text cannot be parsed. Only later is it known how many lines came before."""

    code: str
    line: int  # counted from 0 at the start of the grid
    message: Text | None  # without its `place`; None if it is for the decoder to give


class TailRow(NamedTuple):
    """A row near the end of a grid, which may turn out to be a footnote."""

    start: int
    stop: int  # a row may span several lines
    cells: list[str]


class Grid(Struct, frozen=True):
    file: int
    height: int = 0
    columns: Mapping[str, Cells] = field(default_factory=dict)  # those that were asked for
    shown: pl.DataFrame | None = None  # every column as it was written
    summaries: Mapping[tuple[str, str], Rows] = field(default_factory=dict)  # by column and label
    kinds: Mapping[RowKind, Rows] = field(default_factory=dict)
    breaks: Rows = field(default_factory=NO_ROWS.view)  # a row, for each line break in its cells
    n_empty: int = 0  # empty lines, if the grid stands for nothing but these
    tail: tuple[TailRow, ...] = ()
    findings: tuple[Finding, ...] = ()
    fault: Fault | None = None
    chosen: Rows | None = None  # the rows that meet the filter

    def rows_of(self, kind: RowKind) -> Rows:
        return self.kinds.get(kind, NO_ROWS)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only NumPy arrays are spilled to disk, so the shown cells travel as one."""
        packed = None if self.shown is None else self.shown.write_ipc(None).getbuffer()
        return _unpack, (asdict(self) | {"shown": packed and np.frombuffer(packed, np.uint8)},)


def lines_before(breaks: Rows, rows: Rows) -> Rows:
    return rows + np.searchsorted(breaks, rows)


def _unpack(fields: dict[str, Any]) -> Grid:
    if fields["shown"] is not None:
        import polars as pl

        fields["shown"] = pl.read_ipc(io.BytesIO(fields["shown"]))
    return Grid(**fields)
