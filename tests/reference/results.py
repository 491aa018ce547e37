"""Results as plain values, and the comparison of two such trees."""

import json
import math
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest

import kaiki
from kaiki.analysis.analysis import Analysis
from kaiki.analysis.diagnostics.influence import row_figures

HERE = Path(__file__).parent
# The other properties are the means to these results, or, as `validation`, are random.
RESULTS = [
    name
    for name, value in vars(Analysis).items()
    if isinstance(value, cached_property) and name not in ("estimates", "ranking", "validation")
]


def data(name):
    return pl.read_csv(HERE.parent / "data" / f"{name}.csv")


def from_r(name):
    """The cases that an R script wrote, as parameters."""
    cases = json.loads((HERE / f"{name}.json").read_text())
    for case in cases:
        case["options"] = case.get("options") or {}
    return [pytest.param(c, id=f"{c['formula']} {c['options'] or ''}".strip()) for c in cases]


def plain(value):
    if isinstance(value, msgspec.Struct):
        return {name: plain(getattr(value, name)) for name in value.__struct_fields__}
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value


def each_row(analysis):
    parts = [plain(part) for part in row_figures(analysis.fitted)]
    return [
        dict(zip(part, values, strict=True))
        for part in parts
        for values in zip(*part.values(), strict=True)
    ]


def everything(model):
    analysis = model.analysis
    results = {name: plain(getattr(analysis, name)) for name in RESULTS}
    return results | {"selection": plain(analysis.selection), "rows": each_row(analysis)}


def differences(actual, expected, rel, tiny, path=""):
    """Where `actual` departs from `expected`, which may have fewer keys."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from differences(actual[key], value, rel, tiny, f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for at, (one, other) in enumerate(zip(actual, expected, strict=True)):
            yield from differences(one, other, rel, tiny, f"{path}[{at}]")
    elif isinstance(expected, str) and isinstance(actual, str):
        if without_brackets(actual) != without_brackets(expected):
            yield path, actual, expected
    elif isinstance(expected, int | float) and isinstance(actual, int | float):
        if path.endswith("p_value") and min(actual, expected) > 0:  # small ones keep their digits
            actual, expected = math.log(actual) - 1, math.log(expected) - 1
        if not math.isclose(actual, expected, rel_tol=rel, abs_tol=tiny):
            yield path, actual, expected
    elif actual != expected:
        yield path, actual, expected


def assert_same(actual, expected, rel=1e-7, tiny=1e-10):
    found = list(differences(plain(actual), plain(expected), rel, tiny))
    assert not found, "\n".join(f"{path}: {a!r}, expected {b!r}" for path, a, b in found[:8])


def without_brackets(name):
    """R writes race[white] as racewhite."""
    return name.replace("[", "").replace("]", "")


def refusal(function, *arguments, **options):
    with pytest.raises(kaiki.KaikiError) as caught:
        function(*arguments, **options)
    return caught.value
