"""Checks of a model's assumptions.

With enough rows every test rejects, so a check is a `concern` only if the departure is both
clear (p under `CLEAR`) and large enough to matter. Robust errors already allow for unequal
variances and for overdispersion.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from kaiki.analysis.diagnostics.checks import RowCheck
from kaiki.analysis.diagnostics.residuals import Residuals
from kaiki.analysis.fitted import Fitted
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.factorise import solve
from kaiki.numerics.tails import chi_square_p, f_p

CLEAR = 0.01
LARGE_AUTOCORRELATION = 0.3
LARGE_VARIANCE_SHARE = 0.02  # of the squared residuals' variation
LARGE_SKEWNESS = 1.0
LARGE_KURTOSIS = 2.0
LARGE_CURVE_SHARE = 0.005  # of the deviance
LARGE_DISPERSION = 1.5
COUNT_SKEWNESS = 0.3  # that of Poisson counts with a mean of 11


@dataclass(frozen=True)
class BreuschPagan:
    statistic: float
    df: int
    p_value: float
    concern: bool


@dataclass(frozen=True)
class Normality:
    """The Jarque-Bera test."""

    skewness: float
    excess_kurtosis: float
    statistic: float
    p_value: float
    concern: bool


@dataclass(frozen=True)
class Linearity:
    """The test of adding a term's square: F for least squares, and else the score χ²."""

    name: str
    statistic: float
    p_value: float
    concern: bool


@dataclass(frozen=True)
class Overdispersion:
    ratio: float  # Pearson's χ² over its degrees of freedom
    p_value: float
    concern: bool


def durbin_watson(fitted: Fitted) -> RowCheck[float]:
    def steps(rows: Residuals) -> tuple[float, float, float]:
        differences = np.diff(rows.pearson)
        return float(differences @ differences), rows.pearson[0], rows.pearson[-1]

    return RowCheck(
        steps,
        lambda total: float(total[0] / fitted.fit.deviance),
        lambda a, b: (a[0] + (b[1] - a[2]) ** 2 + b[0], a[1], b[2]),
    )


def is_autocorrelated(fitted: Fitted, statistic: float) -> bool:
    """Repeated rows follow each other by construction, and clustered errors allow for it."""
    correlation, sample = abs(1 - statistic / 2), fitted.sample
    clear = chi_square_p(fitted.df_residual * correlation**2, 1) < CLEAR
    exempt = sample.options.counts is not None or sample.options.cluster is not None
    return clear and correlation > LARGE_AUTOCORRELATION and not exempt


def residual_shape(fitted: Fitted) -> RowCheck[tuple[BreuschPagan | None, Normality | None]]:
    """Both come from the powers of the residuals."""
    scale = math.sqrt(fitted.fit.deviance / fitted.sample.rows.observations)

    def sums(rows: Residuals) -> tuple[Floats, Floats]:
        block, values = rows.block, rows.pearson / scale
        squares = values * values - 1
        excess = block.repeat(squares)
        powers = [block.repeat(values).sum(), excess @ values, excess @ squares]
        return np.array(powers), block.matrix.dot(excess)

    return RowCheck(sums, lambda total: _shape(fitted, *total))


def _shape(
    fitted: Fitted, powers: Floats, cross: Floats
) -> tuple[BreuschPagan | None, Normality | None]:
    n = fitted.sample.rows.observations
    mean, third, variation = (powers / n).tolist()
    third, fourth, second = third + mean, variation + 1, 1 - mean**2
    if second < 1e-6:  # without an intercept, the residuals may all be the same
        return None, None
    skewness = (third - 3 * mean + 2 * mean**3) / second**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 - 3 * mean**4) / second**2 - 3
    statistic = n * (skewness**2 / 6 + kurtosis**2 / 24)
    p_value = chi_square_p(statistic, 2)
    large = abs(skewness) > LARGE_SKEWNESS or kurtosis > LARGE_KURTOSIS
    normality = Normality(skewness, kurtosis, statistic, p_value, p_value < CLEAR and large)
    return _breusch_pagan(fitted, cross, variation), normality


def _breusch_pagan(fitted: Fitted, cross: Floats, variation: float) -> BreuschPagan | None:
    """n R² of the squared residuals on a constant and the columns."""
    sample = fitted.sample
    if sample.options.weights is not None:  # the residuals are weighted already
        sample = sample.with_blocks(sample.blocks.view(lambda b: replace(b, weights=b.counts)))
    columns, upper = sample.root.independent(np.union1d(0, fitted.fit.columns))
    if len(columns) < 2 or variation < 1e-20:
        return None
    effects = solve(upper, cross[columns], transposed=True)[1:]
    statistic, df = float(effects @ effects) / variation, len(effects)
    p_value = chi_square_p(statistic, df)
    large = (statistic - df) / sample.rows.observations > LARGE_VARIANCE_SHARE
    return BreuschPagan(statistic, df, p_value, p_value < CLEAR and large and not fitted.is_robust)


