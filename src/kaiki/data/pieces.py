"""Cutting a table into pieces, joining them again, and measuring them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import Blocks
from kaiki.data.table import (
    Column,
    Extent,
    Floats,
    Labels,
    Numbers,
    Place,
    Rows,
    Table,
    place_among,
)
from kaiki.text import Text

MIN_PIECE_ROWS = 25_000
MAX_PIECE_ROWS = 65_536
_ENOUGH_CELLS = 2**20
_LEAST_WIDE_ROWS = 6_000


def cut(table: Table, among: int = 0) -> list[Table]:
    """Enough pieces to share among threads, each large enough that a thread gains by it.

    `among` is the length of the whole, if the table is only a part of it.
    """
    least = min(MIN_PIECE_ROWS, max(_ENOUGH_CELLS // (len(table.columns) or 1), _LEAST_WIDE_ROWS))
    rows = min(max((among or table.n_rows) // 8 + 1, least), MAX_PIECE_ROWS)
    index = np.arange(table.n_rows) if table.rows is None else table.rows
    whole = Table(table.columns, table.n_rows, table.place, index)
    spans = even_spans(table.n_rows, rows)
    return [take(whole, span) for span in spans] if len(spans) > 1 else [whole]


def even_spans(length: int, longest: int) -> list[slice]:
    count = max(1, -(-length // longest))
    return [slice(*ends) for ends in pairwise(length * k // count for k in range(count + 1))]


def take(table: Table, rows: slice | Rows) -> Table:
    index = range(table.n_rows)[rows] if isinstance(rows, slice) else rows
    columns = table.columns
    if isinstance(columns, _Chosen):
        columns = _Chosen(columns.whole, columns.rows[rows])
    elif isinstance(rows, slice):
        columns = {name: take_cells(column, rows) for name, column in columns.items()}
    else:
        columns = _Chosen(dict(columns), rows)
    own = (np.arange(table.n_rows) if table.rows is None else table.rows)[rows]
    return Table(
        columns,
        len(index),
        place_among(index, table.place),
        own,
        notations=table.notations,
        unread={name: cells[rows] for name, cells in table.unread.items()},
        overlong=None if table.overlong is None else table.overlong[rows],
    )


class _Chosen(Mapping[str, Column]):
    """Some rows, gathered only as a column is used: keeping them would be one more whole copy."""

    def __init__(self, whole: dict[str, Column], rows: Rows) -> None:
        self.whole, self.rows = whole, rows

    def __getitem__(self, name: str) -> Column:
        return take_cells(self.whole[name], self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole)

    def __len__(self) -> int:
        return len(self.whole)


def take_cells(column: Column, rows: slice | Rows | None) -> Column:
    if rows is None:
        return column
    cells: Any = column.values if isinstance(column, Numbers) else column.codes
    cells = cells[rows] if isinstance(rows, slice) else cells.take(rows)
    if isinstance(column, Numbers):
        return Numbers(cells, column.is_date)
    return Labels(cells, column.levels, column.ordered)


def join(tables: Sequence[Table]) -> Table:
    """The rows of the tables, one after another. A single table is not copied."""
    if len(tables) == 1:
        return tables[0]
    starts = np.cumsum([0, *(table.n_rows for table in tables)])
    return Table(
        {name: _joined([table.columns[name] for table in tables]) for name in tables[0].columns},
        int(starts[-1]),
        partial(_place_in, starts, [table.place for table in tables]),
        np.concatenate([table.rows for table in tables if table.rows is not None]),
        unread={
            name: np.concatenate([t.unread.get(name, np.zeros(t.n_rows, bool)) for t in tables])
            for name in {name for table in tables for name in table.unread}
        },
    )


def _joined(parts: Sequence[Column]) -> Column:
    cells: Any = np.concatenate([p.codes if isinstance(p, Labels) else p.values for p in parts])
    if isinstance(first := parts[0], Labels):
        return replace(first, codes=cells)
    return replace(first, values=cells)


def _place_in(starts: Rows, places: Sequence[Place], row: int) -> Text:
    piece = int(np.searchsorted(starts, row, side="right")) - 1
    return places[piece](row - int(starts[piece]))


def extents(tables: Blocks[Table]) -> dict[str, Extent]:
    return tables.total(_extents, _widened)


def _widened(one: dict[str, Extent], other: dict[str, Extent]) -> dict[str, Extent]:
    return {name: one[name].joined(other[name]) for name in one}


def extent_of(values: Floats) -> Extent:
    low, high = float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
    if low <= high:
        return Extent(low, high, has_gaps=False)
    low, high = (float(each.reduce(values, initial=np.nan)) for each in (np.fmin, np.fmax))
    return Extent(low, high, has_gaps=True)


def _extents(table: Table) -> dict[str, Extent]:
    columns = table.columns.items()
    return {name: extent_of(each.values) for name, each in columns if isinstance(each, Numbers)}
