"""What a journal says of each term: the sizes of its groups, its crude and adjusted figures."""

import numpy as np
from msgspec import Struct

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.discrimination import tidy_count
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.coefficients import units
from kaiki.analysis.inference.crude import fit_alone, last_term
from kaiki.analysis.inference.summary import summarise
from kaiki.analysis.inference.term_tests import term_tests
from kaiki.blocks import one_blas_thread
from kaiki.design.block import Block
from kaiki.design.coding import Term
from kaiki.design.sample import Range
from kaiki.errors import KaikiError
from kaiki.families.records import Coefficient
from kaiki.numerics.arrays import Floats, Mask


class Size(Struct, frozen=True):
    n: float  # cases or trials
    events: float


class Entry(Struct, frozen=True):
    """A column of the model or, with neither estimate, a reference level."""

    label: str
    size: Size | None
    crude: Coefficient | None = None
    adjusted: Coefficient | None = None


class Tabulated(Struct, frozen=True):
    term: Term
    entries: list[Entry]
    crude_p: float | None
    adjusted_p: float | None


@one_blas_thread
def tabulate(analysis: Analysis, most: int, crude: bool) -> tuple[Size, list[Tabulated]]:
    """The whole sample's size, and the first `most` terms."""
    fitted, design = analysis.fitted, analysis.fitted.sample.design
    sizes, is_binary = _sizes(fitted)
    is_binary &= units(fitted.sample, fitted.options) == 1
    adjusted = dict(zip(design.columns.tolist(), analysis.coefficients, strict=True))

    def size(sums: Floats) -> Size:
        return Size(*map(tidy_count, sums.tolist()))

    def entries(term: Term, alone: dict[str, Coefficient]) -> list[Entry]:
        labels = [" × ".join(filter(None, cell)) for cell in term.cells]
        levels = term.variables[0].levels
        reference = levels[0] if levels and term.skipped == (1,) else None
        if is_binary[term.start]:
            labels, reference = ["1"], "0"
        is_group = term.is_categorical or is_binary[term.start]
        whole = size(sizes[0]) if term.is_numeric else None
        result = [
            Entry(
                label,
                size(sizes[at]) if is_group else whole,
                alone.get(design.names[at]),
                adjusted[at],
            )
            for label, at in zip(labels, term.columns, strict=True)
        ]
        if reference is not None:
            result.insert(0, Entry(reference, size(sizes[0] - sizes[term.columns].sum(axis=0))))
        return result

    rows = []
    for term, test in zip(design.terms[:most], analysis.term_tests, strict=False):
        estimates, p = _alone(fitted, term) if crude else ({}, None)
        rows.append(Tabulated(term, entries(term, estimates), p, test.p_value))
    return size(sizes[0]), rows


def _alone(fitted: Fitted, term: Term) -> tuple[dict[str, Coefficient], float | None]:
    try:
        alone = fit_alone(fitted, term)
        estimates, p = last_term(alone), _last_p(alone)
    except KaikiError:  # such as an HC3 that does not exist; the adjusted figures still stand
        return {}, None
    # Under another coding, a column of the same name would be another contrast.
    is_alike = alone.sample.design.terms[-1].skipped == term.skipped
    return {row.name: row for row in estimates if is_alike}, p


def _last_p(alone: Fitted) -> float | None:
    """The test of an only term is that of the whole model, which needs no refit."""
    if len(alone.sample.design.terms) > 1:
        return term_tests(alone)[-1].p_value
    return summarise(alone, None).p_value


def _sizes(fitted: Fitted) -> tuple[Floats, Mask]:
    """Each column's sums of cases and of events, and whether it is numbers that are all 0 or 1."""
    sample = fitted.sample
    cases_of = sample.cases
    shifts, plain = sample.design.shifts, sample.design.plain_inputs
    candidates = [at for name, at in plain.items() if sample.ranges[name] == Range(0, 1)]

    def sums(block: Block) -> tuple[Floats, Floats]:
        cases = cases_of(block)
        own = (block.matrix.column(at) + shifts[at] for at in candidates)
        between = np.array([np.count_nonzero(values % 1) for values in own], float)
        return block.matrix.dot(np.array([cases, cases * block.outcome])).T, between

    totals, between = sample.blocks.total(sums)
    is_binary = np.zeros(len(shifts), bool)
    is_binary[candidates] = between == 0
    return totals + np.outer(shifts, totals[0]), is_binary
