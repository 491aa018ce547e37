"""The value labels of SPSS, Stata and SAS files."""

from collections import Counter

import polars as pl

from kaiki.data.body import ValueLabels
from kaiki.data.roles import label
from kaiki.data.table import Role
from kaiki.findings import Finding
from kaiki.formula.names import listed
from kaiki.text import Text


def apply_value_labels(
    name: str, codes: pl.Series, labels: ValueLabels, role: Role
) -> tuple[pl.Series, list[Finding]]:
    """The labels as an Enum in the order of their codes, or the codes if they are quantities."""
    values = [value for value in codes.drop_nulls().unique().sort() if value != ""]
    labelled = [value for value in values if labels.get(value)]
    if role is Role.NUMBER or not labelled:
        return codes, []
    pairs = listed([f"{label(value)} = {labels[value]}" for value in labelled])
    if role is Role.ANY and len(labelled) < len(values) and codes.dtype.is_numeric():
        message = Text(
            "The column “{column}” was read as numbers, since only some of its values have labels:"
            " {labels}. Write factor({column}) if they are categories.",
            column=name,
            labels=pairs,
        )
        return codes, [Finding("value_labels", message)]
    words = [labels.get(value, "").strip() or label(value) for value in values]
    uses = Counter(words)
    levels = [
        word if uses[word] == 1 else f"{word} ({label(value)})"
        for word, value in zip(words, values, strict=True)
    ]
    message = Text(
        "The column “{column}” was read as categories, by its value labels: {labels}.",
        column=name,
        labels=pairs,
    )
    levelled = codes.replace_strict(values, levels, default=None, return_dtype=pl.Enum(levels))
    return levelled, [Finding("value_labels", message)]
