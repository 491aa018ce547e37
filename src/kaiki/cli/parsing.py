"""A command's words, parsed against its rows of the table of options.

argparse cannot complain in Japanese or take a value that begins with a minus, and importing
cyclopts would add a seventh to the time of a small fit.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

from kaiki.cli.command import Command, flagged
from kaiki.errors import KaikiError
from kaiki.formula.names import nearest
from kaiki.options.rows import Option
from kaiki.text import Text

# --name, --name=VALUE, -o, -oVALUE or -o=VALUE
_OPTION = re.compile(r"(--[^=]*|-[A-Za-z])(?:=?((?<==).*|.+))?", re.DOTALL)


def parse(command: Command, words: Sequence[str]) -> dict[str, Any]:
    """The arguments and options that were given, by name. A path stays as it was typed."""
    known = {flag: option for option in command.options for flag in option.flags}
    given: dict[str, Any] = {}
    arguments: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments += rest
        elif not (found := _OPTION.fullmatch(word)):
            arguments.append(word)
        elif option := known.get(found[1]):
            _store(given, option, _option_value(option, found[2], rest, known))
        else:
            _refuse(_unknown(command, word.partition("=")[0]))
    return _arguments(command, arguments) | given


def _option_value(
    option: Option, attached: str | None, rest: Iterator[str], known: Mapping[str, Option]
) -> Any:
    """Any next word but one of the command's flags is a value: an equation may begin with “-”."""
    name = option.flags[-1]
    if option.kind is bool:
        if attached is not None:
            _refuse(Text("{option} takes no value.", option=name))
        return True
    word = next(rest, None) if attached is None else attached
    if word is None or (attached is None and word.partition("=")[0] in known):
        _refuse(Text("{option} needs a value.", option=name))
    return _value(option, name, word)


def _store(given: dict[str, Any], option: Option, value: Any) -> None:
    if option.repeats:
        given.setdefault(option.name, []).append(value)
    elif option.name in given and option.kind is not bool:
        _refuse(Text("{option} can be given only once.", option=option.flags[-1]))
    else:
        given[option.name] = value


def _arguments(command: Command, words: Sequence[str]) -> dict[str, Any]:
    expected = flagged(command.arguments)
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
                name=expected[len(words)][1].value,
                command=command.name,
                usage=command.usage[0],
            )
        )
    pairs = zip(expected, words, strict=False)
    return {each.name: _value(each, flag.value, word) for (each, flag), word in pairs}


def _value(option: Option, name: str, word: str) -> Any:
    # Python keeps the bytes that the locale's encoding cannot read as lone surrogates.
    if not option.takes_path and re.search("[\ud800-\udfff]", word):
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
