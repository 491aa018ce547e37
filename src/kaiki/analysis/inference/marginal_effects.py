"""Average marginal effects: how the prediction moves with each input, averaged over the rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kaiki.analysis.diagnostics.residuals import Residuals
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.coefficients import nullable
from kaiki.data.table import Numbers, Table
from kaiki.design.block import Block
from kaiki.design.coding import MAX_DENSE_WIDTH, Design, Term, Values
from kaiki.design.columns import numbers
from kaiki.design.variables import Variable
from kaiki.formula.arithmetic import derivative
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.tails import critical_value, two_sided_p

_LEVELS_AT_ONCE = 8


class MarginalEffect(Struct, frozen=True):
    name: str
    discrete: bool  # a change from the reference level or from 0 to 1, and not a derivative
    estimate: float | None
    std_error: float | None
    statistic: float | None
    p_value: float | None
    conf_low: float | None
    conf_high: float | None


class _Part(Struct, frozen=True):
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


class _Change(Struct, frozen=True):
    name: str
    discrete: bool
    columns: Indices | range  # of the terms that hold the input
    sums: Floats  # the effect, and then its gradient in the coefficients


def marginal_effects(fitted: Fitted) -> list[MarginalEffect]:
    """The standard errors are the delta method's."""
    changes = list(_changes(fitted))
    if not changes:
        return []
    table = np.array([change.sums for change in changes])
    tangled = np.array([fitted.fit.entangled[change.columns].any() for change in changes], bool)
    table[tangled | ~np.isfinite(table).all(axis=1)] = np.nan
    estimates, gradients = table[:, 0], table[:, 1:]
    errors, critical, df = np.full(len(table), np.nan), np.nan, fitted.covariance.df
    if (root := fitted.covariance.root) is not None:
        errors = np.linalg.norm(gradients @ root, axis=1)
        noise = np.linalg.norm(gradients @ fitted.noise_root, axis=1) if fitted.is_robust else 0
        errors[(errors <= noise) | _rest_on_one_cluster(fitted, changes, gradients)] = np.nan
        critical = critical_value(fitted.options.alpha, df)
    statistics, margins = estimates / errors, critical * errors
    figures = [estimates, errors, statistics, two_sided_p(statistics, df)]
    rows = nullable(np.array([*figures, estimates - margins, estimates + margins]).T)
    return [
        MarginalEffect(change.name, change.discrete, *row)
        for change, row in zip(changes, rows, strict=True)
    ]


def _rest_on_one_cluster(fitted: Fitted, changes: list[_Change], gradients: Floats) -> Mask:
    """By the input's own coefficients. The others only set where on the curve each row lies."""
    own = np.zeros(gradients.shape)
    for row, change, gradient in zip(own, changes, gradients, strict=True):
        at = change.columns
        row[at] = gradient[at] + gradient[0] * fitted.sample.design.shifts[at]
    return fitted.covariance.is_blind_to(own, fitted.fit)


def _changes(fitted: Fitted) -> Iterator[_Change]:
    design, seen = fitted.sample.design, set()
    holders = Counter(name for term in design.terms for name in term.inputs)
    # An input that stands in one term by itself needs no pass of its own.
    lone = {
        term.variables[0]: term
        for term in design.terms
        if len(term.variables) == 1 and all(holders[name] == 1 for name in term.inputs)
    }
    is_straight = fitted.family.link.is_identity
    common = cache(lambda: _average(fitted, [], _mean_slope))
    for variable in design.variables:
        if variable.levels:
            yield from _level_changes(fitted, variable, lone.get(variable))
            continue
        for name in (name for name in variable.inputs if name not in seen):
            seen.add(name)
            discrete = _is_indicator(fitted, name)
            if variable.is_plain and variable in lone and (is_straight or not discrete):
                column = lone[variable].start
                sums = common() * fitted.fit.coefficients[column]
                sums[1 + column] += common()[0]
                yield _Change(name, discrete, lone[variable].columns, sums)
                continue
            users = [v for v in design.variables if v.levels is None and name in v.inputs]
            part = _Part.holding(design, users)
            if discrete:
                function = partial(_from_0_to_1, part, name)
            else:
                slopes = [(user, _Part.holding(design, [user])) for user in users]
                function = partial(_slope, slopes, name)
            yield _Change(
                name, discrete, part.columns, _average(fitted, part.design.inputs, function)
            )


def _level_changes(fitted: Fitted, variable: Variable, term: Term | None) -> Iterator[_Change]:
    """`term` is the only one that holds the variable, if there is such a one."""
    assert variable.levels
    part = _Part.holding(fitted.sample.design, [variable])
    function = partial(_at_each_level, part, variable)
    if term and term.width > MAX_DENSE_WIDTH:
        function = partial(_at_each_lone_level, term)
    first, *others = _average(fitted, part.design.inputs, function)
    for level, sums in zip(variable.levels[1:], others, strict=True):
        yield _Change(f"{variable.name}[{level}]", True, part.columns, sums - first)


