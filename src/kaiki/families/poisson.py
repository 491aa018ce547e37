"""Poisson regression: rate ratios for counts, and risk ratios for an outcome of two values."""

import math
from typing import Any

import numpy as np
from msgspec import Struct

from kaiki.caching import cached_property
from kaiki.design.block import Block
from kaiki.design.levels import known_pair
from kaiki.design.outcome import BoundOutcome, Kind, Outcome
from kaiki.design.sample import Sample
from kaiki.design.survey import OutcomeSurvey
from kaiki.errors import KaikiError
from kaiki.families.family import Family, weighted_sum
from kaiki.families.links import LOG
from kaiki.families.records import Limit, RatioCoefficient, Summary
from kaiki.families.rowwise import RowWise
from kaiki.formula.grammar import quote
from kaiki.formula.syntax import Call, Name
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.stirling import remainder
from kaiki.options import FamilyName, ModelOptions
from kaiki.text import Text

# No count is anywhere near the exponential of this. The loss goes on from there in a straight line,
# so that a step far too long is rejected and does not overflow.
LARGEST_EXPONENT = 100.0
_WIDE_OFFSET = 3.0  # from its least to its greatest value: a factor of 20
_LARGE_COUNT = 1e4  # a row's loss is a difference of numbers this large, unless care is taken


class RateRatioCoefficient(RatioCoefficient, frozen=True):
    rate_ratio: float | None
    rate_ratio_low: float | None
    rate_ratio_high: float | None
    per: float
    limit: Limit | None


class RiskRatioCoefficient(RatioCoefficient, frozen=True):
    risk_ratio: float | None
    risk_ratio_low: float | None
    risk_ratio_high: float | None
    per: float
    limit: Limit | None


class CountSummary(Summary, frozen=True):
    deviance: float
    null_deviance: float
    deviance_explained: float | None  # the share of the null deviance
    events: float  # the total of the counts


class Counts(Struct, frozen=True, dict=True):
    values: Floats
    logs: Floats  # 0 for a count of 0
    largest: float

    @cached_property
    def distinct(self) -> tuple[Floats, Indices, Floats]:
        """The different counts, each row's place among them, and how many rows have each."""
        values, places, rows = np.unique(self.values, return_inverse=True, return_counts=True)
        return values, places, rows.astype(np.float64)

    @property
    def saturated_losses(self) -> Floats:
        """Minus the log of the Poisson probability of each count, where the mean equals it."""
        values, places, _ = self.distinct
        y = np.maximum(values, 1)
        return np.asarray((values > 0) * (np.log(2 * math.pi * y) / 2 + remainder(1 / y)))[places]


