"""How a chart looks, whether matplotlib or a browser draws it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, set_cell_size

from kaiki.document import Band, Chart, Labels, Points
from kaiki.document.charts import Shape, Values

# Blue and vermilion stay distinct in colour blindness and in grey print.
COLOURS = {"main": "#1f5f99", "accent": "#d55e00", "muted": "#7a8591"}
INK = "#1f2933"
GRID = "#e8ecf0"
SLANT = 40  # degrees, for categories that would collide


def shapes(chart: Chart) -> list[Shape]:
    return [mark for mark in chart.marks if not isinstance(mark, Labels)]


def dot(mark: Points) -> tuple[float, float]:
    """The diameter in points, and the opacity: the more dots, the finer."""
    return (5.5, 0.9) if len(mark.x) <= 50 else (4, 0.6) if len(mark.x) <= 500 else (2.5, 0.35)


def shade(mark: Band) -> float:
    return {"accent": 0.4, "main": 0.26, "muted": 0.16}[mark.tone]


def is_slanted(names: Sequence[str]) -> bool:
    """Whether the categories of the x axis would collide if they were set level."""
    return len(names) * max(map(cell_len, names), default=0) > 36


def legend_columns(labels: Sequence[str]) -> int:
    return 2 if len(labels) > 1 and max(map(cell_len, labels)) < 28 else 1


def shortened(name: str) -> str:
    """A long name would leave no room for the plot. Its end stays, for that is where a level is."""
    if cell_len(name) <= 32:
        return name
    return f"{set_cell_size(name, 18).rstrip()}…{set_cell_size(name[::-1], 13).rstrip()[::-1]}"


def finite(values: Values) -> NDArray[np.float64]:
    array = np.array(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)
