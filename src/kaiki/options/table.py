"""Every option, once. Python's keywords, the command line and the page's controls come from here.

A field is a row: its name, type and default, a `Flag` if the command line has it, a `Control` if
the page has it, and any limits. After adding one, run `make keywords messages`.
"""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, Literal

from msgspec import field

from kaiki.errors import KaikiError
from kaiki.options.checks import Share, Whole, refuse_together, refuse_without
from kaiki.options.rows import Control, Flag, Group, Options, rows
from kaiki.text import Language, Text

FamilyName = Literal["linear", "logistic", "poisson", "negative-binomial"]
Interval = Literal["wald", "profile"]
StandardErrors = Literal["classical", "hc0", "hc1", "hc3"]
Method = Literal["forward", "backward", "stepwise", "backward-stepwise", "best"]
Criterion = Literal["aic", "bic", "p"]
Level = str | float | bool

MAX_GROUPS = 1_000
MAX_RESAMPLES = 10_000


class InputOptions(Options, frozen=True):
    """How the data are read."""

    sheet: Annotated[
        str | int | None,
        Flag(Text("A workbook's sheet, by name or position."), "NAME"),
        Control(Text("Sheet"), menu="sheets", place="sheet"),
    ] = None
    encoding: Annotated[
        str | None,
        Flag(Text("The text encoding, such as cp932."), "NAME"),
        Control(
            Text("Encoding"),
            menu={
                "utf-8": Text("UTF-8"),
                "cp932": Text("Shift JIS (CP932)"),
                "euc_jp": Text("EUC-JP"),
                "utf-16": Text("UTF-16"),
                "cp1252": Text("Western European (CP1252)"),
            },
            when="no_sheets",
        ),
    ] = None
    header_row: Annotated[
        int | None,
        Flag(Text("The line that holds the column names."), "N"),
        Control(Text("Header row"), Text("The number of the row that has the column names")),
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None,
        Flag(Text("The decimal mark.")),
        Control(
            Text("Decimal mark"), menu={"point": Text("Point (1.5)"), "comma": Text("Comma (1,5)")}
        ),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Flag(Text("How dates are written.")),
        Control(
            Text("Date order"),
            menu={
                "ymd": Text("Year, month, day"),
                "mdy": Text("Month, day, year"),
                "dmy": Text("Day, month, year"),
            },
        ),
    ] = None
    case: Annotated[
        Literal["merge", "keep"] | None,
        Flag(Text("Whether levels that differ only in letter case are one.")),
        Control(
            Text("Letter case"),
            menu={"merge": Text("Treat as the same"), "keep": Text("Treat as different")},
            when="fitting",
        ),
    ] = None
    where: Annotated[
        str | None,
        Flag(Text("Use only the rows that meet an SQL condition."), "CONDITION"),
        Control(Text("Row filter"), Text("Only rows that meet a condition, such as age >= 20")),
    ] = None
    missing: Annotated[
        Mapping[str, Sequence[str]] | None,  # by column; under "" for every column
        Flag(
            Text("A value that stands for a missing one, such as -999. Repeatable."),
            "[COLUMN=]VALUE",
        ),
        Control(Text("Codes for missing"), Text("Such as -999 or age=99, with ; between several")),
    ] = None
    fill: Annotated[
        Mapping[str, str] | None,
        Flag(Text("What a blank stands for. Repeatable."), "COLUMN=VALUE"),
        Control(Text("Meaning of blanks"), Text("Such as smoker=no, with ; between several")),
    ] = None
    merge: Annotated[
        Mapping[str, Sequence[Sequence[str]]] | None,  # groups of levels
        Flag(Text("Make these levels one, A. Repeatable."), "COLUMN=A,B"),
        Control(
            Text("Levels to merge"),
            Text("Such as area=north,east, with ; between several"),
            when="fitting",
        ),
    ] = None
    keep_totals: Annotated[
        bool,
        Flag(Text("Keep rows that are totals of the others.")),
        Control(Text("Keep total rows"), when="fitting"),
    ] = False
    keep_na: Annotated[
        bool,
        Flag(Text("Read NA and #N/A in a text column as levels.")),
        Control(Text("Read NA as a level")),
    ] = False
    keep_codes: Annotated[
        bool,
        Flag(Text("Use values such as -999 as measurements.")),
        Control(Text("Use such codes as numbers"), when="fitting"),
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        row = self.header_row
        if row is not None and (not isinstance(row, int) or row < 1):
            message = Text(
                "--header-row counts lines from 1, so it cannot be “{value}”.", value=row
            )
            raise KaikiError("bad_option", message)


class StoreOptions(Options, frozen=True):
    """Where the data is held."""

    memory: Annotated[
        str | int | None,  # a number is of bytes
        Flag(Text("Hold about this much in memory, and the rest on disk."), "2GB"),
    ] = None
    scheduler: Annotated[
        str | None, Flag(Text("Hold and process the rows on a Dask cluster."), "ADDRESS")
    ] = None
    client: Annotated[Any, "a dask.distributed Client"] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scheduler is not None:
            refuse_together("--scheduler", {"--memory": self.memory, "--client": self.client})
        if self.client is not None:
            refuse_together("--client", {"--memory": self.memory})


class ModelOptions(Options, frozen=True):
    """What is fitted to which rows."""

    family: Annotated[
        FamilyName | None,
        Flag(Text("Default: logistic if the outcome has two values.")),
        Control(
            Text("Kind of model"),
            Text("Linear for an amount, logistic for yes or no, Poisson for a count"),
            menu={
                "linear": Text("Linear regression"),
                "logistic": Text("Logistic regression"),
                "poisson": Text("Poisson regression"),
                "negative-binomial": Text("Negative binomial regression"),
            },
        ),
    ] = None
    event: Annotated[
        Level | None,
        Flag(Text("The outcome's value whose probability is modelled."), "LEVEL"),
        Control(Text("Event"), Text("The value whose probability is modelled"), "levels"),
    ] = None
    reference: Annotated[
        Mapping[str, Level],
        Flag(
            Text("The level that a category's others are compared with. Repeatable."),
            "COLUMN=LEVEL",
        ),
    ] = field(default_factory=dict)
    counts: Annotated[
        str | None,
        Flag(Text("How many equal cases each row stands for."), "COLUMN"),
        Control(Text("Counts column"), Text("How many identical cases each row stands for")),
    ] = None
    trials: Annotated[
        str | None,
        Flag(Text("The trials of which the outcome counts the events."), "COLUMN"),
        Control(
            Text("Trials column"), Text("For an outcome that counts events out of so many trials")
        ),
    ] = None
    weights: Annotated[
        str | None,
        Flag(Text("Precision weights, for a linear model."), "COLUMN"),
        Control(Text("Weights column"), Text("A larger weight marks a more precise row")),
    ] = None
    cluster: Annotated[
        str | None,
        Flag(Text("Standard errors for rows that come in groups."), "COLUMN"),
        Control(
            Text("Cluster column"), Text("Rows that belong together, such as those of one hospital")
        ),
    ] = None
    firth: Annotated[
        bool,
        Flag(Text("Firth's method, for separation and rare events.")),
        Control(
            Text("Firth's method"),
            Text("Gives finite estimates under separation, and less bias with few events"),
            place="inference",
        ),
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.trials is not None:
            refuse_together("--trials", {"--event": self.event, "--weights": self.weights})
        if self.firth:
            refuse_together("--firth", {"--cluster": self.cluster})

    @property
    def columns(self) -> dict[str, str]:
        """Each option that names a column, and that column."""
        named = {name: getattr(self, name) for name in COLUMN_OPTIONS}
        return {name: str(column) for name, column in named.items() if column is not None}


class InferenceOptions(Options, frozen=True):
    """What is said about a fit. None leaves the choice to kaiki."""

    alpha: Annotated[
        float,
        Share(),
        Flag(Text("The significance level, also of the intervals."), "0.05"),
        Control(Text("Significance level"), Text("0.05 gives a confidence level of 95%")),
    ] = 0.05
    ci: Annotated[
        Interval | None,
        Flag(Text("The kind of interval, for any model but a linear one.")),
        Control(
            Text("Confidence intervals"),
            menu={"wald": Text("Wald"), "profile": Text("Profile likelihood")},
        ),
    ] = None
    se: Annotated[
        StandardErrors | None,
        Flag(Text("Classical or robust standard errors.")),
        Control(
            Text("Standard errors"),
            menu={
                "classical": Text("Classical"),
                "hc0": Text("Robust (HC0)"),
                "hc1": Text("Robust (HC1)"),
                "hc3": Text("Robust (HC3)"),
            },
        ),
    ] = None
    per: Annotated[
        Mapping[str, float],
        Flag(Text("Give a ratio per this increase. Repeatable."), "TERM=UNIT"),
    ] = field(default_factory=dict)
    crude: Annotated[
        bool,
        Flag(Text("Also fit each term alone.")),
        Control(Text("Crude estimates"), Text("Also fits each predictor alone")),
    ] = False
    margins: Annotated[
        bool,
        Flag(Text("Also give the average marginal effects.")),
        Control(
            Text("Marginal effects"),
            Text("The average change in the prediction for each predictor"),
        ),
    ] = False
    groups: Annotated[
        int | None,
        Whole(3, MAX_GROUPS),
        Flag(Text("The number of groups in the Hosmer-Lemeshow test."), "10"),
        Control(Text("Hosmer-Lemeshow groups")),
    ] = None
    cutoff: Annotated[
        float | None,
        Share(),
        Flag(Text("The cut-off of the classification table."), "0.5"),
        Control(Text("Cut-off for classification")),
    ] = None
    validate: Annotated[
        bool,
        Flag(Text("Measure overfitting by bootstrap and cross-validation.")),
        Control(
            Text("Validate the model"),
            Text("Estimates by resampling how well it will predict new data"),
        ),
    ] = False
    resamples: Annotated[
        int | None,
        Whole(0, MAX_RESAMPLES),
        Flag(Text("The number of bootstrap resamples; 0 for none."), "200"),
    ] = None
    folds: Annotated[
        int | None,
        Whole(0, MAX_RESAMPLES),
        Flag(Text("The number of cross-validation folds; 0 for none."), "10"),
    ] = None
    seed: Annotated[
        int | None, Whole(0, 2**63), Flag(Text("The seed of the resamples and folds."), "1")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, unit in self.per.items():
            if not isinstance(unit, Real) or not 0 < abs(unit) < float("inf"):
                message = Text("--per needs a number other than 0 for “{name}”.", name=name)
                raise KaikiError("bad_option", message)
        if self.folds == 1 or self.folds == self.resamples == 0:
            message = Text("Validation needs at least two --folds, or some --resamples.")
            raise KaikiError("bad_option", message)
        if not self.validate:
            resampling = {"--resamples": self.resamples, "--folds": self.folds, "--seed": self.seed}
            refuse_without("--validate", resampling)

    @property
    def is_robust(self) -> bool:
        return self.se not in (None, "classical")


class SelectionOptions(Options, frozen=True):
    """How the terms are chosen."""

    method: Annotated[
        Method | None,
        Flag(
            Text(
                "forward, backward, stepwise, backward-stepwise or best. Default: best up to 20 "
                "terms, else backward-stepwise."
            ),
            "METHOD",
        ),
        Control(
            Text("Selection method"),
            menu={
                "best": Text("Best subset"),
                "forward": Text("Forward"),
                "backward": Text("Backward"),
                "stepwise": Text("Stepwise"),
                "backward-stepwise": Text("Backward stepwise"),
            },
        ),
    ] = None
    criterion: Annotated[
        Criterion | None,
        Flag(Text("What models are compared by. Default: aic.")),
        Control(
            Text("Criterion"), menu={"aic": Text("AIC"), "bic": Text("BIC"), "p": Text("p-value")}
        ),
    ] = None
    enter: Annotated[
        float | None,
        Share(),
        Flag(Text("By p: add a term whose p-value is below this."), "0.05"),
        Control(Text("p-value to enter"), when="by_p"),
    ] = None
    remove: Annotated[
        float | None,
        Share(),
        Flag(Text("By p: drop a term whose p-value is above this."), "0.10"),
        Control(Text("p-value to remove"), when="by_p"),
    ] = None
    keep: Annotated[
        Sequence[str], Flag(Text("A term that is always kept. Repeatable."), "TERM")
    ] = ()


class PredictionOptions(Options, frozen=True):
    """What a prediction is made from, besides new data."""

    at: Annotated[
        Mapping[str, Any] | None, Flag(Text("A predictor's value. Repeatable."), "NAME=VALUE")
    ] = None
    equation: Annotated[
        str | None, Flag(Text("A published equation, in place of a saved model."), "TEXT")
    ] = None
    family: Annotated[
        FamilyName | None,
        Flag(Text("logistic for an equation of log odds; poisson for one of log counts.")),
    ] = None
    alpha: Annotated[
        float | None,
        Flag(Text("Sets the level of the intervals. Default: the fit's."), "0.05"),
    ] = None


class OutputOptions(Options, frozen=True):
    """What is shown and written. In Python, a result's methods do this."""

    full: Annotated[bool, Flag(Text("Show every table, row and check."), method="text")] = False
    explain: Annotated[bool, Flag(Text("Show the working, with your own numbers."))] = False
    output: Annotated[
        Sequence[str],
        Flag(
            Text(
                "Also write a .html, .docx, .xlsx, .md, .txt, .json, .csv or .parquet file. "
                "Repeatable."
            ),
            "FILE",
            short="-o",
            is_path=True,
            method="report",
        ),
    ] = ()
    save: Annotated[
        str | None, Flag(Text("Save the model, for kaiki predict."), "MODEL.json", is_path=True)
    ] = None
    rows: Annotated[
        str | None,
        Flag(Text("Write each row's fitted value and diagnostics."), "FILE", is_path=True),
    ] = None
    format: Annotated[
        Literal["text", "json", "markdown"], Flag(Text("What is printed. Default: text."))
    ] = "text"
    lang: Annotated[
        Language | None, Flag(Text("The language. Default: the locale's, else English."))
    ] = None


class ServerOptions(Options, frozen=True):
    port: Annotated[int | None, Flag(Text("The port to listen on."), "N")] = None
    no_open: Annotated[bool, Flag(Text("Do not open a browser."))] = False


MODEL = Group(Text("The model"), rows(ModelOptions))
INFERENCE = Group(Text("Inference"), rows(InferenceOptions))
SELECTION = Group(Text("Variable selection"), rows(SelectionOptions))
PREDICTION = Group(Text("Predictions"), rows(PredictionOptions))
INPUT = Group(Text("Input"), rows(InputOptions) + rows(StoreOptions))
LOCAL_INPUT = INPUT.without("scheduler", "client")
OUTPUT = Group(Text("Output"), rows(OutputOptions))
SERVER = Group(Text("The server"), rows(ServerOptions))

# What each Python function takes. The command of the same name adds its output options.
TAKES = {
    "fit": (MODEL, INFERENCE, INPUT),
    "select": (SELECTION, MODEL, INFERENCE, INPUT),
    "compare": (MODEL.without("firth", "cluster"), INFERENCE.only("alpha"), INPUT),
    "predict": (PREDICTION.without("equation", "family"), LOCAL_INPUT, OUTPUT.only("lang")),
    "columns": (LOCAL_INPUT,),
}
KEYWORDS = {
    function: {option.name: option for group in groups for option in group.options}
    for function, groups in TAKES.items()
}
ANY_KEYWORD = KEYWORDS["predict"] | KEYWORDS["select"]
COLUMN_OPTIONS = [each.name for each in MODEL.options if each.flag and each.flag.value == "COLUMN"]
