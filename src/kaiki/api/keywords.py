"""Keyword arguments, which have the command line's names, sorted into groups of options."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar, get_args

import numpy as np
from msgspec import Struct

from kaiki.api.tables import as_columns
from kaiki.data.cells import label
from kaiki.errors import KaikiError
from kaiki.formula.names import nearest
from kaiki.options import check_choice
from kaiki.options.rows import Option
from kaiki.options.table import COLUMN_OPTIONS, KEYWORDS
from kaiki.text import Language, Text, default_language

T = TypeVar("T", bound=Struct)

# A name may hold "=" inside brackets, as "sex (1=male)" does, or inside backticks.
_PAIR = re.compile(
    r"\s*(?:`(?P<quoted>(?:[^`]|``)++)`\s*|(?P<name>(?:[(（][^()（）]*[)）]|[^=＝])++))[=＝](?P<value>.*)",
    re.DOTALL,
)


class Keywords:
    """The keywords given to one function. None stands for an option that was not given."""

    def __init__(self, given: Mapping[str, Any], function: str) -> None:
        known = KEYWORDS[function]
        self._given = {}
        for name, value in given.items():
            if value is None:
                continue
            if name not in known:
                raise _unknown_option(name, list(known))
            self._given[name] = _converted(known[name], value)

    def get(self, name: str) -> Any:
        return self._given.get(name)

    def options(self, group: type[T]) -> T:
        fields = group.__struct_fields__
        return group(**{name: value for name, value in self._given.items() if name in fields})


def _converted(option: Option, value: Any) -> Any:
    """As a plain Python value, which can be saved."""
    name = option.name
    value = value.item() if isinstance(value, np.generic) else value
    if name in _PARSERS:
        return _PARSERS[name](value)
    if option.repeats:
        return pairs(name, value) if option.kind is Mapping else _texts(value)
    if option.kind is bool:
        if isinstance(value, int) and value in (0, 1):
            return bool(value)
        message = Text("{name} must be True or False, not “{value}”.", name=name, value=value)
        raise KaikiError("bad_option", message)
    if name in COLUMN_OPTIONS:
        if is_several(value):
            message = Text(
                "{name} takes the name of a column of the data, not its values.", name=name
            )
            raise KaikiError("bad_option", message)
    elif option.types == (str,) and not isinstance(value, str):
        message = Text("{name} must be text, not “{value}”.", name=name, value=value)
        raise KaikiError("bad_option", message)
    return value


def is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _unknown_option(name: str, known: Sequence[str]) -> KaikiError:
    if guess := nearest(name, known):
        message = Text(
            "There is no option “{name}” here. Did you mean {guess}?", name=name, guess=guess
        )
    else:
        message = Text(
            "There is no option “{name}” here. The options are: {options}.",
            name=name,
            options=known,
        )
    return KaikiError("bad_option", message)


def language(lang: Language | None) -> Language:
    check_choice("lang", lang, get_args(Language))
    return lang or default_language()


def pairs(option: str, given: Mapping[str, Any] | Iterable[str] | str) -> dict[str, Any]:
    """A mapping as it is, or from texts such as "sex=male"."""
    if isinstance(given, Mapping):
        return {str(name): value for name, value in given.items()}
    result: dict[str, Any] = {}
    for text in _texts(given):
        name, value = _pair(text)
        if not name or result.setdefault(name, value) != value:
            message = Text(
                "--{option} takes NAME=VALUE, once for each name, and not “{text}”.",
                option=option,
                text=text,
            )
            raise KaikiError("bad_option", message)
    return result


def _pair(text: str) -> tuple[str, str]:
    """The name and the value of NAME=VALUE. Any other text is a value without a name."""
    if (found := _PAIR.fullmatch(text)) is None:
        return "", text.strip()
    name = (found["name"] or "").strip() or (found["quoted"] or "").replace("``", "`")
    return name, found["value"].strip()


def _missing(given: Any) -> dict[str, list[str]] | None:
    if isinstance(given, Mapping):
        return {str(name): _texts(values) for name, values in given.items()} or None
    values: dict[str, list[str]] = defaultdict(list)
    for name, value in map(_pair, _texts(given)):
        values[name] += value.split(",") if re.fullmatch(r"-?\d+(, ?-\d+)+", value) else [value]
    return dict(values) or None


def _fill(given: Any) -> dict[str, str] | None:
    filled = {name: label(value) for name, value in pairs("fill", given).items()}
    if not all(filled.values()):
        raise KaikiError("bad_option", Text("--fill needs a value, as in --fill smoker=no."))
    return filled or None


def _merge(given: Any) -> dict[str, list[list[str]]] | None:
    """Each group is a list of levels, or a text with commas between them."""
    groups = defaultdict(list)
    for name, value in given.items() if isinstance(given, Mapping) else map(_pair, _texts(given)):
        is_nested = is_several(value) and all(map(is_several, value))
        for group in value if is_nested else [value]:
            if isinstance(group, str):  # a level that holds a comma goes in quotation marks
                typed = group if "," in group else re.sub("[、，]", ",", group)
                group = next(csv.reader([" ".join(typed.splitlines())], skipinitialspace=True), [])
            groups[str(name)].append([level.strip() for level in _texts(group)])
    for name, own in groups.items():
        levels = [level for group in own for level in group]
        if not name or min(map(len, own)) < 2 or len(set(levels) - {""}) < len(levels):
            message = Text(
                "--merge takes a column and two or more of its levels, each once, as in"
                " --merge area=north,east."
            )
            raise KaikiError("bad_option", message)
    return dict(groups) or None


def _per(given: Any) -> dict[str, object]:
    return {name: _number(unit) for name, unit in pairs("per", given).items()}


def _texts(given: Any) -> list[str]:
    """An option that repeats takes one value or several."""
    return list(map(label, given)) if is_several(given) else [label(given)]


def _number(value: object) -> object:
    """What is not a number is left for the options to refuse."""
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return value


# The options whose values have a form of their own.
_PARSERS: dict[str, Callable[[Any], object]] = {
    "missing": _missing,
    "fill": _fill,
    "merge": _merge,
    "per": _per,
    "at": lambda given: pairs("at", as_columns(given) or {}),
}
