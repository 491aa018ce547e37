"""The forms that a column's cells have, counted in a way that does not depend on the split."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from kaiki.data.cells import Cells
from kaiki.data.notation.forms import DATE, Form, forms_of
from kaiki.data.notation.words import PADDING, excerpt
from kaiki.data.table import Floats, Labels, Place, Rows, date_label, level_counts, number_label

MOST_SPELLINGS = 100  # that are kept of each form; the rules ask only whether there are many


class Seen(NamedTuple):
    """The cells of one form."""

    position: int  # of the first
    cell: str
    n_rows: int
    spellings: frozenset[str]

    def merged(self, other: Seen) -> Seen:
        spellings = frozenset(islice(self.spellings | other.spellings, MOST_SPELLINGS))
        return min(self, other)._replace(n_rows=self.n_rows + other.n_rows, spellings=spellings)


Tally = dict[Form, Seen]


class Survey(NamedTuple):
    column: str
    tally: Tally
    place: Place  # of a position

    def forms(self, *kinds: str) -> list[Form]:
        return [form for form in self.tally if form.kind in kinds]

    def n_rows(self, forms: Iterable[Form]) -> int:
        return sum(self.tally[form].n_rows for form in forms)

    def n_spellings(self, forms: Iterable[Form]) -> int:
        spellings = {each for form in forms for each in self.tally[form].spellings}
        return min(len(spellings), MOST_SPELLINGS)

    def earliest(self, forms: Iterable[Form]) -> Form:
        return min(forms, key=lambda form: self.tally[form].position)

    def example(self, forms: Iterable[Form]) -> dict[str, object]:
        """The `column`, `cell` and `place` of the first cell that has one of these forms."""
        seen = self.tally[self.earliest(forms)]
        return {
            "column": self.column,
            "cell": excerpt(seen.cell),
            "place": self.place(seen.position),
        }


def merge_tallies(left: Tally, right: Tally) -> Tally:
    both = {form: left[form].merged(right[form]) for form in left.keys() & right.keys()}
    return left | right | both


def tally_forms(cells: Cells, positions: Callable[[Rows], Rows]) -> Tally:
    """`positions` says where rows stand."""
    tally = _tally_text(cells.text, positions) if cells.text else {}
    return merge_tallies(tally, _tally_numbers(cells, positions))


def form_of_numbers(cells: Cells) -> Form:
    """That of the cells which are numbers already."""
    if cells.is_date:
        return DATE
    marks = cells.mark or ".,"
    return Form("number", cells.unit, marks, cells.mark, is_plain=cells.mark != ",")


def _tally_numbers(cells: Cells, positions: Callable[[Rows], Rows]) -> Tally:
    if (values := cells.numbers) is None or not cells.length:
        return {}
    form, row, count = form_of_numbers(cells), 0, cells.length
    sample: list[float] = []
    if cells.type == "any":  # numbers of a declared type are not weighed against words
        if not (count := cells.length - int(np.count_nonzero(np.isnan(values)))):
            return {}
        row = _first_telling(values[:MOST_SPELLINGS], cells.mark)
        row = row if abs(values[row]) > 0 else _first_telling(values, cells.mark)
        form = form._replace(is_zero=bool(values[row] == 0 and not cells.is_date))
        n_sampled = MOST_SPELLINGS if cells.text else MOST_SPELLINGS // 10
        sample = values[row :: cells.length // n_sampled + 1].tolist()
    cell = (date_label if cells.is_date else number_label)(float(values[row]))
    spellings = frozenset(number_label(value) for value in set(sample) if value == value)
    position = int(positions(np.array([row]))[0])
    return {form: Seen(position, cell.replace(".", cells.mark or "."), int(count), spellings)}


def _first_telling(values: Floats, mark: str) -> int:
    """A fraction shows a decimal comma, and anything but 0 shows the lack of a unit."""
    is_filled = ~np.isnan(values)
    is_telling = is_filled & (values != (np.trunc(values) if mark == "," else 0))
    return int(is_telling.argmax() if is_telling.any() else is_filled.argmax())


def _tally_text(text: Labels, positions: Callable[[Rows], Rows]) -> Tally:
    counts, firsts = level_counts(text), np.full(len(text.levels) + 1, len(text.codes))
    np.minimum.at(firsts, text.codes, np.arange(len(text.codes)))
    by_form = defaultdict(list)
    for level, (form, count) in enumerate(zip(forms_of(text.levels), counts.tolist(), strict=True)):
        if count:
            by_form[form].append(level)
    tally = {}
    for form, levels in by_form.items():
        first = levels[firsts[levels].argmin()]
        spellings = frozenset(text.levels[i].strip(PADDING) for i in levels[:MOST_SPELLINGS])
        position, cell = int(positions(firsts[[first]])[0]), text.levels[first].strip(PADDING)
        tally[form] = Seen(position, cell, int(counts[levels].sum()), spellings)
    return tally
