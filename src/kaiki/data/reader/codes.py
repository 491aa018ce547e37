"""Numbers such as −999 that stand for a missing value, and would pass for measurements."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kaiki.blocks import Blocks
from kaiki.data.notation.forms import is_currency
from kaiki.data.pieces import extent_of
from kaiki.data.reader.reading import Reading
from kaiki.data.table import Extent, Floats, Numbers, Table, date_label, number_label
from kaiki.findings import Finding
from kaiki.options import Setting
from kaiki.text import Text

# As codebooks and instruments have them: 99, 98, 97, 999.9, 777, and so on.
_CODES = frozenset(
    {float("9" * n + end) for n in range(1, 9) for end in ("9", "8", "7", "9.9", "99.99")}
    | {float(digit * n) for n in range(3, 8) for digit in "78"}
    | {999.25, 32767.0, 32768.0}
)
_NEGATIVE_CODES = frozenset({-7.0, -8.0, -9.0, *(-code for code in _CODES)})
_END_OF_TIME = 2_932_896.0  # 9999-12-31
_FEWEST_MEASUREMENTS = 5  # different values; with fewer, −80 is one of the settings of a trial
_PRICE_OR_DOSE = r"(?i)price|dose|価格|単価|値段|料金|用量|投与量"


class _Parted(NamedTuple):
    """A column, parted into the values that could be codes and the rest."""

    codes: Counter[float]
    rest: Extent
    some: frozenset[float]  # of the rest
    excess_of_prices: int  # among the rest, of those that end in 8 or 9 over the others

    def joined(self, other: "_Parted") -> "_Parted":
        some = frozenset(sorted(self.some | other.some)[:_FEWEST_MEASUREMENTS])
        excess = self.excess_of_prices + other.excess_of_prices
        return _Parted(self.codes + other.codes, self.rest.joined(other.rest), some, excess)


class Codes(NamedTuple):
    values: list[float]  # as the column holds them
    finding: Finding


def find_codes(
    tables: Blocks[Table], extents: Mapping[str, Extent], readings: Mapping[str, Reading]
) -> dict[str, Codes]:
    """In the columns of these readings. Only one with a suspect extreme is looked at again."""
    suspects: dict[str, tuple[int, list[float]]] = {}
    for name, reading in readings.items():
        low, high = _as_typed(np.array(extents[name][:2]), scale := _scale(reading)).tolist()
        if reading.notation.kind == "date":
            suspects |= {name: (scale, [high])} if high // 1 == _END_OF_TIME else {}
        elif reading.no_answers or high in _CODES or _is_odd(low):
            labelled = map(float, reading.no_answers)
            suspects[name] = scale, [*_CODES, *_NEGATIVE_CODES, *labelled, *[low] * _is_odd(low)]
    found = {}
    splits = tables.total(partial(_splits, suspects), _joined) if suspects else {}
    for name, split in splits.items():
        reading = readings[name]
        if labels := {c: word for c, word in reading.no_answers.items() if split.codes[float(c)]}:
            found[name] = Codes(list(map(float, labels)), _labelled(name, labels))
        elif codes := _far_codes(split, reading):
            values = [code / _scale(reading) for code in codes]
            found[name] = Codes(values, _unlabelled(reading, codes, split))
    return found


def _is_odd(lowest: float) -> bool:
    return lowest in _NEGATIVE_CODES or (lowest < -9 and lowest.is_integer() and lowest != -100)


def _scale(reading: Reading) -> int:
    return 100 if reading.notation.unit == "%" else 1


def _as_typed(values: Floats, scale: int) -> Floats:
    return values if scale == 1 else np.round(values * scale, 9)


def _far_codes(split: _Parted, reading: Reading) -> list[float]:
    low, high, _ = split.rest
    if not (spread := high - low) > 0:
        return []
    is_measured = len(split.some) >= _FEWEST_MEASUREMENTS

    def is_below(code: float) -> bool:
        """Measurements that are never negative show a code however widely they spread."""
        is_far = code < low - spread
        if code in _NEGATIVE_CODES:
            return is_far or (low >= 0 and (code <= -9 or -9 in split.codes))
        return is_measured and (is_far or (low >= 0 and code % 100 == 0 and -20 * code > spread))

    are_prices = split.excess_of_prices > 0 or is_currency(reading.notation.unit)
    are_prices |= re.search(_PRICE_OR_DOSE, reading.name) is not None
    # 99 may be a real age or score, so it has to lie farther out than 999.
    above = [code for code in split.codes if code > high + spread * (2 if code < 100 else 1)]
    sides = [code for code in split.codes if code < 0 and is_below(code)], above * (not are_prices)
    return [
        c for side in sides if sum(map(split.codes.__getitem__, side)) > 1 for c in sorted(side)
    ]


def _splits(
    suspects: Mapping[str, tuple[int, Sequence[float]]], table: Table
) -> dict[str, _Parted]:
    splits = {}
    for name, (scale, codes) in suspects.items():
        column = table.columns[name]
        assert isinstance(column, Numbers)
        values = _as_typed(column.values[np.isfinite(column.values)], scale)
        distinct, counts = np.unique(values, return_counts=True)
        is_code = np.isin(distinct, codes)
        rest, n_rest = distinct[~is_code], counts[~is_code]
        is_price = np.isin(rest % 10, (8, 9)) | (np.rint(rest % 1 * 100) == 99)
        splits[name] = _Parted(
            Counter(dict(zip(distinct[is_code].tolist(), counts[is_code].tolist(), strict=True))),
            extent_of(rest),
            frozenset(rest[:_FEWEST_MEASUREMENTS].tolist()),
            0 if column.is_date else int(n_rest[is_price].sum() - n_rest[~is_price].sum()),
        )
    return splits


def _joined(left: dict[str, _Parted], right: dict[str, _Parted]) -> dict[str, _Parted]:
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


def _unlabelled(reading: Reading, codes: Sequence[float], split: _Parted) -> Finding:
    label = date_label if reading.notation.kind == "date" else number_label
    message = Text(
        "In the column “{column}”, {n:,} rows have {codes}, far from the other values ({low} to"
        " {high}). Use {remedy} if that stands for a missing value, or --keep-codes if it was"
        " measured.",
        column=reading.name,
        n=sum(split.codes[code] for code in codes),
        codes=list(map(label, codes)),
        low=label(float(f"{split.rest.low:.6g}")),
        high=label(float(f"{split.rest.high:.6g}")),
        remedy=Setting("missing", tuple(map(label, codes)), reading.name),
    )
    return Finding("missing_code", message)
