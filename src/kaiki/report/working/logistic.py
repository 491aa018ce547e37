"""From the linear predictor to the likelihood, the deviances and the Hosmer-Lemeshow test."""

import numpy as np
from scipy.special import log_expit

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.hosmer_lemeshow import HosmerLemeshow
from kaiki.analysis.summary import LogisticSummary
from kaiki.analysis.sums import FirstRows, first_rows
from kaiki.design.outcome import Kind
from kaiki.document import (
    GAP,
    Block,
    Cell,
    Paragraph,
    Row,
    Section,
    Symbol,
    Table,
    Words,
    count,
    log,
    working,
)
from kaiki.report import words
from kaiki.report.sections.model import predicted
from kaiki.report.working import significance
from kaiki.report.working.coefficients import (
    Worked,
    coefficient_tests,
    estimated,
    odds_ratios,
    standard_errors,
)
from kaiki.report.working.columns import coding_notes, weight_column, weight_note, weights
from kaiki.report.working.likelihood import criteria
from kaiki.report.working.lines import ALL_ROWS, Column, line, rows_table
from kaiki.report.working.prediction import linear_predictor, probability_line
from kaiki.text import Text


def logistic_working(analysis: Analysis) -> list[Block]:
    fitted, summary, every = analysis.fitted, analysis.summary, estimated(analysis)
    assert isinstance(summary, LogisticSummary)
    rows = first_rows(fitted, ALL_ROWS)
    blocks = [
        _probability(fitted, rows, every),
        *odds_ratios(every),
        _log_likelihood(fitted, rows),
        _deviances(fitted, summary),
        *significance.whole_model(analysis, Symbol("D", summary.null_deviance, "null")),
        *significance.each_term(analysis),
    ]
    if fitted.covariance.root is not None and every:
        blocks.append(Section(Text("Standard errors"), standard_errors(analysis, every)))
    blocks += coefficient_tests(analysis.inference, every)
    if calibration := analysis.hosmer_lemeshow:
        blocks.append(_hosmer_lemeshow(calibration, fitted.options.alpha))
    return [*blocks, *criteria(analysis)]


def _probability(fitted: Fitted, rows: FirstRows, every: list[Worked]) -> Section:
    model = Text(
        "P is the {predicted}. Its log odds, ln(P / (1 − P)), are the linear predictor η: the sum "
        "of each coefficient times its column.",
        predicted=predicted(fitted.sample.outcome),
    )
    blocks: list[Block] = [Paragraph(words.sentences(model, *coding_notes(fitted)))]
    first, eta = Text("For row {row}:", row=int(rows.number[0])), float(rows.linear_predictor[0])
    if fitted.fit.separation:
        limits = Text(
            "Because of separation, some coefficients have no finite estimate. In the rows that "
            "they predict perfectly, η is infinite and P is exactly 0 or 1; the figures below are "
            "those limits."
        )
        blocks.append(Paragraph(limits))
        if len(finite := np.flatnonzero(np.isfinite(rows.linear_predictor))):
            at = finite[0]
            first = Text("For row {row}:", row=int(rows.number[at]))
            blocks.append(probability_line(rows.linear_predictor[at], rows.fitted[at], first))
    else:
        terms = [each.times(rows.columns[0]) for each in every]
        blocks.append(line(Symbol("η"), linear_predictor(terms), eta, first))
        blocks.append(probability_line(eta, rows.fitted[0]))
    return Section(Text("From the linear predictor to a probability"), blocks)


def _own_likelihood(fitted: Fitted, deviance: float) -> float:
    """Without the binomial coefficients, which no model changes."""
    return -deviance / 2 - fitted.sample.saturated_loss


def _log_likelihood(fitted: Fitted, rows: FirstRows) -> Section:
    y, eta, total = (
        rows.observed,
        rows.linear_predictor,
        _own_likelihood(fitted, fitted.fit.deviance),
    )
    # A separated row's impossible outcome has the share 0, and adds nothing.
    each = y * log_expit(np.where(y > 0, eta, 0)) + (1 - y) * log_expit(np.where(y < 1, -eta, 0))
    part = "y ln(P) + (1 − y) ln(1 − P)"
    columns: list[Column] = [
        *weight_column(fitted, rows),
        ("y", y, None),
        ("η", eta, None),
        ("P", rows.fitted, None),
        (f"w({part})" if weights(fitted) else part, rows.weights * each, total),
    ]
    if fitted.sample.outcome.kind is Kind.BINARY:
        meaning = Text(
            "With y = 1 for an event and 0 otherwise, each row adds the logarithm of the "
            "probability that the model gives to what happened."
        )
    elif fitted.counts_trials:
        meaning = Text(
            "With y the share of events in a row, each trial adds the logarithm of the probability "
            "that the model gives to what happened. The binomial coefficients, which are the same "
            "for every model, are left out here; the reported log-likelihood includes them."
        )
    else:
        meaning = Text(
            "With y the share in a row, the formula for events is borrowed. As the trials are "
            "unknown, this is a quasi-likelihood, and gives no AIC."
        )
    if fitted.sample.options.firth:
        result = Text(
            "The total is the log-likelihood, LL = {value}. Firth's estimates maximise LL plus a "
            "penalty, half the logarithm of the determinant of the information matrix.",
            value=working(total),
        )
    else:
        result = Text(
            "The total is the log-likelihood, LL = {value}. The coefficients are those that make "
            "it largest; they are found by iteration, and have no formula.",
            value=working(total),
        )
    table = rows_table(rows.number, columns, fitted.sample.rows.used)
    blocks = [Paragraph(meaning), *weight_note(fitted), table, Paragraph(result)]
    return Section(Text("Log-likelihood"), blocks)


