"""The command line: words in, the Python interface, a renderer out."""

import sys
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NoReturn, cast, get_args

import kaiki
from kaiki.cli import process
from kaiki.cli.command import Command
from kaiki.cli.commands import COMMANDS
from kaiki.cli.help import command_help, general_help
from kaiki.cli.output import Output, show, tell
from kaiki.cli.parsing import parse
from kaiki.cli.progress import showing_progress
from kaiki.errors import KaikiError
from kaiki.formula.names import nearest
from kaiki.options.settings import spelled_as_flags
from kaiki.text import Language, Text, default_language

REFUSED, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def main() -> NoReturn:
    process.set_up()
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        status = BROKEN_PIPE
    sys.exit(status)


@spelled_as_flags()
def run(words: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    lang = _language(words)
    try:
        _dispatch(list(words), lang)
    except KaikiError as error:
        refusal = error
    except MemoryError:
        message = Text("There is not enough memory. Use fewer columns or rows, or --memory.")
        refusal = KaikiError("out_of_memory", message)
    else:
        return 0
    tell(Text("error[{code}]: {message}", code=refusal.code, message=refusal.message), lang)
    return REFUSED


def _language(words: Sequence[str]) -> Language:
    """Needed before parsing, since help and the parser's complaints are in that language."""
    given = [value for name, value in pairwise(words) if name == "--lang"]
    given += [word.removeprefix("--lang=") for word in words if word.startswith("--lang=")]
    known = [cast(Language, each) for each in given if each in get_args(Language)]
    return known[0] if known else default_language()


def _dispatch(words: list[str], lang: Language) -> None:
    # --lang may also stand before the command.
    start = 2 if words[:1] == ["--lang"] else int(bool(words) and words[0].startswith("--lang="))
    name, *rest = words[start:] or ["--help"]
    if name == "help":
        name, *rest = *rest[:1], "--help"
    if name == "--version":
        show(f"kaiki {kaiki.__version__}\n", lang)
    elif name in ("--help", "-h"):
        show(general_help(COMMANDS.values()), lang)
    elif {"--help", "-h"} & {*takewhile("--".__ne__, rest)}:
        show(command_help(_command(name)), lang)
    else:
        _execute(_command(name), [*words[:start], *rest], lang)


def _command(name: str) -> Command:
    if name in COMMANDS:
        return COMMANDS[name]
    if guess := nearest(name, COMMANDS):
        message = Text(
            "There is no command “{name}”. Did you mean {guess}?", name=name, guess=guess
        )
    else:
        message = Text(
            "There is no command “{name}”. Begin with one of: {commands}.",
            name=name,
            commands=list(COMMANDS),
        )
    raise KaikiError("usage", message)


def _execute(command: Command, words: Sequence[str], lang: Language) -> None:
    given = parse(command, words)
    if not command.has_result:
        command.run(**given | {"lang": lang})
        return
    names = Output.__struct_fields__
    output = Output(**{name: given.pop(name) for name in names if name in given})
    process.load_polars()
    with showing_progress(lang):
        output.check(given[name] for name in ("data", "model") if name in given)
        result = command.run(**given, lang=lang)
        output.write_files(result)  # before printing, which a closed pipe would cut short
        content = output.prepare(result)
    show(content, lang)
    for path in output.paths:
        tell(Text("Wrote {path}.", path=path), lang)
