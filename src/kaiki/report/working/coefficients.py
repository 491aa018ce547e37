"""Each coefficient's standard error, test, interval and ratio."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.inference.coefficients import Inference
from kaiki.analysis.inference.sums import inverse_diagonal
from kaiki.document import (
    Apply,
    Block,
    Math,
    Paragraph,
    Section,
    Symbol,
    at_least,
    exp,
    sqrt,
    working,
)
from kaiki.numerics.arrays import Floats
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.families.wording import RatioWords
from kaiki.report.working.lines import MOST_WORKED, line, the_rest
from kaiki.report.working.prediction import Product
from kaiki.report.working.significance import decision, dispersion, tail
from kaiki.text import Sentences, Text


class Worked(Struct, frozen=True):
    """An estimated coefficient, and its symbols."""

    column: int
    row: Any  # the family's own kind of Coefficient
    letter: str = "b"
    sub: str | None = None

    @property
    def b(self) -> Symbol:
        return Symbol(self.letter, self.row.estimate, self.sub)

    @property
    def se(self) -> Symbol:
        return Symbol("SE", self.row.std_error, self.sub or self.letter)

    def times(self, columns: Floats) -> Product:
        """Its part in the linear predictor of the row with these `columns`."""
        name = (self.sub or "x") if self.column else None
        return Product(self.b, self.row.estimate, name, float(columns[self.column]))


def estimated(analysis: Analysis) -> list[Worked]:
    pairs = zip(analysis.fitted.sample.design.columns.tolist(), analysis.coefficients, strict=True)
    return [
        Worked(column, row, sub=row.name if column else "0")
        for column, row in pairs
        if row.status == "estimated"
    ]


def slopes(every: Sequence[Worked]) -> Sequence[Worked]:
    """All but the intercept, unless it is alone."""
    return [each for each in every if each.column] or every


def standard_errors(analysis: Analysis, estimates: Sequence[Worked]) -> list[Block]:
    every = [each for each in estimates if each.row.std_error is not None]
    fitted, shown = analysis.fitted, every[:MOST_WORKED]
    lead = Paragraph(_source_of_variance(analysis))
    if analysis.inference.se != "classical":
        variances = [Symbol("V", each.row.std_error**2, each.sub or each.letter) for each in shown]
        roots = list(map(sqrt, variances))
    else:
        diagonal = inverse_diagonal(fitted, np.array([each.column for each in shown], np.intp))
        cs = [Symbol("c", c, each.sub) for c, each in zip(diagonal.tolist(), shown, strict=True)]
        scale = dispersion(fitted, fitted.dispersion)
        roots = [sqrt(scale * c if fitted.family.has_dispersion else c) for c in cs]
    lines = [line(each.se, r, each.row.std_error) for each, r in zip(shown, roots, strict=True)]
    return [lead, *lines, *the_rest(len(every))]


def _source_of_variance(analysis: Analysis) -> Text:
    fitted, inference = analysis.fitted, analysis.inference
    meaning = Text("A standard error says how much an estimate would vary from sample to sample.")
    matrix = wording_of(fitted.family).information(fitted)
    if inference.se == "classical":
        return Sentences(meaning, matrix, Text("Each c is on the diagonal of C."))
    robust = Text("Each V is on the diagonal of the robust covariance matrix CMC.")
    meat = {
        "hc0": Text("M adds up e²xxᵀ over the rows, with e a row's (weighted) residual."),
        "hc1": Text(
            "M adds up e²xxᵀ over the rows, with e a row's (weighted) residual, and is multiplied "
            "by n / (n − k)."
        ),
        "hc3": Text(
            "M adds up e²xxᵀ / (1 − h)² over the rows, with e a row's (weighted) residual and h "
            "its leverage."
        ),
        "cluster": Text(
            "M adds up uuᵀ over the G = {clusters} clusters, with u a cluster's sum of each "
            "(weighted) residual times its row of X, and is multiplied by {factor}.",
            clusters=inference.clusters,
            factor="G / (G − 1)" + " × (n − 1) / (n − k)" * fitted.family.is_least_squares,
        ),
    }[inference.se]
    return Sentences(meaning, robust, matrix, meat)


def coefficient_tests(inference: Inference, every: Sequence[Worked]) -> list[Block]:
    testable = [each for each in slopes(every) if each.row.p_value is not None]
    if not testable:
        return []
    letter = "z" if inference.df is None else "t"
    variable = abs(Symbol("Z") if inference.df is None else Symbol("T", sub=str(inference.df)))
    critical = Symbol(f"{letter}*", inference.critical_value)
    chance = Apply("Pr", [at_least(variable, critical)])
    blocks: list[Block] = [
        Paragraph(
            Text(
                "Each null hypothesis is that a coefficient is 0. The significance level, {level}, "
                "is the chance of rejecting a null hypothesis that is true.",
                level=words.level(inference.alpha),
            )
        ),
        Math(chance, chance, inference.alpha, _critical_value(inference)),
        Paragraph(_rule_of_thumb(inference, letter)),
        Paragraph(_statistic(inference, letter)),
    ]
    for each in testable[:MOST_WORKED]:
        row, statistic = each.row, Symbol(letter, each.row.statistic)
        name = Text("The coefficient of {name}.", name=words.coefficient_name(row.name))
        if inference.ci == "profile":
            blocks.append(Math(statistic, None, row.statistic, name))
        else:
            blocks.append(line(statistic, each.b / each.se, row.statistic, name))
        blocks += [
            tail(variable, abs(statistic), row.p_value),
            decision(row.p_value, inference.alpha),
        ]
    title = Text("The {letter} test and the confidence interval", letter=letter)
    limits = _limits(inference, testable[0], critical)
    return [Section(title, [*blocks, *the_rest(len(testable)), *limits])]


def _critical_value(inference: Inference) -> Text:
    value = working(inference.critical_value)
    if inference.df is None:
        return Text(
            "If the null hypothesis is true, z follows about the standard normal distribution, "
            "whose two-sided critical value is z* = {value}.",
            value=value,
        )
    return Text(
        "If the null hypothesis is true, t is taken to follow the t distribution with df = {df}, "
        "whose two-sided critical value is t* = {value}.",
        df=inference.df,
        value=value,
    )


def _rule_of_thumb(inference: Inference, letter: str) -> Text:
    return Text(
        "The rule of thumb “|{letter}| ≥ 2” is only an approximation of the test at 5%, with many "
        "rows. Here a coefficient is significant when |{letter}| is above {value}.",
        letter=letter,
        value=working(inference.critical_value),
    )


def _statistic(inference: Inference, letter: str) -> Text:
    p = Text("p is the chance of a value at least that far from 0, if the null hypothesis is true.")
    if inference.ci == "wald":
        ratio = Text("{letter} measures the estimate in standard errors.", letter=letter)
        return Sentences(ratio, p)
    root = Text(
        "With profile likelihood, {letter} is not b / SE. It is the square root of the test "
        "statistic for holding the coefficient at 0, with the sign of the estimate.",
        letter=letter,
    )
    return Sentences(root, p)


def _limits(inference: Inference, first: Worked, critical: Symbol) -> list[Block]:
    row, level = first.row, words.confidence(inference.alpha)
    name = words.coefficient_name(row.name)
    lower, upper = Symbol(Text("lower")), Symbol(Text("upper"))
    if inference.ci == "profile":
        meaning = Text(
            "The {level} confidence interval for {name} holds the values that this test would not "
            "reject. Its limits are found by refitting, and have no formula.",
            level=level,
            name=name,
        )
        return [Math(lower, None, row.conf_low, meaning), Math(upper, None, row.conf_high)]
    meaning = Text(
        "The {level} confidence interval for {name} holds the values that this test would not "
        "reject.",
        level=level,
        name=name,
    )
    margin = critical * first.se
    return [
        line(lower, first.b - margin, row.conf_low, meaning),
        line(upper, first.b + margin, row.conf_high),
    ]


def ratio_lines(named: RatioWords, every: Sequence[Worked]) -> list[Block]:
    ratios = [each for each in every if each.column and each.row.ratios[0] is not None]

    def worked(each: Worked) -> Math:
        symbol, unit, value = Symbol(named.symbol, sub=each.sub), each.row.unit, each.row.ratios[0]
        if unit == 1:
            return line(symbol, exp(each.b), value)
        return line(symbol, exp(unit * each.b), value, words.per_unit(named.name, each.row))

    lines = [*map(worked, ratios[:MOST_WORKED]), *the_rest(len(ratios))]
    return [Section(named.plural, [Paragraph(named.meaning), *lines])] if ratios else []
