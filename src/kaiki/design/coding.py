"""R's treatment coding: which columns each term has, and their values for a table of rows."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import reduce
from itertools import pairwise, product

import numpy as np
from msgspec import Struct

from kaiki.caching import cached_property
from kaiki.data.table import Table
from kaiki.design.variables import Variable
from kaiki.errors import KaikiError
from kaiki.formula.powers import as_power
from kaiki.formula.terms import MAX_TERMS
from kaiki.numerics.arrays import Floats, Indices
from kaiki.numerics.matrix import Coded, Matrix
from kaiki.text import Text

INTERCEPT = "(Intercept)"
MAX_DENSE_WIDTH = 4  # a wider term is cheaper as one code for each row than as dummy columns

Values = Mapping[Variable, Floats | Indices]


class Term(Struct, frozen=True, dict=True):
    variables: tuple[Variable, ...]
    skipped: tuple[int, ...]  # for each variable, 1 if it has a reference level with no column
    start: int = 0  # its first column; column 0 is the constant

    @cached_property
    def name(self) -> str:
        return ":".join(variable.name for variable in self.variables)

    @cached_property
    def width(self) -> int:
        pairs = zip(self.variables, self.skipped, strict=True)
        return math.prod(len(each.levels) - skip for each, skip in pairs if each.levels)

    @property
    def columns(self) -> range:
        return range(self.start, self.start + self.width)

    @property
    def is_categorical(self) -> bool:
        return all(variable.levels for variable in self.variables)

    @property
    def is_numeric(self) -> bool:
        return not any(variable.levels for variable in self.variables)

    @property
    def inputs(self) -> set[str]:
        return {name for variable in self.variables for name in variable.inputs}

    @cached_property
    def cells(self) -> list[tuple[str | None, ...]]:
        """For each column, each variable's level, or None for a number. The first runs fastest."""
        choices: list[Sequence[str | None]] = [
            each.levels[skip:] if each.levels else [None]
            for each, skip in zip(self.variables, self.skipped, strict=True)
        ]
        return [cell[::-1] for cell in product(*choices[::-1])]

    @property
    def column_names(self) -> list[str]:
        parts = [
            [f"{v.name}[{level}]" for level in v.levels[skip:]] if v.levels else [v.name]
            for v, skip in zip(self.variables, self.skipped, strict=True)
        ]
        return [":".join(cell[::-1]) for cell in product(*parts[::-1])]

    def contains(self, other: Term) -> bool:
        """Whether `other` is one of this interaction's parts."""
        return len(other.variables) < len(self.variables) and all(
            variable in self.variables for variable in other.variables
        )

    @cached_property
    def _degrees(self) -> Counter[object]:
        """The power to which it raises each base, or the reciprocal of each."""
        degrees: Counter[object] = Counter()
        for base, degree in (as_power(variable.node) for variable in self.variables):
            degrees[base, degree > 0] += abs(degree)
        return degrees

    def lower_order(self, terms: Sequence[Term]) -> list[int]:
        """The places among `terms` of an interaction's parts and of a power's lower powers.

        Without them, what this term fits would depend on an arbitrary zero or reference level.
        """
        own = self._degrees
        if own.total() == 1:
            return []
        return [
            at
            for at, other in enumerate(terms)
            if other._degrees.keys() <= own.keys() and other._degrees < own
        ]

    def encode(self, values: Values) -> tuple[Indices | None, Floats | None]:
        """Each row's column (`width` for none), and the product of numbers that stands there."""
        codes, multiplier, stride = None, None, 1
        for variable, skip in zip(self.variables, self.skipped, strict=True):
            value = values[variable]
            if variable.levels is None:
                multiplier = value if multiplier is None else multiplier * value
                continue
            steps = np.arange(-skip, len(variable.levels) - skip) * stride
            steps[:skip] = self.width
            own = steps.take(np.asarray(value, np.intp))
            codes = own if codes is None else np.minimum(codes + own, self.width)
            stride *= len(variable.levels) - skip
        return codes, None if multiplier is None else np.asarray(multiplier, np.float64)


def code_terms(terms: Iterable[tuple[Variable, ...]], intercept: bool) -> list[Term]:
    """A category loses its reference level where an earlier term holds the rest of its term."""
    holders: defaultdict[Variable, set[int]] = defaultdict(set)
    spans_constant = intercept
    coded = []
    for number, variables in enumerate(terms):
        skipped = []
        for variable in variables:
            skip = False
            if variable.levels and len(variable.levels) > 1:
                rest = [holders[other] for other in variables if other != variable]
                skip = not rest or bool(reduce(set.intersection, rest))
            if variable.levels and not spans_constant:  # the first stands in for the intercept
                skip, spans_constant = False, True
            skipped.append(int(skip))
        for variable in variables:
            holders[variable].add(number)
        coded.append(Term(variables, tuple(skipped)))
    return coded


def code_candidates(terms: Sequence[Term], intercept: bool) -> list[Term]:
    """A coding that stays right whichever terms a selection leaves out.

    In `0 + g + h`, R's coding of h leans on g. Here a term leans only on its own parts.
    """
    present = {frozenset(term.variables) for term in terms}
    if intercept:
        present.add(frozenset())
    return [
        Term(
            term.variables,
            tuple(
                int(len(each.levels or ()) > 1 and frozenset(term.variables) - {each} in present)
                for each in term.variables
            ),
        )
        for term in terms
    ]


