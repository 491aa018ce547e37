"""The charts with a point for each row. Each is None for a model that does not have it."""

import numpy as np

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.points import SAMPLE_SIZE, RowPoints, only_predictor, row_points
from kaiki.analysis.prediction.prediction import PredictedValues
from kaiki.caching import cached_property
from kaiki.data.table import Numbers, Table, row_place
from kaiki.document import Axis, Band, Chart, Labels, Line, Mark, Points, Reference
from kaiki.numerics.arrays import Floats
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.text import Sentences, Text

_GRID = 120
_LABELLED = 3
_OBSERVED = Text("Observed value")
_STANDARDIZED = Text("Standardised residual")
_PREDICTED = Text("Predicted value")


class Plotted:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.wording = analysis, wording_of(analysis.fitted.family)

    @cached_property
    def points(self) -> RowPoints:
        return row_points(self.analysis.fitted)

    @property
    def has_residuals(self) -> bool:
        fitted = self.analysis.fitted
        return fitted.dispersion is not None and fitted.df_residual > 0 and fitted.fit.rank > 0

    def caption(self, reading: Text, extremes: bool = True) -> Text:
        """How to read a chart, and which rows it shows if not all."""
        n = self.analysis.fitted.sample.rows.used
        if n <= SAMPLE_SIZE:
            return reading
        sizes = {"shown": SAMPLE_SIZE, "n": n}
        if extremes:
            note = Text("About {shown:,} of the {n:,} rows are shown, with the extremes.", **sizes)
        else:
            note = Text("About {shown:,} of the {n:,} rows are shown.", **sizes)
        return Sentences(reading, note)


def _curve(analysis: Analysis, name: str) -> tuple[Axis, Floats, PredictedValues]:
    limits = analysis.estimates.ranges[name]
    grid = np.linspace(limits.low, limits.high, _GRID)
    found = analysis.estimates.predict(Table({name: Numbers(grid)}, _GRID, row_place))
    return Axis(name, dates=limits.is_date), grid, found


def _bands(analysis: Analysis, grid: Floats, found: PredictedValues) -> list[Mark]:
    level = words.confidence(analysis.fitted.options.alpha)
    single = Text("{level} prediction interval", level=level)
    mean = Text("{level} confidence interval", level=level)
    bands = [
        Band(grid, found.pred_low, found.pred_high, single, "muted"),
        Band(grid, found.conf_low, found.conf_high, mean),
    ]
    return [band for band in bands if np.isfinite(np.asarray(band.low)).any()]


def scatter(plotted: Plotted) -> Chart | None:
    analysis, sample = plotted.analysis, plotted.analysis.fitted.sample
    if "scatter" not in plotted.wording.row_charts or not analysis.fitted.fit.rank:
        return None
    points, outcome = plotted.points, Axis(sample.outcome.name)
    if name := only_predictor(sample.design):
        axis, grid, found = _curve(analysis, name)
        marks: list[Mark] = [
            *_bands(analysis, grid, found),
            Points(points.x, points.observed, _OBSERVED),
            Line(grid, found.prediction, _PREDICTED, "accent"),
        ]
        reading = Text("The line is the model's prediction at each value of the predictor.")
        return Chart(
            Text("The data and the fitted line"), axis, outcome, marks, plotted.caption(reading)
        )
    ends = [points.fitted.min(), points.fitted.max()]
    marks = [Points(points.fitted, points.observed), Line(ends, ends, tone="accent")]
    reading = Text("The nearer a point is to the line, the better its row is predicted.")
    title = Text("Observed against predicted")
    return Chart(title, Axis(_PREDICTED), outcome, marks, plotted.caption(reading))


def probability_curve(plotted: Plotted) -> Chart | None:
    analysis, sample = plotted.analysis, plotted.analysis.fitted.sample
    has_terms = sample.design.terms and analysis.fitted.fit.rank
    if "probability" not in plotted.wording.row_charts or not has_terms:
        return None
    points, marks = plotted.points, []
    if name := only_predictor(sample.design):
        axis, grid, found = _curve(analysis, name)
        curve, marks = found.prediction, _bands(analysis, grid, found)
    else:
        finite = points.x[np.isfinite(points.x)]
        grid = np.linspace(finite.min(initial=-3), finite.max(initial=3), _GRID)
        axis, curve = (
            Axis(Text("Linear predictor (log odds)")),
            analysis.fitted.family.link.mean(grid),
        )
    marks += [
        Points(points.x, points.observed, _OBSERVED),
        Line(grid, curve, Text("Predicted probability"), "accent"),
    ]
    if sample.outcome.event is None:
        reading = Text("Each point is the share observed in a row.")
    else:
        reading = Text(
            "Rows with {name} = {event} are drawn at 1, and the others at 0.",
            name=sample.outcome.name,
            event=sample.outcome.event,
        )
    height = Axis(Text("Probability"), limits=(-0.05, 1.05))
    return Chart(Text("Probability curve"), axis, height, marks, plotted.caption(reading))


def residuals(plotted: Plotted) -> Chart | None:
    if not plotted.has_residuals:
        return None
    points = plotted.points
    x, y, reading = plotted.wording.residual_chart(plotted.analysis.fitted)
    marks: list[Mark] = [Reference("y", 0), Points(points.fitted, points.residual)]
    return Chart(Text("Residuals"), Axis(x), Axis(y), marks, plotted.caption(reading))


def normal_quantiles(plotted: Plotted) -> Chart | None:
    if "qq" not in plotted.wording.row_charts or not plotted.has_residuals:
        return None
    expected, observed = plotted.points.quantiles
    ends = [expected.min(initial=-1), expected.max(initial=1)]
    marks: list[Mark] = [Line(ends, ends, tone="muted", dashed=True), Points(expected, observed)]
    reading = Text("Residuals that are normally distributed lie near the line.")
    axes = Axis(Text("Normal quantile")), Axis(_STANDARDIZED)
    return Chart(Text("Normal Q-Q plot"), *axes, marks, plotted.caption(reading, extremes=False))


def _numbers(points: RowPoints, rows: list[int]) -> Labels:
    """Points so near each other that their numbers would overlap share a label, left to right."""
    x, y = points.leverage, points.standardized
    across, up = (np.ptp(each[np.isfinite(each)]) if rows else 0 for each in (x, y))
    groups: dict[int, list[int]] = {}
    for at in rows:
        near = (
            other
            for other in groups
            if abs(x[at] - x[other]) <= across / 7 and abs(y[at] - y[other]) <= up / 14
        )
        groups.setdefault(next(near, at), []).append(at)
    ordered = (sorted(each, key=lambda at: (x[at], at)) for each in groups.values())
    texts = [", ".join(f"{points.row[at]:.0f}" for at in each) for each in ordered]
    return Labels(x[list(groups)], y[list(groups)], texts)


def influence(plotted: Plotted) -> Chart | None:
    if not plotted.has_residuals:
        return None
    points = plotted.points
    top = np.argsort(-points.cooks_distance, kind="stable")[:_LABELLED]
    top = top[np.isfinite(points.cooks_distance[top])]
    x, y = points.leverage, points.standardized
    marks: list[Mark] = [
        Reference("y", 0),
        Points(x, y),
        Points(x[top], y[top], tone="accent"),
        _numbers(points, top.tolist()),
    ]
    reading = Text(
        "The numbered rows have the largest Cook's distances: leaving one out would move the "
        "estimates most."
    )
    axes = Axis(Text("Leverage")), Axis(_STANDARDIZED)
    return Chart(Text("Influential rows"), *axes, marks, plotted.caption(reading))
