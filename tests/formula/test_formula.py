"""The formula language: names, levels and events, and that no text ends in a traceback."""

import time
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.results import assert_same, data, everything, refusal

import kaiki
from kaiki.formula.grammar import parse_expression, quote
from kaiki.formula.syntax import Name

RANDOM = np.random.default_rng(0)
Y, X, Z = RANDOM.normal(size=(3, 12))
TABLE = pl.DataFrame({"y": Y, "x": X, "z": np.exp(Z), "g": list("abc") * 4, "b": [0, 1, 1] * 4})
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def names(formula, table=TABLE, **options):
    return [row.name for row in kaiki.fit(formula, table, **options).analysis.coefficients]


def sample(formula, table=TABLE, **options):
    return kaiki.fit(formula, table, **options).analysis.fitted.sample


@pytest.mark.parametrize(
    "name",
    [
        "気温(℃)",
        "平均風速(m/s)",
        "2019年",
        "2019",
        "Temperatura Maxima (C)",
        "Solar.R",
        "log",
        "I(x)",
    ],
)
def test_names_that_need_no_quoting(name):
    table = TABLE.rename({"z": name})
    assert names(f"y ~ x + {name} + x:{name}", table)[2:] == [name, f"x:{name}"]


@pytest.mark.parametrize("name", ["a-b", "km/h", "a+b", ".", "1", "x`y", "(n", "a ~ b"])
def test_backticks_quote_anything(name):
    assert names(f"y ~ {quote(name)}", TABLE.rename({"z": name})) == ["(Intercept)", name]


def test_full_width_signs_and_functions():
    assert names("ｙ　～　ｘ＊ｇ　＋　ｌｏｇ（ｚ）") == names("y ~ x * g + log(z)")


def test_an_exact_name_wins_and_a_loose_one_must_be_the_only_one():
    table = TABLE.rename({"x": "Dose", "z": "dose"})
    assert names("y ~ Dose", table)[1] == "Dose"
    assert refusal(kaiki.fit, "y ~ DOSE", table).code == "unknown_column"


def test_the_dot_leaves_out_the_outcome_and_the_columns_of_options():
    assert names("log(z) ~ .", counts="b", cluster="g") == ["(Intercept)", "y", "x"]


@pytest.mark.parametrize("formula", ["score ~ . - mass", "score ~ age + log(mass) - log(mass)"])
def test_a_column_that_is_named_and_removed_costs_no_rows(formula):
    rows = sample(formula, data("clinic").select("score", "age", "mass")).rows
    assert (rows.used, rows.missing) == (160, {})


def test_a_removed_column_may_hold_anything():
    table = TABLE.select("y", "x", odd=pl.Series([np.inf] * 12), id=pl.Series([*"aAbcdefghijk"]))
    assert names("y ~ . - odd - id", table) == ["(Intercept)", "x"]


@pytest.mark.parametrize(
    "power", ["x^2", "x^3", "z^0.5", "z^-1", "log(z)^2", "(x - 1)^2", "(x)^2", "x * x", "x:x"]
)
@pytest.mark.parametrize("formula", ["y ~ x + {}", "y ~ g * {}", "y ~ (b + {})^2"])
def test_a_power_outside_i_is_refused_with_both_its_meanings(formula, power):
    error = refusal(kaiki.fit, formula.format(power), TABLE)
    assert error.code == "bad_formula"
    assert f"I({power})" in str(error)
    assert "interaction" in str(error)


@pytest.mark.parametrize("other", ["x2", "z"])
@pytest.mark.parametrize("term", ["x²", "I(X²)"])
def test_a_superscript_is_not_taken_for_the_digit_in_another_name(term, other):
    error = refusal(kaiki.fit, f"y ~ x + {term}", TABLE.rename({"z": other}))
    assert error.code == "bad_formula"
    assert "I(x^2)" in str(error)


@pytest.mark.parametrize(("column", "typed"), [("x²", "x²"), ("x²", "X²"), ("m2", "m²")])
def test_a_superscript_may_be_part_of_a_name(column, typed):
    assert names(f"y ~ x + {typed}", TABLE.rename({"z": column})) == ["(Intercept)", "x", column]


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("(x + z)^2", "x + z + x:z"),
        (".^2", "x + z + x:z"),
        ("(x + z) * (x + z)", "x + z + x:z"),
        ("x * (x + z)", "x + z + x:z"),
        ("(. - z)^2", "x"),
        ("x^1", "x"),
    ],
)
def test_terms_may_still_be_crossed_with_themselves(right, terms):
    assert str(sample(f"y ~ {right}", TABLE.select("y", "x", "z")).formula) == f"y ~ {terms}"


def test_the_outcome_may_be_arithmetic_unless_a_column_has_that_name():
    assert_same(everything(kaiki.fit("y/z ~ x", TABLE)), everything(kaiki.fit("I(y/z) ~ x", TABLE)))
    assert sample("y/z ~ b", TABLE.rename({"x": "y/z"})).formula.outcome == Name("y/z")


