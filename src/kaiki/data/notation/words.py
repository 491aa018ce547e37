"""What a cell of text may look like."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

# Besides white space, the invisible characters that exports and pasting leave around a cell.
PADDING = " \t\r\n\v\f\xa0\u2002\u2003\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff\0\x1a"
# What stands for a missing value among numbers or dates, in lower case and narrow characters.
MISSING_MARKS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "#n/a", "<na>", "null", "#null!", "?"}
    | {"-", "--", "---", "―", "—", "ー", "ｰ", "─"}
    | {".", "..", "...", "…", "‥", "・・・", "･･･", "***"}
)
NOT_AVAILABLE = frozenset({"NA", "#N/A"})  # missing among labels too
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


def simplify(cell: str) -> str:
    """A cell trimmed and in lower case, with full-width characters and minus signs made plain."""
    return cell.strip(PADDING).translate(_NARROW_TABLE).lower()


def simplify_all(cells: Iterable[str]) -> list[str]:
    """`simplify`, done on all the cells as one text, which is several times faster."""
    trimmed = [cell.strip(PADDING).replace("\0", " ") for cell in cells]
    return "\0".join(trimmed).translate(_NARROW_TABLE).lower().split("\0") if trimmed else []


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


def numeric_columns(rows: Iterable[Sequence[str]]) -> set[int]:
    """The columns that hold mostly numbers or dates."""
    votes = Counter[int]()
    for row in rows:
        for index, cell in enumerate(row):
            votes[index] += 1 if is_value(cell) else -is_word(cell)
    return {index for index, vote in votes.items() if vote > 0}
