"""Every option of the command line, once: parsing, help and completion are made from this."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct

from kaiki.options import Criterion, FamilyName, Interval, Method, StandardErrors, flag
from kaiki.text import Language, Text

Format = Literal["text", "json", "markdown"]
Shell = Literal["bash", "zsh", "fish", "powershell"]


class Option(Struct, frozen=True):
    name: str  # as a keyword argument
    kind: Any
    value: str  # how help names what it takes
    help: Text
    short: str | None = None

    @property
    def flags(self) -> list[str]:
        return [*filter(None, [self.short]), flag(self.name)]

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()


class Group(Struct, frozen=True):
    title: Text
    options: tuple[Option, ...]

    def only(self, *names: str) -> "Group":
        return Group(self.title, tuple(each for each in self.options if each.name in names))

    def without(self, *names: str) -> "Group":
        return Group(self.title, tuple(each for each in self.options if each.name not in names))


class Command(Struct, frozen=True):
    name: str
    help: Text
    usage: tuple[str, ...]  # each way to give the arguments
    examples: tuple[str, ...]
    arguments: tuple[Option, ...]
    groups: tuple[Group, ...]
    run: Callable[..., Any]
    optional: int = 0  # how many of the last arguments
    has_result: bool = True  # to print and to write

    @property
    def options(self) -> list[Option]:
        return [option for group in self.groups for option in group.options]


MODEL = Group(
    Text("The model"),
    (
        Option("family", FamilyName, "", Text("Default: logistic if the outcome has two values.")),
        Option("event", str, "LEVEL", Text("The outcome's value whose probability is modelled.")),
        Option(
            "reference",
            list[str],
            "COLUMN=LEVEL",
            Text("The level that a category's others are compared with. Repeatable."),
        ),
        Option("counts", str, "COLUMN", Text("How many equal cases each row stands for.")),
        Option("trials", str, "COLUMN", Text("The trials of which the outcome counts the events.")),
        Option("weights", str, "COLUMN", Text("Precision weights, for a linear model.")),
        Option("firth", bool, "", Text("Firth's method, for separation and rare events.")),
    ),
)
INFERENCE = Group(
    Text("Inference"),
    (
        Option("alpha", float, "0.05", Text("The significance level, also of the intervals.")),
        Option("ci", Interval, "", Text("The kind of interval, for any model but a linear one.")),
        Option("se", StandardErrors, "", Text("Classical or robust standard errors.")),
        Option("cluster", str, "COLUMN", Text("Standard errors for rows that come in groups.")),
        Option("per", list[str], "TERM=UNIT", Text("Give a ratio per this increase. Repeatable.")),
        Option("crude", bool, "", Text("Also fit each term alone.")),
        Option("margins", bool, "", Text("Also give the average marginal effects.")),
        Option("groups", int, "10", Text("The number of groups in the Hosmer-Lemeshow test.")),
        Option("cutoff", float, "0.5", Text("The cut-off of the classification table.")),
        Option(
            "validate", bool, "", Text("Measure overfitting by bootstrap and cross-validation.")
        ),
        Option("resamples", int, "200", Text("The number of bootstrap resamples; 0 for none.")),
        Option("folds", int, "10", Text("The number of cross-validation folds; 0 for none.")),
        Option("seed", int, "1", Text("The seed of the resamples and folds.")),
    ),
)
SELECTION = Group(
    Text("Variable selection"),
    (
        Option(
            "method",
            Method,
            "METHOD",
            Text(
                "forward, backward, stepwise, backward-stepwise or best. Default: best up to 20 "
                "terms, else backward-stepwise."
            ),
        ),
        Option("criterion", Criterion, "", Text("What models are compared by. Default: aic.")),
        Option("enter", float, "0.05", Text("By p: add a term whose p-value is below this.")),
        Option("remove", float, "0.10", Text("By p: drop a term whose p-value is above this.")),
        Option("keep", list[str], "TERM", Text("A term that is always kept. Repeatable.")),
    ),
)
PREDICTION = Group(
    Text("Predictions"),
    (
        Option("at", list[str], "NAME=VALUE", Text("A predictor's value. Repeatable.")),
        Option("equation", str, "TEXT", Text("A published equation, in place of a saved model.")),
        Option(
            "family",
            FamilyName,
            "",
            Text("logistic for an equation of log odds; poisson for one of log counts."),
        ),
        Option(
            "alpha", float, "0.05", Text("Sets the level of the intervals. Default: the fit's.")
        ),
    ),
)
INPUT = Group(
    Text("Input"),
    (
        Option("sheet", str, "NAME", Text("A workbook's sheet, by name or position.")),
        Option("encoding", str, "NAME", Text("The text encoding, such as cp932.")),
        Option("header_row", int, "N", Text("The line that holds the column names.")),
        Option("where", str, "CONDITION", Text("Use only the rows that meet an SQL condition.")),
        Option(
            "case",
            Literal["merge", "keep"],
            "",
            Text("Whether levels that differ only in letter case are one."),
        ),
        Option("keep_totals", bool, "", Text("Keep rows that are totals of the others.")),
        Option("keep_na", bool, "", Text("Read NA and #N/A in a text column as levels.")),
        Option("decimal", Literal["point", "comma"], "", Text("The decimal mark.")),
        Option("date_order", Literal["dmy", "mdy", "ymd"], "", Text("How dates are written.")),
        Option(
            "missing",
            list[str],
            "[COLUMN=]VALUE",
            Text("A value that stands for a missing one, such as -999. Repeatable."),
        ),
        Option("keep_codes", bool, "", Text("Use values such as -999 as measurements.")),
        Option("fill", list[str], "COLUMN=VALUE", Text("What a blank stands for. Repeatable.")),
        Option("merge", list[str], "COLUMN=A,B", Text("Make these levels one, A. Repeatable.")),
        Option("memory", str, "2GB", Text("Hold about this much in memory, and the rest on disk.")),
        Option("scheduler", str, "ADDRESS", Text("Hold and process the rows on a Dask cluster.")),
    ),
)
OUTPUT = Group(
    Text("Output"),
    (
        Option("full", bool, "", Text("Show every table, row and check.")),
        Option("explain", bool, "", Text("Show the working, with your own numbers.")),
        Option(
            "output",
            list[Path],
            "FILE",
            Text(
                "Also write a .html, .docx, .xlsx, .md, .txt, .json, .csv or .parquet file. "
                "Repeatable."
            ),
            short="-o",
        ),
        Option("save", Path, "MODEL.json", Text("Save the model, for kaiki predict.")),
        Option("rows", Path, "FILE", Text("Write each row's fitted value and diagnostics.")),
        Option("format", Format, "", Text("What is printed. Default: text.")),
        Option("lang", Language, "", Text("The language. Default: the locale's, else English.")),
    ),
)
SERVER = Group(
    Text("The server"),
    (
        Option("port", int, "N", Text("The port to listen on.")),
        Option("no_open", bool, "", Text("Do not open a browser.")),
    ),
)
