"""The page in Chromium, used as a person would: by its labels."""

import io
import re
from pathlib import Path

import docx
import numpy as np
import openpyxl
import polars as pl
import pytest
from playwright.sync_api import expect

import kaiki
from kaiki import examples
from kaiki.document import number
from kaiki.web.jobs import THREADS

expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, server):
    """Any error, breach of policy, dialog or request to another host is a failure."""
    context, trouble = browser.new_context(), []
    own = tuple(f"{scheme}http://127.0.0.1:{server.port}/" for scheme in ("", "blob:"))
    context.on("console", lambda message: trouble.append(message.text))
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
    context.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
    page = context.new_page()
    page.goto(server.address)
    yield page
    context.close()
    assert not trouble


def control(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def click_text(page, text):
    page.get_by_text(text, exact=True).filter(visible=True).click()


def give(page, name, content, source="data"):
    content = content.encode() if isinstance(content, str) else content
    page.set_input_files(f"#{source}-file", {"name": name, "mimeType": "", "buffer": content})


def choose(page, outcome, *predictors):
    page.click("#step-model")
    page.select_option("#outcome", outcome)
    for name in predictors:
        page.get_by_role("checkbox", name=name, exact=True).check()


def download(page, name):
    with page.expect_download() as waiting:
        press(page, name)
    return waiting.value.suggested_filename, Path(waiting.value.path()).read_bytes()


def expect_estimates(page, model):
    expect(page.locator("#report")).to_be_visible()
    for estimate in model.coefficients()["estimate"]:
        expect(page.locator("#report")).to_contain_text(number(estimate).text)


def expect_refusal_beside(page, label, text):
    expect(control(page, label)).to_be_visible()
    expect(control(page, label)).to_have_accessible_description(re.compile(text))
    expect(control(page, label)).to_have_attribute("aria-invalid", "true")


def test_a_linear_fit_its_downloads_and_predictions(page, tmp_path):
    page.get_by_role("button", name="Low birth weight").click()
    control(page, "Type of smoke").select_option("category")
    choose(page, "bwt", "lwt", "race", "smoke")
    control(page, "Reference level of race").select_option("white")
    click_text(page, "Interactions")
    control(page, "First predictor of the interaction").select_option("lwt")
    control(page, "Second predictor of the interaction").select_option("smoke")
    press(page, "Add the pair")
    press(page, "Fit the model")
    formula = "bwt ~ lwt + race + factor(smoke) + lwt:factor(smoke)"
    model = kaiki.fit(formula, examples.path("birthwt"), reference={"race": "white"})
    expect_estimates(page, model)
    expect(page.locator("#report figure svg").first).to_be_visible()
    expect(page.locator("#report output[name=estimate]")).to_have_text(re.compile(r"\d"))

    name, html = download(page, "HTML")
    assert name == "birthwt-report.html" and formula in html.decode()
    assert "white" in docx.Document(io.BytesIO(download(page, "Word")[1])).element.xml
    assert "Coefficients" in openpyxl.load_workbook(io.BytesIO(download(page, "Excel")[1]))
    (tmp_path / "model.json").write_bytes(download(page, "Saved model")[1])
    assert kaiki.load(tmp_path / "model.json").coefficients().equals(model.coefficients())

    press(page, "Next: predict")
    press(page, "Make the prediction")
    expect_refusal_beside(page, "lwt", "Enter a number")
    control(page, "race").select_option("other")
    control(page, "lwt").fill("１２０")
    page.keyboard.press("Enter")
    (expected,) = model.predict({"lwt": 120, "race": "other", "smoke": 0})["prediction"]
    expect(page.locator("#prediction")).to_contain_text(number(expected).text)

    click_text(page, "Use a file")
    give(page, "new.csv", "lwt,race\n120,other\n", "newData")
    expect(page.get_by_role("alert")).to_contain_text("smoke")
    give(page, "new.csv", "id,lwt,race,smoke\n007,120,other,0\n008,130,green,1\n", "newData")
    expect(page.locator("#prediction")).to_contain_text("has not seen")
    expect(page.locator("#prediction")).not_to_contain_text("part of the table")
    table = pl.read_csv(download(page, "CSV")[1], schema_overrides={"id": pl.String})
    assert table.select("id", "prediction").rows() == [("007", expected), ("008", None)]
    saved = pl.read_excel(download(page, "Excel")[1], engine="openpyxl")
    assert saved["prediction"][0] == pytest.approx(expected)


def test_a_logistic_selection_from_a_cp932_file_in_japanese(page):
    drinks = pl.read_csv(examples.path("drinks")).with_columns(
        pl.col("購入").replace({"あり": "買った", "なし": "見送り"}),
        pl.Series("雑音①", np.random.default_rng(1).normal(size=200).round(2)),
    )
    page.set_viewport_size({"width": 360, "height": 700})
    click_text(page, "日本語")
    give(page, "売上.csv", drinks.write_csv().encode("cp932"))
    expect(page.get_by_role("rowheader", name="雑音①")).to_be_visible()
    widths = [page.evaluate("document.documentElement.scrollWidth")]
    choose(page, "購入")
    press(page, "すべて選択")
    click_text(page, "変数選択で絞り込む")
    control(page, "変数選択の方法").select_option("backward")
    page.select_option("#model-criterion", "bic")
    press(page, "変数選択を実行")
    expect(page.locator("#model-event")).to_be_focused()
    expect(page.locator("#model-event")).to_have_accessible_description(
        re.compile("どちらがイベント")
    )
    widths.append(page.evaluate("document.documentElement.scrollWidth"))
    page.select_option("#model-event", "買った")
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "変数選択を実行")
    model = kaiki.select("購入 ~ .", drinks, event="買った", method="backward", criterion="bic")
    assert "雑音①" not in model.selection.terms
    expect_estimates(page, model)
    assert max(*widths, page.evaluate("document.documentElement.scrollWidth")) <= 360

    click_text(page, "English")
    expect(page.locator("#report article")).to_have_attribute("lang", "en")
    page.reload()
    expect_estimates(page, model)
    page.go_back()
    expect(control(page, "Event")).to_have_value("買った")
    expect(control(page, "Selection method")).to_have_value("backward")


