"""The test of one model against a larger one that contains it, on the larger one's rows."""

import math
from typing import NoReturn

import numpy as np
from msgspec import Struct

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import likelihood_figures
from kaiki.analysis.inference.options import refuse_if_robust
from kaiki.analysis.inference.significance import judge
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.families.records import TestKind
from kaiki.fitting.solvers import fit_columns
from kaiki.options import refuse_for
from kaiki.text import Text


class Compared(Struct, frozen=True):
    formula: str
    df_residual: int
    deviance: float  # for least squares, the residual sum of squares
    aic: float | None
    bic: float | None


class Comparison(Struct, frozen=True):
    statistic: float | None
    df: int
    p_value: float | None
    test: TestKind
    models: list[Compared]  # the smaller, then the larger


def smaller_first(first: Fitted, second: Fitted) -> tuple[Fitted, Fitted]:
    """By inputs before rank: rows lost to a further input's gaps may take whole levels along."""
    smaller, larger = sorted(
        (first, second), key=lambda each: (len(each.sample.design.inputs), each.fit.rank)
    )
    return smaller, larger


def compare(smaller: Fitted, larger: Fitted) -> Comparison:
    for each in (smaller, larger):
        model = each.sample.options
        refuse_if_robust(each.sample, each.options, {"compare": True})
        unsupported = {"--firth": model.firth, "--cluster": model.cluster, "--se": each.is_robust}
        refuse_for(Text("a comparison"), unsupported)
    _check_same_outcome(smaller.sample, larger.sample)
    _check_nested(smaller.sample, larger)

    design = smaller.sample.design
    sample = larger.sample.with_terms(design.terms, design.intercept)
    refit = fit_columns(sample, sample.design.columns)
    same_rows = smaller.sample.rows.used == sample.rows.used
    if same_rows and not math.isclose(
        refit.deviance, smaller.fit.deviance, rel_tol=1e-6, abs_tol=1e-8
    ):
        _refuse_other_data()
    if refit.rank == larger.fit.rank:
        message = Text("The two formulas describe the same model, so there is nothing to test.")
        raise KaikiError("not_nested", message)

    test = judge(larger, refit.deviance - larger.fit.deviance, larger.fit.rank - refit.rank)
    models = [_describe(Fitted(sample, refit, larger.options)), _describe(larger)]
    return Comparison(test.statistic, test.df, test.p_value, test.test, models)


def _check_same_outcome(smaller: Sample, larger: Sample) -> None:
    if smaller.outcome != larger.outcome or smaller.options.columns != larger.options.columns:
        message = Text(
            "The two models must have the same outcome, family, event, counts, trials and weights."
        )
        raise KaikiError("not_nested", message)
    if smaller.formula.offset != larger.formula.offset:
        raise KaikiError("not_nested", Text("The two models must have the same offset."))
    if smaller.rows.read != larger.rows.read or smaller.rows.excluded != larger.rows.excluded:
        _refuse_other_data()


def _check_nested(smaller: Sample, larger: Fitted) -> None:
    """By the columns themselves, so that x is found inside factor(x)."""
    small, large = smaller.design, larger.sample.design
    extra = [term.name for term in small.terms if not term.inputs <= set(large.inputs)]
    if not extra:
        # Shifts are harmless only where the larger model has the constant.
        both = larger.sample.with_terms([*large.terms, *small.terms], large.intercept)
        added = np.arange(large.width, both.design.width)
        constant = [0] if small.intercept and not large.intercept else []
        columns = np.concatenate([large.columns, constant, added]).astype(int)
        kept = both.root.independent(columns)[0]
        extra = [both.design.names[column] for column in np.setdiff1d(kept, large.columns)]
    if extra:
        message = Text(
            "The models are not nested: the larger one does not contain {names}. Compare their "
            "AIC instead, after fitting both to the same rows.",
            names=extra[:5],
        )
        raise KaikiError("not_nested", message)


def _refuse_other_data() -> NoReturn:
    raise KaikiError("not_nested", Text("The two models were not fitted to the same data."))


def _describe(fitted: Fitted) -> Compared:
    _, aic, bic = likelihood_figures(fitted)
    return Compared(str(fitted.sample.formula), fitted.df_residual, fitted.fit.deviance, aic, bic)
