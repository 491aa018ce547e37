"""A coefficient as a paper gives it, in its table and in its forest plot alike."""

import math

from kaiki.analysis.coefficients import Coefficient, LogisticCoefficient
from kaiki.document import Interval, Number, Words, interval, number, ratio, working
from kaiki.text import Text

DIGITS = 3


def effect(row: Coefficient) -> tuple[Number, Interval]:
    """The odds ratio, or a linear model's coefficient, and its interval."""
    if not isinstance(row, LogisticCoefficient):
        return number(row.estimate, DIGITS), interval(row.conf_low, row.conf_high, DIGITS)
    low, high = row.odds_ratio_low, row.odds_ratio_high
    overflowed = high is None and low is not None
    return ratio(row.odds_ratio, low, math.inf if overflowed else high)


def labelled(name: Words, row: Coefficient | None) -> Words:
    if isinstance(row, LogisticCoefficient) and row.per != 1:
        return Text("{name} (per {unit})", name=name, unit=working(row.per))
    return name
