"""The logistic loss and its derivatives, accurate far into both tails."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from kaiki.numerics.arrays import Floats

_LARGEST_EXPONENT = 700.0
_FACTORS = 16


class Sides(Struct, frozen=True):
    """An outcome as its commoner side, so that a small probability is never found as 1 − p."""

    against: Floats  # -1 where the event is the commoner side, else 1
    minority: Floats | None  # the other side's share; None if every row is all one side

    @staticmethod
    def of(shares: Floats) -> Sides:
        minority = np.minimum(shares, 1 - shares)
        return Sides(np.copysign(1.0, 0.5 - shares), minority if minority.any() else None)


def loss_and_slope(logits: Floats, sides: Sides, weights: Floats | None) -> tuple[Floats, Floats]:
    """Minus the log-likelihood summed over the last axis, and w(p − y). Overwrites `logits`."""
    logits *= sides.against
    extra = None if sides.minority is None else -sides.minority * logits
    if (worst := logits.max(initial=0)) > _LARGEST_EXPONENT:
        excess = np.maximum(logits - _LARGEST_EXPONENT, 0)
        np.minimum(logits, _LARGEST_EXPONENT, out=logits)
        extra = excess if extra is None else extra + excess
    odds = np.exp(logits, out=logits)
    inverse_chances = odds + 1
    if weights is None and extra is None and worst * _FACTORS < _LARGEST_EXPONENT:
        loss = _sum_of_logs(inverse_chances)
    else:
        losses = np.log1p(odds) if extra is None else np.log1p(odds) + extra
        loss = losses.sum(axis=-1) if weights is None else np.vecdot(losses, weights)
    slope = np.divide(odds, inverse_chances, out=odds)
    if sides.minority is not None:
        slope -= sides.minority
    slope *= sides.against
    if weights is not None:
        slope *= weights
    return loss, slope


def _sum_of_logs(values: Floats) -> Floats:
    """A logarithm is the dearest step of a pass, so one serves for a product of several rows."""
    whole = values.shape[-1] - values.shape[-1] % _FACTORS
    products = (
        values[..., :whole].reshape(*values.shape[:-1], _FACTORS, whole // _FACTORS).prod(axis=-2)
    )
    return np.asarray(np.log(products).sum(axis=-1) + np.log(values[..., whole:].prod(axis=-1)))


def variance(logits: Floats) -> Floats:
    """p(1 − p)."""
    odds = np.exp(-np.abs(logits))
    return np.asarray(odds / np.square(1 + odds))


def probability(logits: Floats) -> Floats:
    odds = np.exp(-np.abs(logits))
    return np.asarray(np.where(logits > 0, 1, odds) / (1 + odds))


def entropy(shares: Floats) -> Floats:
    """The loss of one trial where the probability equals the share, which no model can better."""
    both = np.array([shares, 1 - shares])
    return np.asarray(-(both * np.log(np.where(both > 0, both, 1))).sum(axis=0))
