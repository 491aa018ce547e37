"""How one column of any chunk becomes a typed column, once that has been decided for all."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from kaiki.caching import cached_property
from kaiki.data.formats.grid import Grid
from kaiki.data.formats.spots import Places
from kaiki.data.formats.summaries import SUMMARY
from kaiki.data.notation.cells import PADDING, is_text, matching
from kaiki.data.notation.labels import LabelStyle, read_labels
from kaiki.data.notation.numbers import swap_marks
from kaiki.data.notation.rules import Notation, plain_numbers, read_values
from kaiki.data.reader.chunks import Chunk, Setting
from kaiki.data.roles import as_role, presence
from kaiki.data.series import from_polars, is_missing, to_polars
from kaiki.data.table import Column, Labels, Role


class View(NamedTuple):
    """A column's cells as the rules are to see them."""

    name: str
    role: Role
    dtype: pl.DataType  # for a chunk whose cells are all empty, and so have no type
    is_text: bool  # whether its spellings settle how it is read
    is_exact: bool = False  # each spelling is a level just as it stands
    skips_numbers: bool = False  # the text of plain numbers is not looked at
    swaps_marks: bool = False  # numbers with decimal commas are seen as plain ones
    blanks_totals: bool = False  # a total keeps its row, but has no number
    value_labels: Mapping[float | str, str] | None = None

    def cells(self, chunk: Chunk) -> pl.Series:
        cells = chunk.cells(self.name)
        if cells.dtype == pl.Null:
            cells = cells.cast(self.dtype)
        if self.value_labels is not None:
            return cells.replace_strict(self.value_labels, default=None, return_dtype=pl.String)
        if self.is_text and self.is_exact and not is_text(cells):
            column = from_polars(self.name, cells, Role.LABEL, chunk.place)
            return to_polars(as_role(self.name, column, Role.LABEL, chunk.place))
        if self.blanks_totals and is_text(cells):
            numbers = plain_numbers(cells) if self.skips_numbers else None
            if numbers is not None and numbers.null_count() == cells.null_count():
                return numbers
            cells = cells.cast(pl.String)
            cells = cells.set(cells.str.contains(SUMMARY).fill_null(False), None)
        if self.swaps_marks and is_text(cells):
            return swap_marks(cells)
        if cells.dtype == pl.Boolean and self.role is Role.NUMBER:
            return cells.cast(pl.Float64)
        return cells


class Reading(Struct, frozen=True, dict=True):
    view: View
    notation: Notation | None = None  # None where the cells are taken as they are
    levels: tuple[str, ...] | None = None  # None where each chunk may have its own
    ordered: bool = False

    def column(self, chunk: Chunk) -> Column:
        name, role, cells = self.view.name, self.view.role, self.view.cells(chunk)
        if role is Role.PRESENCE:
            missing = is_missing(cells).copy()
            if is_text(cells) and not self.view.is_exact:
                missing[matching(cells, f"^[{PADDING}]*(NA|#N/A|(?i:nan))?[{PADDING}]*$")] = True
            return presence(missing)
        if self.notation is None or not is_text(cells):
            column = from_polars(name, cells, role, chunk.place)
        elif isinstance(self.notation, LabelStyle):
            column = read_labels(cells, self.notation)
        else:
            column = read_values(name, cells, self.notation, chunk.place)
        if self.levels is None or not isinstance(column, Labels):
            return column
        recoded = np.array([*(self._codes.get(level, -1) for level in column.levels), -1], np.int32)
        return Labels(recoded[column.codes], self.levels, self.ordered)

    def no_cells(self) -> Column:
        """A column of this type, with these levels."""
        grid = Grid(0, 0, {self.view.name: pl.Series(dtype=self.view.dtype)})
        return self.column(Chunk(grid, Setting(Places(False, {}), 0, 0, 0, False)))

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels or ())}