def test_a_refused_file_and_the_remedies_of_the_reader(page):
    dragged = page.evaluate_handle("""() => {
        const dragged = new DataTransfer();
        dragged.items.add(new File(["y,x\\n1,2\\n2,3,4\\n3,5\\n"], "broken.csv"));
        return dragged;
    }""")
    page.dispatch_event(".drop", "drop", {"dataTransfer": dragged})
    expect(page.get_by_role("alert")).to_contain_text("line 3")
    expect(page.locator("#step-model")).to_be_disabled()

    rows = [f'{["Aa", "aa"][i % 2]},0{i}/02/2024,"{i},250",{i}' for i in range(1, 9)]
    give(page, "untidy.csv", "\n".join(["type,day,mass,y", *rows, "aa,09/02/2024,,?!"]))
    for remedy, column, shown in [
        ("Letter case: Treat as different", "type", "2 levels"),
        ("Date order: Month, day, year", "day", "2024-01-02 to 2024-09-02"),
        ("Type: Categorical", "y", "9 levels"),
    ]:
        press(page, remedy)
        row = page.locator(
            ".columns tr", has=page.get_by_role("rowheader", name=column, exact=True)
        )
        expect(row.locator(".caution")).to_have_count(0)
        expect(row).to_contain_text(shown)
    control(page, "Decimal mark").select_option("comma")
    expect(page.locator(".columns")).to_contain_text("1.25 to 8.25")
    control(page, "Header row").fill("first")
    page.keyboard.press("Enter")
    expect_refusal_beside(page, "Header row", "first")

    groups = "".join(f"{g}1,1\n{g}2,2\n{g}3,4\nSubtotal,7\n" for g in "abc")
    give(page, "totals.csv", f"shop name,sales\n{groups}")
    expect_refusal_beside(page, "Row filter", "subtotals")
    page.get_by_role("button", name="Row filter: ").click()
    expect(page.get_by_text("Rows: 9.")).to_be_visible()


def test_the_remedies_for_codes_blanks_and_like_levels(page):
    def row(i):
        code = -999 if i % 10 == 0 else 20 + i % 13
        return f"{i % 7},{code},{'done' * (i % 2)},{['Inc', 'Inc.', 'Ltd'][i % 3]}\n"

    give(page, "survey.csv", "y,a;b=c,--keep-na,firm\n" + "".join(map(row, range(60))))
    press(page, "Use such codes as numbers")
    expect(page.locator(".caution")).to_have_count(1)
    control(page, "Use such codes as numbers").uncheck()
    press(page, "Codes for missing: `a;b=c`=-999")
    expect(page.locator(".columns")).to_contain_text("20 to 32")

    expect(page.get_by_role("button", name="Read NA as a level")).to_have_count(0)
    press(page, "Meaning of blanks: --keep-na=VALUE")
    expect(control(page, "Meaning of blanks")).to_be_focused()
    expect(control(page, "Meaning of blanks")).to_have_value("")
    page.keyboard.type("--keep-na=no\n")
    expect(page.locator(".caution")).to_have_count(0)
    press(page, "Levels to merge")
    page.keyboard.type("firm=Inc,Inc.\n")
    expect(page.locator(".columns")).to_contain_text("Inc (40)")

    choose(page, "y")
    press(page, "Tick all")
    click_text(page, "Select among them")
    press(page, "Select variables")
    page.locator("#report").get_by_role("button", name="Validate the model").click()
    expect(control(page, "Validate the model")).to_be_checked()


