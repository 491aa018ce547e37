"""Data larger than memory, and data on a cluster. The first job needs 25 GB of temporary disk."""

import json
import logging
import os
import shutil
import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from benchmarks.contenders import SCRIPTS, kaiki_fit, output_of, time_process
from benchmarks.data import Synthetic
from benchmarks.harness import Answer, Clock, Job, NotInstalledError

FILE_ROWS = 1_000_000
CHUNK_ROWS = 250_000


@dataclass
class Parts(Synthetic):
    """A folder of Parquet files, each drawn with a seed of its own."""

    @cached_property
    def parts(self) -> Path:
        for number in range(self.rows // FILE_ROWS):
            frame = replace(self, rows=FILE_ROWS, seed=number).polars
            frame.write_parquet(self.folder / f"{number:02}.parquet", row_group_size=CHUNK_ROWS)
        os.sync()  # or the first run would wait for this writing
        return self.folder


def within_a_gigabyte(share: float, data: Parts, clock: Clock) -> Answer:
    """The whole default analysis of the first files. Two samples agree only to their errors."""
    files = data.parts / ("*.parquet" if share == 1 else "0[0-4].parquet")
    result = data.folder / "result.json"
    command = [Path(sys.executable).with_name("kaiki"), "fit", files, data.formula]
    time_process([*command, "--memory", "1GB", "-o", result], clock)
    rows = json.loads(result.read_text())["coefficients"]
    return {row["name"]: (row["estimate"], 5000 * row["std_error"]) for row in rows}


@cache
def local_cluster():
    from distributed import Client

    return Client(
        n_workers=os.cpu_count(),
        threads_per_worker=1,
        dashboard_address=None,
        silence_logs=logging.ERROR,
    )


def _held(collection):
    from distributed import wait

    held = local_cluster().persist(collection)
    wait(held)
    return held


def _frame(data: Parts):
    import dask.dataframe as dd

    return _held(dd.read_parquet(data.parts, split_row_groups=True))


def _estimates(data: Synthetic, values) -> Answer:
    """These peers give no standard errors. All are near this one."""
    error = 2 / np.sqrt(data.rows)
    return {
        name: (value, error) for name, value in zip(data.coefficient_names, values, strict=True)
    }


def kaiki_on_dask(data: Parts, clock: Clock) -> Answer:
    frame = _frame(data)
    found = kaiki_fit(data, clock, frame, client=local_cluster())
    return _estimates(data, [found[name][0] for name in data.coefficient_names])


def dask_glm(solver: str, tol: float, data: Parts, clock: Clock, ready: bool = False) -> Answer:
    from dask_glm import algorithms

    frame, lengths = _frame(data), [CHUNK_ROWS] * (data.rows // CHUNK_ROWS)
    converting = Clock()
    with converting:
        parts = frame.assign(one=1.0)[["one", *data.terms]], frame["y"]
        x, y = (_held(part.to_dask_array(lengths=lengths)) for part in parts)
    with clock:
        values = getattr(algorithms, solver)(x, y, tol=tol, max_iter=200)
    clock.seconds += 0 if ready else converting.seconds
    return _estimates(data, values)


def spark(solver: str, data: Parts, clock: Clock) -> Answer:
    if not shutil.which("java"):
        raise NotInstalledError("install Java 17 or later")
    reply = output_of([sys.executable, SCRIPTS / "spark.py", data.parts, solver, *data.terms])
    clock.seconds, values = json.loads(reply.splitlines()[-1])
    return _estimates(data, values)


ON_CLUSTER = Parts("logistic", 10_000_000, 20)
TOLERANCES = (1e-2, 1e-4, 1e-6)

JOBS = [
    Job(
        "larger than memory, 50M x 20 in 1 GB",
        Parts("logistic", 50_000_000, 20),
        {"kaiki fit": partial(within_a_gigabyte, 1)},
        {"the same on 5M rows": partial(within_a_gigabyte, 0.1)},
        target=1 / 12,
        memory_limit=1.5e9,
    ),
    Job(
        "cluster, logistic, 10M x 20",
        ON_CLUSTER,
        {"kaiki": kaiki_on_dask},
        {
            "dask-glm Newton": partial(dask_glm, "newton", 1e-3),
            "dask-glm L-BFGS": tuple(partial(dask_glm, "lbfgs", tol) for tol in TOLERANCES),
        },
        target=5,
    ),
    Job(
        "cluster, logistic, 10M x 20, against dask-glm given ready arrays",
        ON_CLUSTER,
        {"kaiki": kaiki_on_dask},
        {"dask-glm Newton": partial(dask_glm, "newton", 1e-3, ready=True)},
        target=None,
    ),
    Job(
        "cluster, logistic, 10M x 20, against Spark",
        ON_CLUSTER,
        {"kaiki": kaiki_on_dask},
        {f"Spark MLlib {solver}": partial(spark, solver) for solver in ("IRLS", "L-BFGS")},
        target=None,
    ),
]
