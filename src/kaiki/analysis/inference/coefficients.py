"""Each coefficient with its standard error, test and interval."""

from typing import Any

import numpy as np
from msgspec import Struct

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.covariance import CovarianceKind
from kaiki.analysis.inference.profile import profile
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.families.records import Coefficient, Limit, RatioCoefficient, Status
from kaiki.formula.names import match
from kaiki.numerics.arrays import Floats, Mask
from kaiki.numerics.factorise import squares
from kaiki.numerics.tails import critical_value, two_sided_p
from kaiki.options import InferenceOptions, Interval
from kaiki.text import Text


class Inference(Struct, frozen=True):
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


def coefficients(fitted: Fitted) -> list[Coefficient]:
    design, fit = fitted.sample.design, fitted.fit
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
    if fitted.std_errors is not None:
        error[finite] = fitted.std_errors[finite]
        critical = critical_value(fitted.options.alpha, fitted.df)
        usable = np.where(error > 0, error, np.nan)
        statistic[:] = estimate / usable
        low[:], high[:] = estimate - critical * usable, estimate + critical * usable
        if fitted.interval == "profile":
            roots, low[finite], high[finite] = profile(fitted, finite, critical)
            # So near 0 the two tests agree, and the root of a rise in deviance is mere rounding.
            statistic[finite] = np.where(abs(statistic[finite]) < 1e-6, statistic[finite], roots)
        p_value[:] = two_sided_p(statistic, fitted.df)

    record, shown = fitted.family.coefficient, design.columns.tolist()
    if issubclass(record, RatioCoefficient):
        per, limits = units(fitted.sample, fitted.options), _limits(fitted, ~finite)
        with np.errstate(over="ignore"):
            ratios = np.exp(per * np.array([estimate, low, high]))
        ratios[1:] = np.sort(ratios[1:], axis=0)  # a negative unit swaps the limits
        rows = nullable(np.vstack([figures, ratios, per]).T)
        rows = [[*row, limits.get(column)] for column, row in enumerate(rows)]
    else:
        rows = nullable(np.vstack([figures, estimate * _standardizers(fitted)]).T)
    return [record(design.names[at], status[at], *rows[at]) for at in shown]


def nullable(rows: Floats) -> list[list[Any]]:
    return list(np.where(np.isfinite(rows), rows, None).tolist())  # type: ignore[call-overload]


def _standardizers(fitted: Fitted) -> Floats:
    """sd(column) / sd(outcome)."""
    sample = fitted.sample
    gram, cross, outcome_squares = sample.moments
    sums, sizes = np.append(gram.sums, cross[0]), np.append(gram.diagonal, outcome_squares)
    means = sums / sums[0]
    centred = sizes - sums * means
    if not (centred > 1e-3 * sizes)[1:].all():  # the means took too many digits with them
        centred[:-1] = squares(sample.root.upper[1:])  # below the first row, they are taken out
        mean = means[-1]
        centred[-1] = sample.blocks.total(
            lambda block: float(block.weigh((block.net_outcome - mean) ** 2).sum())
        )
    centred[0] = np.nan
    return np.asarray(np.sqrt(centred[:-1] / (centred[-1] if centred[-1] > 0 else np.nan)))


def units(sample: Sample, options: InferenceOptions) -> Floats:
    """The increase that each column's ratio is for."""
    result = np.ones(sample.design.width)
    percent = [name for name, limits in sample.ranges.items() if limits.is_percent]
    terms = sample.design.terms if options.per or percent else ()
    numeric = {term.name: term.start for term in terms if term.is_numeric}
    for term in terms:
        if term.is_numeric:  # a point of each percentage that it multiplies
            n_percent = sum(each.is_plain and each.inputs[0] in percent for each in term.variables)
            result[term.start] = 0.01**n_percent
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


def _limits(fitted: Fitted, unestimated: Mask) -> dict[int, Limit]:
    """A coefficient's sign is settled if every separating direction that moves it agrees."""
    if not fitted.fit.separation:
        return {}
    directions = fitted.sample.design.support(fitted.directions)
    rises, falls = directions.max(axis=0) > 0, directions.min(axis=0) < 0
    settled = np.flatnonzero(unestimated & (rises != falls)).tolist()
    return {column: "+inf" if rises[column] else "-inf" for column in settled}
