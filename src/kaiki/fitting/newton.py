"""Newton's method, which also proves that the minimum exists."""

import numpy as np

from kaiki.errors import KaikiError
from kaiki.families.likelihood import Curvature, Likelihood
from kaiki.fitting.descent import noise, shortening
from kaiki.fitting.fit import Minimum
from kaiki.numerics.arrays import Floats, Indices
from kaiki.text import Text

MAX_ITERATIONS = 200
MAX_INFLATION = 1e10  # of a variance; beyond it, a Newton step may be mere rounding
_SETTLED = 1e-8  # a step that saves less deviance than this should hardly move any row


def newton(
    likelihood: Likelihood,
    free: Indices,
    start: Floats | None = None,
    tolerance: float | None = None,
    exists: bool = False,
    independent: bool = True,
) -> Minimum | None:
    """The minimum, or None if the data may be separated, unless it is known that one `exists`.

    None too if columns that are not known to be `independent` may be aliased. With a `tolerance`,
    it stops as soon as a step would save less deviance than that.
    """
    start = likelihood.start(free) if start is None else start
    found = _nearest(likelihood, free, start, tolerance, exists, independent)
    if found is None or tolerance is not None or len(start) - 1 not in free:
        return found
    for again in likelihood.second_starts(found.point[None], np.array([found.loss]))[1]:
        other = _nearest(likelihood, free, again, None, exists=True, independent=True)
        if other and other.loss < found.loss - noise(found.loss):
            found = other
    return found


def _nearest(
    likelihood: Likelihood,
    free: Indices,
    point: Floats,
    tolerance: float | None,
    exists: bool,
    independent: bool,
) -> Minimum | None:
    here = likelihood.curvature(point, free)
    if not independent and not here.information.inflation < MAX_INFLATION:
        return None
    length, damped, last_saving = 1.0, False, np.inf

    for _ in range(MAX_ITERATIONS):
        if here.information.is_singular:
            break
        saving = here.information.variance(here.gradient[free])
        if not np.isfinite(saving):
            break
        step = np.zeros(len(point))
        step[free] = -here.information.solve(here.gradient[free])
        found = Minimum(point + step, free, here.information, here.loss - saving / 2)
        if tolerance is not None and saving < tolerance:
            return found

        if saving < _SETTLED and not damped:
            enough = precision(likelihood, free, here.information.diagonal)
            if not _is_steady(likelihood, here, point, step, saving, exists):
                if not exists:
                    return None
            elif saving < enough or saving > last_saving / 4:
                return found

        still_far = damped and saving > 1
        there = likelihood.curvature(point + length * step, free, still_far)
        if there.loss <= here.loss + noise(here.loss) or saving < _SETTLED:
            point, here = point + length * step, there
            length, damped, last_saving = 1.0, still_far, saving
        elif damped:
            rise, end_slope = there.loss - here.loss, there.gradient @ step * length
            length *= float(shortening(rise, -saving * length, end_slope, 1 / 2))
        else:
            here, damped = likelihood.curvature(point, free, damped=True), True
    if exists:
        raise not_converged()
    return None


def not_converged() -> KaikiError:
    message = Text(
        "The fit did not converge. Look for wildly outlying values, or for predictors that "
        "nearly repeat each other. Put center() around a timestamp."
    )
    return KaikiError("not_converged", message)


def precision(likelihood: Likelihood, free: Indices, diagonal: Floats) -> float:
    """The saving below which a step moves the rows, and so the standard errors, by 1e-10.

    `diagonal` is the Hessian's.
    """
    per_unit = diagonal / likelihood.layout.scales[free] ** 2
    return 1e-20 * max(1.0, float(per_unit.min(initial=likelihood.sample.rows.used)))


def _is_steady(
    likelihood: Likelihood,
    here: Curvature,
    point: Floats,
    step: Floats,
    saving: float,
    exists: bool,
) -> bool:
    """Whether the Newton step moves no row's linear predictor by as much as 1.

    If so, the residuals less the step's effect on them keep their signs and are orthogonal to
    every column, and that rules out a separating direction. A row of weight w moves by at most
    √(saving / w), which nearly always settles it without looking at the rows.
    """
    if here.least_weight > max(4 * saving, 1e-12, 1e-14 * here.loss):  # else the step may round
        return True
    if not exists and here.information.inflation > MAX_INFLATION:
        return False
    return likelihood.reach(point, step) < 0.5
