"""Profile-likelihood intervals, and the likelihood-ratio test that matches each."""

import numpy as np

from kaiki.analysis.fitted import Fitted
from kaiki.families import likelihood_of
from kaiki.fitting.constraints import Constraint
from kaiki.fitting.firth.refits import FirthRefits
from kaiki.fitting.newton import not_converged
from kaiki.fitting.refits import Refits
from kaiki.fitting.solvers import refits_of
from kaiki.numerics.arrays import Floats, Indices, Mask

_MAX_ROUNDS = 100
_CLOSE = 1e-4  # standard errors; the Newton step that follows leaves about the square of this


def profile(fitted: Fitted, columns: Mask, critical: float) -> tuple[Floats, Floats, Floats]:
    """For each column: the signed root of its test statistic, and its lower and upper limit."""
    fit, scale = fitted.fit, np.sqrt(fitted.dispersion or 1)
    roots = likelihood_of(fitted.sample).layout.unshift(fit.minimum.inverse_root.T).T[columns]
    estimates, errors = fit.estimates[columns], np.linalg.norm(roots, axis=1)
    if not len(roots):
        return estimates, estimates, estimates
    normals = roots / errors[:, None]
    refits = refits_of(fitted.sample, fit)

    rises, at_zero = refits.least(_constraints(normals, -estimates / errors))
    if not at_zero.converged.all():
        raise not_converged()
    limits = _Limits(refits, np.vstack([-normals, normals]), critical * scale)
    limits.reach(np.arange(len(limits.normals)))
    if isinstance(refits, FirthRefits):
        if refits.restarts.are_needed:
            _widen(refits, limits, at_zero.points[rises < critical**2])
        limits.correct(refits.corrections(limits.points))
    below, above = limits.distances.reshape(2, -1)
    statistics = np.sign(estimates) * np.sqrt(rises) / scale
    return statistics, estimates - below * errors, estimates + above * errors


def _constraints(normals: Floats, distances: Floats) -> list[Constraint]:
    return list(map(Constraint, normals[:, :, None], distances[:, None]))


class _Limits:
    """Profile limits: how far along each normal the rise in deviance reaches `target` squared."""

    def __init__(self, refits: Refits, normals: Floats, target: float) -> None:
        self.refits, self.normals = refits, normals
        self.targets, self.distances = np.full((2, len(normals)), target)
        # The latest refit of each, and the slope of its loss by the distance.
        self.points = refits.nearest(_constraints(normals, self.distances))
        self.losses, self.slopes = np.zeros((2, len(normals)))

    def distances_of(self, points: Floats) -> Floats:
        """(points, normals)."""
        minimum = self.refits.minimum
        return (points - minimum.point)[:, minimum.free] @ minimum.hessian.upper.T @ self.normals.T

    def reach(self, active: Indices) -> None:
        """Find the limits. The rise's root is nearly straight, so two or three refits do."""
        minimum, distances = self.refits.minimum, self.distances
        axes = self.normals @ minimum.inverse_root.T
        inside, (outside, stalled) = np.zeros(len(axes)), np.full((2, len(axes)), np.inf)
        for _ in range(_MAX_ROUNDS):
            if not len(active):
                return
            here, target, starts = distances[active], self.targets[active], self.points[active]
            descent = self.refits.run(_constraints(self.normals[active], here), starts)
            # A refit that stalls has most likely overshot, to where the information has vanished.
            found = descent.converged
            roots = np.where(found, np.sqrt(self.refits.rises(descent)), np.inf)
            self.losses[active] = descent.losses
            self.slopes[active] = np.vecdot(descent.gradients, axes[active])
            inside[active] = np.where(roots < target, here, inside[active])
            outside[active] = np.where(roots < target, outside[active], here)
            stalled[active[~found]] = here[~found]
            if (inside > 0.99 * stalled).any() or (stalled < _CLOSE).any():
                break
            with np.errstate(divide="ignore", invalid="ignore"):
                steps = (target - roots) * roots / self.slopes[active]
            done = np.maximum(np.abs(steps), np.abs(roots - target)) < _CLOSE
            low, high = inside[active], np.minimum(outside[active], 4 * here)
            there = here + steps
            there = np.where(done | ((low < there) & (there < high)), there, (low + high) / 2)
            distances[active] = there
            done |= high - low < 1e-14 * high  # the profile jumps here, from one minimum to another
            # The refits' path bends little, so the next start lies on the line through this end.
            moves = np.where(found[:, None], descent.points, starts) - minimum.point
            self.points[active] = minimum.point + moves * (there / here)[:, None]
            active = active[~done]
        raise not_converged()

    def reach_from(self, active: Indices, starts: Floats) -> Indices:
        """Go on from points that are inside the limits. Returns those that moved outwards."""
        state = self.distances, self.points, self.losses, self.slopes
        before = [each.copy() for each in state]
        self.distances[active] = self.distances_of(starts)[range(len(active)), active]
        self.points[active] = starts
        self.reach(active)
        moved = self.distances > before[0] + _CLOSE / 100
        for new, old in zip(state, before, strict=True):
            new[~moved] = old[~moved]
        return np.flatnonzero(moved)

    def correct(self, rises: Floats) -> None:
        """Move the limits to allow for small errors in the rises in deviance."""
        at = np.flatnonzero(rises)
        self.targets[at] = np.sqrt(self.targets[at] ** 2 - rises[at])
        steps = -rises[at] / 2 / self.slopes[at]
        is_close = np.abs(steps) < _CLOSE
        self.distances[at[is_close]] += steps[is_close]
        self.reach(at[~is_close])


def _widen(refits: FirthRefits, limits: _Limits, accepted: Floats) -> None:
    """Firth's loss may have several minima, and a limit is the farthest that any of them gives.

    The values that the test accepts may even lie apart, each stretch around a minimum of its own.
    """
    minimum = refits.minimum
    free = refits.restarts.minima(np.empty((len(minimum.free), 0)), minimum.point)
    accepted = np.vstack([accepted, free.points[refits.rises(free) < limits.targets[0] ** 2]])
    active = np.arange(len(limits.normals))
    while len(active):
        normals = list(limits.normals[active, :, None])
        which, starts = refits.restarts.lower(
            normals, limits.points[active], limits.losses[active] - _CLOSE * limits.targets[0]
        )
        active = limits.reach_from(active[which], starts)
        # One limit's refit, too, may lie beyond another limit.
        known = np.vstack([accepted, limits.points])
        reaches = limits.distances_of(known)
        beyond = np.flatnonzero(reaches.max(axis=0) > limits.distances + _CLOSE)
        farthest = known[reaches.argmax(axis=0)[beyond]]
        active = np.union1d(active, limits.reach_from(beyond, farthest))
