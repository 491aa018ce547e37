"""The charts drawn from results alone. Each is None for a model that does not have it."""

import math

import numpy as np
from scipy.special import betaln

from kaiki.analysis.analysis import Analysis
from kaiki.design.coding import INTERCEPT, Design
from kaiki.document import (
    Axis,
    Band,
    Chart,
    Intervals,
    Labels,
    Line,
    Mark,
    Points,
    Reference,
    Words,
    number,
)
from kaiki.numerics.arrays import Floats
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.paper.effects import effect, labelled
from kaiki.text import Sentences, Text

_MOST_INTERVALS = 40
_MOST_STATISTICS = 6
_MOST_STEPS = 25
_FARTHEST = 1e6  # a ratio beyond this runs off the axis, and leaves room for the others
_SHARES = (-0.02, 1.02)


def forest(analysis: Analysis) -> Chart | None:
    every = [row for row in analysis.coefficients if row.name != INTERCEPT]
    if not (rows := [row for row in every if row.conf_low is not None][:_MOST_INTERVALS]):
        return None
    level = words.confidence(analysis.inference.alpha)
    ratio = wording_of(analysis.fitted.family).ratio
    effects = list(map(effect, rows))
    x = np.array([[mid.value, ends.low.value, ends.high.value] for mid, ends in effects], float)
    title = Text("Coefficients with {level} confidence intervals", level=level)
    if ratio:
        x = np.where(x > _FARTHEST, np.inf, np.where(x < 1 / _FARTHEST, 0, x))
        title = Text("{ratios} with {level} confidence intervals", ratios=ratio.plural, level=level)
    places, contrasts = range(len(rows)), _contrasts(analysis.fitted.sample.design)
    marks: list[Mark] = [
        Reference("x", 1 if ratio else 0),
        Intervals(places, x[:, 1], x[:, 2]),
        Points(x[:, 0], places),
    ]
    notes = [Text("An interval that crosses the dashed line is compatible with no effect.")]
    if len(rows) < len(every):
        notes.append(Text("Not every coefficient is drawn; see the table."))
    names = Axis(
        categories=[labelled(contrasts.get(row.name, row.name), row) for row in rows],
        remarks=[f"{mid} {ends}".replace("-", "−") for mid, ends in effects],
    )
    scale = Axis(ratio.heading, log=True) if ratio else Axis(words.ESTIMATE)
    return Chart(title, scale, names, marks, Sentences(*notes))


def _contrasts(design: Design) -> dict[str, Words]:
    """Each column that sets a level against the reference, in words."""
    return {
        column: Text("{name}: {level} vs {base}", name=term.name, level=level, base=levels[0])
        for term in design.terms
        if term.skipped == (1,) and (levels := term.variables[0].levels)
        for column, level in zip(term.column_names, levels[1:], strict=True)
    }


def _diagonal(top: float) -> Line:
    return Line([0, top], [0, top], tone="muted", dashed=True)


def roc(analysis: Analysis) -> Chart | None:
    curve, ranks = analysis.roc, analysis.discrimination
    if curve is None or ranks is None:
        return None
    reading = Text(
        "The area under the curve, AUC = {auc}, is the chance that an event gets a higher "
        "probability than a non-event. The diagonal, 0.5, is guessing.",
        auc=number(ranks.auc, 3),
    )
    return Chart(
        Text("ROC curve"),
        Axis(Text("1 − specificity"), limits=_SHARES),
        Axis(Text("Sensitivity"), limits=_SHARES),
        [_diagonal(1), Line(curve.false_positive_rates, curve.true_positive_rates)],
        reading,
        square=True,
    )


def calibration(analysis: Analysis) -> Chart | None:
    if (test := analysis.hosmer_lemeshow) is None:
        return None
    expected, observed = np.array([[g.expected / g.n, g.observed / g.n] for g in test.groups]).T
    top = min(1.1 * max(expected.max(), observed.max()), 1)  # rare events fill the chart too
    limits = (-0.02 * top, 1.02 * top)
    return Chart(
        Text("Calibration"),
        Axis(Text("Mean predicted probability"), limits=limits),
        Axis(Text("Observed share"), limits=limits),
        [_diagonal(top), Points(expected, observed)],
        Text(
            "Each point is a group of the Hosmer-Lemeshow test. Where the probabilities are right, "
            "it lies near the diagonal."
        ),
        square=True,
    )


