"""Several checks of a fit's rows, which share one pass and its residuals."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Struct

from kaiki.analysis.diagnostics.residuals import Residuals
from kaiki.analysis.fitted import Fitted
from kaiki.blocks.base import add
from kaiki.design.block import Block

R = TypeVar("R")


class RowCheck(Struct, Generic[R], frozen=True):
    summarise: Callable[[Residuals], Any]  # one block's rows
    conclude: Callable[[Any], R]  # from the merged summaries
    merge: Callable[[Any, Any], Any] = add


def run_checks(fitted: Fitted, *checks: RowCheck[Any] | None) -> list[Any]:
    """Each check's conclusion, and None for those that do not apply."""
    residuals = fitted.residuals
    steps = [(check.summarise, check.merge) for check in checks if check]

    def summaries(block: Block) -> list[Any]:
        rows = residuals(block)
        return [summarise(rows) for summarise, _ in steps]

    def merged(left: list[Any], right: list[Any]) -> list[Any]:
        return [merge(a, b) for (_, merge), a, b in zip(steps, left, right, strict=True)]

    totals = iter(fitted.sample.blocks.total(summaries, merged))
    return [check and check.conclude(next(totals)) for check in checks]
