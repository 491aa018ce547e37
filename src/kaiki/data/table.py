"""Typed columns, as the reader gives them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from kaiki.findings import Finding
from kaiki.text import Text

if TYPE_CHECKING:
    from kaiki.blocks import Blocks

BLANK = "(blank)"  # the level of a row without a tick
FILLED = ("\0",)  # the levels of a column of which only the gaps are known
_LAST_DAY = 2_932_897  # the end of the year 9999


class Numbers(Struct, frozen=True):
    """NaN is missing. The array may be the caller's own memory, so it is never written to."""

    values: NDArray[np.float64]
    is_date: bool = False  # the values are days since 1970-01-01


class Labels(Struct, frozen=True):
    """Each row's index into `levels`, or -1 where it is missing. A level may have no rows."""

    codes: NDArray[np.int32]
    levels: tuple[str, ...]
    ordered: bool = False  # the levels stand in a typed column's own order

    def __reduce__(self) -> tuple[Any, ...]:
        """Only arrays are spilled to disk, and there may be as many levels as rows."""
        levels = np.frombuffer(json.dumps(self.levels).encode(), np.uint8)
        return _unpack_labels, (self.codes, levels, self.ordered)


def _unpack_labels(codes: NDArray[np.int32], levels: NDArray[np.uint8], ordered: bool) -> Labels:
    return Labels(codes, tuple(json.loads(levels.tobytes())), ordered)


Column = Numbers | Labels
Rows = NDArray[np.intp]  # indices of rows, ascending
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Place = Callable[[int], Text]


class Role(Enum):
    """What a column is wanted for, which settles how its cells are read."""

    ANY = auto()  # numbers or labels, as the cells show
    NUMBER = auto()  # always Numbers; a word is refused
    GROUP = auto()  # inside factor(), or clusters: any mix of words and numbers, any number of them
    LABEL = auto()  # always Labels, each spelling kept, to be matched with a model's levels
    SCORE = auto()  # as ANY, but a scale with value labels gives its codes


class Notation(Struct, frozen=True, omit_defaults=True):
    """How a column is written. A model keeps that of each input, and reads new rows by it."""

    kind: Literal["number", "date", "label"] = "number"
    decimal: Literal["point", "comma"] | None = None  # None if no cell holds a mark
    unit: str = ""  # "%", a currency sign, "hours", "days", or a word typed after every number
    date_order: Literal["dmy", "mdy", "ymd"] | None = None  # None if no cell depends on it
    pivot: int | None = None  # two-digit years from this one on are in the 1900s
    keep_na: bool = False
    missing: tuple[str, ...] = ()
    fill: str | None = None
    merged: dict[str, str] = field(default_factory=dict)  # from a level to the one it joins
    in_format_1: bool = False  # as such a model read it: 25% as 25, Stata's months as numbers


class Table(Struct, frozen=True):
    """Columns of equal length."""

    columns: Mapping[str, Column]
    n_rows: int
    place: Callable[[int], Text]  # where the row at an index stands, such as "line 9"
    rows: NDArray[np.intp] | None = None  # each row's index among the data rows, if some are gone
    n_excluded: int = 0  # data rows left out by a filter or as totals
    findings: tuple[Finding, ...] = ()  # conversions made and rows left out
    notations: Mapping[str, Notation] = field(default_factory=dict)
    # Only in rows to predict for. Any other table with such cells is refused.
    unread: Mapping[str, Mask] = field(default_factory=dict)  # cells that are no number or date
    overlong: Mask | None = None  # rows with more fields than the header


class Extent(NamedTuple):
    """Of a column of numbers."""

    low: float  # NaN if there is no value
    high: float
    has_gaps: bool

    def joined(self, other: Extent) -> Extent:
        known = [each for each in (self, other) if each.low <= each.high] or [self]
        low, high = min(each.low for each in known), max(each.high for each in known)
        return Extent(low, high, self.has_gaps or other.has_gaps)


class Pieces(Struct, frozen=True):
    """A table in the order of its rows. A column has one type and the same levels in all pieces."""

    tables: Blocks[Table]  # none is empty, and each has its `rows`
    n_excluded: int
    findings: tuple[Finding, ...]
    notations: Mapping[str, Notation]
    extents: Mapping[str, Extent]


class Remarks(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()  # the conversions made
    problem: Finding | None = None  # why a formula that names the column would be refused


def number_label(value: float) -> str:
    """The level that a number stands for: 4.0 is "4"."""
    return str(int(value)) if value.is_integer() else repr(value)


def date_label(days: float) -> str:
    if not abs(days) < _LAST_DAY:
        return number_label(days)
    return str(np.datetime64(round(days * 86400), "s")).replace("T", " ").removesuffix(" 00:00:00")


def as_labels(column: Column) -> Labels:
    """Each distinct number as a level. NaN is missing."""
    if isinstance(column, Labels):
        return column
    distinct, name_of = np.unique(column.values), date_label if column.is_date else number_label
    names = labels_of(None if value != value else name_of(value) for value in distinct.tolist())
    return Labels(names.codes[distinct.searchsorted(column.values)], names.levels)


def labels_of(words: Iterable[str | None]) -> Labels:
    levels: dict[str, int] = {}
    codes = [-1 if word is None else levels.setdefault(word, len(levels)) for word in words]
    return Labels(np.array(codes, np.int32), tuple(levels))


def relabel(column: Labels, words: Iterable[str | None]) -> Labels:
    """The column with a new word, or None, for each level. Equal words become one level."""
    new = labels_of(words)
    if len(new.levels) == len(new.codes):
        return Labels(column.codes, new.levels, column.ordered)
    return Labels(np.append(new.codes, np.int32(-1))[column.codes], new.levels, column.ordered)


def level_counts(column: Labels) -> NDArray[np.intp]:
    return np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]


def row_place(row: int) -> Text:
    return Text("row {number}", number=row + 1)


def place_among(rows: Rows | range | None, place: Place) -> Place:
    """Where a row stands that is counted among `rows` only."""
    return place if rows is None else partial(_place_among, rows, place)


def _place_among(rows: Rows | range, place: Place, row: int) -> Text:
    return place(int(rows[row]))
