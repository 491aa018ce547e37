"""A Chart as SVG inside a page.

It is sharp at any size, and takes a few milliseconds where matplotlib takes a good part of a
second to load and draw. The browser sets the text, so the room for it is estimated.
"""

import math
from collections.abc import Iterable, Iterator
from html import escape

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len

from kaiki.document import Band, Chart, Intervals, Labels, Line, Mark, Points, Reference, Words
from kaiki.document.charts import Shape, Values
from kaiki.render import looks
from kaiki.render.looks import COLOURS, SLANT
from kaiki.render.scales import Scale
from kaiki.render.words import show
from kaiki.text import Language

# In pixels, for 12-pixel type.
_WIDTH, _PLOT_HEIGHT, _BAND_WIDTH = 410, 225, 200
_LETTER, _WIDE_LETTER, _LINE, _ROW, _GAP, _KEY = 7, 12, 18, 26, 7, 24


def to_svg(chart: Chart, lang: Language) -> str:
    """Without the title, which a report sets as the caption."""
    drawing = _Drawing(chart, lang)
    marks = sorted(chart.marks, key=lambda mark: not isinstance(mark, Band | Reference))
    parts = [*drawing.axes(), *map(drawing.mark, marks), *drawing.legend()]
    width, height = math.ceil(drawing.width), math.ceil(drawing.height)
    look = {"font_size": 12, "fill": looks.INK, "aria_label": show(chart.title, lang)}
    box = f"0 0 {width} {height}"
    return _tag("svg", "".join(parts), role="img", viewBox=box, width=round(1.15 * width), **look)


class _Drawing:
    def __init__(self, chart: Chart, lang: Language) -> None:
        self.chart, self.lang = chart, lang
        self.x_scale, self.y_scale = Scale.of(chart, "x"), Scale.of(chart, "y")
        self.x_ticks, self.y_ticks = self.x_scale.ticks(lang), self.y_scale.ticks(lang)
        self.keys = [(m, show(m.label, lang)) for m in looks.shapes(chart) if m.label]
        self.columns = looks.legend_columns([label for _, label in self.keys])
        self.slanted = bool(chart.x.categories) and looks.is_slanted([*self.x_ticks.values()])

        widest, rows = _room(self.x_ticks.values()), len(chart.y.categories)
        self.left = _room(self.y_ticks.values()) + _GAP + (_LINE + 4 if chart.y.label else 2)
        if self.slanted:
            self.left = max(self.left, widest * math.cos(math.radians(SLANT)) - _LINE)
        self.top = float(_GAP)
        self.bottom = self.top + (_ROW * rows or _PLOT_HEIGHT)
        if rows:
            self.right = self.left + _BAND_WIDTH
            self.width = self.right + _room(chart.y.remarks) + 2 * _GAP
        else:
            self.right = self.left + _PLOT_HEIGHT if chart.square else _WIDTH - 2 * _GAP
            self.width = _WIDTH
        slope = widest * math.sin(math.radians(SLANT)) if self.slanted else 0
        self.foot = self.bottom + 2 * _LINE + slope
        self.height = self.foot + _LINE * math.ceil(len(self.keys) / self.columns) + _GAP

    def x(self, values: Values) -> NDArray[np.float64]:
        return self.left + (self.right - self.left) * self.x_scale.shares(values)

    def y(self, values: Values) -> NDArray[np.float64]:
        return self.bottom - (self.bottom - self.top) * self.y_scale.shares(values)

    def axes(self) -> Iterator[str]:
        chart, left, top, right, bottom = self.chart, self.left, self.top, self.right, self.bottom
        xs, ys = self.x(list(self.x_ticks)), self.y(list(self.y_ticks))
        grid = [f"M{x:.1f} {top}V{bottom}" for x in xs if not chart.x.categories]
        grid += [f"M{left} {y:.1f}H{right}" for y in ys if not chart.y.categories]
        yield _stroke("".join(grid), looks.GRID, 1)
        yield _stroke(f"M{left} {top}V{bottom}H{right}", COLOURS["muted"], 1)
        for x, label in zip(xs, self.x_ticks.values(), strict=True):
            look = ("end", SLANT) if self.slanted else ("middle", 0)
            yield _text(x, bottom + _LINE - _GAP, label, *look)
        for y, label in zip(ys, self.y_ticks.values(), strict=True):
            yield _text(left - _GAP, y, label, "end")
        for y, remark in zip(ys, chart.y.remarks, strict=False):
            yield _text(right + _GAP, y, remark)
        x_label, y_label = (looks.shortened(show(a.label, self.lang)) for a in (chart.x, chart.y))
        yield _text((left + right) / 2, self.foot - _GAP, x_label, "middle")
        yield _text(_LINE / 2, (top + bottom) / 2, y_label, "middle", 90)

    def mark(self, mark: Mark) -> str:
        match mark:
            case Labels(x, y, texts):
                return "".join(map(self.label, self.x(x), self.y(y), texts))
            case Points(x, y):
                return _dots(mark, self.x(x), self.y(y))
            case Line(x, y):
                return _line(mark, _path(self.x(x), self.y(y)))
            case Band(x, low, high):
                across, edges = self.x(x), np.concatenate([self.y(low), self.y(high)[::-1]])
                return _area(mark, _path(np.concatenate([across, across[::-1]]), edges))
            case Reference("x", at):
                return _line(mark, f"M{self.x([at])[0]:.1f} {self.top}V{self.bottom}")
            case Reference(_, at):
                return _line(mark, f"M{self.left} {self.y([at])[0]:.1f}H{self.right}")
            case Intervals(y, low, high):
                return _line(
                    mark, "".join(map(self.interval, self.y(y), self.x(low), self.x(high)))
                )

    def label(self, x: float, y: float, text: Words) -> str:
        """On the side of its point that has more room."""
        shift, anchor = (-5, "end") if x > (self.left + self.right) / 2 else (5, "start")
        return _text(x + shift, y - _GAP, looks.shortened(show(text, self.lang)), anchor)

    def interval(self, y: float, low: float, high: float) -> str:
        """An end beyond the axis is an arrow."""
        path = f"M{max(low, self.left):.1f} {y:.1f}H{min(high, self.right):.1f}"
        for edge, is_beyond, back in (
            (self.left, low < self.left, 6),
            (self.right, high > self.right, -6),
        ):
            if is_beyond:
                path += f"M{edge + back} {y - 4:.1f}l{-back} 4 {back} 4"
        return path

    def legend(self) -> Iterator[str]:
        pitch = _room(label for _, label in self.keys) + _KEY + 2 * _GAP
        start = max((self.width - pitch * self.columns) / 2, 0)
        for place, (mark, label) in enumerate(self.keys):
            row, column = divmod(place, self.columns)
            x, y = start + column * pitch, self.foot + (row + 0.7) * _LINE
            yield _key(mark, x, y) + _text(x + _KEY, y, label)


