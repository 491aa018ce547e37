"""The value labels of SPSS, Stata and SAS files."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kaiki.data.formats.body import Body, ValueLabels
from kaiki.data.notation.words import simplify
from kaiki.data.table import Role
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed
from kaiki.text import Text

_NO_ANSWER = (
    r"[無未](回答|記入)|回答(なし|しない)|不明|不詳|欠[損測]|[非不]該当|該当しない|[わ分]からない|拒否"
    r"|答えたくない|\b(no (answer|response|reply|data)|non-?response|refus|missing|unknown|declined"
    r"|(do ?n[o'’]?t|does not) (know|apply)|prefer not|inapplicable|skipped|keine angabe"
    r"|not (applicable|answered|asked|ascertained|available|stated|known|reported|recorded)"
    r"|wei(ß|ss) nicht)|^(n[/.]?a\.?|dk|iap|nap|dk[/,] ?(na|rf))$"
)
_FEWEST_SCORES = 3  # with two, a linear model is of the share of one of them


class LabelledScale(NamedTuple):
    levels: Mapping[str, str] = {}  # for each code, in their order; none if they are quantities
    no_answers: Mapping[str, str] = {}  # the labels of such codes among quantities
    findings: Sequence[Finding] = ()


def shared_value_labels(name: str, bodies: Sequence[Body]) -> ValueLabels:
    shared: dict[str, str] = {}
    for body in bodies:
        for value, word in body.value_labels.get(name, {}).items():
            if shared.setdefault(value, word) != word:
                message = Text(
                    "In the column “{column}”, the value {value} is labelled “{label}” in {file},"
                    " but “{other}” in an earlier file. Give all the files the same value labels.",
                    column=name,
                    value=value,
                    label=word,
                    file=body.name,
                    other=shared[value],
                )
                raise KaikiError("different_columns", message)
    return shared


def read_scale(
    name: str, codes: Collection[str], labels: ValueLabels, role: Role, is_numeric: bool
) -> LabelledScale:
    """`codes` are those that occur."""
    codes = sorted(codes, key=_size) if is_numeric else sorted(codes)
    if not (labelled := {code: labels[code] for code in codes if labels.get(code)}):
        return LabelledScale()
    pairs = listed([f"{code} = {word}" for code, word in labelled.items()])
    no_answers = {c: word for c, word in labelled.items() if re.search(_NO_ANSWER, simplify(word))}
    n_answers = len(codes) - len(no_answers)
    n_own = sum(simplify(word) == code for code, word in labelled.items())
    if role is Role.NUMBER:
        return LabelledScale({}, no_answers)
    if is_numeric and role in (Role.ANY, Role.SCORE):
        if 2 * n_own > n_answers > 0:
            return LabelledScale({}, no_answers)
        if role is Role.SCORE and n_answers >= _FEWEST_SCORES:
            message = Text(
                "The column “{column}” was read as numbers, by its codes: {labels}.",
                column=name,
                labels=pairs,
            )
            return LabelledScale({}, no_answers, [Finding("value_labels", message)])
        if len(labelled) < len(codes):
            message = Text(
                "The column “{column}” was read as numbers, since only some of its values have"
                " labels: {labels}. Use factor({column}) if they are categories.",
                column=name,
                labels=pairs,
            )
            return LabelledScale({}, no_answers, [Finding("value_labels", message)])
    words = {code: labelled.get(code, code) for code in codes}
    uses = Counter(words.values())
    levels = {code: word if uses[word] == 1 else f"{word} ({code})" for code, word in words.items()}
    message = Text(
        "The column “{column}” was read as categories, by its value labels: {labels}.",
        column=name,
        labels=pairs,
    )
    return LabelledScale(levels, {}, [Finding("value_labels", message)])


def _size(code: str) -> float:
    """A word that --fill has put among the codes comes last."""
    return float(code) if re.fullmatch(r"-?[0-9.]+(e[-+]?[0-9]+)?", code) else float("inf")
