"""A command's words parsed by cyclopts, with its complaints put as kaiki's own."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter, Token, exceptions

from kaiki.cli.options import Option
from kaiki.errors import KaikiError
from kaiki.formula.names import nearest
from kaiki.text import Language, Text

if TYPE_CHECKING:
    from kaiki.cli.commands import Command, Shell

# Values are taken as typed: not as JSON, and with no --no-… twin of each option.
_LITERALLY = Parameter(negative=(), json_list=False, json_dict=False)
_AS_TEXT: dict[Any, Any] = {Path: str, list[Path]: list[str]}


def parse(command: "Command", words: Sequence[str]) -> dict[str, Any]:
    """The arguments and options that were given, by name. A path stays as it was typed."""
    app = App(default_parameter=_LITERALLY, help_flags=(), version_flags=())
    app.default(_function(command, "en", lambda kind: _AS_TEXT.get(kind, kind)))
    try:
        _, given, _ = app.parse_args(words, print_error=False, exit_on_error=False)
    except exceptions.CycloptsError as error:
        raise KaikiError("usage", _complaint(command, error)) from None
    for option in (*command.arguments, *command.options):
        if option.kind not in _AS_TEXT:
            _require_decoded(given.arguments.get(option.name))
    return {name: value for name, value in given.arguments.items() if value is not None}


def _require_decoded(value: object) -> None:
    """Python keeps the bytes that the locale's encoding cannot read as lone surrogates."""
    for word in value if isinstance(value, list) else [value]:
        if re.search("[\ud800-\udfff]", str(word)):
            message = Text(
                "“{word}” is not in the encoding of your locale. Set the terminal and LANG to the "
                "same encoding, such as UTF-8.",
                word=word,
            )
            raise KaikiError("usage", message)


def completion_script(commands: Iterable["Command"], shell: "Shell", lang: Language) -> str:
    app = App("kaiki", default_parameter=_LITERALLY, help_format="plaintext")
    for command in commands:
        function = _function(command, lang, lambda kind: kind)
        app.command(function, command.name, help=command.help.render(lang))
    return app.generate_completion(shell=shell)


def _function(command: "Command", lang: Language, typed: Callable[[Any], Any]) -> Any:
    """cyclopts reads what a command takes from a function's signature."""

    def parameter(option: Option, positional: bool, required: bool) -> inspect.Parameter:
        settings = Parameter(
            None if positional else option.flags,
            help=option.help.render(lang),
            converter=_whole if option.kind is int else None,
            allow_leading_hyphen=option.name in ("equation", "where"),
        )
        return inspect.Parameter(
            option.name,
            inspect.Parameter.POSITIONAL_ONLY if positional else inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if required else None,
            annotation=Annotated[typed(option.kind), settings],
        )

    def function() -> None: ...

    n_required = len(command.arguments) - command.optional
    parameters = [
        *(parameter(each, True, at < n_required) for at, each in enumerate(command.arguments)),
        *(parameter(each, False, False) for each in command.options),
    ]
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function


def _whole(kind: type, tokens: Sequence[Token]) -> int:
    """cyclopts itself would round 3.7 to 4."""
    try:
        return int(tokens[0].value)
    except ValueError:
        raise exceptions.CoercionError(token=tokens[0], target_type=kind) from None


def _complaint(command: "Command", error: exceptions.CycloptsError) -> Text:
    by_name = {each.name: each for each in (*command.arguments, *command.options)}
    option = by_name.get(error.argument.field_info.name) if error.argument else None
    match error:
        case exceptions.UnknownOptionError():
            return _unknown(command, (error.token.keyword or error.token.value).partition("=")[0])
        case exceptions.UnusedCliTokensError():
            return Text(
                "kaiki {command} did not expect “{words}”. Put a formula or any other value that "
                'has spaces in quotes, as in "y ~ x + z".',
                command=command.name,
                words=" ".join(error.unused_tokens or ()),
            )
        case exceptions.MissingArgumentError() if option and option in command.arguments:
            return Text(
                "{name} is missing. The usage is: kaiki {command} {usage}",
                name=option.value,
                command=command.name,
                usage=command.usage[0],
            )
        case exceptions.MissingArgumentError() if option:
            return Text("{option} needs a value.", option=option.flags[-1])
        case exceptions.RepeatArgumentError():
            return Text("{option} can be given only once.", option=error.token.keyword)
        case exceptions.CoercionError() if option and error.token:
            name = option.value if option in command.arguments else option.flags[-1]
            return _bad_value(option, name, error.token.value)
    return Text(
        "The command cannot be understood. See kaiki {command} --help.", command=command.name
    )


def _unknown(command: "Command", typed: str) -> Text:
    names = {"command": command.name, "option": typed}
    if guess := nearest(typed.lstrip("-"), [each.flags[-1][2:] for each in command.options]):
        return Text(
            "kaiki {command} has no option {option}. Did you mean --{guess}?", guess=guess, **names
        )
    return Text("kaiki {command} has no option {option}. See kaiki {command} --help.", **names)


def _bad_value(option: Option, name: str, value: str) -> Text:
    if option.choices:
        return Text(
            "{option} cannot be “{value}”. Choose one of: {choices}.",
            option=name,
            value=value,
            choices=option.choices,
        )
    if option.kind is bool:
        return Text("{option} takes no value.", option=name)
    if option.kind is int:
        return Text("{option} takes a whole number, not “{value}”.", option=name, value=value)
    return Text("{option} takes a number, not “{value}”.", option=name, value=value)
