"""Most of the way to the minimum by gradients alone, where a Hessian is costly."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import in_memory
from kaiki.data.pieces import even_spans
from kaiki.design.block import Block, join_blocks
from kaiki.design.sample import Sample
from kaiki.families.likelihood import Likelihood
from kaiki.fitting.descent import Descent, Precondition, descend, through
from kaiki.fitting.fit import Minimum
from kaiki.fitting.newton import MAX_INFLATION, newton, precision
from kaiki.fitting.separation.directions import simple_directions
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.scramble import GOLDEN

_MIN_ROWS, _MAX_ROWS = 4_000, 200_000
_WIDE = 100
_ROUGHNESS = 300  # how far a mere stand-in for the Hessian may understate what is left to gain
_CHEAP = 64  # columns
_FEW = 16  # columns
_NEAR = 3e16  # tolerances: a step this small moves the rows by about 0.1
_NUDGE = 1e-3  # of the intercept, over which the slope of the loss gives its curvature
_RUN = 8
_BLOCK_CELLS = 200_000  # fewer are not worth a second thread


def warm_start(
    likelihood: Likelihood, columns: Indices, tolerance: float | None = None
) -> Floats | None:
    """A point near the minimum, if there is a cheap way to one. Some columns may be aliased."""
    sample = likelihood.sample
    if (rough := _from_subsample(likelihood, columns)) is not None:
        point, precondition = likelihood.restart(rough.point), through(rough.free, rough.hessian)
        if tolerance:
            return np.asarray(_descend(likelihood, point, precondition, tolerance).points[0])
        tolerance = _tolerance(likelihood, rough.free, rough.hessian.diagonal)
        return np.asarray(
            _approach(likelihood, rough.free, point, precondition, tolerance).points[0]
        )
    if not _is_wide(likelihood, columns) or _other_columns(sample) < _CHEAP:
        return None
    if simple_directions(sample, columns):
        return None
    return _from_variances(likelihood, columns, tolerance)


def start_from_root(likelihood: Likelihood, columns: Indices) -> Floats | None:
    """For many independent columns, with their plain cross-products in place of a Hessian."""
    if not _is_wide(likelihood, columns):
        return None
    (point, weight), plain = _level(likelihood, columns), likelihood.sample.independent(columns)[1]
    tolerance = _tolerance(likelihood, columns, plain.diagonal * weight) / _ROUGHNESS
    descent = _approach(likelihood, columns, point, through(columns, plain, weight), tolerance)
    return descent.points[0] if descent.converged[0] else None


def _is_wide(likelihood: Likelihood, columns: Indices) -> bool:
    """Whether the columns are many, and are all the parameters, so that XᵀX is like the Hessian."""
    return len(columns) >= _WIDE and likelihood.layout.size == likelihood.sample.design.width


def _level(likelihood: Likelihood, columns: Indices) -> tuple[Floats, float]:
    """The point at which no term has an effect, and the mean curvature of a row there."""
    points = np.tile(likelihood.start(columns), (2, 1))
    points[1, 0] += _NUDGE
    low, high = likelihood.losses_and_gradients(points)[1][:, 0]
    return points[0], max(high - low, 1e-100) / _NUDGE / likelihood.sample.totals[0]


def _approach(
    likelihood: Likelihood,
    free: Indices,
    point: Floats,
    precondition: Precondition,
    tolerance: float,
) -> Descent:
    """From a rough Hessian, which gains about a digit in each pass.

    An exact one gains three, so with few columns it takes over as soon as the point is near.
    """
    if _other_columns(likelihood.sample) < _FEW:
        near = _descend(likelihood, point, precondition, tolerance * _NEAR)
        if not near.converged[0]:
            return near
        point, here = near.points[0], likelihood.curvature(near.points[0], free)
        if here.information.inflation < MAX_INFLATION:
            precondition = through(free, here.information)
            tolerance = _tolerance(likelihood, free, here.information.diagonal)
            step = precondition(here.gradient[None], free)[0]
            if step @ here.gradient < tolerance * _NEAR:
                point = point - step
    return _descend(likelihood, point, precondition, tolerance)


def _other_columns(sample: Sample) -> int:
    """Those beside the widest category, which is almost free. They set the cost of a Hessian."""
    return sample.design.width - max((term.width for term in sample.design.terms), default=0)


def _from_subsample(likelihood: Likelihood, columns: Indices) -> Minimum | None:
    """None if the rows are too few to gain by one, memory too short, or a rare level missed."""
    sample = likelihood.sample
    room = max(sample.blocks.store.part_bytes // len(sample.design.dense_at), _MIN_ROWS)
    size = max(min(sample.rows.used // 32, _MAX_ROWS, room), 80 * len(columns), _MIN_ROWS)
    if size > min(sample.rows.used / 4, room) or not len(columns):
        return None
    few = _subsample(sample, size)
    if len(few.independent(columns)[0]) < len(columns) or simple_directions(few, columns):
        return None
    # The subsample's own minimum is about rows/size of deviance from the truth for each column.
    free = likelihood.layout.parameters(columns)
    return newton(likelihood.on(few), free, tolerance=0.1 * len(free) * sample.rows.used / size)


def _from_variances(
    likelihood: Likelihood, columns: Indices, tolerance: float | None
) -> Floats | None:
    """The columns' variances stand in for a Hessian. None if they are too correlated for that."""

    def moments(block: Block) -> tuple[Floats, Floats]:
        weights = block.weigh(block.matrix.dense[0])
        return block.matrix.dot(weights), block.matrix.squares(weights)

    if columns[0] != 0:
        return None
    sums, sizes = likelihood.sample.blocks.total(moments)
    means = np.append(0, sums[1:] / sums[0])
    spreads = (sizes - sums * means)[columns]
    if not (spreads > 1e-8 * sizes[columns]).all():
        return None
    point, weight = _level(likelihood, columns)
    information = spreads * weight

    def precondition(gradients: Floats, _: Indices) -> Floats:
        steps = np.zeros(gradients.shape)
        steps[:, columns] = (gradients - gradients[:, :1] * means)[:, columns] / information
        steps[:, 0] -= steps @ means
        return steps

    tolerance = tolerance or _tolerance(likelihood, columns, information) / _ROUGHNESS
    descent = _descend(likelihood, point, precondition, tolerance)
    return descent.points[0] if descent.converged[0] else None


