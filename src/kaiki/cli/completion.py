"""Shell completion, written by cyclopts from the table of commands. It parses nothing here."""

from collections.abc import Iterable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import cyclopts

from kaiki.cli.command import Command, Shell, flagged
from kaiki.options.rows import Flag, Option
from kaiki.text import Language


def completion_script(commands: Iterable[Command], shell: Shell, lang: Language) -> str:
    without_twins = cyclopts.Parameter(negative=())  # no --no-… of each option
    app = cyclopts.App("kaiki", default_parameter=without_twins, help_format="plaintext")
    for command in commands:
        parameters = [
            *(_parameter(*each, lang, positional=True) for each in flagged(command.arguments)),
            *(_parameter(*each, lang, positional=False) for each in flagged(command.options)),
        ]
        app.command(_taking(parameters), command.name, help=command.help.render(lang))
    return app.generate_completion(shell=shell)


def _parameter(option: Option, flag: Flag, lang: Language, positional: bool) -> Parameter:
    settings = cyclopts.Parameter(None if positional else option.flags, help=flag.help.render(lang))
    kind = Parameter.POSITIONAL_ONLY if positional else Parameter.KEYWORD_ONLY
    one: Any = Path if flag.is_path else str if option.repeats else option.types[0]
    hint: Any = list[one] if option.repeats else one
    return Parameter(option.name, kind, default=None, annotation=Annotated[hint, settings])


def _taking(parameters: list[Parameter]) -> Any:
    """cyclopts reads what a command takes from a function's signature."""

    def function() -> None: ...

    function.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function
