"""A coefficient as a paper gives it, in its table and in its forest plot alike."""

import math

from kaiki.document import Interval, Number, Words, interval, number, ratio, working
from kaiki.families.records import Coefficient, RatioCoefficient
from kaiki.text import Text

DIGITS = 3
_SMALLEST_P = 0.001


def effect(row: Coefficient) -> tuple[Number, Interval]:
    """The ratio, or else the coefficient, and its interval."""
    if not isinstance(row, RatioCoefficient):
        return number(row.estimate, DIGITS), interval(row.conf_low, row.conf_high, DIGITS)
    estimate, low, high = row.ratios
    overflowed = high is None and low is not None
    return ratio(estimate, low, math.inf if overflowed else high)


def paper_p(p: float | None) -> Number:
    if p is None:
        return number(None)
    return Number(p, f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.3f}")


def labelled(name: Words, row: Coefficient | None) -> Words:
    if isinstance(row, RatioCoefficient) and row.unit != 1:
        return Text("{name} (per {unit})", name=name, unit=working(row.unit))
    return name
