"""What a report asks of a family: all the words and figures that differ from one to another."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.design.outcome import Outcome
from kaiki.document import Block, Cell, Expr, Math, Number, Symbol, Words, number
from kaiki.findings import Finding
from kaiki.text import Text

Events = Literal["share", "total"] | None
Measures = list[tuple[Words, Cell]]


class RatioWords(Struct, frozen=True):
    """For a family whose coefficients are logarithms of ratios."""

    name: Text  # within a sentence
    heading: Text
    plural: Text  # as a heading
    symbol: str
    quantity: Text  # what a ratio multiplies
    meaning: Text


class Wording(ABC):
    title: Text
    ratio: RatioWords | None = None
    equation_meaning: Text  # what a published equation predicts under this family
    events: Events = None  # how a paper's table gives a group's events
    row_charts: frozenset[str]  # those it has of the charts that not every family does

    deviance = Text("Residual deviance")  # the name of `Fit.deviance`
    deviance_symbol = "D"
    dispersion_symbol = "φ"
    predictor_symbol = "η"

    def heading(self, slopes: int) -> Text:
        return self.title

    @abstractmethod
    def reason(self, outcome: Outcome) -> Text:
        """Why the model is of this family."""

    @abstractmethod
    def predicted(self, outcome: Outcome) -> Text:
        """What a prediction is of."""

    @abstractmethod
    def equation(self, outcome: Outcome, right: Expr) -> Math: ...

    @abstractmethod
    def contrast(self, row: Any, level: str, reference: str) -> Text | None:
        """What a level's coefficient means, if it has one."""

    @abstractmethod
    def slope(self, row: Any, is_percent: bool) -> Text | None:
        """What a number's coefficient means, if it has one."""

    @abstractmethod
    def main_measures(self, summary: Any) -> Measures: ...

    def further_measures(self, summary: Any, alpha: float) -> Measures:
        return []

    def fit_findings(self, analysis: Analysis) -> Iterable[Finding]:
        """Those that bear on how the answer is read, and need no pass over the rows."""
        return ()

    def missing_tests(self, analysis: Analysis) -> Iterable[Finding]:
        return ()

    def separation(self, rows: int, terms: list[Words], names: list[Words]) -> Text:
        """For a family whose estimates can be infinite."""
        raise NotImplementedError

    def overdispersion(self, ratio: Number) -> Text:
        """For a family with that check."""
        raise NotImplementedError

    @abstractmethod
    def curvature(self, names: list[Words], name: str) -> Text:
        """That the relation is not straight in `names`, with advice for the one `name`."""

    @abstractmethod
    def page_charts(self, is_single: bool) -> list[str]:
        """The charts worth their room, for a model of one number or of more."""

    @abstractmethod
    def residual_chart(self, fitted: Fitted) -> tuple[Text, Text, Text]:
        """The labels of the two axes, and how to read it."""

    @abstractmethod
    def method(self, outcome: Outcome) -> Text:
        """The first sentence of a paper's methods."""

    @abstractmethod
    def caption(self, name: str, n: Number, events: Number) -> Text:
        """Of a paper's table."""

    def table_notes(self, analysis: Analysis) -> list[Text]:
        """The measures of fit beneath a paper's table."""
        return []

    @abstractmethod
    def working(self, analysis: Analysis) -> list[Block]: ...

    @abstractmethod
    def mean(self, eta: Expr) -> Expr:
        """The prediction, from the linear predictor."""

    @abstractmethod
    def prediction_lines(self, formula: Expr, eta: float, mean: float) -> list[Block]: ...

    @abstractmethod
    def information(self, fitted: Fitted) -> Text:
        """What C is, the matrix from which the standard errors come."""

    def dispersion_source(self, fitted: Fitted, sub: str | None) -> tuple[Symbol, Text]:
        """For a family with a dispersion: the sum that estimates it, and what that means."""
        raise NotImplementedError

    def misfit(self, deviance: Symbol, n: Symbol) -> Expr:
        """−2 log-likelihood, but for its constant."""
        return deviance

    @abstractmethod
    def criterion_notes(self, likelihood: LogLikelihood) -> list[Text]:
        """On the constant A, and on the parameters that count in AIC beside the coefficients."""


def known(*measures: tuple[Words, float | None]) -> Measures:
    return [(label, number(value)) for label, value in measures if value is not None]
