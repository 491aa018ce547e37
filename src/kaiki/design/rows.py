"""The choice of rows, made once for every later result."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial, reduce

import numpy as np
from msgspec import Struct

from kaiki.blocks import Blocks
from kaiki.data.pieces import take
from kaiki.data.table import Column, Labels, Numbers, Table
from kaiki.design.columns import is_missing, numbers
from kaiki.numerics.arrays import Mask


class Tally(Struct, frozen=True):
    read: int
    used: int
    missing: Counter[str]  # rows left out, by column; a row may count under several
    zero: Counter[str]  # rows left out for a weight, count or number of trials of 0
    numeric: Mapping[str, bool]  # the columns of numbers, and whether they are dates

    def __add__(self, other: "Tally") -> "Tally":
        missing, zero = self.missing + other.missing, self.zero + other.zero
        return Tally(self.read + other.read, self.used + other.used, missing, zero, self.numeric)


def choose_rows(
    tables: Blocks[Table], multipliers: Collection[str], complete: Collection[str]
) -> tuple[Blocks[Table], Tally]:
    """Keep the rows that are complete, and not 0 in any of the `multipliers` columns.

    The `complete` columns are known to have no gaps.
    """
    if not len(tables):
        return tables, Tally(0, 0, Counter(), Counter(), {})
    tally = tables.total(partial(_tally, multipliers, complete))
    if 0 < tally.used < tally.read:
        usable = partial(_usable, [*tally.missing], [*tally.zero])
        tables = tables.derive(usable, consume=True)
    return tables, tally


def _tally(multipliers: Collection[str], complete: Collection[str], table: Table) -> Tally:
    columns = table.columns.items()
    missing = {name: is_missing(c) for name, c in columns if name not in complete and _has_gaps(c)}
    zero = {name: numbers(table, name) == 0 for name in multipliers}
    used = table.n_rows
    if masks := [*missing.values(), *zero.values()]:
        used -= int(np.count_nonzero(reduce(np.logical_or, masks)))
    numeric = {name: column.is_date for name, column in columns if isinstance(column, Numbers)}
    return Tally(table.n_rows, used, _count(missing), _count(zero), numeric)


def _has_gaps(column: Column) -> bool:
    if isinstance(column, Labels):
        return bool(column.codes.min(initial=0) < 0)
    return math.isnan(column.values.min(initial=0))


def _usable(with_gaps: list[str], with_zeros: list[str], table: Table) -> list[Table]:
    masks = [is_missing(table.columns[name]) for name in with_gaps]
    gone = reduce(np.logical_or, masks + [numbers(table, name) == 0 for name in with_zeros])
    if gone.all():
        return []
    return [take(table, np.flatnonzero(~gone)) if gone.any() else table]


def _count(masks: Mapping[str, Mask]) -> Counter[str]:
    counts = {name: int(np.count_nonzero(rows)) for name, rows in masks.items()}
    return Counter({name: count for name, count in counts.items() if count})
