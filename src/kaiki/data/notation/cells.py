"""What a cell of text may look like, and columns of them as codes."""

import re
from itertools import islice
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kaiki.data.table import Rows

# Besides white space, the invisible characters that exports and pasting leave around a cell.
PADDING = " \t\r\n\v\f\xa0\u2002\u2003\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff\0\x1a"
# What stands for a missing value among numbers or dates, in lower case and narrow characters.
MISSING_MARKS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "#n/a", "<na>", "null", "#null!", "?"}
    | {"-", "--", "---", "―", "—", "ー", "ｰ", "─"}
    | {".", "..", "...", "…", "‥", "・・・", "･･･", "***"}
)
# Not NFKC, which would turn 10² into 102 and ① into 1.
_NARROW = {chr(0xFEE0 + code): chr(code) for code in range(0x21, 0x7F)}
_NARROW |= dict.fromkeys("−‐‑–", "-") | dict.fromkeys("\xa0\u2009\u202f\u3000", " ") | {"￥": "¥"}
_NARROW_TABLE = str.maketrans(_NARROW)
_VALUE = re.compile(r"[-+▲△$¥€£\\ ]*[.,]?\d[-\d.,/:' 年月日tz+]*(e[-+]?\d+)? ?([%円€]|[ap]m)?")

# What people and spreadsheets put where a number should be. It is refused, and is never a heading.
_EXCUSE = (
    r"#(div/0!|value!|ref!|num!|name\?|#+)|err:\d+|none|nil|n\.?d\.?|tb[adc]|absent|missing"
    r"|unknown|pending|refused|withdrawn|error|not \w+|no (data|answer)|不[明詳]|欠[席測損番]|秘匿"
    r"|[未無](測定|回答|記入|実施|受験)|測定不[能可]|なし"
)
_FEW_CATEGORIES = 500  # Python fetches so many in the time that polars starts a query


def simplify(cell: str) -> str:
    """A cell trimmed and in lower case, with full-width characters and minus signs made plain."""
    return cell.strip(PADDING).translate(_NARROW_TABLE).lower()


def simplify_all(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars(PADDING).str.replace_many(_NARROW).str.to_lowercase()


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date: enough to tell data from headings."""
    return _VALUE.fullmatch(simplify(cell)) is not None


def is_word(cell: str) -> bool:
    return simplify(cell) not in MISSING_MARKS and not is_value(cell)


def is_excuse(cell: str) -> bool:
    return re.fullmatch(_EXCUSE, simplify(cell)) is not None


def excerpt(cell: str) -> str:
    """A cell short enough for a message, on one line and without control characters."""
    shown = "".join(char if char.isprintable() else " " for char in cell[:60])
    return shown + "…" * (len(cell) > 60)


def is_text(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)


def coded(column: pl.Series) -> pl.Series:
    """Text as codes, so that later work is done once for each distinct string."""
    is_string = column.dtype == pl.String
    return column.cast(pl.Categorical(pl.Categories.random())) if is_string else column


def factorize(column: pl.Series) -> tuple[NDArray[np.int32], pl.Series]:
    """Each row's code, -1 for null, and the strings that the codes index. Some may be unused."""
    column = coded(column)
    codes = column.to_physical().cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy(), _categories(column)


def used_only(
    codes: NDArray[np.int32], strings: pl.Series
) -> tuple[NDArray[np.int32], pl.Series, NDArray[np.intp]]:
    """The codes and strings without those that no row has, and how many rows have each."""
    counts = np.bincount(codes + 1, minlength=len(strings) + 1)[1:]
    if (used := counts > 0).all():
        return codes, strings, counts
    recoded = np.append(np.cumsum(used) - 1, -1).astype(np.int32)
    return recoded[codes], strings.filter(used), counts[used]


def matching(column: pl.Series, pattern: str) -> Rows:
    """The rows of a text column in which a regular expression is found."""
    if column.dtype == pl.String:
        found = column.str.contains(pattern)
    elif (hits := _categories(column).str.contains(pattern)).any():
        found = hits.gather(column.to_physical())
    else:
        return np.empty(0, np.intp)
    return found.arg_true().to_numpy().astype(np.intp)


def _categories(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Enum):
        return column.dtype.categories
    physical = column.to_physical()
    count = cast(int, physical.max() or 0) + 1
    if count <= _FEW_CATEGORIES:
        categories = cast(pl.Categorical, column.dtype).categories
        return pl.Series(list(islice(categories, count)), dtype=pl.String)
    codes = pl.Series(np.arange(count)).cast(physical.dtype)
    return codes.cat.to(column.dtype, strict=False).cast(pl.String)
