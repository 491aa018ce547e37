"""How each column of a source is read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from numpy.typing import NDArray

from kaiki.blocks import LocalStore, Store
from kaiki.data.pieces import take_cells
from kaiki.data.reader.source import Source
from kaiki.data.table import FILLED, Column, Labels, Pieces, Remarks, Table, date_label
from kaiki.findings import Finding


@dataclass(frozen=True)
class Level:
    label: str
    count: int


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: Literal["number", "date", "text"]
    missing: int
    minimum: float | str | None = None  # a date is written as 2024-01-31
    maximum: float | str | None = None
    levels: tuple[Level, ...] = ()  # in their own order, else the commonest first
    findings: tuple[Finding, ...] = ()  # the conversions made
    problem: Finding | None = None  # why a formula that names the column would be refused


class Description(Struct, frozen=True):
    columns: tuple[ColumnSummary, ...]
    n_rows: int
    n_excluded: int
    findings: tuple[Finding, ...]  # those that concern no one column


class _Tally(Struct, frozen=True):
    """What some rows of a column hold."""

    kind: Column  # without its cells
    missing: int
    low: float = np.nan
    high: float = np.nan
    counts: NDArray[np.intp] | int = 0  # by level

    def __add__(self, other: "_Tally") -> "_Tally":
        low, high = float(np.fmin(self.low, other.low)), float(np.fmax(self.high, other.high))
        missing, counts = self.missing + other.missing, self.counts + other.counts
        return _Tally(self.kind, missing, low, high, counts)


def describe(source: Source, store: Store | None = None) -> Description:
    return description(*source.examine(store or LocalStore()))


def description(pieces: Pieces, remarks: Mapping[str, Remarks]) -> Description:
    n_rows, tallies = pieces.tables.total(_tallies)
    columns = tuple(map(_summary, remarks, tallies, remarks.values()))
    return Description(columns, n_rows, pieces.n_excluded, pieces.findings)


def summarise(name: str, column: Column) -> ColumnSummary:
    return _summary(name, _tally(column), Remarks())


def _tallies(table: Table) -> tuple[int, tuple[_Tally, ...]]:
    return table.n_rows, tuple(map(_tally, table.columns.values()))


def _tally(column: Column) -> _Tally:
    kind = take_cells(column, np.empty(0, np.intp))
    if isinstance(column, Labels):
        counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)
        return _Tally(kind, int(counts[0]), counts=counts[1:])
    low, high = float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))
    return _Tally(kind, int(np.isnan(column.values).sum()), low, high)


def _summary(name: str, tally: _Tally, remarks: Remarks) -> ColumnSummary:
    summary = ColumnSummary(name, "number", tally.missing, **asdict(remarks))
    if isinstance(kind := tally.kind, Labels):
        counts = zip(kind.levels, np.asarray(tally.counts).tolist(), strict=True)
        levels = [Level(*pair) for pair in counts if pair[1] and kind.levels != FILLED]
        if not kind.ordered:
            levels.sort(key=lambda level: (-level.count, level.label))
        return replace(summary, kind="text", levels=tuple(levels))
    if np.isnan(tally.low):
        return summary
    if kind.is_date:
        low, high = date_label(tally.low), date_label(tally.high)
        return replace(summary, kind="date", minimum=low, maximum=high)
    return replace(summary, minimum=tally.low, maximum=tally.high)
