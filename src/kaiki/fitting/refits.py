"""A fitted model again under constraints, many such refits at a time."""

from collections.abc import Sequence

import numpy as np

from kaiki.families.likelihood import Likelihood
from kaiki.fitting.constraints import Constraint, descend_within
from kaiki.fitting.descent import Descent, Objective, noise
from kaiki.fitting.fit import Fit
from kaiki.fitting.separation.directions import overlap
from kaiki.numerics.arrays import Floats

_MAX_STEPS = 100
_MAX_HESSIANS = 60
_STEPS_PER_HESSIAN = 8
_TOLERANCE = 1e-9  # of the deviance


class Refits:
    """All advance together, from the one-step estimate and the fit's Hessian."""

    def __init__(self, likelihood: Likelihood, fit: Fit) -> None:
        self.minimum, self._loss = fit.minimum, fit.minimum.loss
        sample = likelihood.sample
        self._tolerance = (_TOLERANCE + 1e-15 * abs(self._loss)) / sample.outlier_inflation
        if fit.separation:
            likelihood = likelihood.on(overlap(sample, fit.separation.directions))
        self._likelihood = likelihood
        self._objective: Objective = lambda points, _: likelihood.losses_and_gradients(points)

    def nearest(self, constraints: Sequence[Constraint]) -> Floats:
        """The point within each constraint that is nearest to the estimates."""
        moves = np.array([each.normals @ each.distances for each in constraints])
        return np.asarray(self.minimum.point + moves @ self.minimum.inverse_root.T)

    def least(self, constraints: Sequence[Constraint]) -> tuple[Floats, Descent]:
        """The least rise in deviance within each constraint, and where it is."""
        descent = self.run(constraints, self.nearest(constraints))
        return self.rises(descent), descent

    def rises(self, descent: Descent) -> Floats:
        return np.maximum(2 * (descent.losses - self._loss), 0)

    def run(self, constraints: Sequence[Constraint], starts: Floats) -> Descent:
        """To the minimum that is nearest to each start, or a lower one that the family suspects."""
        root, normals = self.minimum.inverse_root, [each.normals for each in constraints]
        starts = self._likelihood.restart(starts)
        descent = descend_within(
            self._objective, starts, root, normals, self._tolerance, _MAX_STEPS, self._loss
        )
        for at in np.flatnonzero(~descent.converged).tolist():
            if own := self._stalled(constraints[at], descent.points[at]):
                descent[[at]] = own
        doubtful, again = self._likelihood.second_starts(descent.points, descent.losses)
        for at, start in zip(doubtful.tolist(), again, strict=True):
            own = self._with_own_hessians(constraints[at], start)
            if own and own.losses[0] < descent.losses[at] - noise(descent.losses[at]):
                descent[[at]] = own
        return descent

    def _stalled(self, constraint: Constraint, point: Floats) -> Descent | None:
        """For a refit so far away that the fit's Hessian misleads it.

        It starts again as near as it may to where no term has an effect.
        """
        minimum, normals = self.minimum, constraint.normals
        way = self._likelihood.start(minimum.free) - minimum.point
        aim = minimum.hessian.upper @ way[minimum.free]
        move = aim + normals @ (constraint.distances - aim @ normals)
        start = self._likelihood.restart(minimum.point + minimum.inverse_root @ move)
        return self._with_own_hessians(constraint, start)

    def _with_own_hessians(self, constraint: Constraint, point: Floats) -> Descent | None:
        held = constraint.normals.T @ self.minimum.hessian.upper
        free, objective = self.minimum.free, self._objective
        tolerance = max(self._tolerance, 1e-13)  # its own Hessian needs less of a margin
        for _ in range(_MAX_HESSIANS):
            here = self._likelihood.curvature(point, free, damped=True).information
            if here.is_singular or not np.abs(here.upper.diagonal()).min() > 1e-140:
                break
            root = here.inverse_root(free, len(point))
            normals = np.linalg.qr((held @ root[free]).T)[0]
            descent = descend_within(
                objective, point[None], root, [normals], tolerance, _STEPS_PER_HESSIAN, self._loss
            )
            if descent.converged[0]:
                return descent
            if np.array_equal(point, descent.points[0]):
                break
            point = descent.points[0]
        return None
