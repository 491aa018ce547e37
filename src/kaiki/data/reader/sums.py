"""Telling by arithmetic alone that the first or last row of a file is the sum of the others."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.reading import Reading
from kaiki.data.table import Floats

ROUNDING = 0.005  # published totals are rounded apart from their parts
_EXACT = 1e-9
_CLOSE = 1e-3
# One column is proof enough only if chance is not: 5 is often the sum of some rare counts.
_FEWEST_SUMMANDS, _LEAST_WHOLE_SUM = 5, 20


class _Sums(NamedTuple):
    """Of a run of rows, with a number for each column."""

    ends: dict[int, Floats]  # the first and the last row, by their positions
    sums: Floats


def sums_at_ends(
    chunks: Chunks, readings: Sequence[Reading], labelled: Collection[int]
) -> list[int]:
    """The positions of such rows. Those that are `labelled` like a total need less proof."""
    files: dict[int, _Sums] = {}
    for file, own in chunks.map(partial(_sums, readings)) if readings else ():
        if own is not None:
            above = files.get(file, _Sums({}, np.zeros(len(readings))))
            ends = above.ends | own.ends
            files[file] = _Sums(
                {at: ends[at] for at in (max(ends), min(ends))}, above.sums + own.sums
            )
    with np.errstate(all="ignore"):
        near = [
            (file, position, values, misfit)
            for file, own in files.items()
            for position, values in own.ends.items()
            if ((misfit := abs((own.sums - values) / values - 1)) < ROUNDING).any()
        ]
    sizes = defaultdict(list)
    for file, size in chunks.map(partial(_sizes, readings)) if near else ():
        sizes[file].append(size)
    found: dict[int, int] = {}
    for file, position, values, misfit in near:
        n_others = np.sum([count for count, _ in sizes[file]], axis=0) - 1
        second, first = np.sort(np.hstack([top for _, top in sizes[file]]))[:, -2:].T
        largest_other = np.where(abs(values) == first, second, first)
        if _is_total(values, misfit, n_others, largest_other, position in labelled):
            found.setdefault(file, position)
    return list(found.values())


def _is_total(
    values: Floats, misfit: Floats, n_others: Floats, largest_other: Floats, is_labelled: bool
) -> bool:
    # In a series that doubles, each number is about the sum of those before it, and twice the last.
    stands_out = abs(values) > 2 * largest_other
    is_sum = (misfit < _EXACT) & (n_others > 2) | (misfit < ROUNDING) & stands_out
    is_proof = (misfit < _EXACT) & stands_out | (misfit < _CLOSE) & (
        abs(values) > 5 * largest_other
    )
    is_proof &= n_others >= _FEWEST_SUMMANDS
    is_proof &= (abs(values) >= _LEAST_WHOLE_SUM) | (values != np.rint(values))
    return bool(
        is_proof.any()
        or is_sum.sum() >= max(2, np.count_nonzero(abs(values) > 0) / 2)
        or (is_labelled and ((misfit < ROUNDING) & (n_others > 1)).any())
    )


def _sums(readings: Sequence[Reading], chunk: Chunk) -> tuple[int, _Sums | None]:
    if not chunk.n_rows:
        return chunk.grid.file, None
    rows, figures = np.array([0, chunk.n_rows - 1]), []
    with np.errstate(all="ignore"):
        for reading in readings:
            total = (values := reading.numbers(chunk)[0]).sum()
            figures.append([*values[rows], np.nansum(values) if np.isnan(total) else total])
    first, last, sums = np.transpose(figures)
    positions = chunk.positions_among(rows).tolist()
    return chunk.grid.file, _Sums(dict(zip(positions, (first, last), strict=True)), sums)


def _sizes(readings: Sequence[Reading], chunk: Chunk) -> tuple[int, tuple[Floats, Floats]]:
    """In each column, how many numbers are not 0, and the two largest in size."""
    counts, largest = [], []
    for reading in readings:
        sizes = abs(reading.numbers(chunk)[0])
        counts.append(len(sizes := sizes[sizes > 0]))
        largest.append(np.partition(np.append(sizes, [0, 0]), -2)[-2:])
    return chunk.grid.file, (np.array(counts, float), np.array(largest))
