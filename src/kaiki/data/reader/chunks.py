"""Grids that know where they stand among the others, and which of their rows count."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from kaiki.blocks import Blocks
from kaiki.caching import cached_property
from kaiki.data.cells import Cells
from kaiki.data.formats.grid import Grid, RowKind, lines_before
from kaiki.data.places import Places
from kaiki.data.table import Mask, Place, Rows, place_among
from kaiki.text import Text

R = TypeVar("R")


class Placement(NamedTuple):
    """What is known of a grid only when all have been seen."""

    places: Places
    start: int  # the position of its first row
    stop: int  # of the row after its last
    end: int  # of the row after the file's last row of data
    keeps_blanks: bool  # a row of blank cells is then data, though an empty line is not
    offset: int = 0  # the rows of data before it
    totals: tuple[int, ...] = ()  # the positions of those that are left out
    is_filtered: bool = False


class Chunk:
    def __init__(self, grid: Grid, placement: Placement) -> None:
        self.grid, self.placement = grid, placement

    def positions(self, rows: Rows) -> Rows:
        return self.placement.start + lines_before(self.grid.breaks, rows)

    @cached_property
    def is_data(self) -> Mask:
        grid, placement = self.grid, self.placement
        is_data = np.ones(grid.height, bool)
        if placement.end < placement.stop:
            is_data = self.positions(np.arange(grid.height)) < placement.end
        blank = grid.rows_of(RowKind.BLANK)
        if placement.keeps_blanks:
            blank = np.intersect1d(blank, grid.rows_of(RowKind.SHORT), assume_unique=True)
        is_data[blank] = is_data[grid.rows_of(RowKind.COMMENT)] = False
        return is_data

    @cached_property
    def rows(self) -> Rows:
        """Those that count: rows of data that are not left out as totals or by the filter."""
        filtered = self.grid.chosen if self.placement.is_filtered else None
        rows = np.flatnonzero(self.is_data) if filtered is None else filtered
        return (
            rows[~np.isin(self.positions(rows), self.placement.totals)]
            if self.placement.totals
            else rows
        )

    @property
    def n_rows(self) -> int:
        placement = self.placement
        is_plain = not (self.grid.kinds or placement.totals or placement.is_filtered)
        return self.grid.height if is_plain and placement.end >= placement.stop else len(self.rows)

    def cells(self, name: str) -> Cells:
        """A column in the rows that count. One that this file lacks is empty."""
        if (column := self.grid.columns.get(name)) is None:
            return Cells("any", self.n_rows)
        return column if self._counts_all else column.take(self.rows)

    def positions_among(self, rows: Rows) -> Rows:
        """Of rows that are numbered among those that count."""
        return self.positions(rows if self._counts_all else self.rows[rows])

    @property
    def place(self) -> Place:
        """Of a row among those that count. It does not hold on to the cells."""
        place = partial(_place, self.placement.places, self.placement.start, self.grid.breaks)
        return place if self._counts_all else place_among(self.rows, place)

    @property
    def indices(self) -> Rows:
        """Of the rows that count, among all the rows of data."""
        offset = self.placement.offset
        if self._counts_all:
            return np.arange(offset, offset + self.grid.height)
        return offset + (np.cumsum(self.is_data) - 1)[self.rows]

    @property
    def _counts_all(self) -> bool:
        return self.n_rows == self.grid.height


class Chunks(NamedTuple):
    grids: Blocks[Grid]
    placements: Sequence[Placement]
    places: Places

    def map(self, function: Callable[[Chunk], R]) -> Iterator[R]:
        return self.grids.zip(self.placements).map(partial(_on_chunk, function))

    def total(self, function: Callable[[Chunk], R], merge: Callable[[R, R], R] | None = None) -> R:
        return self.grids.zip(self.placements).total(partial(_on_chunk, function), merge)

    def consume(self, function: Callable[[Chunk], Iterable[R]]) -> Blocks[R]:
        return self.grids.zip(self.placements).derive(partial(_on_chunk, function), consume=True)

    def view(self, function: Callable[[Chunk], R]) -> Blocks[R]:
        return self.grids.zip(self.placements).view(partial(_on_chunk, function))

    def filtered(self) -> Chunks:
        return self._replace(
            placements=[each._replace(is_filtered=True) for each in self.placements]
        )

    def without(self, positions: Collection[int]) -> Chunks:
        positions = sorted(positions)

        def dropping(placement: Placement) -> Placement:
            own = positions[
                bisect_left(positions, placement.start) : bisect_left(positions, placement.stop)
            ]
            return placement._replace(totals=(*placement.totals, *own)) if own else placement

        return self._replace(placements=list(map(dropping, self.placements)))


def _on_chunk(function: Callable[[Chunk], R], pair: tuple[Grid, Placement]) -> R:
    return function(Chunk(*pair))


def _place(places: Places, start: int, breaks: Rows, row: int) -> Text:
    return places(start + row + int(np.searchsorted(breaks, row)))