def test_sheets_awkward_names_and_separation(page):
    names = ["<img src=x onerror=alert(1)>", "__proto__", "`--firth`"]
    book, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, rows in [
        (book.active, [["a", "b"], [1, 2], [2, 1]]),
        (book.create_sheet("<b>2"), [names, *([int(i > 5), i, i * 7 % 5] for i in range(12))]),
    ]:
        for row in rows:
            sheet.append(row)
    book.save(content)
    give(page, "<i>book.xlsx", content.getvalue())
    expect_refusal_beside(page, "Sheet", "More than one sheet")
    control(page, "Sheet").select_option("<b>2")
    expect(page.get_by_role("rowheader")).to_have_text(names)
    choose(page, *names)
    press(page, "Fit the model")
    expect_refusal_beside(page, "Firth's method", "separat")
    press(page, "Firth's method")
    expect(control(page, "Firth's method")).to_be_checked()
    press(page, "Fit the model")
    expect(page.locator("#report h1")).to_contain_text(names[0])
    assert download(page, "Saved model")[0] == "_i_book-model.json"


@pytest.mark.parametrize(
    ("outcome", "settings", "options"),
    [
        (
            "dead",
            {"Trials column": "n", "Confidence intervals": "profile"},
            "--trials n --ci profile",
        ),
        ("dead", {"Weights column": "n", "Standard errors": "hc3"}, "--weights n --se hc3"),
        ("many", {"Counts column": "n", "Event": "no"}, "--event no --counts n"),
    ],
)
def test_options_reach_the_fit(page, outcome, settings, options):
    rows = "".join(f"{i},{i * 3 % 7},{9 + i},{['no', 'yes'][i % 2]}\n" for i in range(8))
    give(page, "doses.csv", f"dose,dead,n,many\n{rows}")
    choose(page, outcome, "dose")
    click_text(page, "Counts, trials, weights and clusters")
    click_text(page, "Tests, intervals and extra results")
    for label, value in settings.items():
        control(page, label).select_option(value)
    press(page, "Fit the model")
    command = f"kaiki fit doses.csv '{outcome} ~ dose' {options}"
    expect(page.locator("#report-recipe pre").first).to_have_text(command)


def test_the_keyboard_alone_gets_to_a_report(page):
    def tab_to(target, *keys):
        expect(target).to_be_enabled()
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return [page.keyboard.press(key) for key in keys]
        pytest.fail("Tab never reaches it")

    tab_to(page.get_by_role("button", name="Height and weight"), "Enter")
    tab_to(page.get_by_role("button", name="Next: choose the model"), "Enter")
    tab_to(control(page, "Outcome"), "ArrowDown", "ArrowDown")
    tab_to(control(page, "身長"), "Space")
    tab_to(page.get_by_role("button", name="Fit the model"), "Enter")
    expect_estimates(page, kaiki.fit("体重 ~ 身長", examples.path("height_weight")))
    expect(page.locator("#report-title")).to_be_focused()
    unlabelled = """[...document.querySelectorAll("input, select")]
        .filter(each => !each.labels.length && !each.ariaLabel).map(each => each.outerHTML)"""
    assert page.evaluate(unlabelled) == []


def test_long_work_is_cancelled_and_leaves_another_tab_alone(page, server):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(2000, 18)).round(2), [f"x{i}" for i in range(18)])
    give(page, "slow.csv", frame.with_columns(y=random.integers(2, size=2000)).write_csv())
    choose(page, "y")
    press(page, "Tick all")
    click_text(page, "Select among them")
    click_text(page, "Tests, intervals and extra results")
    control(page, "Validate the model").check()
    # Each run cancels the last. Had they not stopped, no thread would be left for the other tab.
    for _ in range(THREADS):
        with page.expect_response("**/api/report"):
            press(page, "Select variables")
    expect(page.locator(".task progress[value]")).to_be_visible()

    other = page.context.new_page()
    other.goto(server.address)
    other.get_by_role("button", name="Buying a drink").click()
    choose(other, "購入", "性別")
    expect(page.locator(".task")).to_be_visible()
    other.close()

    press(page, "Cancel")
    expect(page.locator(".task")).to_have_count(0)
    expect(page.locator("#step-report")).to_be_disabled()
    page.reload()
    expect(control(page, "Outcome")).to_have_value("y")
