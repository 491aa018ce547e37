"""Models, as Python users hold them: fitted, loaded from a file, or published as an equation."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from msgspec.structs import asdict

from kaiki.analysis import saving
from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.diagnostics import Diagnostics
from kaiki.analysis.diagnostics.discrimination import Classification
from kaiki.analysis.diagnostics.hosmer_lemeshow import HosmerLemeshow
from kaiki.analysis.diagnostics.influence import row_figures
from kaiki.analysis.inference.marginal_effects import MarginalEffect
from kaiki.analysis.inference.summary import AnovaRow
from kaiki.analysis.inference.term_tests import TermTest
from kaiki.analysis.overview import Overview, overview
from kaiki.analysis.prediction.equation import Equation
from kaiki.analysis.prediction.prediction import Estimates
from kaiki.analysis.prediction.validation import Corrected, Frequency
from kaiki.analysis.selection.record import Selection
from kaiki.api.predictions import Predictions, Predictor
from kaiki.api.result import Result, Shown, check_model_path, local, speaking
from kaiki.api.signatures import PredictKeywords
from kaiki.api.tables import records_table, table, with_shared_index
from kaiki.blocks import one_blas_thread
from kaiki.document import Block, Document
from kaiki.errors import KaikiError
from kaiki.families.records import Coefficient, Summary
from kaiki.files import PathLike
from kaiki.findings import Finding
from kaiki.render.saving import table_writer
from kaiki.report.documents import fit_document, overview_document
from kaiki.report.findings import AFTER_SELECTION, findings, fit_findings
from kaiki.report.records import fit_record
from kaiki.text import Language, Text

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


class Published(Predictor):
    """An equation from a paper. It predicts, without intervals."""

    def __init__(self, equation: Equation, lang: Language) -> None:
        self._equation, self.lang = equation, lang

    @property
    def _estimates(self) -> Equation:
        return self._equation

    def explain(self, data: Any = None, **options: Unpack[PredictKeywords]) -> Shown:
        """The working of the predictions for the first rows of `data`."""
        return self.predictions(data, **options).explain()

    def __repr__(self) -> str:
        return f"kaiki.equation({self._equation.text!r}, family={self._equation.family!r})"


class _Estimated(Predictor, Result):
    """What a model can do without its data."""

    @property
    def _overview(self) -> Overview[Any, Any]:
        raise NotImplementedError

    @property
    def _estimates(self) -> Estimates:
        raise NotImplementedError

    def _coefficients(self) -> Any:
        return self._overview.coefficients

    def coefficients(self) -> Any:
        """A row for each coefficient, with its standard error, test and interval."""
        return records_table(self._coefficients(), Coefficient, self._pandas)

    def summary(self) -> Any:
        """One row: the measures of fit, and the test of the whole model."""
        return records_table([self._overview.model], Summary, self._pandas)

    def explain(self, data: Any = None, **options: Unpack[PredictKeywords]) -> Shown:
        """The working of the fit or, given new data, of the predictions for its first rows."""
        if data is None and options.keys() <= {"lang"}:
            return super().explain(lang=options.get("lang"))
        return self.predictions(data, **options).explain()

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, with no row of data, for `kaiki.load` or `kaiki predict`."""
        with speaking(self.lang):
            check_model_path(local(path), self._inputs)
            saving.save(self._overview, self._estimates, local(path))

    def _frames(self, lang: Language) -> Iterable[pl.DataFrame]:
        return [records_table(self._coefficients(), Coefficient, pandas=False)]


class Loaded(_Estimated):
    """A saved model. It predicts, and gives its coefficients and summary."""

    def __init__(self, path: Path, lang: Language) -> None:
        super().__init__(lang, (path.absolute(),))
        self._saved = saving.load(path)

    @property
    def _overview(self) -> Overview[Any, Any]:
        return self._saved[0]

    @property
    def _estimates(self) -> Estimates:
        return self._saved[1]

    def _findings(self) -> list[Finding]:
        return [AFTER_SELECTION] if self._overview.selected else []

    def _document(self, full: bool) -> Document:
        return overview_document(self._overview, self._findings(), full)

    def _record(self, lang: Language) -> dict[str, Any]:
        return asdict(self._overview) | {"findings": self._findings()}

    def _working(self) -> list[Block]:
        message = Text(
            "A saved model holds no data, so the working of its fit cannot be shown. Fit it "
            "again, or give new data to see the working of a prediction."
        )
        raise KaikiError("no_data", message)

    def publication(self, ending: str = ".html", *, explain: bool = False) -> Document:
        from kaiki.report.publication import publication

        return publication(self._saved, ending, explain)


