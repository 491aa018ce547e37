"""Most of the way to the logistic fit by gradients alone, where a Hessian is costly."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from kaiki.blocks import in_memory
from kaiki.data.pieces import even_spans
from kaiki.design.block import Block, join_blocks
from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, Precondition, descend, through
from kaiki.fitting.likelihood import curvature, losses_and_gradients
from kaiki.fitting.newton import Minimum, level_point, newton, precision
from kaiki.fitting.separation import simple_directions
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.scramble import GOLDEN

_MIN_ROWS, _MAX_ROWS = 4_000, 200_000
_WIDE = 100
_ROUGHNESS = 300  # how far a mere stand-in for the Hessian may understate what is left to gain
_CHEAP = 64  # columns
_NEAR = 3e16  # tolerances: a step this small moves the logits by about 0.1
_RUN = 8
_BLOCK_CELLS = 200_000  # fewer are not worth a second thread


def warm_start(sample: Sample, columns: Indices, tolerance: float | None = None) -> Floats | None:
    """A point near the minimum, if there is a cheap way to one. Some columns may be aliased."""
    if (rough := _from_subsample(sample, columns)) is not None:
        precondition = through(columns, rough.information)
        if tolerance:
            return np.asarray(_descend(sample, rough.point, precondition, tolerance).points[0])
        return _approach(sample, columns, rough.point, precondition, rough.information.diagonal)[0]
    if len(columns) < _WIDE or _has_cheap_hessian(sample) or simple_directions(sample, columns):
        return None
    return _from_variances(sample, columns, tolerance)


def start_from_root(sample: Sample, columns: Indices) -> Floats | None:
    """For many independent columns, with their plain cross-products in place of a Hessian."""
    if len(columns) < _WIDE:
        return None
    (point, share), plain = level_point(sample, columns), sample.independent(columns)[1]
    weight = share * (1 - share)
    precondition = through(columns, plain, weight)
    point, converged = _approach(
        sample, columns, point, precondition, plain.diagonal * weight, _ROUGHNESS
    )
    return point if converged else None


def _approach(
    sample: Sample,
    columns: Indices,
    point: Floats,
    precondition: Precondition,
    diagonal: Floats,
    roughness: float = 1,
) -> tuple[Floats, bool]:
    """From a rough Hessian with this `diagonal`, which gains about a digit in each pass.

    An exact one gains three, so where it is cheap it takes over as soon as the point is near.
    """
    tolerance = _tolerance(sample, columns, diagonal)
    if _has_cheap_hessian(sample):
        near = _descend(sample, point, precondition, tolerance * _NEAR / roughness)
        point = near.points[0]
        if not near.converged[0]:
            return point, False
        here = curvature(sample.blocks, point, columns)
        if here.information.inflation < 1e10:
            precondition, roughness = through(columns, here.information), 1
            step = precondition(here.gradient[None], columns)[0]
            if step @ here.gradient < tolerance * _NEAR:
                point = point - step
    descent = _descend(sample, point, precondition, tolerance / roughness)
    return descent.points[0], bool(descent.converged[0])


def _has_cheap_hessian(sample: Sample) -> bool:
    """Whether it costs no more than a few gradients. The widest category is almost free."""
    widths = [term.width for term in sample.design.terms]
    return sample.design.width - max(widths, default=0) < _CHEAP


def _from_subsample(sample: Sample, columns: Indices) -> Minimum | None:
    """None if the rows are too few to gain by one, memory too short, or a rare level missed."""
    room = max(sample.blocks.store.part_bytes // len(sample.design.dense_at), _MIN_ROWS)
    size = max(min(sample.rows.used // 32, _MAX_ROWS, room), 80 * len(columns), _MIN_ROWS)
    if size > min(sample.rows.used / 4, room) or not len(columns):
        return None
    few = _subsample(sample, size)
    if len(few.independent(columns)[0]) < len(columns) or simple_directions(few, columns):
        return None
    # The subsample's own minimum is about rows/size of deviance from the truth for each column.
    return newton(few, columns, tolerance=0.1 * len(columns) * sample.rows.used / size)


def _from_variances(sample: Sample, columns: Indices, tolerance: float | None) -> Floats | None:
    """The columns' variances stand in for a Hessian. None if they are too correlated for that."""

    def moments(block: Block) -> tuple[Floats, Floats]:
        weights = block.weigh(block.matrix.dense[0])
        return block.matrix.dot(weights), block.matrix.squares(weights)

    if columns[0] != 0:
        return None
    (point, share), (sums, sizes) = level_point(sample, columns), sample.blocks.total(moments)
    means = np.append(0, sums[1:] / sums[0])
    spreads = (sizes - sums * means)[columns]
    if not (spreads > 1e-8 * sizes[columns]).all():
        return None
    information = spreads * share * (1 - share)

    def precondition(gradients: Floats, _: Indices) -> Floats:
        steps = np.zeros(gradients.shape)
        steps[:, columns] = (gradients - gradients[:, :1] * means)[:, columns] / information
        steps[:, 0] -= steps @ means
        return steps

    tolerance = tolerance or _tolerance(sample, columns, information) / _ROUGHNESS
    descent = _descend(sample, point, precondition, tolerance)
    return descent.points[0] if descent.converged[0] else None


def _tolerance(sample: Sample, columns: Indices, information: Floats) -> float:
    return 30 * precision(sample, columns, information)  # the last step gains as much


def _descend(
    sample: Sample, start: Floats, precondition: Precondition, tolerance: float
) -> Descent:
    """The more columns, the more passes a Hessian is worth."""
    return descend(
        lambda points, _: losses_and_gradients(sample.blocks, points),
        start[None],
        precondition,
        tolerance,
        max_steps=min(25 + len(start) // 16, 100),
    )


def _subsample(sample: Sample, size: int) -> Sample:
    """Half events and half not, as far as they go, weighted to stand for all the rows."""
    trials, events = sample.totals
    shares = np.array([events, trials - events]) / trials
    rates = size / 2 / np.maximum(shares * sample.rows.used, 1)
    parts = list(sample.blocks.map(partial(_thin, rates)))
    count = min(size * len(sample.design.dense_at) // _BLOCK_CELLS + 1, 8)
    spans = even_spans(len(parts), -(-len(parts) // count))
    return sample.with_blocks(in_memory(join_blocks(parts[span]) for span in spans))


def _thin(rates: Floats, block: Block) -> Block:
    chosen, weights = [], []
    for rate, side in zip(rates, (-1, 1), strict=True):
        rows = np.flatnonzero(block.sides.against == side)
        count = min(len(rows), int(rate * len(rows)) + 1)
        # Neighbouring rows share a cache line, so they are taken a few at a time.
        run, within = np.divmod(np.arange(count), _RUN)
        places = (run * GOLDEN % 1 * len(rows)).astype(np.intp) + within
        chosen.append(rows if count == len(rows) else rows.take(places, mode="wrap"))
        weights.append(np.full(count, len(rows) / max(count, 1)))
    return (
        replace(block, sources={}).take(np.concatenate(chosen)).reweighted(np.concatenate(weights))
    )
