"""A column as its format gives it, before anything is decided about how it is written."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kaiki.data.notation.words import PADDING, simplify_all
from kaiki.data.table import (
    Floats,
    Labels,
    Mask,
    Numbers,
    Rows,
    as_labels,
    labels_of,
    level_counts,
    number_label,
    relabel,
)

Type = Literal["any", "number", "date", "boolean", "text", "category", "ranked", "unusable"]
"""What a format declares. "any" is for text files and sheets, where only the cells can tell."""

BOOLEAN = ("False", "True")
EXACT_INTEGERS = 2**53
_EPOCH = datetime(1970, 1, 1)
_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)
_STRING_BYTES = 80


class Cells(Struct, frozen=True):
    """A cell is in `numbers`, or in `text`, or in neither if it is blank."""

    type: Type
    length: int
    numbers: Floats | None = None  # may be the caller's own memory, so it is never written to
    text: Labels | None = None
    unit: str = ""  # of the numbers: "%", "hours", "days", or "date" for dates among other cells
    mark: str = ""  # the decimal mark that the numbers had, if they were text
    is_single: bool = False  # the numbers had single precision
    wall_clock: Floats | None = None  # dates in the column's own zone, if it has one
    dtype: str = ""  # the name of an unusable type

    @property
    def nbytes(self) -> int:
        text = 4 * self.length + _STRING_BYTES * len(self.text.levels) if self.text else 0
        return text + 8 * self.length * (self.numbers is not None)

    @property
    def is_date(self) -> bool:
        return "date" in (self.type, self.unit)

    @property
    def is_blank(self) -> Mask:
        blank = np.ones(self.length, bool) if self.numbers is None else np.isnan(self.numbers)
        if self.text:
            empty = [not level.strip(PADDING) for level in self.text.levels]
            blank &= np.array([*empty, True])[self.text.codes]
        return blank

    def take(self, rows: Rows) -> Cells:
        text = self.text and replace(self.text, codes=self.text.codes[rows])
        if text and not text.ordered:  # each level costs work, even if it has no row
            used = zip(text.levels, level_counts(text).tolist(), strict=True)
            text = relabel(text, (level if count else None for level, count in used))
        numbers, wall_clock = (
            None if values is None else values[rows] for values in (self.numbers, self.wall_clock)
        )
        return replace(self, length=len(rows), numbers=numbers, text=text, wall_clock=wall_clock)

    def filled(self, word: str) -> Cells:
        """With `word` in every blank cell. A number goes in as one, whatever the file's mark."""
        if self.type in ("any", "number") and re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9]", word):
            others = np.nan if self.numbers is None else self.numbers
            text = self.text and relabel(
                self.text, ((w.strip(PADDING) and w) or None for w in self.text.levels)
            )
            return replace(self, numbers=np.where(self.is_blank, float(word), others), text=text)
        text = self.text or Labels(np.full(self.length, -1, np.int32), ())
        levels = (*text.levels, word)
        codes = np.where(self.is_blank, np.int32(len(text.levels)), text.codes)
        return replace(self, text=relabel(Labels(codes, levels, text.ordered), levels))

    def without(self, words: Collection[str], values: Sequence[float]) -> Cells:
        """With the cells emptied that hold one of these simplified words or one of these values."""
        numbers, text = self.numbers, self.text
        if numbers is not None and not self.is_date:
            values = np.float32(values).tolist() if self.is_single else values  # type: ignore[arg-type, assignment]
            numbers = np.where(np.isin(numbers, values), np.nan, numbers)
        if text:
            pairs = zip(text.levels, simplify_all(text.levels), strict=True)
            text = relabel(text, (None if simple in words else level for level, simple in pairs))
        return replace(self, numbers=numbers, text=text)

    def as_written(self) -> Cells:
        """With 0.1 where single precision has left 0.10000000149."""
        if self.numbers is None or not self.is_single:
            return self
        distinct, codes = np.unique(self.numbers.astype(np.float32), return_inverse=True)
        return replace(self, numbers=distinct.astype(str).astype(float)[codes], is_single=False)

    def spellings(self) -> Labels:
        """Every cell as text."""
        if (numbers := self.as_written().numbers) is None:
            return self.text or Labels(np.full(self.length, -1, np.int32), ())
        spelt = as_labels(Numbers(numbers, self.is_date))
        if self.mark == ",":
            spelt = relabel(spelt, (level.replace(".", ",") for level in spelt.levels))
        if not self.text:
            return spelt
        codes = np.where(self.text.codes < 0, spelt.codes, self.text.codes + len(spelt.levels))
        levels = spelt.levels + self.text.levels
        return relabel(Labels(codes, levels), levels)


