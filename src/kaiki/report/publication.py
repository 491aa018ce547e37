"""The Document for each kind of file: a page to read, a paper's parts, or a workbook."""

from typing import Any

from msgspec.structs import replace

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.points import only_predictor
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.comparison import Comparison
from kaiki.analysis.overview import Overview, overview
from kaiki.analysis.prediction.prediction import Estimates
from kaiki.document import Block, Document, Paragraph, Section, Table
from kaiki.report.calculator import calculator
from kaiki.report.charts import charts
from kaiki.report.documents import comparison_document, fit_document, overview_document
from kaiki.report.families import wording_of
from kaiki.report.findings import (
    AFTER_SELECTION,
    data_findings,
    failed_checks,
    fit_findings,
    untestable,
)
from kaiki.report.paper.methods import methods
from kaiki.report.paper.table import journal_table
from kaiki.report.sections.coefficients import asked_tables, coefficient_table, effects_table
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
from kaiki.report.working import explain_comparison, explain_fit, explain_selection
from kaiki.text import Text

Result = Analysis | tuple[Comparison, Fitted] | tuple[Overview[Any, Any], Estimates]
"""A fit or a selection; a comparison with its larger model; or a loaded model."""

_CANDIDATES = 300
_WORKING = Text("The working")
_SELECTION = Text("Variable selection")
_CHECKS = Text("Checks of the assumptions")


def publication(result: Result, ending: str, explain: bool = False) -> Document:
    """A page always has the working, folded. Other files have it with `explain`."""
    is_page = ending == ".html"
    working: list[Block] = []
    match result:
        case Analysis():
            if layout := {".html": _page, ".docx": _paper, ".xlsx": _workbook}.get(ending):
                document = Document(_title(result), layout(result))
            else:
                document = fit_document(result, full=True)
            if is_page or explain:
                working = [*explain_selection(result), *explain_fit(result)]
        case (Comparison() as comparison, Fitted() as larger):
            document = comparison_document(comparison, Analysis(larger))
            if is_page or explain:
                working = explain_comparison(comparison, larger)
        case (Overview() as results, Estimates() as estimates):
            document = overview_document(results, [AFTER_SELECTION] * results.selected, full=True)
            document = replace(document, blocks=[*document.blocks, *_calculator(estimates)])
    folded = [replace(each, folded=True) if isinstance(each, Section) else each for each in working]
    return replace(document, blocks=[*document.blocks, *_section(_WORKING, folded)])


def _title(analysis: Analysis) -> Text:
    outcome = analysis.fitted.sample.outcome
    return Text("{model}: {outcome}", model=wording_of(outcome).title, outcome=outcome.name)


def _page(analysis: Analysis) -> list[Block]:
    results, fitted = overview(analysis), analysis.fitted
    drawn = charts(analysis, _kinds(analysis))

    def figures(*kinds: str) -> list[Block]:
        return [drawn[kind] for kind in kinds if kind in drawn]

    conclusions = [*verdicts(analysis, NAMES), *_findings(analysis)]
    estimates = [*equation(results, NAMES), coefficient_table(results), *asked_tables(analysis)]
    details = _section(Text("All the figures of fit"), _fit_tables(analysis), folded=True)
    fit = [measures_row(results), *figures("probability", "roc", "calibration"), *details]
    checks = _section(Text("Each check and its figures"), diagnostic_blocks(analysis), folded=True)
    return [
        model_facts(results, NAMES),
        *_section(Text("Conclusions"), [*conclusions, *figures("forest", "scatter", "t")]),
        *_section(_SELECTION, [*_selection(analysis), *figures("selection")]),
        *_section(Text("Estimates and tests"), [*estimates, *_tests(analysis)]),
        *_calculator(analysis.estimates),
        *_section(Text("How well the model fits"), [*fit, *validation_blocks(analysis)]),
        *_section(_CHECKS, [*figures("residuals", "qq", "influence"), *checks]),
        *_section(Text("Methods"), [methods(analysis, fitted.options.crude)]),
    ]


def _paper(analysis: Analysis) -> list[Block]:
    drawn = charts(analysis, [kind for kind in _kinds(analysis) if kind not in ("t", "influence")])
    tables = [journal_table(analysis), *effects_table(analysis), *validation_blocks(analysis)]
    lead = Paragraph(Text("These notes are for the authors, and are not part of the paper."))
    notes = _findings(analysis)
    return [
        *_section(Text("Statistical methods"), [methods(analysis, crude=True)]),
        *_section(Text("Results"), [t for t in tables if not isinstance(t, Table) or t.rows]),
        *_section(Text("Figures"), list(drawn.values())),
        *_section(Text("Before you submit"), notes and [lead, *notes]),
    ]


def _workbook(analysis: Analysis) -> list[Block]:
    results, table = overview(analysis), journal_table(analysis, separate=True)
    return [
        Section(
            Text("Summary"),
            [
                model_facts(results, ALL),
                *verdicts(analysis, NAMES),
                *_findings(analysis),
                methods(analysis, crude=True),
            ],
        ),
        Section(Text("Coefficients"), [coefficient_table(results), *asked_tables(analysis)]),
        *_section(Text("Table for a paper"), [table] if table.rows else []),
        *_section(Text("Tests"), _tests(analysis)),
        *_section(Text("Goodness of fit"), [*_fit_tables(analysis), *validation_blocks(analysis)]),
        *_section(_SELECTION, _selection(analysis, ALL)),
        *_section(_CHECKS, diagnostic_blocks(analysis)),
    ]


def _kinds(analysis: Analysis) -> list[str]:
    """The charts worth their room. The others are a call to `plot` away."""
    is_single = only_predictor(analysis.fitted.sample.design) is not None
    searched = ["selection"] if analysis.selection and analysis.selection.steps else []
    return [*wording_of(analysis.fitted.family).page_charts(is_single), *searched]


def _section(title: Text, blocks: list[Block], folded: bool = False) -> list[Block]:
    return [Section(title, blocks, folded)] if blocks else []


def _findings(analysis: Analysis) -> list[Block]:
    found = [*fit_findings(analysis), *failed_checks(analysis), *untestable(analysis)]
    return notices([*found, *data_findings(analysis.fitted)])


def _calculator(estimates: Estimates) -> list[Block]:
    form = calculator(estimates)
    return _section(Text("Try a prediction"), [form] if form else [])


def _selection(analysis: Analysis, budget: int = _CANDIDATES) -> list[Block]:
    if (selection := analysis.selection) is None:
        return []
    table = search_table(selection, analysis.fitted.family.has_dispersion, budget)
    folded = _section(Text("The models compared"), table, folded=True)
    return [selection_facts(selection, budget), *folded]


def _tests(analysis: Analysis) -> list[Block]:
    blocks: list[Block] = [term_table(analysis, None)] if analysis.term_tests else []
    return [*blocks, anova_table(analysis.anova, analysis.summary)] if analysis.anova else blocks


def _fit_tables(analysis: Analysis) -> list[Block]:
    alpha = analysis.inference.alpha
    blocks: list[Block] = [measures_table(overview(analysis))]
    if analysis.hosmer_lemeshow:
        blocks.append(hosmer_lemeshow_table(analysis.hosmer_lemeshow, alpha, brief=False))
    if analysis.classification:
        blocks += classification_blocks(analysis.classification)
    return blocks
