"""Gathering the spellings of text columns from all the chunks, in bounded memory."""

from collections.abc import Mapping
from functools import partial

import polars as pl
from msgspec.structs import replace

from kaiki.caching import cached_property
from kaiki.data.formats.body import ReadAgain
from kaiki.data.formats.grid import NO_ROWS
from kaiki.data.notation.cells import is_text
from kaiki.data.notation.rules import plain_numbers, sample_of
from kaiki.data.notation.spellings import Spellings, merge, spell
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.reading import View
from kaiki.data.table import Role
from kaiki.errors import KaikiError
from kaiki.text import Text

MAX_SPELLINGS = 1_000_000


class Survey:
    def __init__(self, chunks: Chunks, views: Mapping[str, View], point_in_doubt: bool) -> None:
        self._chunks, self._views, self._point_in_doubt = chunks, views, point_in_doubt
        self._every: dict[str, Spellings] = {}

    def sample(self, name: str) -> Spellings:
        return self._samples[name]

    def every(self, name: str) -> Spellings:
        if not (sample := self.sample(name)).is_sample:
            return _within_limit(sample)
        if name not in self._every:
            found = self._chunks.total(partial(_spellings, self._views[name]), _merge_every)
            self._every[name] = replace(_within_limit(found), place=self._chunks.places)
        return self._every[name]

    @cached_property
    def _samples(self) -> dict[str, Spellings]:
        """One pass serves all the columns."""
        found = self._chunks.total(partial(_samples, self._views), _merge_samples)
        if unsettled := [name for name, sample in found.items() if self._needs_text(sample)]:
            raise ReadAgain(unsettled)
        return {name: replace(each, place=self._chunks.places) for name, each in found.items()}

    def _needs_text(self, sample: Spellings) -> bool:
        """Whether it matters how the plain numbers were written, given the other cells."""
        view = self._views[sample.name]
        return (sample.omits_numbers or view.swaps_marks) and (
            view.role not in (Role.ANY, Role.NUMBER)
            or not sample.are_plain
            or (self._point_in_doubt and sample.text.str.contains(r"\d\.").any())
        )


def _spellings(view: View, chunk: Chunk) -> Spellings:
    cells, rows, places = view.cells(chunk), chunk.rows, chunk.setting.places
    numbers = plain_numbers(cells) if view.skips_numbers else None
    if not is_text(cells) or (numbers is not None and numbers.null_count() == cells.null_count()):
        none, has_numbers = pl.Series(dtype=pl.String), len(cells) > cells.null_count()
        return Spellings(view.name, none, NO_ROWS, NO_ROWS, places, omits_numbers=has_numbers)
    if numbers is not None:
        rows = rows[others := numbers.is_null().arg_true().to_numpy()]
        cells = cells.gather(others)
    own = spell(view.name, cells, places, trim=not view.is_exact)[1]
    spots, omits_numbers = chunk.spots(rows[own.spots]), len(rows) < len(chunk.rows)
    return merge(replace(own, spots=spots, omits_numbers=omits_numbers))


def _samples(views: Mapping[str, View], chunk: Chunk) -> dict[str, Spellings]:
    return {name: sample_of(_spellings(view, chunk)) for name, view in views.items()}


def _merge_samples(left: dict[str, Spellings], right: dict[str, Spellings]) -> dict[str, Spellings]:
    return {name: sample_of(merge(left[name], right[name])) for name in left}


def _merge_every(left: Spellings, right: Spellings) -> Spellings:
    return _within_limit(merge(left, right))


def _within_limit(cells: Spellings) -> Spellings:
    if len(cells.text) > MAX_SPELLINGS:
        message = Text(
            "The column “{column}” is text with more than {limit:,} different values. Leave it"
            " out, or give its values whole numbers.",
            column=cells.name,
            limit=MAX_SPELLINGS,
        )
        raise KaikiError("too_many_levels", message)
    return cells
