"""Each coefficient with its standard error, test and interval."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from kaiki.analysis.covariance import CovarianceKind
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.profile import profile
from kaiki.design.coding import Design
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.formula.names import match
from kaiki.numerics.arrays import Floats, Mask
from kaiki.numerics.tails import critical_value, two_sided_p
from kaiki.options import InferenceOptions, Interval
from kaiki.text import Text

Status = Literal["estimated", "aliased", "separated"]


@dataclass(frozen=True)
class Coefficient:
    name: str
    status: Status
    estimate: float | None
    std_error: float | None
    statistic: float | None  # t or z; with profile intervals, the signed root of the LR statistic
    p_value: float | None
    conf_low: float | None
    conf_high: float | None


@dataclass(frozen=True)
class LinearCoefficient(Coefficient):
    standardized: float | None


@dataclass(frozen=True)
class LogisticCoefficient(Coefficient):
    odds_ratio: float | None  # for an increase of `per`
    odds_ratio_low: float | None
    odds_ratio_high: float | None
    per: float
    limit: Literal["+inf", "-inf"] | None  # where a separated coefficient goes, if that is settled


@dataclass(frozen=True)
class Inference:
    """How the tests and intervals were made."""

    alpha: float
    critical_value: float | None
    df: int | None  # of the t distribution; None for the normal
    se: CovarianceKind
    ci: Interval
    firth: bool
    cluster: str | None
    clusters: int | None


def inference(fitted: Fitted) -> Inference:
    covariance, alpha, model = fitted.covariance, fitted.options.alpha, fitted.sample.options
    return Inference(
        alpha,
        None if covariance.root is None else critical_value(alpha, covariance.df),
        covariance.df,
        covariance.kind,
        fitted.interval,
        model.firth,
        model.cluster,
        covariance.clusters,
    )


def coefficients(fitted: Fitted) -> list[LinearCoefficient] | list[LogisticCoefficient]:
    design, fit, covariance = fitted.sample.design, fitted.fit, fitted.covariance
    status: list[Status] = ["estimated"] * design.width
    finite = np.zeros(design.width, bool)
    finite[fit.columns] = True
    if fit.separation:
        separated = np.count_nonzero(design.support(fit.separation.undetermined), axis=0) > 0
        finite &= ~separated
        status = ["separated" if each else "estimated" for each in separated]
    for column in fit.aliased:
        status[column] = "aliased"

    figures = np.full((6, design.width), np.nan)
    estimate, error, statistic, p_value, low, high = figures
    estimate[finite] = fit.estimates[finite]
    if covariance.root is not None:
        error[finite] = _errors(design, covariance.root)[finite]
        if covariance.kind != "classical":
            error[error <= _errors(design, fitted.noise_root)] = 0
        critical = critical_value(fitted.options.alpha, covariance.df)
        if fitted.interval == "profile":
            statistic[finite], low[finite], high[finite] = profile(fitted, finite, critical)
        else:
            usable = np.where(error > 0, error, np.nan)
            statistic[:] = estimate / usable
            low[:], high[:] = estimate - critical * usable, estimate + critical * usable
        p_value[:] = two_sided_p(statistic, covariance.df)

    shown = design.columns
    common = [(design.names[column], status[column]) for column in shown.tolist()]
    if not fitted.is_logistic:
        rows = _nullable(np.vstack([figures, estimate * _standardizers(fitted)])[:, shown].T)
        return [LinearCoefficient(*head, *row) for head, row in zip(common, rows, strict=True)]
    per = units(fitted.sample, fitted.options)
    with np.errstate(over="ignore"):
        ratios = np.exp(per * np.array([estimate, low, high]))
    ratios[1:] = np.sort(ratios[1:], axis=0)  # a negative unit swaps the limits
    rows = _nullable(np.vstack([figures, ratios, per])[:, shown].T)
    limits = _limits(fitted, ~finite)
    for row, column in zip(rows, shown.tolist(), strict=True):
        row.append(limits.get(column))
    return [LogisticCoefficient(*head, *row) for head, row in zip(common, rows, strict=True)]


def _errors(design: Design, root: Floats) -> Floats:
    own = design.unshift(root.T)
    return np.asarray(np.sqrt(np.einsum("kj,kj->j", own, own)))


def _nullable(rows: Floats) -> list[list[Any]]:
    return [[value if math.isfinite(value) else None for value in row] for row in rows.tolist()]


def _standardizers(fitted: Fitted) -> Floats:
    """sd(column) / sd(outcome). Below a root's first row, the constant has been taken out."""
    sample = fitted.sample
    below = sample.root.upper[1:]
    explained = np.sum((below @ fitted.fit.coefficients) ** 2)
    squares = np.append(np.einsum("ij,ij->j", below, below), explained + fitted.fit.deviance)
    if fitted.constant is None:  # then the residuals have a mean of their own
        mean = sample.totals[1] / sample.totals[0]
        squares[-1] = sample.blocks.total(
            lambda block: float(block.weigh((block.outcome - mean) ** 2).sum())
        )
    squares[0] = np.nan
    return np.asarray(np.sqrt(squares[:-1] / (squares[-1] if squares[-1] > 0 else np.nan)))


def units(sample: Sample, options: InferenceOptions) -> Floats:
    """The increase that each column's odds ratio is for."""
    result = np.ones(sample.design.width)
    terms = sample.design.terms if options.per else ()
    numeric = {term.name: term.start for term in terms if term.is_numeric}
    for typed, unit in options.per.items():
        if (name := match(typed, numeric)) is None:
            message = Text(
                "--per names “{name}”, which is not one of the formula's numeric terms: {names}.",
                name=typed,
                names=list(numeric) or "—",
            )
            raise KaikiError("bad_option", message)
        result[numeric[name]] = unit
    return result


def _limits(fitted: Fitted, unestimated: Mask) -> dict[int, Literal["+inf", "-inf"]]:
    """A coefficient's sign is settled if every separating direction that moves it agrees."""
    if not fitted.fit.separation:
        return {}
    directions = fitted.sample.design.support(fitted.directions)
    rises, falls = directions.max(axis=0) > 0, directions.min(axis=0) < 0
    settled = np.flatnonzero(unestimated & (rises != falls)).tolist()
    return {column: "+inf" if rises[column] else "-inf" for column in settled}
