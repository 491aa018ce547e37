"""p-values and critical values. Each comes from an upper tail, so small ones keep their digits.

`df=None` means a known variance: the normal in place of t, and χ² in place of F.
"""

import numpy as np
from scipy import special

from kaiki.numerics.arrays import Floats


def two_sided_p(statistic: Floats, df: float | None) -> Floats:
    lower = -np.abs(statistic)
    return np.asarray(2 * (special.ndtr(lower) if df is None else special.stdtr(df, lower)))


def critical_value(alpha: float, df: float | None) -> float:
    return -float(special.ndtri(alpha / 2) if df is None else special.stdtrit(df, alpha / 2))


def chi_square_p(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, statistic))


def f_p(statistic: float, df: float, df_residual: float) -> float:
    return float(special.fdtrc(df, df_residual, statistic))
