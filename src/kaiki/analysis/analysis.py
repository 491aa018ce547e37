"""Everything that can be said of one fit, each part computed when it is first asked for."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec import Struct

from kaiki.analysis.diagnostics.diagnostics import Diagnostics, diagnostics
from kaiki.analysis.diagnostics.discrimination import (
    Classification,
    Discrimination,
    Roc,
    classification,
    discrimination,
    roc,
)
from kaiki.analysis.diagnostics.hosmer_lemeshow import (
    DEFAULT_GROUPS,
    HosmerLemeshow,
    hosmer_lemeshow,
)
from kaiki.analysis.diagnostics.ranking import Ranking, fitted_trials
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.coefficients import Inference, coefficients, inference
from kaiki.analysis.inference.crude import crude
from kaiki.analysis.inference.marginal_effects import MarginalEffect, marginal_effects
from kaiki.analysis.inference.summary import AnovaRow, anova, summarise
from kaiki.analysis.inference.term_tests import TermTest, term_tests
from kaiki.analysis.prediction.prediction import Estimates
from kaiki.analysis.prediction.validation import Validation, validate
from kaiki.analysis.selection.candidates import Candidates
from kaiki.analysis.selection.record import Selection
from kaiki.analysis.selection.search import Procedure
from kaiki.blocks import one_blas_thread
from kaiki.caching import cached_property
from kaiki.families.records import Coefficient, Summary
from kaiki.options import refuse_together

T = TypeVar("T")


def _on_demand(compute: Callable[["Analysis"], T]) -> cached_property[T]:
    return cached_property(one_blas_thread(compute))


class Analysis(Struct, frozen=True, dict=True):
    """A result that does not exist for this kind of model is None."""

    fitted: Fitted
    selection: Selection | None = None
    procedure: Procedure | None = None  # that made the selection

    @_on_demand
    def estimates(self) -> Estimates:
        return Estimates.of(self.fitted)

    @_on_demand
    def inference(self) -> Inference:
        return inference(self.fitted)

    @_on_demand
    def coefficients(self) -> list[Coefficient]:
        return coefficients(self.fitted)

    @_on_demand
    def crude(self) -> list[Coefficient]:
        return crude(self.fitted)

    @_on_demand
    def marginal_effects(self) -> list[MarginalEffect]:
        return marginal_effects(self.fitted)

    @_on_demand
    def term_tests(self) -> list[TermTest]:
        return term_tests(self.fitted)

    @_on_demand
    def anova(self) -> list[AnovaRow] | None:
        return anova(self.fitted) if self.fitted.family.is_least_squares else None

    @_on_demand
    def summary(self) -> Summary:
        return summarise(self.fitted, self.discrimination)

    @_on_demand
    def discrimination(self) -> Discrimination | None:
        return discrimination(self.ranking, self.fitted.options.alpha) if self.ranking else None

    @_on_demand
    def ranking(self) -> Ranking | None:
        if not self.fitted.family.has_classes:
            return None
        return Ranking.of(self.fitted.sample.blocks, partial(fitted_trials, self.fitted.fit))

    @_on_demand
    def hosmer_lemeshow(self) -> HosmerLemeshow | None:
        groups = self.fitted.options.groups or DEFAULT_GROUPS
        return hosmer_lemeshow(self.ranking, groups) if self.ranking else None

    @_on_demand
    def classification(self) -> Classification | None:
        cutoff = self.fitted.options.cutoff or 0.5
        return classification(self.ranking, cutoff) if self.ranking else None

    @_on_demand
    def roc(self) -> Roc | None:
        return roc(self.ranking) if self.ranking else None

    @_on_demand
    def diagnostics(self) -> Diagnostics:
        return diagnostics(self.fitted, self.hosmer_lemeshow)

    @_on_demand
    def validation(self) -> Validation:
        sample = self.fitted.sample
        refuse_together("--validate", {"--cluster": sample.options.cluster})
        return validate(self.fitted, self.procedure or Procedure(sample, Candidates(sample.design)))
