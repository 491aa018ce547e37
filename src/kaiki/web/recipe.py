"""The command and the Python call that repeat what the page did."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from kaiki.options.rows import flag
from kaiki.options.settings import as_key
from kaiki.web.store import File

_LINE = 80


class Recipe(Struct, frozen=True):
    command: str
    python: str


def analysis_recipe(verb: str, formula: str, file: File, options: Mapping[str, Any]) -> Recipe:
    call = _call(f"model = kaiki.{verb}", [repr(formula), _in_python(file)], options)
    command = _command([verb, _as_path(file.name), formula, *_flags(options)], file)
    return Recipe(command, f"import kaiki\n\n{call}\nprint(model)")


def prediction_recipe(model: str, file: File | None, options: Mapping[str, Any]) -> Recipe:
    model, data = _as_path(model), [_as_path(file.name)] if file else []
    calls = (
        _call("model = kaiki.load", [repr(model)], {}),
        _call("table = model.predict", [_in_python(file)] if file else [], options),
    )
    command = _command(["predict", model, *data, *_flags(options)], file)
    return Recipe(command, "\n".join(["import kaiki\n", *calls, "print(table)"]))


def for_powershell(word: str) -> str:
    """PowerShell takes curly single quotes for straight ones."""
    if re.fullmatch(r"(--)?\w[\w=-]*", word):
        return word
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _command(words: Iterable[str], file: File | None) -> str:
    line = " ".join(map(for_powershell if os.name == "nt" else shlex.quote, ["kaiki", *words]))
    return f"kaiki examples\n{line}" if file and file.is_example else line


def _in_python(file: File) -> str:
    return f"kaiki.examples.path({file.id!r})" if file.is_example else repr(_as_path(file.name))


def _as_path(name: str) -> str:
    """So that it is taken for neither an option, standard input nor a home folder."""
    return f"./{name}" if name.startswith(("-", "~")) else name


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, bool):
            yield from [flag(name)] * value
            continue
        if isinstance(value, dict):
            value = [f"{as_key(key)}={each}" for key, each in value.items()]
        for each in map(str, value if isinstance(value, list | tuple) else [value]):
            yield from [f"{flag(name)}={each}"] if each.startswith("-") else [flag(name), each]


def _call(function: str, arguments: list[str], options: Mapping[str, Any]) -> str:
    parts = [*arguments, *(f"{name}={value!r}" for name, value in options.items())]
    line = f"{function}({', '.join(parts)})"
    if len(line) <= _LINE:
        return line
    return "\n".join([f"{function}(", *(f"    {part}," for part in parts), ")"])