class Poisson(Family[Counts]):
    """Its loss is half the deviance."""

    name: FamilyName = "poisson"
    noun = Text("a Poisson model")
    link = LOG
    options = frozenset({"ci", "per"})
    coefficient: type[RatioCoefficient] = RateRatioCoefficient
    summary: type[CountSummary] = CountSummary
    checks = frozenset({"overdispersion"})
    measures = ("rmse", "mean_deviance", "calibration_slope")

    def bind(self, survey: OutcomeSurvey, options: ModelOptions) -> BoundOutcome:
        """With an offset, events of 0 or 1 are for a time at risk, and so give rates, not risks."""
        is_coded = survey.levels in (["1", "2"], ["2", "1"])  # a questionnaire's yes and no
        if survey.is_text or options.event is not None or known_pair(survey.levels) or is_coded:
            kind = Kind.COUNT if survey.has_offset else Kind.BINARY
            return survey.as_classes(self.name, options.event, kind, ceiling=math.inf)
        return survey.as_numbers(self.name, Kind.COUNT, ceiling=math.inf)

    def variant(self, outcome: Outcome) -> Family[Any]:
        return ModifiedPoisson() if outcome.kind is Kind.BINARY else self

    def likelihood(self, sample: Sample) -> RowWise:
        refuse_raw_exposure(sample)
        return RowWise(self, sample)

    def intercept(self, sample: Sample) -> float:
        exposure, events = sample.totals
        if sample.design.offset is not None:
            exposure = sample.blocks.total(_exposure)
        return math.log(events / exposure) if events and exposure else 0.0

    def null_weight(self, sample: Sample) -> float:
        return sample.mean

    def constant(self, sample: Sample, coefficients: Floats | None) -> float:
        return -sample.blocks.total(
            lambda block: float(block.weigh(self.observed(block).saturated_losses).sum())
        )

    def observe(self, outcome: Floats) -> Counts:
        return Counts(outcome, np.log(np.maximum(outcome, 1)), float(outcome.max(initial=0)))

    def loss_and_slopes(
        self, y: Counts, eta: Floats, extras: Floats, weights: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        excess = None
        if eta.max(initial=0) > LARGEST_EXPONENT:
            excess = np.maximum(eta - LARGEST_EXPONENT, 0)
            np.minimum(eta, LARGEST_EXPONENT, out=eta)
        losses, slopes = _half_deviances(y, eta)
        if excess is not None:
            losses += slopes * excess
        if weights is not None:
            slopes *= weights
        return weighted_sum(losses, weights), slopes, extras

    def variance(self, eta: Floats, extras: Floats) -> Floats:
        return capped_mean(eta)

    def weight(self, eta: Floats, extras: Floats) -> Floats:
        return capped_mean(eta)

    def residual(self, y: Counts, eta: Floats) -> Floats:
        return y.values - capped_mean(eta)

    def deviances(self, y: Counts, eta: Floats, extras: Floats) -> Floats:
        return 2 * _half_deviances(y, np.clip(eta, -1e300, LARGEST_EXPONENT))[0]


class ModifiedPoisson(Poisson):
    """An outcome of 0 or 1 varies less than a Poisson count, so its errors are the sandwich's."""

    noun = Text("risk ratios")
    coefficient = RiskRatioCoefficient
    standard_errors = "hc0"
    checks = frozenset()


def _bare_offset(sample: Sample) -> str | None:
    """The column that is the offset just as it stands, with no logarithm around it."""
    match sample.design.offset and sample.design.offset.expression:
        case Call("offset", Name(name)) if name in sample.ranges:
            return name
    return None


def lacks_logarithm(sample: Sample) -> str | None:
    """A column that is the offset, if counts are clearly nearer in proportion to it than to its
    exponential. Each is judged by the Poisson likelihood of the model with no term.
    """
    name = _bare_offset(sample)
    if name is None or not 0 < sample.ranges[name].low < sample.ranges[name].high - _WIDE_OFFSET:
        return None

    def sums(block: Block) -> Floats:
        assert block.offset is not None
        offset, y = block.offset, block.outcome
        rows = y, y * (np.log(offset) - offset), offset, np.exp(offset)
        return np.array([block.weigh(each).sum() for each in rows])

    events, gain, plain, exponential = sample.blocks.total(sums)
    return name if gain + events * math.log(exponential / plain) > events / 10 else None


def refuse_raw_exposure(sample: Sample) -> None:
    if (name := _bare_offset(sample)) and sample.ranges[name].high > LARGEST_EXPONENT:
        message = Text(
            "The offset “{name}” reaches {high}, which is too large for a logarithm. If it is an "
            "exposure, such as a time or a population, write offset(log({column})).",
            name=name,
            high=sample.ranges[name].labels[1],
            column=quote(name),
        )
        raise KaikiError("bad_formula", message)


def capped_mean(eta: Floats) -> Floats:
    return np.exp(np.minimum(eta, LARGEST_EXPONENT))


def _half_deviances(y: Counts, eta: Floats) -> tuple[Floats, Floats]:
    """Each row's μ − y − y log(μ/y), and its slope μ − y. It overwrites `eta`."""
    slopes = np.exp(eta)
    slopes -= y.values
    eta -= y.logs
    if y.largest > _LARGE_COUNT:
        slopes = np.where(y.values > 0, y.values * np.expm1(eta), slopes)
    eta *= y.values
    return np.subtract(slopes, eta, out=eta), slopes


def _exposure(block: Block) -> float:
    assert block.offset is not None
    return float(block.weigh(capped_mean(block.offset)).sum())
