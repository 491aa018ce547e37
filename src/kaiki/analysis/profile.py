"""Profile-likelihood intervals, and the likelihood-ratio test that matches each."""

import numpy as np

from kaiki.analysis.fitted import Fitted
from kaiki.fitting.holds import Hold
from kaiki.fitting.newton import not_converged
from kaiki.fitting.refits import Refits
from kaiki.numerics.arrays import Floats, Mask

_MAX_ROUNDS = 100
_FEW_ROWS = 1_000
_OTHER_STARTS = (0.0, 1.0, 2.5)  # multiples of the estimates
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
    both, target = np.vstack([-normals, normals]), critical * scale
    distances = np.full(len(both), target)
    distances = _reach(refits, both, target, distances, refits.nearest(_holds(both, distances)))
    if fitted.sample.options.firth and fitted.sample.rows.used <= _FEW_ROWS:
        _widen(refits, both, target, distances)
    below, above = distances.reshape(2, -1)
    statistics = np.sign(estimates) * np.sqrt(rises) / scale
    return statistics, estimates - below * errors, estimates + above * errors


def _holds(normals: Floats, distances: Floats) -> list[Hold]:
    return list(map(Hold, normals[:, :, None], distances[:, None]))


def _widen(refits: Refits, normals: Floats, target: float, distances: Floats) -> None:
    """On nearly separated data Firth's loss has several minima, and a limit is the lowest one's."""
    for scale in _OTHER_STARTS:
        holds = _holds(normals, distances)
        rises, descent = refits.run(holds, refits.nearest(holds, scale))
        if (lower := descent.converged & (np.sqrt(rises) < target - _CLOSE)).any():
            starts = descent.points[lower]
            distances[lower] = _reach(refits, normals[lower], target, distances[lower], starts)


def _reach(
    refits: Refits, normals: Floats, target: float, distances: Floats, starts: Floats
) -> Floats:
    """How many standard errors along each normal the root of the rise in deviance is `target`.

    That root is nearly straight, so Newton's method needs two or three refits.
    """
    centre, axes = refits.fit.coefficients, normals @ refits.fit.inverse_root.T
    inside, outside = np.zeros(len(normals)), np.full(len(normals), np.inf)
    active = np.arange(len(normals))
    for _ in range(_MAX_ROUNDS):
        here = distances[active]
        rises, descent = refits.run(_holds(normals[active], here), starts)
        if not descent.converged.all():
            break
        roots = np.sqrt(rises)
        inside[active] = np.where(roots < target, here, inside[active])
        outside[active] = np.where(roots < target, outside[active], here)
        with np.errstate(divide="ignore", invalid="ignore"):
            steps = (target - roots) * roots / np.vecdot(descent.gradients, axes[active])
        done = np.maximum(np.abs(steps), np.abs(roots - target)) < _CLOSE
        low, high = inside[active], np.minimum(outside[active], 4 * here)
        there = here + steps
        there = np.where(done | ((low < there) & (there < high)), there, (low + high) / 2)
        distances[active] = there
        done |= high - low < 1e-14 * high  # the profile jumps here, from one minimum to another
        # The path of the refits bends little, so the next start lies on the line through this end.
        starts = (centre + (descent.points - centre) * (there / here)[:, None])[~done]
        if not len(active := active[~done]):
            return distances
    raise not_converged()
