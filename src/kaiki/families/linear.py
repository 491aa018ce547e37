"""Linear regression: a normal outcome with one variance, fitted by least squares."""

import math

import numpy as np

from kaiki.design.block import Block
from kaiki.design.outcome import BoundOutcome, Kind
from kaiki.design.sample import Sample
from kaiki.design.survey import Survey
from kaiki.families.family import Family, weighted_sum
from kaiki.families.links import IDENTITY
from kaiki.families.records import Coefficient, Summary
from kaiki.numerics.arrays import Floats
from kaiki.options import ModelOptions
from kaiki.text import Text


class LinearCoefficient(Coefficient, frozen=True):
    standardized: float | None


class LinearSummary(Summary, frozen=True):
    r_squared: float
    adj_r_squared: float | None
    sigma: float | None
    centered: bool  # False where the columns span no constant, and R² is measured from 0


class Linear(Family[Floats]):
    """Its deviance is the residual sum of squares."""

    name = "linear"
    noun = Text("a linear model")
    link = IDENTITY
    options = frozenset({"weights"})
    coefficient = LinearCoefficient
    summary = LinearSummary
    checks = frozenset({"count_outcome", "unequal_variance", "autocorrelation", "non_normal"})
    measures = ("r_squared", "rmse")
    has_dispersion = True
    is_least_squares = True

    def suits(self, survey: Survey, options: ModelOptions) -> bool:
        return True

    def bind(self, survey: Survey, options: ModelOptions) -> BoundOutcome:
        if survey.is_text or options.event is not None:
            return survey.as_classes(self.name, options.event)
        return survey.as_numbers(self.name, Kind.NUMBER)

    def intercept(self, sample: Sample) -> float:
        return sample.mean

    def null_weight(self, sample: Sample) -> float:
        return 1.0

    def log_likelihood(self, deviance: float, n: int) -> float:
        return -n / 2 * (math.log(2 * math.pi * deviance / n) + 1)

    def constant(self, sample: Sample, coefficients: Floats | None) -> float:
        return 0.0 if sample.options.weights is None else sample.blocks.total(_log_weights) / 2

    def observe(self, outcome: Floats) -> Floats:
        return outcome

    def loss_and_slopes(
        self, y: Floats, eta: Floats, extras: Floats, weights: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        slopes = eta - y
        loss = weighted_sum(slopes**2, weights) / 2
        return loss, slopes if weights is None else slopes * weights, extras

    def residual(self, y: Floats, eta: Floats) -> Floats:
        return y - eta

    def deviances(self, y: Floats, eta: Floats, extras: Floats) -> Floats:
        return np.square(y - eta)


def _log_weights(block: Block) -> float:
    return float(block.repeat(np.log(block.own_weights)).sum())
