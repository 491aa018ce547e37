"""The decimal mark: what a column shows, and failing that what its file shows."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from kaiki.data.notation.forms import Form, forms_of
from kaiki.data.notation.survey import Survey

Decimal = Literal["point", "comma"]

# Three-digit decimals lose a final zero in one cell of ten; far fewer suggests a typing slip.
_RAREST_EVIDENCE = 0.02
_NUMERIC_SHARE = 0.9  # of a column's cells, for it to speak for the file
_SAMPLE_CELLS = 5000


class Marks(NamedTuple):
    """What speaks for each decimal mark, besides the cells of the column in question."""

    points: bool = False  # the first rows have a column with cells such as 1.5
    commas: bool = False
    separator: str = ""
    given: Decimal | None = None  # by --decimal
    remembered: Decimal | None = None  # by the model

    @property
    def doubts_points(self) -> bool:
        """Whether 1.234 may well be a thousand and more."""
        if self.given:
            return self.given == "comma"
        is_likely = self.separator == ";" or self.remembered == "comma"
        return self.commas or (is_likely and not self.points)

    def reading_of(self, held: str) -> Decimal | None:
        """The decimal mark that settles 1.234 or 1,234, whichever is `held`, or None."""
        if self.given:
            return self.given
        if self.points and not self.commas:
            return "point"
        if self.remembered == "comma" and not self.points:
            # Points are usual in code, on a command line, and where commas part the fields.
            return None if held == "." and self.separator in ("", ",") else "comma"
        if not self.commas:
            return None if self.separator == ";" else "point"
        # A program that writes decimal commas may still leave points, as one that parts its
        # fields with commas may still mark thousands with them.
        return "comma" if held == "," and not self.points and self.separator != "," else None


def marks_among(rows: Sequence[Sequence[str]], separator: str) -> Marks:
    """From the first rows of a file."""
    shown = set()
    n_rows = max(_SAMPLE_CELLS // max(map(len, rows), default=1), 5)
    for cells in zip_longest(*rows[:n_rows], fillvalue=""):
        forms = [form for form in forms_of(cells) if form.kind != "missing"]
        marks = [form.marks for form in forms if form.kind == "number"]
        if len(marks) >= _NUMERIC_SHARE * len(forms) and not _are_choices(cells):
            shown.add(max(".,", key=marks.count) if {".", ","} & set(marks) else "")
    return Marks("." in shown, "," in shown, separator)


def _are_choices(cells: Iterable[str]) -> bool:
    """Whether 1,2 and 2,4 are the answers to a question of several choices."""
    pairs = [cell for cell in cells if "," in cell]
    are_rising = all(re.fullmatch("[1-9],[1-9]", cell) and cell[0] < cell[2] for cell in pairs)
    return are_rising and len({cell[-1] for cell in pairs}) > 1


def decide_mark(
    survey: Survey, forms: Sequence[Form], marks: Marks
) -> tuple[Decimal | None, list[Form]]:
    """The mark of a column's numbers, and the forms that are left in doubt."""
    marked = [form for form in forms if form.holds]
    points, commas, either = ([f for f in marked if f.marks == own] for own in (".", ",", ".,"))
    for_point, for_comma = survey.n_rows(points), survey.n_rows(commas)
    if for_point and for_point >= for_comma:
        return "point", []
    if not either:
        is_comma = commas or (marks.commas and not marks.points and not marks.given)
        return ("comma" if is_comma else marks.given), []
    if marks.given:
        return marks.given, []
    if not commas:
        readings = {form: marks.reading_of(form.holds) for form in either}
        doubtful = [form for form in either if readings[form] is None]
        if "comma" not in readings.values():
            return "point", doubtful
        # 950 beside 1,200 speaks for thousands, whatever the other columns say.
        bare = (survey.tally[form].spellings for form in forms if not form.holds)
        has_hundreds = any(len(cell.strip("-")) == 3 for cells in bare for cell in cells)
        is_commas = any(form.holds == "," for form in either)
        return "comma", either if has_hundreds and is_commas else doubtful
    if any("." in form.holds for form in commas):  # 1.234,5 shows both marks
        return "comma", []
    if for_comma < _RAREST_EVIDENCE * survey.n_rows(either):
        return "comma", commas
    return "comma", [form for form in either if form.holds == "."]
