"""Average marginal effects: how the prediction moves with each input, averaged over the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.residuals import Residuals
from kaiki.data.table import Numbers, Table
from kaiki.design.block import Block
from kaiki.design.coding import Design, Values
from kaiki.design.columns import numbers
from kaiki.design.variables import Variable
from kaiki.formula.arithmetic import derivative
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.binomial import probability, variance
from kaiki.numerics.tails import critical_value, two_sided_p


@dataclass(frozen=True)
class MarginalEffect:
    name: str
    discrete: bool  # a change from the reference level or from 0 to 1, and not a derivative
    estimate: float | None = None
    std_error: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    conf_low: float | None = None
    conf_high: float | None = None


@dataclass(frozen=True)
class _Part:
    """The terms that hold some variables, as a design of their own, and their columns' places."""

    design: Design
    columns: Indices

    @staticmethod
    def holding(design: Design, variables: list[Variable]) -> "_Part":
        terms = [term for term in design.terms if any(v in term.variables for v in variables)]
        columns = np.array([column for term in terms for column in term.columns])
        return _Part(Design.of(terms, intercept=False), columns)

    def linear(self, values: Values, rows: Residuals) -> tuple[Floats, Callable[[Floats], Floats]]:
        """These terms' share of the linear predictor, and the gradient of its weighted sum."""
        matrix = self.design.matrix(values, len(rows.block))

        def gradient(weights: Floats) -> Floats:
            result = np.zeros(len(rows.fit.coefficients))
            result[self.columns] = matrix.dot(weights)[1:]
            return result

        return matrix.times(np.append(0, rows.fit.coefficients[self.columns])), gradient


# A weighted sum over one block's rows, and then its gradient in the coefficients.
_Sum = Callable[[Residuals, Table, Floats], Floats]


def marginal_effects(fitted: Fitted) -> list[MarginalEffect]:
    return list(_effects(fitted))


def _effects(fitted: Fitted) -> Iterator[MarginalEffect]:
    design, seen = fitted.sample.design, set()
    for variable in design.variables:
        if variable.levels:
            part = _Part.holding(design, [variable])
            base = _average(fitted, part, partial(_at_level, part, variable, 0))
            for code, level in enumerate(variable.levels[1:], 1):
                moved = _average(fitted, part, partial(_at_level, part, variable, code))
                yield _effect(fitted, f"{variable.name}[{level}]", True, part, moved - base)
            continue
        for name in (name for name in variable.inputs if name not in seen):
            seen.add(name)
            users = [v for v in design.variables if v.levels is None and name in v.inputs]
            part = _Part.holding(design, users)
            if discrete := _is_indicator(fitted, name):
                low, high = (
                    _average(fitted, part, partial(_at_value, part, name, v)) for v in (0, 1)
                )
                change = high - low
            else:
                slopes = [(user, _Part.holding(design, [user])) for user in users]
                change = _average(fitted, part, partial(_slope, slopes, name))
            yield _effect(fitted, name, discrete, part, change)


def _is_indicator(fitted: Fitted, name: str) -> bool:
    design, limits = fitted.sample.design, fitted.sample.ranges[name]

    def others(block: Block) -> int:
        values = numbers(block.table(design, [name]), name)
        return int(np.count_nonzero(values * (1 - values)))

    return (limits.low, limits.high) == (0, 1) and not fitted.sample.blocks.total(others)


def _average(fitted: Fitted, part: _Part, function: _Sum) -> Floats:
    """Over trials, and over rows in a linear model, whose weights are no numbers of cases."""
    design, residuals = fitted.sample.design, fitted.residuals

    def sums(block: Block) -> tuple[Floats, float]:
        rows = residuals(block)
        weights = (block.weigh if rows.logistic else block.repeat)(block.matrix.dense[0])
        with np.errstate(all="ignore"):  # an infinite slope, as of √x at 0, leaves a null
            return function(rows, block.table(design, part.design.inputs), weights), weights.sum()

    total, weight = fitted.sample.blocks.total(sums)
    return total / weight


def _at_level(
    part: _Part, variable: Variable, code: int, rows: Residuals, table: Table, weights: Floats
) -> Floats:
    actual = part.design.values(table)
    return _moved(part, actual, {**actual, variable: np.full(table.n_rows, code)}, rows, weights)


def _at_value(
    part: _Part, name: str, value: float, rows: Residuals, table: Table, weights: Floats
) -> Floats:
    columns = {**table.columns, name: Numbers(np.full(table.n_rows, float(value)))}
    changed = part.design.values(Table(columns, table.n_rows, table.place))
    return _moved(part, part.design.values(table), changed, rows, weights)


def _moved(
    part: _Part, actual: Values, changed: Values, rows: Residuals, weights: Floats
) -> Floats:
    (old, old_gradient), (new, new_gradient) = part.linear(actual, rows), part.linear(changed, rows)
    predictions = rows.linear_predictor - old + new
    slopes = weights * variance(predictions) if rows.logistic else weights
    gradient = rows.block.matrix.dot(slopes) - old_gradient(slopes) + new_gradient(slopes)
    return np.append(
        weights @ (probability(predictions) if rows.logistic else predictions), gradient
    )


def _slope(
    users: list[tuple[Variable, _Part]], name: str, rows: Residuals, table: Table, weights: Floats
) -> Floats:
    """By the product rule, each variable of the input gives way in turn to its derivative."""
    weights = weights * rows.variance
    slope, gradient = np.zeros(table.n_rows), np.zeros(len(rows.fit.coefficients))
    for variable, part in users:
        rate = derivative(variable.expression, partial(numbers, table), name)
        values = {**part.design.values(table), variable: np.broadcast_to(rate, table.n_rows)}
        share, share_gradient = part.linear(values, rows)
        slope += share
        gradient += share_gradient(weights)
    if rows.logistic:
        gradient += rows.block.matrix.dot(weights * slope * (1 - 2 * rows.fitted))
    return np.append(weights @ slope, gradient)


def _effect(
    fitted: Fitted, name: str, discrete: bool, part: _Part, change: Floats
) -> MarginalEffect:
    """The standard error is the delta method's."""
    if fitted.fit.entangled[part.columns].any() or not np.isfinite(change).all():
        return MarginalEffect(name, discrete)
    estimate, root, df = float(change[0]), fitted.covariance.root, fitted.covariance.df
    noise = np.linalg.norm(change[1:] @ fitted.noise_root)
    if root is None or not (error := float(np.linalg.norm(change[1:] @ root))) > noise:
        return MarginalEffect(name, discrete, estimate)
    margin = critical_value(fitted.options.alpha, df) * error
    p_value = float(two_sided_p(np.array(estimate / error), df))
    return MarginalEffect(
        name,
        discrete,
        estimate,
        error,
        estimate / error,
        p_value,
        estimate - margin,
        estimate + margin,
    )
