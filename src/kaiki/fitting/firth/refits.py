"""Refits under the full model's penalty."""

from collections.abc import Sequence

import numpy as np

from kaiki.families.likelihood import Likelihood
from kaiki.fitting.constraints import Constraint
from kaiki.fitting.descent import Descent, noise
from kaiki.fitting.firth.penalty import penalised, penalty_of
from kaiki.fitting.firth.restarts import Restarts
from kaiki.fitting.firth.thinning import penalties_near
from kaiki.fitting.fit import Fit
from kaiki.fitting.newton import not_converged
from kaiki.fitting.refits import Refits
from kaiki.numerics.arrays import Floats


class FirthRefits(Refits):
    """With many rows these descend under a rough penalty.

    Its error moves a minimum's place, but its value only to second order, so one accurate value at
    the end makes up for it.
    """

    def __init__(self, likelihood: Likelihood, fit: Fit) -> None:
        super().__init__(likelihood, fit)
        self._loss += penalty_of(fit.information)
        self._accurate, self._rough = penalties_near(likelihood, fit)
        self._objective = penalised(likelihood, self._rough)
        self.restarts = Restarts(likelihood, fit, self._rough)

    def least(self, constraints: Sequence[Constraint]) -> tuple[Floats, Descent]:
        descent = self.run(constraints, self.nearest(constraints))
        active = np.arange(len(constraints))
        while len(active):
            normals = [constraints[at].normals for at in active.tolist()]
            which, starts = self.restarts.lower(
                normals, descent.points[active], descent.losses[active]
            )
            if len(active := active[which]):
                found = self.run([constraints[at] for at in active.tolist()], starts)
                lower = found.converged & (
                    found.losses < descent.losses[active] - noise(self._loss)
                )
                active = active[lower]
                descent[active] = found[lower]
        if not descent.converged.all():
            raise not_converged()
        return np.maximum(self.rises(descent) + self.corrections(descent.points), 0), descent

    def corrections(self, points: Floats) -> Floats:
        """What the rough penalty leaves out of the rise in deviance."""
        if self._rough is self._accurate:
            return np.zeros(len(points))
        return 2 * (self._accurate.values(points) - self._rough.values(points))

    def _stalled(self, constraint: Constraint, point: Floats) -> Descent | None:
        """To start again might be to leave the lowest minimum."""
        return self._with_own_hessians(constraint, point) or super()._stalled(constraint, point)
