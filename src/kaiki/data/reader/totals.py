"""Rows that sum up other rows, and so must not be fitted with them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl
from msgspec import Struct, field
from numpy.typing import NDArray

from kaiki.data.formats.body import Request
from kaiki.data.formats.grid import NO_ROWS
from kaiki.data.formats.spots import Sightings
from kaiki.data.formats.summaries import PARTIAL, is_average, is_vague, may_be_a_level, sums_up_all
from kaiki.data.notation.cells import excerpt, is_text
from kaiki.data.notation.numbers import swap_marks
from kaiki.data.notation.spellings import Spellings
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Plural, Text

_ROUNDING = 0.005  # published totals are rounded apart from their parts
# A subtotal sums at least two rows, which bounds its share of the rows and its size beside theirs.
_LARGEST_SHARE, _LEAST_SUMMED = 0.4, 1.7


class _Labelled(Struct, frozen=True):
    """The rows that have one label in one column."""

    seen: Sightings
    last: int
    n_runs: int  # of rows that follow one another

    @property
    def are_adjacent(self) -> bool:
        return self.n_runs < self.seen.count

    @property
    def first(self) -> int:
        return self.seen.spots[0]


class _Stretch(Struct, frozen=True):
    """Some rows that follow one another, and those among them that are labelled like a summary."""

    n_rows: int = 0
    first: int = 0
    last: int = 0
    labels: Mapping[tuple[str, str], _Labelled] = field(default_factory=dict)

    def __add__(self, other: _Stretch) -> _Stretch:
        if not self.n_rows or not other.n_rows:
            return self if self.n_rows else other
        labels = {**self.labels, **other.labels}
        for key in self.labels.keys() & other.labels.keys():
            above, below = self.labels[key], other.labels[key]
            meet = (above.last, below.first) == (self.last, other.first)
            n_runs = above.n_runs + below.n_runs - meet
            labels[key] = _Labelled(above.seen + below.seen, below.last, n_runs)
        return _Stretch(self.n_rows + other.n_rows, self.first, other.last, labels)

    def by_column(self) -> dict[str, dict[str, _Labelled]]:
        columns: dict[str, dict[str, _Labelled]] = defaultdict(dict)
        for (name, label), rows in sorted(self.labels.items(), key=lambda v: (v[1].first, v[0])):
            columns[name][label] = rows
        return columns


def _stretch(chunk: Chunk) -> tuple[int, _Stretch]:
    if not (rows := chunk.rows).size:
        return chunk.grid.file, _Stretch()
    labels = {}
    for key, labelled in chunk.grid.summaries.items():
        at = np.searchsorted(rows, labelled).clip(max=len(rows) - 1)
        if (at := at[rows[at] == labelled]).size:
            spots = chunk.spots(rows[at])
            n_runs = 1 + int((np.diff(at) > 1).sum())
            labels[key] = _Labelled(Sightings.at(spots), int(spots[-1]), n_runs)
    first, last = chunk.spots(rows[[0, -1]]).tolist()
    return chunk.grid.file, _Stretch(len(rows), first, last, labels)


def _sums(
    keys: Sequence[tuple[str, str]],
    names: Sequence[str],
    with_commas: Collection[str],
    chunk: Chunk,
) -> NDArray[np.float64]:
    """Rough sizes of each column: over the other rows, and over the labelled ones."""
    rows = [chunk.grid.summaries.get(key, NO_ROWS) for key in keys]
    labelled = np.isin(chunk.rows, np.concatenate(rows))
    sums = []
    for name in names:
        if is_text(cells := chunk.cells(name)):
            cells = swap_marks(cells) if name in with_commas else cells
            cells = cells.cast(pl.String).str.replace_all(r"[,\s$¥€£円]", "")
        elif not cells.dtype.is_numeric():
            cells = pl.zeros(len(cells), eager=True)
        values = np.nan_to_num(cells.cast(pl.Float64, strict=False).to_numpy(), posinf=0, neginf=0)
        sums.append(np.bincount(labelled, abs(values), minlength=2))
    return np.reshape(sums, (-1, 2))


class Totals:
    """`sample` gives the spellings of a column in some chunks."""

    def __init__(
        self, chunks: Chunks, sample: Callable[[Chunks, str], Spellings], request: Request
    ) -> None:
        self._sample, self._modelled = sample, sorted(request.modelled)
        self._with_commas = request.with_commas
        self.dropped: dict[int, str] = {}  # the label at each spot
        self._survey(chunks)
        self._columns = set()
        for name, labels in self._whole.by_column().items():
            plain = {label: rows for label, rows in labels.items() if not is_vague(label)}
            if not (plain and all(map(is_average, plain))) or self._names_rows(name, plain):
                self._columns.add(name)

    def _survey(self, chunks: Chunks) -> None:
        files: dict[int, _Stretch] = defaultdict(_Stretch)
        for file, stretch in chunks.map(_stretch):
            files[file] += stretch
        self._chunks, self._files = chunks, list(files.values())
        self._whole = sum(self._files, _Stretch())

    def _names_rows(self, name: str, labels: Mapping[str, _Labelled]) -> bool:
        """An "Average" is also a rating. It is a summary only beside a total, or among names."""
        if any(rows.seen.count > len(self._files) for rows in labels.values()):
            return False
        cells = self._sample(self._chunks, name)
        n_cells = cells.counts.sum() // len(self._files)
        return cells.is_sample or (len(cells.text) >= n_cells and not 2 < n_cells <= 5)

    def drop_ends(self, chunks: Chunks) -> Chunks:
        """Leave out totals at either end of a file whose label stands only once in its column."""
        if chunks is not self._chunks:
            self._survey(chunks)
        while ends := dict(self._ends()):
            self.dropped |= ends
            self._survey(self._chunks.without(ends))
        return self._chunks

    def findings(self) -> list[Finding]:
        spots = defaultdict(list)
        for spot, label in sorted(self.dropped.items()):
            spots[label].append(spot)
        messages = [
            Plural(
                "The row “{label}” ({places}) sums up the others and was left out. Use"
                " --keep-totals to keep it.",
                "The rows “{label}” ({places}) sum up the others and were left out. Use"
                " --keep-totals to keep them.",
                n=len(own),
                label=excerpt(label),
                places=Sightings.at(own).places(self._chunks.places),
            )
            for label, own in spots.items()
        ]
        return [Finding("total_row", message) for message in messages]

    def _ends(self) -> Iterator[tuple[int, str]]:
        """One row of each file at most, since leaving it out may uncover another."""
        repeated = {key for f in self._files for key, at in f.labels.items() if at.seen.count > 1}
        for file in self._files:
            found = [
                (rows.first, label)
                for (name, label), rows in file.labels.items()
                if rows.first in (file.first, file.last) and name in self._columns
                if (name, label) not in repeated and sums_up_all(label)
            ]
            if found and file.n_rows > 1:
                yield max(found)

    def refuse_subtotals(self) -> None:
        """Among the rows that `drop_ends` last left."""
        for name, labels in self._whole.by_column().items():
            n_labelled = sum(rows.seen.count for key, rows in labels.items() if not is_vague(key))
            if name not in self._columns or n_labelled == self._whole.n_rows:
                continue
            if suspect := self._suspect(name, labels):
                seen = sum((labels[label].seen for label in suspect), Sightings())
                message = Text(
                    "Rows such as “{label}” in the column “{column}” seem to be subtotals of the"
                    ' other rows: {places}. Leave them out with --where "{condition}", or keep'
                    " them with --keep-totals.",
                    label=excerpt(suspect[0]),
                    column=name,
                    places=seen.places(self._chunks.places),
                    condition=_condition(name, sorted(suspect)),
                )
                raise KaikiError("subtotal_rows", message)

    def _suspect(self, name: str, labels: Mapping[str, _Labelled]) -> list[str]:
        plain = [label for label in labels if not is_vague(label)]
        are_few = (
            sum(rows.seen.count for rows in labels.values()) <= _LARGEST_SHARE * self._whole.n_rows
        )
        if len(plain) < len(labels) and are_few and _add_up(self._shares(name, labels)):
            return list(labels)
        return [label for label in plain if not self._is_level(name, label)]

    def _is_level(self, name: str, label: str) -> bool:
        """Whether a word like "Total" occurs as a category does and a subtotal cannot."""
        if not may_be_a_level(label):
            return False
        rows = self._whole.labels[name, label]
        if rows.seen.count > _LARGEST_SHARE * self._whole.n_rows:
            return True
        if rows.seen.count == 1 or self._look_like_sums(name, label):
            return False
        if not rows.are_adjacent:
            # Subtotals close or open every group, and so the table too.
            at_an_end = rows.first == self._whole.first or rows.last == self._whole.last
            if name not in self._modelled or at_an_end or label.lower().startswith("sub"):
                return False
        elif rows.seen.count % rows.n_runs:
            return True  # its runs are of chance lengths
        # Totals of rates do not add up. They stand in one block, or are as many as another level.
        cells = self._sample(self._chunks, name)
        is_matched = cells.is_sample or (cells.counts == rows.seen.count).sum() > 1
        return cells.simple.str.contains(PARTIAL).any() or not (rows.n_runs == 1 or is_matched)

    def _look_like_sums(self, name: str, label: str) -> bool:
        rows, shares = self._whole.labels[name, label], self._shares(name, [label])
        if rows.are_adjacent:
            return _add_up(shares)
        return bool((shares * (self._whole.n_rows / rows.seen.count - 1) > _LEAST_SUMMED).any())

    def _shares(self, name: str, labels: Collection[str]) -> NDArray[np.float64]:
        """In each column that was asked for, the labelled rows' sum over that of the others."""
        keys = [(name, label) for label in labels]
        sums = partial(_sums, keys, self._modelled, self._with_commas)
        others, labelled = self._chunks.total(sums).T
        return np.asarray(labelled[others > 0] / others[others > 0])


def _add_up(shares: NDArray[np.float64]) -> bool:
    """A grand total among the subtotals counts every row twice."""
    return bool((abs(shares[:, None] / [1, 2] - 1) < _ROUNDING).any())


def _condition(name: str, labels: list[str]) -> str:
    column = name if name.isidentifier() else "\\`" + name + "\\`"
    quoted = ", ".join("'" + label.replace("'", "''") + "'" for label in labels[:60])
    return f"coalesce({column}, '') not in ({quoted})"
