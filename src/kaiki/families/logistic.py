"""Logistic regression: events among trials, or shares of an unknown number of trials."""

import math
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct
from scipy.special import gammaln

from kaiki.data import Role
from kaiki.design.block import Block
from kaiki.design.levels import known_pair
from kaiki.design.outcome import BoundOutcome, Kind, Outcome
from kaiki.design.sample import Sample
from kaiki.design.survey import OutcomeSurvey
from kaiki.families.family import Family, weighted_sum
from kaiki.families.links import LOGIT
from kaiki.families.records import Limit, Measure, RatioCoefficient, Summary
from kaiki.numerics.arrays import Floats
from kaiki.options import ModelOptions
from kaiki.text import Text

_LARGEST_EXPONENT = 700.0
_FACTORS = 16


class OddsRatioCoefficient(RatioCoefficient, frozen=True):
    odds_ratio: float | None
    odds_ratio_low: float | None
    odds_ratio_high: float | None
    per: float
    limit: Limit | None


class LogisticSummary(Summary, frozen=True):
    deviance: float
    null_deviance: float
    dispersion: float | None  # estimated only for shares without trials
    events: float | None
    trials: float | None
    r2_mcfadden: float | None
    r2_nagelkerke: float | None
    auc: float | None
    auc_low: float | None
    auc_high: float | None
    brier: float | None


class Sides(Struct, frozen=True):
    """An outcome as its commoner side, so that a small probability is never found as 1 − p."""

    against: Floats  # -1 where the event is the commoner side, else 1
    minority: Floats | None  # the other side's share; None if every row is all one side


