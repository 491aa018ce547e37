"""Slow, plain and exact methods that share no code with kaiki."""

from fractions import Fraction

import numpy as np
from scipy import linalg, special


def dummies(values):
    return np.column_stack([values == level for level in sorted(set(values))[1:]]).astype(float)


def least_squares(x, y):
    """The estimates, their standard errors and the residual sum of squares, by QR."""
    q, r = np.linalg.qr(x)
    estimates = linalg.solve_triangular(r, q.T @ y)
    rss = float(np.sum((y - x @ estimates) ** 2))
    errors = np.linalg.norm(np.linalg.inv(r), axis=1) * np.sqrt(rss / (len(y) - len(r)))
    return estimates, errors, rss


def logistic(x, y, weights=1.0, tolerance=1e-19, offset=0.0):
    """The estimates, their standard errors and the deviance, by Newton's method with halving."""

    def deviance(estimates):
        logits = offset + x @ estimates
        losses = y * np.logaddexp(0, -logits) + (1 - y) * np.logaddexp(0, logits)
        return 2 * float(np.sum(weights * (losses - special.entr(y) - special.entr(1 - y))))

    estimates = np.zeros(x.shape[1])
    for _ in range(500):
        logits = offset + x @ estimates
        p, q = special.expit(logits), special.expit(-logits)
        root = np.linalg.inv(np.linalg.qr(x * np.sqrt(weights * p * q)[:, None], mode="r"))
        effects = root.T @ (x.T @ (weights * (y * q - (1 - y) * p)))
        step, before = root @ effects, deviance(estimates)
        if effects @ effects < tolerance:
            return estimates + step, np.linalg.norm(root, axis=1), before
        while deviance(estimates + step) > before * (1 + 1e-12) + 1e-12:
            step /= 2
        estimates += step
    raise AssertionError("the reference did not converge")


def row_reduce(rows):
    """The reduced row echelon form in rational arithmetic, and its pivot columns."""
    rows = np.array([[Fraction(value) for value in row] for row in rows], object)
    pivots = []
    for column in range(rows.shape[1] if len(rows) else 0):
        at = len(pivots)
        if len(found := np.flatnonzero(rows[at:, column])):
            rows[[at, at + found[0]]] = rows[[at + found[0], at]]
            unit = rows[at] / rows[at, column]
            rows -= np.outer(rows[:, column], unit)
            rows[at] = unit
            pivots.append(column)
    return rows, pivots


def exact_least_squares(x, y):
    """The estimates and their standard errors, rounded only at the very end."""
    x = np.array([[Fraction(value) for value in row] for row in x], object)
    y = np.array([Fraction(value) for value in y], object)
    n, k = x.shape
    inverse = row_reduce(np.hstack([x.T @ x, np.eye(k, dtype=int).astype(object)]))[0][:, k:]
    estimates = inverse @ (x.T @ y)
    variance = sum((y - x @ estimates) ** 2) / (n - k)
    return estimates.astype(float), np.sqrt((inverse.diagonal() * variance).astype(float))


def improving_direction(constraints, goal):
    """A d with constraints @ d ≥ 0 and goal @ d > 0, or None. The simplex method on integers."""
    m, k = constraints.shape
    table = np.zeros((m + 2, 2 * k + m + 2), object)
    table[:, :k] = np.vstack([-constraints, goal, -goal])
    table[:, k : 2 * k] = -table[:, :k]
    table[: m + 1, 2 * k : -1] = np.eye(m + 1, dtype=int).astype(object)
    table[m, -1] = 1
    basis, divisor = list(range(2 * k, 2 * k + m + 1)), 1
    while not table[-1, -1]:
        if not len(entering := np.flatnonzero(table[-1, :-1] < 0)):
            return None
        column = entering[0]  # Bland's rule, which cannot cycle
        rows = np.flatnonzero(table[:-1, column] > 0)
        row = min(rows, key=lambda r: (Fraction(table[r, -1], table[r, column]), basis[r]))
        pivot_row = table[row].copy()
        table = (table * pivot_row[column] - np.outer(table[:, column], pivot_row)) // divisor
        table[row], basis[row], divisor = pivot_row, column, pivot_row[column]
    values = np.zeros(table.shape[1], object)
    values[basis] = table[:-1, -1]
    return values[:k] - values[k : 2 * k]


def margins(x, shares):
    """One constraint for each row with an event and each with a non-event, and whose it is."""
    x = np.array([[int(value) for value in row] for row in x], object).reshape(np.shape(x))
    events, non_events = np.flatnonzero(shares > 0), np.flatnonzero(shares < 1)
    return np.vstack([x[events], -x[non_events]]), np.append(events, non_events)


def separated_rows(x, shares):
    """The rows that some direction predicts perfectly while getting no row wrong."""
    constraints, owners = margins(x, shares)
    separated = np.zeros(len(x), bool)
    while len(left := np.unique(constraints[~separated[owners]].astype(np.int64), axis=0)):
        left = left.astype(object)
        if (direction := improving_direction(left, left.sum(axis=0))) is None:
            break
        separated[owners[constraints @ direction > 0]] = True
    return separated


def logistic_limit(x, shares, trials):
    """Of whole-numbered x: the separated rows, {column: (estimate, error)} and the deviance."""
    separated = separated_rows(x, shares)
    rest = ~separated
    reduced, pivots = row_reduce(x[rest].tolist())
    if not pivots:
        entropy = special.entr(shares) + special.entr(1 - shares)
        return separated, {}, 2 * float((trials * (np.log(2) - entropy))[rest].sum())
    estimates, errors, deviance = logistic(x[rest][:, pivots], shares[rest], trials[rest])
    finite = {
        column: (estimates[at], errors[at])
        for at, column in enumerate(pivots)
        if np.count_nonzero(reduced[at]) == 1
    }
    return separated, finite, deviance
