import ast
import operator
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kaiki.document import GAP, Constant, Math, Name, Sum, Symbol, add, log, sqrt, working_p
from kaiki.render.mathml import mathml_steps
from kaiki.render.notation import plain_steps

OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.Pow: operator.pow,
}  # fmt: skip


def line(*parts):
    return " ".join(plain_steps(Math(*parts), "en"))


def recompute(node):
    match node:
        case ast.BinOp(left, op, right):
            return OPERATORS[type(op)](recompute(left), recompute(right))
        case ast.UnaryOp(ast.USub(), operand):
            return -recompute(operand)
    return Fraction(node.value)


def combine(parts):
    def apply(function, a, b):
        function = operator.mul if function is operator.truediv and b[1] == 0 else function
        return function(a[0], b[0]), function(a[1], b[1])

    binary = st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv])
    return st.one_of(
        st.builds(apply, binary, parts, parts),
        parts.map(lambda a: (-a[0], -a[1])),
        parts.map(lambda a: (a[0] ** 2, a[1] ** 2)),
        parts.map(lambda a: (Sum(Symbol("x"), [a[0], a[0]]), 2 * a[1])),
    )


leaves = st.integers(-9, 9).map(lambda n: (Symbol("x", n), Fraction(n)))


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.recursive(leaves, combine, max_leaves=8))
def test_a_printed_formula_means_what_was_built(formula):
    expression, value = formula
    printed = plain_steps(Math(Symbol("y"), expression), "en")[-1].removeprefix("= ")
    tree = ast.parse(printed.replace("×", "*").replace("^", "**"), mode="eval")
    assert recompute(tree.body) == value
    for step in mathml_steps(Math(Symbol("y"), expression), "en"):
        assert all(ElementTree.fromstring(part).tag == "math" for part in step)


def test_a_line_has_symbols_then_numbers_then_the_result():
    b, se = Symbol("b", -0.7252874), Symbol("SE", 0.188016, sub="b")
    assert line(Symbol("t"), b / se, -3.857587) == (
        "t = b / SE_b = (-0.725287) / 0.188016 = -3.85759"
    )


def test_a_step_that_repeats_is_left_out():
    assert line(Name("y"), add([5, np.float64(2.9) * Name("x1")])) == "y = 5 + 2.9 × x1"
    assert line(Symbol("n"), Constant(7), 7) == "n = 7"


def test_long_sums_functions_and_matrices():
    total = Sum(log(Symbol("p")), [log(0.5), GAP, log(0.25)])
    assert line(Symbol("L"), -2 * total) == (
        "L = (-2) × (Σln(p)) = (-2) × (ln(0.5) + … + ln(0.25))"
    )
    assert line(Symbol("s"), sqrt(abs(Constant(-4)))) == "s = √(|-4|)"


def test_a_name_that_looks_like_arithmetic_is_quoted():
    assert line(Name("a - b"), Name("気温(℃)") + Name("2019")) == "`a - b` = 気温(℃) + `2019`"


def test_a_bound_replaces_the_equals_sign():
    assert line(Symbol("p"), None, working_p(0.0)) == "p < 1e-300"
