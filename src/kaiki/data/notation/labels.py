"""Which spellings of a text column are one level."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import polars as pl
from msgspec import Struct, field

from kaiki.data.notation.cells import PADDING, excerpt, factorize
from kaiki.data.notation.spellings import Spellings
from kaiki.data.options import ReadOptions
from kaiki.data.table import Labels
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed
from kaiki.text import Text

NOT_AVAILABLE = frozenset({"NA", "#N/A"})
_SHORT_WORDS = frozenset({"no", "ok", "on", "ng"})
_GENOTYPE = re.compile(r"((.)\2+)+")  # aabb and AAA are codes, though they have enough letters


class LabelStyle(Struct, frozen=True):
    missing: frozenset[str]  # spellings, besides the blank
    merged: Mapping[str, str] = field(default_factory=dict)  # from a spelling to its level

    def levels_of(self, spellings: pl.Series) -> list[str | None]:
        return [
            self.merged.get(word, word) if word and word not in self.missing else None
            for word in _composed(spellings)
        ]


def case_is_incidental(spellings: Iterable[str]) -> bool:
    """Whether these are one word typed as south, South or SOUTH."""
    return all(
        word in (word.lower(), word.upper(), word.title(), word.capitalize())
        and (sum(map(str.isalpha, word)) >= 3 or word.lower() in _SHORT_WORDS)
        and not _GENOTYPE.fullmatch(word.lower())
        for word in spellings
    )


def decide_labels(cells: Spellings, missing: frozenset[str], options: ReadOptions) -> LabelStyle:
    counts: Counter[str] = Counter()
    for spelling, count in zip(_composed(cells.text), cells.counts.tolist(), strict=True):
        if spelling not in missing:
            counts[spelling] += count
    key = _visible if options.case == "keep" else lambda word: _visible(word).lower()
    merged: dict[str, str] = {}
    for group in _alike(counts, key):
        cases = {_visible(spelling) for spelling in group}
        if len(cases) > 1 and options.case is None and not case_is_incidental(cases):
            rarest = min(group, key=counts.__getitem__)
            message = Text(
                "The column “{column}” has labels that differ only in letter case: {labels}"
                " (“{cell}” is at {place}). Use --case keep if they are different levels, or"
                " --case merge if they are one.",
                **cells.first(np.array([word == rarest for word in _composed(cells.text)])),
                labels=listed([excerpt(spelling) for spelling in group]),
            )
            raise KaikiError("letter_case", message)
        level = max(group, key=counts.__getitem__)
        merged |= {spelling: level for spelling in group if spelling != level}
    return LabelStyle(missing, merged)


def read_labels(cells: pl.Series, style: LabelStyle) -> Labels:
    codes, strings = factorize(cells)
    levels: dict[str, int] = {}
    recoded = [
        -1 if level is None else levels.setdefault(level, len(levels))
        for level in style.levels_of(strings)
    ]
    unchanged = len(levels) == len(recoded)
    return Labels(codes if unchanged else np.array([*recoded, -1], np.int32)[codes], tuple(levels))


def find_levels(cells: Spellings, style: LabelStyle) -> tuple[list[str], list[Finding]]:
    levels = list(dict.fromkeys(filter(None, style.levels_of(cells.text))))
    findings = _findings(cells.name, set(_composed(cells.text)), style)
    return levels, findings + _look_alikes(cells.name, levels)


def read_as_missing(column: str, marks: list[str]) -> Finding:
    message = Text(
        "In the column “{column}”, these cells were read as missing: {marks}.",
        column=column,
        marks=[f"“{mark}”" for mark in marks],
    )
    return Finding("missing_mark", message)


def _findings(column: str, spellings: set[str], style: LabelStyle) -> list[Finding]:
    findings = []
    if (marks := sorted(spellings & style.missing)) and NOT_AVAILABLE.issuperset(marks):
        message = Text(
            "In the column “{column}”, these cells were read as missing: {marks}."
            " Use --keep-na if they are levels.",
            column=column,
            marks=marks,
        )
        findings.append(Finding("missing_mark", message))
    elif marks:
        findings.append(read_as_missing(column, marks))
    if merged := sorted(spellings & style.merged.keys()):
        message = Text(
            "In the column “{column}”, spellings of the same level were merged: {changes}.",
            column=column,
            changes=listed([f"{excerpt(old)} → {excerpt(style.merged[old])}" for old in merged]),
        )
        findings.append(Finding("merged_levels", message))
    return findings


def _look_alikes(column: str, levels: Iterable[str]) -> list[Finding]:
    for group in _alike(levels, lambda level: level.rstrip(".。").replace(" ", "") or level):
        message = Text(
            "In the column “{column}”, these labels look alike but were kept as separate levels:"
            " {labels}. Correct the file if they are one.",
            column=column,
            labels=listed([f"“{excerpt(level)}”" for level in group]),
        )
        return [Finding("similar_levels", message)]
    return []


def _composed(spellings: pl.Series) -> list[str]:
    return spellings.str.strip_chars(PADDING).str.normalize("NFC").to_list()


def _visible(spelling: str) -> str:
    """A spelling without its differences of character width and of runs of spaces."""
    return " ".join(unicodedata.normalize("NFKC", spelling).split())


def _alike(spellings: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for spelling in sorted(spellings):
        groups[key(spelling)].append(spelling)
    return [group for group in groups.values() if len(group) > 1]
