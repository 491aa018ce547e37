"""How a column writes its numbers, and reading them that way."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.notation.spellings import Mask, Spellings
from kaiki.data.options import ReadOptions
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

_CURRENCY = r"us\$|r\$|[$¥€£₩₹\\]"  # a yen sign saved as CP932 comes back as a backslash
_PARTS = (
    r"^(?<sign>[-+▲△])? ?(?<prefix>CURRENCY)? ?(?<inner_sign>[-▲△])?"
    r"(?<digits>[0-9.,](?:[0-9.,' ’]*[0-9.])?)(?<exponent>e[-+]?[0-9]+)?"
    r" ?(?<suffix>%|円|CURRENCY)?$"
).replace("CURRENCY", _CURRENCY)
_ACCOUNTED = r"^\(((?:CURRENCY) ?[0-9.,]+)\)$|^((?:CURRENCY) ?)\(([0-9.,]+)\)$".replace(
    "CURRENCY", _CURRENCY
)
# Without a currency, (38) may as well be provisional, and 65- a range.
_PERHAPS_NEGATIVE = r"^(\([0-9][0-9., ]*%?\)|[0-9][0-9., ]*-)$"
_SPACED = r"^[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$"
# The commas may also stand as in India: 12,34,567.
_WITH_POINT = r"^((\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)$"
_WITH_COMMA = r"^((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?|,\d+)$"
_POINT_OR_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
# A cell for each of the clues, after a mark without which it need not be looked for.
_CLUES = (
    (",", r"(?m)^-?[\d.]+,\d\d?$"),
    (",", r"(?m)^-?\d{1,3}(\.\d{3})+,\d+$"),
    (".", r"(?m)^-?(0\.\d+|\d+\.(\d\d?|\d{4,}))$"),
)
# Three-digit decimals lose a final zero in one cell of ten; far fewer suggests a typing slip.
_RAREST_EVIDENCE = 0.02
_ENOUGH_EVIDENCE = 20  # cells among the first rows


class NumberStyle(NamedTuple):
    decimal_comma: bool = False
    unit: str = ""  # a percent or currency sign, which is dropped


class Clues(NamedTuple):
    """What the rest of a file suggests about a column that does not show its decimal mark."""

    semicolons: bool = False
    decimal_commas: bool = False
    thousands_points: bool = False
    decimal_points: bool = False

    @classmethod
    def among(cls, rows: Iterable[Sequence[str]], semicolons: bool = False) -> "Clues":
        cells = "\n".join(map("\n".join, rows))
        shown = (mark in cells and bool(re.search(cell, cells)) for mark, cell in _CLUES)
        return cls(semicolons, *shown)

    @property
    def favour_comma(self) -> bool:
        return self.semicolons or self.decimal_commas or self.thousands_points

    @property
    def doubt_points(self) -> bool:
        """Whether 1.234 may well be a thousand and more."""
        has_points_only = self.decimal_points and not self.decimal_commas
        return self.thousands_points or (self.semicolons and not has_points_only)


def comma_example(cells: Sequence[str], decimal: str | None) -> str | None:
    """A cell with a comma, if the first cells of a column leave no doubt that it is decimal."""
    with_comma = [cell for cell in cells if "," in cell]
    if decimal == "point" or len(with_comma) < _ENOUGH_EVIDENCE:
        return None
    if not all(re.fullmatch(r"-?[0-9]+(,[0-9]+)?(e[-+]?[0-9]+)?|NA|", cell) for cell in cells):
        return None
    n_sure = sum(not re.match(r"-?[1-9]\d{0,2},\d{3}\b", cell) for cell in with_comma)
    return with_comma[0] if decimal or n_sure >= _ENOUGH_EVIDENCE else None


def swap_marks(cells: pl.Series) -> pl.Series:
    """Decimal commas become plain numbers, and a cell with a point is then no longer one."""
    return cells.cast(pl.String).str.replace_many({",": ".", ".": ","})


def may_hide_thousands(cells: pl.Series) -> bool:
    """Whether these plain numbers all read just as well with the point marking thousands."""
    pointed = cells.filter(cells.str.contains(".", literal=True))
    return len(pointed) > 0 and bool(pointed.str.contains(_POINT_OR_THOUSANDS).all())


class Numerals:
    """The spellings of a column, taken apart as numbers."""

    def __init__(self, cells: Spellings) -> None:
        self.cells = cells
        signed = cells.simple.str.replace(_ACCOUNTED, "-${1}${2}${3}")
        parts = signed.str.extract_groups(_PARTS).struct.unnest().fill_null("")
        digits = parts["digits"]
        self.digits = digits.str.replace_all("[ '’]", "").zip_with(
            digits.str.contains(_SPACED), digits
        )
        self.exponent = parts["exponent"]
        self.units = parts["prefix"] + parts["suffix"]
        signs = parts["sign"] + parts["inner_sign"]
        self.negative = signs.is_in(["-", "▲", "△"]).to_numpy()
        single = ((signs.str.len_chars() < 2) & ~self.units.str.contains(".%")).to_numpy()
        self.with_point = self.digits.str.contains(_WITH_POINT).to_numpy() & single
        self.with_comma = self.digits.str.contains(_WITH_COMMA).to_numpy() & single
        self.infinite = cells.simple.str.contains("^[-+]?inf(inity)?$").to_numpy()
        self.found: Mask = self.with_point | self.with_comma | self.infinite
        self.perhaps_negative: Mask = signed.str.contains(_PERHAPS_NEGATIVE).to_numpy()

    def traits(self) -> list[pl.Series | Mask]:
        """All that the rules for numbers ask of a spelling."""
        return [
            *(self.with_point, self.with_comma, self.infinite, self.perhaps_negative, self.units),
            *map(self._holding, (",", r"\.", "[1-9]")),
            *(self.cells.present, np.isnan(self.cells.plain)),
            self.cells.text.str.contains(_POINT_OR_THOUSANDS),
        ]

    def decide(self, options: ReadOptions, clues: Clues) -> NumberStyle:
        def uses(unit: str) -> int:
            return int(self.cells.counts[self.found & (self.units == unit).to_numpy()].sum())

        unit = max(sorted(set(self.units.filter(self.found)) - {""}), key=uses, default="")
        return NumberStyle(self._has_decimal_comma(options, clues), unit)

    def _has_decimal_comma(self, options: ReadOptions, clues: Clues) -> bool:
        counts = self.cells.counts
        commas, points = self._holding(","), self._holding(r"\.")
        either = self.with_point & self.with_comma & (commas | points)
        needs_comma = self.with_comma & ~self.with_point
        for_comma = counts[needs_comma].sum()
        for_point = counts[self.with_point & ~self.with_comma].sum()
        if for_point and for_point >= for_comma:
            return False
        if options.decimal and either.any():
            return options.decimal == "comma"
        if not for_comma:
            doubtful = either & (commas & clues.semicolons | points & clues.doubt_points)
        elif (needs_comma & points).any():
            return True
        elif for_comma < _RAREST_EVIDENCE * counts[either].sum():
            doubtful = needs_comma
        else:
            doubtful = either & points
        if doubtful.any():
            message = Text(
                "In the column “{column}”, the mark in “{cell}” ({place}) may start the decimals"
                " or separate thousands. Name the decimal mark with --decimal comma or"
                " --decimal point.",
                **self.cells.first(doubtful),
            )
            raise KaikiError("ambiguous_number", message)
        return bool(for_comma)

    def _holding(self, pattern: str) -> Mask:
        return self.digits.str.contains(pattern).to_numpy()

    def values(self, style: NumberStyle) -> NDArray[np.float64]:
        """The value of each spelling, or NaN where it is no number in this style."""
        digits = self.digits.str.replace_all(r"\." if style.decimal_comma else ",", "")
        text = digits.str.replace(",", ".") + self.exponent
        size = text.cast(pl.Float64, strict=False).to_numpy()
        fits = self.with_comma if style.decimal_comma else self.with_point
        # Beside percentages, a bare 0.5 may mean 50%.
        bare = (self.units == "").to_numpy() & ((size == 0) | (style.unit != "%"))
        fits = fits & (bare | (self.units == style.unit).to_numpy())
        values = np.where(fits, np.where(self.negative, -size, size), np.nan)
        values[self.infinite] = self.cells.simple.filter(self.infinite).cast(pl.Float64).to_numpy()
        return values


def conversions(cells: Spellings, values: NDArray[np.float64]) -> list[Finding]:
    """An example of how the cells that are not plain numbers were read."""
    changed = ~np.isnan(values) & (cells.plain != values)
    if not changed.any():
        return []
    return [conversion(**cells.first(changed), value=values[cells.earliest(changed)])]


def conversion(value: float, **example: object) -> Finding:
    message = Text(
        "In the column “{column}”, cells such as “{cell}” were read as numbers ({value}).",
        **example,
        value=format(value, ".15g"),
    )
    return Finding("number_format", message)
