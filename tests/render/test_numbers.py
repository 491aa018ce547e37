import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kaiki.document import (
    count,
    interval,
    number,
    p_phrase,
    p_value,
    percent,
    ratio,
    working,
    working_p,
)
from kaiki.text import Text


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        (number(3.857587), "3.858"), (number(2.5), "2.500"), (number(9.99996), "10.00"),
        (number(123456.7), "123457"), (number(-1.2344e-7), "-1.234e-07"), (number(-0.0), "0"),
        (number(-math.inf), "-∞"), (number(math.nan), "—"), (number(None), "—"),
        (working(870.0), "870"), (working(0.72528736), "0.725287"), (working(1e20), "1e+20"),
        (count(1234567), "1,234,567"), (count(2.5), "2.500"),
        (percent(0.3121), "31.2%"), (percent(1 - 0.001, None), "99.9%"),
        (p_value(0.011908), "0.01191"), (p_value(0.0), "< 0.0001"),
        (p_phrase(0.5), "p = 0.5000"), (p_phrase(1e-9), "p < 0.0001"),
        (working_p(1.5e-9), "1.5e-09"), (working_p(0.0), "< 1e-300"),
        (interval(1, math.inf), "[1.000, ∞]"), (interval(None, None), "—"),
        (interval(1.00001, 1.00004), "[1.00001, 1.00004]"),
    ],
)  # fmt: skip
def test_how_numbers_read(shown, text):
    assert Text("{x} / {xs}", x=shown, xs=[shown]).render() == f"{text} / {text}"


@settings(derandomize=True, database=None)
@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_number_is_right_to_its_digits_and_keeps_its_value(value):
    assert number(value).value == value
    assert abs(float(number(value).text) - value) <= 5.0001e-4 * abs(value)
    assert abs(float(working(value).text) - value) <= 5.0001e-6 * abs(value)


@pytest.mark.parametrize(
    ("figures", "shown"),
    [
        ((2.817, 1.305, 6.081), "2.82 [1.30, 6.08]"),
        ((0.9834, 0.9704, 0.9966), "0.983 [0.970, 0.997]"),
        ((0.0946, 0.0004, 0.222), "0.095 [0.00040, 0.22]"),
        ((None, None, None), "— —"),
    ],
)
def test_a_ratio_shows_which_side_of_one_its_limits_are(figures, shown):
    assert "{} {}".format(*ratio(*figures)) == shown
