"""A text column as its distinct spellings, so that each is examined once.

Every rule about how a column is written looks at these, and so cannot tell how the rows were split.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kaiki.caching import cached_property
from kaiki.data.notation.cells import (
    MISSING_MARKS,
    PADDING,
    excerpt,
    factorize,
    simplify_all,
    used_only,
)
from kaiki.data.table import Place, Rows

Mask = NDArray[np.bool_]

SAMPLED = 500  # the spellings that a sample keeps of each kind
_EARLY_ROWS = 4096  # in which the levels of most columns have all appeared


class Spellings(Struct, frozen=True, dict=True):
    name: str
    text: pl.Series
    counts: NDArray[np.intp]
    spots: Rows  # where each first stands
    place: Place  # of a spot
    is_sample: bool = False  # some are left out, and counted with the first of their kind
    omits_numbers: bool = False  # there are plain numbers besides, whose text was not kept

    @cached_property
    def simple(self) -> pl.Series:
        return simplify_all(self.text)

    @cached_property
    def present(self) -> Mask:
        """Which are not a mark for a missing number."""
        return ~self.simple.is_in(list(MISSING_MARKS)).to_numpy()

    @cached_property
    def plain(self) -> NDArray[np.float64]:
        """The value of each that is a number as any program reads it, else NaN."""
        return self.text.cast(pl.Float64, strict=False).to_numpy()

    @property
    def are_plain(self) -> bool:
        return not (np.isnan(self.plain) & self.present).any()

    def earliest(self, chosen: Mask) -> int:
        return int(np.flatnonzero(chosen)[self.spots[chosen].argmin()])

    def first(self, chosen: Mask) -> dict[str, object]:
        """The `column`, `cell` and `place` of the first row with one of the chosen spellings."""
        index = self.earliest(chosen)
        place = self.place(int(self.spots[index]))
        return {"column": self.name, "cell": excerpt(self.text[index]), "place": place}

    def thinned(self, traits: Sequence[pl.Series | Mask]) -> Spellings:
        """The first few of each kind, where those of one kind are alike in all the traits."""
        alike = pl.DataFrame({str(number): trait for number, trait in enumerate(traits)})
        count, rank = pl.col("count"), pl.int_range(pl.len())
        kept = (
            alike.with_columns(self._frame())
            .with_columns(
                (count + (rank == 0) * count.slice(SAMPLED).sum()).over(alike.columns),
                rank=rank.over(alike.columns),
            )
            .filter(pl.col("rank") < SAMPLED)
        )
        return self._with(kept, is_sample=self.is_sample or kept.height < alike.height)

    def _frame(self) -> pl.DataFrame:
        return pl.DataFrame({"text": self.text, "count": self.counts, "spot": self.spots})

    def _with(self, frame: pl.DataFrame, **flags: bool) -> Spellings:
        counts, spots = frame["count"].to_numpy(), frame["spot"].to_numpy()
        return replace(self, text=frame["text"], counts=counts, spots=spots, **flags)


def spell(
    name: str, cells: pl.Series, place: Place, trim: bool = True
) -> tuple[NDArray[np.int32], Spellings]:
    """Each row's index into the spellings, or -1. Their spots are rows, and two may be equal."""
    codes, strings, counts = used_only(*factorize(cells))
    rows = np.full(len(strings) + 1, len(codes))
    for length in (_EARLY_ROWS, len(codes)):
        np.minimum.at(rows, codes[:length], np.arange(min(length, len(codes))))
        if (rows[:-1] < len(codes)).all():
            break
    text = strings.str.strip_chars(PADDING) if trim else strings
    return codes, Spellings(name, text, counts, rows[:-1], place)


def merge(*parts: Spellings) -> Spellings:
    """Each spelling once, in the order in which they first stand."""
    frame = pl.concat([part._frame() for part in parts])
    if frame["text"].n_unique() < frame.height:
        frame = frame.group_by("text").agg(pl.col("count").sum(), pl.col("spot").min())
    return parts[0]._with(
        frame.sort("spot"),
        is_sample=any(part.is_sample for part in parts),
        omits_numbers=any(part.omits_numbers for part in parts),
    )
