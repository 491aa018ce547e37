"""The choice of rows, made once for every later result."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from kaiki.blocks import Blocks
from kaiki.data.pieces import take
from kaiki.data.table import Numbers, Table
from kaiki.design.columns import check_finite, is_missing, numbers
from kaiki.numerics.arrays import Mask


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
            list(tables.map(partial(_refuse_infinities, name)))
    return tables, tally


def _refuse_infinities(name: str, table: Table) -> None:
    check_finite(numbers(table, name), name, table)


def _tally(multipliers: Collection[str], table: Table) -> Tally:
    """A range is NaN where a cell is missing, so a clean column is read just for its range."""
    lowest, highest = np.minimum.reduce, np.maximum.reduce
    ranges, missing, dates = {}, {}, []
    for name, column in table.columns.items():
        if isinstance(column, Numbers):
            low = float(lowest(column.values, initial=np.inf))
            ranges[name] = low, float(highest(column.values, initial=-np.inf))
            has_gaps = math.isnan(low)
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
