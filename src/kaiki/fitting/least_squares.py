"""Least squares: one pass for the cross-products, and more only where they lose digits."""

import math
from fractions import Fraction
from functools import partial

import numpy as np

from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.fitting.fit import Fit, Minimum, others
from kaiki.numerics.arrays import EPSILON, Floats, Indices
from kaiki.numerics.exact import residual_sums
from kaiki.numerics.factorise import triangle
from kaiki.numerics.information import Information

_MAX_REFINEMENTS = 4


def fit_least_squares(sample: Sample, columns: Indices) -> Fit:
    _, cross, squares = sample.moments
    kept, information = sample.independent(columns)
    coefficients = np.zeros(sample.design.width)
    coefficients[kept] = information.solve(cross[kept])
    rss = squares - information.variance(cross[kept])

    estimates, perfect = sample.design.unshift(coefficients), False
    estimates[0] += sample.outcome_shift
    if rss <= sample.tolerance * squares or information.inflation * sample.tolerance > 1:
        coefficients, correction, rss = _refine(sample, kept, information, coefficients)
        estimates = _unshift_exactly(sample, coefficients, correction)
        coefficients = coefficients + correction
        perfect = rss <= _rounding(sample, coefficients) ** 2
    aliased, rss = others(columns, kept), 0.0 if perfect else rss
    return Fit(
        Minimum(coefficients, kept, information, rss / 2),
        kept,
        estimates,
        information,
        rss,
        aliased,
        sample.aliases(kept, aliased),
        None,
        perfect,
    )


def _refine(
    sample: Sample, columns: Indices, information: Information, coefficients: Floats
) -> tuple[Floats, Floats, float]:
    """Correct the coefficients by their exact residuals. The last correction is kept apart."""
    correction = np.zeros(len(coefficients))
    sizes = sample.spreads
    for _ in range(_MAX_REFINEMENTS):
        coefficients = coefficients + correction
        parts = list(sample.blocks.map(partial(_residual_sums, coefficients)))
        gradient = np.array([math.fsum(each) for each in np.vstack([g for _, g in parts]).T])
        correction[columns] = information.solve(gradient[columns])
        before, gain = sum(squares for squares, _ in parts), information.variance(gradient[columns])
        # The correction is itself rounded, so it must be small beside both results.
        moved = np.abs(correction) @ sizes
        if gain <= 1e-3 * before and moved <= 1e-11 * (np.abs(coefficients) @ sizes):
            break
    return coefficients, correction, max(before - gain, 0.0)


def _residual_sums(coefficients: Floats, block: Block) -> tuple[float, Floats]:
    return residual_sums(block.matrix, block.net_outcome, block.weights, coefficients)


def _unshift_exactly(sample: Sample, coefficients: Floats, correction: Floats) -> Floats:
    """An intercept far from the data is a small difference of large numbers."""
    shifts = sample.design.shifts
    intercept = sum(map(Fraction, (sample.outcome_shift, coefficients[0], correction[0])))
    for at in np.flatnonzero(shifts):
        intercept -= Fraction(shifts[at]) * (Fraction(coefficients[at]) + Fraction(correction[at]))
    estimates = coefficients + correction
    estimates[0] = float(intercept)
    return estimates


def _rounding(sample: Sample, coefficients: Floats) -> float:
    """The size of the residuals that writing the data down to 15 digits would leave."""
    spread, offset = math.sqrt(sample.moments[2]), sample.outcome_shift * sample.spreads[0]
    own = 1e-13 * spread + 4 * EPSILON * abs(offset)
    return float(own + (np.abs(coefficients) * sample.roundings).max())


def augmented_root(sample: Sample, fit: Fit) -> Floats:
    """A triangular root of [X y]: a few rows that have the cross-products of all the data."""
    upper = sample.root.upper
    rows = np.zeros((len(upper) + 1, upper.shape[1] + 1))
    rows[:-1, :-1] = upper
    rows[:-1, -1] = upper @ fit.coefficients
    rows[-1, -1] = math.sqrt(fit.deviance)
    return rows


def residual_squares(rows: Floats, columns: Indices) -> float:
    """Of the last column of an augmented root, on independent `columns`."""
    return float(triangle(rows[:, np.append(columns, -1)])[-1, -1] ** 2)
