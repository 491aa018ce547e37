"""A form in an HTML report that predicts as the reader types. Other formats leave it out.

Its arithmetic is data, never code. An Expression is one of

    2.5                                a constant
    ("input", "age")                   what was typed or chosen for that input
    ("+", a, b)                        also "-", "*", "/" and "^"
    ("log", a)                         also "neg", "log2", "log10", "sqrt", "exp" and "abs"
    ("is", a, "white")                 1 where `a` equals the level (a string or a number), else 0
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from kaiki.text import Text

Level = str | float
Expression: TypeAlias = "float | tuple[str | Expression, ...]"


class NumberInput(Struct, frozen=True):
    """Starts at `value`. Outside `low` to `high`, the fitted range, the prediction gets a note."""

    name: str
    value: float
    low: float | None = None
    high: float | None = None
    is_date: bool = False  # the numbers are days since 1970-01-01


class ChoiceInput(Struct, frozen=True):
    """Starts at the first level. Levels that are numbers can also be used in arithmetic."""

    name: str
    levels: Sequence[Level]


class DesignColumn(Struct, frozen=True):
    """The product of `factors` (none for the intercept), which adds to the linear predictor
    `coefficient * (product - shift)`."""

    factors: Sequence[Expression]
    coefficient: float
    shift: float = 0.0


class Calculator(Struct, frozen=True):
    """With `row` the columns less their shifts, the linear predictor has variance |rootᵀ row|².

    Every number must be finite.

    label: what is predicted, such as "Predicted probability of low = 1".
    root: one row for each column; None where the covariance is unknown, so no intervals.
    critical_value, confidence: the multiplier of a standard error, and its level, such as 0.95.
    residual_variance: gives a prediction interval too.
    null_directions: vectors as long as `row`. A row not orthogonal to each is not estimable.
    relations: the same, but a row that is not orthogonal gets a prediction with a note.
    confined: vectors on the scale of a standard error. A row that one moves gets no interval.
    offset: added to the linear predictor.
    known_levels: (expression, levels) for each factor computed from typed numbers. Any other
        value gets no prediction, where it would otherwise pass for the reference level.
    """

    label: Text | str
    inputs: Sequence[NumberInput | ChoiceInput]
    columns: Sequence[DesignColumn]
    link: Literal["identity", "logit", "log"] = "identity"
    root: Sequence[Sequence[float]] | None = None
    critical_value: float | None = None
    confidence: float = 0.95
    residual_variance: float | None = None
    null_directions: Sequence[Sequence[float]] = ()
    relations: Sequence[Sequence[float]] = ()
    offset: Expression = 0.0
    confined: Sequence[Sequence[float]] = ()
    known_levels: Sequence[tuple[Expression, Sequence[Level]]] = ()
