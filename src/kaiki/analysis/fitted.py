"""A fit with its sample and options: what every question starts from."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct

from kaiki.analysis.diagnostics.residuals import Residuals, residuals_of
from kaiki.analysis.inference.covariance import NOISE, Covariance, clustered, heteroscedastic_root
from kaiki.caching import cached_property
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.families import Family, family_of, likelihood_of
from kaiki.fitting.fit import Fit
from kaiki.fitting.separation.limits import separating_directions, separating_terms
from kaiki.fitting.solvers import fit_columns
from kaiki.formula.names import listed
from kaiki.numerics.arrays import Floats, Mask
from kaiki.numerics.factorise import squares
from kaiki.options import InferenceOptions, Interval
from kaiki.text import Text


class Fitted(Struct, frozen=True, dict=True):
    sample: Sample
    fit: Fit
    options: InferenceOptions

    @cached_property
    def family(self) -> Family[Any]:
        return family_of(self.sample.outcome)

    @property
    def df_model(self) -> int:
        """The coefficients beyond the constant."""
        return self.fit.rank - (self.constant is not None)

    @property
    def df_residual(self) -> int:
        return self.sample.rows.observations - self.fit.rank

    @property
    def interval(self) -> Interval:
        return self.options.ci or ("profile" if self.sample.options.firth else "wald")

    @property
    def residuals(self) -> Callable[[Block], Residuals]:
        return residuals_of(self.sample, self.fit)

    @cached_property
    def pearson_chi_square(self) -> float:
        if self.family.is_least_squares:
            return self.fit.deviance
        residuals = self.residuals
        return self.sample.blocks.total(
            lambda block: float(block.repeat(residuals(block).pearson ** 2).sum())
        )

    @cached_property
    def dispersion(self) -> float | None:
        """The residual variance, or 1 if the family fixes it. None if no residual shows it."""
        if not self.family.has_dispersion:
            return 1.0
        # Least squares knows when its own residuals are mere rounding.
        floor = 0 if self.family.is_least_squares else 1e-24 * self.sample.rows.observations
        if self.df_residual < 1 or self.pearson_chi_square <= floor:
            return None
        return self.pearson_chi_square / self.df_residual

    @property
    def has_deviance_tests(self) -> bool:
        """Whether a test compares two plain deviances, as Wald's and Firth's do not."""
        return not self.is_robust and not self.sample.options.firth

    @property
    def is_robust(self) -> bool:
        return self.options.is_robust or self.sample.options.cluster is not None

    @property
    def df(self) -> int | None:
        """Of the t distribution that tests a coefficient; None for the normal."""
        return self.covariance.df if self.is_robust else self._classical_df

    @property
    def _classical_df(self) -> int | None:
        return self.df_residual if self.family.has_dispersion else None

    @cached_property
    def covariance(self) -> Covariance:
        kind, cluster = self.options.se or "classical", self.sample.options.cluster
        df = self._classical_df
        if self.dispersion is None or (self.is_robust and self.df_residual < 1):
            return Covariance("cluster" if cluster else kind, None, df)
        if cluster is not None:
            return clustered(self.sample, self.fit, cluster, self.dispersion**0.5)
        if self.is_robust:
            return Covariance(kind, heteroscedastic_root(self.sample, self.fit, kind), df)
        return Covariance(kind, self.fit.inverse_root * np.sqrt(self.dispersion), df)

    @cached_property
    def std_errors(self) -> Floats | None:
        """On the user's own columns. Classical ones need only the diagonal of the covariance."""
        design = self.sample.design
        if self.dispersion is None:
            return None
        classical = np.sqrt(self.fit.variances(design.shifts)) * np.sqrt(self.dispersion)
        if not self.is_robust:
            return np.asarray(classical)
        if (root := self.covariance.root) is None:
            return None
        robust = np.sqrt(squares(design.unshift(root.T)))
        errors = np.where(robust > NOISE * classical, robust, 0)
        return np.where(self.rests_on_one_cluster, np.nan, errors)

    @cached_property
    def rests_on_one_cluster(self) -> Mask:
        """Which of the user's own coefficients have no clustered standard error."""
        design = self.sample.design
        if self.sample.options.cluster is None or self.covariance.confined is None:
            return np.zeros(design.width, bool)
        return self.covariance.is_blind_to(design.unshift(np.eye(design.width)).T, self.fit)

    @cached_property
    def noise_root(self) -> Floats:
        """A robust error below this one's is 0 but for rounding, and no basis for a test.

        That happens to a level that is one row: its residual is 0.
        """
        return np.asarray(self.fit.inverse_root * (NOISE * np.sqrt(self.dispersion or 1)))

    @cached_property
    def directions(self) -> Floats:
        return separating_directions(self.sample, self.fit)

    @cached_property
    def constant(self) -> Floats | None:
        """The coefficients that give 1 in every row, if the model's columns can."""
        design = self.sample.design
        if design.intercept:
            return np.asarray(np.eye(1, design.width)[0])
        kept = self.sample.root.independent(np.append(design.columns, 0))[0]
        if 0 in kept:
            return None
        combination: Floats = -self.sample.aliases(kept, np.array([0]))[0]
        combination[0] = 0
        return combination


def fit_sample(sample: Sample, options: InferenceOptions) -> Fitted:
    """The estimates and their covariance, or a refusal."""
    fit = fit_columns(sample, sample.design.columns)
    if fit.separation and fit.separation.complete:
        message = Text(
            "Complete separation: the outcome “{outcome}” is predicted perfectly by {names}, so "
            "no coefficient has a finite estimate. Leave out a variable that merely restates the "
            "outcome; otherwise use --firth, which gives finite estimates.",
            outcome=sample.outcome.name,
            names=listed(separating_terms(likelihood_of(sample), fit.separation.directions)),
        )
        raise KaikiError("separation", message)
    fitted = Fitted(sample, fit, options)
    _ = fitted.std_errors  # so that a covariance that cannot exist is refused now
    return fitted
