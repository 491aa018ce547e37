"""The Python interface: it sorts options, delegates, and hands back tables."""

from typing import Any

from kaiki.analysis.start import analyse, analyse_selected, read_sample
from kaiki.api.keywords import Keywords
from kaiki.api.model import Model
from kaiki.api.tables import is_pandas
from kaiki.data import ReadOptions
from kaiki.options import InferenceOptions, ModelOptions, SelectionOptions


def fit(formula: str, data: Any, **options: Any) -> Model:
    given = Keywords(options, ReadOptions, ModelOptions, InferenceOptions)
    inference = given.options(InferenceOptions)
    sample = read_sample(formula, data, given.options(ReadOptions), given.options(ModelOptions))
    return Model(analyse(sample, inference), is_pandas(data))


def select(formula: str, data: Any, **options: Any) -> Model:
    given = Keywords(options, ReadOptions, ModelOptions, InferenceOptions, SelectionOptions)
    inference, how = given.options(InferenceOptions), given.options(SelectionOptions)
    sample = read_sample(formula, data, given.options(ReadOptions), given.options(ModelOptions))
    return Model(analyse_selected(sample, inference, how), is_pandas(data))
