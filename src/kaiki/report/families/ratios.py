"""The words and the working that are common to the families with ratios."""

import math
from abc import abstractmethod

import numpy as np

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.sums import FirstRows, first_rows
from kaiki.design.outcome import Outcome
from kaiki.document import (
    Apply,
    Block,
    Expr,
    Math,
    Number,
    Paragraph,
    Section,
    Symbol,
    Words,
    number,
    working,
)
from kaiki.document.numbers import RESULT_DIGITS
from kaiki.families.records import RatioCoefficient
from kaiki.report.families.wording import RatioWords, Wording
from kaiki.report.working import significance
from kaiki.report.working.coefficients import (
    Worked,
    coefficient_tests,
    estimated,
    ratio_lines,
    standard_errors,
)
from kaiki.report.working.columns import coding_notes
from kaiki.report.working.likelihood import criteria
from kaiki.report.working.lines import ALL_ROWS, line
from kaiki.report.working.prediction import linear_predictor
from kaiki.text import Sentences, Text


class RatioWording(Wording):
    ratio: RatioWords
    link_symbol: str
    mean_symbol: str
    weight_formula: str  # of one observation in the information
    link_title: Text  # of the working's section from the linear predictor to the mean
    to_predictor: Text
    to_mean: Text
    infinite_rows: Text  # what separation does to the working

    @abstractmethod
    def definition(self, outcome: Outcome) -> Text:
        """What the mean is, and how it follows from the coefficients."""

    @abstractmethod
    def likelihood_working(self, analysis: Analysis, rows: FirstRows) -> list[Block]:
        """The log-likelihood, the deviances and the test of the whole model."""

    @abstractmethod
    def times(self, ratio: Number, level: str, reference: str) -> Text:
        """That the quantity for a level is so many times that for the reference."""

    def check_working(self, analysis: Analysis) -> list[Block]:
        return []

    def equation(self, outcome: Outcome, right: Expr) -> Math:
        symbol, predicted = self.mean_symbol, self.predicted(outcome)
        meaning = Text("With {symbol} the {predicted}:", symbol=symbol, predicted=predicted)
        return Math(Apply(self.link_symbol, [Symbol(symbol)]), right, meaning=meaning)

    def contrast(self, row: RatioCoefficient, level: str, reference: str) -> Text | None:
        return self.times(_distinct(ratio), level, reference) if (ratio := row.ratios[0]) else None

    def slope(self, row: RatioCoefficient, is_percent: bool) -> Text | None:
        if not (ratio := row.ratios[0]):
            return None
        facts = {"quantity": self.ratio.quantity, "ratio": _distinct(ratio)}
        if is_percent:
            return Text("One percentage point more multiplies {quantity} by {ratio}.", **facts)
        unit = working(row.unit)
        return Text("An increase of {unit} multiplies {quantity} by {ratio}.", unit=unit, **facts)

    def caption(self, name: str, n: Number, events: Number) -> Text:
        facts = {"ratios": self.ratio.plural, "name": name, "n": n}
        if self.events is None:
            return Text("{ratios} for {name} (n = {n})", **facts)
        return Text("{ratios} for {name} (n = {n}; events = {events})", events=events, **facts)

    def information(self, fitted: Fitted) -> Text:
        return Text(
            "C is the inverse of the information matrix XᵀWX, where X holds the predictors' "
            "columns and W weights each observation by {weight}.",
            weight=self.weight_formula,
        )

    def prediction_lines(self, formula: Expr, eta: float, mean: float) -> list[Block]:
        first = line(Symbol("η", eta), formula, eta, self.to_predictor)
        return [first, self._mean_line(eta, mean, self.to_mean)]

    def working(self, analysis: Analysis) -> list[Block]:
        fitted, every = analysis.fitted, estimated(analysis)
        rows = first_rows(fitted, ALL_ROWS)
        blocks = [
            self._first_mean(fitted, rows, every),
            *ratio_lines(self.ratio, every),
            *self.likelihood_working(analysis, rows),
            *significance.each_term(analysis),
        ]
        if fitted.covariance.root is not None and every:
            blocks.append(Section(Text("Standard errors"), standard_errors(analysis, every)))
        blocks += coefficient_tests(analysis.inference, every)
        return [*blocks, *self.check_working(analysis), *criteria(analysis)]

    def _mean_line(self, eta: float, mean: float, meaning: Words = "") -> Math:
        formula = self.mean(Symbol("η", float(eta)))
        return line(Symbol(self.mean_symbol), formula, float(mean), meaning)

    def _first_mean(self, fitted: Fitted, rows: FirstRows, every: list[Worked]) -> Section:
        model = self.definition(fitted.sample.outcome)
        blocks: list[Block] = [Paragraph(Sentences(model, *coding_notes(fitted)))]
        if fitted.fit.separation:
            blocks.append(Paragraph(self.infinite_rows))
        for at in np.flatnonzero(np.isfinite(rows.linear_predictor))[:1]:
            first, eta = Text("For row {row}:", row=int(rows.number[at])), rows.linear_predictor[at]
            if fitted.fit.separation:
                blocks.append(self._mean_line(eta, rows.fitted[at], first))
            else:
                terms = [each.times(rows.columns[at]) for each in every]
                formula = linear_predictor(terms, fitted.sample.design, rows.offset[at])
                blocks.append(line(Symbol("η"), formula, float(eta), first))
                blocks.append(self._mean_line(eta, rows.fitted[at]))
        return Section(self.link_title, blocks)


def _distinct(ratio: float) -> Number:
    """With enough digits to tell it from 1, as a ratio per yen needs."""
    gap = max(abs(ratio - 1), 1e-12)
    return number(ratio, max(RESULT_DIGITS, 2 - math.floor(math.log10(gap))))
