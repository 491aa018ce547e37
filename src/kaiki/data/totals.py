"""Rows that sum up other rows, and so must not be fitted with them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from kaiki.data.body import Grid
from kaiki.data.cells import PADDING, excerpt, is_text, matching
from kaiki.data.rows import places
from kaiki.data.table import Rows
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text


def _whole_cell(words: str) -> str:
    return rf"(?i)^[\s(（【\[<＜]*({words})[\s)）】\]>＞:：]*$"


_TOTAL = (
    r"(総?合|総|全国)?\s*計|総\s*数|全\s*国|合计|(grand\s*)?totals?|sum|summe|gesamt|insgesamt"
    r"|(合計|総数|total)\s*[(（].*"
)
_SUBTOTAL = r".*(小\s*計|合計|集計)|.+\s計|男女計|sub-?\s?totals?\b.*|(\S+\s){1,2}(sub-?)?total"
_AVERAGE = r"average|mean|median"
_STATISTIC = r"平\s*均値?|中央値|標準偏差|最[大小]値|standard deviation|stdev"
SUMMARY = _whole_cell(f"{_TOTAL}|{_SUBTOTAL}|{_STATISTIC}|{_AVERAGE}")
_SUMS_UP_ALL = re.compile(_whole_cell(f"{_TOTAL}|{_STATISTIC}|{_AVERAGE}"))
_IS_AVERAGE = re.compile(_whole_cell(_AVERAGE))
_ALSO_A_LEVEL = re.compile(
    _whole_cell(r"(sub-?|.+\s)?total|sum|全国|average")
)  # as in total or partial


class Totals:
    """The rows of a grid that are labelled like a summary, column by column."""

    def __init__(self, grid: Grid, names: Sequence[str]) -> None:
        self._grid, self._names = grid, names
        found = {i: self._find(i) for i, cells in grid.columns.items() if is_text(cells)}
        self._labelled = {index: rows for index, rows in found.items() if rows.size}

    def _find(self, index: int) -> Rows:
        column = self._grid.columns[index]
        rows = matching(column, SUMMARY)
        # "Average" is also a rating. It is a summary beside a total, or among the rows' names.
        if rows.size and all(map(_IS_AVERAGE.match, self._labels(index, rows))):
            n_cells = len(column) - column.null_count()
            names_rows = column.drop_nulls().n_unique() == n_cells and not 2 < n_cells <= 5
            return rows if names_rows else rows[:0]
        return rows

    def __bool__(self) -> bool:
        return bool(self._labelled)

    def drop_ends(self, rows: Rows) -> tuple[Rows, list[Finding]]:
        """Leave out totals at either end whose label stands only once in its column."""
        findings = []
        for end, rest in ((-1, slice(-1)), (0, slice(1, None))):
            while len(rows) > 1 and (label := self._total_label(int(rows[end]), rows)):
                message = Text(
                    "The row “{label}” ({place}) sums up the others and was left out. Use"
                    " --keep-totals to keep it.",
                    label=excerpt(label),
                    place=self._grid.place(int(rows[end])),
                )
                findings.append(Finding("total_row", message))
                rows = rows[rest]
        return rows, findings

    def refuse_subtotals(self, rows: Rows) -> None:
        for index, labelled in self._labelled.items():
            labelled = np.intersect1d(labelled, rows)
            labels = self._labels(index, labelled)
            suspect = {label for label in set(labels) if not self._is_level(index, label, rows)}
            if suspect and len(labelled) < len(rows):
                found = labelled[[label in suspect for label in labels]]
                label = next(label for label in labels if label in suspect)
                name = self._names[index]
                message = Text(
                    "Rows such as “{label}” in the column “{column}” seem to be subtotals of the"
                    ' other rows: {places}. Leave them out with --where "{condition}", or keep'
                    " them with --keep-totals.",
                    label=excerpt(label),
                    column=name,
                    places=places(found, self._grid.place),
                    condition=_condition(name, sorted(suspect)),
                )
                raise KaikiError("subtotal_rows", message)

    def _total_label(self, row: int, rows: Rows) -> str | None:
        for index, labelled in self._labelled.items():
            if row not in labelled:
                continue
            label = self._labels(index, np.array([row]))[0]
            once = self._labels(index, np.intersect1d(labelled, rows)).count(label) == 1
            if once and _SUMS_UP_ALL.match(label):
                return label
        return None

    def _is_level(self, index: int, label: str, rows: Rows) -> bool:
        """Whether a word like "Total" occurs as a category does and a subtotal cannot."""
        if not _ALSO_A_LEVEL.match(label):
            return False
        labels = self._labels(index, rows)
        counts, at = Counter(labels), np.flatnonzero([other == label for other in labels])
        own = counts.pop(label)
        # A subtotal sums at least two rows. Subtotals that stand together match another level.
        return own > 0.4 * len(rows) or ((np.diff(at) == 1).any() and own not in counts.values())

    def _labels(self, index: int, rows: Rows) -> list[str]:
        cells = self._grid.columns[index].gather(rows).cast(pl.String)
        return cells.str.strip_chars(PADDING).fill_null("").to_list()


def _condition(name: str, labels: list[str]) -> str:
    column = name if name.isidentifier() else f"\\`{name}\\`"
    quoted = ", ".join("'" + label.replace("'", "''") + "'" for label in labels[:20])
    return f"coalesce({column}, '') not in ({quoted})"
