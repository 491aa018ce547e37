"""Newton's method for the logistic loss, which also proves that the minimum exists."""

import numpy as np
from msgspec import Struct

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.fitting.descent import noise, shortening
from kaiki.fitting.likelihood import Curvature, curvature
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import entropy, variance
from kaiki.numerics.information import Information, Triangular
from kaiki.text import Text

MAX_ITERATIONS = 200
_SETTLED = 1e-8  # a step that saves less deviance than this should hardly move any row


class Minimum(Struct, frozen=True):
    point: Floats
    information: Information
    loss: float


def newton(
    sample: Sample,
    columns: Indices,
    start: Floats | None = None,
    tolerance: float | None = None,
    exists: bool = False,
    independent: bool = True,
) -> Minimum | None:
    """The minimum, or None if the data may be separated, unless it is known that one `exists`.

    None too if columns that are not known to be `independent` may be aliased.
    """
    blocks = sample.blocks
    if start is None:
        point, here = _without_predictors(sample, columns)
    else:
        point, here = start, curvature(blocks, start, columns)
    if not independent and not here.information.inflation < 1e10:
        return None
    length, damped, last_saving = 1.0, False, np.inf

    for _ in range(MAX_ITERATIONS):
        if here.information.is_singular:
            break
        saving = here.information.variance(here.gradient[columns])
        if not np.isfinite(saving):
            break
        step = np.zeros(len(point))
        step[columns] = -here.information.solve(here.gradient[columns])
        if tolerance is not None and saving < tolerance:
            return Minimum(point + step, here.information, here.loss - saving / 2)

        # Without a start, the first gradient is a difference of sums, which huge counts round.
        is_rounded = start is None and last_saving == np.inf and sample.totals[0] > 1e6
        if saving < _SETTLED and not damped and not is_rounded:
            enough = precision(sample, columns, here.information.diagonal)
            if not _is_steady(sample, here, point, step, saving, exists):
                if not exists:
                    return None
            elif saving < enough or saving > last_saving / 4:
                return Minimum(point + step, here.information, here.loss - saving / 2)

        still_far = damped and saving > 1
        there = curvature(blocks, point + length * step, columns, still_far)
        if there.loss <= here.loss + noise(here.loss) or saving < _SETTLED:
            point, here = point + length * step, there
            length, damped, last_saving = 1.0, still_far, saving
        elif damped:
            rise, end_slope = there.loss - here.loss, there.gradient @ step * length
            length *= float(shortening(rise, -saving * length, end_slope, 1 / 2))
        else:
            here, damped = curvature(blocks, point, columns, damped=True), True
    if exists:
        raise not_converged()
    return None


def not_converged() -> KaikiError:
    message = Text(
        "The fit did not converge. Look for wildly outlying values, or for predictors that "
        "nearly repeat each other. Put center() around a timestamp."
    )
    return KaikiError("not_converged", message)


def precision(sample: Sample, columns: Indices, information: Floats) -> float:
    """The saving below which a step moves the logits, and so the standard errors, by 1e-10."""
    per_unit = information / sample.design.scales[columns] ** 2
    return 1e-20 * max(1.0, float(per_unit.min(initial=sample.rows.used)))


def level_point(sample: Sample, columns: Indices) -> tuple[Floats, float]:
    """The best point at which all rows have one probability, and that probability."""
    (trials, events), point = sample.totals, np.zeros(sample.design.width)
    if not (len(columns) and columns[0] == 0 and 0 < events < trials):
        return point, 0.5
    point[0] = np.log(events / (trials - events))
    return point, events / trials


def _without_predictors(sample: Sample, columns: Indices) -> tuple[Floats, Curvature]:
    """Where all rows have one probability, the plain cross-products give the Hessian."""
    (gram, cross, _), (point, share) = sample.moments, level_point(sample, columns)
    loss = sample.totals[0] * float(entropy(np.array(share)))
    upper = sample.independent(columns)[1].upper * np.sqrt(share * (1 - share))
    return point, Curvature(loss, share * gram.sums - cross, Triangular(upper))


def _is_steady(
    sample: Sample, here: Curvature, point: Floats, step: Floats, saving: float, exists: bool
) -> bool:
    """Whether the Newton step moves no row's logit by as much as 1.

    If so, the residuals less the step's effect on them keep their signs and are orthogonal to
    every column, and that rules out a separating direction. A row of weight w moves by at most
    √(saving / w), which nearly always settles it without looking at the rows.
    """
    if here.least_weight > max(4 * saving, 1e-12, 1e-14 * here.loss):  # else the step may round
        return True
    if not exists and here.information.inflation > 1e10:
        return False  # the step may be mere rounding

    def reach(block: Block) -> float:
        logits, moves = block.matrix.times(np.array([point, step]))
        return float(np.abs(moves[block.weigh(variance(logits)) > 0]).max(initial=0))

    return sample.blocks.total(reach, max) < 0.5
