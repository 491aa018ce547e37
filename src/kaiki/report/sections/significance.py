"""The tests of the model and of its terms, as tables and in plain words."""

from collections import Counter
from collections.abc import Sequence

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.inference.summary import AnovaRow
from kaiki.analysis.inference.term_tests import TermTest
from kaiki.design.coding import Term
from kaiki.design.sample import Range
from kaiki.document import (
    Block,
    Cell,
    Facts,
    Paragraph,
    Row,
    Table,
    count,
    number,
    p_phrase,
    p_value,
)
from kaiki.families.records import Coefficient, Summary
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.families.wording import Wording
from kaiki.text import Sentences, Text

_SOURCES = {"regression": Text("Regression"), "residual": Text("Residual"), "total": Text("Total")}


def anova_table(rows: Sequence[AnovaRow], summary: Summary) -> Table:
    def cells(row: AnovaRow) -> list[Cell]:
        square = "" if row.source == "total" else number(row.mean_square)
        return [_SOURCES[row.source], count(row.df), number(row.sum_of_squares), square]

    robust = Text("This F comes from the robust standard errors, not from the mean squares.")
    regression, *others = map(cells, rows)
    header = [Text("Source"), words.DF, Text("Sum of squares"), Text("Mean square")]
    return Table(
        [*header, words.TEST_STATISTICS[summary.test], words.P_VALUE],
        [[*regression, number(summary.statistic), p_value(summary.p_value)], *others],
        Text("ANOVA table"),
        [robust] if summary.test == "wald_f" else [],
    )


def term_table(analysis: Analysis, most: int | None) -> Table:
    """Without an ANOVA table, the test of the whole model stands here."""
    summary, tests = analysis.summary, analysis.term_tests

    def cells(test: TermTest | Summary) -> list[Cell]:
        return [number(test.statistic), count(test.df), p_value(test.p_value)]

    rows = [Row([test.name, *cells(test)]) for test in tests[:most]]
    footnotes = words.not_shown(len(tests) - len(rows))
    if not analysis.anova:
        rows.append(Row([Text("Whole model"), *cells(summary)], strong=True))
    if any(len(term.variables) > 1 for term in analysis.fitted.sample.design.terms):
        footnotes.append(Text("A term is tested without the interactions that hold it (Type II)."))
    return Table(
        [words.TERM, words.TEST_STATISTICS[summary.test], words.DF, words.P_VALUE],
        rows,
        Text("Each term by the {test}", test=words.TESTS[summary.test]),
        footnotes,
    )


def verdicts(analysis: Analysis, most: int) -> list[Block]:
    """A sentence for each term, or beyond `most` terms one for each verdict."""
    tests, alpha = analysis.term_tests, analysis.fitted.options.alpha
    if not tests:
        return [Paragraph(Text("The model has only an intercept, so there is no term to test."))]
    if all(test.p_value is None and test.df for test in tests):
        return []
    figures = {"level": words.level(alpha), "test": words.TESTS[tests[0].test]}
    if len(tests) == 1:
        lead = Text(
            "The null hypothesis is that the term has no relation to the outcome ({test}, "
            "{level} level).",
            **figures,
        )
    else:
        lead = Text(
            "Each null hypothesis is that the term has no relation to the outcome, given the "
            "other terms ({test}, {level} level).",
            **figures,
        )
    if len(tests) > most:
        blocks: list[Block] = [Paragraph(lead), _grouped(tests, alpha)]
    else:
        effects = _effects(analysis)
        said = [(test.name, _verdict(test, alpha, effects.get(test.name))) for test in tests]
        blocks = [Paragraph(lead), Facts(said)]
    blocks += [
        Paragraph(
            Text(
                "With no intercept, the test of {name} is of whether all its coefficients are 0, "
                "not of whether its levels differ.",
                name=term.name,
            )
        )
        for term in analysis.fitted.sample.design.terms
        if term.is_categorical and len(term.variables) == 1 and not any(term.skipped)
    ]
    if any(test.p_value is not None and test.p_value >= alpha for test in tests):
        caution = Text(
            "“Not significant” means too little evidence, not that there is no relation."
        )
        blocks.append(Paragraph(caution))
    return blocks


def _verdict(test: TermTest, alpha: float, effect: Text | None) -> Text:
    if not test.df:
        return Text("It cannot be tested, because the other terms repeat it.")
    if test.p_value is None:
        return Text("It cannot be tested.")
    p = p_phrase(test.p_value)
    if test.p_value >= alpha:
        return Text("Not significant: the null hypothesis is not rejected ({p}).", p=p)
    rejected = Text("Significant: the null hypothesis is rejected ({p}).", p=p)
    return Sentences(rejected, effect) if effect else rejected


def _effects(analysis: Analysis) -> dict[str, Text | None]:
    """What the coefficient means, for each term with one that can be read on its own."""
    design, ranges = analysis.fitted.sample.design, analysis.fitted.sample.ranges
    uses = Counter(name for term in design.terms for name in term.inputs)
    rows = {row.name: row for row in analysis.coefficients}
    wording = wording_of(analysis.fitted.family)

    def meaning(term: Term) -> Text | None:
        variable, row = term.variables[0], rows[design.names[term.start]]
        if term.width > 1 or max(uses[name] for name in term.inputs) > 1:
            return None
        span = ranges[variable.inputs[0]] if variable.is_plain else None
        if span == Range(0, 1) and getattr(row, "per", 1) == 1:
            return _effect(wording, row, [f"{term.name} = {end}" for end in (0, 1)])
        is_percent = span is not None and span.is_percent and getattr(row, "per", 0.01) == 0.01
        effect = _effect(wording, row, variable.levels, is_percent)
        if effect and span and span.is_date:
            return Sentences(effect, Text("Dates are counted in days from 1970-01-01."))
        return effect

    return {term.name: meaning(term) for term in design.terms if len(term.variables) == 1}


def _effect(
    wording: Wording, row: Coefficient, levels: Sequence[str] | None, is_percent: bool = False
) -> Text | None:
    if levels:
        return wording.contrast(row, levels[-1], levels[0])
    return wording.slope(row, is_percent)


def _grouped(tests: Sequence[TermTest], alpha: float) -> Facts:
    rejected = [test.name for test in tests if test.p_value is not None and test.p_value < alpha]
    kept = [test.name for test in tests if test.p_value is not None and test.p_value >= alpha]
    untested = [test.name for test in tests if test.p_value is None]
    groups = [
        (
            rejected,
            Text("Significant"),
            Text("The null hypothesis is rejected for {names}.", names=words.some(rejected, 30)),
        ),
        (
            kept,
            Text("Not significant"),
            Text("The null hypothesis is not rejected for {names}.", names=words.some(kept, 30)),
        ),
        (untested, Text("Cannot be tested"), words.listing(untested)),
    ]
    return Facts([(label, sentence) for names, label, sentence in groups if names])
