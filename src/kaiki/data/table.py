"""Typed columns, and what every source of them offers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kaiki.findings import Finding
from kaiki.text import Text

if TYPE_CHECKING:
    import polars as pl

    from kaiki.blocks import Blocks, Store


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
Place = Callable[[int], Text]


class Role(Enum):
    """What a column is wanted for, which settles how its cells are read."""

    ANY = auto()  # numbers or labels, as the cells show
    NUMBER = auto()  # always Numbers; a word is refused
    GROUP = auto()  # inside factor(), or clusters: any mix of words and numbers, any number of them
    LABEL = auto()  # always Labels, each spelling kept, to be matched with a model's levels
    PRESENCE = auto()  # only whether a cell is filled: Labels with one level; nothing is refused


class Table(Struct, frozen=True):
    """Columns of equal length."""

    columns: Mapping[str, Column]
    n_rows: int
    place: Callable[[int], Text]  # where the row at an index stands, such as "line 9"
    rows: NDArray[np.intp] | None = None  # each row's index among the data rows, if some are gone
    n_excluded: int = 0  # data rows left out by a filter or as totals
    findings: tuple[Finding, ...] = ()  # conversions made and rows left out


class Pieces(Struct, frozen=True):
    """A table in the order of its rows. A column has one type and the same levels in all pieces."""

    tables: Blocks[Table]  # none is empty, and each has its `rows`
    n_excluded: int
    findings: tuple[Finding, ...]
    seem_complete: frozenset[str] = frozenset()  # columns of numbers in which a glimpse saw no gap


class Remarks(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()  # the conversions made
    problem: Finding | None = None  # why a formula that names the column would be refused


class Source(Protocol):
    """A file or frame whose header is known and whose cells are typed on demand."""

    @property
    def names(self) -> Sequence[str]:
        """The columns that `.` stands for: each name once, without a nameless row-name column."""

    def read(self, roles: Mapping[str, Role]) -> Table:
        """Type the named columns, and no others."""

    def read_pieces(self, roles: Mapping[str, Role], store: Store) -> Pieces:
        """As `read`, for data of any size."""

    def stream(
        self, roles: Mapping[str, Role], store: Store | None = None
    ) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Piece by piece, the typed columns and every column as the user wrote it.

        A refusal comes before the first piece, which holds the findings and `n_excluded`.
        """

    def examine(self, store: Store) -> tuple[Pieces, Mapping[str, Remarks]]:
        """Every column, read as well as it can be, with what is to be said about each."""


def number_label(value: float) -> str:
    """The level that a number stands for: 4.0 is "4"."""
    return str(int(value)) if value.is_integer() else repr(value)


def row_place(row: int) -> Text:
    return Text("row {number}", number=row + 1)


def place_among(rows: Rows | range | None, place: Place) -> Place:
    """Where a row stands that is counted among `rows` only."""
    return place if rows is None else partial(_place_among, rows, place)


def _place_among(rows: Rows | range, place: Place, row: int) -> Text:
    return place(int(rows[row]))
