"""The form of a cell: all that the rules need to know of how it is written.

A column has few forms however many cells it has, so its notation is decided in bounded memory.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from kaiki.data.notation.dates import ORDERS, USUAL_PIVOT, read_day, read_time, split_moment
from kaiki.data.notation.words import MISSING_MARKS, simplify_all
from kaiki.data.table import Floats, Notation

FULL_YEAR = 100  # stands for any year of four digits
_LONGEST_VALUE = 80  # characters

_CURRENCY = r"us\$|r\$|[$¥€£₩₹\\円]"  # a yen sign saved as CP932 comes back as a backslash
_NUMBER = (
    rf"(?P<sign>[-+▲△])? ?(?P<open>\()?(?P<prefix>{_CURRENCY})? ?(?P<inner>[-▲△(])?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ’]*[0-9.])?)(?P<exponent>e[-+]?[0-9]+)?(?P<close>\))?"
    rf" ?(?P<suffix>%|{_CURRENCY}|(?P<word>[^0-9.,()]{{1,12}}[0-9]?))?"
)
# Without a currency, (38) may as well be provisional, and 65- a range.
_PERHAPS_NEGATIVE = r"\([0-9][0-9., ]*%?\)|[0-9][0-9., ]*-"
_SPACED = r"1[01]{0,2}([ '’][01]{3})+([.,][01]+)?"
_WITH_MARK = {  # with a point, the commas may also stand as in India: 12,34,567
    ".": r"([01]+|1[01]{0,2}(,[01]{3})+|1[01]?(,[01]{2})+,[01]{3})(\.[01]*)?|\.[01]+",
    ",": r"([01]+|1[01]{0,2}(\.[01]{3})+)(,[01]+)?|,[01]+",
}
_PLAIN = r"[-+]?([01]+\.?[01]*|\.[01]+)(e[-+]?[01]+)?"
_CODE = r"[-+]?(0[01]|[01]{16}|[01]+e[01]).*"
_SHAPE = str.maketrans("23456789", "11111111")
_DIGITS = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


class Form(NamedTuple):
    kind: Literal["missing", "number", "measure", "date", "bracketed", "ratio", "word"]
    unit: str = ""
    marks: str = ".,"  # the decimal marks under which it is a number
    holds: str = ""  # the points and commas among its digits
    is_plain: bool = False  # any program would read it as a number
    is_zero: bool = False
    is_code: bool = False  # as a number it would lose something, as 007 and a long ID do
    years: tuple[int | None, ...] = ()  # in each order of day and month; None where it is no date
    differs: bool = False  # two of those orders give different days


class _Numeral(NamedTuple):
    form: Form
    digits: slice | None = None  # with the exponent
    sign: int = 1


WORD, HOURS = Form("word"), Form("number", "hours")
DATE = Form("date", years=(FULL_YEAR,) * len(ORDERS))
_MOMENT = _Numeral(Form("word"))  # only the digits themselves can tell


def forms_of(cells: Sequence[str]) -> list[Form]:
    return _parse(simplify_all(cells))[0]


def mark_of(notation: Notation) -> str:
    return "," if notation.decimal == "comma" else "."


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def fits(form: Form, notation: Notation) -> bool:
    """Whether a cell of this form has a value, or is plainly missing, in a column so written."""
    if form.kind == "missing":
        return True
    if notation.kind == "date":
        order = ORDERS.index(notation.date_order or "ymd")
        return form.kind == "date" and form.years[order] is not None
    if form.kind not in ("number", "measure") or mark_of(notation) not in form.marks:
        return False
    # A currency may be left off, but beside percentages a bare 0.5 could mean 50%.
    is_bare = not form.unit and (form.is_zero or is_currency(notation.unit))
    return is_bare or form.unit == notation.unit


def values_of(
    cells: Sequence[str], notation: Notation, wall_clock: bool = False
) -> tuple[Floats, list[bool]]:
    """The value of each cell or NaN, and whether the cell fits the notation."""
    simple = simplify_all(cells)
    forms, numerals = _parse(simple)
    fitting = {form: fits(form, notation) for form in set(forms)}
    fit = [fitting[form] for form in forms]
    values = np.full(len(cells), np.nan)
    at = [i for i, form in enumerate(forms) if fit[i] and form.kind != "missing"]
    if notation.kind == "date":
        values[at] = [_days(simple[i], notation, wall_clock) for i in at]
        return values, fit
    if notation.unit == "hours":
        values[at] = [time.seconds / 3600 if (time := read_time(simple[i])) else 0 for i in at]
    elif at:
        joined = "\0".join([simple[i][numerals[i].digits or slice(None)] for i in at])
        digits = joined.translate(_DIGITS[mark_of(notation)]).split("\0")
        if notation.unit == "%" and not notation.in_format_1:
            digits = list(map(_hundredth, digits))
        values[at] = np.multiply(list(map(float, digits)), [numerals[i].sign for i in at])
    return values, fit


def _hundredth(digits: str) -> str:
    """Moving the point gives the very number that a workbook holds, and dividing may not."""
    mantissa, _, exponent = digits.partition("e")
    return f"{mantissa}e{int(exponent or 0) - 2}"


def _days(cell: str, notation: Notation, wall_clock: bool) -> float:
    text, time = split_moment(cell)
    day = read_day(text)[ORDERS.index(notation.date_order or "ymd")]
    assert day and time
    seconds = time.seconds if wall_clock else time.seconds - time.zone
    return day.count(notation.pivot or USUAL_PIVOT) + seconds / 86400


def _parse(simple: list[str]) -> tuple[list[Form], list[_Numeral]]:
    """The digits from 1 to 9 are all alike to a number's form, so a few shapes stand for all."""
    shapes = "\0".join(simple).translate(_SHAPE).split("\0") if simple else []
    numerals = list(map(_numeral, shapes))
    pairs = zip(simple, numerals, strict=True)
    return [_moment(cell) if own is _MOMENT else own.form for cell, own in pairs], numerals


