"""Whether a column holds numbers or dates, how it writes them, and what is said about it."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from kaiki.data.notation.dates import ORDERS, Order, find_pivot
from kaiki.data.notation.forms import FULL_YEAR, Form, fits, is_currency, values_of
from kaiki.data.notation.labels import read_as_missing
from kaiki.data.notation.marks import Marks, decide_mark
from kaiki.data.notation.survey import MOST_SPELLINGS, Survey
from kaiki.data.table import Notation, Role, date_label
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

_MOST_LEVELS_WITH_A_UNIT = 12  # 1月 to 12月 are levels; more such cells are measurements
_FEWEST_MEASUREMENTS = 5


class Hints(NamedTuple):
    """What is known of a column besides its cells."""

    marks: Marks = Marks()
    date_order: Order | None = None  # by --date-order
    model: Notation | None = None  # if its rows are to be predicted for: how the model read it


class Verdict(NamedTuple):
    notation: Notation
    refusal: KaikiError | None = None  # why the column cannot be used, if it cannot


def decide(survey: Survey, role: Role, hints: Hints) -> Verdict:
    """How a column is written. A stray cell does not change that: `stray_cell` sees to it."""
    numbers, dates = survey.forms("number"), survey.forms("date")
    if hints.model is not None:  # one row may be all there is, so no majority is asked for
        if dates and hints.model.kind != "number" and (hints.model.kind == "date" or not numbers):
            return _dates(survey, dates, hints)
        numbers += [form for form in survey.forms("measure") if form.unit == hints.model.unit]
        return _numbers(survey, numbers, hints)
    bracketed = survey.forms("bracketed") if numbers else []
    is_ratios = survey.forms("ratio") and all(form.unit == "hours" for form in numbers)
    if not is_ratios and _prevail(survey, numbers + bracketed):
        return _numbers(survey, numbers, hints)
    if _prevail(survey, dates):
        return _dates(survey, dates, hints)
    unit = _commonest_unit(survey, survey.forms("measure"))
    measures = [form for form in survey.forms("measure") if form.unit == unit]
    are_measures = _prevail(survey, measures)
    if role is Role.NUMBER:
        return _numbers(survey, measures if are_measures else numbers, hints)
    return Verdict(Notation("label"), _with_units(survey, measures) if are_measures else None)


def _prevail(survey: Survey, forms: list[Form]) -> bool:
    """Whether these are at least half of the filled cells, or of a few different ones."""
    others = survey.tally.keys() - {*forms, *survey.forms("missing")}
    if survey.n_rows(forms) >= survey.n_rows(others):
        return True
    return min(survey.n_spellings(forms), MOST_SPELLINGS - 1) >= max(survey.n_spellings(others), 1)


def _commonest_unit(survey: Survey, forms: list[Form]) -> str:
    uses = Counter[str]()
    for form in forms:
        uses[form.unit] += survey.n_rows([form])
    return max(sorted(uses), key=uses.__getitem__, default="")


def _numbers(survey: Survey, forms: list[Form], hints: Hints) -> Verdict:
    telling = [form for form in forms if form.unit or not form.is_zero]
    amounts = [form for form in forms if is_currency(form.unit)]
    unit = _commonest_unit(survey, telling) or _commonest_unit(survey, amounts)
    marks = hints.marks._replace(remembered=hints.model.decimal) if hints.model else hints.marks
    decimal, doubtful = decide_mark(survey, forms, marks)
    in_format_1 = hints.model is not None and hints.model.in_format_1
    notation = Notation("number", decimal, unit, in_format_1=in_format_1)
    if not doubtful:
        return Verdict(notation)
    message = Text(
        "In the column “{column}”, the mark in “{cell}” ({place}) may start the decimals"
        " or separate thousands. Name the decimal mark with --decimal comma or"
        " --decimal point.",
        **survey.example(doubtful),
    )
    return Verdict(notation, KaikiError("ambiguous_number", message))


def _dates(survey: Survey, forms: list[Form], hints: Hints) -> Verdict:
    model = hints.model or Notation()
    fitting = {
        order: survey.n_rows(form for form in forms if form.years[at] is not None)
        for at, order in enumerate(ORDERS)
    }
    best = [order for order in ORDERS if fitting[order] == max(fitting.values())]
    known = [order for order in (hints.date_order, model.date_order) if order and order in best]
    order = (known or best)[0]
    telling = [form for form in forms if form.differs or None in form.years]
    notation = Notation("date", date_order=order if telling else hints.date_order)
    if len(best) > 1 and not known and telling:
        message = Text(
            "In the column “{column}”, the date “{cell}” ({place}) does not show which"
            " number is the day and which the month. Give the order with --date-order"
            " dmy, --date-order mdy or --date-order ymd.",
            **survey.example([form for form in telling if form.differs] or telling),
        )
        return Verdict(notation, KaikiError("ambiguous_date", message))

    years = {form: form.years[ORDERS.index(order)] for form in forms}
    short = {form: year for form, year in years.items() if year is not None and year != FULL_YEAR}
    if model.pivot or not short:
        return Verdict(replace(notation, pivot=model.pivot))
    if pivot := find_pivot(set(short.values())):
        return Verdict(replace(notation, pivot=pivot))
    message = Text(
        "In the column “{column}”, the date “{cell}” ({place}) does not show its century. Write"
        " the years with four digits.",
        **survey.example(short),
    )
    return Verdict(notation, KaikiError("ambiguous_date", message))


def _with_units(survey: Survey, measures: list[Form]) -> KaikiError | None:
    """Measurements with their unit typed into every cell must not become a factor."""
    n_spellings = survey.n_spellings(measures)
    all_differ = n_spellings == survey.n_rows(measures) >= _FEWEST_MEASUREMENTS
    if n_spellings <= _MOST_LEVELS_WITH_A_UNIT and not all_differ:
        return None
    message = Text(
        "The column “{column}” holds numbers with a unit, such as “{cell}” ({place}). Use"
        " I({column}) for the numbers, or factor({column}) if they are categories.",
        **survey.example(measures),
    )
    return KaikiError("bad_cell", message)


def strays(survey: Survey, notation: Notation) -> list[Form]:
    return [form for form in survey.tally if not fits(form, notation)]


def stray_cell(survey: Survey, notation: Notation, role: Role) -> KaikiError:
    """The refusal of the first cell that does not fit the notation."""
    form = survey.earliest(strays(survey, notation))
    example = survey.example([form])
    if notation.kind == "date":
        message = Text(
            "The column “{column}” holds dates, but “{cell}” ({place}) is not a date written like"
            " the others. Correct or empty the cell.",
            **example,
        )
    elif form.kind == "bracketed":
        message = Text(
            "In the column “{column}”, “{cell}” ({place}) may or may not be negative. Write"
            " negative numbers with a minus sign in front, and others without brackets.",
            **example,
        )
    elif form.kind == "number":
        message = Text(
            "In the column “{column}”, “{cell}” ({place}) has another decimal mark or unit than"
            " the other numbers. Write them all in the same way.",
            **example,
        )
    elif role is Role.NUMBER:
        message = Text(
            "The column “{column}” is used as numbers, but “{cell}” ({place}) is not a number."
            " Correct or empty the cell.",
            **example,
        )
    else:
        message = Text(
            "The column “{column}” is read as numbers, but “{cell}” ({place}) is not a number."
            " Correct or empty the cell, or use factor({column}) if the column holds"
            " categories.",
            **example,
        )
    return KaikiError("bad_cell", message)


def conversions(survey: Survey, notation: Notation) -> list[Finding]:
    """An example of how the cells that are not plain numbers were read, and the missing marks."""
    # A blank, NA and NaN can mean nothing else among numbers, and dropped rows are counted anyway.
    marks = [form for form in survey.forms("missing") if form.unit not in ("", "na", "nan")]
    spellings = sorted(each for form in marks for each in survey.tally[form].spellings)
    findings = [read_as_missing(survey.column, spellings)] if marks else []
    changed = [
        form
        for form in survey.forms("number", "measure", "date")
        if fits(form, notation) and survey.tally[form].spellings
        if not form.is_plain or (form.holds and notation.decimal == "comma")
    ]
    if not changed:
        return findings
    example = survey.example(changed)
    value = values_of([survey.tally[survey.earliest(changed)].cell], notation)[0][0]
    if notation.kind == "date":
        message = Text(
            "The column “{column}” was read as dates (“{cell}” is {date}) and counts days since"
            " 1970-01-01.",
            **example,
            date=date_label(value // 1),
        )
    elif notation.unit == "hours":
        message = Text(
            "The column “{column}” was read as hours (“{cell}” is {value:.6g}). Use"
            " factor({column}) if the times are categories.",
            **example,
            value=value,
        )
    else:
        message = Text(
            "In the column “{column}”, cells such as “{cell}” were read as numbers ({value}).",
            **example,
            value=format(value, ".15g"),
        )
    return [Finding("dates" if notation.kind == "date" else "number_format", message), *findings]
