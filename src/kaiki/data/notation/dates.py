"""How a column writes its dates, and reading them as days since 1970-01-01."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.notation.cells import factorize
from kaiki.data.notation.spellings import Mask, Spellings
from kaiki.data.options import ReadOptions
from kaiki.errors import KaikiError
from kaiki.text import Text

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERAS |= {"s": 1925, "h": 1988, "r": 2018}
# Every form is rewritten as three numbers. A leading "=" says that the year is known to be first.
_REWRITES = (
    (r" ?\([月火水木金土日]\)|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    ("元年", "1年"),
    (rf"^(\d\d?)(?:st|nd|rd|th)?[-. /]*{_MONTH}[-, /]*(\d{{4}}|\d\d)", "=${3}-${2}-${1}"),
    (rf"^{_MONTH} (\d\d?)(?:st|nd|rd|th)?,? (\d{{4}})", "=${3}-${1}-${2}"),
    (r"^(\d{4})(?:[-/](\d\d?)|年 ?(\d\d?)月)$", "${1}-${2}${3}-1"),
    (r"^(\d\d?)\.(\d\d?)\.(\d{4})", "=${3}-${2}-${1}"),
    (r"(\d+)年 ?(\d\d?)月 ?(\d\d?)日", "=${1}-${2}-${3}"),
)
_DATE = (
    r"^(?<era>" + "|".join(_ERAS) + r")?(?<fixed>=)?"
    r"(?<a>[0-9]{1,4})[-/.](?<b>[0-9]{1,2})[-/.](?<c>[0-9]{1,4})$"
)
_TIME = (
    r"^(?<hour>[01]?[0-9]|2[0-4])[:時](?<minute>[0-5]?[0-9])分?"
    r"(?::(?<second>[0-5][0-9](?:\.[0-9]+)?))? ?(?<half>am|pm|午前|午後)? ?(?:z|utc|gmt)?"
    r"(?:(?<zone_sign>[-+])(?<zone_hour>[0-9]{1,2}):?(?<zone_minute>[0-9]{2})?)?$"
)
_ORDERS = {"ymd": "abc", "dmy": "cba", "mdy": "cab"}  # the parts that are year, month and day
_CENTURY_PIVOT = 69  # as POSIX: 69 is 1969 and 68 is 2068


class DateStyle(NamedTuple):
    order: str  # for the cells that do not show theirs


class Dates:
    """The spellings of a column, taken apart as dates."""

    def __init__(self, cells: Spellings) -> None:
        self.cells = cells
        # Even where every moment differs, days and times of day recur, and are read only once.
        text = cells.simple
        end = text.str.find(r"[0-9]{1,2}[:時]").fill_null(text.str.len_chars())
        days = _once_each(text.str.head(end), _read_days)
        self._days = days.select(
            pl.all() + _once_each(text.str.slice(end), _read_times).to_series()
        )
        self._fits = {order: self._days[order].is_not_null().to_numpy() for order in _ORDERS}
        self.found: Mask = np.any(list(self._fits.values()), axis=0)

    def traits(self) -> list[Mask]:
        """All that the rules for dates ask of a spelling."""
        return [*self._fits.values(), *(self._differ(*pair) for pair in combinations(_ORDERS, 2))]

    def _differ(self, order: str, other: str) -> Mask:
        return self._days[order].ne_missing(self._days[other]).to_numpy()

    def decide(self, options: ReadOptions) -> DateStyle:
        fitting = {order: self.cells.counts[fits].sum() for order, fits in self._fits.items()}
        best, *tied = (order for order in _ORDERS if fitting[order] == max(fitting.values()))
        if options.date_order in (best, *tied):
            return DateStyle(options.date_order)
        for other in tied:
            if (differ := self._differ(best, other)).any():
                message = Text(
                    "In the column “{column}”, the date “{cell}” ({place}) does not show which"
                    " number is the day and which the month. Give the order with --date-order"
                    " dmy, mdy or ymd.",
                    **self.cells.first(differ),
                )
                raise KaikiError("ambiguous_date", message)
        return DateStyle(best)

    def values(self, style: DateStyle) -> NDArray[np.float64]:
        """The value of each spelling, or NaN where it is no date in this style."""
        return self._days[style.order].to_numpy()


def _once_each(text: pl.Series, read: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    codes, distinct = factorize(text)
    return read(distinct)[codes]


def _read_days(text: pl.Series) -> pl.DataFrame:
    """A column for each order of the numbers."""
    text = text.str.replace(r"([^a-z])t$|[ ,]+$", "${1}")
    for pattern, replacement in _REWRITES:
        text = text.str.replace(pattern, replacement)
    text = text.str.replace_many({name: str(i) for i, name in enumerate(_MONTHS, 1)})
    parts = text.str.extract_groups(_DATE).struct.unnest()
    return parts.select(**{order: _days(order) for order in _ORDERS})


def _read_times(text: pl.Series) -> pl.DataFrame:
    parts = text.str.extract_groups(_TIME).struct.unnest()
    return parts.select(pl.when(pl.col("hour").is_not_null() | (text == "")).then(_time()))


def _days(order: str) -> pl.Expr:
    fixed = pl.any_horizontal(pl.col("era", "fixed").is_not_null(), pl.col("a").str.len_bytes() > 2)
    year, month, day = (
        pl.when(fixed).then(pl.col(usual)).otherwise(pl.col(part))
        for usual, part in zip("abc", _ORDERS[order], strict=True)
    )
    number, digits = year.cast(pl.Int32), year.str.len_bytes()
    before = (
        pl.when(pl.col("era").is_not_null())
        .then(pl.col("era").replace_strict(_ERAS, default=None))
        .when(digits == 4)
        .then(0)
        .when(digits == 2)
        .then(pl.when(number < _CENTURY_PIVOT).then(2000).otherwise(1900))
    )
    date = pl.concat_str(before + number, month, day, separator="-")
    return date.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)


def _time() -> pl.Expr:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    afternoon = pl.col("half").is_in(["pm", "午後"]).cast(pl.Float64)
    hour = (part("hour") % 12 + 12 * afternoon).fill_null(part("hour"))
    zone = part("zone_hour") * 60 + part("zone_minute")
    minutes = part("minute") + pl.when(pl.col("zone_sign") == "-").then(zone).otherwise(-zone)
    return (hour * 3600 + minutes * 60 + part("second")) / 86400
