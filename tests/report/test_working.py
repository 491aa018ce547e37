"""Every line of the working is done again from the numbers that it prints."""

import math
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from report.models import NAMES, data, model
from scipy import stats

import kaiki
from kaiki.analysis.prediction.equation import Equation
from kaiki.data.table import Labels, Numbers, row_place
from kaiki.data.table import Table as DataTable
from kaiki.document import Document, Math, Section, Table
from kaiki.render.notation import PlainNotation
from kaiki.render.terminal import to_text
from kaiki.render.words import full_rows, show
from kaiki.report.working import explain_fit, explain_prediction, explain_selection

EXAMPLES = Path(__file__).parents[2] / "examples"
FUNCTIONS = {"ln": math.log, "sqrt": math.sqrt, "exp": math.exp, "abs": abs, "log10": math.log10}
TAIL = re.compile(r"Pr\(\|?(?P<law>T|Z|F|χ²)(?:_\(?(?P<df>[\d, ]+)\)?)?\|? ≥ \|?(?P<at>[^|]+)\|?\)")
LAWS = {"T": (stats.t, 2), "Z": (stats.norm, 2), "F": (stats.f, 1), "χ²": (stats.chi2, 1)}


def flat(blocks, kind):
    for block in blocks:
        if isinstance(block, Section):
            yield from flat(block.blocks, kind)
        elif isinstance(block, kind):
            yield block


def check_line(line):
    printed = PlainNotation("en", numbers=True)
    numbers, result = (printed.write(part)[0] for part in (line.formula, line.result))
    if found := TAIL.fullmatch(numbers):
        law, sides = LAWS[found["law"]]
        df, at = map(int, re.findall(r"\d+", found["df"] or "")), abs(float(found["at"]))
        low, high = sides * law(*df).sf([at * (1 + 1e-5), at * (1 - 1e-5)])
        assert (
            low * (1 - 1e-5) <= float(result.removeprefix("< ")) <= max(high * (1 + 1e-5), 1e-300)
        )
        return
    source = numbers.replace("×", "*").replace("^", "**").replace("√", "sqrt")
    source = re.sub(r"\|([^|]+)\|", r"abs(\1)", source)
    assert eval(source, dict(FUNCTIONS)) == pytest.approx(float(result), rel=3e-5), numbers


def check(blocks):
    lines = [line for line in flat(blocks, Math) if line.formula is not None]
    assert lines
    for line in lines:
        check_line(line)


def working(name):
    analysis = model(name).analysis
    return [*explain_selection(analysis), *explain_fit(analysis)]


def text(blocks):
    return to_text(Document("", blocks), "en", None)


@pytest.mark.parametrize("name", NAMES)
def test_each_line_follows_from_its_numbers(name):
    check(working(name))
    assert not re.search(r"\bnan\b|None|= —", text(working(name)))


@pytest.mark.parametrize("name", NAMES)
def test_a_whole_table_adds_up_to_its_totals(name, monkeypatch):
    for module in ("linear", "logistic", "ratios"):  # or long data would show only a few rows
        monkeypatch.setattr(f"kaiki.report.families.{module}.ALL_ROWS", len(data()))
    totals = 0
    for table in flat(working(name), Table):
        *rows, last = full_rows(table)
        for column, total in enumerate(last.cells[1:] if last.strong else (), 1):
            if total != "":
                parts = [float(row.cells[column].text) for row in rows]
                slack = 1e-5 * sum(map(abs, parts))
                assert sum(parts) == pytest.approx(float(total.text), abs=slack)
                totals += 1
    assert totals


def test_the_textbook_example():
    said = str(kaiki.fit("体重 ~ 身長", EXAMPLES / "height_weight.csv", lang="en").explain())
    for line in [
        "Var(x) = Sxx / n = 870 / 7 = 124.286",
        "Cov(x, y) = Sxy / n = 631 / 7 = 90.1429",
        "SE_b = √(s² / Sxx) = √(30.7544 / 870) = 0.188016",
        "t = b / SE_b = 0.725287 / 0.188016 = 3.85759",
        "t* = 2.57058",
    ]:
        assert line in said


