"""The working: each result's formula, the user's own numbers put into it, and what it means."""

from kaiki.analysis.analysis import Analysis
from kaiki.document import Block, Paragraph
from kaiki.report.families import wording_of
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
    return [*wording_of(analysis.fitted.family).working(analysis), Paragraph(rounding)]
