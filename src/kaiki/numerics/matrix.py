"""Some rows of a design matrix, in which a wide category stays one integer for each row."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kaiki.caching import cached_property
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.products import symmetric_product

_NONE = np.empty(0, np.intp)


class Coded(Struct, frozen=True):
    """Adjacent columns of which at most one is not zero in any row."""

    start: int
    width: int
    codes: Indices  # the column that is not zero, or `width` where all are
    values: Floats | None = None  # what stands there, if not 1

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.width)

    @property
    def at(self) -> Indices:
        return np.arange(self.start, self.start + self.width)

    def take(self, rows: slice | Indices) -> Coded:
        values = None if self.values is None else self.values[rows]
        return Coded(self.start, self.width, self.codes[rows], values)

    def scale(self, values: Floats) -> Floats:
        return values if self.values is None else values * self.values

    def sums(self, values: Floats | None) -> Floats:
        """Each column's sum of `values` over its rows."""
        return np.bincount(self.codes, values, self.width + 1)[:-1].astype(np.float64, copy=False)

    def cross(self, table: Floats) -> Floats:
        """`sums` of each column of a `table` (rows, any) at once: (any, own columns)."""
        from scipy.sparse import csc_array  # most models never need it

        ones, starts = _unit_columns(len(self.codes))
        entries = ones if self.values is None else self.values
        indicators = csc_array((entries, self.codes, starts), (self.width + 1, len(self.codes)))
        return np.asarray(indicators @ table)[:-1].T

    def pick(self, vectors: Floats) -> Floats:
        """Each row's own entry of `vectors` (..., columns), or 0."""
        padded = np.zeros((*vectors.shape[:-1], self.width + 1))
        padded[..., :-1] = vectors[..., self.span]
        return self.scale(padded.take(self.codes, axis=-1, mode="clip"))


class Gram(Struct, frozen=True, dict=True):
    """Cross-products, without the zeros between a category's own levels, which are most of them."""

    width: int
    parts: list[tuple[Indices, Indices, Floats]]  # rows, columns and values, of one triangle

    def __add__(self, other: Gram) -> Gram:
        pairs = zip(self.parts, other.parts, strict=True)
        return Gram(self.width, [(rows, at, own + more[2]) for (rows, at, own), more in pairs])

    @cached_property
    def diagonal(self) -> Floats:
        (_, dense_at, dense), *others = self.parts
        result = np.empty(self.width)
        result[dense_at] = dense.diagonal()
        for _, at, values in others:
            if values.ndim == 1:
                result[at] = values
        return result

    @property
    def sums(self) -> Floats:
        """Each column's product with the constant."""
        return np.asarray(self.rows(np.array([0]))[0])

    @property
    def widest(self) -> Indices:
        """The columns of the widest category, if there is one."""
        return max((at for _, at, own in self.parts if own.ndim == 1), key=len, default=_NONE)

    def rows(self, at: Indices) -> Floats:
        """Some rows, written out: (rows, all columns)."""
        if len(self.parts) == 1:
            return self.parts[0][2][at]
        place = np.full(self.width, -1)  # the other rows all go to a spare one
        place[at] = np.arange(len(at))
        array = np.zeros((len(at) + 1, self.width))
        for rows, columns, values in self.parts:
            array[place[rows], columns] = array[place[columns], rows] = values
        return array[:-1]

    def to_array(self, columns: Indices | None = None) -> Floats:
        """On some columns, in rising order, or on all."""
        if columns is not None and len(columns) < self.width:
            return self.rows(columns)[:, columns]
        return self.parts[0][2] if len(self.parts) == 1 else self.rows(np.arange(self.width))