def _deviances(fitted: Fitted, summary: LogisticSummary) -> Section:
    trials, events = fitted.sample.totals
    own = Symbol("LL", _own_likelihood(fitted, summary.deviance))
    null_value = _own_likelihood(fitted, summary.null_deviance)
    null, n, m = Symbol("LL", null_value, "null"), Symbol("N", trials), Symbol("m", events)
    if fitted.constant is None:
        formula = n * log(0.5)
        baseline = Text(
            "Without an intercept, the null model gives all N observations the probability 0.5."
        )
    else:
        formula = m * log(m / n) + (n - m) * log(1 - m / n)
        baseline = Text(
            "The null model has no predictor. It gives all N observations the same probability, "
            "m / N, where m is their total of y."
        )
    if fitted.sample.outcome.kind is Kind.BINARY:
        deviances = -(2 * null), -(2 * own)
        meaning = Text(
            "A deviance measures misfit. For an outcome of 0 or 1, it is −2 times the "
            "log-likelihood. Here are the null deviance and the residual deviance:"
        )
    else:
        best = Symbol("LL", -fitted.sample.saturated_loss, "sat")
        deviances = 2 * (best - null), 2 * (best - own)
        meaning = Text(
            "A deviance measures misfit. For shares, it is twice the gap in log-likelihood from "
            "the saturated model, which has P = y in every row. Here are the null deviance and the "
            "residual deviance:"
        )
    blocks: list[Block] = [
        line(null, formula, null_value, baseline),
        line(Symbol("D", sub="null"), deviances[0], summary.null_deviance, meaning),
        line(Symbol("D"), deviances[1], summary.deviance),
    ]
    if fitted.counts_trials:
        gain = Text("McFadden's pseudo R² is the share by which the model cuts the null's LL.")
        blocks.append(line(Symbol("R²", sub="McFadden"), 1 - own / null, summary.r2_mcfadden, gain))
    elif fitted.dispersion is None:
        blocks.append(significance.NOTHING_TO_TEST)
    else:
        df = Symbol("df", fitted.df_residual)
        blocks += [significance.residual_df_line(fitted), significance.dispersion_line(fitted, df)]
    return Section(Text("Null and residual deviance"), blocks)


def _hosmer_lemeshow(test: HosmerLemeshow, alpha: float) -> Section:
    groups = test.groups
    method = Text(
        "The null hypothesis is that the predicted probabilities are right. The observations are "
        "sorted by P and cut into g groups of about equal size, with ties kept together. A group "
        "of N has O events, where the sum of its P expects E."
    )
    rows: list[Row | list[Cell]] = [
        [
            count(place),
            count(each.n),
            *map(working, (each.observed, each.expected, each.contribution)),
        ]
        for place, each in enumerate(groups[:ALL_ROWS], 1)
    ]
    if len(groups) > ALL_ROWS:
        rows.append([GAP.name])
    rows.append(Row([Text("Total"), "", "", "", working(test.statistic)], strong=True))
    header: list[Words] = [Text("Group"), "N", "O", "E", "(O − E)² / (E(1 − E / N))"]
    # A group that fits exactly makes a poor example, and may have no variance to divide by.
    place, group = next(
        ((at, g) for at, g in enumerate(groups, 1) if g.contribution > 1e-9), (1, groups[0])
    )
    n, o, e = Symbol("N", group.n), Symbol("O", group.observed), Symbol("E", group.expected)
    part = (o - e) ** 2 / (e * (1 - e / n))
    total = Text("The total over the groups is χ², with g − 2 degrees of freedom.")
    blocks: list[Block] = [
        Paragraph(method),
        line(
            Symbol(Text("contribution")), part, group.contribution, Text("For group {n}:", n=place)
        ),
        Table(header, rows),
        line(Symbol("df"), Symbol("g", len(groups)) - 2, test.df, total),
        significance.p_line(test, None),
        significance.decision(test.p_value, alpha),
    ]
    return Section(Text("The Hosmer-Lemeshow test"), blocks)
