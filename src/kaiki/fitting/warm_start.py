"""Most of the way to the logistic fit of many rows, without their costly Hessian."""

from dataclasses import replace
from functools import partial

import numpy as np

from kaiki.blocks import in_memory
from kaiki.data.pieces import even_spans
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.descent import descend, through
from kaiki.fitting.likelihood import losses_and_gradients
from kaiki.fitting.newton import newton, precision
from kaiki.fitting.separation import simple_directions
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import invert
from kaiki.numerics.matrix import join, stack

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_MAX_ROWS = 200_000
_MAX_PASSES = 25
_RUN = 8


def warm_start(sample: Sample, columns: Indices, tolerance: float | None = None) -> Floats | None:
    """Newton's method on a subsample, then its Hessian with the gradients of all the rows.

    None if the rows are too few to gain by it, or if the subsample misses a rare level.
    """
    size = max(min(sample.rows.used // 32, _MAX_ROWS), 80 * len(columns), 4_000)
    if sample.rows.used < 4 * size or not len(columns):
        return None
    few = _subsample(sample, size)
    if len(few.root.independent(columns)[0]) < len(columns) or simple_directions(few, columns):
        return None
    # The subsample's own minimum is about rows/size of deviance from the truth for each column.
    rough = newton(few, columns, tolerance=0.1 * len(columns) * sample.rows.used / size)
    if rough is None:
        return None
    descent = descend(
        lambda points, _: losses_and_gradients(sample.blocks, points),
        rough.point[None],
        through(columns, invert(rough.upper)),
        tolerance or 30 * precision(sample, columns, rough.upper),  # the last step gains as much
        _MAX_PASSES,
    )
    return np.asarray(descent.points[0])


def _subsample(sample: Sample, size: int) -> Sample:
    """Half events and half not, as far as they go, weighted to stand for all the rows."""
    trials, events = sample.totals
    shares = np.array([events, trials - events]) / trials
    rates = size / 2 / np.maximum(shares * sample.rows.used, 1)
    parts = list(sample.blocks.map(partial(_thin, rates)))
    spans = even_spans(len(parts), max(1, len(parts) // 4))
    return sample.with_blocks(in_memory(_join(parts[span]) for span in spans))


def _thin(rates: Floats, block: Block) -> Block:
    chosen, weights = [], []
    for rate, side in zip(rates, (-1, 1), strict=True):
        rows = np.flatnonzero(block.sides.against == side)
        count = min(len(rows), int(rate * len(rows)) + 1)
        # Multiples of the golden ratio spread evenly, yet fall in step with no period in the data.
        # Neighbouring rows share a cache line, so they are taken a few at a time.
        run, within = np.divmod(np.arange(count), _RUN)
        places = (run * _GOLDEN_RATIO % 1 * len(rows)).astype(np.intp) + within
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
