"""Numbers as they are shown. Each keeps its value, so that a spreadsheet gets the real thing.

All of them can be table cells and the values of a Text's placeholders. None and NaN are missing.
"""

import math
from collections.abc import Callable

from msgspec import Struct

RESULT_DIGITS = 4
WORKING_DIGITS = 6
MISSING = "—"
_SMALLEST_P = 0.0001
_UNDERFLOW = 1e-300


class Number(Struct, frozen=True):
    """A value and how it reads. Made by the functions below."""

    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


class Interval(Struct, frozen=True):
    """Two limits, shown as `[1.234, 5.678]` and as two cells in a spreadsheet."""

    low: Number
    high: Number

    def __str__(self) -> str:
        if self.low.value is None and self.high.value is None:
            return MISSING
        return f"[{self.low}, {self.high}]"


def number(value: float | None, digits: int = RESULT_DIGITS) -> Number:
    """A result: `2.500`, `0.001234`, `123457`, `1.234e-07`, `∞`."""
    if value is None or math.isnan(value):
        return Number(None, MISSING)
    return Number(float(value), _significant(value, digits))


def working(value: float | None, digits: int = WORKING_DIGITS) -> Number:
    """A figure in the working, or one that the user gave: six digits, no trailing zeros."""
    shown = number(value, digits)
    mantissa, e, exponent = shown.text.partition("e")
    if "." in mantissa:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return Number(shown.value, mantissa + e + exponent)


def count(value: float | None) -> Number:
    """A number of rows or events: `1,234`."""
    if value is None or not float(value).is_integer():
        return number(value)
    return Number(float(value), f"{int(value):,}")


def percent(share: float | None, decimals: int | None = 1) -> Number:
    """A share: 0.312 is `31.2%`. With `decimals=None`, as many as it has: `95%`, `99.9%`."""
    if share is None or not math.isfinite(share):
        return number(share)
    text = working(100 * share, 10).text if decimals is None else f"{100 * share:z.{decimals}f}"
    return Number(float(share), text + "%")


def p_value(p: float | None) -> Number:
    """A p-value in a table: `0.01191` or `< 0.0001`."""
    if p is not None and p < _SMALLEST_P:
        return Number(float(p), f"< {_SMALLEST_P}")
    return number(p)


def p_phrase(p: float | None, style: Callable[[float | None], Number] = p_value) -> Number:
    """A p-value in a sentence, with its letter and sign: `p = 0.01191` or `p < 0.0001`."""
    shown = style(p)
    return Number(shown.value, f"p {shown}" if shown.text.startswith("<") else f"p = {shown}")


def working_p(p: float | None) -> Number:
    """A p-value in the working: six digits however small, and `< 1e-300` instead of 0."""
    if p is not None and p < _UNDERFLOW:
        return Number(float(p), f"< {_UNDERFLOW}")
    return working(p)


def interval(low: float | None, high: float | None, digits: int = RESULT_DIGITS) -> Interval:
    """An interval, with more digits where its limits would otherwise read the same."""
    while True:
        limits = Interval(number(low, digits), number(high, digits))
        if limits.low.text != limits.high.text or low == high or digits >= 12:
            return limits
        digits += 1


def ratio(estimate: float | None, low: float | None, high: float | None) -> tuple[Number, Interval]:
    """As journals give an odds ratio: two decimals, or more to show a limit's side of 1."""
    gaps = [abs(limit - 1) for limit in (low, high) if limit is not None]
    decimals = next((each for each in range(2, 6) if round(min(gaps, default=1), each)), 6)

    def shown(value: float | None) -> Number:
        if value is None or not 0.1 <= value < 1000:
            return number(value, 2)
        return Number(float(value), f"{value:.{decimals}f}")

    return shown(estimate), Interval(shown(low), shown(high))


def _significant(value: float, digits: int) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    if not -4 <= exponent < max(digits, 10):
        return scientific
    # Digits before the point are never replaced by zeros.
    return f"{value:.{max(digits - 1 - exponent, 0)}f}"
