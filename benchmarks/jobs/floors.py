"""The best ratio that NumPy allows, if the data is to be copied as kaiki promises.

In kaiki's place runs a bare linear fit with no formula and no check of any cell.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
from scipy.linalg import lapack

from benchmarks.contenders import from_both_frames
from benchmarks.data import Synthetic
from benchmarks.harness import Answer, Clock, Job, estimates
from benchmarks.jobs.fitting import PEERS, linear
from benchmarks.jobs.shapes import DENSE
from kaiki.blocks import one_blas_thread
from kaiki.numerics.products import symmetric_product

POOL = ThreadPoolExecutor(os.cpu_count())


@one_blas_thread
def bare_fit(data: Synthetic, clock: Clock, frame) -> Answer:
    def piece(ends: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        block = np.empty((len(columns) + 1, ends[1] - ends[0]))
        block[0] = 1
        for row, column in zip(block[1:], columns, strict=True):
            row[:] = column[slice(*ends)]
        return block, symmetric_product(block, None)

    with clock:
        columns = [frame[name].to_numpy() for name in (*data.numeric, "y")]
        count = min(data.rows * data.columns // 500_000 + 1, -(-data.rows // 65_536) * 2)
        spans = pairwise(data.rows * k // count for k in range(count + 1))
        kept = list((POOL.map if count > 1 else map)(piece, spans))
        upper = lapack.dpotrf(sum(product for _, product in kept).T)[0]
        inverse = lapack.dtrtri(upper[:-1, :-1])[0]
        sigma = upper[-1, -1] / np.sqrt(data.rows - len(inverse))
        values, errors = inverse @ upper[:-1, -1], sigma * np.linalg.norm(inverse, axis=1)
        table = pl.DataFrame if isinstance(frame, pl.DataFrame) else pd.DataFrame
        table({"name": data.coefficient_names, "estimate": values, "std_error": errors})
    return estimates(data.coefficient_names, values, errors)


JOBS = [
    Job(f"floor: bare NumPy, {shape}", data, from_both_frames(bare_fit), rivals, target=None)
    for shape, data, rivals in [
        ("200 x 5", linear(200, 5), PEERS),
        ("20k x 12", linear(20_000, 12), PEERS),
        ("1M x 20", linear(1_000_000, 20), DENSE),
        ("200k x 200", linear(200_000, 200), DENSE),
        ("20k x 1,000", linear(20_000, 1000), DENSE),
    ]
]
