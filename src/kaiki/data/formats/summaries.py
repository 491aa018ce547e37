"""The labels of rows that sum up other rows."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from kaiki.data.cells import Cells
from kaiki.data.notation.words import PADDING
from kaiki.data.table import Rows


def _whole_cell(*words: str) -> str:
    """With the brackets, code of zeros, English gloss or footnote mark that offices add."""
    before = r"(?i)^[\s(（【\[<＜]*(0+[\s_:]*)?"
    after = r"(\s+(all\s)?japan)?(\s*([*＊]+|※\d?|[(（]?注?\d[)）]))?[\s)）】\]>＞:：]*$"
    return f"{before}({'|'.join(words)}){after}"


_TOTAL = (
    r"((総?合|総|全国)?\s*計|総\s*数|全\s*国)(\s+total)?|合计|(grand\s*)?totals?|ｔｏｔａｌ|sum"
    r"|total (g[ée]n[ée]ral|result)|totale|totaal|summe|gesamt(summe|ergebnis)?|insgesamt"
    r"|(合計|総[数計]|全国|total)\s*[(（].*"
)
_SUBTOTAL = (
    r".*(小\s*計|合計|集計)|小計.{1,12}|.+\s計|.*[女都道府県市区町村郡部]計|sub-?\s?totals?\b.*"
    r"|(\S+\s){1,2}(sub-?)?total"
)
_VAGUE = r"\S{1,8}計|total(\s\S+){1,3}|(\S+\s){1,2}(result|ergebnis)|合計.+|all(\s\S+)?|全体"
_AVERAGE = r"average|avg\.?|mean|median"
_STATISTIC = r"(全国)?平\s*均値?|中央値|標準偏差|最[大小]値|standard deviation|stdev"
_PLAIN = _whole_cell(_TOTAL, _SUBTOTAL, _STATISTIC, _AVERAGE)
SUMMARY = _whole_cell(_TOTAL, _SUBTOTAL, _STATISTIC, _AVERAGE, _VAGUE)


def sums_up_all(label: str) -> bool:
    return re.match(_whole_cell(_TOTAL, _STATISTIC, _AVERAGE), label) is not None


def is_vague(label: str) -> bool:
    """Only the numbers tell 東北計 from 体重計, or Total East from Total Recall."""
    return re.match(_PLAIN, label) is None


def is_average(label: str) -> bool:
    return re.match(_whole_cell(_AVERAGE), label) is not None


def is_partial(label: str) -> bool:
    """Beside such a level, "total" is a degree."""
    return label.lower().startswith(("partial", "部分"))


def may_be_a_level(label: str) -> bool:
    """As in "total" or "partial"."""
    return re.match(_whole_cell(r"(sub-?|.+\s)?total|sum|全国|平均|average"), label) is not None


def summary_rows(columns: Mapping[str, pl.Series | Cells]) -> dict[tuple[str, str], Rows]:
    """The rows that are labelled like a summary, by column and label."""
    found: dict[tuple[str, str], Rows] = {}
    for name, column in columns.items():
        if not isinstance(column, Cells):
            words = column.cast(pl.String)
        elif column.text:  # each different word is looked at once
            words = pl.Series(column.text.levels, dtype=pl.String)
        else:
            continue
        if not (is_label := words.str.contains(SUMMARY)).any():
            continue
        if isinstance(column, Cells) and column.text:
            codes = column.text.codes
            words, is_label = (
                each.extend_constant(None, 1).gather(codes) for each in (words, is_label)
            )
        rows = is_label.arg_true()
        labels = pl.DataFrame({"label": words.gather(rows).str.strip_chars(PADDING), "row": rows})
        groups = labels.group_by("label").agg("row").iter_rows()
        found |= {(name, label): np.array(own) for label, own in groups}
    return found
