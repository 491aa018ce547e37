"""The tables with a row for each coefficient."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.inference.coefficients import Inference
from kaiki.analysis.overview import Overview
from kaiki.design.coding import INTERCEPT
from kaiki.document import Cell, Span, Table, Words, interval, number, p_value
from kaiki.families.records import Coefficient, RatioCoefficient
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.families.wording import RatioWords
from kaiki.text import Text

if TYPE_CHECKING:
    from kaiki.analysis.inference.marginal_effects import MarginalEffect

_LEVELS_SHOWN = 5
_R = TypeVar("_R", bound="Coefficient | MarginalEffect")


def coefficient_table(overview: Overview[Any, Any], most: int | None = None) -> Table:
    """With `most`, the short form: at most that many rows, and one interval in each."""
    table = _table(
        overview.coefficients, overview.inference, wording_of(overview.outcome).ratio, most
    )
    footnotes = [*_critical_value(overview.inference), *table.footnotes]
    return replace(table, caption=Text("Coefficients"), footnotes=footnotes)


def asked_tables(analysis: Analysis, most: int | None = None) -> list[Table]:
    """Those of --crude and --margins."""
    return [*_crude_table(analysis, most), *effects_table(analysis, most)]


def _crude_table(analysis: Analysis, most: int | None) -> list[Table]:
    if not analysis.fitted.options.crude:
        return []
    caption = Text("Crude coefficients: each term alone, on the same rows")
    table = _table(
        analysis.crude, analysis.inference, wording_of(analysis.fitted.family).ratio, most
    )
    footnotes = [*table.footnotes, *words.crude_powers(analysis.fitted.sample.design.terms)]
    return [replace(table, caption=caption, footnotes=footnotes)]


def effects_table(analysis: Analysis, most: int | None = None) -> list[Table]:
    if not analysis.fitted.options.margins:
        return []
    inference = analysis.inference
    shown, footnotes = _bounded(analysis.marginal_effects, most)
    statistic = Text("z") if inference.df is None else Text("t")
    header = [words.TERM, Text("Effect"), words.STD_ERROR, statistic, words.P_VALUE]
    rows: list[list[Cell]] = [
        [row.name, number(row.estimate), *_test(row), interval(row.conf_low, row.conf_high)]
        for row in shown
    ]
    meaning = Text(
        "The average change in the prediction for each unit of a number, or on moving from the "
        "reference level."
    )
    header.append(words.interval_heading(inference.alpha))
    return [Table(header, rows, Text("Average marginal effects"), [meaning, *footnotes])]


def _table(
    every: Sequence[Any], inference: Inference, ratio: RatioWords | None, most: int | None
) -> Table:
    shown, footnotes = _bounded(every, most)
    has_interval, standardized = most is None or not ratio, most is None and not ratio
    header: list[Words] = [words.TERM, Text("Estimate") if ratio else words.ESTIMATE]
    header += [words.STD_ERROR, words.statistic_heading(inference), words.P_VALUE]
    spans = []
    if has_interval:
        header.append(words.interval_heading(inference.alpha))
    if ratio:
        spans = [Span(words.ESTIMATE, 1, len(header) - 1), Span(ratio.heading, len(header), 2)]
        header += [Text("Estimate"), words.interval_heading(inference.alpha)]
    if standardized:
        header.append(Text("Standardised"))

    def cells(row: Any) -> list[Cell]:
        figures = [words.coefficient_name(row.name), _estimate(row), *_test(row)]
        if has_interval:
            figures.append(interval(row.conf_low, row.conf_high))
        if row.name != INTERCEPT and ratio:
            figures += _ratios(row)
        if row.name != INTERCEPT and standardized:
            figures.append(number(row.standardized))
        return figures

    footnotes = [*_footnotes(shown, inference, ratio), *footnotes]
    return Table(header, list(map(cells, shown)), "", footnotes, spans)


def _test(row: Coefficient | MarginalEffect) -> list[Cell]:
    return [number(row.std_error), number(row.statistic), p_value(row.p_value)]


def _estimate(row: Any) -> Cell:
    if row.status == "separated":
        return number(float(row.limit)) if row.limit else "±∞"
    return Text("aliased") if row.status == "aliased" else number(row.estimate)


def _ratios(row: Any) -> list[Cell]:
    """Taken from the logarithms, so that a ratio too large for a float is ∞ and not missing."""

    def ratio(logarithm: float) -> float:
        return math.exp(logarithm * row.per) if logarithm * row.per < 709 else math.inf

    estimate = float(row.limit) if row.limit else row.estimate
    limits = sorted(ratio(each) for each in (row.conf_low, row.conf_high) if each is not None)
    return [
        number(None if estimate is None else ratio(estimate)),
        interval(limits[0], limits[1]) if len(limits) == 2 else interval(*row.ratios[1:]),
    ]


def _critical_value(inference: Inference) -> list[Text]:
    if inference.critical_value is None:
        return []
    figures = {"level": words.level(inference.alpha), "value": number(inference.critical_value)}
    if inference.df is None:
        return [Text("The critical value of |z| at the {level} level is {value}.", **figures)]
    return [
        Text(
            "The critical value of |t| at the {level} level is {value} (df = {df:,}).",
            df=inference.df,
            **figures,
        )
    ]


def _footnotes(rows: Sequence[Any], inference: Inference, ratio: RatioWords | None) -> list[Text]:
    notes = []
    if inference.ci == "profile" and inference.firth:
        notes.append(
            Text(
                "Intervals are by penalised profile likelihood. Each p-value is from the matching "
                "penalised likelihood-ratio test, whose signed root is shown."
            )
        )
    elif inference.ci == "profile":
        notes.append(
            Text(
                "Intervals are by profile likelihood. Each p-value is from the matching "
                "likelihood-ratio test, whose signed root is shown."
            )
        )
    elif ratio:
        notes.append(Text("These p-values and intervals are Wald's."))
    if ratio:
        notes += [words.per_unit(ratio.name, row) for row in rows if row.unit != 1]
    if ratio and (faint := [row.name for row in rows if _rounds_to_one(row, inference.alpha)]):
        advice = Text(
            "The {ratio} of {name} rounds to 1 because its unit is small. --per gives it for a "
            "larger increase.",
            ratio=ratio.name,
            name=words.some(faint, 3),
        )
        notes.append(advice)
    if any(row.status == "separated" for row in rows):
        notes.append(Text("∞ marks a coefficient that separation leaves with no finite estimate."))
    return notes


def _rounds_to_one(row: RatioCoefficient, alpha: float) -> bool:
    significant = row.p_value is not None and row.p_value < alpha and row.name != INTERCEPT
    ratio = row.ratios[0]
    return significant and ratio is not None and abs(ratio - 1) < 5e-4


def _bounded(rows: Sequence[_R], most: int | None) -> tuple[Sequence[_R], list[Text]]:
    """A category's later levels give way first, so that they do not push out the other terms."""
    if most is None or len(rows) <= most:
        return rows, []
    seen: Counter[str] = Counter()
    shown = []
    for row in rows:
        variable = row.name.partition("[")[0]
        seen[variable] += 1
        if seen[variable] <= _LEVELS_SHOWN:
            shown.append(row)
    shown = shown[:most]
    return shown, words.not_shown(len(rows) - len(shown))
