"""Writes kaiki/api/signatures.py from the table of options.

Editors and type checkers read source without running it, so they need the keywords written out.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kaiki.options import table

TARGET = Path(__file__).parents[1] / "src/kaiki/api/signatures.py"
# Each function, and the one whose keywords it extends.
EXTENDS = {
    "columns": None,
    "predict": "columns",
    "compare": "columns",
    "fit": "compare",
    "select": "fit",
}
HEAD = '''"""The keywords that editors offer. `make keywords` writes them from the table."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from kaiki.options import table

Pairs = Mapping[str, Any] | Sequence[str | float] | str | float
'''


def source():
    return "\n\n".join([HEAD, *map(typed_dict, EXTENDS)])


def typed_dict(function):
    base = EXTENDS[function]
    inherited = table.KEYWORDS.get(base, {})
    parent = f"{base.title()}Keywords" if base else "TypedDict"
    lines = [
        f"    {name}: {hint(option)}\n"
        for name, option in table.KEYWORDS[function].items()
        if name not in inherited
    ]
    return f"class {function.title()}Keywords({parent}, total=False):\n{''.join(lines)}"


def hint(option):
    if option.repeats:
        return {Mapping: "Pairs | None", Sequence: "Sequence[str] | None"}[option.kind]
    if option.choices:
        return f"{literal(option)} | None"
    return " | ".join([*(each.__name__ for each in option.types), "None"])


def literal(option):
    """By its name in the table if it has one, so that a new choice changes nothing here."""
    for name, value in vars(table).items():
        if value is option.types[0] and name != "Language":  # which the table only imports
            return f"table.{name}"
    return "Literal[" + ", ".join(f'"{choice}"' for choice in option.choices) + "]"


if __name__ == "__main__":
    TARGET.write_text(source(), encoding="utf-8")