def linearity(fitted: Fitted) -> RowCheck[list[Linearity]] | None:
    """For each number that stands in the model as a single straight line."""
    design, fit = fitted.sample.design, fitted.fit
    single = [term for term in design.terms if term.is_numeric and len(term.variables) == 1]
    uses = Counter(frozenset(term.inputs) for term in single)
    terms = [t for t in single if uses[frozenset(t.inputs)] == 1 and not fit.entangled[t.start]]
    if not terms or fitted.dispersion is None or fitted.df_residual < 2:
        return None
    columns = np.array([term.start for term in terms])
    sums = partial(_square_sums, design.dense_at.searchsorted(columns), design.scales[columns])
    return RowCheck(sums, lambda total: _curves(fitted, [term.name for term in terms], *total))


def _square_sums(dense_rows: Indices, scales: Floats, rows: Residuals) -> tuple[Floats, ...]:
    """The products of the squares with the residuals, with themselves and with the columns."""
    block = rows.block
    scores = block.weigh(rows.score)
    # Last comes the residual, whose product with the columns is the gradient that Firth leaves.
    table = np.empty((len(scales) + 1, len(block)))
    squares, table[-1] = table[:-1], scores
    is_plain = block.weights is None and rows.family.is_least_squares
    weights = None if is_plain else block.weigh(rows.weight)
    sizes = np.empty((2, len(scales)))
    for at, (row, scale, own) in enumerate(zip(dense_rows, scales, squares, strict=True)):
        np.square(np.multiply(block.matrix.dense[row], 1 / scale, out=own), out=own)
        weighted = own if weights is None else own * weights
        sizes[:, at] = own @ scores, own @ weighted
        own[:] = weighted
    products = block.matrix.dot(table)
    return *sizes, products[:-1], products[-1]


def _curves(
    fitted: Fitted, names: list[str], scores: Floats, sizes: Floats, cross: Floats, gradient: Floats
) -> list[Linearity]:
    fit = fitted.fit
    explained = cross @ fit.inverse_root
    scores = scores - explained @ (gradient @ fit.inverse_root)
    left = sizes - np.vecdot(explained, explained)
    curved = left > 1e-9 * sizes  # the square of a column with two values adds nothing
    deviance, excess = 2 * fit.minimum.loss, excess_variation(fitted)

    results = []
    for at in np.flatnonzero(curved):
        gain, df = float(scores[at] ** 2 / left[at]), fitted.df_residual - 1
        if fitted.family.is_least_squares:
            statistic = gain * df / max(deviance - gain, 1e-15 * deviance)
            p_value = f_p(statistic, 1, df)
        else:
            statistic = gain / (fitted.dispersion or 1)
            p_value = chi_square_p(statistic, 1)
        allowed = p_value if excess == 1 else chi_square_p(statistic / excess, 1)
        concern = allowed * curved.sum() < CLEAR and gain > LARGE_CURVE_SHARE * deviance
        results.append(Linearity(names[at], statistic, p_value, bool(concern)))
    return results


def count_dispersion(fitted: Fitted) -> RowCheck[float | None]:
    """The residual variance over the mean, if the outcome looks like counts.

    It does if it is whole numbers that start from 0 and trail off to the right.
    """

    def powers(rows: Residuals) -> Floats:
        """The rows that are no counts, those of 0 and those above 1; and the outcome's powers."""
        y = rows.block.outcome[:1] + rows.outcome_shift
        if y[0] % 1 == 0:  # most measurements give themselves away at once
            y = rows.observed
        marks = [(y < 0) | (y != np.rint(y)), y == 0, y > 1]
        if marks[0].any():
            return np.append(1.0, np.zeros(5))
        y = np.minimum(y, 2**53)
        return np.array([*marks, y, y * y, y * y * y]) @ rows.block.repeat(np.ones(len(y)))

    def conclude(sums: Floats) -> float | None:
        others, zeros, large, mean, second, third = sums / fitted.sample.rows.observations
        if others or not (zeros and large):
            return None
        skewness = (third - 3 * mean * second + 2 * mean**3) / (second - mean**2) ** 1.5
        return float((fitted.dispersion or 0) / mean) if skewness > COUNT_SKEWNESS else None

    return RowCheck(powers, conclude)


def overdispersion(fitted: Fitted) -> Overdispersion | None:
    """Rows of one trial each can only be 0 or 1, and so cannot vary more than they should."""
    sample, df = fitted.sample, fitted.df_residual
    few_trials = sample.options.trials and sample.totals[0] < 2 * sample.rows.observations
    if sample.outcome.event is not None or few_trials or df < 1:
        return None
    ratio, p_value = fitted.pearson_chi_square / df, chi_square_p(fitted.pearson_chi_square, df)
    large = ratio > LARGE_DISPERSION
    return Overdispersion(ratio, p_value, p_value < CLEAR and large and not fitted.is_robust)


def excess_variation(fitted: Fitted) -> float:
    """The ratio of a clear and large overdispersion, and else 1.

    It inflates score tests and Cook's distances, which then see curves and wild rows in noise.
    """
    found = overdispersion(fitted) if "overdispersion" in fitted.family.checks else None
    if found is None or fitted.family.has_dispersion:
        return 1.0
    return found.ratio if found.p_value < CLEAR and found.ratio > LARGE_DISPERSION else 1.0
