"""The working: each result's formula, the user's own numbers put into it, and what it means."""

from kaiki.report.working.fit import explain_fit
from kaiki.report.working.prediction import explain_prediction
from kaiki.report.working.selection import explain_selection
from kaiki.report.working.significance import explain_comparison

__all__ = ["explain_comparison", "explain_fit", "explain_prediction", "explain_selection"]
