"""Most of the way to the logistic fit by gradients alone, where a Hessian is costly."""

from dataclasses import replace
from functools import partial

import numpy as np

from kaiki.blocks import in_memory
from kaiki.data.pieces import even_spans
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.descent import Descent, Precondition, descend, through
from kaiki.fitting.likelihood import losses_and_gradients
from kaiki.fitting.newton import Minimum, newton, precision, without_predictors
from kaiki.fitting.separation import simple_directions
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import invert, squares
from kaiki.numerics.matrix import join, stack
from kaiki.numerics.scramble import GOLDEN

_MIN_ROWS, _MAX_ROWS = 4_000, 200_000
_WIDE = 100
_ROUGHNESS = 300  # how far a mere stand-in for the Hessian may understate what is left to gain
_RUN = 8
_BLOCK_CELLS = 200_000  # fewer are not worth a second thread


def warm_start(sample: Sample, columns: Indices, tolerance: float | None = None) -> Floats | None:
    """A point near the minimum, if there is a cheap way to one. Some columns may be aliased."""
    if (rough := _from_subsample(sample, columns)) is not None:
        tolerance = tolerance or _tolerance(sample, columns, squares(rough.upper))
        precondition = through(columns, invert(rough.upper))
        return np.asarray(_descend(sample, rough.point, precondition, tolerance).points[0])
    if len(columns) < _WIDE or simple_directions(sample, columns):
        return None
    return _from_variances(sample, columns, tolerance)


def start_from_root(sample: Sample, columns: Indices) -> Floats | None:
    """For many independent columns, with their plain cross-products in place of a Hessian."""
    if len(columns) < _WIDE:
        return None
    point, here = without_predictors(sample, columns)
    tolerance = _tolerance(sample, columns, squares(here.upper)) / _ROUGHNESS
    descent = _descend(sample, point, through(columns, invert(here.upper)), tolerance)
    return descent.points[0] if descent.converged[0] else None


def _from_subsample(sample: Sample, columns: Indices) -> Minimum | None:
    """None if the rows are too few to gain by one, memory too short, or a rare level missed."""
    room = max(sample.blocks.store.part_bytes // len(sample.design.dense_at), _MIN_ROWS)
    size = max(min(sample.rows.used // 32, _MAX_ROWS, room), 80 * len(columns), _MIN_ROWS)
    if size > min(sample.rows.used / 4, room) or not len(columns):
        return None
    few = _subsample(sample, size)
    if len(few.root.independent(columns)[0]) < len(columns) or simple_directions(few, columns):
        return None
    # The subsample's own minimum is about rows/size of deviance from the truth for each column.
    return newton(few, columns, tolerance=0.1 * len(columns) * sample.rows.used / size)


def _from_variances(sample: Sample, columns: Indices, tolerance: float | None) -> Floats | None:
    """The columns' variances stand in for a Hessian. None if they are too correlated for that."""

    def moments(block: Block) -> tuple[Floats, Floats]:
        weights = block.weigh(block.matrix.dense[0])
        return block.matrix.dot(weights), block.matrix.squares(weights)

    (trials, events), (sums, sizes) = sample.totals, sample.blocks.total(moments)
    if columns[0] != 0 or not 0 < events < trials:
        return None
    means, point = sums / trials, np.zeros(len(sums))
    means[0], point[0] = 0, np.log(events / (trials - events))
    spreads = (sizes - sums * means)[columns]
    if not (spreads > 1e-8 * sizes[columns]).all():
        return None
    information = spreads * events * (trials - events) / trials**2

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
    return sample.with_blocks(in_memory(_join(parts[span]) for span in spans))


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


def _join(blocks: list[Block]) -> Block:
    return Block(
        stack([block.matrix for block in blocks]),
        np.concatenate([block.outcome for block in blocks]),
        join([block.weights for block in blocks]),
        None,
        np.concatenate([block.rows for block in blocks]),
        {},
    )
