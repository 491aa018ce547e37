"""Negative binomial regression: counts with the variance μ + αμ², where α = 1/θ.

The parameter that is fitted is t, with α = sinh² t. The loss is smooth and even in t, so the
Poisson limit, where θ is infinite, is an ordinary minimum at t = 0 and needs no constraint.
"""

import math
from functools import partial

import numpy as np
from msgspec.structs import replace
from numpy.polynomial.polynomial import polyval

from kaiki.caching import cached_property
from kaiki.design.block import Block
from kaiki.design.outcome import BoundOutcome, Kind
from kaiki.design.sample import Sample, information
from kaiki.design.survey import OutcomeSurvey
from kaiki.families.family import weighted_sum
from kaiki.families.likelihood import Curvature
from kaiki.families.poisson import (
    LARGEST_EXPONENT,
    Counts,
    CountSummary,
    Poisson,
    capped_mean,
    refuse_raw_exposure,
)
from kaiki.families.rowwise import RowWise
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.information import Information, bordered
from kaiki.numerics.stirling import remainder, remainder_slope
from kaiki.options import ModelOptions
from kaiki.text import Text

_LARGEST_T = 15.0  # θ is then under 1e-12
_LEAST_ALPHA = 1e-100  # the Poisson to the last digit, with nothing to divide by 0
_POISSON_ALPHA = 1e-14  # a descent towards 0 stops short of it, but below this
_SMALL = 1e-3  # where the series for the slope in α takes over
_SERIES = [(-1) ** k * (k + 1) / (k + 2) for k in range(6)]
_DIFFERENCE = 1e-4  # of t
_RESTART_SHARE = 0.01  # of the Poisson variance, that a restart adds to it at least
_DOMINANT = 20  # a smaller count gains too little at the Poisson limit to hold a fit there
_SECOND_T = 0.5  # θ is then about 4
_SHRINKAGE = 0.8  # of t, that one Newton step may take away at most


class NegativeBinomialSummary(CountSummary, frozen=True):
    theta: float | None  # None where it is infinite, and the model is the Poisson


