"""From text cells to a typed column, in two steps: decide the notation, then convert by it."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.notation.cells import MISSING_MARKS, simplify
from kaiki.data.notation.dates import Dates, DateStyle
from kaiki.data.notation.labels import NOT_AVAILABLE, LabelStyle, decide_labels, read_as_missing
from kaiki.data.notation.numbers import (
    Clues,
    NumberStyle,
    Numerals,
    conversions,
    may_hide_thousands,
)
from kaiki.data.notation.spellings import SAMPLED, Mask, Spellings, spell
from kaiki.data.options import ReadOptions
from kaiki.data.roles import refuse_identifier
from kaiki.data.table import Numbers, Place, Role
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

ValueStyle = NumberStyle | DateStyle
Notation = ValueStyle | LabelStyle

_MOST_LEVELS_WITH_A_UNIT = 12  # 1月 to 12月 are levels; more such cells are measurements
_PROBE = 200
LONGEST_UNSAMPLED = 10_000
_ONES = dict.fromkeys("23456789", "1")
_WHOLE = r"^[-+]?(0|[1-9][0-9]{0,14})$"


def sample_of(cells: Spellings) -> Spellings:
    """A few spellings from which `decide` and `check_values` conclude what they would from all."""
    if len(cells.text) <= LONGEST_UNSAMPLED:
        return cells
    # To the rules for numbers the digits from 1 to 9 are all alike, so a few shapes stand for all.
    codes, shapes = spell(cells.name, cells.text.str.replace_many(_ONES), cells.place, trim=False)
    numerals = Numerals(shapes)
    traits = [*numerals.traits(), shapes.simple.str.contains(_WHOLE)]
    kinds = (
        pl.DataFrame({str(n): trait for n, trait in enumerate(traits)}).to_struct().rank("dense")
    )
    dates = Dates(cells).traits() if _may_be_dates(numerals) else []
    return cells.thinned([kinds.gather(codes), *dates])


def decide(
    sample: Spellings,
    every: Callable[[], Spellings],
    role: Role,
    options: ReadOptions,
    clues: Clues,
) -> Notation:
    """How the column is written. A stray cell does not change it: `check_values` refuses that."""
    if role is Role.LABEL:
        return LabelStyle(_missing_labels(options))
    if role is Role.GROUP:
        are_whole = sample.simple.filter(sample.present).str.contains(_WHOLE).all()
        return _decide_group(sample if are_whole else every(), options)
    point_in_doubt = options.decimal == "comma" or clues.doubt_points
    if not point_in_doubt and sample.are_plain:
        return NumberStyle()
    if sample.are_plain or sample.simple.str.contains("[0-9]|inf").any():
        numerals = Numerals(sample)
        if _prevail(numerals.found | (numerals.perhaps_negative & numerals.found.any()), sample):
            return numerals.decide(options, clues)
        if _may_be_dates(numerals) and _prevail((dates := Dates(sample)).found, sample):
            return dates.decide(options)
    if role is Role.NUMBER:
        return NumberStyle()
    _refuse_units(cells := every())
    return decide_declared_text(cells, role, options)


def decide_declared_text(cells: Spellings, role: Role, options: ReadOptions) -> Notation:
    """The notation of a column that is known to hold labels."""
    missing = _missing_labels(options)
    if role is Role.ANY:
        present = ~cells.text.is_in(["", *missing]).to_numpy()
        refuse_identifier(cells.name, int(present.sum()), int(cells.counts[present].sum()))
    return LabelStyle(missing) if role is Role.LABEL else decide_labels(cells, missing, options)


def check_values(sample: Spellings, style: ValueStyle, role: Role) -> list[Finding]:
    """Refuse a cell that is not written in this style, and say how the others are read."""
    values = _values(sample, style)
    if (stray := np.isnan(values) & sample.present).any():
        raise _stray_cell(sample, stray, style, role)
    marks = _missing_marks(sample.name, sample.text.filter(~sample.present).to_list())
    if isinstance(style, DateStyle):
        return _dates_read(sample, values) + marks
    return conversions(sample, values) + marks


def read_values(name: str, cells: pl.Series, style: ValueStyle, place: Place) -> Numbers:
    """The cells have passed `check_values`."""
    if isinstance(style, NumberStyle) and cells.dtype == pl.String:
        plain = cells.str.replace_many({".": "", ",": "."}) if style.decimal_comma else cells
        if (values := plain_numbers(plain)) is not None:
            return Numbers(values.to_numpy())
    codes, spellings = spell(name, cells, place)
    distinct = _values(spellings, style)
    if (stray := np.isnan(distinct) & spellings.present).any():  # never a silent gap
        raise _stray_cell(spellings, stray, style, Role.NUMBER)
    return Numbers(np.append(distinct, np.nan)[codes], isinstance(style, DateStyle))


def read_as_numbers(name: str, cells: pl.Series, place: Place) -> Numbers:
    """A whole column at once, with nothing known of where it came from."""
    spellings = spell(name, cells, place)[1]
    style = decide(spellings, lambda: spellings, Role.NUMBER, ReadOptions(), Clues())
    assert not isinstance(style, LabelStyle)
    check_values(spellings, style, Role.NUMBER)
    return read_values(name, cells, style, place)


def plain_numbers(cells: pl.Series) -> pl.Series | None:
    """The values, if the column holds only plain numbers and missing marks: the quick way."""
    if cells.dtype != pl.String:
        return None
    for text in (cells.head(_PROBE), cells):
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() == text.null_count():
            continue
        others = text.filter(values.is_null()).drop_nulls().unique()
        if not all(simplify(cell) in MISSING_MARKS for cell in others):
            return None
    return values


def lone_points(sample: Spellings) -> list[Finding]:
    """A caution for files with decimal commas, whose writers may mark thousands with a point."""
    if sample.omits_numbers or not may_hide_thousands(sample.text.filter(sample.present)):
        return []
    message = Text(
        "In the column “{column}”, the point in cells such as “{cell}” was read as a decimal"
        " point. Use --decimal comma if it separates thousands.",
        **sample.first(sample.text.str.contains(".", literal=True).to_numpy() & sample.present),
    )
    return [Finding("number_format", message)]


def _values(cells: Spellings, style: ValueStyle) -> NDArray[np.float64]:
    if isinstance(style, DateStyle):
        return Dates(cells).values(style)
    if style == NumberStyle() and cells.are_plain:
        return cells.plain
    return Numerals(cells).values(style)


def _may_be_dates(numerals: Numerals) -> bool:
    """Taking cells apart as dates is slow."""
    return numerals.cells.simple.filter(~numerals.found).str.contains(r"\d\D+\d").any()


def _prevail(found: Mask, cells: Spellings) -> bool:
    """Whether the found spellings are at least half, of the rows or of a few spellings."""
    others = cells.present & ~found
    by_rows = cells.counts[found].sum() >= cells.counts[others].sum()
    return bool(by_rows or min(found.sum(), SAMPLED - 1) >= others.sum())


def _missing_labels(options: ReadOptions) -> frozenset[str]:
    return frozenset() if options.keep_na else NOT_AVAILABLE


def _decide_group(cells: Spellings, options: ReadOptions) -> Notation:
    text = cells.simple.filter(cells.present)
    values = text.cast(pl.Float64, strict=False)
    if values.has_nulls() or text.is_empty():
        return decide_labels(cells, _missing_labels(options), options)
    kept = cells.text.is_in(list(NOT_AVAILABLE)).to_numpy() & options.keep_na
    marks = frozenset(cells.text.filter(~cells.present & ~kept)) - {""}
    # As numbers, 007 would lose its zeros, a long ID its last digits, and 1.10 would become 1.1.
    fractions = values != values.round()
    if (
        kept.any()
        or text.str.contains(r"^[-+]?0\d|^[-+]?\d{16}|^\d+e\d|n").any()
        or text.filter(fractions).n_unique() > values.filter(fractions).n_unique()
    ):
        return decide_labels(cells, marks, options)
    return NumberStyle()


def _refuse_units(cells: Spellings) -> None:
    """Measurements with their unit typed into every cell must not become a factor."""
    if not any(cell.lstrip("+-")[:1].isdigit() for cell in cells.simple):
        return
    units = cells.simple.str.extract(r"^[-+]?\d[\d.,]* ?(\D+\d?)$")
    measured = units.is_in(units.drop_nulls().mode().sort().head(1).to_list())
    found = measured.fill_null(False).to_numpy()
    all_differ = found.sum() == cells.counts[found].sum() > 4
    if (found.sum() > _MOST_LEVELS_WITH_A_UNIT or all_differ) and _prevail(found, cells):
        message = Text(
            "The column “{column}” holds numbers with a unit, such as “{cell}” ({place}). Remove"
            " the unit from the cells, or use factor({column}) if they are categories.",
            **cells.first(found),
        )
        raise KaikiError("bad_cell", message)


def _stray_cell(cells: Spellings, stray: Mask, style: ValueStyle, role: Role) -> KaikiError:
    if isinstance(style, DateStyle):
        message = Text(
            "The column “{column}” holds dates, but “{cell}” ({place}) is not a date written like"
            " the others. Correct or empty the cell.",
            **cells.first(stray),
        )
    elif (unsigned := stray & (numerals := Numerals(cells)).perhaps_negative).any():
        message = Text(
            "In the column “{column}”, “{cell}” ({place}) may or may not be negative. Write"
            " negative numbers with a minus sign in front, and others without brackets.",
            **cells.first(unsigned),
        )
    elif (unlike := stray & numerals.found).any():
        message = Text(
            "In the column “{column}”, “{cell}” ({place}) has another decimal mark or unit than"
            " the other numbers. Write them all in the same way.",
            **cells.first(unlike),
        )
    elif role is Role.NUMBER:
        message = Text(
            "The column “{column}” is used as numbers, but “{cell}” ({place}) is not a number."
            " Correct or empty the cell.",
            **cells.first(stray),
        )
    else:
        message = Text(
            "The column “{column}” is read as numbers, but “{cell}” ({place}) is not a number."
            " Correct or empty the cell, or use factor({column}) if the column holds"
            " categories.",
            **cells.first(stray),
        )
    return KaikiError("bad_cell", message)


def _dates_read(cells: Spellings, values: NDArray[np.float64]) -> list[Finding]:
    if not (known := ~np.isnan(values)).any():
        return []
    message = Text(
        "The column “{column}” was read as dates (“{cell}” is {date}) and counts days since"
        " 1970-01-01.",
        **cells.first(known),
        date=str(np.datetime64(int(np.floor(values[cells.earliest(known)])), "D")),
    )
    return [Finding("dates", message)]


def _missing_marks(column: str, marks: list[str]) -> list[Finding]:
    # A blank, NA and NaN can mean nothing else among numbers, and dropped rows are counted anyway.
    unusual = sorted({mark for mark in marks if simplify(mark) not in ("", "na", "nan")})
    return [read_as_missing(column, unusual)] if unusual else []
