"""The logistic fit: maximum likelihood, or its limit where the data is separated."""

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.fit import Fit, Separation, others
from kaiki.fitting.linear_programme import any_direction
from kaiki.fitting.newton import Minimum, newton, not_converged
from kaiki.fitting.separation import overlap, separated_rows, simple_directions
from kaiki.fitting.warm_start import start_from_root, warm_start
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.information import Triangular


def fit_logistic(sample: Sample, columns: Indices) -> Fit:
    start = warm_start(sample, columns)
    if start is not None and (minimum := newton(sample, columns, start, independent=False)):
        return as_fit(sample, columns, columns, columns, minimum)

    kept = free = sample.independent(columns)[0]
    directions = np.empty((0, sample.design.width))
    found = [] if sample.is_small else simple_directions(sample, kept)
    remaining, exists, minimum = sample, False, None
    while minimum is None:
        if found:
            directions = np.vstack([directions, *found])
            remaining = overlap(remaining, np.array(found))
            free = remaining.independent(kept)[0] if remaining.totals[0] else kept[:0]
        if not len(free):
            loss = remaining.totals[0] * np.log(2)
            minimum = Minimum(np.zeros(sample.design.width), Triangular(np.empty((0, 0))), loss)
            break
        start = warm_start(remaining, free) if len(free) < len(columns) else None
        start = start_from_root(remaining, free) if start is None else start
        minimum = newton(remaining, free, start, exists=exists)
        if minimum is None:
            found = simple_directions(remaining, free) or _all_directions(remaining, free)
            exists = not found

    if not len(directions):
        return as_fit(sample, columns, kept, free, minimum)
    if len(free) == len(kept):  # no true direction leaves every coefficient determined
        raise not_converged()
    complete = not remaining.totals[0]
    separation = Separation(
        directions,
        np.eye(sample.design.width)[kept]
        if complete
        else remaining.aliases(free, others(kept, free)),
        rows=sample.rows.used - remaining.blocks.total(_rows_with_weight),
        complete=complete,
    )
    return as_fit(sample, columns, kept, free, minimum, separation)


def _all_directions(sample: Sample, columns: Indices) -> list[Floats]:
    """Each direction is found among the rows that the earlier ones leave."""
    directions = []
    while sample.totals[0] and (direction := any_direction(sample, columns)) is not None:
        directions.append(direction)
        sample = overlap(sample, direction[None])
    return directions


def _rows_with_weight(block: Block) -> int:
    return len(block) if block.weights is None else int(np.count_nonzero(block.weights))


def as_fit(
    sample: Sample,
    columns: Indices,
    independent: Indices,
    estimated: Indices,
    minimum: Minimum,
    separation: Separation | None = None,
) -> Fit:
    aliased = others(columns, independent)
    return Fit(
        estimated,
        minimum.point,
        sample.design.unshift(minimum.point),
        minimum.information,
        max(2 * (minimum.loss - sample.saturated_loss), 0.0),
        aliased,
        sample.aliases(independent, aliased),
        separation,
    )


def with_limits(fit: Fit, block: Block, logits: Floats) -> Floats:
    """Make the logits of the separated rows infinite."""
    if fit.separation:
        rows = separated_rows(block, fit.separation.directions)
        logits[rows] = -block.sides.against[rows] * np.inf
    return logits


def overlapping(sample: Sample, fit: Fit) -> Sample:
    """The rows on which the finite estimates rest."""
    return overlap(sample, fit.separation.directions) if fit.separation else sample