class Model(_Estimated):
    """A fitted model. Each result is computed when first asked for, from the data as it was."""

    def __init__(
        self, analysis: Analysis, labels: Any, lang: Language, inputs: tuple[Path, ...]
    ) -> None:
        super().__init__(lang, inputs)
        self.analysis = analysis
        self._labels = labels  # the index of a pandas table
        self._pandas = labels is not None

    @property
    def _overview(self) -> Overview[Any, Any]:
        return overview(self.analysis)

    @property
    def _estimates(self) -> Estimates:
        return self.analysis.estimates

    def _coefficients(self) -> Any:
        return self.analysis.coefficients  # without the summary, which may cost a pass

    @property
    def selection(self) -> Selection | None:
        """How `kaiki.select` chose the terms: `terms`, `left_out`, `steps` and `runners_up`."""
        return self.analysis.selection

    def predictions(self, data: Any = None, **options: Unpack[PredictKeywords]) -> Predictions:
        """As `predict`, but a result that can be explained, or written to a file."""
        # The answer will be a pandas table, which would be assigned back by its index.
        return super().predictions(with_shared_index(data) if self._pandas else data, **options)

    def term_tests(self) -> Any:
        """A Type II test of each term: F for a linear model, else the likelihood ratio."""
        return records_table(self.analysis.term_tests, TermTest, self._pandas)

    def anova(self) -> Any:
        """The regression, residual and total sums of squares. None but for a linear model."""
        rows = self.analysis.anova
        return rows and records_table(rows, AnovaRow, self._pandas)

    def hosmer_lemeshow(self) -> HosmerLemeshow | None:
        """The test and its `groups`. None but for a logistic model with three groups or more."""
        return self.analysis.hosmer_lemeshow

    def classification(self) -> Classification | None:
        """The counts and rates at the cut-off. None but for a logistic model."""
        return self.analysis.classification

    def diagnostics(self) -> Diagnostics:
        """The figures behind the checks of the assumptions."""
        return self.analysis.diagnostics

    def crude(self) -> Any:
        """The coefficients of each term fitted alone, on the same rows."""
        return records_table(self.analysis.crude, Coefficient, self._pandas)

    def marginal_effects(self) -> Any:
        """The average change in the prediction for each predictor."""
        return records_table(self.analysis.marginal_effects, MarginalEffect, self._pandas)

    def validation(self) -> Any:
        """Each measure of fit: apparent, corrected by the bootstrap, and cross-validated."""
        with speaking(self.lang):
            return records_table(self.analysis.validation.measures, Corrected, self._pandas)

    def term_frequencies(self) -> Any:
        """How often the selection chose each term when validation repeated it."""
        with speaking(self.lang):
            return records_table(self.analysis.validation.term_frequencies, Frequency, self._pandas)

    def findings(self, *, lang: Language | None = None) -> Any:
        """What to know before relying on the result, the gravest first."""
        with speaking(lang or self.lang) as chosen:
            found = findings(self.analysis)
        columns = {
            "code": np.array([each.code for each in found], str),
            "message": np.array([each.message.render(chosen) for each in found], str),
        }
        return table(columns, self._pandas)

    @one_blas_thread
    def residuals(self) -> Any:
        """Each used row's fitted value, residuals, leverage and Cook's distance.

        For a pandas table, the rows keep their index labels.
        """
        parts = list(map(asdict, row_figures(self.analysis.fitted)))
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        index = self._labels[columns["row"] - 1] if self._pandas else None
        return table(columns, self._pandas, index)

    @one_blas_thread
    def save_residuals(self, path: PathLike) -> None:
        """Write `residuals()` as .csv, .xlsx or .parquet, a block of rows at a time.

        The file has no index: `row` counts the rows of the data from 1.
        """
        with speaking(self.lang):
            write = table_writer(local(path), self._inputs)
            write(table(asdict(part), pandas=False) for part in row_figures(self.analysis.fitted))

    def plot(self, kind: str, *, lang: Language | None = None) -> Figure:
        """A chart, as a matplotlib figure. A `kind` that does not apply lists those that do."""
        from kaiki.render.charts import to_figure
        from kaiki.report.charts import chart

        with speaking(lang or self.lang) as chosen:
            return to_figure(chart(self.analysis, kind), chosen)

    def publication(self, ending: str = ".html", *, explain: bool = False) -> Document:
        from kaiki.report.publication import publication

        return publication(self.analysis, ending, explain)

    def _document(self, full: bool) -> Document:
        return fit_document(self.analysis, full)

    def _record(self, lang: Language) -> dict[str, Any]:
        return fit_record(self.analysis)

    def _working(self) -> list[Block]:
        from kaiki.report.working import explain_fit, explain_selection

        return [*explain_selection(self.analysis), *explain_fit(self.analysis)]

    def __repr__(self) -> str:
        """Shorter than `str`, which also runs the tests and the checks."""
        known = [*fit_findings(self.analysis), *self.analysis.fitted.sample.findings]
        glance = overview_document(self._overview, known, full=False)
        return str(Shown.of(glance, self.lang))
