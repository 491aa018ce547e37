"""What holds for every registered family, and that no other code tells them apart."""

import ast
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl
import pytest
from reference.families import EXAMPLES
from reference.results import assert_same, data, everything
from scipy import optimize, special

import kaiki
from kaiki.families import FAMILIES, Family, likelihood_of
from kaiki.families.likelihood import Curvature, Layout
from kaiki.fitting.constraints import Constraint
from kaiki.fitting.maximum_likelihood import fit_likelihood
from kaiki.fitting.refits import Refits
from kaiki.numerics.factorise import cholesky
from kaiki.numerics.information import Triangular
from kaiki.options import FamilyName
from kaiki.report.families import wording_of

PACKAGE = Path(kaiki.__file__).parent
each_example = pytest.mark.parametrize(("outcome", "options"), EXAMPLES, ids=str)


def kinds(base=Family):
    return {each for kind in base.__subclasses__() for each in (kind, *kinds(kind))}


def test_every_family_has_a_name_an_example_and_words():
    assert set(FAMILIES) == set(get_args(FamilyName))
    found = [kaiki.fit(f"{y} ~ age", data("clinic"), **options) for y, options in EXAMPLES]
    assert {type(model.analysis.fitted.family) for model in found} == kinds()
    assert all(wording_of(kind()).title for kind in kinds())


def questions(tree):
    """The places where code names a family, imports one, or compares the name of one."""
    modules = {kind.__module__.removeprefix("kaiki.") for kind in kinds()}
    for node in ast.walk(tree):
        match node:
            case ast.Constant(str(text)) if text in FAMILIES:
                yield node.lineno
            case ast.ImportFrom(str(module)) if module.endswith(tuple(modules)):
                yield node.lineno
            case ast.Compare(ast.Attribute(attr="family"), _, [ast.Constant(str())]):
                yield node.lineno


def test_no_code_outside_the_two_folders_asks_which_family_it_has():
    # The first lists the choices of --family, and the second has a linear axis.
    allowed = {"options/table.py": 8, "render/charts.py": 2}
    found = {
        path.relative_to(PACKAGE).as_posix(): len(list(questions(ast.parse(path.read_bytes()))))
        for path in PACKAGE.rglob("*.py")
        if path.parent.name != "families"
    }
    assert {name: count for name, count in found.items() if count} == allowed


def differences(function, point, step=1e-5):
    steps = step * np.eye(len(point))
    return np.array([function(point + each) - function(point - each) for each in steps]) / step / 2


@each_example
@pytest.mark.parametrize("counts", [None, "copies"])
def test_derivatives_against_differences(outcome, options, counts):
    formula = f"{outcome} ~ scale(age) + ward + offset(log(dose) / 4)"
    fitted = kaiki.fit(formula, data("clinic"), counts=counts, **options).analysis.fitted
    likelihood, free = likelihood_of(fitted.sample), fitted.fit.minimum.free
    point = likelihood.restart(fitted.fit.minimum.point) + np.cos(free) / 100

    def at(point):
        return [each[0] for each in likelihood.losses_and_gradients(point[None])]

    here = likelihood.curvature(point, free)
    assert_same([here.loss, here.gradient], at(point), rel=1e-12)
    assert_same(here.gradient, differences(lambda p: at(p)[0], point), rel=1e-6, tiny=1e-6)
    hessian, width = here.information.upper.T @ here.information.upper, fitted.sample.design.width
    expected = differences(lambda p: at(p)[1], point)
    assert_same(hessian[:width, :width], expected[:width, :width], rel=1e-6, tiny=1e-6)
    assert_same(hessian, expected, rel=1e-3, tiny=1e-3)  # the extras' rows only steer the search
    link, eta = fitted.family.link, np.linspace(-3, 3, 7)
    assert_same(link.slope(eta) + 0 * eta, differences(link.mean, eta).diagonal())
    slopes = differences(lambda eta: link.slope(eta) + 0 * eta, eta).diagonal()
    assert_same(link.bend(eta) * link.slope(eta) + 0 * eta, slopes, tiny=1e-9)
    assert_same(link.mean_and_slope(eta), [link.mean(eta), link.slope(eta) + 0 * eta])


