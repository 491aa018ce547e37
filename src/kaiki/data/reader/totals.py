"""Rows that sum up other rows, and so must not be fitted with them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from msgspec import Struct, field

from kaiki.data.formats.grid import NO_ROWS
from kaiki.data.formats.summaries import (
    is_average,
    is_partial,
    is_vague,
    may_be_a_level,
    sums_up_all,
)
from kaiki.data.notation.words import excerpt
from kaiki.data.places import Occurrences
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.columns import Columns
from kaiki.data.reader.reading import Reading
from kaiki.data.reader.sums import ROUNDING, sums_at_ends
from kaiki.data.table import Floats
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Plural, Text

# A subtotal sums at least two rows, which bounds its share of the rows and its size beside theirs.
_LARGEST_SHARE, _LEAST_SUMMED = 0.4, 1.7


class _Labelled(Struct, frozen=True):
    """The rows that have one label in one column."""

    seen: Occurrences
    last: int
    n_runs: int  # of rows that follow one another

    @property
    def are_adjacent(self) -> bool:
        return self.n_runs < self.seen.count

    @property
    def first(self) -> int:
        return self.seen.positions[0]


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
    if not chunk.n_rows:
        return chunk.grid.file, _Stretch()
    labels = {}
    for key, labelled in chunk.grid.summaries.items():
        rows = chunk.rows
        at = np.searchsorted(rows, labelled).clip(max=len(rows) - 1)
        if (at := at[rows[at] == labelled]).size:
            positions = chunk.positions(rows[at])
            n_runs = 1 + int((np.diff(at) > 1).sum())
            labels[key] = _Labelled(Occurrences.at(positions), int(positions[-1]), n_runs)
    first, last = chunk.positions_among(np.array([0, chunk.n_rows - 1])).tolist()
    return chunk.grid.file, _Stretch(chunk.n_rows, first, last, labels)


def _sizes(keys: Sequence[tuple[str, str]], readings: Sequence[Reading], chunk: Chunk) -> Floats:
    """The absolute sum of each column: over the other rows, and over the labelled ones."""
    rows = [chunk.grid.summaries.get(key, NO_ROWS) for key in keys]
    labelled = np.isin(chunk.rows, np.concatenate(rows))
    columns = (np.nan_to_num(each.numbers(chunk)[0], posinf=0, neginf=0) for each in readings)
    return np.reshape([np.bincount(labelled, abs(values), 2) for values in columns], (-1, 2))


class Totals:
    """A label makes a row a total, and so does arithmetic. `modelled` columns are the model's."""

    def __init__(self, columns: Columns, modelled: Collection[str]) -> None:
        self._source, self._modelled = columns, modelled
        self.dropped: dict[int, str] = {}  # the label at each position, or "" for none
        self._survey(columns.chunks)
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
        counts = self._counts(name)
        n_cells = counts.total() // len(self._files)
        return len(counts) >= n_cells and not 2 < n_cells <= 5

    def _counts(self, name: str) -> Counter[str]:
        """The rows of each label. There are none for a column that a large file did not keep."""
        return self._source.count_spellings(self._chunks, [name])[name].filled

    def drop_ends(self, chunks: Chunks) -> Chunks:
        """Leave out the totals at either end of each file, one after another."""
        if chunks is not self._chunks:
            self._survey(chunks)
        readings = self._source.numeric(self._source.surveyed)
        has_summed = False
        while True:
            if not (ends := dict(self._labelled_ends())) and not has_summed:
                labels = {
                    position: label
                    for file in self._files
                    for (name, label), rows in file.labels.items()
                    if name in self._columns
                    for position in (rows.first, rows.last)
                }
                ends = {
                    at: labels.get(at, "") for at in sums_at_ends(self._chunks, readings, labels)
                }
                has_summed = True
            if not ends:
                return self._chunks
            self.dropped |= ends
            self._survey(self._chunks.without(ends))

    def findings(self) -> list[Finding]:
        positions = defaultdict(list)
        for position, label in sorted(self.dropped.items()):
            positions[label].append(position)
        messages = [
            _left_out(label, Occurrences.at(own).places(self._chunks.places), len(own))
            for label, own in positions.items()
        ]
        return [Finding("total_row", message) for message in messages]

    def _labelled_ends(self) -> Iterator[tuple[int, str]]:
        """Those whose label stands only once in its column: one row of each file at most."""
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
                seen = sum((labels[label].seen for label in suspect), Occurrences())
                message = Text(
                    "Rows such as “{label}” in the column “{column}” seem to be subtotals of the"
                    " other rows: {places}. Leave them out with --where {condition}, or keep"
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
        counts = self._counts(name)
        is_matched = not counts or list(counts.values()).count(rows.seen.count) > 1
        return any(map(is_partial, counts)) or not (rows.n_runs == 1 or is_matched)

    def _look_like_sums(self, name: str, label: str) -> bool:
        rows, shares = self._whole.labels[name, label], self._shares(name, [label])
        if rows.are_adjacent:
            return _add_up(shares)
        return bool((shares * (self._whole.n_rows / rows.seen.count - 1) > _LEAST_SUMMED).any())

    def _shares(self, name: str, labels: Collection[str]) -> Floats:
        """In each column that was asked for, the labelled rows' sum over that of the others."""
        keys = [(name, label) for label in labels]
        readings = self._source.numeric(self._modelled)
        others, labelled = self._chunks.total(partial(_sizes, keys, readings)).T
        return np.asarray(labelled[others > 0] / others[others > 0])


def _left_out(label: str, places: list[Text], n_rows: int) -> Text:
    if not label:
        return Text(
            "The numbers at {places} are the sums of the other rows, and were left out as a total."
            " Use --keep-totals to keep them.",
            places=places,
        )
    return Plural(
        "The row “{label}” ({places}) sums up the others and was left out. Use"
        " --keep-totals to keep it.",
        "The rows “{label}” ({places}) sum up the others and were left out. Use"
        " --keep-totals to keep them.",
        n=n_rows,
        label=excerpt(label),
        places=places,
    )


def _add_up(shares: Floats) -> bool:
    """A grand total among the subtotals counts every row twice."""
    return bool((abs(shares[:, None] / [1, 2] - 1) < ROUNDING).any())


def _condition(name: str, labels: list[str]) -> str:
    column = name if name.isidentifier() else f"`{name}`"
    quoted = ", ".join("'" + label.replace("'", "''") + "'" for label in labels[:60])
    return f"coalesce({column}, '') not in ({quoted})"
