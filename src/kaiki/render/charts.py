"""A Chart as a matplotlib Figure, made without pyplot and without changing any rcParams."""

import io
import math
import threading
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from kaiki.document import Axis, Band, Chart, Intervals, Labels, Line, Points, Reference
from kaiki.document.charts import Shape
from kaiki.render import looks
from kaiki.render.looks import COLOURS, INK, finite
from kaiki.render.words import show
from kaiki.render.wrapping import wrap
from kaiki.text import Language

# matplotlib shares font and layout caches between figures.
_LOCK = threading.RLock()


def to_figure(chart: Chart, lang: Language, *, titled: bool = True) -> Figure:
    with _LOCK:
        height = max(1.7, 0.9 + 0.3 * len(chart.y.categories)) if chart.y.categories else 3.4
        width = 6.4 if chart.y.categories else 4.8
        figure = Figure(figsize=(width, min(height, 40)), facecolor="white")
        axes = figure.add_subplot(box_aspect=1 if chart.square else None)
        if chart.x.log:
            axes.set_xscale("log")
        if chart.y.log:
            axes.set_yscale("log")
        shapes = looks.shapes(chart)
        handles = [_draw(axes, mark) for mark in shapes]
        _scale(axes, chart)
        for mark in chart.marks:  # These need to know where the edges are.
            if isinstance(mark, Intervals):
                _draw_intervals(axes, mark)
            elif isinstance(mark, Labels):
                _draw_labels(axes, mark, lang)
        for place, remark in enumerate(chart.y.remarks):
            beside = axes.get_yaxis_transform()
            axes.text(1.02, place, remark, transform=beside, va="center", **_lettering(9))
        _dress(axes.xaxis, chart.x, axes.get_xlim(), lang)
        _dress(axes.yaxis, chart.y, axes.get_ylim(), lang)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(COLOURS["muted"])
        if titled:
            axes.set_title(show(chart.title, lang), **_lettering(11))
        named = [(h, show(m.label, lang)) for h, m in zip(handles, shapes, strict=True) if m.label]
        foot = _legend(figure, named) if named else 0
        # It measures every text once, where the constrained layout does so twice.
        figure.set_layout_engine("tight", pad=0.5, rect=(0, foot, 1, 1))
        return figure


def to_png(chart: Chart, lang: Language, dpi: int) -> bytes:
    """The chart without its title, which a report sets as the caption."""
    with _LOCK:
        figure, image = to_figure(chart, lang, titled=False), io.BytesIO()
        figure.set_dpi(dpi)
        # savefig would draw everything twice.
        FigureCanvasAgg(figure).print_png(image, pil_kwargs={"compress_level": 3})  # type: ignore[no-untyped-call]
        return image.getvalue()


def _draw(axes: Axes, mark: Shape) -> Any:
    """Draw the mark, and return what stands for it in a legend."""
    colour = COLOURS[mark.tone]
    match mark:
        case Points(x, y):
            size, alpha = looks.dot(mark)
            look: dict[str, Any] = {"ms": size, "alpha": alpha, "mew": 0, "zorder": 3}
            return axes.plot(finite(x), finite(y), "o", color=colour, **look)[0]
        case Line(x, y):
            style = "--" if mark.dashed else "-"
            return axes.plot(finite(x), finite(y), style, color=colour, lw=1.5, zorder=4)[0]
        case Band(x, low, high):
            alpha = looks.shade(mark)
            limits = finite(low), finite(high)
            return axes.fill_between(finite(x), *limits, color=colour, alpha=alpha, lw=0)
        case Reference(axis, at):
            across = axes.axvline if axis == "x" else axes.axhline
            return across(at, color=colour, lw=1, ls="--")
        case Intervals(y, low, high):
            # Only room is made for now: an endless interval needs to know where the edge is.
            ends = np.column_stack([finite([*low, *high]), [*y, *y]])
            axes.update_datalim(ends[ends[:, 0] > 0] if axes.get_xscale() == "log" else ends)
            return axes.plot([], [], color=colour, lw=1.5)[0]


