"""The kinds of model. Only this package and report/families/ know one from another."""

from typing import Any

from kaiki.data import Role
from kaiki.design.outcome import BoundOutcome, Outcome
from kaiki.design.sample import Sample
from kaiki.design.survey import Survey
from kaiki.families.family import Family
from kaiki.families.likelihood import Likelihood
from kaiki.families.linear import Linear
from kaiki.families.logistic import Logistic
from kaiki.families.negative_binomial import NegativeBinomial
from kaiki.families.poisson import Poisson
from kaiki.options import FamilyName, ModelOptions, conflict, refuse_for
from kaiki.text import Text

__all__ = [
    "DEFAULT",
    "FAMILIES",
    "Family",
    "bind_outcome",
    "family_of",
    "for_counts",
    "likelihood_of",
    "outcome_role",
]

DEFAULT = Linear()
# Without --family, an outcome gets the first that suits it.
FAMILIES: dict[FamilyName, Family[Any]] = {
    family.name: family for family in (Logistic(), DEFAULT, Poisson(), NegativeBinomial())
}


def family_of(outcome: Outcome) -> Family[Any]:
    return FAMILIES[outcome.family].variant(outcome)


def likelihood_of(sample: Sample) -> Likelihood:
    return family_of(sample.outcome).likelihood(sample)


def for_counts(overdispersed: bool) -> FamilyName:
    """The family to suggest for counts that were fitted as something else."""
    return (NegativeBinomial if overdispersed else Poisson).name


def outcome_role(options: ModelOptions) -> Role:
    return FAMILIES[options.family].outcome_role if options.family else Role.ANY


def bind_outcome(survey: Survey, options: ModelOptions) -> BoundOutcome:
    """By the family that --family names, or else by the one that suits the outcome."""
    suited = (family for family in FAMILIES.values() if family.suits(survey, options))
    family = FAMILIES[options.family] if options.family else next(suited)
    if options.trials is not None and "trials" not in family.options:
        refuse_for(family.noun, {"--trials": options.trials})
    bound = family.bind(survey, options)
    family = family.variant(bound.outcome)
    if options.weights is not None and "weights" not in family.options:
        conflict(
            Text(
                "--weights gives precision weights, which do not apply to {model}. Use --counts "
                "for repeated rows, --trials for events out of trials, or offset() for exposure.",
                model=family.noun,
            )
        )
    refuse_for(family.noun, {"--firth": options.firth and "firth" not in family.options})
    return bound
