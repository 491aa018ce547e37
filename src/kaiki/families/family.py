"""What a family is: its mathematics, and the lists of what it has."""

from abc import ABC, abstractmethod
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from kaiki.data import Role
from kaiki.design.outcome import BoundOutcome, Outcome
from kaiki.design.sample import Sample
from kaiki.design.survey import OutcomeSurvey
from kaiki.families.likelihood import Likelihood
from kaiki.families.links import Link
from kaiki.families.records import Coefficient, Measure, Summary
from kaiki.families.rowwise import RowWise
from kaiki.numerics.arrays import Floats
from kaiki.options import FamilyName, ModelOptions, StandardErrors
from kaiki.text import Text

Y = TypeVar("Y")


class HasOutcome(Protocol):
    @property
    def outcome(self) -> Floats: ...


class Family(ABC, Generic[Y]):
    """A kind of model. It holds no data, so that a function of one block may capture it.

    In the methods on rows, `y` is what `observe` made of the outcome and `eta` is (..., rows),
    with the offset in it. `extras` are (..., extras), on the scale on which they are fitted.
    """

    name: FamilyName
    noun: Text  # completes “--firth does not apply to …”
    link: Link
    outcome_role = Role.SCORE  # in which the outcome is read, when --family names this one
    extras: tuple[str, ...] = ()  # the names of the parameters that belong to no column
    options: frozenset[str]  # those it takes, of the options that not every family does
    standard_errors: StandardErrors = "classical"  # without --se
    coefficient: type[Coefficient]
    summary: type[Summary]
    checks: frozenset[str]  # the codes of the checks of its assumptions
    measures: tuple[Measure, ...]  # that validation corrects

    has_dispersion = False  # it is estimated, so that tests are t and F rather than z and χ²
    has_likelihood = True  # and not just a quasi-likelihood
    has_classes = False  # the outcome is a known number of events and non-events
    is_least_squares = False  # fits and refits then have a closed form
    separated_loss = -np.inf  # a lower loss than this shows complete separation

    def suits(self, survey: OutcomeSurvey, options: ModelOptions) -> bool:
        """Whether it is the family for this outcome when --family names none."""
        return False

    @abstractmethod
    def bind(self, survey: OutcomeSurvey, options: ModelOptions) -> BoundOutcome:
        """How the outcome becomes a number in each row, or a refusal."""

    def variant(self, outcome: Outcome) -> "Family[Any]":
        """The family as it is for this kind of outcome."""
        return self

    def likelihood(self, sample: Sample) -> Likelihood:
        return RowWise(self, sample)

    @abstractmethod
    def intercept(self, sample: Sample) -> float:
        """The best without any term. With an offset or extras, a start near that will do."""

    @abstractmethod
    def null_weight(self, sample: Sample) -> float:
        """About the information in one row, if all rows had the same mean."""

    def null_loss(self, sample: Sample, intercept: bool) -> float | None:
        """The least loss without any term, if a formula gives it."""
        return None

    def log_likelihood(self, deviance: float, n: int) -> float:
        """Less `constant`."""
        return -deviance / 2

    @abstractmethod
    def constant(self, sample: Sample, coefficients: Floats | None) -> float:
        """The part of the log-likelihood that does not follow from the deviance."""

    def named_extras(self, extras: Floats) -> dict[str, float | None]:
        """As a reader is told them."""
        return dict(zip(self.extras, extras.tolist(), strict=True))

    @abstractmethod
    def observe(self, outcome: Floats) -> Y:
        """The outcome of some rows, in the form that every pass over them needs."""

    def observed(self, block: HasOutcome) -> Y:
        """The same, kept with the block."""
        kept: dict[str, Y] = vars(block)
        if "observed" not in kept:
            kept["observed"] = self.observe(block.outcome)
        return kept["observed"]

    @abstractmethod
    def loss_and_slopes(
        self, y: Y, eta: Floats, extras: Floats, weights: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        """The weighted loss of all the rows, and its derivatives in each `eta` and in `extras`.

        It may overwrite `eta`.
        """

    def baseline(self, y: Y) -> Floats | None:
        """Each row's loss where the deviance is 0; None if that is 0 in every row."""
        return None

    @abstractmethod
    def residual(self, y: Y, eta: Floats) -> Floats:
        """Observed less fitted."""

    @abstractmethod
    def deviances(self, y: Y, eta: Floats, extras: Floats) -> Floats:
        """Twice each row's loss beyond that of a perfect fit with the same `extras`."""

    # The rest are right as they stand for a canonical link.

    def variance(self, eta: Floats, extras: Floats) -> Floats:
        """Of one observation, relative to the dispersion."""
        return self.link.slope(eta)

    def weight(self, eta: Floats, extras: Floats) -> Floats:
        """The expected information about `eta` in one observation."""
        return self.link.slope(eta)

    def curvature(self, y: Y, eta: Floats, extras: Floats) -> Floats:
        """The second derivative of each row's loss in `eta`."""
        return self.weight(eta, extras)

    def score(self, residual: Floats, eta: Floats, extras: Floats) -> Floats:
        """The derivative of each row's log-likelihood in `eta`, for sandwich errors."""
        return residual


def weighted_sum(values: Floats, weights: Floats | None) -> Floats:
    """Over the rows, which are the last axis."""
    return np.asarray(values.sum(axis=-1) if weights is None else np.vecdot(values, weights))
