"""An axis of a chart: its range, its ticks, and where a value falls on it."""

import math
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kaiki.document import Axis, Band, Chart, Intervals, Line, Points, Reference, working
from kaiki.document.charts import Shape, Values
from kaiki.render.looks import shapes, shortened
from kaiki.render.words import show, show_date
from kaiki.text import Language

_MARGIN = 0.05
_ROOM = 46  # letters of tick labels along the x axis


class Scale(Struct, frozen=True):
    """`low` and `high` are logarithms on a log axis."""

    axis: Axis
    low: float
    high: float

    @staticmethod
    def of(chart: Chart, which: Literal["x", "y"]) -> "Scale":
        axis = chart.x if which == "x" else chart.y
        if axis.categories:
            ends = -0.5, len(axis.categories) - 0.5
            return Scale(axis, *(ends if which == "x" else ends[::-1]))
        if axis.limits:
            return Scale.between(axis, axis.limits)
        covered = [values for mark in shapes(chart) for values in _covered(mark, which)]
        values = np.concatenate([[], *(_straightened(axis, each) for each in covered)])
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        # Values that differ only by rounding are one value.
        size = max(abs(low), abs(high))
        margin = _MARGIN * (high - low if high - low > 1e-13 * size else size or 1)
        return Scale(axis, low - margin, high + margin)

    @staticmethod
    def between(axis: Axis, limits: Values) -> "Scale":
        return Scale(axis, *_straightened(axis, limits).tolist())

    @property
    def limits(self) -> tuple[float, float]:
        return (10**self.low, 10**self.high) if self.axis.log else (self.low, self.high)

    def shares(self, values: Values) -> NDArray[np.float64]:
        """From 0 at the start of the axis to 1 at its end."""
        return (_straightened(self.axis, values) - self.low) / (self.high - self.low)

    def ticks(self, lang: Language) -> dict[float, str]:
        if self.axis.categories:
            names = (shortened(show(name, lang)) for name in self.axis.categories)
            return dict(enumerate(names))
        return {value: self.label(value) for value in self.round_values()}

    def round_values(self) -> list[float]:
        """As many as there is room to label."""
        for most in range(7, 1, -1):
            values = self._round_values(most)
            if sum(len(self.label(value)) + 2 for value in values) <= _ROOM:
                break
        return values

    def _round_values(self, most: int) -> list[float]:
        if not self.axis.log:
            return _steps(self.low, self.high, most, whole=self.axis.dates)
        if self.high - self.low < 1:
            return _steps(*self.limits, most, whole=False)
        if self.high - self.low >= 3:
            return [10**power for power in _steps(self.low, self.high, most, whole=True)]
        powers = range(math.floor(self.low), math.ceil(self.high))
        values = (digit * 10.0**power for power in powers for digit in (1, 2, 5))
        return [value for value in values if self.low <= math.log10(value) <= self.high]

    def label(self, value: float) -> str:
        if self.axis.dates:
            return show_date(value)
        is_small = 1e-6 <= abs(value) < 1e-4  # among ticks such as 0.0001, 5e-05 would jar
        text = f"{value:.9f}".rstrip("0") if is_small else working(value, 12).text
        return text.replace("-", "−")


def _steps(low: float, high: float, most: int, *, whole: bool) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, in at most `most` steps."""
    least = max((high - low) / most, whole)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)
    return [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _straightened(axis: Axis, values: Values) -> NDArray[np.float64]:
    array = np.array(values, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log10(array) if axis.log else array


def _covered(mark: Shape, which: str) -> list[Values]:
    match mark:
        case Points(x, y) | Line(x, y):
            return [x if which == "x" else y]
        case Band(x, low, high):
            return [x] if which == "x" else [low, high]
        case Intervals(y, low, high):
            return [low, high] if which == "x" else [y]
        case Reference(axis, at):
            return [[at]] if axis == which else []
