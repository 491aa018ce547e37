"""All the checks of one fit together."""

from dataclasses import dataclass, field

from kaiki.analysis.diagnostics import assumptions
from kaiki.analysis.diagnostics.assumptions import (
    BreuschPagan,
    Linearity,
    Normality,
    Overdispersion,
)
from kaiki.analysis.diagnostics.checks import run_checks
from kaiki.analysis.diagnostics.collinearity import Inflation, variance_inflation
from kaiki.analysis.diagnostics.hosmer_lemeshow import HosmerLemeshow
from kaiki.analysis.diagnostics.influence import Influence, influential
from kaiki.analysis.fitted import Fitted

FEW_EVENTS = 10  # for each coefficient
LARGE_MISPLACED = 0.05


@dataclass(frozen=True)
class Diagnostics:
    """A check that does not apply is None."""

    vif: list[Inflation]
    influential: list[Influence]
    linearity: list[Linearity]
    durbin_watson: float | None = None
    breusch_pagan: BreuschPagan | None = None
    normality: Normality | None = None
    events_per_coefficient: float | None = None  # of the rarer class, the intercept aside
    overdispersion: Overdispersion | None = None
    count_dispersion: float | None = None  # residual variance over mean, if it looks like counts
    concerns: list[str] = field(default_factory=list)  # the codes of the checks that failed


def diagnostics(fitted: Fitted, calibration: HosmerLemeshow | None) -> Diagnostics:
    checks = fitted.family.checks if fitted.dispersion is not None else frozenset()
    rows, curves, durbin_watson, shape, counts = run_checks(
        fitted,
        influential(fitted),
        assumptions.linearity(fitted),
        assumptions.durbin_watson(fitted) if "autocorrelation" in checks else None,
        assumptions.residual_shape(fitted) if "non_normal" in checks else None,
        assumptions.count_dispersion(fitted) if "count_outcome" in checks else None,
    )
    rows, curves, (variances, normality) = rows or [], curves or [], shape or (None, None)
    vif, events = variance_inflation(fitted), None
    dispersion = assumptions.overdispersion(fitted) if "overdispersion" in checks else None
    if "few_events" in checks and fitted.df_model:
        trials, total = fitted.sample.totals
        events = min(total, trials - total) / fitted.df_model

    failed = {
        "count_outcome": counts is not None,
        "poor_calibration": calibration
        and calibration.p_value < fitted.options.alpha
        and calibration.misplaced > LARGE_MISPLACED,
        "nonlinear": any(each.concern for each in curves),
        "overdispersion": dispersion and dispersion.concern,
        "unequal_variance": variances and variances.concern,
        "autocorrelation": durbin_watson is not None
        and assumptions.is_autocorrelated(fitted, durbin_watson),
        "influential_row": any(each.concern for each in rows),
        "collinearity": any(each.concern for each in vif),
        "few_events": events is not None and events < FEW_EVENTS,
        "non_normal": normality and normality.concern,
    }
    concerns = [code for code, concern in failed.items() if concern]
    return Diagnostics(
        vif, rows, curves, durbin_watson, variances, normality, events, dispersion, counts, concerns
    )