@pytest.mark.parametrize(
    ("formula", "code"),
    [
        ("y", "bad_formula"),
        ("y ~", "bad_formula"),
        ("y ~ (x", "bad_formula"),
        ("y ~ 0", "bad_formula"),
        ("y ~ y + x", "bad_formula"),
        ("y ~ x/z", "bad_formula"),
        ("y ~ poly(x, 2)", "bad_formula"),
        ("y ~ (x + z)^0.5", "bad_formula"),
        ("y ~ I(x * __import__('math').pi)", "unknown_column"),
        ("y ~ log(g)", "bad_cell"),
        ("y ~ log(b)", "not_finite"),
        ("y ~ I(1/b)", "not_finite"),
        ("sqrt(y) ~ x", "not_finite"),
        ("g ~ x", "bad_outcome"),
    ],
)
def test_refusals(formula, code):
    assert refusal(kaiki.fit, formula, TABLE).code == code


WIDE = pl.DataFrame(RANDOM.normal(size=(5, 41)), [f"x{k}" for k in range(40)] + ["y"], orient="row")


@pytest.mark.parametrize(
    "right",
    [
        "(" + " + ".join(WIDE.columns[:-1]) + ")^20",
        ".^1000000000",
        "*".join(WIDE.columns[:-1]),
        "(.^2):(.^2):(.^2)",
        " + ".join(["(.^2):(.)"] * 5000),
        " + ".join([".^2 * x1 - .^2 * x1"] * 5000),
        "(" * 20_000 + "x1" + ")" * 20_000,
        "I(" + "-" * 20_000 + "x1)",
        "x1 + " * 50_000 + "x2",
    ],
    ids=lambda right: right[:20],
)
def test_an_explosive_formula_is_refused_quickly(right):
    start = time.process_time()
    assert refusal(kaiki.fit, f"y ~ {right}", WIDE).code == "too_large"
    assert time.process_time() - start < 3


ATOMS = st.sampled_from([*TABLE.columns, ".", "0", "1", "2", "0.5", "1e400", "`x`", "g[a]", "w"])
CALLS = ["", "I", "factor", "log", "sqrt", "exp", "abs", "center", "scale", "-"]
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from([*"++-*:^/"]), inner)
        | st.builds("{}({})".format, st.sampled_from(CALLS), inner)
    ),
    max_leaves=6,
)
JUMBLES = st.lists(ATOMS | st.sampled_from([*"~+-*:^/()`[]= ～（", *CALLS]) | st.text(max_size=2))


@seeded
@given(st.builds("{} ~ {}".format, st.just("y") | EXPRESSIONS, EXPRESSIONS) | JUMBLES.map("".join))
def test_any_formula_ends_in_a_model_or_a_refusal(formula):
    with suppress(kaiki.KaikiError):
        model = kaiki.fit(formula, TABLE)
        everything(model)
        assert len(model.predict(TABLE)) == len(TABLE)
        shown = str(model.analysis.fitted.sample.formula)
        assert sorted(map(len, names(shown))) == sorted(map(len, names(formula)))


@seeded
@given(EXPRESSIONS | JUMBLES.map("".join), st.sampled_from(["linear", "logistic"]))
def test_any_equation_ends_in_predictions_or_a_refusal(text, family):
    with suppress(kaiki.KaikiError):
        assert len(kaiki.equation(text, family=family).predict(TABLE)) == len(TABLE)


@seeded
@given(st.text(min_size=1) | JUMBLES.map("".join).filter(bool))
def test_any_name_can_be_quoted(name):
    assert parse_expression(quote(name)) == Name(name)


@pytest.mark.parametrize(
    ("event", "other"),
    [
        (1, 0),
        (True, False),
        ("YES", "no"),
        ("あり", "なし"),
        ("有", "無"),
        ("はい", "いいえ"),
        ("陽性", "陰性"),
        ("喫煙", "非喫煙"),
        ("購入", "未購入"),
    ],
)
def test_a_known_pair_settles_the_event_and_the_reference(event, other):
    table = TABLE.with_columns(pair=pl.Series([event, other, other] * 4))
    outcome = sample("pair ~ x", table).outcome
    assert (outcome.family, outcome.event) == ("logistic", str(event))
    assert names("y ~ factor(pair)", table)[1] == f"factor(pair)[{event}]"


@pytest.mark.parametrize("pair", [(2, 1), (1, -1), ("dead", "alive"), (0.2, 0.7)])
def test_any_other_pair_needs_the_event(pair):
    table = TABLE.with_columns(pair=pl.Series([*pair, pair[1]] * 4))
    assert refusal(kaiki.fit, "pair ~ x", table).code == "ambiguous_event"
    assert kaiki.fit("pair ~ x", table, event=pair[0]).analysis.summary.events == 4


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        (pl.Series(["b", "C", "a"]), ("a", "b", "C")),
        (pl.Series([10, 9, -1]), ("-1", "9", "10")),
        (pl.Series(["10", "9", "010"]), ("9", "010", "10")),
        (pl.Series(["nan", "1_0", "2"]), ("1_0", "2", "nan")),
        (
            pl.Series(["hi", "mid", "lo"], dtype=pl.Enum(["no", "lo", "mid", "hi"])),
            ("lo", "mid", "hi"),
        ),
    ],
)
def test_the_order_of_levels(column, levels):
    table = TABLE.with_columns(g=pl.concat([column] * 4))
    assert sample("y ~ factor(g)", table).design.variables[0].levels == levels
