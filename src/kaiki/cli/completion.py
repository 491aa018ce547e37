"""Shell completion, written by cyclopts from the table of commands."""

from collections.abc import Iterable
from inspect import Parameter, Signature
from typing import Annotated, Any

import cyclopts

from kaiki.cli.options import Command, Option, Shell
from kaiki.text import Language


def completion_script(commands: Iterable[Command], shell: Shell, lang: Language) -> str:
    without_twins = cyclopts.Parameter(negative=())  # no --no-… of each option
    app = cyclopts.App("kaiki", default_parameter=without_twins, help_format="plaintext")
    for command in commands:
        parameters = [
            *(_parameter(each, lang, positional=True) for each in command.arguments),
            *(_parameter(each, lang, positional=False) for each in command.options),
        ]
        app.command(_taking(parameters), command.name, help=command.help.render(lang))
    return app.generate_completion(shell=shell)


def _parameter(option: Option, lang: Language, positional: bool) -> Parameter:
    settings = cyclopts.Parameter(
        None if positional else option.flags, help=option.help.render(lang)
    )
    kind = Parameter.POSITIONAL_ONLY if positional else Parameter.KEYWORD_ONLY
    return Parameter(option.name, kind, default=None, annotation=Annotated[option.kind, settings])


def _taking(parameters: list[Parameter]) -> Any:
    """cyclopts reads what a command takes from a function's signature."""

    def function() -> None: ...

    function.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function
