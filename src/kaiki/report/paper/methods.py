"""The statistical methods of one analysis, in the words of a paper."""

from collections.abc import Iterator
from importlib.metadata import version

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.inference.coefficients import Inference
from kaiki.analysis.selection.record import Selection
from kaiki.design.sample import Sample
from kaiki.document import Paragraph, working
from kaiki.formula.syntax import children, spell
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.text import Plural, Sentences, Text

_MOST_NAMES = 30


def methods(analysis: Analysis, crude: bool) -> Paragraph:
    fitted = analysis.fitted
    said = [*_model(fitted.sample), *_rows(fitted.sample)]
    if analysis.selection:
        said += _selection(analysis.selection)
    if crude and len(fitted.sample.design.terms) > 1:
        said.append(Text("Crude estimates came from fitting each variable alone to the same rows."))
    if fitted.covariance.root is not None:
        said += _inference(analysis)
    if fitted.family.has_classes:
        said.append(
            Text("Discrimination was measured by the area under the ROC curve (DeLong's interval).")
        )
    if test := analysis.hosmer_lemeshow:
        said.append(
            Text(
                "Calibration was assessed by the Hosmer-Lemeshow test with {n} groups.",
                n=len(test.groups),
            )
        )
    if fitted.options.validate:
        said += _validation(analysis)
    said.append(Text("The analysis used kaiki {version}.", version=version("kaiki")))
    return Paragraph(Sentences(*said))


def interval_method(inference: Inference) -> Text:
    if inference.ci == "profile" and inference.firth:
        return Text("Confidence intervals are by penalised profile likelihood.")
    if inference.ci == "profile":
        return Text("Confidence intervals are by profile likelihood.")
    if inference.clusters:
        return Text(
            "Confidence intervals use standard errors robust to clustering by {name} "
            "({count:,} clusters) and the t distribution.",
            name=inference.cluster,
            count=inference.clusters,
        )
    if inference.se != "classical":
        kind = inference.se.upper()
        return Text("Confidence intervals use robust ({kind}) standard errors.", kind=kind)
    if inference.df is None:
        return Text("Confidence intervals are by Wald's method.")
    return Text("Confidence intervals use the t distribution.")


def _model(sample: Sample) -> Iterator[Text]:
    outcome, options, design = sample.outcome, sample.options, sample.design
    yield wording_of(outcome).method(outcome)
    if terms := [term.name for term in design.terms]:
        yield Plural(
            "The predictor was {terms}.",
            "The predictors were {terms}.",
            n=len(terms),
            terms=words.some(terms, _MOST_NAMES),
        )
    if design.offset:
        yield Text("The offset was {name}.", name=spell(children(design.offset.node)[0]))
    if not design.intercept:
        yield Text("It had no intercept.")
    if options.firth:
        yield Text("Coefficients were estimated by Firth's penalised likelihood.")
    if options.weights:
        yield Text("Rows had precision weights given by {name}.", name=options.weights)
    if options.counts:
        yield Text(
            "Each row stood for the number of cases in {name} ({n:,} in all).",
            name=options.counts,
            n=sample.rows.observations,
        )


def _rows(sample: Sample) -> Iterator[Text]:
    rows = sample.rows
    if rows.used == rows.read:
        yield Text("All {n:,} rows were analysed.", n=rows.used)
        return
    yield Text("Of {read:,} rows, {used:,} were analysed.", read=rows.read, used=rows.used)
    if rows.missing:
        yield Text(
            "Rows with a missing value in {names} were excluded (complete-case analysis).",
            names=words.some(rows.missing),
        )


def _selection(selection: Selection) -> Iterator[Text]:
    yield Text(
        "The model was chosen from {n} candidate variables by {method}, with {criterion} as the "
        "criterion.",
        n=len(selection.terms) + len(selection.left_out),
        method=words.METHODS[selection.method],
        criterion=words.CRITERIA[selection.criterion],
    )
    if selection.enter is not None:
        yield Text("A variable entered at p < {p}.", p=working(selection.enter))
    if selection.remove is not None:
        yield Text("A variable was removed at p > {p}.", p=working(selection.remove))
    if selection.kept:
        yield Text("The model always included {names}.", names=words.some(selection.kept))
    yield Text("Intervals and p-values do not allow for the selection of variables.")


def _inference(analysis: Analysis) -> Iterator[Text]:
    yield interval_method(analysis.inference)
    if analysis.fitted.sample.design.terms:
        yield Text(
            "Each variable was tested by the {test} (Type II), at a two-sided significance level "
            "of {level}.",
            test=words.TESTS[analysis.summary.test],
            level=words.level(analysis.inference.alpha),
        )


def _validation(analysis: Analysis) -> Iterator[Text]:
    validation = analysis.validation
    if validation.resamples:
        yield Text(
            "Measures of fit were corrected for optimism with {n:,} bootstrap resamples.",
            n=validation.resamples,
        )
    if validation.folds:
        yield Text("The model was validated by {n}-fold cross-validation.", n=validation.folds)
    if analysis.selection:
        yield Text("Validation repeated the whole selection each time.")
