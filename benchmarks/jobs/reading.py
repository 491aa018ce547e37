"""Reading a clean file, which should pay nothing for the care that untidy ones need."""

import numpy as np
import polars as pl

import kaiki.data
from benchmarks.data import Data, Synthetic
from benchmarks.harness import Answer, Clock, Job


def kaiki_reader(data: Data, clock: Clock) -> Answer:
    path, names = data.csv, data.polars.columns
    with clock:
        source = kaiki.data.open_source(path, names)
        table = source.read(dict.fromkeys(source.names, kaiki.data.Role.ANY))
    return {name: (np.sum(table.columns[name].values), 1) for name in names}


def polars_reader(data: Data, clock: Clock) -> Answer:
    path = data.csv
    with clock:
        frame = pl.read_csv(path)
    return {column.name: (column.sum(), 1) for column in frame}


JOBS = [
    Job(
        "read a clean CSV of 200 MB",
        Synthetic("linear", 1_000_000, 20),
        {"kaiki": kaiki_reader},
        {"polars read_csv": polars_reader},
        target=1 / 1.3,
    )
]
