"""The commands: what each takes, and which function of the Python interface it calls."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import kaiki
from kaiki.cli.command import Command, Shell
from kaiki.cli.output import show, tell
from kaiki.errors import KaikiError
from kaiki.files import atomic_write
from kaiki.options import refuse_without
from kaiki.options.rows import Flag, Option
from kaiki.options.table import LOCAL_INPUT, OUTPUT, PREDICTION, SERVER, TAKES
from kaiki.text import Language, Text


def _predict(
    model: str | None = None,
    data: str | None = None,
    equation: str | None = None,
    family: Any = None,
    **options: Any,
) -> Any:
    if equation is None and model is not None:
        refuse_without("--equation", {"--family": family})
        return kaiki.load(model).predictions(data, **options)
    if equation is not None and data is None:  # then the first argument is the data
        return kaiki.equation(equation, family=family).predictions(model, **options)
    message = Text("Give either a model saved with --save, or --equation.")
    raise KaikiError("usage", message)


def _serve(lang: Language, port: int | None = None, no_open: bool = False) -> None:
    from kaiki.web import serve

    serve(port, not no_open, lang)


def _examples(lang: Language, folder: str = "examples") -> None:
    from kaiki import examples

    with suppress(OSError):  # The first file to be written says what is wrong.
        Path(folder).mkdir(parents=True)
    for source in map(examples.path, examples.NAMES):
        if os.path.lexists(target := Path(folder, source.name)):
            tell(Text("{path} exists, and was left as it is.", path=target), lang)
            continue
        with atomic_write(target) as temporary:
            temporary.write_bytes(source.read_bytes())
        tell(Text("Wrote {path}.", path=target), lang)


def _completion(shell: Shell, lang: Language) -> None:
    from kaiki.cli.completion import completion_script

    show(completion_script(COMMANDS.values(), shell, lang), lang)


def _argument(name: str, shown: str, help: Text, is_path: bool = False) -> Option:
    return Option(name, (str,), Flag(help, shown, is_path=is_path))


_FILES = Text("A CSV, Excel, Parquet, SPSS, Stata or SAS file; - is standard input.")
_DATA = _argument("data", "DATA", _FILES, is_path=True)
_FORMULA = _argument(
    "formula", "FORMULA", Text("The outcome, ~, and the terms, in quotes. “.” is all columns.")
)
_SMALLER = _argument("smaller", "SMALLER", Text("The formula with fewer terms."))
_LARGER = _argument("larger", "LARGER", Text("A formula that contains the smaller one."))
_MODEL = _argument("model", "MODEL.json", Text("A model saved with --save."), is_path=True)
_FOLDER = _argument(
    "folder", "FOLDER", Text("Default: examples. No file is overwritten."), is_path=True
)
_SHELL = Option("shell", (Shell,), Flag(Text("bash, zsh, fish or powershell."), "SHELL"))
_SHOWN = OUTPUT.without("save", "rows")

_COMMANDS = (
    Command(
        "fit",
        Text("Fit a regression model."),
        ("DATA FORMULA",),
        (
            'examples/height_weight.csv "体重 ~ 身長" --explain',
            'examples/birthwt.csv "low ~ age + race" -o report.html',
        ),
        (_DATA, _FORMULA),
        (*TAKES["fit"], OUTPUT),
        lambda **given: kaiki.fit(**given),
    ),
    Command(
        "select",
        Text("Choose among the terms, and fit the model chosen."),
        ("DATA FORMULA",),
        ('examples/birthwt.csv "low ~ age + lwt + race" --validate',),
        (_DATA, _FORMULA),
        (*TAKES["select"], OUTPUT),
        lambda **given: kaiki.select(**given),
    ),
    Command(
        "compare",
        Text("Test a model against a larger one that contains it."),
        ("DATA SMALLER LARGER",),
        ('examples/birthwt.csv "low ~ age" "low ~ age + race"',),
        (_DATA, _SMALLER, _LARGER),
        (*TAKES["compare"], _SHOWN),
        lambda **given: kaiki.compare(**given),
    ),
    Command(
        "predict",
        Text("Predict from a saved model or a published equation."),
        ("MODEL.json [DATA]", "--equation TEXT [DATA]"),
        (
            "model.json customers.csv -o scored.csv",
            '--equation "5.0 - 0.2*x" --family logistic --at x=20',
        ),
        (_MODEL, _DATA),
        (PREDICTION, LOCAL_INPUT.without("keep_totals", "case"), _SHOWN),
        _predict,
        optional=2,
    ),
    Command(
        "columns",
        Text("Show how each column of a file is read."),
        ("DATA",),
        ("examples/birthwt.csv",),
        (_DATA,),
        (*TAKES["columns"], _SHOWN.without("explain")),
        lambda **given: kaiki.columns(**given),
    ),
    Command(
        "serve",
        Text("Use kaiki in a browser, on this computer only."),
        ("",),
        (),
        (),
        (SERVER, OUTPUT.only("lang")),
        _serve,
        has_result=False,
    ),
    Command(
        "examples",
        Text("Copy the example data into a folder."),
        ("[FOLDER]",),
        (),
        (_FOLDER,),
        (OUTPUT.only("lang"),),
        _examples,
        optional=1,
        has_result=False,
    ),
    Command(
        "completion",
        Text("Print a script that makes the shell complete commands and options."),
        ("SHELL",),
        ("bash > ~/.local/share/bash-completion/completions/kaiki",),
        (_SHELL,),
        (OUTPUT.only("lang"),),
        _completion,
        has_result=False,
    ),
)
COMMANDS = {command.name: command for command in _COMMANDS}
