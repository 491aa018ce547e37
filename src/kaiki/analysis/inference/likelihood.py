"""The log-likelihood, AIC and BIC of any model of a sample, from its deviance, as R has them."""

import math
from typing import Any

from msgspec import Struct

from kaiki.analysis.fitted import Fitted
from kaiki.design.sample import Sample
from kaiki.families import Family, family_of
from kaiki.fitting.fit import Fit


class LogLikelihood(Struct, frozen=True):
    family: Family[Any]
    n: int
    constant: float  # the part that is the same for every model

    @staticmethod
    def of(sample: Sample, fit: Fit | None = None) -> "LogLikelihood":
        family = family_of(sample.outcome)
        constant = family.constant(sample, fit.coefficients if fit else None)
        return LogLikelihood(family, sample.rows.observations, constant)

    @property
    def extra_parameters(self) -> int:
        """Those that are estimated beside the coefficients, such as a variance."""
        return len(self.family.extras) + self.family.has_dispersion

    def at(self, deviance: float) -> float:
        return self.constant + self.family.log_likelihood(deviance, self.n)

    def penalty(self, criterion: str) -> float:
        """What one more parameter costs."""
        return math.log(self.n) if criterion == "bic" else 2.0

    def criterion(self, criterion: str, deviance: float, rank: int) -> float:
        return self.penalty(criterion) * (rank + self.extra_parameters) - 2 * self.at(deviance)


def likelihood_figures(fitted: Fitted) -> tuple[float | None, float | None, float | None]:
    """The log-likelihood, AIC and BIC. A perfect fit has none, where the variance is estimated."""
    if not fitted.family.has_likelihood or fitted.dispersion is None:
        return None, None, None
    likelihood, fit = LogLikelihood.of(fitted.sample, fitted.fit), fitted.fit
    aic, bic = (likelihood.criterion(name, fit.deviance, fit.rank) for name in ("aic", "bic"))
    return likelihood.at(fit.deviance), aic, bic