def selection_path(analysis: Analysis) -> Chart | None:
    if (selection := analysis.selection) is None:
        return None
    names: list[Words]
    if selection.method == "best":
        standings = [selection.standing, *(each.standing for each in selection.runners_up)]
        names, chosen = [str(place + 1) for place in range(len(standings))], 0
        title, axis = Text("The best model and the runners-up"), Text("Rank")
    else:
        standings = [*(step.before for step in selection.steps), selection.standing]
        moves = [f"{'+' if s.action == 'add' else '−'} {s.term}" for s in selection.steps]
        names, chosen = [Text("Start"), *moves], -1
        title, axis = Text("Selection path"), Text("Step")
    measure: Words = words.CRITERIA[selection.criterion]
    if selection.criterion == "p":
        measure = wording_of(analysis.fitted.family).deviance
    values = [each.deviance if each.value is None else each.value for each in standings]
    places = list(range(len(values)))
    marks: list[Mark] = [
        Line(places, values),
        Points(np.delete(places, chosen), np.delete(values, chosen)),
        Points([places[chosen]], [values[chosen]], Text("The chosen model"), "accent"),
    ]
    steps = Axis(axis, categories=names if len(names) <= _MOST_STEPS else ())
    return Chart(title, steps, Axis(measure), marks)


def rejection_region(analysis: Analysis) -> Chart | None:
    inference = analysis.inference
    tested = [row for row in analysis.coefficients if row.statistic is not None]
    rows = ([row for row in tested if row.name != INTERCEPT] or tested)[:_MOST_STATISTICS]
    if not rows or (critical := inference.critical_value) is None:
        return None
    statistics = np.array([row.statistic for row in rows])
    edge = max(1.6 * critical, min(1.15 * np.abs(statistics).max(), 3 * critical))
    grid, tail = np.linspace(-edge, edge, 401), np.linspace(critical, edge, 80)
    curve, under = _density(grid, inference.df), _density(tail, inference.df)
    letter = "z" if inference.df is None else "t"
    region = Text(
        "Rejection region at {level}: |{letter}| > {value}",
        level=words.level(inference.alpha),
        letter=letter,
        value=number(critical),
    )
    x = statistics.clip(-0.98 * edge, 0.98 * edge)
    # Stacked above the curve, so that their labels keep clear of it and of each other.
    y = _density(x, inference.df).max() + curve.max() * (0.2 + 0.13 * np.arange(len(x))[::-1])
    labels = [
        Text("{name}: {value}", name=words.coefficient_name(row.name), value=number(row.statistic))
        for row in rows
    ]
    marks: list[Mark] = [
        Band(tail, 0 * tail, under, region, "accent"),
        Band(-tail, 0 * tail, under, tone="accent"),
        Line(grid, curve),
        *(
            Line([at, at], [0, top], tone="muted", dashed=True)
            for at, top in zip(x, y, strict=True)
        ),
        Points(x, y, tone="muted"),
        Labels(x, y, labels),
    ]
    title = Text("The standard normal distribution")
    if inference.df is not None:
        title = Text("The t distribution (df = {df:,})", df=inference.df)
    reading = Text(
        "This is how {letter} would vary if the coefficient were 0. A value in the shaded tails, "
        "or beyond the edge, is significant.",
        letter=letter,
    )
    height = Axis(Text("Density"), limits=(0, 1.1 * max(curve.max(), y.max())))
    return Chart(title, Axis(letter, limits=(-edge, edge)), height, marks, reading)


def _density(x: Floats, df: int | None) -> Floats:
    if df is None:
        return np.asarray(np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi))
    log_shape = -(df + 1) / 2 * np.log1p(x**2 / df)
    return np.asarray(np.exp(log_shape - betaln(0.5, df / 2)) / math.sqrt(df))
