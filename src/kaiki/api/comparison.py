"""The result of `kaiki.compare`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from kaiki.analysis.inference.comparison import Compared, compare, smaller_first
from kaiki.api.model import Model
from kaiki.api.result import Result
from kaiki.api.tables import records_table
from kaiki.blocks import one_blas_thread
from kaiki.document import Block, Document
from kaiki.report.documents import comparison_document
from kaiki.report.records import comparison_record
from kaiki.text import Language

if TYPE_CHECKING:
    import polars as pl


class ModelComparison(Result):
    """The test of the larger model's extra terms: `statistic`, `df` and `p_value`."""

    @one_blas_thread
    def __init__(self, first: Model, second: Model, lang: Language) -> None:
        super().__init__(lang, (*first._inputs, *second._inputs))
        smaller, larger = smaller_first(first.analysis.fitted, second.analysis.fitted)
        self._larger = first if larger is first.analysis.fitted else second
        self.comparison = found = compare(smaller, larger)
        self.statistic, self.df, self.p_value = found.statistic, found.df, found.p_value

    def models(self) -> Any:
        """A row for the smaller model and one for the larger, fitted to the same rows."""
        return records_table(self.comparison.models, Compared, self._larger._pandas)

    def publication(self, ending: str = ".html", *, explain: bool = False) -> Document:
        from kaiki.report.publication import publication

        return publication((self.comparison, self._larger.analysis.fitted), ending, explain)

    def _document(self, full: bool) -> Document:
        return comparison_document(self.comparison, self._larger.analysis)

    def _record(self, lang: Language) -> dict[str, Any]:
        return comparison_record(self.comparison, self._larger.analysis)

    def _frames(self, lang: Language) -> Iterable[pl.DataFrame]:
        return [records_table(self.comparison.models, Compared, pandas=False)]

    def _working(self) -> list[Block]:
        from kaiki.report.working import explain_comparison

        return explain_comparison(self.comparison, self._larger.analysis.fitted)