class Logistic(Family[Sides]):
    """A row's outcome is its share of events, and its weight is its number of trials."""

    name = "logistic"
    noun = Text("a logistic model")
    link = LOGIT
    outcome_role = Role.ANY
    options = frozenset({"trials", "firth", "ci", "per", "groups", "cutoff"})
    coefficient = OddsRatioCoefficient
    summary = LogisticSummary
    checks = frozenset({"poor_calibration", "overdispersion", "few_events"})
    measures: tuple[Measure, ...] = ("auc", "brier", "calibration_slope")
    has_classes = True
    separated_loss = 0.5  # a row on the wrong side, or with both outcomes, costs log 2 or more

    def suits(self, survey: OutcomeSurvey, options: ModelOptions) -> bool:
        return survey.is_text or len(survey.levels) == 2 or options.trials is not None

    def bind(self, survey: OutcomeSurvey, options: ModelOptions) -> BoundOutcome:
        if options.trials is not None:
            return survey.out_of_trials(self.name, options.trials)
        if survey.is_text or options.event is not None or _are_classes(survey.levels, options):
            return survey.as_classes(self.name, options.event)
        return survey.as_numbers(self.name, Kind.SHARE)

    def variant(self, outcome: Outcome) -> Family[Any]:
        return QuasiBinomial() if outcome.kind is Kind.SHARE else self

    def intercept(self, sample: Sample) -> float:
        trials, events = sample.totals
        logit = math.log(events / (trials - events)) if 0 < events < trials else 0.0
        if sample.design.offset is None:
            return logit
        return logit - sample.blocks.total(_offset_sum) / (trials or 1)

    def null_weight(self, sample: Sample) -> float:
        return sample.mean * (1 - sample.mean)

    def null_loss(self, sample: Sample, intercept: bool) -> float | None:
        share = np.array(sample.mean if intercept else 0.5)
        return None if sample.design.offset else sample.totals[0] * float(_entropy(share))

    def constant(self, sample: Sample, coefficients: Floats | None) -> float:
        """R counts a rounded share as whole events, so the exact figure needs the coefficients."""
        if sample.options.trials is None:
            return 0.0
        constant = sample.blocks.total(_log_arrangements) - self.likelihood(sample).baselines[0]
        if coefficients is not None and sample.outcome.kind is Kind.SHARE_OF_TRIALS:
            constant += sample.blocks.total(partial(_rounding, coefficients))
        return float(constant)

    def observe(self, outcome: Floats) -> Sides:
        minority = np.minimum(outcome, 1 - outcome)
        return Sides(np.copysign(1.0, 0.5 - outcome), minority if minority.any() else None)

    def loss_and_slopes(
        self, y: Sides, eta: Floats, extras: Floats, weights: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        eta *= y.against
        rest = None if y.minority is None else -y.minority * eta
        if (worst := eta.max(initial=0)) > _LARGEST_EXPONENT:
            excess = np.maximum(eta - _LARGEST_EXPONENT, 0)
            np.minimum(eta, _LARGEST_EXPONENT, out=eta)
            rest = excess if rest is None else rest + excess
        odds = np.exp(eta, out=eta)
        inverse_chances = odds + 1
        if weights is None and rest is None and worst * _FACTORS < _LARGEST_EXPONENT:
            loss = _sum_of_logs(inverse_chances)
        else:
            loss = weighted_sum(np.log1p(odds) if rest is None else np.log1p(odds) + rest, weights)
        slopes = np.divide(odds, inverse_chances, out=odds)
        if y.minority is not None:
            slopes -= y.minority
        slopes *= y.against
        if weights is not None:
            slopes *= weights
        return loss, slopes, extras

    def baseline(self, y: Sides) -> Floats | None:
        return None if y.minority is None else _entropy(y.minority)

    def residual(self, y: Sides, eta: Floats) -> Floats:
        return y.against * ((0 if y.minority is None else y.minority) - LOGIT.mean(y.against * eta))

    def deviances(self, y: Sides, eta: Floats, extras: Floats) -> Floats:
        wrongness = np.maximum(y.against * eta, -1e300)
        loss = np.logaddexp(0, wrongness)
        if y.minority is not None:
            loss -= y.minority * wrongness + _entropy(y.minority)
        return np.asarray(2 * loss)


class QuasiBinomial(Logistic):
    """Shares without their numbers of trials."""

    noun = Text("shares without trials")
    options = frozenset({"ci", "per"})
    checks = frozenset()
    measures = ("rmse", "calibration_slope")
    has_dispersion = True
    has_likelihood = False
    has_classes = False
    separated_loss = -np.inf


def _are_classes(levels: list[str], options: ModelOptions) -> bool:
    """Whether numbers stand for two classes. With --family, 0.2 and 0.7 are meant as shares."""
    if len(levels) != 2:
        return False
    are_shares = all(0 <= float(level) <= 1 for level in levels) and not known_pair(levels)
    return options.family is None or not are_shares


def _sum_of_logs(values: Floats) -> Floats:
    """A logarithm is the dearest step of a pass, so one serves for a product of several rows."""
    whole = values.shape[-1] - values.shape[-1] % _FACTORS
    products = (
        values[..., :whole].reshape(*values.shape[:-1], _FACTORS, whole // _FACTORS).prod(axis=-2)
    )
    return np.asarray(np.log(products).sum(axis=-1) + np.log(values[..., whole:].prod(axis=-1)))


def _entropy(shares: Floats) -> Floats:
    """The loss of one trial where the probability equals the share, which no model can better."""
    both = np.array([shares, 1 - shares])
    return np.asarray(-(both * np.log(np.where(both > 0, both, 1))).sum(axis=0))


def _offset_sum(block: Block) -> float:
    return 0.0 if block.offset is None else float(block.weigh(block.offset).sum())


def _log_arrangements(block: Block) -> float:
    trials = block.own_weights
    events = np.rint(trials * block.outcome)
    ways = gammaln(trials + 1) - gammaln(events + 1) - gammaln(trials - events + 1)
    return float(block.repeat(ways).sum())


def _rounding(coefficients: Floats, block: Block) -> float:
    events = block.own_weights * block.outcome
    return float(block.repeat(np.rint(events) - events) @ block.linear_predictor(coefficients))
