"""The working: each result's formula, the user's own numbers put into it, and what it means."""

from kaiki.analysis.analysis import Analysis
from kaiki.document import Block, Paragraph
from kaiki.report.working.linear import linear_working
from kaiki.report.working.logistic import logistic_working
from kaiki.report.working.prediction import explain_prediction
from kaiki.report.working.selection import explain_selection
from kaiki.report.working.significance import explain_comparison
from kaiki.text import Text

__all__ = ["explain_comparison", "explain_fit", "explain_prediction", "explain_selection"]


def explain_fit(analysis: Analysis) -> list[Block]:
    rounding = Text(
        "Figures are shown to six significant digits, or more where a line needs them, so your "
        "calculator may differ in the last digit."
    )
    sections = logistic_working if analysis.fitted.is_logistic else linear_working
    return [*sections(analysis), Paragraph(rounding)]
