"""What separates the outcome, and where it takes each coefficient: to +∞, −∞, or either way."""

from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.coding import Term
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.fitting.fit import Fit
from kaiki.fitting.linear_programme import any_direction
from kaiki.fitting.logistic import fit_logistic
from kaiki.fitting.separation import signs_along
from kaiki.formula.names import MAX_LISTED
from kaiki.numerics.arrays import Floats, Mask
from kaiki.numerics.largest import largest, merge_largest


def separating_terms(sample: Sample, directions: Floats) -> list[str]:
    """Few terms that separate the outcome completely. Any other can join in without harm."""
    design = sample.design

    def suffice(terms: list[Term]) -> bool:
        columns = sorted(column for term in terms for column in term.columns)
        try:
            fit = fit_logistic(sample, np.array([0] * design.intercept + columns, np.intp))
        except KaikiError:
            return False
        return fit.separation is not None and fit.separation.complete

    sizes = np.abs(directions * design.scales)
    parts = (sizes / sizes.max(axis=1, keepdims=True)).max(axis=0)
    ranked = sorted(design.terms, key=lambda term: -parts[term.columns].max())
    ranked = [term for term in ranked if parts[term.columns].any()]
    terms = next((ranked[:n] for n in (1, 2, 4, 8) if suffice(ranked[:n])), ranked)
    for term in reversed(terms if 1 < len(terms) <= MAX_LISTED else []):
        if suffice(fewer := [other for other in terms if other is not term]):
            terms = fewer
    return [term.name for term in design.terms if term in terms]


def separating_directions(sample: Sample, fit: Fit) -> Floats:
    """Directions that get no row wrong, and show every sign that a coefficient's limit can have.

    Those that the fit found do neither: each later one ignores the rows of the earlier ones.
    """
    if not fit.separation:
        return fit.aliases[:0]
    directions, undetermined = fit.separation.directions, fit.separation.undetermined
    if len(undetermined) == 1:
        return directions[:1]
    if (edges := _cone_edges(sample, undetermined)) is not None:
        return edges
    wrong = sample.blocks.total(partial(_gets_a_row_wrong, directions))
    directions = directions.copy()
    for at in np.flatnonzero(wrong):
        earlier = directions[:at].sum(axis=0)
        needed = sample.blocks.total(partial(_multiple_needed, earlier, directions[at]), max)
        directions[at] += 2 * needed * earlier
    return _with_other_signs(sample, fit, directions)


def _cone_edges(sample: Sample, undetermined: Floats) -> Floats | None:
    """Where each kind of separated row can be moved alone, as pure cells can, those moves.

    Every separating direction is then a positive sum of them.
    """
    size, scales = len(undetermined), sample.design.scales
    probe = np.random.default_rng(0).uniform(1, 2, size) @ undetermined  # tells the kinds apart

    def kinds(block: Block) -> tuple[Floats, Floats]:
        moved = np.flatnonzero(signs_along(block.matrix, probe[None])[0])
        matrix, sides = block.matrix.take(moved), -block.sides.against[moved]
        keys, rows = largest(size + 1, matrix.times_alike(probe) * sides)
        return keys, (matrix.take(rows).times(undetermined) * sides[rows]).T

    margins = sample.blocks.total(kinds, partial(merge_largest, size + 1))[1]
    if len(margins) != size or not np.linalg.cond(margins) < 1e6:
        return None
    edges: Floats = np.linalg.solve(margins.T, undetermined)
    sizes = np.abs(edges * scales)
    return np.where(sizes > 1e-9 * sizes.max(axis=1, keepdims=True), edges, 0)


def _gets_a_row_wrong(directions: Floats, block: Block) -> Mask:
    signs = (signs_along(block.matrix, direction[None])[0] for direction in directions)
    return np.array([(each == block.sides.against).any() for each in signs])


def _multiple_needed(earlier: Floats, direction: Floats, block: Block) -> float:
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
