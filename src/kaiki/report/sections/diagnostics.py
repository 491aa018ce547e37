"""The findings, the checks of the assumptions, and the figures behind them."""

from collections.abc import Iterable

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.diagnostics import Diagnostics
from kaiki.document import Block, Cell, Notice, Table, count, number, p_value
from kaiki.findings import Finding
from kaiki.report import words
from kaiki.report.checks import checks
from kaiki.text import Text

# What was done as a matter of course. Every other finding is a warning.
_ROUTINE = {
    *("dates", "empty_row", "encoding", "files", "filter", "footnote", "header_row"),
    *("merged_levels", "missing_mark", "number_format", "sheet", "sub_header", "value_labels"),
    *("no_hosmer_lemeshow", "uncentered_r_squared"),
}


def notices(findings: Iterable[Finding]) -> list[Block]:
    """Every one, however many are alike, since any may tell of a change to the result.

    The dropped rows are among the facts at the top.
    """
    return [
        Notice("note" if each.code in _ROUTINE else "warning", each.message)
        for each in findings
        if each.code != "dropped_rows"
    ]


def diagnostic_blocks(analysis: Analysis) -> list[Block]:
    found = analysis.diagnostics
    verdicts = [
        Notice("ok" if each.passed else "warning", each.message) for each in checks(analysis)
    ]
    tables = (_residual_tests(found), _inflation(found), _curves(found), _influence(found))
    return [*verdicts, *(table for table in tables if table.rows)]


def _residual_tests(found: Diagnostics) -> Table:
    rows: list[list[Cell]] = []
    if spread := found.breusch_pagan:
        label = Text("Equal spread (Breusch-Pagan χ²)")
        rows.append([label, number(spread.statistic), p_value(spread.p_value)])
    if shape := found.normality:
        label = Text("Normality (Jarque-Bera χ²)")
        rows.append([label, number(shape.statistic), p_value(shape.p_value)])
    if found.durbin_watson is not None:
        rows.append([Text("Independence (Durbin-Watson)"), number(found.durbin_watson)])
    if extra := found.overdispersion:
        label = Text("Dispersion (Pearson χ² / df)")
        rows.append([label, number(extra.ratio), p_value(extra.p_value)])
    return Table([Text("Check"), Text("Statistic"), words.P_VALUE], rows, Text("The residuals"))


def _inflation(found: Diagnostics) -> Table:
    rows: list[list[Cell]] = [[each.name, number(each.gvif), count(each.df)] for each in found.vif]
    return Table(
        [words.TERM, "GVIF", words.DF],
        rows if len(rows) > 1 else [],
        Text("Multicollinearity"),
        [Text("With one degree of freedom, GVIF is the ordinary VIF.")],
    )


def _curves(found: Diagnostics) -> Table:
    return Table(
        [words.TERM, Text("Statistic"), words.P_VALUE],
        [[each.name, number(each.statistic), p_value(each.p_value)] for each in found.linearity],
        Text("Linearity: the test of adding each square"),
    )


def _influence(found: Diagnostics) -> Table:
    return Table(
        [Text("Data row"), Text("Cook's distance"), Text("Leverage")],
        [
            [count(each.row), number(each.cooks_distance), number(each.leverage)]
            for each in found.influential
        ],
        Text("The most influential rows"),
    )
