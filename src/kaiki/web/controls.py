"""Options as the page's scripts take them: as controls, and as the remedies in a message."""

from collections.abc import Callable
from typing import get_args

from msgspec.structs import asdict

from kaiki.families import FAMILIES
from kaiki.options.rows import Control, Option
from kaiki.options.settings import Setting, as_flag
from kaiki.options.table import COLUMN_OPTIONS, INFERENCE, INPUT, MODEL, SELECTION
from kaiki.render.words import show
from kaiki.text import Language, Text

# The options that each family takes, of those that not every family does.
FAMILY_OPTIONS = {name: sorted(family.options) for name, family in FAMILIES.items()}


def controls() -> list[dict[str, object]]:
    places = {"reading": INPUT, "model": MODEL, "selection": SELECTION, "inference": INFERENCE}
    return [
        _control(option, option.control, place)
        for place, group in places.items()
        for option in group.options
        if option.control
    ]


def _control(option: Option, control: Control, place: str) -> dict[str, object]:
    kinds = {bool: "check", int: "number", float: "number"}
    value = option.flag.value if option.flag else ""
    shown = asdict(control) | {
        "name": option.name,
        "place": control.place or place,
        "kind": "list" if option.repeats else kinds.get(option.kind, "text"),
        "placeholder": value if value[:1].isdigit() else None,
    }
    return shown | {"place": "rows", "menu": "columns"} if option.name in COLUMN_OPTIONS else shown


def translated(text: Text, tidy: Callable[[str], str]) -> dict[str, object]:
    """The text in every language. One that names options comes in `pieces` as well."""
    languages = get_args(Language)
    whole: dict[str, object] = {lang: tidy(show(text, lang)) for lang in languages}
    if not any(isinstance(piece, Setting) for piece in text.pieces("en")):
        return whole
    pieces = {lang: [_piece(each, lang, tidy) for each in text.pieces(lang)] for lang in languages}
    return whole | {"pieces": pieces}


def _piece(piece: object, lang: Language, tidy: Callable[[str], str]) -> object:
    if not isinstance(piece, Setting):
        return tidy(show(str(piece), lang))
    return {
        "name": piece.name,
        "values": piece.typed,
        "isExample": piece.is_example,
        "flag": show(as_flag(piece), lang),  # for an option whose control is not on the page
    }
