"""The page's requests give what Python and the command line give."""

import asyncio
import csv
import io
import json
import os
import re
import subprocess
import threading
from importlib.resources import files

import numpy as np
import pytest
from web.serving import KAIKI

from kaiki import progress
from kaiki.text import Text
from kaiki.web.jobs import Jobs
from kaiki.web.recipe import for_powershell
from kaiki.web.results import MODELS_KEPT
from kaiki.web.words import WORDS

NUMBERS = ["it's `$(x)`", '<script>"a"</script>', "-n", "log(x)"]
GROUP, CODE, OUTCOME = "sex (1=male)", "a`b=c", "結果 ~ y"
LEVELS = ["-a b", "it's", "$HOME"]


def awkward_csv():
    random, text = np.random.default_rng(0), io.StringIO()
    rows = [
        [*random.normal(size=4).round(3), LEVELS[row % 3], row % 2, random.choice([-1, 2])]
        for row in range(80)
    ]
    csv.writer(text).writerows([[*NUMBERS, GROUP, CODE, OUTCOME], *rows])
    return text.getvalue().encode()


def run_both(recipe, folder, monkeypatch):
    """The command's JSON, and the variables that the Python leaves."""
    path = f"{KAIKI.parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        recipe["command"] + " --format json",
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    monkeypatch.chdir(folder)
    exec(recipe["python"], variables := {})
    return json.loads(done.stdout), variables


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX shell")
@pytest.mark.parametrize("select", [False, True])
def test_the_command_and_the_python_repeat_the_page(server, tmp_path, monkeypatch, select):
    name = "-my 'data' [1]*.csv"
    (tmp_path / name).write_bytes(awkward_csv())
    data = {"file": server.upload(name, awkward_csv())["file"]}
    choices = {
        "data": data | {"reading": {"where": '"-n" > -1', "header_row": 1}},
        "outcome": {"name": OUTCOME},
        "predictors": [
            *({"name": name, "keep": select} for name in NUMBERS),
            {"name": GROUP, "reference": "it's", "keep": select},
            {"name": CODE, "type": "category", "reference": "1", "keep": select},
        ],
        "interactions": [[NUMBERS[0], GROUP]],
        "select": select,
        "options": {"event": "-1", "alpha": 0.1, "crude": True}
        | ({"method": "backward", "criterion": "bic"} if select else {"firth": True}),
    }
    request = {"choices": choices, "lang": "en"}
    report = server.ask("report", request)["result"]
    saved = tmp_path / report["files"]["model"]
    saved.write_bytes(server.download("report-file", request | {"format": "json"}))
    assert "<script" not in report["html"]

    printed, variables = run_both(report["recipe"], tmp_path, monkeypatch)
    variables["model"].save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == saved.read_bytes()
    assert printed["coefficients"] == variables["model"].to_dict()["coefficients"]
    assert printed["outcome"]["event"] == "-1" and printed["rows"]["used"] < 80
    assert {f"{GROUP}[-a b]", f"factor({CODE})[0]"} <= {c["name"] for c in printed["coefficients"]}

    typed = [[each["name"], each.get("levels", ["-0.5"])[-1]] for each in report["inputs"]]
    request["new"] = data if select else typed
    recipe = server.ask("prediction", request)["result"]["recipe"]
    table = server.download("prediction-file", request | {"format": "csv"}).decode("utf-8-sig")
    expected = [float(row["prediction"]) for row in csv.DictReader(io.StringIO(table))]
    printed, variables = run_both(recipe, tmp_path, monkeypatch)
    assert len(expected) == (80 if select else 1)
    assert [row["prediction"] for row in printed["predictions"]] == expected
    assert variables["table"]["prediction"].to_list() == expected


def test_powershell_takes_each_word_as_typed():
    words = ["--header-row", "体重", "y ~ `a` + $b", "it's ’", "--event=-1", "0.10", "-x", "a,b"]
    assert list(map(for_powershell, words)) == [
        *("--header-row", "体重", "'y ~ `a` + $b'", "'it''s ’’'"),
        *("--event=-1", "'0.10'", "'-x'", "'a,b'"),
    ]


