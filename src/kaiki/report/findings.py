"""What the user should know about a result: the rows left out, and estimates that do not exist."""

from collections.abc import Iterator

import numpy as np

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.design.sample import Rows
from kaiki.findings import Finding
from kaiki.report.checks import checks
from kaiki.report.families import wording_of
from kaiki.report.words import some
from kaiki.text import Plural, Text

AFTER_SELECTION = Finding(
    "after_selection",
    Text(
        "The terms were chosen on these same rows, so the p-values are too small, the intervals "
        "too narrow and the fit too good. --validate repeats the selection to measure the "
        "overfitting; confirm the p-values on new data."
    ),
)
_AFTER_VALIDATION = Finding(
    "after_selection",
    Text(
        "The terms were chosen on these same rows, so the p-values are too small and the "
        "intervals too narrow. Report the corrected figures of fit, and confirm the p-values on "
        "new data."
    ),
)
_MOST_ALIASES = 3
_ENOUGH_CLUSTERS = 20


def findings(analysis: Analysis) -> list[Finding]:
    """All of them, the gravest first."""
    return [
        *fit_findings(analysis),
        *failed_checks(analysis),
        *untestable(analysis),
        *data_findings(analysis.fitted),
    ]


def failed_checks(analysis: Analysis) -> list[Finding]:
    return [Finding(each.code, each.message) for each in checks(analysis) if not each.passed]


def comparison_findings(larger: Analysis) -> list[Finding]:
    return [*fit_findings(larger), *data_findings(larger.fitted)]


def fit_findings(analysis: Analysis) -> Iterator[Finding]:
    """Those that need no pass over the rows."""
    fitted = analysis.fitted
    if fitted.fit.separation:
        yield _separation(analysis)
    if analysis.selection and analysis.selection.separating:
        yield _passed_over(analysis.selection.separating, fitted.sample.outcome.name)
    yield from _aliases(fitted)
    if fitted.sample.options.cluster is not None:
        yield from _clusters(analysis)
    if fitted.df_residual < 1 and fitted.family.has_dispersion:
        message = Text(
            "There are as many coefficients as rows, so the model passes through every row and "
            "nothing can be tested. Use fewer terms or more rows."
        )
        yield Finding("no_residual_df", message)
    elif fitted.dispersion is None:
        message = Text(
            "The model fits every row exactly, so there is no error to test against. Check "
            "whether “{outcome}” was calculated from the predictors.",
            outcome=fitted.sample.outcome.name,
        )
        yield Finding("perfect_fit", message)
    yield from wording_of(fitted.family).fit_findings(analysis)
    if analysis.selection:
        yield _AFTER_VALIDATION if fitted.options.validate else AFTER_SELECTION


def data_findings(fitted: Fitted) -> Iterator[Finding]:
    if dropped := dropped_rows(fitted.sample.rows):
        yield Finding("dropped_rows", dropped)
    yield from fitted.sample.findings


def dropped_rows(rows: Rows) -> Text | None:
    """Those that the reader left out have findings of their own."""
    causes = [
        *(Text("{name} missing in {n:,}", name=name, n=n) for name, n in rows.missing.items()),
        *(Text("{name} is 0 in {n:,}", name=name, n=n) for name, n in rows.zero.items()),
    ]
    if not causes:
        return None
    return Plural(
        "{n:,} row was left out: {causes}.",
        "{n:,} rows were left out: {causes}.",
        n=rows.read - rows.excluded - rows.used,
        causes=some(causes),
    )


def _separation(analysis: Analysis) -> Finding:
    design, separation = analysis.fitted.sample.design, analysis.fitted.fit.separation
    assert separation is not None
    names = [row.name for row in analysis.coefficients if row.status == "separated"]
    terms = some(design.terms_in(separation.directions))
    message = wording_of(analysis.fitted.family).separation(separation.rows, terms, some(names))
    return Finding("separation", message)


def _passed_over(terms: list[str], outcome: str) -> Finding:
    message = Plural(
        "Complete separation: {terms} was passed over, because a model with it predicts "
        "“{outcome}” perfectly and has no finite estimates. It may be the strongest predictor. "
        "Leave it out if it merely restates the outcome; otherwise use fit with --firth.",
        "Complete separation: {terms} were passed over, because a model with them predicts "
        "“{outcome}” perfectly and has no finite estimates. They may be the strongest predictors. "
        "Leave out any that merely restates the outcome; otherwise use fit with --firth.",
        n=len(terms),
        terms=some(terms),
        outcome=outcome,
    )
    return Finding("separation", message)


def _aliases(fitted: Fitted) -> Iterator[Finding]:
    design, fit = fitted.sample.design, fitted.fit
    relations = design.support(fit.aliases[:_MOST_ALIASES])
    for column, relation in zip(fit.aliased.tolist(), relations, strict=False):
        name = design.names[column]
        others = [design.names[at] for at in np.flatnonzero(relation) if at not in (0, column)]
        if others:
            message = Text(
                "{name} has no estimate, because it can be calculated exactly from {others}. "
                "Leave one of them out of the formula.",
                name=name,
                others=some(others),
            )
        elif relation[0]:
            message = Text(
                "{name} has no estimate, because it is the same in every row used and so repeats "
                "the intercept. Leave it out of the formula.",
                name=name,
            )
        else:
            message = Text(
                "{name} has no estimate, because it is 0 in every row used. Leave it out, or "
                "merge levels that have no rows.",
                name=name,
            )
        yield Finding("aliased", message)
    if rest := [design.names[column] for column in fit.aliased[_MOST_ALIASES:]]:
        message = Text(
            "These also repeat other columns, and have no estimate: {names}.", names=some(rest)
        )
        yield Finding("aliased", message)


def _clusters(analysis: Analysis) -> Iterator[Finding]:
    fitted, count = analysis.fitted, analysis.inference.clusters
    column = fitted.sample.options.cluster
    rows = zip(fitted.sample.design.columns, analysis.coefficients, strict=True)
    blind = fitted.rests_on_one_cluster
    if names := [row.name for at, row in rows if blind[at] and row.status == "estimated"]:
        message = Text(
            "There is no clustered standard error or test for {names}. A level, or its reference, "
            "lies within one cluster of “{column}”, so its effect cannot be told from that "
            "cluster's own. To test it, merge levels so that each spans several clusters.",
            names=some(names),
            column=column,
        )
        yield Finding("no_robust_test", message)
    if count is not None and count < _ENOUGH_CLUSTERS:
        message = Text(
            "“{column}” has only {count} clusters. With fewer than {enough}, clustered standard "
            "errors tend to be too small, and so do the p-values. Read them with caution.",
            column=column,
            count=count,
            enough=_ENOUGH_CLUSTERS,
        )
        yield Finding("few_clusters", message)


def untestable(analysis: Analysis) -> Iterator[Finding]:
    fitted = analysis.fitted
    if fitted.covariance.kind != "classical" and fitted.covariance.root is not None:
        names = [row.name for row in analysis.coefficients if row.std_error == 0]
        names += [
            test.name
            for term, test in zip(fitted.sample.design.terms, analysis.term_tests, strict=True)
            if test.df and test.statistic is None
            if not fitted.rests_on_one_cluster[term.columns].any()  # which has been said
        ]
        if names:
            message = Text(
                "Robust errors give no test of {names}. That happens with separation, with a level "
                "that has only one row or cluster, and with fewer clusters than coefficients.",
                names=some(dict.fromkeys(names)),
            )
            yield Finding("no_robust_test", message)
    yield from wording_of(fitted.family).missing_tests(analysis)
