import numpy as np
import pytest
from report.models import NAMES, data, model
from scipy import stats

import kaiki
from kaiki.analysis.diagnostics.points import SAMPLE_SIZE, row_points
from kaiki.document import Band, Intervals, Labels, Line, Points
from kaiki.render.charts import to_png
from kaiki.report.charts import KINDS, chart, charts


def marks(name, kind, shape):
    return [mark for mark in chart(model(name).analysis, kind).marks if isinstance(mark, shape)]


@pytest.mark.parametrize("name", NAMES)
def test_every_model_gets_the_charts_that_it_can_have(name):
    outcome, found = model(name).analysis.fitted.sample.outcome, charts(model(name).analysis, KINDS)
    assert ("scatter" in found) != (outcome.family == "logistic")
    assert ("roc" in found) == (outcome.family == "logistic" and "share" not in name)
    assert ("t" in found) == (name not in ("perfect", "saturated"))


@pytest.mark.parametrize("name", ["simple, dates", "separated", "backward by BIC"])
def test_each_chart_draws_in_japanese(name):
    # A glyph that the fonts lack is a warning, which fails the test.
    for each in charts(model(name).analysis, KINDS).values():
        assert to_png(each, "ja", 30).startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", ["roc", "pie"])
def test_a_chart_that_the_model_lacks_is_refused_with_those_it_has(kind):
    with pytest.raises(kaiki.KaikiError, match=r"scatter.*residuals.*qq"):
        chart(model("simple").analysis, kind)


def test_the_line_and_its_bands_are_the_predictions():
    (line,), (single, mean) = marks("curve", "scatter", Line), marks("curve", "scatter", Band)
    (points,) = marks("curve", "scatter", Points)
    expected = model("curve").predict({"x": line.x})
    np.testing.assert_allclose(line.y, expected["prediction"])
    np.testing.assert_allclose(
        [single.low, mean.high], expected["pred_low", "conf_high"].to_numpy().T
    )
    np.testing.assert_allclose([points.x, points.y], data()["x", "y"].to_numpy().T)


def test_the_forest_plot_has_the_odds_ratios():
    (bars,), table = marks("logistic", "forest", Intervals), model("logistic").coefficients()[1:]
    np.testing.assert_allclose(bars.low, table["odds_ratio_low"])
    np.testing.assert_allclose(bars.high, table["odds_ratio_high"])


def test_the_rejection_region_holds_the_significance_level():
    right, left = marks("hc3", "t", Band)
    assert 2 * stats.t(116).sf(right.x[0]) == pytest.approx(0.01)
    np.testing.assert_allclose(left.high, stats.t(116).pdf(left.x))


def test_long_data_gives_a_bounded_sample_with_its_extremes():
    frame = data(100_000).clone()
    frame[77_777, "y"] = 1000.0
    analysis = kaiki.fit("y ~ x + z", frame).analysis
    points = row_points(analysis.fitted)
    assert abs(len(points.row) - SAMPLE_SIZE) < 40
    assert points.observed.min() == pytest.approx(frame["y"].min())
    (labels,) = (mark for mark in chart(analysis, "influence").marks if isinstance(mark, Labels))
    assert labels.texts == [str(each.row) for each in analysis.diagnostics.influential[:3]]
    assert labels.texts[0] == "77778"
    spilled = row_points(kaiki.fit("y ~ x + z", frame, memory="1MB").analysis.fitted)
    np.testing.assert_array_equal(spilled.row, points.row)
