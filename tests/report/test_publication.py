import io
import re

import docx
import openpyxl
import polars as pl
import pytest
from report.models import NAMES, data, model

import kaiki
from kaiki.render.excel import to_xlsx
from kaiki.render.html import to_html
from kaiki.render.markdown import to_markdown
from kaiki.render.words import full_rows, show
from kaiki.report.paper.methods import methods
from kaiki.report.paper.table import journal_table

HOSTILE = ["<script>alert(1)</script>", "=1+1", "[red]", "$x$", "a|b", "{0}"]


def cells(table):
    return [[show(cell, "en") for cell in row.cells] for row in full_rows(table)]


@pytest.mark.parametrize("name", NAMES)
def test_every_model_has_every_report(name):
    page = to_html(model(name).publication(".html"), "ja")
    assert "<math" in page
    assert not re.search(r"nan\b|inf\b", page)
    for ending in (".docx", ".xlsx", ".md"):
        said = to_markdown(model(name).publication(ending), "en")
        assert not re.search(r"\bnan\b|None", said)


@pytest.mark.parametrize(("right", "is_said"), [("x + I(x^2)", True), ("x * g + I(z^2)", False)])
def test_crude_tables_say_that_a_power_is_not_alone(right, is_said):
    fit = kaiki.fit(f"event ~ {right}", data(), crude=True, lang="en")
    footnotes = [show(note, "en") for note in journal_table(fit.analysis).footnotes]
    assert ("lower powers" in " ".join(footnotes)) == is_said
    assert ("lower powers" in " ".join(str(fit).split())) == is_said


def test_the_journal_table_has_counts_references_and_each_term_fitted_alone():
    frame = data()
    rows = cells(journal_table(model("logistic").analysis))
    assert [row[0] for row in rows] == ["x", "g", *"abc", "smoker", "0", "1", "dose (per 10)"]
    for row, chosen in [(rows[2], pl.col("g") == "a"), (rows[7], pl.col("smoker") == 1)]:
        events = frame.filter(chosen)["event"]
        assert row[1] == f"{events.sum()}/{len(events)} ({100 * events.mean():.1f})"
    assert rows[2][2:] == ["1", "Reference", "", "1", "Reference", ""]
    for fit, at in [(kaiki.fit("event ~ g", frame), 2), (model("logistic"), 5)]:
        level = fit.coefficients().row(by_predicate=pl.col("name") == "g[b]", named=True)
        test = fit.term_tests().row(by_predicate=pl.col("name") == "g", named=True)
        assert rows[3][at] == f"{level['odds_ratio']:.2f}"
        assert rows[3][at + 1] == "[{odds_ratio_low:.2f}, {odds_ratio_high:.2f}]".format(**level)
        assert rows[1][at + 2] == f"{test['p_value']:.3f}"


def test_the_journal_table_counts_trials_and_counts_but_not_weights():
    frame = data().head(18)
    events, trials = frame["events"].sum(), frame["trials"].sum()
    assert cells(journal_table(model("trials").analysis))[0][1].startswith(f"{events}/{trials} ")
    weighted = cells(journal_table(model("multiple, weights and counts").analysis))
    assert weighted[0][1] == str(frame["count"].head(12).sum())


def test_a_separated_level_is_marked_and_keeps_its_counts():
    *_, last = cells(journal_table(model("separated").analysis))
    assert last[1].startswith("0/")
    assert (last[3], last[6]) == ("Not estimable", "Not estimable")


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("Firth", "penalised profile likelihood", "Wald"),
        ("logistic, clusters", "clustering by clinic (12 clusters)", "likelihood-ratio"),
        ("shares", "quasi-binomial", "ROC"),
        ("perfect", "linear regression", "Confidence"),
        ("stepwise by p", "entered at p < 0.05", "AIC"),
    ],
)
def test_the_methods_are_those_used(name, said, unsaid):
    text = show(methods(model(name).analysis, crude=True).text, "en")
    assert said in text
    assert unsaid not in text


def test_a_workbook_has_a_sheet_for_each_section_and_real_numbers():
    book = openpyxl.load_workbook(io.BytesIO(to_xlsx(model("logistic").publication(".xlsx"), "en")))
    assert book.sheetnames[:3] == ["Summary", "Coefficients", "Table for a paper"]
    expected = model("logistic").coefficients().row(1, named=True)
    for sheet, at, key in [("Coefficients", 1, "estimate"), ("Table for a paper", 7, "odds_ratio")]:
        row = next(row for row in book[sheet].values if row[0] == "x")
        assert row[at] == pytest.approx(expected[key], rel=1e-14)


def test_a_comparison_and_a_loaded_model_have_reports(tmp_path):
    model("logistic").save(tmp_path / "m.json")
    page = to_html(kaiki.load(tmp_path / "m.json").publication(), "en")
    assert "<kaiki-calculator" in page
    comparison = kaiki.compare(kaiki.fit("y ~ x", data()), kaiki.fit("y ~ x + z", data()))
    assert "<details>" in to_html(comparison.publication(), "en")


def test_a_page_does_not_grow_with_the_data():
    assert len(to_html(kaiki.fit("y ~ x + z + g", data(100_000)).publication(), "en")) < 1e6


def test_hostile_names_stay_text_in_every_format(tmp_path):
    script, formula, *others = HOSTILE
    frame = data().select(
        pl.col("event").alias(script),
        pl.Series(formula, HOSTILE * 20),
        *(
            pl.col(old).alias(new)
            for old, new in zip(["x", "z", "dose", "sex"], others, strict=True)
        ),
    )
    fit = kaiki.fit(f"`{script}` ~ .", frame, lang="en")
    for ending in ("html", "docx", "xlsx", "md", "csv"):
        fit.report(tmp_path / f"r.{ending}", explain=True)

    assert (tmp_path / "r.html").read_text().count("<script") == 1  # the calculator's
    table = docx.Document(tmp_path / "r.docx").tables[0]
    assert set(HOSTILE) <= {row.cells[0].text for row in table.rows}
    sheets = openpyxl.load_workbook(tmp_path / "r.xlsx")
    every = [cell for sheet in sheets for row in sheet.rows for cell in row]
    assert set(HOSTILE) <= {cell.value for cell in every}
    assert "f" not in {cell.data_type for cell in every}
    prose = re.sub(r"(?s)```text.*?```", "", (tmp_path / "r.md").read_text())
    assert not re.search(r"(?<!\\)<script|a\|b|(?<!\\)\$x", prose)
    assert not re.search(r'(?m)^"?=', (tmp_path / "r.csv").read_text())
