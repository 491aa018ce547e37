"""Charts, described by what they show.

Coordinates are sequences or NumPy arrays. Every point is drawn, so thin long data first: a few
thousand points are plenty. Keep marks within an axis's `limits`.
A mark with a `label` appears in the legend.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from kaiki.text import Text

Values = Collection[float]
Tone = Literal["main", "accent", "muted"]


class Axis(Struct, frozen=True):
    """With `categories`, the positions 0, 1, ... carry those names; on y they run downward.

    `remarks` stand opposite the categories of the y axis, as the figures of a forest plot do.
    """

    label: Text | str = ""
    log: bool = False
    limits: tuple[float, float] | None = None
    categories: Sequence[Text | str] = ()
    remarks: Sequence[str] = ()
    dates: bool = False  # the values are days since 1970-01-01


class Points(Struct, frozen=True):
    x: Values
    y: Values
    label: Text | str = ""
    tone: Tone = "main"


class Line(Struct, frozen=True):
    x: Values
    y: Values
    label: Text | str = ""
    tone: Tone = "main"
    dashed: bool = False


class Band(Struct, frozen=True):
    """The area between two curves: a confidence band, or with `low` all 0 a rejection region."""

    x: Values
    low: Values
    high: Values
    label: Text | str = ""
    tone: Tone = "main"


class Intervals(Struct, frozen=True):
    """Horizontal intervals at heights `y`. One with an infinite limit runs to the edge."""

    y: Values
    low: Values
    high: Values
    label: Text | str = ""
    tone: Tone = "main"


class Reference(Struct, frozen=True):
    """A dashed line right across the chart, where the x or the y axis has the value `at`."""

    axis: Literal["x", "y"]
    at: float
    label: Text | str = ""
    tone: Tone = "muted"


class Labels(Struct, frozen=True):
    """Words beside points, such as the numbers of influential rows."""

    x: Values
    y: Values
    texts: Sequence[Text | str]


Shape = Points | Line | Band | Intervals | Reference
Mark = Shape | Labels


class Chart(Struct, frozen=True):
    """Marks, drawn in order. `caption` says how to read them. `square` suits a ROC curve."""

    title: Text | str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    caption: Text | str = ""
    square: bool = False
