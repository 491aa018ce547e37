"""Saved models: old files keep opening, and a damaged one is refused."""

import json
import pickle
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.families import EXAMPLES
from reference.results import HERE, assert_same, data, refusal

import kaiki
from kaiki.analysis import saving

FOLDER = HERE.parent / "data"
SAVED = json.loads((HERE / "saved.json").read_text())


def path_of(case):
    return FOLDER / case["file"]


@pytest.mark.parametrize("case", SAVED, ids=lambda case: case["file"])
def test_a_file_of_an_earlier_day_predicts_as_r_does(case):
    model = kaiki.load(path_of(case))
    assert_same(model.predict(pl.DataFrame(case["new"])).to_dicts(), case["predictions"])
    assert_same(model.coefficients().to_dicts(), case["coefficients"])


def test_no_row_of_data_is_saved(tmp_path):
    def size(copies):
        table = pl.concat([data("clinic")] * copies)
        kaiki.fit("cured ~ age + arm", table).save(tmp_path / "model.json")
        return len(list(places(json.loads((tmp_path / "model.json").read_text()))))

    assert size(1) == size(20)


def test_a_wide_model_is_saved_in_little_more_than_its_triangle(tmp_path):
    rows = np.arange(1200)
    kaiki.fit("y ~ factor(g)", {"y": np.sin(rows), "g": rows % 400}).save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 14 * 400**2 / 2


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("cured", {}),
        ("score", {}),
        ("hits", {"trials": "tries"}),
        ("cover", {"family": "logistic"}),
    ],
)
def test_a_model_without_a_slope_is_saved(outcome, options, tmp_path):
    model = kaiki.fit(f"{outcome} ~ 1", data("clinic"), **options)
    model.save(tmp_path / "model.json")
    assert kaiki.load(tmp_path / "model.json").summary().equals(model.summary())


@pytest.mark.parametrize(("outcome", "options"), [*EXAMPLES, ("sex", {"event": "m"})], ids=str)
def test_the_response_and_the_extras_are_saved(outcome, options, tmp_path):
    model = kaiki.fit(f"{outcome} ~ age + offset(center(dose) / 9)", data("clinic"), **options)
    model.save(tmp_path / "model.json")
    (_, loaded), own = saving.load(tmp_path / "model.json"), model.analysis.estimates
    assert (loaded.response, loaded.design.offset.name) == (own.response, own.design.offset.name)
    assert loaded.extras.tolist() == own.extras.tolist()
    assert pickle.loads(pickle.dumps(kaiki.load(tmp_path / "model.json"))).to_dict()["offset"]


def places(tree):
    """Every container and key in a tree of JSON."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


GONE = object()
DAMAGE = st.sampled_from(
    [
        *(GONE, None, True, 0, 1, -1, 7, 10**30, 1e308, -1e308, 0.5, [], {}, [0], [[1.0]], ["a"]),
        *("", "age", "arm", ".", "1", "log(arm)", "factor(age)", "linear", "logistic", "{0}"),
        *("AAAAAAAA+H8=", "AAAAAAAA8D8="),  # NaN and 1 in a root
    ]
)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SAVED), st.booleans(), st.randoms(use_true_random=True), DAMAGE)
def test_a_damaged_file_ends_in_a_model_or_a_refusal(tmp_path_factory, case, deep, random, value):
    tree = json.loads(path_of(case).read_text())
    shallow = [(holder, key) for holder, key in places(tree) if not isinstance(holder[key], float)]
    holder, key = random.choice(list(places(tree)) if deep else shallow)
    if value is GONE:
        del holder[key]
    else:
        holder[key] = value
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(tree))
    with suppress(kaiki.KaikiError):
        model = kaiki.load(path)
        assert len(model.predict(pl.DataFrame(case["new"]))) == len(case["new"])
        assert len(model.coefficients()) and len(model.summary()) and str(model)


@pytest.mark.parametrize(
    "content",
    [b"", b"\x80\x04\x95", b"[]", b"[" * 100_000, b'{"format": "kaiki-model", "version": 99}'],
    ids=["empty", "a pickle", "a list", "deep", "later"],
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    assert refusal(kaiki.load, tmp_path / "model.json").code == "bad_model"
