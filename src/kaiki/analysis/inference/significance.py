"""A test of some coefficients together, from a rise in deviance or from their covariance."""

import numpy as np
from msgspec import Struct

from kaiki.analysis.fitted import Fitted
from kaiki.families.records import TestKind
from kaiki.numerics.arrays import Floats
from kaiki.numerics.factorise import solve, triangle
from kaiki.numerics.tails import chi_square_p, f_p


class Test(Struct, frozen=True):
    statistic: float | None  # F for the kinds that end in f, else χ²
    df: int
    p_value: float | None
    test: TestKind


def kind_of_test(fitted: Fitted) -> TestKind:
    covariance = fitted.covariance
    if fitted.is_robust:
        return "wald" if covariance.df is None else "wald_f"
    if covariance.df is not None:
        return "f"
    return "penalized_likelihood_ratio" if fitted.sample.options.firth else "likelihood_ratio"


def judge(fitted: Fitted, rise: float | None, df: int) -> Test:
    """`rise` is in deviance or, where the covariance is robust, in Wald's χ²."""
    kind, covariance = kind_of_test(fitted), fitted.covariance
    if rise is None or df < 1 or covariance.root is None:
        return Test(None, df, None, kind)
    rise = max(float(rise), 0.0)
    if covariance.df is None:
        return Test(rise, df, chi_square_p(rise, df), kind)
    statistic = rise / df / ((fitted.dispersion or 1) if kind == "f" else 1)
    return Test(statistic, df, f_p(statistic, df, covariance.df), kind)


def wald(values: Floats, roots: Floats, noise: Floats) -> float | None:
    """Wald's χ² for values with covariance `roots` `roots`ᵀ; None if `noise` drowns that."""
    if not len(values):
        return 0.0
    unit = triangle(noise.T)
    axes, sizes, _ = np.linalg.svd(solve(unit, roots, transposed=True), full_matrices=False)
    if len(sizes) < len(values) or not sizes[-1] > 1:
        return None
    return float(np.square(solve(unit, values, transposed=True) @ axes / sizes).sum())
