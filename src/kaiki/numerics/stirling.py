"""What Stirling's formula leaves out of log Γ(x), as a function of r = 1/x.

Log-gammas of large numbers cancel when they are subtracted, and these remainders do not.
"""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import digamma, gammaln

from kaiki.numerics.arrays import Floats

_SERIES = np.array([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360])  # r, r³, …
_SMALL = 1 / 15  # below this, the series has every digit


def remainder(r: Floats) -> Floats:
    """log Γ(x) − (x − ½) log x + x − ½ log 2π."""
    x = 1 / np.maximum(r, _SMALL)
    direct = gammaln(x) - (x - 0.5) * np.log(x) + x - math.log(2 * math.pi) / 2
    return np.where(r < _SMALL, r * polyval(r * r, _SERIES), direct)


def remainder_slope(r: Floats) -> Floats:
    """Its derivative in r."""
    x = 1 / np.maximum(r, _SMALL)
    direct = x * x * (np.log(x) - digamma(x)) - x / 2
    return np.where(r < _SMALL, polyval(r * r, _SERIES * np.arange(1, 12, 2)), direct)
