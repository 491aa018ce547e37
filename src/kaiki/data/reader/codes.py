"""Numbers such as −999 that stand for a missing value, and would pass for measurements."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from kaiki.blocks import Blocks
from kaiki.data.table import Floats, Numbers, Table, number_label
from kaiki.findings import Finding
from kaiki.options import Setting
from kaiki.text import Text

# 99, 999.9, 9998 and 777, and so on, as codebooks have them.
_CODES = frozenset(
    float(code)
    for n in range(2, 10)
    for code in ("9" * n, "9" * n + ".9", "9" * n + ".99", "9" * (n - 1) + "8", "9" * (n - 1) + "7")
) | {float(digit * n) for n in range(3, 8) for digit in "78"}
_FAR = 2  # times the range of the other values, above them; a tail is seldom as long below


class Extent(NamedTuple):
    low: float  # NaN if there is no value
    high: float
    has_gaps: bool

    def joined(self, other: "Extent") -> "Extent":
        low, high = float(np.fmin(self.low, other.low)), float(np.fmax(self.high, other.high))
        return Extent(low, high, self.has_gaps or other.has_gaps)


class _Split(NamedTuple):
    """A column, parted into the values that could be codes and the rest."""

    codes: Counter[float]
    rest: Extent
    n_rest: int
    n_prices: int  # of the rest, those that end in 9

    def joined(self, other: "_Split") -> "_Split":
        sums = self.n_rest + other.n_rest, self.n_prices + other.n_prices
        return _Split(self.codes + other.codes, self.rest.joined(other.rest), *sums)


T = TypeVar("T", Extent, _Split)


def extents(tables: Blocks[Table]) -> dict[str, Extent]:
    """Of each column of numbers."""
    return reduce(_joined, tables.map(_extents))


def find_codes(
    tables: Blocks[Table],
    extents: Mapping[str, Extent],
    no_answers: Mapping[str, Mapping[str, str]],
) -> dict[str, Finding]:
    """`no_answers` has, for each column to be examined, the codes that are labelled as such."""
    suspects = {}
    for name, labelled in no_answers.items():
        low, high, _ = extents[name]
        is_odd = low <= -9 and (low.is_integer() or -low in _CODES)
        if labelled or is_odd or high in _CODES:
            negative = [-code for code in _CODES if low <= -code] + [low] * is_odd
            suspects[name] = [*_CODES, *negative, *map(float, labelled)]
    found = {}
    splits = reduce(_joined, tables.map(partial(_splits, suspects))) if suspects else {}
    for name, split in splits.items():
        if labelled := {c: word for c, word in no_answers[name].items() if split.codes[float(c)]}:
            found[name] = _labelled(name, labelled)
        elif codes := _far_codes(split):
            found[name] = _unlabelled(name, codes, split)
    return found


def _far_codes(split: _Split) -> list[float]:
    low, high, _ = split.rest
    if not low < high:
        return []
    # Measurements that are never negative show a code at once, however widely they spread.
    below = [
        code
        for code in split.codes
        if code < low - (high - low)
        or (
            code < 0 <= low and (-code in _CODES or code == -9 or (code < -100 and code % 100 == 0))
        )
    ]
    are_prices = 2 * split.n_prices > split.n_rest
    above = [code for code in split.codes if code > high + _FAR * (high - low) and not are_prices]
    return [code for side in (below, above) if _recur(side, split) for code in sorted(side)]


def _recur(codes: Collection[float], split: _Split) -> bool:
    return any(split.codes[code] > 1 for code in codes)


def _extent(values: Floats) -> Extent:
    low, high = float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
    if low <= high:
        return Extent(low, high, has_gaps=False)
    low, high = (float(each.reduce(values, initial=np.nan)) for each in (np.fmin, np.fmax))
    return Extent(low, high, has_gaps=True)


def _extents(table: Table) -> dict[str, Extent]:
    columns = table.columns.items()
    return {name: _extent(each.values) for name, each in columns if isinstance(each, Numbers)}


def _splits(suspects: Mapping[str, Sequence[float]], table: Table) -> dict[str, _Split]:
    splits = {}
    for name, codes in suspects.items():
        column = table.columns[name]
        assert isinstance(column, Numbers)
        distinct, counts = np.unique(column.values[np.isfinite(column.values)], return_counts=True)
        is_code = np.isin(distinct, codes)
        rest, n_rest = distinct[~is_code], counts[~is_code]
        is_price = (rest % 10 == 9) | (np.rint(rest % 1 * 100) == 99)
        found = Counter(
            dict(zip(distinct[is_code].tolist(), counts[is_code].tolist(), strict=True))
        )
        splits[name] = _Split(found, _extent(rest), int(n_rest.sum()), int(n_rest[is_price].sum()))
    return splits


def _joined(left: dict[str, T], right: dict[str, T]) -> dict[str, T]:
    return {name: left[name].joined(right[name]) for name in left}


def _labelled(name: str, labels: Mapping[str, str]) -> Finding:
    message = Text(
        "The column “{column}” is used as numbers, but has codes for no answer: {labels}. Use"
        " {remedy} to leave those rows out, or --keep-codes to use the codes as numbers.",
        column=name,
        labels=[f"{code} = {word}" for code, word in labels.items()],
        remedy=Setting("missing", tuple(labels), name),
    )
    return Finding("missing_code", message)


def _unlabelled(name: str, codes: Sequence[float], split: _Split) -> Finding:
    message = Text(
        "In the column “{column}”, {n:,} rows have {codes}, far from the other values ({low:.6g} to"
        " {high:.6g}). Use {remedy} if that stands for a missing value, or --keep-codes if it was"
        " measured.",
        column=name,
        n=sum(split.codes[code] for code in codes),
        codes=list(map(number_label, codes)),
        low=split.rest.low,
        high=split.rest.high,
        remedy=Setting("missing", tuple(map(number_label, codes)), name),
    )
    return Finding("missing_code", message)
