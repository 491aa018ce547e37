"""Each check of a model's assumptions as one sentence, with what to do where it fails."""

from collections.abc import Callable

from msgspec import Struct

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.assumptions import LARGE_DISPERSION
from kaiki.analysis.diagnostics.diagnostics import FEW_EVENTS
from kaiki.document import number, p_phrase
from kaiki.families import for_counts
from kaiki.formula.grammar import quote
from kaiki.report.families import wording_of
from kaiki.report.words import some
from kaiki.text import Text


class CheckResult(Struct, frozen=True):
    code: str
    passed: bool
    message: Text


def checks(analysis: Analysis) -> list[CheckResult]:
    """Those that apply to this model."""
    concerns = analysis.diagnostics.concerns
    said = ((code, say(analysis, code in concerns)) for code, say in _SENTENCES.items())
    return [CheckResult(code, code not in concerns, message) for code, message in said if message]


def _calibration(analysis: Analysis, failed: bool) -> Text | None:
    if (test := analysis.hosmer_lemeshow) is None:
        return None
    if failed:
        return Text(
            "The predicted probabilities are off from the observed shares (Hosmer-Lemeshow test, "
            "{p}). Look for a missing term, an interaction or a curved relation.",
            p=p_phrase(test.p_value),
        )
    return Text(
        "No gap that matters was found between predicted probabilities and observed shares."
    )


def _linearity(analysis: Analysis, failed: bool) -> Text | None:
    curves = analysis.diagnostics.linearity
    if not failed:
        return Text("No clear curve was found in any numeric predictor.") if curves else None
    names = [each.name for each in sorted(curves, key=lambda c: -c.statistic) if each.concern]
    first = quote(names[0]) if names[0] in analysis.fitted.sample.design.inputs else names[0]
    return wording_of(analysis.fitted.family).curvature(some(names), first)


def _dispersion(analysis: Analysis, failed: bool) -> Text | None:
    if (found := analysis.diagnostics.overdispersion) is None:
        return None
    if failed:
        return wording_of(analysis.fitted.family).overdispersion(number(found.ratio))
    if analysis.inference.se != "classical":
        return Text("The robust standard errors allow for overdispersion.")
    return Text("No clear overdispersion was found (ratio {ratio}).", ratio=number(found.ratio))


def _counts(analysis: Analysis, failed: bool) -> Text | None:
    if (ratio := analysis.diagnostics.count_dispersion) is None:
        return None
    return Text(
        "“{name}” looks like a count: whole numbers from 0, skewed to the right. A straight line "
        "can predict below 0, and takes the spread to be even. Try --family {family}.",
        name=analysis.fitted.sample.outcome.name,
        family=for_counts(overdispersed=ratio > LARGE_DISPERSION),
    )


def _variance(analysis: Analysis, failed: bool) -> Text | None:
    if (test := analysis.diagnostics.breusch_pagan) is None:
        return None
    if failed:
        return Text(
            "The spread of the residuals changes with the predictors (Breusch-Pagan test, {p}), "
            "so the standard errors may mislead. Use --se hc3.",
            p=p_phrase(test.p_value),
        )
    if analysis.inference.se != "classical":
        return Text("The robust standard errors allow for an unequal spread of the residuals.")
    return Text(
        "No change that matters was found in the spread of the residuals (Breusch-Pagan test, "
        "{p}).",
        p=p_phrase(test.p_value),
    )


def _autocorrelation(analysis: Analysis, failed: bool) -> Text | None:
    options, statistic = analysis.fitted.sample.options, analysis.diagnostics.durbin_watson
    if statistic is None or options.counts or options.cluster:
        return None
    if failed:
        return Text(
            "The residuals of neighbouring rows are related (Durbin-Watson {value}). If the rows "
            "are in time order or in groups, the standard errors may mislead: add a term for "
            "time or group, or use --cluster.",
            value=number(statistic),
        )
    return Text(
        "No clear relation was found between the residuals of neighbouring rows (Durbin-Watson "
        "{value}).",
        value=number(statistic),
    )


def _influence(analysis: Analysis, failed: bool) -> Text | None:
    if not (rows := analysis.diagnostics.influential):
        return None
    distance = number(rows[0].cooks_distance)
    if failed:
        return Text(
            "Data row {rows} alone moves the estimates a long way (Cook's distance up to "
            "{distance}). Check its values, and compare with a fit without it.",
            rows=[each.row for each in rows if each.concern],
            distance=distance,
        )
    return Text(
        "No single row moves the estimates far (Cook's distance up to {distance}).",
        distance=distance,
    )


def _collinearity(analysis: Analysis, failed: bool) -> Text | None:
    factors = analysis.diagnostics.vif
    if not failed:
        sentence = Text("No strong multicollinearity was found between different predictors.")
        return sentence if len(factors) > 1 and analysis.fitted.sample.design.intercept else None
    high = [each for each in factors if each.concern]
    return Text(
        "The other predictors nearly determine {names} (VIF up to {value}), so those "
        "coefficients are unstable. Drop or combine some of them.",
        names=some([each.name for each in high]),
        value=number(max(each.gvif or 0 for each in high)),
    )


def _events(analysis: Analysis, failed: bool) -> Text | None:
    if (events := analysis.diagnostics.events_per_coefficient) is None:
        return None
    figures = {"events": number(events, 3), "enough": FEW_EVENTS}
    if not failed:
        return Text("The rarer outcome has {events} cases for each coefficient.", **figures)
    if analysis.inference.firth:
        return Text(
            "The rarer outcome has only {events} cases for each coefficient ({enough} is the "
            "usual guide), so the estimates are imprecise. Use fewer terms or more rows.",
            **figures,
        )
    return Text(
        "The rarer outcome has only {events} cases for each coefficient ({enough} is the usual "
        "guide), so the estimates may be exaggerated. Use fewer terms, or --firth.",
        **figures,
    )


def _normality(analysis: Analysis, failed: bool) -> Text | None:
    if (shape := analysis.diagnostics.normality) is None:
        return None
    figures = {"skewness": number(shape.skewness, 3), "kurtosis": number(shape.excess_kurtosis, 3)}
    if failed and "count_outcome" in analysis.diagnostics.concerns:
        return Text(
            "The residuals are far from normal (skewness {skewness}, excess kurtosis {kurtosis}), "
            "so prediction intervals may mislead. A model for counts would suit better.",
            **figures,
        )
    if failed:
        return Text(
            "The residuals are far from normal (skewness {skewness}, excess kurtosis {kurtosis}), "
            "so prediction intervals may mislead. Look for outliers, or try the logarithm of the "
            "outcome.",
            **figures,
        )
    return Text(
        "No large departure from normal residuals was found (skewness {skewness}, excess "
        "kurtosis {kurtosis}).",
        **figures,
    )


_SENTENCES: dict[str, Callable[[Analysis, bool], Text | None]] = {
    "count_outcome": _counts,
    "poor_calibration": _calibration,
    "nonlinear": _linearity,
    "overdispersion": _dispersion,
    "unequal_variance": _variance,
    "autocorrelation": _autocorrelation,
    "influential_row": _influence,
    "collinearity": _collinearity,
    "few_events": _events,
    "non_normal": _normality,
}
