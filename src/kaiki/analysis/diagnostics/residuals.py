"""What a fit says of each row of one block. With counts, of one of the equal rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from kaiki.caching import cached_property
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.families import Family, family_of
from kaiki.fitting.fit import Fit
from kaiki.fitting.maximum_likelihood import with_limits
from kaiki.numerics.arrays import Floats

FULL_LEVERAGE = 1e-10  # from 1: the fit must pass through such a row


class Residuals(Struct, frozen=True, dict=True):
    fit: Fit
    family: Family[Any]
    outcome_shift: float
    block: Block

    @cached_property
    def linear_predictor(self) -> Floats:
        """Less the outcome's shift, and infinite in a separated row."""
        return with_limits(self.fit, self.block, self.block.linear_predictor(self.fit.coefficients))

    @property
    def observed(self) -> Floats:
        return self.block.outcome + self.outcome_shift

    @property
    def fitted(self) -> Floats:
        return self.family.link.mean(self.linear_predictor) + self.outcome_shift

    @cached_property
    def response(self) -> Floats:
        """Observed less fitted."""
        return self.family.residual(self.family.observed(self.block), self.linear_predictor)

    @property
    def score(self) -> Floats:
        """The slope of one observation's log-likelihood in its linear predictor."""
        return self.family.score(self.response, self.linear_predictor, self.fit.extras)

    @cached_property
    def weight(self) -> Floats:
        """The working weight of one observation."""
        return self.family.weight(self.linear_predictor, self.fit.extras)

    def _times_own_weights(self, values: Floats) -> Floats:
        return values if self.block.weights is None else values * self.block.own_weights

    @cached_property
    def pearson(self) -> Floats:
        variance = self.family.variance(self.linear_predictor, self.fit.extras)
        return self.response * np.sqrt(self._times_own_weights(1 / np.maximum(variance, 1e-280)))

    @property
    def deviances(self) -> Floats:
        """Each row's share of the deviance."""
        observed = self.family.observed(self.block)
        each = self.family.deviances(observed, self.linear_predictor, self.fit.extras)
        return self._times_own_weights(np.maximum(each, 0))

    @property
    def deviance(self) -> Floats:
        """The deviance residual."""
        return np.copysign(np.sqrt(self.deviances), self.response)

    @cached_property
    def leverage(self) -> Floats:
        spread = self.fit.spread(self.block.matrix)
        return np.minimum(self._times_own_weights(self.weight) * spread, 1)

    @cached_property
    def _room(self) -> Floats:
        """1 less the leverage, and NaN where the fit must pass through the row."""
        room = 1 - self.leverage
        room[room <= FULL_LEVERAGE] = np.nan
        return room

    def standardized(self, dispersion: float | None) -> Floats:
        """The Pearson residual over its standard deviation."""
        return np.asarray(self.pearson / np.sqrt(self._room * (dispersion or np.nan)))

    def cooks_distance(self, dispersion: float | None) -> Floats:
        scale = 1 / np.sqrt((dispersion or np.nan) * max(self.fit.rank, 1))
        return np.asarray((self.pearson * scale / self._room) ** 2 * self.leverage)


def residuals_of(sample: Sample, fit: Fit) -> Callable[[Block], Residuals]:
    """A function of one block, which holds the fit but not the other blocks."""
    return partial(Residuals, fit, family_of(sample.outcome), sample.outcome_shift)
