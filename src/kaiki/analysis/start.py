"""From a formula, data and options to an Analysis."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import fit_sample
from kaiki.analysis.inference.options import settle_options
from kaiki.analysis.selection.candidates import Candidates, as_candidates
from kaiki.analysis.selection.record import select_terms
from kaiki.analysis.selection.rule import settle_rule
from kaiki.analysis.selection.search import Procedure
from kaiki.blocks import StoreOptions, one_blas_thread, open_store
from kaiki.data import ReadOptions, open_source
from kaiki.design.prepare import prepare
from kaiki.design.sample import Sample
from kaiki.families import bind_outcome, outcome_role
from kaiki.formula.grammar import parse_formula
from kaiki.formula.names import match
from kaiki.formula.syntax import names_in
from kaiki.options import (
    InferenceOptions,
    ModelOptions,
    SelectionOptions,
)


@one_blas_thread
def read_samples(
    models: Sequence[tuple[str, ModelOptions]],
    data: Any,
    reading: ReadOptions,
    storage: StoreOptions,
) -> list[Sample]:
    """The data is opened once, as standard input must be."""
    parsed = [(parse_formula(formula), options) for formula, options in models]
    wanted = [
        name
        for sides, options in parsed
        for name in (*names_in(sides[0]), *names_in(sides[1]), *options.columns.values())
    ]
    store, source = open_store(storage, data), open_source(data, wanted, reading)
    return [
        prepare(sides, source, options, store, outcome_role(options), bind_outcome)
        for sides, options in parsed
    ]


@one_blas_thread
def analyse(sample: Sample, options: InferenceOptions) -> Analysis:
    options = settle_options(sample, options)
    return Analysis(fit_sample(sample, options))


@one_blas_thread
def analyse_selected(sample: Sample, options: InferenceOptions, how: SelectionOptions) -> Analysis:
    options = settle_options(sample, options)
    sample = as_candidates(sample)
    candidates = Candidates(sample.design, how.keep)
    rule = settle_rule(sample, candidates, how, options)
    chosen, selection = select_terms(sample, candidates, rule)
    per = {
        name: unit
        for name, unit in options.per.items()
        if match(name, candidates.names) in selection.terms
    }
    fitted = fit_sample(chosen, replace(options, per=per))
    return Analysis(fitted, selection, Procedure(sample, candidates, rule))
