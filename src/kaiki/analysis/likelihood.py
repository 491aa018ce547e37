"""The log-likelihood, AIC and BIC of any model of a sample, from its deviance, as R has them."""

import math
from functools import partial

import numpy as np
from msgspec import Struct
from scipy.special import gammaln

from kaiki.analysis.fitted import Fitted
from kaiki.design.block import Block
from kaiki.design.outcome import Kind
from kaiki.design.sample import Sample
from kaiki.fitting.fit import Fit
from kaiki.numerics.arrays import Floats


class LogLikelihood(Struct, frozen=True):
    linear: bool
    n: int
    offset: float  # what is the same for every model

    @staticmethod
    def of(sample: Sample, fit: Fit | None = None) -> "LogLikelihood":
        """R counts a rounded share as whole events, and so the exact figure needs the `fit`."""
        linear, offset = sample.outcome.family == "linear", 0.0
        if sample.options.weights is not None:
            offset = sample.blocks.total(_log_weights) / 2
        elif sample.options.trials is not None:
            offset = sample.blocks.total(_log_arrangements) - sample.saturated_loss
            if fit is not None and sample.outcome.kind is Kind.SHARE_OF_TRIALS:
                offset += sample.blocks.total(partial(_rounding, fit.coefficients))
        return LogLikelihood(linear, sample.rows.observations, offset)

    def at(self, deviance: float) -> float:
        if not self.linear:
            return self.offset - deviance / 2
        return self.offset - self.n / 2 * (math.log(2 * math.pi * deviance / self.n) + 1)

    def penalty(self, criterion: str) -> float:
        """What one more coefficient costs."""
        return math.log(self.n) if criterion == "bic" else 2.0

    def criterion(self, criterion: str, deviance: float, rank: int) -> float:
        """A linear model's variance counts as one more coefficient."""
        return self.penalty(criterion) * (rank + self.linear) - 2 * self.at(deviance)


def likelihood_figures(fitted: Fitted) -> tuple[float | None, float | None, float | None]:
    """The log-likelihood, AIC and BIC, if the model has them."""
    if not fitted.has_likelihood:
        return None, None, None
    likelihood, fit = LogLikelihood.of(fitted.sample, fitted.fit), fitted.fit
    aic, bic = (likelihood.criterion(name, fit.deviance, fit.rank) for name in ("aic", "bic"))
    return likelihood.at(fit.deviance), aic, bic


def _log_weights(block: Block) -> float:
    return float(block.repeat(np.log(block.own_weights)).sum())


def _log_arrangements(block: Block) -> float:
    trials = block.own_weights
    events = np.rint(trials * block.outcome)
    ways = gammaln(trials + 1) - gammaln(events + 1) - gammaln(trials - events + 1)
    return float(block.repeat(ways).sum())


def _rounding(coefficients: Floats, block: Block) -> float:
    events = block.own_weights * block.outcome
    return float(block.repeat(np.rint(events) - events) @ block.matrix.times(coefficients))
