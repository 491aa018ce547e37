"""Profile-likelihood intervals, and the likelihood-ratio test that matches each."""

import numpy as np

from kaiki.analysis.fitted import Fitted
from kaiki.fitting.newton import not_converged
from kaiki.fitting.refits import Hold, Refits
from kaiki.numerics.arrays import Floats, Mask

_MAX_ROUNDS = 100
_CLOSE = 1e-4  # standard errors; the Newton step that follows leaves about the square of this


def profile(fitted: Fitted, columns: Mask, critical: float) -> tuple[Floats, Floats, Floats]:
    """For each column: the signed root of its test statistic, and its lower and upper limit."""
    fit, scale = fitted.fit, np.sqrt(fitted.dispersion or 1)
    roots = fitted.sample.design.unshift(fit.inverse_root.T).T[columns]
    estimates, errors = fit.estimates[columns], np.linalg.norm(roots, axis=1)
    if not len(roots):
        return estimates, estimates, estimates
    normals = roots / errors[:, None]
    refits = Refits(fitted.sample, fit)

    holds = _holds(normals, -estimates / errors)
    rises, descent = refits.run(holds, refits.nearest(holds))
    if not descent.converged.all():
        raise not_converged()
    below, above = _reach(refits, np.vstack([-normals, normals]), critical * scale).reshape(2, -1)
    statistics = np.sign(estimates) * np.sqrt(rises) / scale
    return statistics, estimates - below * errors, estimates + above * errors


def _holds(normals: Floats, distances: Floats) -> list[Hold]:
    return list(map(Hold, normals[:, :, None], distances[:, None]))


def _reach(refits: Refits, normals: Floats, target: float) -> Floats:
    """How many standard errors along each normal the root of the rise in deviance is `target`.

    That root is nearly straight, so Newton's method needs two or three refits.
    """
    centre, axes = refits.fit.coefficients, normals @ refits.fit.inverse_root.T
    distances = np.full(len(normals), target)
    inside, outside = np.zeros(len(normals)), np.full(len(normals), np.inf)
    active, starts = np.arange(len(normals)), centre + target * axes
    for _ in range(_MAX_ROUNDS):
        here = distances[active]
        rises, descent = refits.run(_holds(normals[active], here), starts)
        roots = np.sqrt(rises)
        inside[active] = np.where(roots < target, here, inside[active])
        outside[active] = np.where(roots < target, outside[active], here)
        with np.errstate(divide="ignore", invalid="ignore"):
            steps = (target - roots) * roots / np.vecdot(descent.gradients, axes[active])
        done = descent.converged & (np.maximum(np.abs(steps), np.abs(roots - target)) < _CLOSE)
        low, high = inside[active], np.minimum(outside[active], 4 * here)
        there = here + steps
        there = np.where(done | ((low < there) & (there < high)), there, (low + high) / 2)
        distances[active] = there
        # The path of the refits bends little, so the next start lies on the line through this end.
        starts = (centre + (descent.points - centre) * (there / here)[:, None])[~done]
        if not len(active := active[~done]):
            return distances
    raise not_converged()
