"""The Python interface: it sorts options, delegates, and hands back tables."""

import os
from typing import Any, Unpack, get_args

from msgspec.structs import replace

from kaiki.analysis.prediction.equation import Equation
from kaiki.analysis.start import analyse, analyse_selected, read_samples
from kaiki.api.comparison import ModelComparison
from kaiki.api.description import Description
from kaiki.api.keywords import Keywords
from kaiki.api.model import Loaded, Model, Published
from kaiki.api.result import files_among, local, speaking
from kaiki.api.signatures import ColumnsKeywords, CompareKeywords, FitKeywords, SelectKeywords
from kaiki.api.tables import row_labels
from kaiki.blocks import StoreOptions, open_store
from kaiki.data import ReadOptions, describe, open_source
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.families import DEFAULT
from kaiki.files import PathLike
from kaiki.options import (
    FamilyName,
    InferenceOptions,
    ModelOptions,
    SelectionOptions,
    check_choice,
    refuse_for,
)
from kaiki.options.rows import flag
from kaiki.text import Language, Text

__all__ = ["Model", "columns", "compare", "equation", "fit", "load", "select"]


def fit(
    formula: str, data: Any, *, lang: Language | None = None, **options: Unpack[FitKeywords]
) -> Model:
    """Fit a regression, as in `fit("low ~ age + race", "birthwt.csv")`.

    `data` is a path, a pandas, polars or Arrow table, or a dict of columns. The options have the
    command line's names: `ci="profile"`, `reference={"race": "white"}`.
    """
    with speaking(lang) as lang:
        given = Keywords(options, "fit")
        inference = given.options(InferenceOptions)
        (sample,) = _read([(formula, given.options(ModelOptions))], data, given)
        return Model(analyse(sample, inference), row_labels(data), lang, files_among(data))


def select(
    formula: str, data: Any, *, lang: Language | None = None, **options: Unpack[SelectKeywords]
) -> Model:
    """Choose among the formula's terms, and fit the model chosen. Its `selection` says how."""
    with speaking(lang) as lang:
        given = Keywords(options, "select")
        inference, how = given.options(InferenceOptions), given.options(SelectionOptions)
        (sample,) = _read([(formula, given.options(ModelOptions))], data, given)
        analysis = analyse_selected(sample, inference, how)
        return Model(analysis, row_labels(data), lang, files_among(data))


def compare(
    smaller: Model | str,
    larger: Model | str,
    data: Any = None,
    *,
    lang: Language | None = None,
    **options: Unpack[CompareKeywords],
) -> ModelComparison:
    """Test one model against a larger one that contains it, on the larger one's rows.

    Give two fitted models, or two formulas with the data and options to fit them with.
    """
    with speaking(lang or getattr(larger, "lang", None)) as lang:
        given = Keywords(options, "compare")
        if isinstance(smaller, Model) and isinstance(larger, Model):
            unused = {flag(name): given.get(name) for name in options}
            refuse_for(Text("models that are already fitted"), {"data": data} | unused)
            return ModelComparison(smaller, larger, lang)
        if not (isinstance(smaller, str) and isinstance(larger, str)) or data is None:
            message = Text("A comparison takes two fitted models, or two formulas and the data.")
            raise KaikiError("bad_option", message)
        inference, model = given.options(InferenceOptions), given.options(ModelOptions)
        # The smaller formula may lack a column that `reference` names, and no test depends on it.
        models = [(smaller, replace(model, reference={})), (larger, model)]
        first, second = (
            Model(analyse(sample, inference), row_labels(data), lang, files_among(data))
            for sample in _read(models, data, given)
        )
        return ModelComparison(first, second, lang)


def load(path: PathLike, *, lang: Language | None = None) -> Loaded:
    """Open a model that `Model.save` or `--save` wrote."""
    with speaking(lang) as lang:
        return Loaded(local(path), lang)


def equation(
    text: str, *, family: FamilyName | None = None, lang: Language | None = None
) -> Published:
    """A published equation to predict from, as in `equation("5.0 + 2.9*x1", family="logistic")`."""
    with speaking(lang) as lang:
        check_choice("family", family, get_args(FamilyName))
        return Published(Equation.parse(str(text), family or DEFAULT.name), lang)


def columns(
    data: Any, *, lang: Language | None = None, **options: Unpack[ColumnsKeywords]
) -> Description:
    """How each column of a file or table is read."""
    with speaking(lang) as lang:
        given = Keywords(options, "columns")
        source = open_source(data, (), given.options(ReadOptions))
        found = describe(source, open_store(given.options(StoreOptions)))
        return Description(found, lang, files_among(data))


def _read(models: list[tuple[str, ModelOptions]], data: Any, given: Keywords) -> list[Sample]:
    for formula, _ in models:
        _check_order(formula, data)
    return read_samples(models, data, given.options(ReadOptions), given.options(StoreOptions))


def _check_order(formula: object, data: object) -> None:
    if _is_formula(data) and not _is_formula(formula):
        message = Text(
            "The formula and the data are the wrong way round. In Python the formula comes first, "
            "and on the command line the data."
        )
        raise KaikiError("bad_formula", message)
    if not isinstance(formula, str):
        raise KaikiError("bad_formula", Text("The formula must be text, such as “y ~ x”."))


def _is_formula(text: object) -> bool:
    """A path may begin with a tilde, or hold one."""
    has_tilde = isinstance(text, str) and any(sign in text[1:] for sign in "~～〜")
    return has_tilde and not os.path.exists(str(text))  # noqa: PTH110  Path's own can raise
