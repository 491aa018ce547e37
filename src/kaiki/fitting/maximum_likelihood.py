"""The maximum-likelihood fit, or its limit where the data is separated."""

import numpy as np
from msgspec.structs import replace

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.families.likelihood import Likelihood
from kaiki.fitting.fit import Fit, Minimum, Separation, others
from kaiki.fitting.newton import newton, not_converged
from kaiki.fitting.separation.directions import overlap, separated_rows, simple_directions
from kaiki.fitting.separation.linear_programme import any_direction
from kaiki.fitting.warm_start import start_from_root, warm_start
from kaiki.numerics.arrays import Floats, Indices


def fit_likelihood(likelihood: Likelihood, columns: Indices) -> Fit:
    sample, parameters = likelihood.sample, likelihood.layout.parameters
    start = warm_start(likelihood, columns)
    if start is not None and (
        minimum := newton(likelihood, parameters(columns), start, independent=False)
    ):
        return as_fit(likelihood, columns, columns, minimum)

    kept = finite = sample.independent(columns)[0]
    directions = np.empty((0, sample.design.width))
    found = [] if sample.is_small else simple_directions(sample, kept)
    rest, exists, minimum = likelihood, False, None
    while minimum is None:
        if found:
            directions = np.vstack([directions, *found])
            rest = rest.on(overlap(rest.sample, np.array(found)))
            finite = rest.sample.independent(kept)[0] if rest.sample.totals[0] else kept[:0]
        start = warm_start(rest, finite) if len(finite) < len(columns) else None
        start = start_from_root(rest, finite) if start is None else start
        minimum = newton(rest, parameters(finite), start, exists=exists)
        if minimum is None:
            found = simple_directions(rest.sample, finite) or _all_directions(rest.sample, finite)
            exists = not found

    if not len(directions):
        return as_fit(likelihood, columns, kept, minimum)
    if len(finite) == len(kept):  # no true direction leaves every coefficient determined
        raise not_converged()
    remaining = rest.sample
    complete = not remaining.totals[0]
    separation = Separation(
        directions,
        np.eye(sample.design.width)[kept]
        if complete
        else remaining.aliases(finite, others(kept, finite)),
        rows=sample.rows.used - remaining.blocks.total(_rows_with_weight),
        complete=complete,
    )
    return replace(as_fit(likelihood, columns, kept, minimum, rest), separation=separation)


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
    likelihood: Likelihood,
    columns: Indices,
    independent: Indices,
    minimum: Minimum,
    overlapping: Likelihood | None = None,
) -> Fit:
    """`overlapping` is the likelihood of the rows that are not separated, if some are."""
    layout, aliased = likelihood.layout, others(columns, independent)
    return Fit(
        minimum,
        minimum.free[minimum.free < layout.n_coefficients],
        layout.unshift(minimum.point),
        (overlapping or likelihood).information(minimum.point, minimum.free, minimum.hessian),
        max(2 * float(minimum.loss - likelihood.baselines[0]), 0.0),
        aliased,
        likelihood.sample.aliases(independent, aliased),
    )


def with_limits(fit: Fit, block: Block, eta: Floats) -> Floats:
    """Make the linear predictors of the separated rows infinite, in place."""
    if fit.separation:
        rows = separated_rows(block, fit.separation.directions)
        eta[rows] = block.bounds[rows] * np.inf
    return eta
