"""A sheet's cells: its numbers as they are, and everything else as a CSV of it would show it."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from python_calamine import CalamineSheet, CellError

from kaiki.data.cells import Cells, label
from kaiki.data.formats.xlsx import Extras
from kaiki.data.table import labels_of

_NUMBERS = {int, float}  # not bool
_ODS_DURATION = re.compile(r"^PT(\d+)H(\d\d)M([\d.]+)S$")  # one of a day or more comes as text


class Sheet:
    """Rows are counted from 0 at the top of the sheet, and columns from the first that is used."""

    def __init__(self, sheet: CalamineSheet, extras: Extras) -> None:
        self.extras = extras
        self.name, self._width = sheet.name, sheet.width
        top, self.left = sheet.start or (0, 0)
        rows: list[list[Any]] = sheet.to_python(preserve_errors=True, empty_as_none=True)
        self._rows = [[None] * self._width for _ in range(top)] + rows

    def head(self, n_rows: int) -> list[list[str]]:
        return [[_text(cell) or "" for cell in row] for row in self._rows[:n_rows]]

    def typed_as_text(self, start: int, n_rows: int) -> list[list[str]]:
        """Only such cells can show a decimal mark."""
        rows = self._rows[start : start + n_rows]
        return [[cell if type(cell) is str else "" for cell in row] for row in rows]

    def fill_merged(self, start: int) -> set[int]:
        """Give a cell merged over several rows to each that has cells, and name their columns."""
        filled = set()
        for left, top, bottom in self.extras.merged:
            if start <= top < len(self._rows) and 0 <= (at := left - self.left) < self._width:
                value = self._rows[top][at]
                for row in self._rows[top + 1 : bottom + 1] if value is not None else ():
                    if row[at] is None and row.count(None) < len(row):
                        row[at] = value
                        filled.add(at)
        return filled

    def columns(self, start: int) -> list[Cells]:
        """The rows from `start` on."""
        columns = enumerate(zip(*self._rows[start:], strict=True), self.left)
        return [_cells(values, "%" * (at in self.extras.percent)) for at, values in columns]


def _cells(values: Sequence[Any], unit: str) -> Cells:
    types = set(map(type, values)) - {type(None)}
    if types <= _NUMBERS:
        return Cells("any", len(values), np.array(values, np.float64), unit=unit)
    numbers = np.array([v if type(v) in _NUMBERS else None for v in values], np.float64)
    text = labels_of(None if type(value) in _NUMBERS else _text(value) for value in values)
    return Cells("any", len(values), numbers if types & _NUMBERS else None, text, unit)


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return _ODS_DURATION.sub(r"\1:\2:\3", value) if value.startswith("PT") else value
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds(), 3)), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" * (value < timedelta()) + clock
    if isinstance(value, CellError):
        return value.value
    return None if value is None else label(value)
