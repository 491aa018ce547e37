"""Predictions for new rows, from whatever can make them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from kaiki.analysis.equation import Equation
from kaiki.analysis.prediction import Estimates
from kaiki.api.keywords import Keywords, ReadKeywords, pairs
from kaiki.api.result import Result, files_among, speaking
from kaiki.api.tables import is_pandas, is_table, table
from kaiki.blocks import one_blas_thread
from kaiki.data import ReadOptions, Table, open_source
from kaiki.document import Block, Document
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import find_column, listed, match
from kaiki.options import InferenceOptions, flag, refuse_for, refuse_without
from kaiki.render.saving import TABLE_ENDINGS
from kaiki.report.documents import prediction_document
from kaiki.text import Language, Text

if TYPE_CHECKING:
    import polars as pl

FIGURES = ("prediction", "conf_low", "conf_high", "pred_low", "pred_high")
Values = Mapping[str, Any] | Sequence[str]


class PredictKeywords(ReadKeywords, total=False):
    at: Values | None
    alpha: float | None
    lang: Language | None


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
            reading = Keywords(options, PredictKeywords).options(ReadOptions)
            estimates = _at_level(self._estimates, options.get("alpha"))
            new = _NewRows(estimates, data, pairs("at", options.get("at") or {}), reading)
            pandas = is_pandas(data) if is_table(data) else self._pandas
            return Predictions(estimates, new, pandas, lang, (*self._inputs, *files_among(data)))


def _at_level(estimates: Estimates | Equation, alpha: float | None) -> Estimates | Equation:
    if alpha is None:
        return estimates
    if isinstance(estimates, Equation):
        refuse_for(Text("an equation, which has no intervals"), {"--alpha": alpha})
        return estimates
    return replace(estimates, alpha=InferenceOptions(alpha=alpha).alpha)


class _NewRows:
    """The data to predict for, typed as the model needs it, with the values of `at` put in."""

    def __init__(
        self,
        estimates: Estimates | Equation,
        data: Any,
        at: dict[str, Any],
        reading: ReadOptions,
    ) -> None:
        needed = estimates.inputs
        if data is None:
            given = {flag(name): value for name, value in vars(reading).items()}
            refuse_without("DATA", given)
            _require_values(needed, at)
            data, at = at or {"": None}, {}
        at = {find_column(name, needed): value for name, value in at.items()}
        wanted = [name for name in needed if name not in at]
        self.data, self.source = data, open_source(data, wanted, reading, every_row=True)
        self.at = {match(name, self.source.names) or name: value for name, value in at.items()}
        roles = estimates.roles(list(dict.fromkeys([*self.source.names, *self.at])))
        self.table = self.source.read({n: role for n, role in roles.items() if n not in self.at})
        if self.at:
            fixed = open_source(self.at).read({name: roles[name] for name in self.at})
            self.table = _with_constants(self.table, fixed)

    def as_typed(self) -> pl.DataFrame:
        import polars as pl

        own = self.source.as_typed()
        return own.with_columns(pl.lit(value).alias(name) for name, value in self.at.items())


def _require_values(needed: Collection[str], at: Collection[str]) -> None:
    if lacking := [name for name in needed if match(name, at) is None]:
        message = Text(
            "A prediction needs a value for {names}. Give a file of new data, or each value as "
            "--at {name}=VALUE.",
            names=listed(lacking),
            name=lacking[0],
        )
        raise KaikiError("unknown_column", message)


def _with_constants(rows: Table, constants: Table) -> Table:
    from kaiki.data.roles import take

    if constants.n_rows > 1:
        raise KaikiError("bad_option", Text("--at takes a single value for each name."))
    first = np.zeros(rows.n_rows, np.intp)
    repeated = {name: take(column, first) for name, column in constants.columns.items()}
    return replace(rows, columns={**rows.columns, **repeated})


class Predictions(Result):
    """One row for each row of the new data."""

    _table_endings = TABLE_ENDINGS

    @one_blas_thread
    def __init__(
        self,
        estimates: Estimates | Equation,
        new: _NewRows,
        pandas: bool,
        lang: Language,
        inputs: tuple[Path, ...],
    ) -> None:
        super().__init__(lang, inputs)
        self._estimates, self._new, self._pandas = estimates, new, pandas
        self._found = estimates.predict(new.table)

    def table(self) -> Any:
        """The data's own columns as they were typed, then the predictions."""
        if not self._pandas:
            return self._frame
        import pandas as pd

        new = self._new
        if is_pandas(new.data):
            own = new.data if new.table.rows is None else new.data.iloc[new.table.rows]
            own = own.assign(**new.at) if new.at else own
        else:
            own = pd.DataFrame(new.as_typed().to_dict(as_series=False))
        notes = np.array([*self._sentences(), None], object)[self._found.notes.index]
        figures = pd.DataFrame(self._figures() | {"note": notes}, own.index, copy=False)
        clashes = _clashes(own.columns.tolist())
        return pd.concat([own.rename(columns=clashes) if clashes else own, figures], axis=1)

    def _figures(self) -> dict[str, Any]:
        return {name: getattr(self._found, name) for name in FIGURES}

    def _sentences(self) -> list[str]:
        return [text.render(self.lang) for text in self._found.notes.texts]

    @cached_property
    def _frame(self) -> pl.DataFrame:
        import polars as pl

        notes = pl.Series("note", [*self._sentences(), None], pl.String)
        figures = table(self._figures() | {"note": notes.gather(self._found.notes.index)}, False)
        own = self._new.as_typed()
        clashes = _clashes(own.columns)
        return (own.rename(clashes) if clashes else own).hstack(figures)

    def _frames(self) -> Iterable[pl.DataFrame]:
        return [self._frame]

    def _findings(self) -> Sequence[Finding]:
        return self._new.table.findings

    def _document(self, full: bool) -> Document:
        own = self._frame[:, : -len(FIGURES) - 1]
        return prediction_document(self._estimates, own, self._new.table, self._found, full)

    def _display(self) -> Document:
        return self.document()

    def _record(self) -> dict[str, Any]:
        return {"predictions": self._frame.to_dicts(), "findings": self._findings()}

    def _working(self) -> list[Block]:
        from kaiki.report.working import explain_prediction

        return explain_prediction(self._estimates, self._new.table)


def _clashes(names: Sequence[str]) -> dict[str, str]:
    """New names for those of the data's own columns that the predictions need."""
    renamed = {}
    for name in {*names} & {*FIGURES, "note"}:
        renamed[name] = name
        while renamed[name] in names:
            renamed[name] += "_input"
    return renamed
