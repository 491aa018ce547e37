"""The saved model: versioned JSON with the estimates and the main results, and no row of data."""

import codecs
import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from kaiki.analysis.overview import Overview
from kaiki.analysis.prediction.prediction import Estimates
from kaiki.data import Notation
from kaiki.data.notation.dates import USUAL_PIVOT
from kaiki.design.coding import Design, Term
from kaiki.design.outcome import BoundOutcome, Outcome
from kaiki.design.sample import Range
from kaiki.design.variables import Variable
from kaiki.errors import KaikiError
from kaiki.families import family_of
from kaiki.files import PathLike, atomic_write
from kaiki.formula.grammar import parse_expression, quote
from kaiki.formula.syntax import Dot, Name, spell, walk
from kaiki.numerics.arrays import Floats
from kaiki.text import Text

FORMAT = "kaiki-model"
VERSION = 2
_END_OF_2035 = 24_106  # in days since 1970


class _Header(Struct, frozen=True):
    format: str
    version: int


class _Variable(Struct, frozen=True):
    formula: str
    expression: str
    levels: tuple[str, ...] | None


class _Term(Struct, frozen=True):
    variables: list[int]
    skipped: tuple[int, ...]


class _Parameters(Struct, frozen=True):
    predictors: int = 1
    extras: dict[str, float] = field(default_factory=dict)  # on the scale on which they are fitted


class _Response(Struct, frozen=True):
    expression: str
    spellings: list[str]  # of the event
    ceiling: float | None  # None for a count, which has none


class _Predictor(Struct, frozen=True):
    """Estimates in plain values. Each inner list has one number for each column of the design."""

    variables: list[_Variable]
    terms: list[_Term]
    intercept: bool
    ranges: dict[str, Range]
    shifts: list[float]
    coefficients: list[float]
    root: list[bytes] | None  # see `_packed`
    sigma: float | None
    aliases: list[list[float]]
    directions: list[list[float]]
    undetermined: list[list[float]]
    # Format 1 has none of the rest.
    notations: dict[str, Notation] | None = None
    layout: _Parameters = field(default_factory=_Parameters)
    response: _Response | None = None
    offset: _Variable | None = None
    confined: list[list[float]] = field(default_factory=list)


class _Saved(_Header, frozen=True):
    results: dict[str, Any]
    predictor: _Predictor


def save(overview: Overview[Any, Any], estimates: Estimates, path: PathLike) -> None:
    design, names = estimates.design, family_of(estimates.outcome).extras
    number = {variable: at for at, variable in enumerate(design.variables)}
    predictor = _Predictor(
        list(map(_spelled, number)),
        [_Term([number[each] for each in term.variables], term.skipped) for term in design.terms],
        design.intercept,
        dict(estimates.ranges),
        design.shifts.tolist(),
        estimates.coefficients.tolist(),
        None if estimates.root is None else list(map(_packed, estimates.root.T)),
        estimates.sigma,
        estimates.aliases.tolist(),
        estimates.directions.tolist(),
        estimates.undetermined.tolist(),
        dict(estimates.notations),
        _Parameters(extras=dict(zip(names, estimates.extras.tolist(), strict=True))),
        _saved_response(estimates.response) if estimates.response else None,
        _spelled(design.offset) if design.offset else None,
        estimates.confined.tolist(),
    )
    results = msgspec.to_builtins(overview, enc_hook=np.generic.item)
    content = msgspec.json.encode(
        _Saved(FORMAT, VERSION, results, predictor), enc_hook=np.generic.item
    )
    with atomic_write(path) as temporary:
        temporary.write_bytes(msgspec.json.format(content, indent=1 if design.width < 100 else -1))


def _spelled(variable: Variable) -> _Variable:
    texts = spell(variable.node, quote), spell(variable.expression, quote)
    return _Variable(*texts, variable.levels)


def _saved_response(bound: BoundOutcome) -> _Response:
    ceiling = bound.ceiling if math.isfinite(bound.ceiling) else None
    return _Response(spell(bound.expression, quote), sorted(bound.spellings), ceiling)


def _packed(vector: Floats) -> bytes:
    """Little-endian floats without the zeros at the end, which JSON holds as Base64.

    The root is triangular and grows as the square of the columns, so decimals would be too long.
    """
    return np.trim_zeros(vector, "b").astype("<f8").tobytes()


def _unpacked(vectors: list[bytes], width: int) -> Floats:
    _require(len(vectors) <= width, "root")
    array = np.zeros((len(vectors), width))
    for row, packed in zip(array, vectors, strict=True):
        values = np.frombuffer(packed, "<f8")
        _require(len(values) <= width and bool(np.isfinite(values).all()), "root")
        row[: len(values)] = values
    return array


