import math
import re
from xml.etree import ElementTree

import pytest
from render.sample_documents import AWKWARD

from kaiki.document import Axis, Chart, Intervals, Labels, Points
from kaiki.render.scales import Scale
from kaiki.render.svg import to_svg


def drawn(chart):
    return ElementTree.fromstring(to_svg(chart, "en"))


def place(text):
    return [float(each) for each in re.findall(r"[\d.]+", text.get("transform"))[:2]]


@pytest.mark.parametrize("log", [False, True])
def test_a_point_is_drawn_at_its_ticks(log):
    marks = [Points([1, 10, 50, math.nan], [0, 200, 500, 1])]
    svg = drawn(Chart("", Axis(log=log), Axis(), marks))
    ticks = {text.text: place(text) for text in svg.iter("text")}
    _, point, _ = svg.iter("circle")
    assert (float(point.get("cx")), float(point.get("cy"))) == (ticks["10"][0], ticks["200"][1])


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(), [-0.3, 0.3], "−0.3 −0.2 −0.1 0 0.1 0.2 0.3"),
        (Axis(), [0, 2e-4], "0 0.00005 0.0001 0.00015 0.0002"),
        (Axis(), [1.7e9, 1.7e9 + 7000], "1700000000 1700005000"),
        (Axis(), [2, 2], "1.9 1.95 2 2.05 2.1"),
        (Axis(log=True), [0.4, 6], "0.5 1 2 5"),
        (Axis(log=True), [0.001, 100], "0.001 0.01 0.1 1 10 100"),
        (Axis(dates=True), [0, 2], "1970-01-01 1970-01-02 1970-01-03"),
    ],
)
def test_ticks_are_round_and_leave_room(axis, values, labels):
    scale = Scale.of(Chart("", axis, Axis(), [Points(values, values)]), "x")
    assert " ".join(scale.ticks("en").values()) == labels


def test_an_endless_interval_stays_within_the_picture():
    marks = [Intervals([0, 1], [0, 2], [3, math.inf])]
    svg = drawn(Chart("", Axis(log=True), Axis(categories=["a", "b"]), marks))
    path = list(svg.iter("path"))[-1].get("d")
    assert path.count("l") == 2  # an arrow for each
    assert max(map(float, re.findall(r"[\d.]+", path))) < float(svg.get("viewBox").split()[2])


@pytest.mark.parametrize("name", ["</svg><script>", '"><g', *AWKWARD[:6]])
def test_names_stay_text(name):
    marks = [Points([0], [0], name), Labels([0], [0], [name])]
    svg = drawn(Chart(name, Axis(name), Axis(categories=[name], remarks=[name]), marks))
    assert svg.get("aria-label") == name
    assert [text.text for text in svg.iter("text")].count(name) == 5
