"""The value labels of SPSS, Stata and SAS files."""

from collections import Counter
from collections.abc import Collection, Sequence

from kaiki.data.formats.body import Body, ValueLabels
from kaiki.data.roles import label
from kaiki.data.table import Role
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import listed
from kaiki.text import Text


def shared_value_labels(name: str, bodies: Sequence[Body]) -> ValueLabels:
    shared: dict[float | str, str] = {}
    for body in bodies:
        for value, word in body.value_labels.get(name, {}).items():
            if shared.setdefault(value, word) != word:
                message = Text(
                    "In the column “{column}”, the value {value} is labelled “{label}” in {file},"
                    " but “{other}” in an earlier file. Give all the files the same value labels.",
                    column=name,
                    value=label(value),
                    label=word,
                    file=body.name,
                    other=shared[value],
                )
                raise KaikiError("different_columns", message)
    return shared


def choose_value_labels(
    name: str, codes: Collection[float | str], labels: ValueLabels, role: Role
) -> tuple[ValueLabels, list[Finding]]:
    """A level for each code that occurs, in their order, or none if the codes are quantities."""
    values = sorted(value for value in codes if value != "")
    if not (labelled := [value for value in values if labels.get(value)]):
        return {}, []
    pairs = listed([f"{label(value)} = {labels[value]}" for value in labelled])
    if role is Role.ANY and len(labelled) < len(values) and not isinstance(values[0], str):
        message = Text(
            "The column “{column}” was read as numbers, since only some of its values have labels:"
            " {labels}. Use factor({column}) if they are categories.",
            column=name,
            labels=pairs,
        )
        return {}, [Finding("value_labels", message)]
    words = {value: labels.get(value, "").strip() or label(value) for value in values}
    uses = Counter(words.values())
    levels = {
        value: word if uses[word] == 1 else f"{word} ({label(value)})"
        for value, word in words.items()
    }
    message = Text(
        "The column “{column}” was read as categories, by its value labels: {labels}.",
        column=name,
        labels=pairs,
    )
    return levels, [Finding("value_labels", message)]
