"""The table in pieces, and the choice of rows, made once for every later result."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np

from kaiki.blocks import Blocks, in_memory
from kaiki.data.table import Column, Labels, Numbers, Table
from kaiki.errors import KaikiError
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.text import Text

MIN_PIECE_ROWS = 6_000
MAX_PIECE_ROWS = 65_536


@dataclass(frozen=True)
class Tally:
    """What is known of some rows once the unusable ones are gone."""

    read: int
    used: int
    missing: Counter[str]  # rows left out, by column; a row may count under several
    zero: Counter[str]  # rows left out for a weight, count or number of trials of 0
    ranges: Mapping[str, tuple[float, float]]

    def __add__(self, other: "Tally") -> "Tally":
        ranges = {**self.ranges, **other.ranges}
        for name in self.ranges.keys() & other.ranges.keys():
            (low, high), (other_low, other_high) = self.ranges[name], other.ranges[name]
            ranges[name] = min(low, other_low), max(high, other_high)
        return Tally(
            self.read + other.read,
            self.used + other.used,
            self.missing + other.missing,
            self.zero + other.zero,
            ranges,
        )


@dataclass(frozen=True)
class Piece:
    table: Table
    tally: Tally


def cut(table: Table) -> Blocks[Table]:
    """Enough pieces to share among threads, each long enough to be worth a call per column."""
    rows = min(max(table.n_rows // 8 + 1, MIN_PIECE_ROWS), MAX_PIECE_ROWS)
    spans = even_spans(table.n_rows, rows)
    return in_memory([table] if len(spans) == 1 else [take(table, span) for span in spans])


def even_spans(length: int, longest: int) -> list[slice]:
    count = max(1, -(-length // longest))
    return [slice(*ends) for ends in pairwise(length * k // count for k in range(count + 1))]


def take(table: Table, rows: slice | Indices) -> Table:
    index = np.arange(*rows.indices(table.n_rows)) if isinstance(rows, slice) else rows
    place = table.place
    return Table(
        {name: take_cells(column, rows) for name, column in table.columns.items()},
        len(index),
        lambda row: place(int(index[row])),
        index if table.rows is None else table.rows[rows],
    )


def take_cells(column: Column, rows: slice | Indices) -> Column:
    if isinstance(column, Numbers):
        return Numbers(column.values[rows], column.is_date)
    return replace(column, codes=column.codes[rows])


def is_missing(column: Column) -> Mask:
    return column.codes < 0 if isinstance(column, Labels) else np.isnan(column.values)


def choose_rows(table: Table, multipliers: Collection[str]) -> Piece:
    """Keep the rows that are complete, and not 0 in any of the `multipliers` columns."""
    read, ranges = table.n_rows, _ranges(table)
    missing = {
        name: is_missing(column)
        for name, column in table.columns.items()
        if (
            column.codes.min(initial=0) < 0
            if isinstance(column, Labels)
            else name in ranges and ranges[name][0] != ranges[name][0]  # NaN
        )
    }
    zero = {name: numbers(table, name) == 0 for name in multipliers}
    unusable = [rows for rows in (*missing.values(), *zero.values()) if rows.any()]
    if unusable:
        table = take(table, np.flatnonzero(~reduce(np.logical_or, unusable)))
        ranges = _ranges(table)
    for name, (low, high) in ranges.items():
        if low == -np.inf or high == np.inf:
            check_finite(numbers(table, name), name, table)
    return Piece(table, Tally(read, table.n_rows, _count(missing), _count(zero), ranges))


def _ranges(table: Table) -> dict[str, tuple[float, float]]:
    """NaN where a cell is missing, so a clean column is read just for its range."""
    lowest, highest = np.minimum.reduce, np.maximum.reduce
    return {
        name: (float(lowest(column.values)), float(highest(column.values)))
        for name, column in table.columns.items()
        if isinstance(column, Numbers) and table.n_rows
    }


def _count(masks: Mapping[str, Mask]) -> Counter[str]:
    return Counter({name: int(rows.sum()) for name, rows in masks.items() if rows.any()})


def numbers(table: Table, name: str) -> Floats:
    column = table.columns[name]
    if isinstance(column, Labels):
        message = Text("“{name}” holds text, but is used as a number.", name=name)
        raise KaikiError("not_numeric", message)
    return column.values


def check_finite(values: Floats, name: str, table: Table) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        message = Text(
            "“{name}” is infinite or undefined at {place}, as the logarithm of 0 or a division "
            "by 0 is. Mend or filter out such rows, or use another transform.",
            name=name,
            place=table.place(int(finite.argmin())),
        )
        raise KaikiError("not_finite", message)