def _is_indicator(fitted: Fitted, name: str) -> bool:
    design, limits = fitted.sample.design, fitted.sample.ranges[name]

    def others(block: Block) -> int:
        values = numbers(block.table(design, [name]), name)
        return int(np.count_nonzero(values * (1 - values)))

    return (limits.low, limits.high) == (0, 1) and not fitted.sample.blocks.total(others)


def _average(fitted: Fitted, inputs: list[str], function: _Sum) -> Floats:
    """Over the cases, or the trials."""
    design, residuals, cases = fitted.sample.design, fitted.residuals, fitted.sample.cases

    def sums(block: Block) -> tuple[Floats, float]:
        rows, weights = residuals(block), cases(block)
        with np.errstate(all="ignore"):  # an infinite slope, as of √x at 0, leaves a null
            return function(rows, block.table(design, inputs), weights), weights.sum()

    total, weight = fitted.sample.blocks.total(sums)
    return total / weight


def _mean_slope(rows: Residuals, _: Table, weights: Floats) -> Floats:
    """Of the prediction, by the linear predictor."""
    link, eta = rows.family.link, rows.linear_predictor
    weights = weights * link.slope(eta)
    bends = weights * link.bend(eta)
    return np.append(weights.sum(), rows.block.matrix.dot(bends))


def _at_each_level(
    part: _Part, variable: Variable, rows: Residuals, table: Table, weights: Floats
) -> Floats:
    actual, codes = part.design.values(table), range(len(variable.levels or ()))
    changed = ({**actual, variable: np.full(table.n_rows, code)} for code in codes)
    return _moved(part, actual, changed, rows, weights)


def _at_each_lone_level(term: Term, rows: Residuals, _: Table, weights: Floats) -> Floats:
    """Each level adds one number to every row, so all of them share a few products."""
    matrix, coefficients, skipped = rows.block.matrix, rows.fit.coefficients, term.skipped[0]
    (own,) = (coded for coded in matrix.coded if coded.start == term.start)
    rest = replace(matrix, coded=tuple(coded for coded in matrix.coded if coded is not own))
    effects = np.append(np.zeros(skipped), coefficients[own.span])
    base = rows.linear_predictor - own.pick(coefficients)
    sums = np.zeros((len(effects), 1 + matrix.width))
    places = np.arange(matrix.width) if rest.coded else rest.dense_at
    if rows.family.link.is_identity:  # all else cancels between two levels
        sums[:, 0], sums[:, 1] = effects * weights.sum(), weights.sum()
    else:
        for start in range(0, len(effects), _LEVELS_AT_ONCE):
            some = slice(start, start + _LEVELS_AT_ONCE)
            means, slopes = rows.family.link.mean_and_slope(base + effects[some, None])
            sums[some, 0], sums[some, 1 + places] = means @ weights, rest.dot(slopes * weights)
    sums[:, 1:][:, own.span] = np.diag(sums[:, 1])[:, skipped:]
    return sums


def _from_0_to_1(part: _Part, name: str, rows: Residuals, table: Table, weights: Floats) -> Floats:
    def at(value: float) -> Values:
        columns = {**table.columns, name: Numbers(np.full(table.n_rows, value))}
        return part.design.values(Table(columns, table.n_rows, table.place))

    low, high = _moved(part, part.design.values(table), [at(0.0), at(1.0)], rows, weights)
    return np.asarray(high - low)


def _moved(
    part: _Part, actual: Values, changes: Iterable[Values], rows: Residuals, weights: Floats
) -> Floats:
    """The sums of the predictions, with each of some other values in place of the actual ones."""
    old, old_gradient = part.linear(actual, rows)
    base, sums = rows.linear_predictor - old, []
    for changed in changes:
        new, new_gradient = part.linear(changed, rows)
        if rows.family.link.is_identity:  # all else cancels between two of them
            sums.append(np.append(weights @ new, new_gradient(weights)))
        else:
            means, slopes = rows.family.link.mean_and_slope(base + new)
            slopes = weights * slopes
            gradient = rows.block.matrix.dot(slopes) - old_gradient(slopes) + new_gradient(slopes)
            sums.append(np.append(weights @ means, gradient))
    return np.array(sums)


def _slope(
    users: list[tuple[Variable, _Part]], name: str, rows: Residuals, table: Table, weights: Floats
) -> Floats:
    """By the product rule, each variable of the input gives way in turn to its derivative."""
    link, eta = rows.family.link, rows.linear_predictor
    weights = weights * link.slope(eta)
    slope, gradient = np.zeros(table.n_rows), np.zeros(len(rows.fit.coefficients))
    for variable, part in users:
        rate = derivative(variable.expression, partial(numbers, table), name)
        values = {**part.design.values(table), variable: np.broadcast_to(rate, table.n_rows)}
        share, share_gradient = part.linear(values, rows)
        slope += share
        gradient += share_gradient(weights)
    gradient += rows.block.matrix.dot(weights * slope * link.bend(eta))
    return np.append(weights @ slope, gradient)
