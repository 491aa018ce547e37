"""Predictions for new rows, from whatever can make them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from msgspec.structs import replace

from kaiki.analysis.prediction import prediction
from kaiki.analysis.prediction.equation import Equation
from kaiki.analysis.prediction.prediction import Estimates
from kaiki.api.keywords import Keywords
from kaiki.api.new_rows import NewRows
from kaiki.api.result import Result, files_among, speaking
from kaiki.api.signatures import PredictKeywords
from kaiki.api.tables import as_columns, is_pandas, is_table, table
from kaiki.blocks import one_blas_thread
from kaiki.data import Table
from kaiki.document import Block, Document
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.forks import require_polars
from kaiki.formula.names import listed, match
from kaiki.formula.syntax import names_in
from kaiki.numerics.arrays import Floats
from kaiki.options import InferenceOptions, conflict
from kaiki.options.table import ANY_KEYWORD
from kaiki.render.saving import TABLE_ENDINGS
from kaiki.report.documents import prediction_document
from kaiki.report.sections.predictions import Piece, Tally
from kaiki.text import Language, Text

if TYPE_CHECKING:
    import polars as pl

FIGURES = ("prediction", "conf_low", "conf_high", "pred_low", "pred_high")


class Predictor:
    """What models and equations share."""

    lang: Language
    _inputs: tuple[Path, ...] = ()
    _pandas = False

    @property
    def _estimates(self) -> Estimates | Equation:
        raise NotImplementedError

    @property
    def inputs(self) -> list[str]:
        """The columns that a prediction needs."""
        return list(self._estimates.inputs)

    def predict(self, data: Any = None, **options: Unpack[PredictKeywords]) -> Any:
        """A table with one row for each row of `data`: its own columns, then the predictions.

        `data` is a path, a table or a dict. `at` gives columns one value in every row.
        """
        return self.predictions(data, **options).table()

    def predictions(self, data: Any = None, **options: Unpack[PredictKeywords]) -> Predictions:
        """As `predict`, but a result that can be explained, or written to a file."""
        with speaking(options.get("lang") or self.lang) as lang:
            _refuse_loose_values([each for each in options if each not in ANY_KEYWORD], self.inputs)
            given, data = Keywords(options, "predict"), as_columns(data)
            estimates = _at_level(self._estimates, options.get("alpha"))
            new = NewRows(estimates, data, given.get("at") or {}, given)
            pandas = is_pandas(data) if is_table(data) else self._pandas
            return Predictions(estimates, new, pandas, lang, (*self._inputs, *files_among(data)))


def _refuse_loose_values(unknown: Sequence[str], inputs: Sequence[str]) -> None:
    if names := [name for name in unknown if name in inputs]:
        call = f"predict({{{names[0]!r}: …}})"
        message = Text("Give the values in a dict, as in {call}.", call=call)
        raise KaikiError("bad_option", message)


def _at_level(estimates: Estimates | Equation, alpha: float | None) -> Estimates | Equation:
    if alpha is None:
        return estimates
    if isinstance(estimates, Equation):
        conflict(Text("--alpha does not apply to an equation, which has no intervals."))
    return replace(estimates, alpha=InferenceOptions(alpha=alpha).alpha)


class Predictions(Result):
    """One row for each row of the new data. A large file is gone through piece by piece."""

    _table_endings = TABLE_ENDINGS

    def __init__(
        self,
        estimates: Estimates | Equation,
        new: NewRows,
        pandas: bool,
        lang: Language,
        inputs: tuple[Path, ...],
    ) -> None:
        super().__init__(lang, inputs)
        self._estimates, self._new, self._pandas = estimates, new, pandas
        self._tally: Tally | None = None  # known after a pass
        self._findings: list[Finding] = []  # likewise
        self._rest: Iterator[Piece] | None = self._pass()
        self._first = next(self._rest)  # so that data that cannot be used is refused now

    def _pass(self) -> Iterator[Piece]:
        tally, absent = Tally(), None
        for rows, typed in self._new:
            with one_blas_thread:
                found = self._estimates.predict(rows)
            tally = tally.including(found)
            absent = _absent_levels(self._estimates, rows, absent)
            yield Piece(rows, found, typed)
        self._tally, self._findings = tally, list(self._first.table.findings)
        if absent and tally.rows > 1:
            message = Text(
                "No row has the level in {names}, so it counts as 0 throughout. Check that the "
                "equation and the data spell it alike.",
                names=listed(absent),
            )
            self._findings.insert(0, Finding("absent_level", message))

    def _pieces(self) -> Iterator[Piece]:
        """The pass that was begun, and after that a new one unless there is but one piece."""
        require_polars()  # these predictions may have been inherited through a fork
        rest, self._rest = self._rest, None
        if rest is not None:
            return chain([self._first], rest)
        if self._tally and self._tally.rows == self._first.table.n_rows:
            return iter([self._first])
        return self._pass()

    def table(self) -> Any:
        """The data's own columns as they were typed, then the predictions."""
        if self._pandas and is_pandas(self._new.data):
            return self._beside_pandas(self._new.data)
        import polars as pl

        frames = list(self._frames(self.lang))
        whole = frames[0] if len(frames) == 1 else pl.concat(frames)
        if not self._pandas:
            return whole
        # Column by column, since polars' own conversion needs pyarrow.
        return table({column.name: column.to_numpy(writable=True) for column in whole}, pandas=True)

    def _beside_pandas(self, own: Any) -> Any:
        import pandas as pd

        rows, found = self._first.table.rows, self._first.found
        own = own if rows is None else own.iloc[rows]
        own = own.assign(**self._new.at) if self._new.at else own
        notes = np.array(_sentences(found, self.lang), object)[found.notes.index]
        figures = pd.DataFrame(_figures(found) | {"note": notes}, own.index, copy=False)
        clashes = _clashes(own.columns.tolist())
        return pd.concat([own.rename(columns=clashes) if clashes else own, figures], axis=1)

    def _frames(self, lang: Language) -> Iterator[pl.DataFrame]:
        import polars as pl

        for piece in self._pieces():
            own, found = piece.typed(), piece.found
            figures = [pl.Series(*each, nan_to_null=True) for each in _figures(found).items()]
            notes = pl.Series("note", _sentences(found, lang), pl.String)[found.notes.index]
            clashes = _clashes(own.columns)
            yield (own.rename(clashes) if clashes else own).hstack([*figures, notes])

    def _document(self, full: bool) -> Document:
        require_polars()
        if self._tally is None:
            deque(self._pieces(), maxlen=0)
        assert self._tally is not None
        pieces = self._pieces() if full else [self._first]
        return prediction_document(self._estimates, list(pieces), self._tally, self._findings, full)

    def _display(self) -> Document:
        return self.document()

    def _record(self, lang: Language) -> dict[str, Any]:
        rows = [row for frame in self._frames(lang) for row in frame.iter_rows(named=True)]
        return {"predictions": rows, "findings": self._findings}

    def _working(self) -> list[Block]:
        from kaiki.report.working import explain_prediction

        return explain_prediction(self._estimates, self._first.table)


def _absent_levels(
    estimates: Estimates | Equation, rows: Table, so_far: list[str] | None
) -> list[str]:
    """An equation knows no list of levels, so a misspelt `sex[femal]` is simply never met."""
    if not isinstance(estimates, Equation):
        return []
    if so_far is None:
        so_far = [name for name in names_in(estimates.expression) if not match(name, rows.columns)]
    return [name for name in so_far if not estimates.value_of(name, rows).any()]


def _figures(found: prediction.Predictions) -> dict[str, Floats]:
    return {name: getattr(found, name) for name in FIGURES}


def _sentences(found: prediction.Predictions, lang: Language) -> list[str | None]:
    """The last is for the index -1, of a row without a note."""
    return [*(text.render(lang) for text in found.notes.texts), None]


def _clashes(names: Sequence[str]) -> dict[str, str]:
    """New names for those of the data's own columns that the predictions need."""
    renamed = {}
    for name in {*names} & {*FIGURES, "note"}:
        renamed[name] = name
        while renamed[name] in names:
            renamed[name] += "_input"
    return renamed
