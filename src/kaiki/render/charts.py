"""A Chart as a matplotlib Figure, made without pyplot and without changing any rcParams."""

import io
import math
import threading
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from kaiki.document import Band, Chart, Intervals, Labels, Line, Points, Reference
from kaiki.document.charts import Shape
from kaiki.render import looks
from kaiki.render.looks import COLOURS, INK, finite
from kaiki.render.scales import Scale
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
        x_scale, y_scale = Scale.of(chart, "x"), Scale.of(chart, "y")
        axes.set(xscale="log" if chart.x.log else "linear", xlim=x_scale.limits)
        axes.set(yscale="log" if chart.y.log else "linear", ylim=y_scale.limits)
        _dress(axes.xaxis, x_scale, lang)
        _dress(axes.yaxis, y_scale, lang)
        named = [(_draw(axes, mark), show(mark.label, lang)) for mark in looks.shapes(chart)]
        for mark in chart.marks:
            if isinstance(mark, Labels):
                _draw_labels(axes, mark, lang)
        for place, remark in enumerate(chart.y.remarks):
            beside = axes.get_yaxis_transform()
            axes.text(1.02, place, remark, transform=beside, va="center", **_lettering(9))
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(COLOURS["muted"])
        if titled:
            axes.set_title(show(chart.title, lang), **_lettering(11))
        foot = _legend(figure, [(handle, label) for handle, label in named if label])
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
        case Intervals():
            left, right = axes.get_xlim()
            y, low, high = (np.array(each, float) for each in (mark.y, mark.low, mark.high))
            for beyond, edge, arrow in ((low < left, left, "<"), (high > right, right, ">")):
                if beyond.any():
                    axes.plot([edge] * beyond.sum(), y[beyond], arrow, color=colour, clip_on=False)
            ends = low.clip(left, right), high.clip(left, right)
            return axes.hlines(y, *ends, color=colour, lw=1.5)


def _draw_labels(axes: Axes, mark: Labels, lang: Language) -> None:
    """Each stands on the side of its point that has more room."""
    middle = sum(axes.get_xlim()) / 2
    for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
        offset, side = ((-4, 3), "right") if x > middle else ((4, 3), "left")
        words = looks.shortened(show(text, lang))
        axes.annotate(words, (x, y), offset, textcoords="offset points", ha=side, **_lettering(8))


def _dress(drawn: MatplotlibAxis, scale: Scale, lang: Language) -> None:
    drawn.set_label_text("\n".join(wrap(show(scale.axis.label, lang), 36)), **_lettering(10))
    drawn.set_tick_params(labelsize=9, labelcolor=INK, color=COLOURS["muted"])
    drawn.set_tick_params(labelfontfamily=_fonts())
    if scale.axis.categories:
        names, look = list(scale.ticks(lang).values()), _lettering(9)
        if drawn is drawn.axes.xaxis and looks.is_slanted(names):
            look |= {"rotation": looks.SLANT, "ha": "right", "rotation_mode": "anchor"}
        drawn.set_ticks(range(len(names)), names, **look)
        return
    drawn.grid(True, color=looks.GRID, lw=0.7)
    drawn.axes.set_axisbelow(True)
    drawn.set_major_locator(_Ticks(scale))
    if scale.axis.log or scale.axis.dates:  # matplotlib would write powers of ten, or days
        drawn.set_major_formatter(lambda value, _: scale.label(value))
    drawn.set_minor_locator(ticker.NullLocator())


class _Ticks(ticker.Locator):
    """Those of a page's chart, which follow the limits if the user changes them."""

    def __init__(self, scale: Scale) -> None:
        self._axis = scale.axis

    def __call__(self) -> list[float]:
        assert self.axis
        return Scale.between(self._axis, sorted(self.axis.get_view_interval())).round_values()


def _legend(figure: Figure, named: list[tuple[Any, str]]) -> float:
    """At the foot of the figure. Returns the share of the height that it takes."""
    if not named:
        return 0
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
