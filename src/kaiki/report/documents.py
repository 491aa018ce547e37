"""Each result as a Document for the terminal and Markdown: the answer first, then what to heed.

What a plain fit does not show is imported where it is needed, to keep start-up short.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.overview import Overview, overview
from kaiki.design.coding import INTERCEPT
from kaiki.document import Block, Document, Facts, Section, count
from kaiki.findings import Finding
from kaiki.report.families import wording_of
from kaiki.report.findings import (
    comparison_findings,
    data_findings,
    failed_checks,
    fit_findings,
    untestable,
)
from kaiki.report.sections.coefficients import asked_tables, coefficient_table
from kaiki.report.sections.diagnostics import diagnostic_blocks, notices
from kaiki.report.sections.model import equation, model_facts
from kaiki.report.sections.quality import (
    classification_blocks,
    hosmer_lemeshow_table,
    measures_row,
    measures_table,
)
from kaiki.report.sections.selection import search_table, selection_facts, validation_blocks
from kaiki.report.sections.significance import anova_table, term_table, verdicts
from kaiki.report.words import ALL, NAMES
from kaiki.text import Text

if TYPE_CHECKING:
    from kaiki.analysis.inference.comparison import Comparison
    from kaiki.analysis.prediction.equation import Equation
    from kaiki.analysis.prediction.prediction import Estimates
    from kaiki.data import Description
    from kaiki.report.sections.predictions import Piece, Tally

# What the short form has room for.
_ROWS = 40
_CANDIDATES = 40
_PREDICTIONS = 20


def fit_document(analysis: Analysis, full: bool) -> Document:
    blocks = _fit_blocks(analysis, full)
    if (selection := analysis.selection) is None:
        return Document(_title(overview(analysis)), blocks)
    has_dispersion = analysis.fitted.family.has_dispersion
    return Document(
        Text("Variable selection"),
        [
            selection_facts(selection, ALL if full else _ROWS),
            *search_table(selection, has_dispersion, ALL if full else _CANDIDATES),
            Section(Text("The chosen model"), blocks),
        ],
    )


def overview_document(
    results: Overview[Any, Any], findings: Iterable[Finding], full: bool
) -> Document:
    """All of a loaded model, and a glance at a fitted one."""
    return Document(
        _title(results),
        [*_answer(results, full), _measures(results, full), *notices(findings)],
    )


def comparison_document(comparison: Comparison, larger: Analysis) -> Document:
    from kaiki.report.sections.comparison import comparison_blocks

    blocks = [*comparison_blocks(comparison, larger.fitted), *notices(comparison_findings(larger))]
    return Document(Text("Comparison of two models"), blocks)


def prediction_document(
    predictor: Estimates | Equation,
    pieces: Sequence[Piece],
    tally: Tally,
    findings: Iterable[Finding],
    full: bool,
) -> Document:
    from kaiki.report.sections.predictions import prediction_blocks

    blocks = prediction_blocks(predictor, pieces, tally, None if full else _PREDICTIONS)
    return Document(Text("Predictions"), [*blocks, *notices(findings)])


def columns_document(found: Description, full: bool) -> Document:
    from kaiki.report.sections.columns import column_findings, columns_table

    columns = found.columns
    facts = Facts([(Text("Rows"), count(found.n_rows)), (Text("Columns"), count(len(columns)))])
    remarks = notices([*found.findings, *column_findings(columns)])
    return Document(
        Text("How the columns were read"), [facts, columns_table(columns, full), *remarks]
    )


def _fit_blocks(analysis: Analysis, full: bool) -> list[Block]:
    results, options = overview(analysis), analysis.fitted.options
    most = None if full else _ROWS
    blocks = [*_answer(results, full), *verdicts(analysis, ALL if full else NAMES)]
    blocks += notices(fit_findings(analysis))  # these bear on how the answer is read
    blocks += [*asked_tables(analysis, most), _measures(results, full)]
    if analysis.anova:
        blocks.append(anova_table(analysis.anova, analysis.summary))
    in_anova = (
        analysis.anova and len(analysis.term_tests) == 1 and analysis.fitted.sample.design.intercept
    )
    if any(test.statistic is not None for test in analysis.term_tests) and (full or not in_anova):
        blocks.append(term_table(analysis, most))
    if analysis.hosmer_lemeshow:
        blocks.append(hosmer_lemeshow_table(analysis.hosmer_lemeshow, options.alpha, not full))
    if analysis.classification and (full or options.cutoff):
        blocks += classification_blocks(analysis.classification)
    blocks += validation_blocks(analysis, most)
    others = notices([*untestable(analysis), *data_findings(analysis.fitted)])
    if full:
        checks = Section(Text("Checks of the assumptions"), diagnostic_blocks(analysis))
        return [*blocks, *others, checks]
    return [*blocks, *notices(failed_checks(analysis)), *others]


def _title(results: Overview[Any, Any]) -> Text:
    slopes = sum(row.name != INTERCEPT for row in results.coefficients)
    return wording_of(results.outcome).heading(slopes)


def _answer(results: Overview[Any, Any], full: bool) -> list[Block]:
    return [
        model_facts(results, ALL if full else NAMES),
        *equation(results, _ROWS if full else NAMES),
        coefficient_table(results, None if full else _ROWS),
    ]


def _measures(results: Overview[Any, Any], full: bool) -> Block:
    return measures_table(results) if full else measures_row(results)
