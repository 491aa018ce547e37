"""A command's words parsed by argparse, with its complaints put as kaiki's own."""

import re
from argparse import SUPPRESS, ArgumentError, ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn, get_origin

from kaiki.cli.options import Command, Option
from kaiki.errors import KaikiError
from kaiki.formula.names import nearest
from kaiki.text import Text


def parse(command: Command, words: Sequence[str]) -> dict[str, Any]:
    """The arguments and options that were given, by name. A path stays as it was typed."""
    end = words.index("--") if "--" in words else len(words)
    given, rest = _options(command, words[:end])
    for word in rest:
        if re.match(r"-[-A-Za-z]", word):
            _refuse(_unknown(command, word.partition("=")[0]))
    return _arguments(command, [*rest, *words[end + 1 :]]) | given


def _options(command: Command, words: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    parser = ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False, argument_default=SUPPRESS
    )
    for each in command.options:
        parser.add_argument(*each.flags, action="store_true" if each.kind is bool else "append")
    try:
        found, rest = parser.parse_known_args(list(_with_signed_values(iter(words))))
    except ArgumentError as error:
        option = next(o for o in command.options if "/".join(o.flags) == error.argument_name)
        if option.kind is bool:
            _refuse(Text("{option} takes no value.", option=option.flags[-1]))
        _refuse(Text("{option} needs a value.", option=option.flags[-1]))
    given = vars(found)
    for option in command.options:
        if option.name in given and option.kind is not bool:
            name = option.flags[-1]
            typed = ["--" if word == [] else word for word in given[option.name]]  # argparse's way
            values = [_value(option, name, word) for word in typed]
            repeats = get_origin(option.kind) is list
            if len(values) > 1 and not repeats:
                _refuse(Text("{option} can be given only once.", option=name))
            given[option.name] = values if repeats else values[0]
    return given, rest


def _with_signed_values(words: Iterator[str]) -> Iterator[str]:
    """An equation, a condition or a code may begin with a minus, and is then no option."""
    for word in words:
        value = next(words, None) if word in ("--equation", "--where", "--missing") else None
        yield word if value is None else f"{word}={value}"


def _arguments(command: Command, words: Sequence[str]) -> dict[str, Any]:
    expected = command.arguments
    if len(words) > len(expected):
        _refuse(
            Text(
                "kaiki {command} did not expect “{words}”. Put a formula or any other value that "
                'has spaces in quotes, as in "y ~ x + z".',
                command=command.name,
                words=" ".join(words[len(expected) :]),
            )
        )
    if len(words) < len(expected) - command.optional:
        _refuse(
            Text(
                "{name} is missing. The usage is: kaiki {command} {usage}",
                name=expected[len(words)].value,
                command=command.name,
                usage=command.usage[0],
            )
        )
    pairs = zip(expected, words, strict=False)
    return {each.name: _value(each, each.value, word) for each, word in pairs}


def _value(option: Option, name: str, word: str) -> Any:
    # Python keeps the bytes that the locale's encoding cannot read as lone surrogates.
    if option.kind not in (Path, list[Path]) and re.search("[\ud800-\udfff]", word):
        _refuse(
            Text(
                "“{word}” is not in the encoding of your locale. Set the terminal and LANG to the "
                "same encoding, such as UTF-8.",
                word=word,
            )
        )
    facts: dict[str, object] = {"option": name, "value": word}
    if option.choices and word not in option.choices:
        facts["choices"] = option.choices
        _refuse(Text("{option} cannot be “{value}”. Choose one of: {choices}.", **facts))
    try:
        return option.kind(word) if option.kind in (int, float) else word
    except ValueError:
        if option.kind is int:
            _refuse(Text("{option} takes a whole number, not “{value}”.", **facts))
        _refuse(Text("{option} takes a number, not “{value}”.", **facts))


def _unknown(command: Command, typed: str) -> Text:
    names = {"command": command.name, "option": typed}
    if guess := nearest(typed.lstrip("-"), [each.flags[-1][2:] for each in command.options]):
        return Text(
            "kaiki {command} has no option {option}. Did you mean --{guess}?", guess=guess, **names
        )
    return Text("kaiki {command} has no option {option}. See kaiki {command} --help.", **names)


def _refuse(message: Text) -> NoReturn:
    raise KaikiError("usage", message) from None
