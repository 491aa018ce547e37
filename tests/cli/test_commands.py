"""The command line, run in this process."""

import io
import json
import re
import sys
from pathlib import Path

import polars as pl
import pytest

import kaiki
from kaiki.cli.commands import COMMANDS
from kaiki.cli.parsing import parse

WEIGHT = ("fit", "height_weight.csv", "体重 ~ 身長")
LOW = ("fit", "birthwt.csv", "low ~ age + lwt + race + smoke")
JSON = ("--format", "json")
DOCS = Path(__file__).parents[2] / "docs"


def test_json_has_the_promised_keys_in_either_language(cli):
    english, japanese = (cli(*LOW, "--crude", *JSON, "--lang", lang).json for lang in ("en", "ja"))
    assert english | {"findings": 0} == japanese | {"findings": 0}
    assert english == kaiki.fit(LOW[2], LOW[1], crude=True).to_dict()
    assert (english["family"], english["outcome"]["event"]) == ("logistic", "1")
    assert english["coefficients"][1].keys() >= {"name", "status", "std_error", "odds_ratio"}
    assert english["model"].keys() >= {"deviance", "auc_low", "r2_nagelkerke", "brier", "p_value"}
    assert sum(group["n"] for group in english["hosmer_lemeshow"]["groups"]) == 189
    assert [row["name"] for row in english["crude"]][:2] == ["age", "lwt"]
    assert len(english["diagnostics"]["influential"]) == 5


def test_options_reach_the_analysis(cli):
    options = ("--reference", "race=white", "--per", "lwt=10", "--alpha=0.1", "--ci", "profile")
    result = cli(*LOW, *options, "--groups", "5", "--where", "age < 30", *JSON).json
    model = kaiki.fit(
        LOW[2],
        LOW[1],
        reference={"race": "white"},
        per={"lwt": 10},
        alpha=0.1,
        ci="profile",
        groups=5,
        where="age < 30",
    )
    assert result == model.to_dict()
    assert (result["references"], result["coefficients"][2]["per"]) == ({"race": "white"}, 10)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_and_the_manual_list_every_option(cli, name):
    english, japanese = cli(name, "--help").text, cli("--lang", "ja", name, "-h").text
    manual = (DOCS / "command-line.md").read_text("utf-8")
    for option in COMMANDS[name].options:
        assert all(option.flags[-1] in text for text in (english, japanese, manual))
        assert option.flag.help.render("en") not in japanese
    assert name in cli().text


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["fti"], "Did you mean fit?"),
        (["fit", "a.csv"], "FORMULA is missing"),
        (["fit", "a.csv", "y", "~", "x"], "did not expect “~ x”"),
        ([*LOW, "--alpa", "0.1"], "Did you mean --alpha?"),
        ([*LOW, "--alp", "0.1"], "Did you mean --alpha?"),
        ([*LOW, "--alpha"], "--alpha needs a value"),
        ([*LOW, "--sheet", "--full"], "--sheet needs a value"),
        ([*LOW, "-o"], "--output needs a value"),
        ([*LOW, "--firth=no"], "--firth takes no value"),
        ([*LOW, "--", "--full"], "did not expect “--full”"),
        ([*LOW, "--alpha", "five"], "takes a number"),
        ([*LOW, "--alpha=--"], "not “--”"),
        ([*LOW, "--groups", "3.7"], "takes a whole number"),
        ([*LOW, "--ci", "exact"], "wald, profile"),
        ([*LOW, "--seed", "1", "--seed", "2"], "--seed can be given only once"),
        ([*LOW, "--event", "\udcff"], "encoding"),
        (["compare", "birthwt.csv", "low ~ 1", "low ~ age", "--firth"], "no option --firth"),
        (["predict"], "--equation"),
        (["predict", "m.json", "birthwt.csv", "--equation", "age"], "either"),
    ],
)
def test_a_misuse_is_explained(cli, words, says):
    assert says in cli(*words).refused("usage")


@pytest.mark.parametrize(
    ("words", "given"),
    [
        (["-o", "a.md", "-ob.md", "-o=c.md"], {"output": ["a.md", "b.md", "c.md"]}),
        (["--event", "-1", "--where", "-x > 2"], {"event": "-1", "where": "-x > 2"}),
        (["--missing", "--", "--missing=x=-9"], {"missing": ["--", "x=-9"]}),
        (["--event=", "--sheet=--full"], {"event": "", "sheet": "--full"}),
    ],
)
def test_values_are_taken_as_typed(words, given):
    parsed = parse(COMMANDS["fit"], ["-", *words, "--", "-y ~ x"])
    assert parsed == {"data": "-", "formula": "-y ~ x"} | given


def test_a_refusal_is_in_the_language_and_cannot_drive_the_terminal(cli):
    said = cli("fit", "birthwt.csv", "low ~ `ag\x1b[2J`", "--lang=ja").refused("unknown_column")
    assert "列" in said
    assert "\x1b" not in said