@lru_cache(2**14)
def _numeral(shape: str) -> _Numeral:
    if shape in MISSING_MARKS:
        return _Numeral(Form("missing", shape))
    if re.fullmatch("[-+]?inf(inity)?", shape):
        return _Numeral(Form("number", is_plain=True, is_code=True))
    if len(shape) > _LONGEST_VALUE:
        return _Numeral(WORD)
    if re.fullmatch(_PERHAPS_NEGATIVE, shape):
        return _Numeral(Form("bracketed"))
    found = re.fullmatch(_NUMBER, shape)
    if found and not re.search("[-:/時年][01]|[01]-?[a-z]{3}-?[01]{2}", found["suffix"] or ""):
        numeral = _number(found)
        if numeral.form.marks:
            return numeral
    is_moment = re.search("[01][^01]+[01]", shape) and re.search("[-/.:年時]|[a-z]{3}", shape)
    return _MOMENT if is_moment else _Numeral(WORD)


def _number(found: re.Match[str]) -> _Numeral:
    part = found.groupdict("")
    digits, shape = part["digits"], found.string
    if re.fullmatch(_SPACED, digits):
        digits = re.sub("[ '’]", "", digits)
    signs = part["sign"] + part["open"] + part["inner"]
    is_bracketed = "(" in signs  # as accounts show a negative amount of money
    is_sound = len(signs) < 2 and is_bracketed == bool(part["close"])
    is_sound &= bool(part["prefix"] or not is_bracketed) and not (part["prefix"] and part["suffix"])
    form = Form(
        "measure" if part["word"] else "number",
        part["prefix"] + part["suffix"],
        "".join(m for m, rule in _WITH_MARK.items() if is_sound and re.fullmatch(rule, digits)),
        "".join(mark for mark in ".," if mark in digits),
        is_plain=re.fullmatch(_PLAIN, shape) is not None,
        is_zero="1" not in digits,
        is_code=re.fullmatch(_CODE, shape) is not None,
    )
    span = slice(found.start("digits"), max(found.end("digits"), found.end("exponent")))
    return _Numeral(form, span, -1 if signs not in ("", "+") else 1)


def _moment(cell: str) -> Form:
    text, time = split_moment(cell)
    if not text.strip("-0123456789") and len(text) < 6:
        is_ratio = re.fullmatch(r"[0-9]+:[0-9]|1:([6-9][0-9]|[0-9]{3,})", cell)  # such as a titre
        return Form("ratio") if is_ratio else HOURS if read_time(cell) else WORD
    return _date(text) if time else WORD


@lru_cache(2**16)
def _date(text: str) -> Form:
    days = read_day(text)
    if not any(days):
        return WORD
    years = tuple(day and min(day.year, FULL_YEAR) for day in days)
    return Form("date", years=years, differs=len(set(days) - {None}) > 1)