class Matrix(Struct, frozen=True):
    """Column 0 is the constant. Every vector and result is in the order of all the columns."""

    dense: Floats  # (dense columns, rows), so that each column is contiguous
    dense_at: Indices
    coded: tuple[Coded, ...]
    width: int

    def __len__(self) -> int:
        return int(self.dense.shape[1])

    def column(self, at: int) -> Floats:
        """One of the dense columns."""
        return np.asarray(self.dense[self.dense_at.searchsorted(at)])

    def times(self, vectors: Floats) -> Floats:
        """X b for each b: (..., columns) to (..., rows)."""
        dense = vectors[..., self.dense_at] if self.coded else vectors
        result: Floats = np.dot(dense, self.dense)
        for term in self.coded:
            result += term.pick(vectors)
        return result

    def times_alike(self, vectors: Floats) -> Floats:
        """X b, the same to the last bit for equal rows, which a BLAS product does not promise."""
        result = np.zeros((*vectors.shape[:-1], len(self)))
        for at, column in zip(self.dense_at.tolist(), self.dense, strict=True):
            result += vectors[..., at, None] * column
        for term in self.coded:
            result += term.pick(vectors)
        return result

    def dot(self, values: Floats) -> Floats:
        """Xᵀ v for each v: (..., rows) to (..., columns)."""
        dense: Floats = np.dot(values, self.dense.T)
        if not self.coded:
            return dense
        result = np.empty((*values.shape[:-1], self.width))
        result[..., self.dense_at] = dense
        if values.size == len(self):
            for term in self.coded:
                result[..., term.span] = term.sums(term.scale(values.ravel()))
        else:
            table = np.ascontiguousarray(values.T, np.float64)
            for term in self.coded:
                result[:, term.span] = term.cross(table)
        return result

    def gram(self, weights: Floats | None = None) -> Gram:
        """Xᵀ W X."""
        dense_at = self.dense_at
        parts: list[Any] = [(dense_at[:, None], dense_at, symmetric_product(self.dense, weights))]
        scaled = self.dense * weights if self.coded and weights is not None else self.dense
        by_row = np.ascontiguousarray(scaled.T) if self.coded else scaled
        for number, term in enumerate(self.coded):
            cross = term.cross(by_row)
            own = weights if term.values is None else term.scale(scaled[0])
            squares = cross[0] if own is weights else term.sums(term.scale(term.scale(scaled[0])))
            parts += [(dense_at[:, None], term.at, cross), (term.at, term.at, squares)]
            for other in self.coded[:number]:
                both = own if other.values is None else other.scale(term.scale(scaled[0]))
                cells = term.codes * (other.width + 1) + other.codes
                table = np.bincount(cells, both, (term.width + 1) * (other.width + 1))
                parts.append(
                    (term.at[:, None], other.at, table.reshape(term.width + 1, -1)[:-1, :-1])
                )
        return Gram(self.width, parts)

    def squares(self, weights: Floats) -> Floats:
        """The diagonal of Xᵀ W X."""
        result = np.empty(self.width)
        result[self.dense_at] = np.einsum("kn,kn,n->k", self.dense, self.dense, weights)
        for term in self.coded:
            result[term.span] = term.sums(term.scale(term.scale(weights)))
        return result

    def group_sums(self, values: Floats, groups: Indices, n_groups: int) -> Floats:
        """Xᵀ v within each group of rows: (groups, columns)."""
        result = np.empty((self.width, n_groups))
        for at, column in zip(self.dense_at, self.dense, strict=True):
            result[at] = np.bincount(groups, column * values, n_groups)
        for term in self.coded:
            size = (term.width + 1) * n_groups
            table = np.bincount(term.codes * n_groups + groups, term.scale(values), size)
            result[term.span] = table.reshape(-1, n_groups)[:-1]
        return result.T

    def take(self, rows: Indices | Mask) -> Matrix:
        index = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.intp)
        coded = tuple(term.take(index) for term in self.coded)
        return replace(self, dense=self.dense.take(index, axis=1), coded=coded)

    def absolute(self) -> Matrix:
        coded = tuple(
            term if term.values is None else replace(term, values=np.abs(term.values))
            for term in self.coded
        )
        return replace(self, dense=np.abs(self.dense), coded=coded)

    def to_array(self) -> Floats:
        """Every column written out: (rows, columns). For a few rows only."""
        array = np.zeros((len(self), self.width))
        array[:, self.dense_at] = self.dense.T
        for term in self.coded:
            rows = np.flatnonzero(term.codes < term.width)
            array[rows, term.start + term.codes[rows]] = term.scale(np.ones(len(self)))[rows]
        return array


@lru_cache(4)
def _unit_columns(length: int) -> tuple[Floats, Indices]:
    return np.ones(length), np.arange(length + 1)


def stack(parts: list[Matrix]) -> Matrix:
    """The rows of several matrices of one design."""
    coded = tuple(
        replace(
            terms[0],
            codes=np.concatenate([term.codes for term in terms]),
            values=join([term.values for term in terms]),
        )
        for terms in zip(*(part.coded for part in parts), strict=True)
    )
    return replace(parts[0], dense=np.hstack([part.dense for part in parts]), coded=coded)


def join(parts: list[Floats | None]) -> Floats | None:
    present = [part for part in parts if part is not None]
    return np.concatenate(present) if present else None
