"""The options of an analysis, under the names that the command line gives them."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Integral, Real
from typing import Literal, NoReturn, get_args

from msgspec import Struct, field

from kaiki.errors import KaikiError
from kaiki.text import Text

FamilyName = Literal["linear", "logistic", "poisson", "negative-binomial"]
Interval = Literal["wald", "profile"]
StandardErrors = Literal["classical", "hc0", "hc1", "hc3"]
Method = Literal["forward", "backward", "stepwise", "backward-stepwise", "best"]
Criterion = Literal["aic", "bic", "p"]

MAX_GROUPS = 1_000
MAX_RESAMPLES = 10_000


class ModelOptions(Struct, frozen=True):
    """What is fitted to which rows."""

    family: FamilyName | None = None
    event: str | float | bool | None = None
    reference: Mapping[str, str | float | bool] = field(default_factory=dict)
    counts: str | None = None
    trials: str | None = None
    weights: str | None = None
    cluster: str | None = None
    firth: bool = False

    def __post_init__(self) -> None:
        check_choice("family", self.family, get_args(FamilyName))
        if self.trials is not None:
            refuse_together("--trials", {"--event": self.event, "--weights": self.weights})
        if self.firth:
            refuse_together("--firth", {"--cluster": self.cluster})

    @property
    def columns(self) -> dict[str, str]:
        """Each option that names a column, and that column."""
        named = {name: getattr(self, name) for name in ("counts", "trials", "weights", "cluster")}
        return {name: str(column) for name, column in named.items() if column is not None}


class InferenceOptions(Struct, frozen=True):
    """What is said about a fit. None leaves the choice to kaiki."""

    alpha: float = 0.05
    groups: int | None = None
    cutoff: float | None = None
    ci: Interval | None = None
    se: StandardErrors | None = None
    per: Mapping[str, float] = field(default_factory=dict)
    crude: bool = False
    margins: bool = False
    validate: bool = False
    resamples: int | None = None
    folds: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        check_choice("ci", self.ci, get_args(Interval))
        check_choice("se", self.se, get_args(StandardErrors))
        _check_share("alpha", self.alpha if self.alpha is not None else 0)
        _check_share("cutoff", self.cutoff)
        _check_whole("groups", self.groups, 3, MAX_GROUPS)
        _check_whole("resamples", self.resamples, 0, MAX_RESAMPLES)
        _check_whole("folds", self.folds, 0, MAX_RESAMPLES)
        _check_whole("seed", self.seed, 0, 2**63)
        for name, unit in self.per.items():
            if not isinstance(unit, Real) or not 0 < abs(unit) < float("inf"):
                message = Text("--per {name} needs a number other than 0.", name=name)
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


class SelectionOptions(Struct, frozen=True):
    method: Method | None = None
    criterion: Criterion | None = None
    enter: float | None = None
    remove: float | None = None
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_choice("method", self.method, get_args(Method))
        check_choice("criterion", self.criterion, get_args(Criterion))
        _check_share("enter", self.enter)
        _check_share("remove", self.remove)


def flag(name: str) -> str:
    """A keyword argument as the command line spells it."""
    return "--" + name.replace("_", "-")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        message = Text(
            "--{option} cannot be “{value}”. Choose from: {choices}.",
            option=option,
            value=value,
            choices=list(choices),
        )
        raise KaikiError("bad_option", message)


def refuse_together(option: str, others: Mapping[str, object]) -> None:
    """Refuse the first of `others` that was given."""
    for other in _given(others):
        conflict(
            Text("{one} and {other} cannot be used together. Drop one.", one=option, other=other)
        )


def refuse_without(needed: str, others: Mapping[str, object]) -> None:
    for other in _given(others):
        conflict(Text("{option} has no effect without {needed}.", option=other, needed=needed))


def refuse_for(model: Text, others: Mapping[str, object]) -> None:
    for other in _given(others):
        conflict(Text("{option} does not apply to {model}.", option=other, model=model))


def conflict(message: Text) -> NoReturn:
    raise KaikiError("conflicting_options", message)


def _given(options: Mapping[str, object]) -> list[str]:
    return [name for name, value in options.items() if value is not None and value is not False]


def _check_share(option: str, value: float | None) -> None:
    if value is not None and not (isinstance(value, Real) and 0 < value < 1):
        message = Text(
            "--{option} must lie between 0 and 1, as 0.05 does, but is {value}.",
            option=option,
            value=value,
        )
        raise KaikiError("bad_option", message)


def _check_whole(option: str, value: int | None, low: int, high: int) -> None:
    if value is not None and not (isinstance(value, Integral) and low <= value <= high):
        message = Text(
            "--{option} must be a whole number from {low:,} to {high:,}, but is {value}.",
            option=option,
            low=low,
            high=high,
            value=value,
        )
        raise KaikiError("bad_option", message)
