"""Telling by arithmetic alone that a row at an end of a file is the sum of the others."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.reading import Reading
from kaiki.data.table import Floats

ROUNDING = 0.005  # published totals are rounded apart from their parts
_EXACT = 1e-9
_WITHHELD = 0.25  # the share of a labelled total whose parts may be left out of the table
_MEAN_ROUNDING = 0.05
# Round doses and small counts add up by chance. Chance must be this unlikely to be ruled out.
_ODDS = 100
_FEWEST_SUMMANDS = 5  # for one column to be proof enough
_MILLIONTHS = 1e6


class _Sums(NamedTuple):
    """Of a run of rows, with a number for each column."""

    ends: dict[int, Floats]  # the first two and the last two rows, by their positions
    sums: Floats
    n_rows: int

    def joined(self, below: "_Sums") -> "_Sums":
        order = sorted(ends := self.ends | below.ends)
        kept = {at: ends[at] for at in order[:2] + order[-2:]}
        return _Sums(kept, self.sums + below.sums, self.n_rows + below.n_rows)


class _Sizes(NamedTuple):
    """Of the numbers that are not 0, for each column."""

    counts: Floats
    largest: Floats  # the three largest in size, in order
    steps: Floats  # their greatest common divisor, in millionths

    def joined(self, below: "_Sizes") -> "_Sizes":
        largest = np.sort(np.hstack([self.largest, below.largest]))[:, -3:]
        return _Sizes(self.counts + below.counts, largest, np.gcd(self.steps, below.steps))


class _Candidate(NamedTuple):
    rows: tuple[int, ...]  # the total, and perhaps a mean or a copy of it
    values: Floats
    misfit: Floats  # how far the other rows' sum is from each value, as a share of it
    n_copies: int


def sums_at_ends(
    chunks: Chunks, readings: Sequence[Reading], labelled: Collection[int]
) -> list[int]:
    """The positions of such rows. Those that are `labelled` like a total need less proof."""
    sums: dict[int, list[_Sums]] = defaultdict(list)
    for file, own in chunks.map(partial(_sums, readings)) if readings else ():
        sums[file] += [own] if own else []
    with np.errstate(all="ignore"):
        candidates = [
            (file, each)
            for file in filter(sums.get, sums)
            for each in _candidates(reduce(_Sums.joined, sums[file]))
            if (each.misfit < (_WITHHELD if each.rows[0] in labelled else ROUNDING)).any()
        ]
    sizes = defaultdict(list)
    for file, size in chunks.map(partial(_sizes, readings)) if candidates else ():
        sizes[file].append(size)
    found: dict[int, tuple[int, ...]] = {}
    for file, each in candidates:
        with np.errstate(all="ignore"):
            if _is_total(each, reduce(_Sizes.joined, sizes[file]), each.rows[0] in labelled):
                found.setdefault(file, each.rows)
    return [row for rows in found.values() for row in rows]


def _candidates(whole: _Sums) -> Iterator[_Candidate]:
    order, ends = sorted(whole.ends), whole.ends
    pairs = [order[-2:], order[:-3:-1], order[:2], order[1::-1], [order[-1], order[0]]]
    for total, other in pairs if whole.n_rows > 4 else ():
        values, beside = ends[total], np.nan_to_num(ends[other])
        misfit = abs((whole.sums - values - beside) / values - 1)
        is_mean = abs(beside * (whole.n_rows - 2) / values - 1) < _MEAN_ROUNDING
        is_copy = np.array_equal(values, ends[other], equal_nan=True)
        if is_copy or (is_mean & (misfit < _EXACT)).any():
            yield _Candidate((total, other), values, misfit, 1 + is_copy)
    for total in (order[-1], order[0]):
        values = ends[total]
        yield _Candidate((total,), values, abs((whole.sums - values) / values - 1), 1)


def _is_total(row: _Candidate, sizes: _Sizes, is_labelled: bool) -> bool:
    size, misfit, n_others = abs(row.values), row.misfit, sizes.counts - len(row.rows)
    top = sizes.largest[:, -1]
    largest_other = np.where(size == top, sizes.largest[:, -1 - row.n_copies], top)
    # In a series that doubles, each number is about the sum of those before it, and twice the last.
    stands_out, is_near = size > 2 * largest_other, (misfit < ROUNDING) & (n_others > 1)
    if is_labelled:
        return bool((is_near | stands_out & (misfit < _WITHHELD)).any())
    odds = np.minimum(size * _MILLIONTHS / sizes.steps, 1 / misfit)
    is_sum = is_near & (n_others > 2) & (stands_out | (misfit < _EXACT) & (odds >= _ODDS))
    if odds[is_sum].prod() < _ODDS:
        return False
    if is_sum.sum() >= max(2, np.count_nonzero(size > 0) / 2):
        return True
    # Beside its sums a total has blanks, rates or means, but no other record among the data.
    is_proof = is_sum & stands_out & (n_others >= _FEWEST_SUMMANDS)
    is_proof &= (misfit < _EXACT) | (size > _FEWEST_SUMMANDS * largest_other)
    return bool(is_proof.any() and not ((size > largest_other) & (misfit > _WITHHELD)).any())


def _sums(readings: Sequence[Reading], chunk: Chunk) -> tuple[int, _Sums | None]:
    if not (n_rows := chunk.n_rows):
        return chunk.grid.file, None
    rows, figures = np.clip([0, 1, n_rows - 2, n_rows - 1], 0, n_rows - 1), []
    with np.errstate(all="ignore"):
        for reading in readings:
            total = (values := reading.numbers(chunk)[0]).sum()
            figures.append([*values[rows], np.nansum(values) if np.isnan(total) else total])
    *ends, sums = np.transpose(figures)
    positions = chunk.positions_among(rows).tolist()
    return chunk.grid.file, _Sums(dict(zip(positions, ends, strict=True)), sums, n_rows)


def _sizes(readings: Sequence[Reading], chunk: Chunk) -> tuple[int, _Sizes]:
    figures = []
    for reading in readings:
        sizes = abs(reading.numbers(chunk)[0])
        sizes = sizes[sizes > 0]
        whole = np.rint(sizes[sizes < 2**62 / _MILLIONTHS] * _MILLIONTHS).astype(np.int64)
        figures.append((len(sizes), np.sort(np.append(sizes, [0] * 3))[-3:], np.gcd.reduce(whole)))
    return chunk.grid.file, _Sizes(*map(np.array, zip(*figures, strict=True)))