def test_the_formula_before_the_data_is_pointed_out(cli):
    assert "wrong way round" in cli("fit", LOW[2], LOW[1]).refused("bad_formula")


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["-o", "./birthwt.csv"], "overwrites_input"),
        (["--save", "link.json"], "overwrites_input"),
        (["--rows", "birthwt.csv"], "overwrites_input"),
        (["-o", "report.pdf"], "unknown_format"),
        (["--rows", "rows.html"], "unknown_format"),
        (["-o", "nowhere/report.md"], "cannot_write"),
        (["-o", "m.json", "--save", "./m.json"], "conflicting_options"),
    ],
)
def test_outputs_are_checked_before_the_work(cli, folder, words, code):
    (folder / "link.json").symlink_to("birthwt.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    cli("fit", "birthwt.csv", "low ~ no_such_column", "-o", "fine.md", *words).refused(code)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_no_file_of_a_pattern_is_overwritten(cli):
    cli("fit", "birth*.csv", "low ~ age", "-o", "birthwt.csv").refused("overwrites_input")


def test_each_output_is_written_in_its_format(cli, folder):
    names = ["r.html", "r.docx", "r.xlsx", "r.md", "r.txt", "r.json", "r.csv"]
    done = cli(*WEIGHT, *(f"--output={name}" for name in names), "--rows", "rows.parquet")
    assert "3.858" in done.text
    assert all(name in done.err for name in names)
    assert all("3.858" in Path(name).read_text("utf-8") for name in ("r.html", "r.md", "r.txt"))
    assert all(Path(name).read_bytes().startswith(b"PK") for name in ("r.docx", "r.xlsx"))
    assert json.loads(Path("r.json").read_bytes()) == cli(*WEIGHT, *JSON).json
    assert pl.read_csv("r.csv")["statistic"][1] == pytest.approx(3.857587)
    assert pl.read_parquet("rows.parquet")["leverage"].sum() == pytest.approx(2)


def test_a_comparison_reads_standard_input_once(cli, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(Path("birthwt.csv").read_bytes()))
    monkeypatch.setattr(sys, "stdin", stream)
    words = ("compare", "-", "low ~ age + lwt + smoke", LOW[2], "--reference", "race=white")
    race = kaiki.fit(LOW[2], LOW[1]).term_tests().row(2, named=True)
    assert cli(*words, *JSON).json["comparison"]["p_value"] == pytest.approx(race["p_value"])


def test_a_published_equation(cli):
    words = ("predict", "--equation", "-0.2*x2 + 5.0 + 2.9*x1", "--family", "logistic")
    at = ("--at", "x1=0", "--at", "x2＝２０")
    assert cli(*words, *at, *JSON).json["predictions"][0]["prediction"] == pytest.approx(0.7310586)
    assert "0.731059" in cli(*words, *at, "--explain").text
    assert "x1" in cli(*words, "--at", "x2=20").refused("unknown_column")
    assert "does not use x3" in cli(*words, *at, "--at", "x3=1").text
    cli(*words, *at, "--alpha", "0.1").refused("conflicting_options")
    cli(*words, *at, "--sheet", "1").refused("conflicting_options")


def test_predictions_keep_each_row_and_its_own_columns(cli):
    Path("new.csv").write_text("id,身長,note\n00901,170,a\n00902,,b\n00903,250,c\n", "utf-8")
    cli(*WEIGHT, "--save", "m.json")
    shown = cli("predict", "m.json", "new.csv", "-o", "out.csv").text
    assert re.search(r"00901 170 a 68\.89 .* \(2\) “身長” is outside", shown)
    out = pl.read_csv("out.csv", infer_schema=False)
    assert out["id"].to_list() == ["00901", "00902", "00903"]
    assert out["note_input"].to_list() == ["a", "b", "c"]
    assert out["prediction"].is_null().to_list() == [False, True, False]
    assert out["note"].is_null().to_list() == [True, False, False]
    cli("predict", "m.json", "new.csv", "-o", "m.json").refused("overwrites_input")


def test_at_gives_every_row_one_value(cli):
    cli(*LOW, "--save", "m.json")
    rows = cli("predict", "m.json", "birthwt.csv", "--at", "Smoke=1", *JSON).json["predictions"]
    smokers = pl.read_csv("birthwt.csv").with_columns(smoke=1)
    expected = kaiki.load("m.json").predict(smokers)["prediction"].to_list()
    assert [row["prediction"] for row in rows] == pytest.approx(expected)
    assert {row["smoke"] for row in rows} == {"1"}
    cli("predict", "m.json", "birthwt.csv", "--at", "smok=1").refused("unknown_column")


def test_columns(cli):
    assert "race text 0 3 levels: white (96)" in cli("columns", "birthwt.csv").text
    assert cli("columns", "birthwt.csv", "--where", "low = 1", *JSON).json["rows"]["used"] == 59


def test_examples_are_copied_but_never_over_a_file(cli, folder):
    (folder / "examples").mkdir()
    (folder / "examples/drinks.csv").write_text("mine")
    assert "left as it is" in cli("examples").err
    assert (folder / "examples/drinks.csv").read_text() == "mine"
    assert (folder / "examples/birthwt.csv").read_bytes() == Path("birthwt.csv").read_bytes()


def test_serve_passes_its_options_on(cli, monkeypatch):
    calls = []
    monkeypatch.setattr("kaiki.web.serve", lambda *given: calls.append(given))
    cli("serve", "--port", "8123", "--no-open", "--lang", "ja")
    assert calls == [(8123, False, "ja")]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_knows_the_options_and_their_choices(cli, shell):
    script = cli("completion", shell).text
    assert "header-row" in script
    assert "backward-stepwise" in script