def test_a_model_that_was_let_go_is_fitted_again(server):
    def saved(run):
        choices = {"data": {"file": "birthwt"}, "outcome": {"name": "bwt"}, "run": str(run)}
        choices["predictors"] = [{"name": "age"}]
        return server.download("report-file", {"choices": choices, "lang": "en", "format": "json"})

    assert len({saved(run) for run in [*range(MODELS_KEPT + 1), 0]}) == 1


def test_the_preview_reads_a_column_as_its_chosen_type(server):
    content = "n,word,code\n" + "".join(f"{i % 3 * 5},{'ab'[i % 2]},{i or 'x'}\n" for i in range(9))
    data = {"file": server.upload("a.csv", content.encode())["file"]}

    def columns(**types):
        chosen = [{"name": name, "type": type} for name, type in types.items()]
        result = server.ask("preview", {"data": data, "columns": chosen})["result"]
        return [(c["kind"], c["levels"], c["problem"] is not None) for c in result["columns"]]

    assert columns() == [
        ("number", [], False),
        ("category", ["a", "b"], False),
        ("category", [], True),
    ]
    assert columns(n="category", word="number", code="category") == [
        ("category", ["0", "5", "10"], False),
        ("category", [], True),
        ("category", [*"12345678x"], False),
    ]


@pytest.mark.parametrize(("where", "first"), [(None, 0), ("n >= 39990", 39_990)])
def test_the_preview_of_a_long_file_has_its_first_rows_and_all_its_values(server, where, first):
    """The third value of `late` and the third level of `g` come megabytes after the start."""
    rows = [f"{i},{i % 2},{i % 2 + 1}.0,{'ba'[i % 2]},{'x' * 80}\n" for i in range(40_000)]
    content = "".join(["n,late,pair,g,filler\n", *rows, "40000,0.5,1.0,c,x\n"])
    data = {"file": server.upload("long.csv", content.encode())["file"]}
    result = server.ask("preview", {"data": data | {"reading": {"where": where}}})["result"]
    assert [row[:3] for row in result["rows"]] == [
        [str(i), str(i % 2), f"{i % 2 + 1}.0"] for i in range(first, first + 6)
    ]
    assert [each["levels"] for each in result["columns"][:4]] == [[], [], ["1", "2"], [*"abc"]]


@pytest.mark.parametrize("server_stops", [False, True])
def test_work_stops_when_its_request_ends(server_stops):
    stopping, ended = threading.Event(), threading.Event()

    def endless():
        try:
            while not ended.wait(0.001):
                progress.report(Text("Comparing models"), 7)
        finally:
            ended.set()

    async def follow(jobs):
        events = jobs.events(endless)
        assert (await anext(events))["progress"].done == 7
        if server_stops:
            stopping.set()
            assert await anext(events, None) is None
        else:
            await events.aclose()

    with Jobs(stopping) as jobs:
        asyncio.run(follow(jobs))
        stopped = ended.wait(5)
        ended.set()
    assert stopped


def test_the_scripts_and_the_words_agree():
    static = files("kaiki.web") / "static"
    scripts = "".join(each.read_text("utf-8") for each in static.iterdir())
    assert set(re.findall(r'say\("([\w.]+)"', scripts)) <= WORDS.keys()
    assert [key for key in WORDS if "." not in key and f'"{key}"' not in scripts] == []


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX shell")
def test_an_example_is_repeated_in_any_folder(server, tmp_path, monkeypatch):
    choices = {"data": {"file": "birthwt"}, "outcome": {"name": "bwt"}}
    request = {"choices": choices | {"predictors": [{"name": "age"}]}, "lang": "en"}
    recipe = server.ask("report", request)["result"]["recipe"]
    assert recipe["command"] == "kaiki examples\nkaiki fit examples/birthwt.csv 'bwt ~ age'"
    printed, variables = run_both(recipe, tmp_path, monkeypatch)
    assert printed["coefficients"] == variables["model"].to_dict()["coefficients"]