def _key(mark: Shape, x: float, y: float) -> str:
    if isinstance(mark, Points):
        return _dots(mark, np.array([x + 9]), np.array([y]))
    if isinstance(mark, Band):
        return _area(mark, f"M{x:.1f} {y - 5:.1f}h18v10h-18")
    return _line(mark, f"M{x:.1f} {y:.1f}h18")


def _dots(mark: Points, x: NDArray[np.float64], y: NDArray[np.float64]) -> str:
    size, opacity = looks.dot(mark)
    circle = f'<circle cx="%.1f" cy="%.1f" r="{0.62 * size:.1f}"/>'
    circles = "".join(circle % point for point in _drawable(x, y))
    return _tag("g", circles, fill=COLOURS[mark.tone], fill_opacity=opacity)


def _line(mark: Line | Reference | Intervals, path: str) -> str:
    if isinstance(mark, Reference) or (isinstance(mark, Line) and mark.dashed):
        return _stroke(path, COLOURS[mark.tone], 1.2, stroke_dasharray="5 3")
    return _stroke(path, COLOURS[mark.tone], 1.8, stroke_linejoin="round")


def _area(mark: Band, path: str) -> str:
    return _tag("path", d=path, fill=COLOURS[mark.tone], fill_opacity=looks.shade(mark))


def _path(x: NDArray[np.float64], y: NDArray[np.float64]) -> str:
    points = _drawable(x, y)
    return "".join(f"{'L' if at else 'M'}{a:.1f} {b:.1f}" for at, (a, b) in enumerate(points))


def _drawable(x: NDArray[np.float64], y: NDArray[np.float64]) -> Iterator[tuple[float, float]]:
    known = np.isfinite(x) & np.isfinite(y)
    return zip(x[known].tolist(), y[known].tolist(), strict=True)


def _stroke(path: str, colour: str, width: float, **look: str) -> str:
    return _tag("path", d=path, fill="none", stroke=colour, stroke_width=width, **look)


def _text(x: float, y: float, text: str, anchor: str = "start", angle: int = 0) -> str:
    """Centred on the height `y`, and turned anticlockwise by `angle`."""
    place = f"translate({x:.1f} {y:.1f})" + (f" rotate({-angle})" if angle else "")
    return _tag("text", escape(text), transform=place, dy=".35em", text_anchor=anchor)


def _tag(name: str, content: str = "", **attributes: object) -> str:
    pairs = (f' {key.replace("_", "-")}="{escape(str(v))}"' for key, v in attributes.items())
    return f"<{name}{''.join(pairs)}>{content}</{name}>"


def _room(texts: Iterable[str]) -> float:
    extra = _WIDE_LETTER - _LETTER
    return max((_LETTER * len(t) + extra * (cell_len(t) - len(t)) for t in texts), default=0)