class Design(Struct, frozen=True, dict=True):
    """The columns of a model. Column 0 is the constant, even in a model that leaves it out.

    A column is kept less its shift, a round number near its middle, so that cross-products do not
    drown a timestamp's variation in its offset. Only the intercept differs for it.
    """

    terms: tuple[Term, ...]
    intercept: bool
    shifts: Floats
    scales: Floats  # each column's typical spread
    offset: Variable | None = None

    @staticmethod
    def of(terms: Iterable[Term], intercept: bool, offset: Variable | None = None) -> Design:
        """The terms side by side, as yet unshifted."""
        placed, start = [], 1
        for term in terms:
            placed.append(Term(term.variables, term.skipped, start))
            start += placed[-1].width
        if start - 1 > MAX_TERMS:
            widest = max(placed, key=lambda term: term.width)
            message = Text(
                "The model has {count:,} coefficients, and the limit is {limit:,}. "
                "Its widest term, “{name}”, has {width:,}.",
                count=start - 1,
                limit=MAX_TERMS,
                name=widest.name,
                width=widest.width,
            )
            raise KaikiError("too_large", message)
        return Design(tuple(placed), intercept, np.zeros(start), np.ones(start), offset)

    @property
    def width(self) -> int:
        return len(self.shifts)

    @property
    def columns(self) -> Indices:
        """The columns that have a coefficient."""
        return np.arange(0 if self.intercept else 1, self.width)

    @cached_property
    def names(self) -> list[str]:
        return [INTERCEPT, *(name for term in self.terms for name in term.column_names)]

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(each for term in self.terms for each in term.variables))

    @property
    def computed_from(self) -> list[Variable]:
        """The variables, and the offset."""
        return [*self.variables, self.offset] if self.offset else self.variables

    @cached_property
    def inputs(self) -> list[str]:
        """The data's columns that a prediction needs."""
        return list(dict.fromkeys(name for each in self.computed_from for name in each.inputs))

    @property
    def references(self) -> dict[str, str]:
        """Each category's reference level."""
        return {
            variable.name: variable.levels[0]
            for term in self.terms
            for variable, skipped in zip(term.variables, term.skipped, strict=True)
            if variable.levels and skipped
        }

    @cached_property
    def plain_inputs(self) -> dict[str, int]:
        """The inputs that are a column of the matrix as they stand, and that column."""
        return {
            term.variables[0].inputs[0]: term.start
            for term in self.terms
            if len(term.variables) == 1 and term.variables[0].is_plain
        }

    @cached_property
    def inputs_to_keep(self) -> list[str]:
        """Those that the matrix does not give back, or not to the last bit, as levels need."""
        exact = {name for each in self.variables if each.levels for name in each.inputs}
        return [name for name in self.inputs if name in exact or name not in self.plain_inputs]

    def terms_in(self, combinations: Floats) -> list[str]:
        """The names of the terms that take part in some combinations of the columns."""
        used = np.count_nonzero(np.atleast_2d(combinations), axis=0)
        return [term.name for term in self.terms if used[term.columns].any()]

    def unshift(self, vectors: Floats) -> Floats:
        """Coefficients of the shifted columns (..., columns) as those of the user's columns."""
        result = vectors.copy()
        result[..., 0] -= vectors @ self.shifts
        return result

    def support(self, combinations: Floats) -> Floats:
        """Combinations (any, columns) on the user's own columns, with rounding noise made 0."""
        result = self.unshift(combinations)
        sizes = np.abs(combinations[:, 0]) + np.abs(combinations) @ np.abs(self.shifts)
        result[np.abs(result[:, 0]) <= 1e-12 * sizes, 0] = 0
        return result

    def values(self, table: Table) -> Values:
        return {variable: variable.values(table) for variable in self.variables}

    def matrix(self, values: Values, n_rows: int) -> Matrix:
        return self.shift(self.unshifted(values, n_rows, 1)[0])

    def unshifted(self, values: Values, n_rows: int, count: int) -> list[Matrix]:
        """The rows, in `count` matrices of about equal length."""
        ends = [n_rows * number // count for number in range(count + 1)]
        # One allocation is large enough to get huge pages, which halves the time of a narrow fit.
        room = np.empty((n_rows, len(self.dense_at)))
        with np.errstate(over="ignore", invalid="ignore"):  # refused or noted where it is used
            encoded = [term.encode(values) for term in self.terms]
            return [self._rows(encoded, slice(*span), room) for span in pairwise(ends)]

    def _rows(
        self, encoded: Sequence[tuple[Indices | None, Floats | None]], rows: slice, room: Floats
    ) -> Matrix:
        dense, wide, at = room[rows].reshape(room[rows].shape[::-1]), [], 1
        dense[0] = 1
        for term, (codes, numbers) in zip(self.terms, encoded, strict=True):
            own = None if numbers is None else numbers[rows]
            if codes is None:
                dense[at] = own
            elif term.width > MAX_DENSE_WIDTH:
                wide.append(Coded(term.start, term.width, codes[rows], copy(own)))
                continue
            else:
                dummies = dense[at : at + term.width]
                np.equal(codes[rows], np.arange(term.width)[:, None], out=dummies)
                if own is not None:
                    dummies *= own
            at += term.width
        return Matrix(dense, self.dense_at, tuple(wide), self.width)

    def shift(self, matrix: Matrix) -> Matrix:
        """Takes the shifts off in place."""
        if self.shifts.any():
            with np.errstate(over="ignore"):
                np.subtract(matrix.dense, self.shifts[self.dense_at, None], out=matrix.dense)
        return matrix

    @cached_property
    def dense_at(self) -> Indices:
        narrow = (term for term in self.terms if term.width <= MAX_DENSE_WIDTH)
        return np.array([0, *(column for term in narrow for column in term.columns)])
