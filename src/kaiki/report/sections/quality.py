"""How well the model fits."""

from typing import Any

from kaiki.analysis.diagnostics.diagnostics import LARGE_MISPLACED
from kaiki.analysis.diagnostics.discrimination import Classification
from kaiki.analysis.diagnostics.hosmer_lemeshow import HosmerLemeshow
from kaiki.analysis.overview import Overview
from kaiki.document import (
    Block,
    Cell,
    Facts,
    Number,
    Table,
    count,
    interval,
    number,
    p_phrase,
    percent,
    working,
)
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.families.wording import known
from kaiki.text import Sentences, Text

_MOST_GROUPS = 20


def measures_row(results: Overview[Any, Any]) -> Table:
    """The main measures, side by side."""
    labels, values = zip(*wording_of(results.outcome).main_measures(results.model), strict=True)
    return Table(labels, [values], Text("Goodness of fit"))


def measures_table(results: Overview[Any, Any]) -> Table:
    wording, summary = wording_of(results.outcome), results.model
    rows = [
        *wording.main_measures(summary),
        *wording.further_measures(summary, results.inference.alpha),
        *known((Text("Log-likelihood"), summary.log_likelihood)),
        (Text("Residual df"), count(summary.df_residual)),
    ]
    return Table([Text("Measure"), Text("Value")], rows, Text("Measures of fit"))


def hosmer_lemeshow_table(test: HosmerLemeshow, alpha: float, brief: bool) -> Table:
    header = [Text("Group"), Text("Predicted probability"), Text("Cases")]
    header += [Text("Observed events"), Text("Expected events"), Text("Part of χ²")]
    rows: list[list[Cell]] = [
        [
            count(place),
            interval(group.low, group.high),
            count(group.n),
            count(group.observed),
            number(group.expected) if group.expected < 1000 else _thousands(group.expected),
            number(group.contribution),
        ]
        for place, group in enumerate(test.groups, 1)
    ]
    if brief:
        header, rows = header[:-1], [row[:-1] for row in rows[:_MOST_GROUPS]]
    figures = {"statistic": number(test.statistic), "df": test.df, "p": p_phrase(test.p_value)}
    if test.p_value < alpha:
        verdict = Text(
            "The null hypothesis that the model fits is rejected at the {level} level.",
            level=words.level(alpha),
        )
        if test.misplaced <= LARGE_MISPLACED:
            slight = Text("But the gaps are small, and with many cases even slight ones are found.")
            verdict = Sentences(verdict, slight)
    else:
        verdict = Text("The test finds no evidence of poor fit, which does not prove a good one.")
    caption = Text("Hosmer-Lemeshow test: χ² = {statistic}, df = {df}, {p}", **figures)
    return Table(header, rows, caption, [verdict, *words.not_shown(len(test.groups) - len(rows))])


def _thousands(value: float) -> Number:
    return Number(value, f"{value:,.0f}")


def classification_blocks(table: Classification) -> list[Block]:
    rates = [
        (Text("Sensitivity"), table.sensitivity),
        (Text("Specificity"), table.specificity),
        (Text("Accuracy"), table.accuracy),
        (Text("Positive predictive value"), table.positive_predictive_value),
        (Text("Negative predictive value"), table.negative_predictive_value),
    ]
    counts = Table(
        [Text("Observed"), Text("Predicted event"), Text("Predicted non-event")],
        [
            [Text("Event"), count(table.true_positive), count(table.false_negative)],
            [Text("Non-event"), count(table.false_positive), count(table.true_negative)],
        ],
        Text("Classification at the cut-off {cutoff}", cutoff=working(table.cutoff)),
    )
    return [counts, Facts([(label, percent(rate)) for label, rate in rates])]