def test_the_matrices_are_those_of_the_data():
    frame = data().head(12)
    x = np.column_stack([np.ones(12), frame["x"], frame["z"]])
    w = (frame["weight"] * frame["count"]).to_numpy()
    products, inverse, _ = (
        [[cell.value for cell in row.cells[1:] if cell != ""] for row in full_rows(table)]
        for table in flat(working("multiple, weights and counts"), Table)
    )
    np.testing.assert_allclose(products, (x.T * w) @ np.column_stack([x, frame["y"]]))
    np.testing.assert_allclose(inverse, np.linalg.inv((x.T * w) @ x))


def test_long_data_gets_a_few_rows_and_the_digits_that_differences_need():
    blocks = explain_fit(kaiki.fit("event ~ x + z", data(100_000)).analysis)
    check(blocks)
    rows = next(flat(blocks, Table))
    assert [show(row.cells[0], "en") for row in full_rows(rows)] == [*"12345…", "Total"]


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("no intercept", "uncentred", "intercept b₀"),
        ("simple, robust", "robust covariance", "s² / Sxx"),
        ("perfect", "no standard error", "null hypothesis"),
        ("Firth", "penalty", "D_0 - D_1"),
        ("profile", "not b / SE", "z* × SE"),
        ("trials", "saturated model", "outcome of 0 or 1"),
        ("shares", "dispersion φ", "AIC ="),
        ("separated", "no finite estimate", "OR_(rare"),
        ("stepwise by p", "meets the rule", "all the same"),
        ("aliased", "left out: twice", "b_twice"),
    ],
)
def test_only_what_is_true_of_the_model_is_said(name, said, unsaid):
    assert said in text(working(name))
    assert unsaid not in text(working(name))


def test_a_result_that_is_only_rounding_keeps_its_formula_in_symbols():
    frame = pl.DataFrame({"x": [0.1, 0.2, 0.3, 0.7], "z": [1, 0, 3, 2], "y": [0.3, 0.6, 0.9, 2.1]})
    said = str(kaiki.fit("y ~ x + z", frame, lang="en").explain())
    assert re.search(r"b_z = Σ\(c × Xᵀy\) = \S+\n", said)


@pytest.mark.parametrize(
    ("smaller", "larger", "options"),
    [
        ("y ~ x", "y ~ x + g", {}),
        ("event ~ x", "event ~ x * g", {}),
        ("share ~ x", "share ~ x + g", {"family": "logistic"}),
    ],
)
def test_a_comparison(smaller, larger, options):
    models = (kaiki.fit(formula, data(), **options) for formula in (smaller, larger))
    check(kaiki.compare(*models).document(explain=True).blocks)


def new_rows(n):
    def column(values):
        if values.dtype != pl.String:
            return Numbers(values.cast(pl.Float64).to_numpy())
        levels, codes = np.unique(values.to_list(), return_inverse=True)
        return Labels(codes.astype(np.int32), tuple(levels.tolist()))

    return DataTable({each.name: column(each) for each in data().tail(n)}, n, row_place)


@pytest.mark.parametrize(
    "name", ["simple", "interactions", "wide", "logistic", "perfect", "shares", "separated"]
)
def test_a_models_prediction(name):
    blocks = explain_prediction(model(name).analysis.estimates, new_rows(5))
    check(blocks)
    assert len([block for block in blocks if isinstance(block, Section)]) == 3


def test_an_equations_prediction():
    equation = Equation.parse("-1.5 + 2*x^2 - log10(dose)/(1 + abs(z)) + 0.3*g[c]", "logistic")
    blocks = explain_prediction(equation, new_rows(1))
    check(blocks)
    assert "0.3 × 1" in text(blocks)