def _tolerance(likelihood: Likelihood, columns: Indices, information: Floats) -> float:
    return 30 * precision(likelihood, columns, information)  # the last step gains as much


def _descend(
    likelihood: Likelihood, start: Floats, precondition: Precondition, tolerance: float
) -> Descent:
    """The more columns, the more passes a Hessian is worth."""
    return descend(
        lambda points, _: likelihood.losses_and_gradients(points),
        start[None],
        precondition,
        tolerance,
        max_steps=min(25 + len(start) // 16, 100),
    )


def _subsample(sample: Sample, size: int) -> Sample:
    """Half rows with events and half without, as far as they go, weighted to stand for all."""
    events = sample.blocks.total(lambda block: int(np.count_nonzero(block.has_events)))
    sizes = np.array([events, sample.rows.used - events])
    rates = size / 2 / np.maximum(sizes, 1)
    parts = list(sample.blocks.map(partial(_thin, rates)))
    count = min(size * len(sample.design.dense_at) // _BLOCK_CELLS + 1, 8)
    spans = even_spans(len(parts), -(-len(parts) // count))
    return sample.with_blocks(in_memory(join_blocks(parts[span]) for span in spans))


def _thin(rates: Floats, block: Block) -> Block:
    chosen, weights = [], []
    for rate, stratum in zip(rates, (block.has_events, ~block.has_events), strict=True):
        rows = np.flatnonzero(stratum)
        count = min(len(rows), int(rate * len(rows)) + 1)
        # Neighbouring rows share a cache line, so they are taken a few at a time.
        run, within = np.divmod(np.arange(count), _RUN)
        places = (run * GOLDEN % 1 * len(rows)).astype(np.intp) + within
        chosen.append(rows if count == len(rows) else rows.take(places, mode="wrap"))
        weights.append(np.full(count, len(rows) / max(count, 1)))
    return (
        replace(block, sources={}).take(np.concatenate(chosen)).reweighted(np.concatenate(weights))
    )
