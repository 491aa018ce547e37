"""The figures between the data and the estimates, on the user's own columns."""

import numpy as np
from msgspec import Struct

from kaiki.analysis.fitted import Fitted
from kaiki.design.block import Block
from kaiki.fitting.least_squares import augmented_root
from kaiki.numerics.arrays import Floats, Indices

_NOISE = 1e-13


class FirstRows(Struct, frozen=True):
    number: Floats  # among the data's rows, from 1
    weights: Floats  # counts times trials or precision weights
    observed: Floats
    linear_predictor: Floats
    fitted: Floats
    residual: Floats
    deviance: Floats  # its share, for one of the equal rows
    offset: Floats
    columns: Floats  # (rows, columns)


class Deviations(Struct, frozen=True):
    """Weighted sums for a line through x and y. The last three are of deviations from the means."""

    weight: float
    x: float
    y: float
    xx: float
    yy: float
    xy: float


class NormalEquations(Struct, frozen=True):
    """XᵀWX, XᵀWy and (XᵀWX)⁻¹ on the estimated columns."""

    gram: Floats
    cross: Floats
    inverse: Floats


def first_rows(fitted: Fitted, most: int) -> FirstRows:
    residuals, shifts = fitted.residuals, fitted.sample.design.shifts

    def head(block: Block) -> Floats:
        block = block.take(np.arange(min(most, len(block))))
        own, weights = residuals(block), block.weigh(np.ones(len(block)))
        centre = own.linear_predictor + own.outcome_shift
        figures = block.rows + 1, weights, own.observed, centre, own.fitted, own.response
        more = own.deviances, block.with_offset(np.zeros(len(block)))
        return np.column_stack([*figures, *more, block.matrix.to_array() + shifts])

    rows = fitted.sample.blocks.total(head, lambda a, b: np.vstack([a, b])[:most])
    figures = rows.T[: -len(shifts)]
    return FirstRows(*[*figures, rows[:, len(figures) :]])


def deviations(fitted: Fitted) -> Deviations:
    """For least squares with an intercept and one other column."""
    sample = fitted.sample
    gram, cross, _ = sample.moments
    weight = float(gram.sums[0])
    x, y = augmented_root(sample, fitted.fit)[
        1:, 1:
    ].T  # below the first row, the means are taken out
    return Deviations(
        weight,
        float(gram.sums[1] + weight * sample.design.shifts[1]),
        float(cross[0] + weight * sample.outcome_shift),
        float(x @ x),
        float(y @ y),
        float(x @ y),
    )


def normal_equations(fitted: Fitted) -> NormalEquations:
    sample, kept = fitted.sample, fitted.fit.columns
    gram, cross, _ = sample.moments
    to_own = np.eye(sample.design.width)[:, kept]
    to_own[0] += sample.design.shifts[kept]
    root = sample.design.unshift(fitted.fit.inverse_root.T)[:, kept]
    return NormalEquations(
        _tidy(to_own.T @ gram.to_array() @ to_own),
        to_own.T @ (cross + sample.outcome_shift * gram.sums),
        _tidy(root.T @ root),
    )


def inverse_diagonal(fitted: Fitted, columns: Indices) -> Floats:
    """Of the inverse information: each estimate's variance before the dispersion."""
    return fitted.fit.variances(fitted.sample.design.shifts)[columns]


def without_noise(values: Floats, scale: Floats | float) -> Floats:
    """With 0 where a value is no more than the rounding of figures as large as `scale`."""
    return np.where(np.abs(values) <= _NOISE * scale, 0.0, values)


def _tidy(symmetric: Floats) -> Floats:
    sizes = np.sqrt(symmetric.diagonal())
    return without_noise(symmetric, np.outer(sizes, sizes))
