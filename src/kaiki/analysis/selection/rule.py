"""The method and criterion of a selection, with the defaults settled."""

import math

from msgspec import Struct
from msgspec.structs import replace

from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.analysis.inference.options import refuse_if_robust
from kaiki.analysis.selection.candidates import Candidates
from kaiki.analysis.selection.scoring import Score
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.families import family_of
from kaiki.numerics.tails import chi_square_p, f_p
from kaiki.options import (
    Criterion,
    InferenceOptions,
    Method,
    SelectionOptions,
    conflict,
    refuse_for,
    refuse_together,
    refuse_without,
)
from kaiki.text import Text

DEFAULT_ENTER = 0.05
DEFAULT_REMOVE = 0.10
BEST_BY_DEFAULT = 20
MAX_BEST_TERMS = 60


class Rule(Struct, frozen=True):
    method: Method
    criterion: Criterion
    enter: float
    remove: float
    likelihood: LogLikelihood

    @property
    def has_dispersion(self) -> bool:
        return self.likelihood.family.has_dispersion

    @property
    def adds(self) -> bool:
        return self.method not in ("backward", "best")

    @property
    def drops(self) -> bool:
        return self.method != "forward"

    @property
    def starts_full(self) -> bool:
        return self.method not in ("forward", "stepwise")

    def for_rows(self, n: int) -> "Rule":
        return replace(self, likelihood=replace(self.likelihood, n=n))

    def value(self, score: Score) -> float:
        return self.likelihood.criterion(self.criterion, score.deviance, score.rank)

    def test(self, one: Score, other: Score) -> tuple[float, float] | None:
        """The F or χ² between two nested models, and its p; None if there is nothing to test."""
        smaller, larger = sorted((one, other), key=lambda score: score.terms)
        rise, df = max(smaller.deviance - larger.deviance, 0), larger.rank - smaller.rank
        df_residual = self.likelihood.n - larger.rank
        if df < 1 or (self.has_dispersion and df_residual < 1):
            return None
        if not self.has_dispersion:
            return rise, chi_square_p(rise, df)
        statistic = rise / df / max(larger.pearson / df_residual, 1e-300)
        return statistic, f_p(statistic, df, df_residual)

    def log_p(self, one: Score, other: Score) -> float:
        """Where p underflows, the leading terms of the χ² tail still put the terms in order."""
        statistic, p_value = self.test(one, other) or (0, 1)
        if p_value > 1e-300:
            return math.log(p_value)
        df = abs(one.rank - other.rank)
        half = min(statistic * (df if self.has_dispersion else 1), 1e300) / 2
        return min((df / 2 - 1) * math.log(half) - half - math.lgamma(df / 2), -691)


def settle_rule(
    sample: Sample, candidates: Candidates, options: SelectionOptions, inference: InferenceOptions
) -> Rule:
    refuse_for(Text("variable selection"), {"--firth": sample.options.firth})
    thresholds = {"--enter": options.enter, "--remove": options.remove}
    family = family_of(sample.outcome)
    is_quasi = not family.has_likelihood
    wants_p = is_quasi or options.enter is not None or options.remove is not None
    criterion = options.criterion or ("p" if wants_p else "aic")
    n_terms = len(candidates.names)
    method = options.method or (
        "best" if criterion != "p" and n_terms <= BEST_BY_DEFAULT else "backward-stepwise"
    )
    rule = Rule(
        method,
        criterion,
        options.enter or DEFAULT_ENTER,
        options.remove or DEFAULT_REMOVE,
        LogLikelihood.of(sample),
    )
    if criterion == "p":
        refuse_if_robust(sample, inference, {"--criterion p": True})
        robust = {
            "--cluster": sample.options.cluster,
            "--se": inference.is_robust,
        }
        refuse_together("--criterion p", {"--method best": method == "best", **robust})
        _check_thresholds(rule, options)
    else:
        refuse_without("--criterion p", thresholds)
        refuse_for(family.noun, {f"--criterion {criterion}": is_quasi})
    _check_size(sample, candidates, rule)
    return rule


def _check_thresholds(rule: Rule, options: SelectionOptions) -> None:
    method = f"--method {rule.method}"
    if not rule.adds and options.remove is None:
        refuse_together(method, {"--enter": options.enter})
    if not rule.drops and options.enter is None:
        refuse_together(method, {"--remove": options.remove})
    both = (rule.adds and rule.drops) or None not in (options.enter, options.remove)
    if both and rule.enter > rule.remove:
        conflict(
            Text(
                "--enter ({enter}) is above --remove ({remove}), so a term could go in and out "
                "for ever. Raise --remove.",
                enter=rule.enter,
                remove=rule.remove,
            )
        )


def _check_size(sample: Sample, candidates: Candidates, rule: Rule) -> None:
    size, n = len(sample.design.columns), sample.rows.observations
    if rule.starts_full and size >= n + (sample.options.trials is not None):
        message = Text(
            "The method “{method}” starts from all {size:,} coefficients, which {n:,} rows cannot "
            "determine. Use --method forward or --method stepwise, which start from none.",
            method=rule.method,
            size=size,
            n=n,
        )
        raise KaikiError("too_many_candidates", message)
    count = (candidates.all & ~candidates.kept).bit_count()
    if rule.method == "best" and count > MAX_BEST_TERMS:
        message = Text(
            "An exact search among {count} terms would not finish; the limit is {limit}. Use "
            "--method backward-stepwise, or fewer candidates.",
            count=count,
            limit=MAX_BEST_TERMS,
        )
        raise KaikiError("search_too_large", message)
