"""A fitted model, as Python users hold it."""

from typing import Any

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.coefficients import Coefficient
from kaiki.analysis.selection.record import Selection
from kaiki.analysis.summary import Summary
from kaiki.analysis.term_tests import TermTest
from kaiki.analysis.validation import Validation
from kaiki.api.tables import records_table


class Model:
    def __init__(self, analysis: Analysis, pandas: bool) -> None:
        self.analysis = analysis
        self._pandas = pandas

    @property
    def selection(self) -> Selection | None:
        return self.analysis.selection

    def coefficients(self) -> Any:
        return records_table(self.analysis.coefficients, Coefficient, self._pandas)

    def term_tests(self) -> Any:
        return records_table(self.analysis.term_tests, TermTest, self._pandas)

    def summary(self) -> Any:
        return records_table([self.analysis.summary], Summary, self._pandas)

    def validation(self) -> Validation:
        return self.analysis.validation
