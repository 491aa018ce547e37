"""One model against a larger one."""

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.comparison import Comparison
from kaiki.document import Block, Cell, Facts, Paragraph, Table, count, number, p_phrase, p_value
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.sections.model import event_facts, reference_facts, row_facts
from kaiki.text import Text


def comparison_blocks(comparison: Comparison, larger: Fitted) -> list[Block]:
    sample, labels = larger.sample, (Text("Smaller model"), Text("Larger model"))
    pairs = list(zip(labels, comparison.models, strict=True))
    facts = Facts(
        [
            *((label, model.formula) for label, model in pairs),
            (Text("Model"), wording_of(sample.outcome).title),
            *event_facts(sample.outcome),
            *row_facts(sample.rows, sample.options.counts),
            *reference_facts(sample.design.references),
        ]
    )
    rows: list[list[Cell]] = [
        [label, count(model.df_residual), *map(number, (model.deviance, model.aic, model.bic))]
        for label, model in pairs
    ]
    deviance = wording_of(sample.outcome).deviance
    test = Table(
        [words.TEST_STATISTICS[comparison.test], words.DF, words.P_VALUE],
        [[number(comparison.statistic), count(comparison.df), p_value(comparison.p_value)]],
        Text("The extra terms by the {test}", test=words.TESTS[comparison.test]),
    )
    return [
        facts,
        Paragraph(_verdict(comparison, larger.options.alpha)),
        Table(["", Text("Residual df"), deviance, "AIC", "BIC"], rows, Text("The two models")),
        test,
    ]


def _verdict(comparison: Comparison, alpha: float) -> Text:
    if comparison.p_value is None:
        return Text("The larger model fits every row exactly, so there is no test.")
    figures = {"level": words.level(alpha), "p": p_phrase(comparison.p_value)}
    if comparison.p_value < alpha:
        return Text(
            "The larger model fits significantly better: the null hypothesis that its extra "
            "terms add nothing is rejected at the {level} level ({p}).",
            **figures,
        )
    return Text(
        "The larger model does not fit significantly better: the null hypothesis that its extra "
        "terms add nothing is not rejected at the {level} level ({p}). That does not show they "
        "are useless.",
        **figures,
    )
