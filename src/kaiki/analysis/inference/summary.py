"""The model as a whole: how much it explains, and whether that is more than chance."""

import math
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from kaiki.analysis.diagnostics.discrimination import Discrimination
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import likelihood_figures
from kaiki.analysis.inference.significance import Test, judge, wald
from kaiki.analysis.inference.term_tests import rises_without
from kaiki.families import likelihood_of
from kaiki.families.records import Summary
from kaiki.fitting.constraints import Constraint
from kaiki.fitting.newton import newton
from kaiki.fitting.solvers import refits_of
from kaiki.numerics.arrays import Floats

_Measures = dict[str, Any]


class AnovaRow(Struct, frozen=True):
    source: Literal["regression", "residual", "total"]
    df: int
    sum_of_squares: float
    mean_square: float | None


def anova(fitted: Fitted) -> list[AnovaRow]:
    """For least squares."""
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


def summarise(fitted: Fitted, ranks: Discrimination | None) -> Summary:
    """The family's record, with those of the measures that it lists. The others are None."""
    family = fitted.family
    gain, measures = (_sums_of_squares if family.is_least_squares else _deviances)(fitted)
    measures |= zip(("log_likelihood", "aic", "bic"), likelihood_figures(fitted), strict=True)
    measures |= asdict(_whole_model_test(fitted, gain)) | (asdict(ranks) if ranks else {})
    measures |= family.named_extras(fitted.fit.extras) | {"df_residual": fitted.df_residual}
    fields: _Measures = {name: measures.get(name) for name in family.summary.__struct_fields__}
    return family.summary(**fields)


def _sums_of_squares(fitted: Fitted) -> tuple[float, _Measures]:
    regression, residual, total = anova(fitted)
    unexplained = residual.sum_of_squares / total.sum_of_squares if total.sum_of_squares else 1.0
    return regression.sum_of_squares, {
        "r_squared": regression.sum_of_squares / total.sum_of_squares if regression.df else 0.0,
        "adj_r_squared": 1 - unexplained * total.df / residual.df if residual.df else None,
        "sigma": None if residual.mean_square is None else math.sqrt(residual.mean_square),
        "centered": fitted.constant is not None,
    }


def _deviances(fitted: Fitted) -> tuple[float, _Measures]:
    """Twice the gain in log-likelihood over the null model, and the measures that follow."""
    family, fit, (trials, events) = fitted.family, fitted.fit, fitted.sample.totals
    null_loss = null_model_loss(fitted)
    gain = 2 * (null_loss - fit.minimum.loss)
    deviance, null_deviance = fit.deviance, max(fit.deviance + gain, 0.0)
    if family.extras:  # a deviance is measured with the extras held at their estimates
        residuals = fitted.residuals
        deviance = fitted.sample.blocks.total(
            lambda block: float(block.repeat(residuals(block).deviances).sum())
        )
        null_deviance = deviance + 2 * (null_model_loss(fitted, fit.extras) - fit.minimum.loss)
    measures: _Measures = {
        "deviance": deviance,
        "null_deviance": null_deviance,
        "deviance_explained": 1 - deviance / null_deviance if null_deviance > 1e-9 else None,
        "dispersion": fitted.dispersion if family.has_dispersion else None,
        "events": events if family.has_likelihood else None,
    }
    if family.has_classes:
        # Pseudo R² counts each trial, so it does not depend on how trials are grouped into rows.
        measures["trials"], measures["r2_mcfadden"] = trials, gain / (2 * null_loss)
        measures["r2_nagelkerke"] = math.expm1(-gain / trials) / math.expm1(-2 * null_loss / trials)
    return gain, measures


def null_model_loss(fitted: Fitted, extras: Floats | None = None) -> float:
    """With the offset, and a constant if the model spans one. Given `extras` are held there."""
    sample, intercept = fitted.sample, fitted.constant is not None
    if not fitted.df_model and not sample.options.firth:  # the model is its own null model
        return fitted.fit.minimum.loss
    if (known := fitted.family.null_loss(sample, intercept)) is not None:
        return known
    likelihood, columns = likelihood_of(sample.with_terms([], intercept)), np.arange(int(intercept))
    free, start = likelihood.layout.parameters(columns), None
    if extras is not None:
        start = np.append(likelihood.start(free)[: -len(extras)], extras)
        free = likelihood.layout.coefficients(columns)
    minimum = newton(likelihood, free, start, exists=True)
    assert minimum is not None
    return minimum.loss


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
    rises, _ = refits_of(fitted.sample, fit).least([Constraint.of(roots, -values)])
    return judge(fitted, rises[0], df)
