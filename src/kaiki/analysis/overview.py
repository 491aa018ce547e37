"""The main results of a model, which need no data once computed, and so are saved with it."""

from typing import Any, Generic, TypeVar

from msgspec import Struct

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.inference.coefficients import Inference
from kaiki.design.outcome import Outcome
from kaiki.design.sample import Rows
from kaiki.families.records import Coefficient, Summary
from kaiki.options import FamilyName

C = TypeVar("C", bound=Coefficient)
S = TypeVar("S", bound=Summary)


class Overview(Struct, Generic[C, S], frozen=True):
    family: FamilyName
    formula: str
    outcome: Outcome
    rows: Rows
    references: dict[str, str]  # each category's reference level
    counts: str | None
    weights: str | None
    selected: bool  # whether the terms were chosen by looking at the same data
    inference: Inference
    coefficients: list[C]
    model: S
    offset: str | None = None


def overview(analysis: Analysis) -> Overview[Any, Any]:
    sample = analysis.fitted.sample
    return Overview(
        sample.outcome.family,
        str(sample.formula),
        sample.outcome,
        sample.rows,
        sample.design.references,
        sample.options.counts,
        sample.options.weights,
        analysis.selection is not None,
        analysis.inference,
        list(analysis.coefficients),
        analysis.summary,
        sample.design.offset.name if sample.design.offset else None,
    )