def _draw_intervals(axes: Axes, mark: Intervals) -> None:
    left, right = axes.get_xlim()
    y, low, high = (np.array(values, dtype=float) for values in (mark.y, mark.low, mark.high))
    colour = COLOURS[mark.tone]
    axes.hlines(y, low.clip(left, right), high.clip(left, right), color=colour, lw=1.5)
    for beyond, edge, arrow in ((low < left, left, "<"), (high > right, right, ">")):
        if beyond.any():
            axes.plot(np.full(beyond.sum(), edge), y[beyond], arrow, color=colour, clip_on=False)


def _draw_labels(axes: Axes, mark: Labels, lang: Language) -> None:
    """Each stands on the side of its point that has more room."""
    middle = sum(axes.get_xlim()) / 2
    for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
        offset, side = ((-4, 3), "right") if x > middle else ((4, 3), "left")
        words = looks.shortened(show(text, lang))
        axes.annotate(words, (x, y), offset, textcoords="offset points", ha=side, **_lettering(8))


def _scale(axes: Axes, chart: Chart) -> None:
    axes.autoscale_view()
    columns, rows = len(chart.x.categories), len(chart.y.categories)
    axes.set_xlim((-0.5, columns - 0.5) if columns else chart.x.limits or axes.get_xlim())
    axes.set_ylim((rows - 0.5, -0.5) if rows else chart.y.limits or axes.get_ylim())


def _dress(drawn: MatplotlibAxis, axis: Axis, limits: tuple[float, float], lang: Language) -> None:
    drawn.set_label_text("\n".join(wrap(show(axis.label, lang), 36)), **_lettering(10))
    drawn.set_tick_params(labelsize=9, labelcolor=INK, color=COLOURS["muted"])
    drawn.set_tick_params(labelfontfamily=_fonts())
    if axis.categories:
        names = [show(name, lang) for name in axis.categories]
        names = [looks.shortened(name) for name in names]
        look = _lettering(9)
        if drawn is drawn.axes.xaxis and looks.is_slanted(names):
            look |= {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        drawn.set_ticks(range(len(names)), names, **look)
        return
    drawn.grid(True, color=looks.GRID, lw=0.7)
    drawn.axes.set_axisbelow(True)
    if axis.dates:  # matplotlib counts days from 1970 too
        drawn.set_major_locator(ticker.MaxNLocator(3, integer=True))
        drawn.set_major_formatter(dates.DateFormatter("%Y-%m-%d"))  # type: ignore[no-untyped-call]
        return
    if not axis.log:
        drawn.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
        return
    # Plain figures such as 0.5, 1 and 2, where matplotlib would write powers of ten.
    decades = np.log10(limits[1]) - np.log10(limits[0])
    if decades < 1:
        drawn.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    else:
        drawn.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
    drawn.set_major_formatter("{x:g}")
    drawn.set_minor_locator(ticker.NullLocator())


def _legend(figure: Figure, named: list[tuple[Any, str]]) -> float:
    """At the foot of the figure. Returns the share of the height that it takes."""
    handles, labels = zip(*named, strict=True)
    columns = looks.legend_columns(labels)
    legend = figure.legend(
        handles, labels, loc="lower center", ncols=columns, frameon=False, borderaxespad=0
    )
    for text in legend.get_texts():
        text.update(_lettering(9))
    return (0.06 + 0.21 * math.ceil(len(labels) / columns)) / figure.get_figheight()


def _lettering(size: float) -> dict[str, Any]:
    return {"family": _fonts(), "size": size, "color": INK, "parse_math": False, "usetex": False}


@cache
def _fonts() -> list[str]:
    # Importing matplotlib_fontja would change the font of the user's own plots.
    font = distribution("matplotlib-fontja").locate_file("matplotlib_fontja/fonts/ipaexg.ttf")
    fontManager.addfont(str(font))
    return ["DejaVu Sans", "IPAexGothic"]
