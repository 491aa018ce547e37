"""The choice of rows, made once for every later result."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial, reduce

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.data.pieces import take
from kaiki.data.table import Numbers, Table
from kaiki.design.columns import check_finite, is_missing, numbers
from kaiki.numerics.arrays import Floats, Mask


class Tally(Struct, frozen=True):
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
        tables = tables.derive(partial(_usable, [*tally.missing], [*tally.zero]), consume=True)
    for name, (low, high) in tally.ranges.items():
        if low == -np.inf or high == np.inf:
            list(tables.map(partial(_refuse_infinities, name)))
    return tables, tally


def _refuse_infinities(name: str, table: Table) -> None:
    check_finite(numbers(table, name), name, table)


def _tally(multipliers: Collection[str], table: Table) -> Tally:
    """A range is NaN where a cell is missing, so a clean column is read just for its range."""
    ranges, missing, dates = {}, {}, []
    for name, column in table.columns.items():
        if isinstance(column, Numbers):
            ranges[name] = _range(column.values)
            has_gaps = math.isnan(ranges[name][0])
            dates += [name] * column.is_date
        else:
            has_gaps = column.codes.min(initial=0) < 0
        if has_gaps:
            missing[name] = is_missing(column)
    zero = {name: numbers(table, name) == 0 for name in multipliers}
    used = table.n_rows
    if masks := [*missing.values(), *zero.values()]:
        stays = ~reduce(np.logical_or, masks)
        gone = np.flatnonzero(~stays)
        used -= len(gone)
        for name, (low, high) in ranges.items():
            values = numbers(table, name)
            least, most = _range(values.take(gone))
            if not (least > low and most < high):  # an extreme may have gone with its row
                ranges[name] = _range(values[stays])
    return Tally(table.n_rows, used, _count(missing), _count(zero), ranges, frozenset(dates))


def _range(values: Floats) -> tuple[float, float]:
    low = np.minimum.reduce(values, initial=np.inf)
    return float(low), float(np.maximum.reduce(values, initial=-np.inf))


def _usable(with_gaps: list[str], with_zeros: list[str], table: Table) -> list[Table]:
    masks = [is_missing(table.columns[name]) for name in with_gaps]
    gone = reduce(np.logical_or, masks + [numbers(table, name) == 0 for name in with_zeros])
    if gone.all():
        return []
    return [take(table, np.flatnonzero(~gone)) if gone.any() else table]


def _count(masks: Mapping[str, Mask]) -> Counter[str]:
    counts = {name: int(np.count_nonzero(rows)) for name, rows in masks.items()}
    return Counter({name: count for name, count in counts.items() if count})
