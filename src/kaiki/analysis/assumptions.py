"""Checks of a model's assumptions.

With enough rows every test rejects, so a check is a `concern` only if the departure is both
clear (p under `CLEAR`) and large enough to matter.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from kaiki.analysis.fitted import Fitted
from kaiki.design.block import Block
from kaiki.numerics.arrays import Floats
from kaiki.numerics.factorise import solve
from kaiki.numerics.tails import chi_square_p, f_p

CLEAR = 0.01
LARGE_AUTOCORRELATION = 0.3
LARGE_VARIANCE_SHARE = 0.02  # of the squared residuals' variation
LARGE_SKEWNESS = 1.0
LARGE_KURTOSIS = 2.0
LARGE_CURVE_SHARE = 0.005  # of the deviance
LARGE_DISPERSION = 1.5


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
    """The test of adding a term's square: F for a linear model, the score χ² for a logistic one."""

    name: str
    statistic: float
    p_value: float
    concern: bool


@dataclass(frozen=True)
class Overdispersion:
    ratio: float  # Pearson's χ² over its degrees of freedom
    p_value: float
    concern: bool


def durbin_watson(fitted: Fitted) -> float:
    residuals = fitted.residuals

    def steps(block: Block) -> tuple[float, float, float]:
        values = residuals(block).pearson
        return float(np.square(np.diff(values)).sum()), values[0], values[-1]

    squares, _, _ = fitted.sample.blocks.total(
        steps, lambda a, b: (a[0] + (b[1] - a[2]) ** 2 + b[0], a[1], b[2])
    )
    return float(squares / fitted.fit.deviance)


def is_autocorrelated(fitted: Fitted, statistic: float) -> bool:
    """Repeated rows follow each other by construction, and clustered errors allow for it."""
    correlation, sample = abs(1 - statistic / 2), fitted.sample
    clear = chi_square_p(fitted.df_residual * correlation**2, 1) < CLEAR
    exempt = sample.options.counts is not None or sample.options.cluster is not None
    return clear and correlation > LARGE_AUTOCORRELATION and not exempt


def residual_shape(fitted: Fitted) -> tuple[BreuschPagan | None, Normality | None]:
    """Both come from one pass over the powers of the residuals."""
    sample, residuals = fitted.sample, fitted.residuals
    n = sample.rows.observations
    scale = math.sqrt(fitted.fit.deviance / n)

    def sums(block: Block) -> tuple[Floats, Floats]:
        values = residuals(block).pearson / scale
        squares = values * values
        excess = block.repeat(squares - 1)
        powers = [block.repeat(values).sum(), excess @ values, excess @ (squares - 1)]
        return np.array(powers), block.matrix.dot(excess)

    powers, cross = sample.blocks.total(sums)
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
    matters = fitted.covariance.kind == "classical"
    return BreuschPagan(statistic, df, p_value, p_value < CLEAR and large and matters)


def linearity(fitted: Fitted) -> list[Linearity]:
    """For each number that stands in the model as a single straight line."""
    sample, fit, residuals = fitted.sample, fitted.fit, fitted.residuals
    single = [term for term in sample.design.terms if term.is_numeric and len(term.variables) == 1]
    uses = Counter(frozenset(term.inputs) for term in single)
    terms = [t for t in single if uses[frozenset(t.inputs)] == 1 and not fit.entangled[t.start]]
    if not terms or fitted.dispersion is None or fitted.df_residual < 2:
        return []
    columns = np.array([term.start for term in terms])
    rows, scales = sample.design.dense_at.searchsorted(columns), sample.design.scales[columns, None]

    def sums(block: Block) -> tuple[Floats, Floats, Floats, Floats]:
        own = residuals(block)
        squares = np.square(block.matrix.dense[rows] / scales)
        scores, weighted = block.weigh(own.response), squares * block.weigh(own.variance)
        matrix = block.matrix
        return (
            squares @ scores,
            np.vecdot(weighted, squares),
            matrix.dot(weighted),
            matrix.dot(scores),
        )

    scores, sizes, cross, gradient = sample.blocks.total(sums)
    explained = cross @ fit.inverse_root
    scores = scores - explained @ (gradient @ fit.inverse_root)
    left = sizes - np.vecdot(explained, explained)
    curved = left > 1e-9 * sizes  # the square of a column with two values adds nothing
    deviance = fit.deviance + (2 * sample.saturated_loss if fitted.is_logistic else 0)

    results = []
    for at in np.flatnonzero(curved):
        gain, df = float(scores[at] ** 2 / left[at]), fitted.df_residual - 1
        if fitted.is_logistic:
            statistic = gain / fitted.dispersion
            p_value = chi_square_p(statistic, 1)
        else:
            statistic = gain * df / max(deviance - gain, 1e-15 * deviance)
            p_value = f_p(statistic, 1, df)
        concern = p_value * curved.sum() < CLEAR and gain > LARGE_CURVE_SHARE * deviance
        results.append(Linearity(terms[at].name, statistic, p_value, bool(concern)))
    return results


def overdispersion(fitted: Fitted) -> Overdispersion | None:
    """Only rows of several trials can vary more than the binomial allows."""
    sample, df = fitted.sample, fitted.df_residual
    if sample.options.trials is None or df < 1 or sample.totals[0] < 2 * sample.rows.observations:
        return None
    ratio, p_value = fitted.pearson_chi_square / df, chi_square_p(fitted.pearson_chi_square, df)
    matters = fitted.covariance.kind == "classical"
    return Overdispersion(ratio, p_value, p_value < CLEAR and ratio > LARGE_DISPERSION and matters)
