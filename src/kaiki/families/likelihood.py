"""All that a solver sees of a family: a loss, its derivatives, and where each parameter stands."""

from typing import Protocol

import numpy as np
from msgspec import Struct

from kaiki.design.coding import Design
from kaiki.design.sample import Sample
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.information import Information


class Layout(Struct, frozen=True):
    """The order of a point: each linear predictor's coefficients in turn, and then the extras."""

    design: Design
    predictors: int = 1
    extras: int = 0  # parameters that belong to no column, such as thresholds or a dispersion

    @property
    def n_coefficients(self) -> int:
        return self.predictors * self.design.width

    @property
    def size(self) -> int:
        return self.n_coefficients + self.extras

    @property
    def scales(self) -> Floats:
        """How far a unit of each parameter moves a typical row."""
        return np.append(np.tile(self.design.scales, self.predictors), np.ones(self.extras))

    def coefficients(self, columns: Indices) -> Indices:
        """The places of some of the design's columns, in every linear predictor."""
        return (np.arange(self.predictors)[:, None] * self.design.width + columns).ravel()

    def parameters(self, columns: Indices) -> Indices:
        """The places of all that a model with these columns estimates."""
        return np.append(self.coefficients(columns), np.arange(self.n_coefficients, self.size))

    def unshift(self, points: Floats) -> Floats:
        """The coefficients of the user's own columns: (..., size) to (..., coefficients)."""
        lead, count = points.shape[:-1], self.n_coefficients
        by_predictor = points[..., :count].reshape(*lead, self.predictors, self.design.width)
        return self.design.unshift(by_predictor).reshape(*lead, count)


class Curvature(Struct, frozen=True):
    loss: float
    gradient: Floats  # in all the parameters
    information: Information  # the Hessian in the free ones, made positive definite
    least_weight: float = 0.0  # the smallest of any row in the Hessian


class Likelihood(Protocol):
    """The loss of one sample, which is minus the log-likelihood but for a constant.

    `points` are (points, layout.size), and `free` are the places of the parameters that may move.
    `resamples` has a number for each point, which picks the row of `Block.draws` that weights it.
    """

    sample: Sample
    layout: Layout

    @property
    def baselines(self) -> Floats:
        """For each resample, or just for the sample, the loss at which the deviance is 0."""

    def on(self, sample: Sample) -> "Likelihood":
        """The same model of other rows or weights."""

    def start(self, free: Indices) -> Floats:
        """A point near the best of those at which no term has an effect."""

    def restart(self, points: Floats) -> Floats:
        """Another model's estimates, moved off any boundary that would hold a descent."""

    def second_starts(self, points: Floats, losses: Floats) -> tuple[Indices, Floats]:
        """Which of these minima may not be the lowest, and for each a start from which to look.

        Only the extras differ from the minimum's.
        """

    def losses_and_gradients(
        self, points: Floats, resamples: Indices | None = None
    ) -> tuple[Floats, Floats]: ...

    def curvature(self, point: Floats, free: Indices, damped: bool = False) -> Curvature:
        """With `damped`, a Hessian that takes shorter steps from a point far from the minimum."""

    def rough_hessians(self, points: Floats, resamples: Indices) -> tuple[Floats, Floats]:
        """Gradients, and Hessians that are singular only where columns are aliased."""

    def reach(self, point: Floats, step: Floats) -> float:
        """The farthest that a step moves the linear predictor of any row that has weight."""

    def information(self, point: Floats, free: Indices, hessian: Information) -> Information:
        """On the free coefficients alone, for their standard errors. `hessian` is at the point."""
