"""Directions in which the likelihood rises for ever, and the rows that they predict perfectly.

A direction d separates if xᵀd ≥ 0 in every row with an event, xᵀd ≤ 0 in every row that could have
had more events, and xᵀd ≠ 0 somewhere. Values that agree to nine digits count as equal, not
counting the leading digits that all of a column's values share.
"""

from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.matrix import Matrix

TIE = 1e-9
_ROUNDING = 1e-14
_PLAIN_SIZE = 100
_GLIMPSE_ROWS = 64


def signs_along(matrix: Matrix, directions: Floats, tie: float = TIE) -> Floats:
    """The sign of xᵀd for each direction and row, and 0 where the terms of that sum cancel.

    A separating direction is scaled to make margins of about 1. Terms far beyond that come from an
    offset, as a timestamp has, and must cancel to within their rounding. Any other `tie` is for
    vectors without that scale, and is a plain share of the terms' sizes.
    """
    margins = matrix.times(directions)
    sizes = matrix.absolute().times(np.abs(directions))
    if tie == TIE:
        sizes = np.minimum(sizes, _PLAIN_SIZE + sizes * (_ROUNDING / TIE))
    return np.where(np.abs(margins) > tie * sizes, np.sign(margins), 0)


def separated_rows(block: Block, directions: Floats) -> Mask:
    separated, bounds = np.zeros(len(block), bool), block.bounds
    for start in range(0, len(directions), 32):
        signs = signs_along(block.matrix, directions[start : start + 32])
        separated |= (signs == bounds).any(axis=0)
    return np.asarray(separated & (bounds != 0))


def overlap(sample: Sample, directions: Floats) -> Sample:
    """The sample with no weight on the rows that the directions predict perfectly."""
    if not len(directions):
        return sample
    weighed = sample.blocks.view(
        lambda block: block.reweighted(np.where(separated_rows(block, directions), 0.0, 1.0))
    )
    return sample.with_blocks(weighed)


def class_masks(block: Block) -> Mask:
    """Which rows have an event, and which could have had more. A row may be among both."""
    classes = np.array([block.outcome > 0, block.outcome < block.ceiling])
    return classes if block.weights is None else classes & (block.weights > 0)


def simple_directions(sample: Sample, columns: Indices) -> list[Floats]:
    """Directions of one level or one number: the usual causes, found by counting and comparing."""
    return _pure_levels(sample, columns) + _thresholds(sample, columns)


def _pure_levels(sample: Sample, columns: Indices) -> list[Floats]:
    terms = [term for term in sample.design.terms if term.is_categorical]
    if not terms:
        return []
    counts = sample.blocks.total(lambda block: block.matrix.dot(class_masks(block).astype(float)))
    fitted = set(columns.tolist())
    directions = []
    for term in terms:
        own = [column for column in term.columns if column in fitted]
        cells = [({column: 1}, counts[:, column]) for column in own]
        if 0 in fitted:  # the rows that are in none of the term's columns
            rest = counts[:, 0] - counts[:, own].sum(axis=1)
            cells.append(({0: 1} | dict.fromkeys(own, -1), rest))
        for entries, (events, non_events) in cells:
            if (events == 0) != (non_events == 0):
                directions.append(np.zeros(sample.design.width))
                directions[-1][list(entries)] = list(entries.values())
                directions[-1] *= 1 if events else -1
    return directions


def _thresholds(sample: Sample, columns: Indices) -> list[Floats]:
    """Numbers that are never lower in one class than anywhere in the other."""
    design = sample.design
    if not len(columns) or columns[0] != 0:
        return []
    numeric = {term.start for term in design.terms if term.is_numeric}
    numeric &= set(columns.tolist())
    suspects = np.flatnonzero([column in numeric for column in design.dense_at.tolist()])
    # The first few rows already show the classes overlapping in nearly every column.
    for limit in (_GLIMPSE_ROWS, None):
        if not len(suspects):
            return []
        lowest, highest = sample.blocks.total(
            partial(_extremes, suspects, limit),
            lambda a, b: (np.minimum(a[0], b[0]), np.maximum(a[1], b[1])),
        )
        apart = (lowest >= highest[::-1]).any(axis=0)
        suspects, lowest, highest = suspects[apart], lowest[:, apart], highest[:, apart]
    directions = []
    for row, low, high in zip(suspects, lowest.T, highest.T, strict=True):
        if np.isfinite(low).all() and low.min() < high.max():
            upper = 0 if low[0] >= high[1] else 1
            directions.append(np.zeros(design.width))
            directions[-1][[0, design.dense_at[row]]] = -(low[upper] + high[1 - upper]) / 2, 1
            directions[-1] *= (-1 if upper else 1) / design.scales[design.dense_at[row]]
    return [direction for direction in directions if separates(sample, direction)]


def _extremes(dense_rows: Indices, limit: int | None, block: Block) -> tuple[Floats, Floats]:
    """Each class's lowest and highest value of each column: (2, columns) twice."""
    parts = [
        block.matrix.dense[np.ix_(dense_rows, np.flatnonzero(rows)[:limit])]
        for rows in class_masks(block)
    ]
    return (
        np.array([part.min(axis=1, initial=np.inf) for part in parts]),
        np.array([part.max(axis=1, initial=-np.inf) for part in parts]),
    )


def separates(sample: Sample, direction: Floats) -> bool:
    """Whether it predicts some row perfectly, and by more than counts as a tie."""

    def rows(block: Block) -> int:
        return int((separated_rows(block, direction[None]) & class_masks(block).any(axis=0)).sum())

    return sample.blocks.total(rows) > 0
