"""Names and headings that several parts of a report share."""

from collections.abc import Collection, Mapping, Sequence

from kaiki.analysis.inference.coefficients import Inference
from kaiki.analysis.inference.covariance import CovarianceKind
from kaiki.design.coding import INTERCEPT, Term
from kaiki.document import Number, percent, working
from kaiki.families.records import Measure, RatioCoefficient, TestKind
from kaiki.options import Criterion, Method
from kaiki.text import Text

TERM = Text("Term")
ESTIMATE = Text("Coefficient")
STD_ERROR = Text("Std. error")
P_VALUE = Text("p-value")
DF = Text("df")

TESTS: dict[TestKind, Text] = {
    "f": Text("F test"),
    "likelihood_ratio": Text("likelihood-ratio test"),
    "penalized_likelihood_ratio": Text("penalised likelihood-ratio test"),
    "wald_f": Text("Wald F test"),
    "wald": Text("Wald test"),
}
TEST_STATISTICS: dict[TestKind, Text] = {
    "f": Text("F"),
    "likelihood_ratio": Text("LR χ²"),
    "penalized_likelihood_ratio": Text("Penalised LR χ²"),
    "wald_f": Text("Wald F"),
    "wald": Text("Wald χ²"),
}
STANDARD_ERRORS: dict[CovarianceKind, Text] = {
    "classical": Text("classical"),
    "hc0": Text("robust (HC0)"),
    "hc1": Text("robust (HC1)"),
    "hc3": Text("robust (HC3)"),
    "cluster": Text("cluster-robust"),
}
METHODS: dict[Method, Text] = {
    "forward": Text("forward selection"),
    "backward": Text("backward elimination"),
    "stepwise": Text("stepwise selection from no terms"),
    "backward-stepwise": Text("stepwise selection from all terms"),
    "best": Text("best subset"),
}
CRITERIA: dict[Criterion, Text | str] = {"aic": "AIC", "bic": "BIC", "p": P_VALUE}
MEASURES: dict[Measure, Text | str] = {
    "r_squared": Text("R²"),
    "rmse": "RMSE",
    "auc": "AUC",
    "brier": Text("Brier score"),
    "mean_deviance": Text("Mean deviance"),
    "calibration_slope": Text("Calibration slope"),
}

# How many items a list may have.
NAMES = 12
ALL = 10**9


def level(alpha: float) -> Number:
    """The significance level: `5%`."""
    return percent(alpha, decimals=None)


def confidence(alpha: float) -> Number:
    """The confidence level: `95%`."""
    return percent(1 - alpha, decimals=None)


def interval_heading(alpha: float) -> Text:
    return Text("{level} CI", level=confidence(alpha))


def statistic_heading(inference: Inference) -> Text:
    """Of a coefficient's test."""
    if inference.ci == "profile":
        return Text("LR z") if inference.df is None else Text("LR t")
    return Text("z") if inference.df is None else Text("t")


def coefficient_name(name: str) -> Text | str:
    return Text("(Intercept)") if name == INTERCEPT else name


def per_unit(ratio: Text, row: RatioCoefficient) -> Text:
    unit = working(row.unit)
    return Text("The {ratio} of {name} is per {unit}.", ratio=ratio, name=row.name, unit=unit)


def some(names: Collection[Text | str], most: int = NAMES) -> list[Text | str]:
    """The first few, and how many more there are."""
    if len(names) <= most + 1:
        return list(names)
    return [*list(names)[:most], Text("and {count:,} more", count=len(names) - most)]


def pairs(levels: Mapping[str, str]) -> list[str]:
    return [f"{name} = {level}" for name, level in levels.items()]


def listing(names: Collection[Text | str], most: int = NAMES) -> Text:
    """A list that stands alone, as in a cell."""
    return Text("{items}", items=some(names, most)) if names else Text("none")


def not_shown(count: int) -> list[Text]:
    """The footnote of a table that was cut short, if it was."""
    note = Text("Rows not shown: {count:,}. --full shows them all.", count=count)
    return [note] if count > 0 else []


def crude_powers(terms: Sequence[Term]) -> list[Text]:
    """The exception to “each term alone”, if some power is one."""
    if not any(len(term.variables) == 1 and term.lower_order(terms) for term in terms):
        return []
    return [Text("A power's crude figures are from a model that also has its lower powers.")]
