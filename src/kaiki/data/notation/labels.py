"""Which spellings of a text column are one level, and what its blanks mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from kaiki.data.notation.words import NOT_AVAILABLE, PADDING, excerpt
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed, match
from kaiki.text import Text

_SHORT_WORDS = frozenset({"no", "ok", "on", "ng"})
_GENOTYPE = re.compile(r"((.)\2+)+")  # aabb and AAA are codes, though they have enough letters
# The marks of each group look so much alike that people type them for one another.
_TICKS = ("○〇◯⚪", "✓✔☑✅√レ", "xX×✕✖✗✘☒", "●", "◎", "■", "*＊")
_FEWEST_IDENTIFIERS = 16
_IDENTIFIER_SHARE = 0.75


def trimmed(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.strip(PADDING))


def visible(spelling: str) -> str:
    """A spelling without its differences of character width and of runs of spaces."""
    return " ".join(unicodedata.normalize("NFKC", spelling).split())


def case_is_incidental(spellings: Iterable[str]) -> bool:
    """Whether these are one word typed as south, South or SOUTH."""
    return all(
        word in (word.lower(), word.upper(), word.title(), word.capitalize())
        and (sum(map(str.isalpha, word)) >= 3 or word.lower() in _SHORT_WORDS)
        and not _GENOTYPE.fullmatch(word.lower())
        for word in spellings
    )


def tick_marks(spellings: Collection[str]) -> str:
    """All the marks that look like these, if they are one tick."""
    marks = {word.removesuffix("\ufe0f") for word in spellings}  # which asks for an emoji
    return next((group for group in _TICKS if marks and marks <= set(group)), "")


def refuse_identifier(column: str, counts: Mapping[str, int]) -> None:
    n_rows = sum(counts.values())
    if len(counts) >= _FEWEST_IDENTIFIERS and len(counts) > _IDENTIFIER_SHARE * n_rows:
        message = Text(
            "The column “{column}” is text with {levels} different values in {rows} rows, like"
            " a name or an ID. Leave it out of the formula, or use factor({column}) to give"
            " each value its own coefficient.",
            column=column,
            levels=len(counts),
            rows=n_rows,
        )
        raise KaikiError("too_many_levels", message)


def ticks(column: str, tick: str) -> Finding:
    message = Text(
        "The column “{column}” holds ticks ({tick}), so a blank in it was read as no tick.",
        column=column,
        tick=tick,
    )
    return Finding("ticks", message)


def one_value_and_blanks(column: str, value: str) -> KaikiError:
    message = Text(
        "The column “{column}” holds only “{value}” and blanks, and a blank may mean no or"
        " unknown. Say what it stands for with --fill {column}=VALUE, or leave the column out.",
        column=column,
        value=excerpt(value),
    )
    return KaikiError("ambiguous_blank", message)


def merge_spellings(
    column: str, counts: Mapping[str, int], case: str | None, place_of: Callable[[str], Text]
) -> dict[str, str]:
    """From each spelling of a level, but the commonest, to the commonest."""
    key = visible if case == "keep" else lambda word: visible(word).lower()
    merged: dict[str, str] = {}
    for group in _alike(counts, key):
        cases = set(map(visible, group))
        if len(cases) > 1 and case is None and not case_is_incidental(cases):
            rarest = min(group, key=counts.__getitem__)
            message = Text(
                "The column “{column}” has labels that differ only in letter case: {labels}"
                " (“{cell}” is at {place}). Use --case keep if they are different levels, or"
                " --case merge if they are one.",
                column=column,
                labels=listed([excerpt(spelling) for spelling in group]),
                cell=excerpt(rarest),
                place=place_of(rarest),
            )
            raise KaikiError("letter_case", message)
        level = max(group, key=counts.__getitem__)
        merged |= {spelling: level for spelling in group if spelling != level}
    return merged


def merge_levels(
    column: str, merged: Mapping[str, str], levels: Collection[str], must_exist: bool
) -> dict[str, str]:
    """`merged` as --merge gave it, with each level as the column spells it."""
    found = {typed: match(typed, levels) for pair in merged.items() for typed in pair}
    if must_exist and (absent := [typed for typed, level in found.items() if level is None]):
        message = Text(
            "--merge names “{level}”, which is not a level of “{column}”. Its levels are:"
            " {levels}.",
            column=column,
            level=absent[0],
            levels=listed(levels),
        )
        raise KaikiError("unknown_level", message)
    return {found[old] or old: found[new] or new for old, new in merged.items()}


def read_as_missing(column: str, marks: Sequence[str]) -> Finding:
    message = Text(
        "In the column “{column}”, these cells were read as missing: {marks}.",
        column=column,
        marks=[f"“{mark}”" for mark in marks],
    )
    return Finding("missing_mark", message)


def missing_labels(column: str, marks: Sequence[str]) -> Finding:
    if not NOT_AVAILABLE.issuperset(marks):
        return read_as_missing(column, marks)
    message = Text(
        "In the column “{column}”, these cells were read as missing: {marks}."
        " Use --keep-na if they are levels.",
        column=column,
        marks=list(marks),
    )
    return Finding("missing_mark", message)


def merged_levels(column: str, merged: Mapping[str, str]) -> Finding:
    message = Text(
        "In the column “{column}”, these labels were merged: {changes}.",
        column=column,
        changes=listed([f"{excerpt(old)} → {excerpt(new)}" for old, new in sorted(merged.items())]),
    )
    return Finding("merged_levels", message)


def look_alikes(column: str, levels: Iterable[str]) -> list[Finding]:
    for group in _alike(levels, lambda level: level.rstrip(".。").replace(" ", "") or level):
        message = Text(
            "In the column “{column}”, these labels look alike but were kept as separate levels:"
            " {labels}. Use --merge if they are one.",
            column=column,
            labels=listed([f"“{excerpt(level)}”" for level in group]),
        )
        return [Finding("similar_levels", message)]
    return []


def _alike(spellings: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for spelling in sorted(spellings):
        groups[key(spelling)].append(spelling)
    return [group for group in groups.values() if len(group) > 1]
