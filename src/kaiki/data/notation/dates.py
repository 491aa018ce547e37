"""Reading one simplified cell as a date, or as a time in hours."""

import re
from collections.abc import Collection
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

Order = Literal["ymd", "dmy", "mdy"]
ORDERS: tuple[Order, ...] = ("ymd", "dmy", "mdy")
USUAL_PIVOT = 69  # as POSIX: 69 is 1969 and 68 is 2068

_NEAR_YEARS = 10  # how far ahead a date with a two-digit year may fall
_NARROWEST_GAP, _WIDE_GAP = 5, 25  # years
_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERAS |= {"s": 1925, "h": 1988, "r": 2018}
# Every form is rewritten as three numbers. A leading "=" says that the year is known to be first.
_REWRITES = (
    (r"(?<![a-z])t$|[ ,]+$", ""),
    (r" ?\([月火水木金土日]\)|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    ("元年", "1年"),
    (rf"^(\d\d?)(?:st|nd|rd|th)?[-. /]*{_MONTH}[-, /]*(\d{{4}}|\d\d)", r"=\3-\2-\1"),
    (rf"^{_MONTH} (\d\d?)(?:st|nd|rd|th)?,? (\d{{4}})", r"=\3-\1-\2"),
    (r"^(\d{4})(?:[-/](\d\d?)|年 ?(\d\d?)月)$", r"\1-\2\3-1"),
    (r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"=\3-\2-\1"),
    (r"(\d+)年 ?(\d\d?)月 ?(\d\d?)日", r"=\1-\2-\3"),
)
_DATE = rf"({'|'.join(_ERAS)})?(=)?(\d{{1,4}})[-/.](\d\d?|{'|'.join(_MONTHS)})[-/.](\d{{1,4}})"
_TIME_START = re.compile(r"(?:午[前後] ?)?[0-9]{1,2}[:時]")
_TIME = (
    r"(?P<sign>-)?(?P<before>午[前後])? ?(?P<hour>\d{1,6})(?::|時間?)(?P<minute>[0-5]?\d)分?"
    r"(?::?(?P<second>[0-5]\d(?:\.\d+)?)秒?)? ?(?P<after>am|pm|午[前後])? ?(?:z|utc|gmt)?"
    r"(?:(?P<zone_sign>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?"
)


class Day(NamedTuple):
    year: int  # under 100 if it has two digits
    month: int
    day: int

    def count(self, pivot: int) -> int:
        """The days since 1970-01-01."""
        century = 0 if self.year >= 100 else 2000 if self.year < pivot else 1900
        return date(century + self.year, self.month, self.day).toordinal() - _EPOCH


class Time(NamedTuple):
    seconds: float
    zone: int = 0  # the seconds by which it is ahead of UTC


def find_pivot(years: Collection[int]) -> int | None:
    """The first two-digit year of the 1900s: next year, or ten years on. None if that is in doubt.

    The years of a column lie together, so the centuries part at a gap among them.
    """

    def gap_before(pivot: int) -> int:
        onward = [(year - pivot) % 100 for year in years]
        return 100 - max(onward) + min(onward)

    next_year = date.today().year % 100 + 1
    pivot = max(next_year + _NEAR_YEARS, next_year, key=gap_before)
    enough = min(max(_NARROWEST_GAP, *map(gap_before, years)), _WIDE_GAP)
    return pivot if gap_before(pivot) >= enough else None


def split_moment(cell: str) -> tuple[str, Time | None]:
    """The text of the day, and the time of day, which is None if it is no such time."""
    if (found := _TIME_START.search(cell)) is None:
        return cell, Time(0)
    time = read_time(cell[found.start() :])
    return cell[: found.start()], time if time and time.seconds < 25 * 3600 else None


@lru_cache(2**16)
def read_day(text: str) -> tuple[Day | None, ...]:
    """The day that a text means in each of the `ORDERS`."""
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    if (found := re.fullmatch(_DATE, text, re.ASCII)) is None:
        return (None,) * len(ORDERS)
    era, is_fixed, a, b, c = found.groups()
    b = str(_MONTHS.index(b) + 1) if b in _MONTHS else b
    if era or is_fixed or len(a) > 2:
        return (_day(a, b, c, era),) * len(ORDERS)
    return _day(a, b, c), _day(c, b, a), _day(c, a, b)


def _day(year: str, month: str, day: str, era: str | None = None) -> Day | None:
    if len(day) > 2 or not (era or len(year) == 2 or int(year) >= 1000):
        return None
    found = Day(int(year) + (_ERAS[era] if era else 0), int(month), int(day))
    try:
        found.count(USUAL_PIVOT)
    except ValueError:  # there is no such day in the calendar
        return None
    return found


@lru_cache(2**17)
def read_time(text: str) -> Time | None:
    if (found := re.fullmatch(_TIME, text, re.ASCII)) is None:
        return None
    hour, minute, second, zone_hour, zone_minute = (
        float(found[part] or 0) for part in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    if half := found["before"] or found["after"]:
        hour = hour % 12 + 12 * (half in ("pm", "午後"))
    seconds = (hour * 3600 + minute * 60 + second) * (-1 if found["sign"] else 1)
    zone = (zone_hour * 3600 + zone_minute * 60) * (-1 if found["zone_sign"] == "-" else 1)
    return Time(seconds, int(zone))
