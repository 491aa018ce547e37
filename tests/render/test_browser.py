"""The HTML report in Chromium."""

import math

import numpy as np
import pytest
from render.chromium import figures, notes
from render.sample_documents import AWKWARD, everywhere, report

from kaiki.document import Calculator, ChoiceInput, DesignColumn, Document, NumberInput
from kaiki.render.html import script, to_fragment, to_html

X, Z = ("input", "x"), ("input", "z")


def show(page, calculator):
    page.set_content(to_html(Document("t", [calculator]), "en"))


def test_a_report_is_styled_and_fits_a_phone(page):
    page.set_content(to_html(report("ja", with_charts=True), "ja"))
    assert not page.locator("math").first.is_visible()
    page.click("summary")
    assert page.locator("math").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("svg:visible").count() == 5
    assert page.inner_text("output[name=estimate]") == "62.00"


@pytest.mark.parametrize("link", ["identity", "logit"])
def test_the_calculator_agrees_with_numpy(page, link):
    factors = [
        [],
        [("log", X)],
        [("^", ("/", X, 2), 2), ("is", ("input", "g"), "b")],
        [("+", ("sqrt", X), ("neg", ("exp", ("-", 1, X))))],
        [("*", ("log2", X), ("log10", ("abs", ("neg", X))))],
    ]
    x = 3.5
    columns = [1, math.log(x), (x / 2) ** 2, x**0.5 - math.exp(1 - x), math.log2(x) * math.log10(x)]
    random = np.random.default_rng(0)
    coefficients, shifts = random.normal(size=(2, 5))
    root = random.normal(size=(5, 4)) / 5
    design = list(map(DesignColumn, factors, coefficients, shifts))
    inputs = [NumberInput("x", 1, 1, 4), ChoiceInput("g", ["a", "b"])]
    show(page, Calculator("y", inputs, design, link, root, 2.1, residual_variance=0.3))
    page.fill("input", str(x))
    page.select_option("select", "b")

    row = np.array(columns) - shifts
    eta, variance = row @ coefficients, row @ root @ root.T @ row
    mean = (lambda v: v) if link == "identity" else (lambda v: 1 / (1 + np.exp(-v)))
    sides = np.array([-2.1, 2.1])
    for name, expected in [
        ("estimate", [eta]),
        ("confidence", eta + sides * variance**0.5),
        ("prediction", eta + sides * (variance + 0.3) ** 0.5),
    ]:
        np.testing.assert_allclose(figures(page, name), mean(np.array(expected)), rtol=1e-12)
    assert notes(page) == []


def test_the_calculator_says_when_it_cannot_be_trusted(page):
    calculator = Calculator(
        "y",
        [NumberInput("x", 1, 1, 2), NumberInput("z", 2)],
        [DesignColumn([X], 1), DesignColumn([Z], 0), DesignColumn([("sqrt", X)], 0)],
        null_directions=[[2, -1, 0]],
        known_levels=[(X, [1, 2, 3])],
    )
    show(page, calculator)
    for x, z, note, estimate in [
        ("2", "4", [], [2]),
        ("3", "6", ["outside"], [3]),
        ("2", "5", ["not_estimable"], []),
        ("1.5", "3", ["unseen"], []),
        ("-1", "-2", ["undefined"], []),
        ("", "2", ["blank"], []),
    ]:
        page.get_by_label("x").fill(x)
        page.get_by_label("z").fill(z)
        assert (notes(page), figures(page, "estimate")) == (note, estimate)


def test_awkward_names_and_levels_calculate(page):
    page.set_content(to_html(Document("t", [everywhere(n).blocks[0] for n in AWKWARD]), "en"))
    page.evaluate("""for (const select of document.querySelectorAll("select")) {
        select.selectedIndex = 1;
        select.dispatchEvent(new Event("input", {bubbles: true}));
    }""")
    assert page.locator("output").all_inner_texts() == ["2.000"] * len(AWKWARD)
    assert page.locator("h2").all_inner_texts() == AWKWARD


def test_fragments_leave_their_host_alone(page):
    host = "<h1 id=host>h</h1><table><tr><td id=cell class=n>1</table><p id=p class=note>p"
    looks = """["host", "cell", "p"].map(id => {
        const style = getComputedStyle(document.getElementById(id));
        return [style.font, style.color, style.background, style.margin, style.textAlign];
    })"""
    page.set_content(host)
    before = page.evaluate(looks)
    page.set_content(host + to_fragment(report("en"), "en") * 2)
    assert page.evaluate(looks) == before
    assert page.locator("output[name=estimate]").all_inner_texts() == ["62.00"] * 2


def test_a_fragment_inserted_later_comes_alive(page):
    page.set_content(f"<div></div><script>{script()}</script>")
    fragment = to_fragment(report("en"), "en", assets=False)
    page.evaluate("html => document.querySelector('div').innerHTML = html", fragment)
    assert page.inner_text("output[name=estimate]") == "62.00"
