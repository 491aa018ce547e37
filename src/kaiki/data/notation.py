"""From text cells to a typed column, in two steps: decide the notation, then convert by it."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.cells import MISSING_MARKS, simplify
from kaiki.data.dates import Dates, DateStyle
from kaiki.data.labels import NOT_AVAILABLE, LabelStyle, decide_labels
from kaiki.data.numbers import Clues, NumberStyle, Numerals, conversions, may_hide_thousands
from kaiki.data.options import ReadOptions
from kaiki.data.roles import refuse_identifier
from kaiki.data.spellings import SAMPLED, Mask, Spellings, spell
from kaiki.data.table import Numbers, Place, Role
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

ValueStyle = NumberStyle | DateStyle
Notation = ValueStyle | LabelStyle

_MOST_LEVELS_WITH_A_UNIT = 12  # 1月 to 12月 are levels; more such cells are measurements
_PROBE = 200
_WHOLE = r"^[-+]?(0|[1-9][0-9]{0,14})$"


def sample_of(cells: Spellings) -> Spellings:
    """A few spellings from which `decide` and `check_values` conclude what they would from all."""
    if len(cells.text) <= SAMPLED:
        return cells
    numerals = Numerals(cells)
    traits = [*numerals.traits(), cells.simple.str.contains(_WHOLE)]
    dates = _dates(numerals)
    return cells.thinned([*traits, *(dates.traits() if dates else ())])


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
    point_in_doubt = options.decimal == "comma" or clues.thousands_points
    if not point_in_doubt and sample.are_plain:
        return NumberStyle()
    numerals = Numerals(sample)
    if _prevail(numerals.found, sample):
        return numerals.decide(options, clues)
    if (dates := _dates(numerals)) and _prevail(dates.found, sample):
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


def check_values(sample: Spellings, style: ValueStyle) -> list[Finding]:
    """Refuse a cell that is not written in this style, and say how the others are read."""
    values = _values(sample, style)
    marks = _missing_marks(sample.name, sample.text.filter(~sample.present).to_list())
    if isinstance(style, DateStyle):
        return _dates_read(sample, values) + marks
    return conversions(sample, values) + marks


def read_values(name: str, cells: pl.Series, style: ValueStyle, place: Place) -> Numbers:
    if style == NumberStyle() and (plain := plain_numbers(cells)) is not None:
        return Numbers(plain.to_numpy())
    codes, spellings = spell(name, cells, place)
    values = np.append(_values(spellings, style), np.nan)
    return Numbers(values[codes], isinstance(style, DateStyle))


def read_as_numbers(name: str, cells: pl.Series, place: Place) -> Numbers:
    """A whole column at once, with nothing known of where it came from."""
    spellings = spell(name, cells, place)[1]
    style = decide(spellings, lambda: spellings, Role.NUMBER, ReadOptions(), Clues())
    assert not isinstance(style, LabelStyle)
    return read_values(name, cells, style, place)


def plain_numbers(cells: pl.Series) -> pl.Series | None:
    """The values, if the column holds only plain numbers and missing marks: the quick way."""
    if cells.dtype != pl.String:
        return None
    for text in (cells.head(_PROBE), cells):
        values = text.cast(pl.Float64, strict=False)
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
        values = Dates(cells).values(style)
    elif style == NumberStyle() and cells.are_plain:
        return cells.plain
    else:
        values = Numerals(cells).values(style)
    if (stray := np.isnan(values) & cells.present).any():
        raise _stray_cell(cells, stray, style)
    return values


def _dates(numerals: Numerals) -> Dates | None:
    """Taking cells apart as dates is slow, so it is done only if some may be."""
    others = numerals.cells.simple.filter(~numerals.found)
    return Dates(numerals.cells) if others.str.contains(r"\d.+\d").any() else None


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


def _stray_cell(cells: Spellings, stray: Mask, notation: Notation) -> KaikiError:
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
    if not (unusual := sorted({mark for mark in marks if simplify(mark) not in ("", "na", "nan")})):
        return []
    message = Text(
        "In the column “{column}”, these cells were read as missing: {marks}.",
        column=column,
        marks=[f"“{mark}”" for mark in unusual],
    )
    return [Finding("missing_mark", message)]
