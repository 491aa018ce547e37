"""The keywords that editors offer. `make keywords` writes them from the table."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from kaiki.options import table

Pairs = Mapping[str, Any] | Sequence[str | float] | str | float


class ColumnsKeywords(TypedDict, total=False):
    sheet: str | int | None
    encoding: str | None
    header_row: int | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    case: Literal["merge", "keep"] | None
    where: str | None
    missing: Pairs | None
    fill: Pairs | None
    merge: Pairs | None
    keep_totals: bool | None
    keep_na: bool | None
    keep_codes: bool | None
    memory: str | int | None


class PredictKeywords(ColumnsKeywords, total=False):
    at: Pairs | None
    alpha: float | None
    lang: Literal["en", "ja"] | None


class CompareKeywords(ColumnsKeywords, total=False):
    family: table.FamilyName | None
    event: str | float | bool | None
    reference: Pairs | None
    counts: str | None
    trials: str | None
    weights: str | None
    alpha: float | None
    scheduler: str | None
    client: Any | None


class FitKeywords(CompareKeywords, total=False):
    cluster: str | None
    firth: bool | None
    ci: table.Interval | None
    se: table.StandardErrors | None
    per: Pairs | None
    crude: bool | None
    margins: bool | None
    groups: int | None
    cutoff: float | None
    validate: bool | None
    resamples: int | None
    folds: int | None
    seed: int | None


class SelectKeywords(FitKeywords, total=False):
    method: table.Method | None
    criterion: table.Criterion | None
    enter: float | None
    remove: float | None
    keep: Sequence[str] | None
