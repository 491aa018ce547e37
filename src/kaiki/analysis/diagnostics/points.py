"""The rows that charts show: all of short data; of long data, an even sample and the extremes."""

from typing import Any

import numpy as np
from msgspec import Struct
from scipy.special import ndtri

from kaiki.analysis.diagnostics.influence import most_influential
from kaiki.analysis.fitted import Fitted
from kaiki.blocks import one_blas_thread
from kaiki.design.block import Block
from kaiki.design.coding import Design
from kaiki.design.columns import numbers
from kaiki.numerics.arrays import Floats, Mask
from kaiki.numerics.scramble import GOLDEN

SAMPLE_SIZE = 2000
_FIRST_FIGURE = 3  # of the fields of RowPoints; those before it only identify the row


class RowPoints(Struct, frozen=True):
    """NaN where a figure does not exist."""

    row: Floats  # among the data's rows, from 1
    sampled: Mask  # False for a row that is here only as an extreme
    counts: Floats
    x: Floats  # the only predictor, or else the linear predictor
    observed: Floats
    fitted: Floats
    residual: Floats  # the deviance residual: for least squares, the weighted residual
    standardized: Floats
    leverage: Floats
    cooks_distance: Floats

    @property
    def quantiles(self) -> tuple[Floats, Floats]:
        """The normal quantiles, and the standardised residuals of the sample against them."""
        usable = np.flatnonzero(self.sampled & np.isfinite(self.standardized))
        order = usable[np.argsort(self.standardized[usable])]
        counts = self.counts[order]
        return ndtri((counts.cumsum() - counts / 2) / counts.sum()), self.standardized[order]


def only_predictor(design: Design) -> str | None:
    """The one column of numbers that all the terms are made from, if there is one."""
    is_numeric = all(term.is_numeric for term in design.terms)
    return design.inputs[0] if is_numeric and len(design.inputs) == 1 else None


@one_blas_thread
def row_points(fitted: Fitted) -> RowPoints:
    design, residuals, dispersion = fitted.sample.design, fitted.residuals, fitted.dispersion
    share, predictor = SAMPLE_SIZE / fitted.sample.rows.used, only_predictor(design)

    def summary(block: Block) -> Floats:
        own = residuals(block)
        is_sampled = np.modf(block.rows * GOLDEN)[0] < share
        x = own.linear_predictor
        if predictor:
            x = numbers(block.table(design, [predictor]), predictor)
        which: list[Any] = [block.rows + 1, is_sampled, block.repeat(np.ones(len(block)))]
        pull = own.standardized(dispersion), own.leverage, own.cooks_distance(dispersion)
        return _thinned([*which, x, own.observed, own.fitted, own.deviance, *pull])

    found = fitted.sample.blocks.total(summary, lambda a, b: _thinned(list(np.hstack([a, b]))))
    row, sampled, *figures = found
    return RowPoints(row, sampled > 0, *figures)


def _thinned(columns: list[Floats]) -> Floats:
    """The sampled rows, the ends of each figure, and the most influential."""
    keep = columns[1] > 0
    for values in columns[_FIRST_FIGURE:]:
        ends = np.fmin.reduce(values), np.fmax.reduce(values)
        keep[[(values == end).argmax() for end in ends]] = True
    keep[most_influential(columns[-1])] = True
    rows = np.flatnonzero(keep)
    return np.array([values[rows] for values in columns], float)
