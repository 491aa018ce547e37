"""What separates the outcome, and where it takes each coefficient: to +∞, −∞, or either way."""

from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.coding import Term
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.families.likelihood import Likelihood
from kaiki.fitting.fit import Fit
from kaiki.fitting.maximum_likelihood import fit_likelihood
from kaiki.fitting.separation.cone import Cone
from kaiki.fitting.separation.directions import signs_along
from kaiki.fitting.separation.linear_programme import any_direction
from kaiki.formula.names import MAX_LISTED
from kaiki.numerics.arrays import Floats, Mask
from kaiki.numerics.largest import largest, merge_largest


def separating_terms(likelihood: Likelihood, directions: Floats) -> list[str]:
    """Few terms that separate the outcome completely. Any other can join in without harm."""
    design = likelihood.sample.design

    def suffice(terms: list[Term]) -> bool:
        columns = sorted(column for term in terms for column in term.columns)
        try:
            fit = fit_likelihood(likelihood, np.array([0] * design.intercept + columns, np.intp))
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
        matrix, sides = block.matrix.take(moved), block.bounds[moved]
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
    bounds = block.bounds
    return np.array([(each * bounds < 0).any() for each in signs])


def _multiple_needed(earlier: Floats, direction: Floats, block: Block) -> float:
    """The multiple of `earlier` that makes up for what `direction` gets wrong."""
    both = np.array([earlier, direction])
    gains, losses = block.matrix.times(both)[:, signs_along(block.matrix, both)[0] != 0]
    return float((-losses / gains).max(initial=0))


def _with_other_signs(sample: Sample, fit: Fit, directions: Floats) -> Floats:
    """A linear programme for each sign that is missing would take minutes with many levels.

    So the signs that no direction can have are ruled out first, and one programme aims at all the
    rest. Only where that finds none of them does one get a programme to itself.
    """
    assert fit.separation is not None
    design, columns = sample.design, np.setdiff1d(sample.design.columns, fit.aliased)

    def shown(directions: Floats) -> Mask:
        """(2, columns): the coefficients that some of them raise, and those that some lower."""
        own = design.support(directions)
        return np.array([(own > 0).any(axis=0), (own < 0).any(axis=0)])

    def goal(signs: Mask) -> Floats:
        """The sum of those moves of the user's coefficients, on the shifted columns."""
        moves = (1.0 * signs[0] - signs[1]) * design.scales
        return np.asarray(moves - moves[0] * design.shifts)

    def only(side: int, column: int) -> Mask:
        signs = np.zeros((2, design.width), bool)
        signs[side, column] = True
        return signs

    missing = shown(fit.separation.undetermined).any(axis=0) & ~shown(directions)
    if not missing.any():
        return directions
    cone = Cone.of(sample, fit.separation)
    for side, column in np.argwhere(missing):
        missing[side, column] = not cone.rules_out(goal(only(side, column)))
    wanted = missing
    while missing.any():
        found = any_direction(sample, columns, goal(wanted))
        if found is not None and (new := missing & shown(found[None])).any():
            directions = np.vstack([directions, found])
            wanted = missing = missing & ~new
        elif wanted.sum() > 1:
            wanted = only(*np.argwhere(missing)[0])
        else:
            wanted = missing = missing & ~wanted
    return directions
