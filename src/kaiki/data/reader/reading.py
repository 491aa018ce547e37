"""How one column of any chunk becomes a typed column, once that has been decided for all."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from kaiki.caching import cached_property
from kaiki.data.cells import Cells
from kaiki.data.notation.forms import fits, values_of
from kaiki.data.notation.labels import trimmed
from kaiki.data.notation.survey import form_of_numbers
from kaiki.data.notation.words import NOT_AVAILABLE, simplify_all
from kaiki.data.reader.chunks import Chunk
from kaiki.data.table import FILLED, Column, Floats, Labels, Mask, Notation, Numbers, relabel

_DIGITS = {"False": "0", "True": "1"}


class Reading(Struct, frozen=True, dict=True):
    name: str
    notation: Notation
    is_exact: bool = False  # each spelling is a level just as it stands
    renamed: Mapping[str, str] = field(default_factory=dict)  # from a spelling to its level
    levels: tuple[str, ...] | None = None  # None where each chunk may have its own
    ordered: bool = False
    as_written: bool = False  # 0.1 in single precision is 0.1, and a time is that of its own zone
    no_answers: Mapping[str, str] = field(default_factory=dict)  # codes that are labelled as such
    scale: float = 1  # from hours to days or back, where a model was fitted on the other

    def cells(self, chunk: Chunk) -> Cells:
        """With blanks filled, and then declared missing values blanked."""
        cells, notation = chunk.cells(self.name), self.notation
        if notation.fill is not None:
            cells = cells.filled(notation.fill)
        if notation.missing:
            cells = cells.without(set(simplify_all(notation.missing)), self._missing_numbers)
        if cells.type == "boolean" and cells.text and notation.kind == "number":
            digits = (_DIGITS.get(word, word) for word in cells.text.levels)
            return replace(cells, text=relabel(cells.text, digits))
        return cells

    def column(self, chunk: Chunk) -> tuple[Column, Mask | None]:
        """The column, and the cells that do not fit its notation, if there are any."""
        if self.notation.kind == "label":
            return self.labels(chunk), None
        values, unread = self.numbers(chunk)
        return Numbers(values, self.notation.kind == "date"), unread

    def numbers(self, chunk: Chunk) -> tuple[Floats, Mask | None]:
        cells, notation = self.cells(chunk), self.notation
        values, unread = cells.numbers, None
        if self.as_written:
            values = cells.as_written().numbers if cells.wall_clock is None else cells.wall_clock
        if values is not None and not fits(form := form_of_numbers(cells), notation):
            is_kept = (values == 0) & fits(form._replace(is_zero=True), notation)
            unread, values = ~(np.isnan(values) | is_kept), np.where(is_kept, values, np.nan)
        if text := cells.text:
            distinct, fit = values_of(text.levels, notation, self.as_written)
            own = np.append(distinct, np.nan)[text.codes]
            values = own if values is None else np.where(text.codes < 0, values, own)
            if not all(fit):
                strays = ~np.array([*fit, True])[text.codes]
                unread = strays if unread is None else unread | strays
        if values is None:
            values = np.full(cells.length, np.nan)
        if notation.missing:
            values = np.where(np.isin(values, self._missing_values), np.nan, values)
        return values if self.scale == 1 else values * self.scale, unread

    def labels(self, chunk: Chunk) -> Labels:
        spellings = self.cells(chunk).spellings()
        words = list(map(self.level_of, spellings.levels))
        if self.levels is None:
            return relabel(spellings, words)
        if self.levels == FILLED:
            words = [word and FILLED[0] for word in words]
        if tuple(words) == self.levels:
            return replace(spellings, levels=self.levels, ordered=self.ordered)
        codes = np.array([self._codes.get(word, -1) for word in (*words, None)], np.int32)
        return Labels(codes[spellings.codes], self.levels, self.ordered)

    def level_of(self, spelling: str) -> str | None:
        if not self.is_exact:
            spelling = trimmed(spelling)
            if not spelling or (spelling in NOT_AVAILABLE and not self.notation.keep_na):
                return None
        return self.renamed.get(spelling, spelling)

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        return {level: code for code, level in enumerate(self.levels or ())}

    @cached_property
    def _missing_values(self) -> list[float]:
        """As the column would hold them, however it writes them: 999 is also 999%."""
        words, unit = self.notation.missing, self.notation.unit
        if self.notation.kind == "date":
            return list(values_of(words, Notation("date"))[0])
        with_unit = values_of([*words, *(word + unit for word in words)], Notation(unit=unit))[0]
        return [*self._missing_numbers, *with_unit]

    @cached_property
    def _missing_numbers(self) -> list[float]:
        words = self.notation.missing
        point, comma = (
            values_of(words, each)[0] for each in (Notation(), Notation(decimal="comma"))
        )
        return list(np.where(np.isnan(point), comma, point))