def load(path: PathLike) -> tuple[Overview[Any, Any], Estimates]:
    try:
        content = Path(path).read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        message = Text("Cannot read {path}: {reason}.", path=str(path), reason=error.strerror)
        raise KaikiError("no_file", message) from None
    try:
        header = msgspec.json.decode(content, type=_Header)
        _require(header.format == FORMAT and header.version >= 1, "format")
        if header.version <= VERSION:
            saved = msgspec.json.decode(content, type=_Saved)
            overview = _overview(saved.results)
            return overview, _estimates(saved.predictor, overview)
    except (ValueError, RecursionError, KaikiError, msgspec.MsgspecError) as error:
        message = Text(
            "{path} is not a model saved by kaiki, or it is damaged ({detail}). "
            "Save one with kaiki fit DATA FORMULA --save MODEL.json.",
            path=str(path),
            detail=str(error)[:100],
        )
        raise KaikiError("bad_model", message) from None
    message = Text(
        "{path} was saved by a later kaiki, in format {version}. Upgrade kaiki to open it.",
        path=str(path),
        version=header.version,
    )
    raise KaikiError("bad_model", message)


def _overview(results: dict[str, Any]) -> Overview[Any, Any]:
    family = family_of(msgspec.convert(results.get("outcome"), Outcome))
    generic: Any = Overview
    overview: Overview[Any, Any] = msgspec.convert(
        results, generic[family.coefficient, family.summary]
    )
    inference = overview.inference
    _require(overview.family == overview.outcome.family, "family")
    _require(
        0 < inference.alpha < 1 and (inference.df is None or 0 <= inference.df < 2**63), "inference"
    )
    return overview


def _estimates(saved: _Predictor, overview: Overview[Any, Any]) -> Estimates:
    variables = [_variable(each, saved.ranges) for each in saved.variables]
    terms = []
    for term in saved.terms:
        _require(all(0 <= at < len(variables) for at in term.variables), "terms")
        _require(
            0 < len(term.variables) == len(term.skipped) and {*term.skipped} <= {0, 1}, "terms"
        )
        terms.append(Term(tuple(variables[at] for at in term.variables), term.skipped))
    offset = _variable(saved.offset, saved.ranges) if saved.offset else None
    design, extras = Design.of(terms, saved.intercept, offset), saved.layout.extras
    _require(not (offset and offset.levels), "offset")
    _require(saved.layout.predictors == 1, "layout")
    _require(tuple(extras) == family_of(overview.outcome).extras, "layout")
    _require(all(term.width for term in terms) and saved.ranges.keys() <= {*design.inputs}, "terms")
    names = [design.names[column] for column in design.columns]
    _require(names == [row.name for row in overview.coefficients], "coefficients")

    def array(rows: list[list[float]]) -> Floats:
        return np.array(rows, float).reshape(len(rows), design.width)

    shifts, coefficients = array([saved.shifts, saved.coefficients])
    return Estimates(
        overview.outcome,
        replace(design, shifts=shifts),
        saved.ranges,
        coefficients,
        None if saved.root is None else _unpacked(saved.root, design.width).T,
        overview.inference.df,
        overview.inference.alpha,
        saved.sigma,
        array(saved.aliases),
        array(saved.directions),
        array(saved.undetermined),
        _notations_of_format_1(saved) if saved.notations is None else saved.notations,
        array(saved.confined),
        np.array([*extras.values()]),
        _response(saved.response, overview.outcome) if saved.response else None,
    )


def _response(saved: _Response, outcome: Outcome) -> BoundOutcome:
    expression, ceiling = parse_expression(saved.expression), saved.ceiling or math.inf
    return BoundOutcome(outcome, expression, frozenset(saved.spellings), ceiling)


def _notations_of_format_1(saved: _Predictor) -> dict[str, Notation]:
    """Such a fit took 25% for 25, and two-digit years for 1969 to 2068, as its range may show."""
    return {
        name: Notation("date", pivot=USUAL_PIVOT if limits.high > _END_OF_2035 else None)
        if limits.is_date
        else Notation(in_format_1=True)
        for name, limits in saved.ranges.items()
    }


def _variable(saved: _Variable, ranges: dict[str, Range]) -> Variable:
    """Its text goes through the formula grammar, as any formula does."""
    node, expression = parse_expression(saved.formula), parse_expression(saved.expression)
    variable = Variable(node, expression, saved.levels)
    is_text = bool(saved.levels) and isinstance(expression, Name)
    _require(
        saved.levels != () and bool(variable.inputs) and Dot() not in walk(expression), "variables"
    )
    _require(is_text or ranges.keys() >= {*variable.inputs}, "ranges")
    return variable


def _require(condition: bool, part: str) -> None:
    if not condition:
        raise ValueError(part)