def of_text(type_: Type, text: Labels) -> Cells:
    return Cells(type_, len(text.codes), text=text)


def unusable(dtype: object, is_missing: Mask) -> Cells:
    """Cells of which only the gaps are known. They are refused if a model uses them."""
    text = Labels(-is_missing.astype(np.int32), (str(dtype),))
    return Cells("unusable", len(is_missing), text=text, dtype=str(dtype))


def from_array(values: NDArray[Any], verbatim: bool = False) -> Cells:
    """A NumPy array of any type. Float64 is not copied. `verbatim` keeps long IDs apart."""
    kind, length = values.dtype.kind, len(values)
    if kind in "OUT" or (kind in "iu" and verbatim and is_inexact(values).any()):
        return from_objects(values.tolist(), verbatim)
    if kind in "fiu":
        is_single = kind == "f" and values.itemsize < 8
        return Cells("number", length, values.astype(np.float64, copy=False), is_single=is_single)
    if kind == "b":
        return of_text("boolean", Labels(values.astype(np.int32), BOOLEAN))
    if kind == "M":
        return Cells("date", length, (values - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
    if kind == "m":
        return Cells("number", length, values / np.timedelta64(1, "D"), unit="days")
    return unusable(values.dtype, np.asarray(values != values))


def from_objects(values: Sequence[Any], verbatim: bool = False) -> Cells:
    """Python objects, of which None and NaN are missing. A mixture is read as a file's cells."""
    values = [
        value.astype("M8[us]").item() if type(value) is np.datetime64 else value for value in values
    ]
    kinds = {cls: _kind(cls) for cls in set(map(type, values)) - {type(None)}}
    if strange := [cls.__name__ for cls, kind in kinds.items() if kind is None]:
        return unusable(min(strange), np.array([value is None for value in values]))
    values = [None if value != value else value for value in values]
    length, found = len(values), {kinds[cls] for cls in set(map(type, values)) - {type(None)}}
    if found == {bool}:
        codes = [-1 if value is None else int(value) for value in values]
        return of_text("boolean", Labels(np.array(codes, np.int32), BOOLEAN))
    if found == {str}:
        return of_text("text", labels_of(None if value is None else str(value) for value in values))
    if found == {date}:
        utc, local = (np.array([_days(v, in_utc) for v in values]) for in_utc in (True, False))
        return Cells("date", length, utc, wall_clock=local)
    if found in ({time}, {timedelta}):
        unit = "hours" if found == {time} else "days"
        return Cells("number", length, np.array(list(map(_duration, values))), unit=unit)
    numbers = np.array([_float(v) if kinds.get(type(v)) is Real else np.nan for v in values])
    if verbatim:
        numbers[is_inexact(numbers)] = np.nan
    others = zip(values, np.isnan(numbers).tolist(), strict=True)
    text = labels_of(label(v) if is_text and v is not None else None for v, is_text in others)
    type_: Type = "number" if found == {Real} else "any"
    return Cells(type_, length, numbers if found else None, text if text.levels else None)


def label(value: object) -> str:
    """The level that a Python object stands for."""
    return number_label(float(value)) if isinstance(value, float | np.floating) else str(value)


def is_inexact(values: NDArray[Any]) -> Mask:
    """Whole numbers so long that two of them could become one float."""
    return np.asarray((values >= EXACT_INTEGERS) | (values <= -EXACT_INTEGERS))


def _kind(cls: type) -> type | None:
    if issubclass(cls, bool | np.bool_):
        return bool
    if issubclass(cls, Decimal):
        return Real
    return next(
        (kind for kind in (Real, str, date, time, timedelta) if issubclass(cls, kind)), None
    )


def _float(value: Any) -> float:
    return float(Decimal(value)) if isinstance(value, int) else float(value)  # 10**400 is inf


def _days(value: date | None, in_utc: bool) -> float:
    if value is None:
        return np.nan
    if not isinstance(value, datetime):
        return float((value - _EPOCH.date()).days)
    offset = (value.utcoffset() or timedelta()) * in_utc
    return (value.replace(tzinfo=None) - _EPOCH - offset) / _DAY


def _duration(value: time | timedelta | None) -> float:
    if isinstance(value, time):
        return (datetime.combine(_EPOCH, value, None) - _EPOCH) / _HOUR
    return np.nan if value is None else value / _DAY
