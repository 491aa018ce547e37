"""Linear regression in words. Its working is by deviations for one predictor, else by (XᵀX)⁻¹."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.likelihood import LogLikelihood
from kaiki.analysis.inference.sums import (
    Deviations,
    FirstRows,
    deviations,
    first_rows,
    normal_equations,
    without_noise,
)
from kaiki.design.outcome import Kind, Outcome
from kaiki.document import (
    Block,
    Cell,
    Expr,
    Identifier,
    Math,
    Number,
    Paragraph,
    Section,
    Sum,
    Symbol,
    Table,
    Words,
    log,
    number,
    sqrt,
    working,
)
from kaiki.families.linear import LinearSummary
from kaiki.families.records import Coefficient
from kaiki.findings import Finding
from kaiki.numerics.arrays import Floats
from kaiki.report import words
from kaiki.report.families.wording import Measures, Wording, known
from kaiki.report.paper.effects import DIGITS
from kaiki.report.working import significance
from kaiki.report.working.coefficients import Worked, coefficient_tests, estimated, standard_errors
from kaiki.report.working.columns import coding_notes, weight_column, weight_note, weights
from kaiki.report.working.likelihood import criteria
from kaiki.report.working.lines import ALL_ROWS, MOST_WORKED, Column, line, rows_table
from kaiki.report.working.prediction import linear_predictor
from kaiki.text import Sentences, Text


class LinearWording(Wording):
    title = Text("Linear regression")
    equation_meaning = Text("the equation's value; for a probability, add --family logistic")
    row_charts = frozenset({"scatter", "qq"})
    deviance = Text("Residual sum of squares")
    deviance_symbol, dispersion_symbol, predictor_symbol = "RSS", "s²", "ŷ"

    def heading(self, slopes: int) -> Text:
        if slopes > 1:
            return Text("Multiple linear regression")
        return Text("Simple linear regression") if slopes else self.title

    def reason(self, outcome: Outcome) -> Text:
        if outcome.kind is Kind.BINARY:
            return Text("linear, as --family says")
        return Text("linear, because {name} is numeric", name=outcome.name)

    def predicted(self, outcome: Outcome) -> Text:
        if outcome.event is None:
            return Text("expected value of {name}", name=outcome.name)
        return Text("probability that {name} = {event}", name=outcome.name, event=outcome.event)

    def equation(self, outcome: Outcome, right: Expr) -> Math:
        return Math(Identifier(outcome.name), right)

    def contrast(self, row: Coefficient, level: str, reference: str) -> Text | None:
        if row.estimate is None:
            return None
        facts = {"size": number(abs(row.estimate)), "level": level, "reference": reference}
        if row.estimate > 0:
            return Text(
                "The prediction for {level} is {size} higher than for {reference}.", **facts
            )
        return Text("The prediction for {level} is {size} lower than for {reference}.", **facts)

    def slope(self, row: Coefficient, is_percent: bool) -> Text | None:
        if row.estimate is None:
            return None
        size = number(abs(row.estimate) / (100 if is_percent else 1))
        if is_percent and row.estimate > 0:
            return Text("One percentage point more raises the prediction by {size}.", size=size)
        if is_percent:
            return Text("One percentage point more lowers the prediction by {size}.", size=size)
        if row.estimate > 0:
            return Text("An increase of 1 raises the prediction by {size}.", size=size)
        return Text("An increase of 1 lowers the prediction by {size}.", size=size)

    def main_measures(self, summary: LinearSummary) -> Measures:
        plain, adjusted = Text("R²"), Text("Adjusted R²")
        if not summary.centered:
            plain, adjusted = Text("Uncentred R²"), Text("Adjusted uncentred R²")
        return known(
            (plain, summary.r_squared),
            (adjusted, summary.adj_r_squared),
            (Text("Residual std. error"), summary.sigma),
            ("AIC", summary.aic),
            ("BIC", summary.bic),
        )

    def fit_findings(self, analysis: Analysis) -> Iterator[Finding]:
        if analysis.fitted.constant is None:
            message = Text(
                "Without an intercept, R² and the F test are measured from 0 and not from the "
                "mean. Do not compare them with those of a model that has an intercept."
            )
            yield Finding("uncentered_r_squared", message)

    def curvature(self, names: list[Words], name: str) -> Text:
        return Text(
            "The outcome does not follow a straight line in {names}. Try adding a square, as in "
            "I({name}^2), or taking a logarithm.",
            names=names,
            name=name,
        )

    def page_charts(self, is_single: bool) -> list[str]:
        first = ["scatter", "t"] if is_single else ["forest", "scatter"]
        return [*first, "residuals", "qq", "influence"]

    def residual_chart(self, fitted: Fitted) -> tuple[Text, Text, Text]:
        height = Text("Weighted residual") if fitted.sample.options.weights else Text("Residual")
        reading = Text(
            "Look for an even band about 0. A curve or a funnel shows an assumption failing."
        )
        return Text("Predicted value"), height, reading

    def method(self, outcome: Outcome) -> Text:
        return Text("We modelled {name} by linear regression.", name=outcome.name)

    def caption(self, name: str, n: Number, events: Number) -> Text:
        return Text("Linear regression of {name} (n = {n})", name=name, n=n)

    def table_notes(self, analysis: Analysis) -> list[Text]:
        summary = analysis.summary
        assert isinstance(summary, LinearSummary)
        figures = {
            "r2": number(summary.r_squared, DIGITS),
            "adjusted": number(summary.adj_r_squared, DIGITS),
        }
        if summary.centered:
            return [Text("R² = {r2}; adjusted R² = {adjusted}.", **figures)]
        return [Text("Uncentred R² = {r2}; adjusted, {adjusted}.", **figures)]

    def working(self, analysis: Analysis) -> list[Block]:
        return _working(analysis)

    def mean(self, eta: Expr) -> Expr:
        return eta

    def prediction_lines(self, formula: Expr, eta: float, mean: float) -> list[Block]:
        meaning = Text("Putting the values into the equation gives the prediction.")
        return [line(Symbol("ŷ", eta), formula, eta, meaning)]

    def information(self, fitted: Fitted) -> Text:
        if weights(fitted):
            return Text("C is (XᵀWX)⁻¹, where X holds the predictors' columns and W the weights.")
        return Text("C is (XᵀX)⁻¹, where X holds the predictors' columns.")

    def dispersion_source(self, fitted: Fitted, sub: str | None) -> tuple[Symbol, Text]:
        meaning = Text(
            "The residual variance estimates how far the outcome scatters about the model."
        )
        return Symbol("RSS", fitted.fit.deviance, sub), meaning

    def misfit(self, deviance: Symbol, n: Symbol) -> Expr:
        return n * (log(2 * Symbol("π", math.pi) * deviance / n) + 1)

    def criterion_notes(self, likelihood: LogLikelihood) -> list[Text]:
        notes = [Text("The residual variance counts as one more coefficient.")]
        if likelihood.constant:
            notes.append(
                Text("A, half the sum of the weights' logarithms, is the same for every model.")
            )
        return notes


def _working(analysis: Analysis) -> list[Block]:
    fitted, every = analysis.fitted, estimated(analysis)
    rows, design = first_rows(fitted, ALL_ROWS), fitted.sample.design
    is_simple = design.intercept and design.width == len(every) == 2 and not design.offset
    errors: list[Block] = []
    if is_simple:
        sums = deviations(fitted)
        every = [replace(each, letter=x, sub=None) for each, x in zip(every, "ab", strict=True)]
        blocks = _by_deviations(fitted, rows, sums, *every)
        if analysis.inference.se == "classical" and fitted.dispersion:
            errors = _simple_errors(fitted, sums, *every)
    else:
        blocks = _by_matrices(fitted, every)
    blocks.append(_residuals(fitted, rows, every))
    if fitted.covariance.root is not None and every:
        blocks.append(Section(Text("Standard errors"), errors or standard_errors(analysis, every)))
    blocks += coefficient_tests(analysis.inference, every)
    if not is_simple and len(design.terms) > 1:
        blocks += significance.each_term(analysis)
    return [*blocks, *_explained(analysis), *criteria(analysis)]


def _total_weight(fitted: Fitted, sums: Deviations) -> Symbol:
    return Symbol("Σw" if fitted.sample.options.weights else "n", sums.weight)


def _by_deviations(
    fitted: Fitted, rows: FirstRows, sums: Deviations, a: Worked, b: Worked
) -> list[Block]:
    w, n = "w" if weights(fitted) else "", _total_weight(fitted, sums)
    mean_x, mean_y = sums.x / sums.weight, sums.y / sums.weight
    var_x, var_y, cov = (each / sums.weight for each in (sums.xx, sums.yy, sums.xy))
    x, y = rows.columns[:, 1], rows.observed
    dx, dy = without_noise(x - mean_x, abs(mean_x)), without_noise(y - mean_y, abs(mean_y))
    columns: list[Column] = [
        *weight_column(fitted, rows),
        ("x", x, None if w else sums.x),
        ("y", y, None if w else sums.y),
        (f"{w}(x − x̄)²", rows.weights * dx**2, sums.xx),
        (f"{w}(y − ȳ)²", rows.weights * dy**2, sums.yy),
        (f"{w}(x − x̄)(y − ȳ)", rows.weights * dx * dy, sums.xy),
    ]
    x_bar, y_bar = Symbol("x̄", mean_x), Symbol("ȳ", mean_y)
    vx, vy, cxy = Symbol("Var(x)", var_x), Symbol("Var(y)", var_y), Symbol("Cov(x, y)", cov)
    names = Text(
        "The predictor x is {x}, and the outcome y is {y}. First come their means.",
        x=b.row.name,
        y=fitted.sample.outcome.name,
    )
    spreads = Text(
        "The last three totals are the sums of squared deviations Sxx and Syy and the sum of "
        "cross-products Sxy. Dividing them by {n} (not by n − 1) gives the variances and the "
        "covariance.",
        n=n.name,
    )
    strength = Text("The correlation, from −1 to 1, says how closely the points follow a line.")
    moments = [
        *weight_note(fitted),
        line(x_bar, Symbol(f"Σ{w}x", sums.x) / n, mean_x, names),
        line(y_bar, Symbol(f"Σ{w}y", sums.y) / n, mean_y),
        rows_table(rows.number, columns, fitted.sample.rows.used),
        line(vx, Symbol("Sxx", sums.xx) / n, var_x, spreads),
        line(vy, Symbol("Syy", sums.yy) / n, var_y),
        line(cxy, Symbol("Sxy", sums.xy) / n, cov),
        line(Symbol("r"), cxy / sqrt(vx * vy), cov / math.sqrt(var_x) / math.sqrt(var_y), strength),
    ]
    slope = Text(
        "Least squares chooses the line ŷ = a + bx with the smallest sum of squared residuals. "
        "Its slope b is the change in the prediction when x is larger by 1."
    )
    intercept = Text("The line passes through the two means, which gives the intercept a.")
    coefficients = [
        line(b.b, cxy / vx, b.row.estimate, slope),
        line(a.b, y_bar - b.b * x_bar, a.row.estimate, intercept),
    ]
    return [
        Section(Text("Means, variances and covariance"), moments),
        Section(Text("Slope and intercept"), coefficients),
    ]


def _simple_errors(fitted: Fitted, sums: Deviations, a: Worked, b: Worked) -> list[Block]:
    variance, sxx = significance.dispersion(fitted, fitted.dispersion), Symbol("Sxx", sums.xx)
    spread = 1 / _total_weight(fitted, sums) + Symbol("x̄", sums.x / sums.weight) ** 2 / sxx
    meaning = Sentences(
        Text("A standard error says how much an estimate would vary from sample to sample."),
        Text("The slope's shrinks as the sum of squared deviations of x grows."),
    )
    return [
        line(b.se, sqrt(variance / sxx), b.row.std_error, meaning),
        line(a.se, sqrt(variance * spread), a.row.std_error),
    ]


def _by_matrices(fitted: Fitted, every: list[Worked]) -> list[Block]:
    sample, xt = fitted.sample, "XᵀW" if weights(fitted) else "Xᵀ"
    method = Text(
        "Least squares chooses the coefficients with the smallest sum of squared residuals: "
        "b = ({xt}X)⁻¹{xt}y. X has a row for each row of data and a column for each coefficient, "
        "and y is {y}.",
        xt=xt,
        y=" − ".join(each.name for each in (sample.outcome, sample.design.offset) if each),
    )
    blocks: list[Block] = [Paragraph(Sentences(method, *coding_notes(fitted)))]
    blocks += weight_note(fitted)
    if len(every) > MOST_WORKED:
        size = Text("With {n:,} coefficients, the matrices are too large to print.", n=len(every))
        blocks.append(Paragraph(size))
    elif every:
        found = normal_equations(fitted)
        names = [words.coefficient_name(each.row.name) for each in every]

        def rows(matrix: Floats) -> list[list[Cell]]:
            return [[name, *map(working, row)] for name, row in zip(names, matrix, strict=True)]

        products = Text("{xt}X and {xt}y: sums of products of the columns", xt=xt)
        inverse = Text("The inverse, C = ({xt}X)⁻¹", xt=xt)
        each_row = Text("Each coefficient is its row of C times the column {xt}y.", xt=xt)
        blocks += [
            Table(
                ["", *names, f"{xt}y"], rows(np.column_stack([found.gram, found.cross])), products
            ),
            Table(["", *names], rows(found.inverse), inverse),
            Paragraph(each_row),
        ]
        term = Symbol("c") * Symbol(f"{xt}y")
        for each, row in zip(every, found.inverse.tolist(), strict=True):
            pairs = zip(row, found.cross.tolist(), strict=True)
            terms = [Symbol("c", c) * total for c, total in pairs]
            blocks.append(line(each.b, Sum(term, terms), each.row.estimate))
    return [Section(Text("The coefficients by least squares"), blocks)]


def _residuals(fitted: Fitted, rows: FirstRows, every: list[Worked]) -> Section:
    residual = rows.residual * (not fitted.fit.perfect)
    residual = without_noise(residual, np.abs(rows.observed).max())
    w = "w" if weights(fitted) else ""
    columns: list[Column] = [
        *weight_column(fitted, rows),
        ("y", rows.observed, None),
        ("ŷ", rows.fitted, None),
        ("y − ŷ", residual, None),
        (f"{w}(y − ŷ)²", rows.weights * residual**2, fitted.fit.deviance),
    ]
    terms = [each.times(rows.columns[0]) for each in every]
    formula = linear_predictor(terms, fitted.sample.design, rows.offset[0])
    first = Text(
        "Each row's prediction ŷ comes from the coefficients. For row {row}:",
        row=int(rows.number[0]),
    )
    total = Text(
        "A residual is what the prediction misses. The total of their squares is the residual sum "
        "of squares, RSS = {rss}.",
        rss=working(fitted.fit.deviance),
    )
    blocks: list[Block] = [
        line(Symbol("ŷ"), formula, float(rows.fitted[0]), first),
        rows_table(rows.number, columns, fitted.sample.rows.used),
        Paragraph(total),
        significance.residual_df_line(fitted),
    ]
    if fitted.dispersion is None:
        blocks.append(significance.NOTHING_TO_TEST)
    else:
        blocks.append(significance.dispersion_line(fitted, Symbol("df", fitted.df_residual)))
    return Section(Text("Predictions and residuals"), blocks)


def _explained(analysis: Analysis) -> list[Block]:
    summary, anova = analysis.summary, analysis.anova
    assert isinstance(summary, LinearSummary) and anova is not None
    _, residual, total = anova
    if not summary.df:
        return []
    rss, tss = Symbol("RSS", residual.sum_of_squares), Symbol("TSS", total.sum_of_squares)
    if summary.centered:
        meaning = Text(
            "TSS, the sum of squared deviations of y from its mean, is what the residuals would "
            "come to without any predictor. R² is the share of it that the model explains."
        )
    else:
        meaning = Text(
            "Without an intercept, TSS is the sum of the squares of y itself, and not of its "
            "deviations. R² is the share of it that the model explains, and is called uncentred."
        )
    blocks: list[Block] = [line(Symbol("R²"), 1 - rss / tss, summary.r_squared, meaning)]
    if summary.adj_r_squared is not None:
        ratio = rss / tss * (Symbol("df", total.df, "TSS") / Symbol("df", residual.df))
        adjusted = Text(
            "R² never falls when a term is added. Adjusted R² allows for that by dividing each sum "
            "by its degrees of freedom."
        )
        blocks.append(line(Symbol("R²", sub="adj"), 1 - ratio, summary.adj_r_squared, adjusted))
    return [
        Section(Text("How much the model explains"), blocks),
        *significance.whole_model(analysis, tss),
    ]
