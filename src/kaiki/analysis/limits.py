"""Where separation takes each coefficient: to +∞, to −∞, or either way."""

from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.fit import Fit
from kaiki.fitting.separation import any_direction, signs_along
from kaiki.numerics.arrays import Floats, Mask


def separating_directions(sample: Sample, fit: Fit) -> Floats:
    """Directions that get no row wrong, and show every sign that a coefficient's limit can have.

    Those that the fit found do neither: each later one ignores the rows of the earlier ones.
    """
    if not fit.separation:
        return fit.aliases[:0]
    directions, undetermined = fit.separation.directions, fit.separation.undetermined
    if len(undetermined) == 1:
        return directions[:1]
    wrong, alone = sample.blocks.total(partial(_survey, directions))
    if alone.all() and not wrong.any() and len(directions) == len(undetermined):
        return directions  # as with pure levels: every other direction is a positive sum of these
    directions = directions.copy()
    for at in np.flatnonzero(wrong):
        earlier = directions[:at].sum(axis=0)
        needed = sample.blocks.total(partial(_needed, earlier, directions[at]), max)
        directions[at] += 2 * needed * earlier
    return _with_other_signs(sample, fit, directions)


def _survey(directions: Floats, block: Block) -> tuple[Mask, Mask]:
    """For each direction: whether it gets a row wrong, and whether it alone moves some row."""
    wrong, movers = np.zeros(len(directions), bool), np.zeros(len(block), int)
    last = movers.copy()
    for at, direction in enumerate(directions):
        signs = signs_along(block.matrix, direction[None])[0]
        wrong[at] = (signs == block.sides.against).any()
        movers += signs != 0
        last[signs != 0] = at
    return wrong, np.bincount(last[movers == 1], minlength=len(directions)) > 0


def _needed(earlier: Floats, direction: Floats, block: Block) -> float:
    """The multiple of `earlier` that makes up for what `direction` gets wrong."""
    both = np.array([earlier, direction])
    gains, losses = block.matrix.times(both)[:, signs_along(block.matrix, both)[0] != 0]
    return float((-losses / gains).max(initial=0))


def _with_other_signs(sample: Sample, fit: Fit, directions: Floats) -> Floats:
    assert fit.separation is not None
    design = sample.design
    columns = np.setdiff1d(design.columns, fit.aliased)
    for column in np.flatnonzero(design.support(fit.separation.undetermined).any(axis=0)):
        axis = -design.shifts if column == 0 else np.zeros(design.width)
        axis[column] = 1
        for sign in (1, -1):
            if not (sign * design.support(directions)[:, column] > 0).any():
                found = any_direction(sample, columns, sign * axis)
                if found is not None:
                    directions = np.vstack([directions, found])
    return directions
