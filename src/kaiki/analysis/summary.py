"""The model as a whole: how much it explains, and whether that is more than chance."""

import math
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from kaiki.analysis.discrimination import Discrimination
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.likelihood import likelihood_figures
from kaiki.analysis.significance import Test, TestKind, judge, wald
from kaiki.analysis.term_tests import rises_without
from kaiki.fitting.holds import Hold
from kaiki.fitting.refits import Refits
from kaiki.numerics.binomial import entropy


class Summary(Struct, frozen=True):
    df_residual: int
    log_likelihood: float | None
    aic: float | None
    bic: float | None
    statistic: float | None
    df: int
    p_value: float | None
    test: TestKind


class LinearSummary(Summary, frozen=True):
    r_squared: float
    adj_r_squared: float | None
    sigma: float | None
    centered: bool  # False where the columns span no constant, and R² is measured from 0


class LogisticSummary(Summary, frozen=True):
    deviance: float
    null_deviance: float
    dispersion: float | None  # estimated only for shares without trials
    events: float | None
    trials: float | None
    r2_mcfadden: float | None
    r2_nagelkerke: float | None
    auc: float | None
    auc_low: float | None
    auc_high: float | None
    brier: float | None


class AnovaRow(Struct, frozen=True):
    source: Literal["regression", "residual", "total"]
    df: int
    sum_of_squares: float
    mean_square: float | None


def anova(fitted: Fitted) -> list[AnovaRow]:
    effects = fitted.sample.root.upper @ fitted.fit.coefficients
    if fitted.constant is not None:
        effects = effects[1:]  # a root's first row is the constant's
    df, df_residual = fitted.df_model, fitted.df_residual
    explained, residual = float(effects @ effects) if df else 0.0, fitted.fit.deviance
    return [
        AnovaRow("regression", df, explained, explained / df if df else None),
        AnovaRow(
            "residual", df_residual, residual, residual / df_residual if df_residual else None
        ),
        AnovaRow("total", df + df_residual, explained + residual, None),
    ]


def linear_summary(fitted: Fitted) -> LinearSummary:
    regression, residual, total = anova(fitted)
    unexplained = residual.sum_of_squares / total.sum_of_squares if total.sum_of_squares else 1.0
    return LinearSummary(
        **_common(fitted, regression.sum_of_squares),
        r_squared=regression.sum_of_squares / total.sum_of_squares if regression.df else 0.0,
        adj_r_squared=1 - unexplained * total.df / residual.df if residual.df else None,
        sigma=None if residual.mean_square is None else math.sqrt(residual.mean_square),
        centered=fitted.constant is not None,
    )


def logistic_summary(fitted: Fitted, ranks: Discrimination | None) -> LogisticSummary:
    sample, deviance = fitted.sample, fitted.fit.deviance
    trials, events = sample.totals
    null_share = 0.5 if fitted.constant is None else events / trials
    null_loss = trials * float(entropy(np.array(null_share)))
    null_deviance = max(2 * (null_loss - sample.saturated_loss), 0.0)
    gain, known = null_deviance - deviance, fitted.counts_trials
    # Pseudo R² counts each trial, so it does not depend on how the trials are grouped into rows.
    nagelkerke = math.expm1(-gain / trials) / math.expm1(-2 * null_loss / trials)
    return LogisticSummary(
        **_common(fitted, gain),
        deviance=deviance,
        null_deviance=null_deviance,
        dispersion=None if known else fitted.dispersion,
        events=events if known else None,
        trials=trials if known else None,
        r2_mcfadden=gain / (2 * null_loss) if known else None,
        r2_nagelkerke=nagelkerke if known else None,
        auc=ranks.auc if ranks else None,
        auc_low=ranks.auc_low if ranks else None,
        auc_high=ranks.auc_high if ranks else None,
        brier=ranks.brier if ranks else None,
    )


def _common(fitted: Fitted, gain: float) -> dict[str, Any]:
    figures = dict(zip(("log_likelihood", "aic", "bic"), likelihood_figures(fitted), strict=True))
    return {"df_residual": fitted.df_residual, **figures, **asdict(_whole_model_test(fitted, gain))}


def _whole_model_test(fitted: Fitted, gain: float) -> Test:
    fit, root, df = fitted.fit, fitted.covariance.root, fitted.df_model
    if fitted.has_deviance_tests or root is None or not df:
        return judge(fitted, gain, df)
    design = fitted.sample.design
    if design.intercept or fitted.constant is None:
        return judge(fitted, *rises_without(fitted, [np.arange(1, design.width)])[0])
    # Without an intercept, the null model is every multiple of the combination that is constant.
    contrasts = np.linalg.svd(fitted.constant[None, fit.columns])[2][1:]
    values, roots = contrasts @ fit.coefficients[fit.columns], contrasts @ root[fit.columns]
    if not fitted.sample.options.firth:
        noise = contrasts @ fitted.noise_root[fit.columns]
        combinations = np.zeros((len(contrasts), design.width))
        combinations[:, fit.columns] = contrasts
        untestable = fit.separation or fitted.covariance.is_blind_to(combinations, fit).any()
        return judge(fitted, None if untestable else wald(values, roots, noise), df)
    rises, _ = Refits.of(fitted.sample, fit).least([Hold.of(roots, -values)])
    return judge(fitted, rises[0], df)
