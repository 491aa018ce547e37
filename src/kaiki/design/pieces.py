"""The choice of rows, made once for every later result."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from kaiki.blocks import Blocks
from kaiki.data.pieces import take
from kaiki.data.table import Column, Labels, Numbers, Table
from kaiki.errors import KaikiError
from kaiki.numerics.arrays import Floats, Mask
from kaiki.text import Text


@dataclass(frozen=True)
class Tally:
    read: int
    used: int
    missing: Counter[str]  # rows left out, by column; a row may count under several
    zero: Counter[str]  # rows left out for a weight, count or number of trials of 0
    ranges: Mapping[str, tuple[float, float]]  # of the columns of numbers
    dates: frozenset[str]

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.read + other.read,
            self.used + other.used,
            self.missing + other.missing,
            self.zero + other.zero,
            {
                name: (min(low, other.ranges[name][0]), max(high, other.ranges[name][1]))
                for name, (low, high) in self.ranges.items()
            },
            self.dates,
        )


def is_missing(column: Column) -> Mask:
    return column.codes < 0 if isinstance(column, Labels) else np.isnan(column.values)


def choose_rows(tables: Blocks[Table], multipliers: Collection[str]) -> tuple[Blocks[Table], Tally]:
    """Keep the rows that are complete, and not 0 in any of the `multipliers` columns."""
    if not len(tables):
        return tables, Tally(0, 0, Counter(), Counter(), {}, frozenset())
    tally = tables.total(partial(_tally, multipliers))
    if 0 < tally.used < tally.read:
        tables = tables.derive(partial(_usable, multipliers), consume=True)
        tally = replace(tally, ranges=tables.total(partial(_tally, ())).ranges)
    for name, (low, high) in tally.ranges.items():
        if tally.used and (low == -np.inf or high == np.inf):
            list(tables.map(lambda table: check_finite(numbers(table, name), name, table)))  # noqa: B023
    return tables, tally


def _tally(multipliers: Collection[str], table: Table) -> Tally:
    """A range is NaN where a cell is missing, so a clean column is read just for its range."""
    lowest, highest = np.minimum.reduce, np.maximum.reduce
    ranges, missing, dates = {}, {}, []
    for name, column in table.columns.items():
        if isinstance(column, Numbers):
            low = float(lowest(column.values, initial=np.inf))
            ranges[name], has_gaps = (
                (low, float(highest(column.values, initial=-np.inf))),
                low != low,
            )
            dates += [name] * column.is_date
        else:
            has_gaps = column.codes.min(initial=0) < 0
        if has_gaps:
            missing[name] = is_missing(column)
    zero = {name: numbers(table, name) == 0 for name in multipliers}
    used = table.n_rows
    if masks := [*missing.values(), *zero.values()]:
        used -= int(np.count_nonzero(reduce(np.logical_or, masks)))
    return Tally(table.n_rows, used, _count(missing), _count(zero), ranges, frozenset(dates))


def _usable(multipliers: Collection[str], table: Table) -> list[Table]:
    zero = (numbers(table, name) == 0 for name in multipliers)
    unusable = reduce(np.logical_or, [*map(is_missing, table.columns.values()), *zero])
    if unusable.all():
        return []
    return [take(table, np.flatnonzero(~unusable)) if unusable.any() else table]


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
