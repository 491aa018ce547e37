"""Links: how the mean of the outcome follows from the linear predictor η."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from msgspec import Struct

from kaiki.numerics.arrays import Floats

_Curve = Callable[[Floats], Floats]


class Link(Struct, frozen=True):
    """Each is a function of η. One that is constant returns a single number, to be broadcast."""

    name: Literal["identity", "logit", "log"]
    mean: _Curve
    slope: _Curve  # the mean's derivative
    bend: _Curve  # the slope's derivative, over the slope
    mean_and_slope: Callable[[Floats], tuple[Floats, Floats]]  # sooner than each alone

    @property
    def is_identity(self) -> bool:
        return self.name == "identity"


def _one(eta: Floats) -> Floats:
    return np.ones(1)


def _zero(eta: Floats) -> Floats:
    return np.zeros(1)


def _exp(eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(eta)


def _probability(eta: Floats) -> Floats:
    odds = np.exp(-np.abs(eta))
    return np.asarray(np.where(eta > 0, 1, odds) / (1 + odds))


def _binomial_variance(eta: Floats) -> Floats:
    """p(1 − p), accurate far into both tails."""
    odds = np.exp(-np.abs(eta))
    return np.asarray(odds / np.square(1 + odds))


def _logit_bend(eta: Floats) -> Floats:
    """1 − 2p."""
    return np.tanh(eta / -2)


def _logit_pair(eta: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(np.minimum(eta, 700))
    others = np.reciprocal(odds + 1)
    chances = np.multiply(odds, others, out=odds)
    return chances, np.multiply(chances, others, out=others)


def _identity_pair(eta: Floats) -> tuple[Floats, Floats]:
    return eta, np.ones(eta.shape)


def _log_pair(eta: Floats) -> tuple[Floats, Floats]:
    return (_exp(eta),) * 2


IDENTITY = Link("identity", np.asarray, _one, _zero, _identity_pair)
LOGIT = Link("logit", _probability, _binomial_variance, _logit_bend, _logit_pair)
LOG = Link("log", _exp, _exp, _one, _log_pair)
