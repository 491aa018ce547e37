"""The table of crude and adjusted estimates, as journals print it."""

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.inference.tabulation import Entry, Size, Tabulated, tabulate
from kaiki.document import (
    Cell,
    Number,
    Row,
    Span,
    Table,
    Words,
    count,
    number,
    percent,
)
from kaiki.families.records import Coefficient
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.paper.effects import effect, labelled, paper_p
from kaiki.report.paper.methods import interval_method
from kaiki.text import Sentences, Text

_MOST_TERMS = 100


def journal_table(analysis: Analysis, *, separate: bool = False) -> Table:
    """With `separate`, the events and the cases have a cell each, as a spreadsheet wants them."""
    layout = _TableBuilder(analysis, separate)
    whole, terms = tabulate(analysis, _MOST_TERMS, layout.crude)
    rows = [row for term in terms for row in layout.rows(term)]
    if analysis.fitted.sample.design.intercept and not layout.has_ratios:
        constant = analysis.coefficients[0]
        entry = Entry("", None, None, constant)
        rows.append(Row(layout.cells(Text("(Intercept)"), entry, ("", paper_p(constant.p_value)))))
    return Table(
        layout.header, rows, _caption(analysis, whole), _notes(analysis, layout.crude), layout.spans
    )


class _TableBuilder:
    def __init__(self, analysis: Analysis, separate: bool) -> None:
        fitted = analysis.fitted
        crude = len(fitted.sample.design.terms) > 1
        wording = wording_of(fitted.family)
        self.crude, self.separate = crude, separate or wording.events == "total"
        self.has_events, self.has_ratios = bool(wording.events), bool(wording.ratio)
        self.sizes: list[Words] = ["n"]
        if self.has_events:
            self.sizes = [Text("Events"), "n"] if self.separate else [Text("Events/n (%)")]
        estimate = wording.ratio.heading if wording.ratio else words.ESTIMATE
        group = [estimate, words.interval_heading(fitted.options.alpha), words.P_VALUE]
        self.header = [Text("Variable"), *self.sizes, *group * (1 + crude)]
        start = 1 + len(self.sizes)
        self.spans = [Span(Text("Crude"), start, 3), Span(Text("Adjusted"), start + 3, 3)] * crude

    def rows(self, found: Tabulated) -> list[Row]:
        """A term of one number has one row. Any other heads its levels, and carries their p."""
        name = " × ".join(each.name for each in found.term.variables)
        first, tests = found.entries[0], (paper_p(found.crude_p), paper_p(found.adjusted_p))
        if not first.label and found.term.is_numeric:
            return [Row(self.cells(labelled(name, first.adjusted), first, tests))]
        heading = self.join([name, *self.size(None)], ["", "", tests[0]], ["", "", tests[1]])
        levels = (
            Row(self.cells(each.label, each, ("", "")), indent=True) for each in found.entries
        )
        return [Row(heading), *levels]

    def cells(self, label: Words, entry: Entry, tests: tuple[Cell, Cell]) -> list[Cell]:
        crude, adjusted = _figures(entry.crude), _figures(entry.adjusted)
        if entry.adjusted is None:
            crude = adjusted = [count(int(self.has_ratios)), Text("Reference")]
        return self.join([label, *self.size(entry.size)], [*crude, tests[0]], [*adjusted, tests[1]])

    def join(self, lead: list[Cell], crude: list[Cell], adjusted: list[Cell]) -> list[Cell]:
        return [*lead, *(crude if self.crude else ()), *adjusted]

    def size(self, size: Size | None) -> list[Cell]:
        if size is None:
            return [""] * len(self.sizes)
        if not self.has_events:
            return [count(size.n)]
        if self.separate:
            return [count(size.events), count(size.n)]
        share = size.events / size.n if size.n else None
        within = percent(share).text.removesuffix("%")
        return [Number(share, f"{count(size.events)}/{count(size.n)} ({within})")]


def _figures(row: Coefficient | None) -> list[Cell]:
    if row is None:
        return ["", ""]
    if row.status != "estimated":
        return [number(None), Text("Not estimable")]
    return list(effect(row))


def _caption(analysis: Analysis, whole: Size) -> Text:
    outcome, wording = analysis.fitted.sample.outcome, wording_of(analysis.fitted.family)
    is_named = wording.events and outcome.event is not None
    name = f"{outcome.name} = {outcome.event}" if is_named else outcome.name
    return wording.caption(name, count(whole.n), count(whole.events))


def _notes(analysis: Analysis, crude: bool) -> list[Text]:
    design, summary = analysis.fitted.sample.design, analysis.summary
    method = [Text("CI, confidence interval.")]
    if crude:
        method.append(
            Text("Crude: each variable alone. Adjusted: one model with all the variables.")
        )
    elif len(design.terms) > 1:
        method.append(Text("Each estimate is adjusted for all the other variables."))
    if analysis.inference.firth:
        method.append(Text("Estimates are by Firth's penalised likelihood."))
    if analysis.fitted.covariance.root is not None:
        method.append(interval_method(analysis.inference))
        test = words.TESTS[summary.test]
        method.append(Text("Each p-value is from the {test} of the whole variable.", test=test))
    cautions = []
    if any(len(term.variables) > 1 for term in design.terms):
        cautions.append(
            Text(
                "A variable in an interaction has its estimate where the other is 0 or at its "
                "reference, and its p-value without that interaction. An interaction's crude "
                "figures are from a model that also has its parts."
            )
        )
    if crude:
        cautions += words.crude_powers(design.terms)
    if not design.intercept:
        cautions.append(
            Text("The model has no intercept, so levels with no reference are not contrasts.")
        )
    if any(row.status != "estimated" for row in analysis.coefficients):
        cautions.append(
            Text("Not estimable: it repeats other variables, or predicts the outcome perfectly.")
        )
    if analysis.selection:
        cautions.append(Text("Intervals and p-values do not allow for the selection of variables."))
    if len(design.terms) > _MOST_TERMS:
        cautions.append(Text("Only the first {n} variables are shown.", n=_MOST_TERMS))
    return [
        Sentences(*method),
        *cautions,
        *wording_of(analysis.fitted.family).table_notes(analysis),
    ]
