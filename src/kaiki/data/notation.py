"""From text cells to a typed column, in two steps: decide the notation, then convert by it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.cells import MISSING_MARKS, Cells, simplify
from kaiki.data.dates import Dates, DateStyle
from kaiki.data.labels import NOT_AVAILABLE, LabelStyle, decide_labels, read_labels
from kaiki.data.numbers import Clues, NumberStyle, Numerals, may_hide_thousands
from kaiki.data.options import ReadOptions
from kaiki.data.roles import refuse_identifier
from kaiki.data.table import Column, Numbers, Role
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

Notation = NumberStyle | DateStyle | LabelStyle

_MOST_LEVELS_WITH_A_UNIT = 12  # 1月 to 12月 are levels; more such cells are measurements
_PROBE = 200


def decide(cells: Cells, role: Role, options: ReadOptions, clues: Clues) -> Notation:
    """How the column is written. A stray cell does not change it: `convert` refuses that."""
    if role is Role.LABEL:
        return LabelStyle(_missing_labels(options))
    if role is Role.GROUP:
        return _decide_group(cells, options)
    point_in_doubt = options.decimal == "comma" or clues.thousands_points
    if not point_in_doubt and _plain_numbers(cells) is not None:
        return NumberStyle()
    numerals = Numerals(cells)
    if _prevail(numerals.found, cells):
        return numerals.decide(options, clues)
    if cells.simple.str.contains(r"\d.+\d").any() and _prevail(
        (dates := Dates(cells)).found, cells
    ):
        return dates.decide(options)
    if role is Role.NUMBER:
        return NumberStyle()
    _refuse_units(cells)
    return decide_declared_text(cells, role, options)


def decide_declared_text(cells: Cells, role: Role, options: ReadOptions) -> Notation:
    """The notation of a column that is known to hold labels."""
    missing = _missing_labels(options)
    if role is Role.ANY:
        present = ~cells.spellings.is_in(["", *missing]).to_numpy()
        refuse_identifier(cells.name, int(present.sum()), int(cells.counts[present].sum()))
    return LabelStyle(missing) if role is Role.LABEL else decide_labels(cells, missing, options)


def convert(cells: Cells, notation: Notation) -> tuple[Column, list[Finding]]:
    if isinstance(notation, LabelStyle):
        return read_labels(cells, notation)
    if notation == NumberStyle() and (plain := _plain_numbers(cells)) is not None:
        return Numbers(plain[0]), _missing_marks(cells.name, plain[1])
    if isinstance(notation, DateStyle):
        values = Dates(cells).values(notation)
        findings = _dates_read(cells, values)
    else:
        numerals = Numerals(cells)
        values = numerals.values(notation)
        findings = numerals.conversions(values)
    if (stray := np.isnan(values) & cells.present).any():
        raise _stray_cell(cells, stray, notation)
    findings += _missing_marks(cells.name, cells.spellings.filter(~cells.present).to_list())
    return Numbers(cells.spread(values), isinstance(notation, DateStyle)), findings


def lone_points(cells: Cells) -> list[Finding]:
    """A caution for files with decimal commas, whose writers may mark thousands with a point."""
    if not may_hide_thousands(cells.spellings):
        return []
    message = Text(
        "In the column “{column}”, the point in cells such as “{cell}” was read as a decimal"
        " point. Use --decimal comma if it separates thousands.",
        **cells.first(cells.spellings.str.contains(".", literal=True).to_numpy()),
    )
    return [Finding("number_format", message)]


def _plain_numbers(cells: Cells) -> tuple[NDArray[np.float64], list[str]] | None:
    """The values and the missing marks, if the column holds nothing else: the quick way."""
    if cells.text.dtype != pl.String:
        return None
    for text in (cells.text.head(_PROBE), cells.text):
        values = text.cast(pl.Float64, strict=False)
        others = text.filter(values.is_null()).drop_nulls().unique()
        if not all(simplify(cell) in MISSING_MARKS for cell in others):
            return None
    return values.to_numpy(), others.str.strip_chars().to_list()


def _prevail(found: NDArray[np.bool_], cells: Cells) -> bool:
    """Whether the found spellings are at least half, of the spellings or of the rows."""
    others = cells.present & ~found
    by_rows = cells.counts[found].sum() >= cells.counts[others].sum()
    return bool(by_rows or found.sum() >= others.sum())


def _missing_labels(options: ReadOptions) -> frozenset[str]:
    return frozenset() if options.keep_na else NOT_AVAILABLE


def _decide_group(cells: Cells, options: ReadOptions) -> Notation:
    text = cells.simple.filter(cells.present)
    values = text.cast(pl.Float64, strict=False)
    if values.has_nulls() or text.is_empty():
        return decide_labels(cells, _missing_labels(options), options)
    kept = cells.spellings.is_in(list(NOT_AVAILABLE)).to_numpy() & options.keep_na
    marks = frozenset(cells.spellings.filter(~cells.present & ~kept)) - {""}
    # As numbers, 007 would lose its zeros, a long ID its last digits, and 1.10 would become 1.1.
    fractions = values != values.round()
    if (
        kept.any()
        or text.str.contains(r"^[-+]?0\d|^[-+]?\d{16}|^\d+e\d|n").any()
        or text.filter(fractions).n_unique() > values.filter(fractions).n_unique()
    ):
        return decide_labels(cells, marks, options)
    return NumberStyle()


def _refuse_units(cells: Cells) -> None:
    """Measurements with their unit typed into every cell must not become a factor."""
    units = cells.simple.str.extract(r"^[-+]?\d[\d.,]* ?(\D+\d?)$")
    measured = units.is_in(units.drop_nulls().mode().sort().head(1).to_list())
    found = measured.fill_null(False).to_numpy()
    all_differ = found.sum() == cells.counts[found].sum() > 4
    if (found.sum() > _MOST_LEVELS_WITH_A_UNIT or all_differ) and _prevail(found, cells):
        message = Text(
            "The column “{column}” holds numbers with a unit, such as “{cell}” ({place}). Remove"
            " the unit from the cells, or write factor({column}) if they are categories.",
            **cells.first(found),
        )
        raise KaikiError("bad_cell", message)


def _stray_cell(cells: Cells, stray: NDArray[np.bool_], notation: Notation) -> KaikiError:
    if isinstance(notation, DateStyle):
        message = Text(
            "The column “{column}” holds dates, but “{cell}” ({place}) is not a date written like"
            " the others. Correct or empty the cell, or write factor({column}) if the column"
            " holds categories.",
            **cells.first(stray),
        )
    elif (unlike := stray & Numerals(cells).found).any():
        message = Text(
            "In the column “{column}”, “{cell}” ({place}) has another decimal mark or unit than"
            " the other numbers. Write them all in the same way.",
            **cells.first(unlike),
        )
    else:
        message = Text(
            "The column “{column}” is read as numbers, but “{cell}” ({place}) is not a number."
            " Correct or empty the cell, or write factor({column}) if the column holds"
            " categories.",
            **cells.first(stray),
        )
    return KaikiError("bad_cell", message)


def _dates_read(cells: Cells, values: NDArray[np.float64]) -> list[Finding]:
    days = cells.spread(values)
    if not (known := days[~np.isnan(days)]).size:
        return []
    message = Text(
        "The column “{column}” was read as dates (“{cell}” is {date}) and counts days since"
        " 1970-01-01.",
        **cells.first(~np.isnan(values)),
        date=str(np.datetime64(int(np.floor(known[0])), "D")),
    )
    return [Finding("dates", message)]


def _missing_marks(column: str, marks: list[str]) -> list[Finding]:
    # A blank, NA and NaN can mean nothing else among numbers, and dropped rows are counted anyway.
    if not (unusual := sorted({mark for mark in marks if simplify(mark) not in ("", "na", "nan")})):
        return []
    message = Text(
        "In the column “{column}”, these cells were read as missing: {marks}.",
        column=column,
        marks=[f"“{mark}”" for mark in unusual],
    )
    return [Finding("missing_mark", message)]
