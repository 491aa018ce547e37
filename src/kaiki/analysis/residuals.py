"""What a fit says of each row of one block. With counts, of one of the equal rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec import Struct

from kaiki.caching import cached_property
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.fit import Fit
from kaiki.fitting.logistic import with_limits
from kaiki.numerics.arrays import Floats
from kaiki.numerics.binomial import entropy, probability, variance


class Residuals(Struct, frozen=True, dict=True):
    fit: Fit
    logistic: bool
    outcome_shift: float
    block: Block

    @cached_property
    def linear_predictor(self) -> Floats:
        """Less the outcome's shift, and infinite in a separated row."""
        return with_limits(self.fit, self.block, self.block.matrix.times(self.fit.coefficients))

    @property
    def observed(self) -> Floats:
        return self.block.outcome + self.outcome_shift

    @property
    def fitted(self) -> Floats:
        if self.logistic:
            return probability(self.linear_predictor)
        return self.linear_predictor + self.outcome_shift

    @cached_property
    def response(self) -> Floats:
        """Observed less fitted."""
        if not self.logistic:
            return self.block.outcome - self.linear_predictor
        sides = self.block.sides
        other_side = probability(sides.against * self.linear_predictor)
        return sides.against * ((0 if sides.minority is None else sides.minority) - other_side)

    @cached_property
    def variance(self) -> Floats:
        """Of one trial, or relative to the residual variance."""
        return variance(self.linear_predictor) if self.logistic else self.block.matrix.dense[0]

    @cached_property
    def pearson(self) -> Floats:
        if not self.logistic and self.block.weights is None:
            return self.response
        return self.response * np.sqrt(self.block.own_weights / np.maximum(self.variance, 1e-300))

    @property
    def deviance(self) -> Floats:
        """The signed root of the row's share of the deviance."""
        if not self.logistic:
            return self.pearson
        sides = self.block.sides
        wrongness = np.maximum(sides.against * self.linear_predictor, -1e300)
        loss = np.logaddexp(0, wrongness)
        if sides.minority is not None:
            loss -= sides.minority * wrongness + entropy(sides.minority)
        return np.asarray(
            np.sign(self.response) * np.sqrt(2 * self.block.own_weights * np.maximum(loss, 0))
        )

    @cached_property
    def leverage(self) -> Floats:
        spread = self.fit.spread(self.block.matrix)
        return np.minimum(self.block.own_weights * self.variance * spread, 1)

    @cached_property
    def _room(self) -> Floats:
        """NaN where the fit must pass through the row."""
        room = 1 - self.leverage
        room[room <= 1e-10] = np.nan
        return room

    def standardized(self, dispersion: float | None) -> Floats:
        """The Pearson residual over its standard deviation."""
        return np.asarray(self.pearson / np.sqrt(self._room * (dispersion or np.nan)))

    def cooks_distance(self, dispersion: float | None) -> Floats:
        scale = 1 / np.sqrt((dispersion or np.nan) * max(self.fit.rank, 1))
        return np.asarray((self.pearson * scale / self._room) ** 2 * self.leverage)


def residuals_of(sample: Sample, fit: Fit) -> Callable[[Block], Residuals]:
    """A function of one block, which holds the fit but not the other blocks."""
    return partial(Residuals, fit, sample.outcome.family == "logistic", sample.outcome_shift)
