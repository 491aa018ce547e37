import io
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from matplotlib.text import Text
from render.sample_documents import AWKWARD, charts

from kaiki.document import Axis, Chart, Intervals, Points
from kaiki.render.charts import to_figure, to_png


def test_threads_draw_the_same_pictures():
    # A glyph that the fonts lack is a warning, which fails the test.
    with ThreadPoolExecutor(4) as pool:
        images = list(pool.map(lambda chart: to_png(chart, "ja", 40), charts()[:2] * 2))
    assert images[:2] == images[2:]
    assert images[0] != images[1]


def test_names_stay_text():
    marks = [Points([0], [0], r"_$\frac$")]
    chart = Chart(r"$\title$", Axis(r"$\x$"), Axis(categories=[*AWKWARD, "a\0b"]), marks)
    figure = to_figure(chart, "en")
    figure.savefig(io.BytesIO(), dpi=30)
    literal = {text.get_text() for text in figure.findobj(Text) if not text.get_parse_math()}
    assert {*AWKWARD, r"_$\frac$", r"$\title$", r"$\x$", r"a\x00b"} <= literal


def test_an_endless_interval_runs_to_the_edge():
    marks = [Intervals([0, 1], [0, 2], [3, math.inf])]
    (axes,) = to_figure(Chart("", Axis(log=True), Axis(categories=["a", "b"]), marks), "en").axes
    left, right = axes.get_xlim()
    assert 0 < left < 2 < 3 < right
    ends = [list(segment[:, 0]) for segment in axes.collections[0].get_segments()]
    assert ends == [[left, 3], [2, right]]


def test_the_ticks_follow_limits_that_the_user_sets():
    (axes,) = to_figure(Chart("", Axis(log=True), Axis(), [Points([1, 3], [0, 1])]), "en").axes
    axes.set(xlim=(0.4, 30), ylim=(300, 100))
    assert [label.get_text() for label in axes.get_xticklabels()] == [
        "0.5",
        "1",
        "2",
        "5",
        "10",
        "20",
    ]
    assert list(axes.get_yticks()) == [100, 150, 200, 250, 300]


def test_the_users_own_matplotlib_is_left_alone():
    code = """
import sys, matplotlib
from kaiki.document import Axis, Chart
before = list(matplotlib.rcParams["font.family"])
from kaiki.render.charts import to_png
to_png(Chart("", Axis("身長"), Axis(), []), "ja", 30)
print(matplotlib.rcParams["font.family"] == before, "matplotlib.pyplot" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"