@pytest.mark.parametrize("t", [0, 1e-9, 1e-4, 0.031, 0.033, 0.25, 0.27, 3])
def test_the_slope_in_the_dispersion_is_smooth_down_to_the_poisson(t):
    family, y = FAMILIES["negative-binomial"], np.array([0, 1, 2, 7, 40, 300.0])

    def at(t):
        return family.loss_and_slopes(family.observe(y), np.log(y / 2 + 2), np.array([t]), None)

    step = max(t, 1e-2) * 1e-5
    assert at(t)[2].item() == pytest.approx(
        (at(t + step)[0] - at(t - step)[0]) / step / 2, 1e-6, 1e-5
    )


@pytest.mark.parametrize(("outcome", "options"), [*EXAMPLES, ("relapse", {"firth": True})], ids=str)
def test_an_offset_that_a_term_can_absorb_changes_only_that_coefficient(outcome, options):
    def results(offset):
        formula = f"{outcome} ~ age + arm + dose + offset({offset})"
        found = everything(kaiki.fit(formula, data("clinic"), **options))
        return found, found["coefficients"].pop()["estimate"], found["term_tests"].pop()

    (plain_fit, slope, _), (moved, moved_slope, _) = results("0 * dose"), results("dose / 8")
    assert moved_slope == pytest.approx(slope - 1 / 8)
    for row in plain_fit["coefficients"]:
        row.pop("standardized", None)  # by the spread of the outcome less the offset
    for name in ("coefficients", "term_tests", "rows", "hosmer_lemeshow", "roc", "diagnostics"):
        assert_same(moved[name], plain_fit[name], tiny=1e-8)


class Softmax:
    """Three classes in two linear predictors, on one block: a likelihood that no family has."""

    baselines = np.zeros(1)

    def __init__(self, sample):
        self.sample, self.layout = sample, Layout(sample.design, predictors=2)
        (block,) = sample.blocks.map(lambda block: block)
        self.x, self.y = block.matrix.to_array(), np.eye(3)[block.outcome.astype(int)]

    def logs(self, points):
        eta = np.einsum("nk,...jk->...nj", self.x, points.reshape(*points.shape[:-1], 2, -1))
        return special.log_softmax(np.insert(eta, 0, 0, axis=-1), axis=-1)

    def losses_and_gradients(self, points):
        logs = self.logs(points)
        slopes = np.einsum("pnj,nk->pjk", (np.exp(logs) - self.y)[..., 1:], self.x)
        return -(logs * self.y).sum(axis=(1, 2)), slopes.reshape(points.shape)

    def curvature(self, point, free, damped=False):
        p = np.exp(self.logs(point))[:, 1:]
        weights = p[:, :, None] * (np.eye(2) - p[:, None])
        hessian = np.einsum("nij,nk,nl->ikjl", weights, self.x, self.x).reshape(len(point), -1)
        (loss,), (gradient,) = self.losses_and_gradients(point[None])
        return Curvature(loss, gradient, Triangular(cholesky(hessian[np.ix_(free, free)])), p.min())

    def start(self, free):
        return np.zeros(self.layout.size)

    def restart(self, points):
        return points

    def second_starts(self, points, losses):
        return np.arange(0), points[:0]

    def information(self, point, free, hessian):
        return hessian


def test_the_solvers_take_several_linear_predictors():
    table = data("clinic").with_columns(level=pl.col("hits").clip(1, 3) - 1)
    sample = kaiki.fit("level ~ scale(age) + arm", table, family="poisson").analysis.fitted.sample
    likelihood = Softmax(sample)
    fit = fit_likelihood(likelihood, sample.design.columns)
    arm = likelihood.layout.coefficients(np.array([2, 3]))
    (rise,), _ = Refits(likelihood, fit).least([Constraint.at_zero(fit.minimum, arm)])

    def least(mask):
        def loss(point):
            return likelihood.losses_and_gradients((point * mask)[None])[0][0]

        return optimize.minimize(loss, np.zeros(8), tol=1e-9)

    whole, without = least(np.ones(8)), least(~np.isin(range(8), arm))
    assert_same(fit.coefficients, whole.x, rel=1e-4, tiny=1e-5)
    assert rise == pytest.approx(2 * (without.fun - whole.fun))
