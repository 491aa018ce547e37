"""The result of `kaiki.columns`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kaiki import data
from kaiki.api.result import Result
from kaiki.api.tables import table
from kaiki.document import Document
from kaiki.report.documents import columns_document
from kaiki.text import Language

if TYPE_CHECKING:
    import polars as pl


class Description(Result):
    """How each of the `columns` was read: its type, missing cells, and range or levels."""

    def __init__(self, found: data.Description, lang: Language, inputs: tuple[Path, ...]) -> None:
        super().__init__(lang, inputs)
        self._found, self.columns = found, found.columns

    def _document(self, full: bool) -> Document:
        return columns_document(self._found, full)

    def _record(self, lang: Language) -> dict[str, Any]:
        used = self._found.n_rows
        return {
            "rows": {"read": used + self._found.n_excluded, "used": used},
            "columns": self.columns,
            "findings": self._found.findings,
        }

    def _frames(self, lang: Language) -> Iterable[pl.DataFrame]:
        names = ("name", "kind", "missing")
        return [table({n: [getattr(each, n) for each in self.columns] for n in names}, False)]
