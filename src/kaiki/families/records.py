"""What every family's results have in common. A family adds its own fields, which are JSON keys."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

Status = Literal["estimated", "aliased", "separated"]
Limit = Literal["+inf", "-inf"]
TestKind = Literal["f", "likelihood_ratio", "penalized_likelihood_ratio", "wald_f", "wald"]
Measure = Literal["r_squared", "rmse", "auc", "brier", "mean_deviance", "calibration_slope"]


class Coefficient(Struct, frozen=True):
    name: str
    status: Status
    estimate: float | None
    std_error: float | None
    statistic: float | None  # t or z; with profile intervals, the signed root of the LR statistic
    p_value: float | None
    conf_low: float | None
    conf_high: float | None


class RatioCoefficient(Coefficient, frozen=True):
    """A coefficient that is the logarithm of a ratio.

    A subclass adds five fields: the ratio under its own name, its two limits, `per` (the increase
    that the ratio is for) and `limit` (where a separated coefficient goes, if that is settled).
    """

    @property
    def ratios(self) -> tuple[float | None, float | None, float | None]:
        """The ratio, and its lower and upper limit."""
        return astuple(self)[-5:-2]

    @property
    def unit(self) -> float:
        return float(astuple(self)[-2])


class Summary(Struct, frozen=True):
    """A subclass lists the family's other measures, named as in analysis/inference/summary.py."""

    df_residual: int
    log_likelihood: float | None
    aic: float | None
    bic: float | None
    statistic: float | None
    df: int
    p_value: float | None
    test: TestKind