class NegativeBinomial(Poisson):
    """Models differ in θ, so what their tests compare as a deviance is −2 log-likelihood."""

    name = "negative-binomial"
    noun = Text("a negative binomial model")
    extras = ("theta",)
    summary = NegativeBinomialSummary
    checks = frozenset()

    def bind(self, survey: OutcomeSurvey, options: ModelOptions) -> BoundOutcome:
        if survey.is_text or options.event is not None:
            return survey.as_classes(self.name, options.event, Kind.COUNT, ceiling=math.inf)
        return survey.as_numbers(self.name, Kind.COUNT, ceiling=math.inf)

    def likelihood(self, sample: Sample) -> RowWise:
        refuse_raw_exposure(sample)
        return _Likelihood(self, sample)

    def constant(self, sample: Sample, coefficients: Floats | None) -> float:
        return 0.0

    def named_extras(self, extras: Floats) -> dict[str, float | None]:
        alpha = _alpha(extras).item()
        return {"theta": 1 / alpha if alpha > _POISSON_ALPHA else None}

    def loss_and_slopes(
        self, y: Counts, eta: Floats, extras: Floats, weights: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        alpha = _alpha(extras)
        with np.errstate(all="ignore"):  # only at a wild point, which its loss then rules out
            losses, slopes, by_alpha = _half_deviances(y.values, eta, alpha)
            own, own_by_alpha = _saturated(y, alpha, weights)
            loss = weighted_sum(losses, weights) + own
            rest = (weighted_sum(by_alpha, weights) + own_by_alpha)[..., None]
        rest = np.nan_to_num(rest, posinf=0, neginf=0) * np.sinh(2 * _bounded(extras))
        loss = np.where(np.isfinite(loss), loss, 1e300)
        return loss, slopes if weights is None else slopes * weights, rest

    def baseline(self, y: Counts) -> Floats:
        return -y.saturated_losses

    def deviances(self, y: Counts, eta: Floats, extras: Floats) -> Floats:
        return 2 * _half_deviances(y.values, np.nan_to_num(eta, neginf=-1e3), _alpha(extras))[0]

    def variance(self, eta: Floats, extras: Floats) -> Floats:
        mean = capped_mean(eta)
        return mean * (1 + _alpha(extras) * mean)

    def weight(self, eta: Floats, extras: Floats) -> Floats:
        mean = capped_mean(eta)
        return mean / (1 + _alpha(extras) * mean)

    def curvature(self, y: Counts, eta: Floats, extras: Floats) -> Floats:
        mean, alpha = capped_mean(eta), _alpha(extras)
        return mean * (1 + alpha * y.values) / np.square(1 + alpha * mean)

    def score(self, residual: Floats, eta: Floats, extras: Floats) -> Floats:
        return residual / (1 + _alpha(extras) * capped_mean(eta))


class _Likelihood(RowWise):
    """It adds t, which is the last parameter, to the sums over rows."""

    def start(self, free: Indices) -> Floats:
        """α by the method of moments, but at most 1: the terms will explain some variation."""
        point = super().start(free)
        excess, squares = self.sample.blocks.total(partial(_moments, point[:-1]))
        point[-1] = math.asinh(math.sqrt(np.clip(excess / (squares or 1), 0, 1)))
        return self.restart(point)

    def restart(self, points: Floats) -> Floats:
        """The slope in t is 0 at t = 0, even where the loss falls away on both sides."""
        least = math.sqrt(_RESTART_SHARE / max(self.sample.mean, 1))
        return np.append(points[..., :-1], np.maximum(np.abs(points[..., -1:]), least), axis=-1)

    def second_starts(self, points: Floats, losses: Floats) -> tuple[Indices, Floats]:
        """A few large counts that are fitted closely put a minimum at the Poisson limit, however
        much the others vary. Its deviance, which is then the Poisson's, gives them away.
        """
        sample = self.sample
        at_limit = _alpha(points[:, -1]) * max(sample.mean, 1) < _RESTART_SHARE
        which = np.flatnonzero(
            at_limit & (2 * losses > sample.rows.observations - sample.design.width)
        )
        if len(which) and not self._has_dominant_counts:
            which = which[:0]
        starts = points[which]
        starts[:, -1] = _SECOND_T
        return which, starts

    @cached_property
    def _has_dominant_counts(self) -> bool:
        """Whether as few rows as there are columns could hold half of the slope at the limit."""
        blocks = self.sample.blocks
        largest = blocks.total(lambda block: float(block.outcome.max(initial=0)), max)
        squares = blocks.total(lambda block: float(block.weigh(block.outcome) @ block.outcome))
        return largest > _DOMINANT and self.sample.design.width * largest**2 > squares / 2

    def curvature(self, point: Floats, free: Indices, damped: bool = False) -> Curvature:
        if len(point) - 1 not in free:
            return super().curvature(point, free, damped)
        here = super().curvature(point, free[:-1], damped)
        (border,), (least,) = self._borders(point[None], here.gradient[None], None)
        whole = bordered(here.information, border[free[:-1]], border[-1], least)
        return replace(here, information=whole)

    def rough_hessians(self, points: Floats, resamples: Indices) -> tuple[Floats, Floats]:
        gradients, hessians = super().rough_hessians(points, resamples)
        borders, least = self._borders(points, gradients, resamples)
        hessians[:, -1, -1] = np.maximum(borders[:, -1], least)
        return gradients, hessians

    def information(self, point: Floats, free: Indices, hessian: Information) -> Information:
        """The expected information, in which the coefficients are orthogonal to θ."""
        blocks, family = self.sample.blocks, self.family

        def weights(block: Block) -> Floats:
            return block.weigh(family.weight(block.linear_predictor(point[:-1]), point[-1:]))

        gram = blocks.total(lambda block: block.matrix.gram(weights(block)))
        return information(blocks, gram, free[:-1], weights)

    def _borders(
        self, points: Floats, gradients: Floats, resamples: Indices | None
    ) -> tuple[Floats, Floats]:
        """The Hessians' rows for t, and the least curvature that keeps a step from ending at 0.

        They only steer the search, so a difference of two gradients is accurate enough.
        """
        t = np.copysign(np.maximum(np.abs(points[:, -1]), 1e-9), points[:, -1])
        moved = points.copy()
        moved[:, -1] += _DIFFERENCE * t
        changes = self.losses_and_gradients(moved, resamples)[1] - gradients
        return changes / (_DIFFERENCE * t[:, None]), np.abs(gradients[:, -1] / t) / _SHRINKAGE


def _bounded(t: Floats) -> Floats:
    return np.clip(t, -_LARGEST_T, _LARGEST_T)


def _alpha(t: Floats) -> Floats:
    return np.square(np.sinh(_bounded(t))) + _LEAST_ALPHA


def _half_deviances(y: Floats, eta: Floats, alpha: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's loss beyond that of a perfect fit, and its derivatives in η and in α.

    With v = (1 + αμ)/(1 + αy) − 1 the loss is log(1 + v)/α + y log((1 + v)y/μ). Both logarithms
    are taken of 1 plus a term that is found without cancellation.
    """
    inside = np.clip(eta, -LARGEST_EXPONENT, LARGEST_EXPONENT)
    mean = np.exp(inside)
    gap = mean - y
    slopes, scaled = gap / (1 + alpha * mean), gap / (1 + alpha * y)
    v = alpha * scaled
    logs = np.log1p(v)
    losses = logs / alpha + y * np.log1p(np.maximum(-scaled / mean * (y > 0), -1 + 1e-16))
    by_alpha = (slopes - logs / alpha) / alpha
    if alpha.min() < _SMALL:  # that difference then cancels
        series = -np.square(scaled) * polyval(np.clip(v, -_SMALL, _SMALL), _SERIES)
        by_alpha = np.where(np.abs(v) < _SMALL, series, by_alpha)
    if (beyond := eta - inside).any():  # the loss goes on in a straight line
        losses += np.abs(slopes * beyond)
        by_alpha -= slopes * mean / (1 + alpha * mean) * beyond
    return losses, slopes, by_alpha


def _saturated(y: Counts, alpha: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The loss of a perfect fit beyond the Poisson's, and its derivative in α, over all rows."""
    values, places, rows = y.distinct
    if weights is not None:
        totals = [np.bincount(places, own, len(values)) for own in np.atleast_2d(weights)]
        rows = np.reshape(totals, (*weights.shape[:-1], -1))
    spread = 1 + alpha * values
    losses = np.log1p(alpha * values) / 2 + remainder(alpha) - remainder(alpha / spread)
    slopes = values / spread / 2 + remainder_slope(alpha)
    slopes -= remainder_slope(alpha / spread) / np.square(spread)
    return np.vecdot(losses, rows), np.vecdot(slopes, rows)


def _moments(coefficients: Floats, block: Block) -> tuple[float, float]:
    """The variance beyond the Poisson's, and the squares of the means."""
    mean = capped_mean(block.linear_predictor(coefficients))
    excess = np.square(block.outcome - mean) - block.outcome
    return float(block.weigh(excess).sum()), float(block.weigh(mean) @ mean)
