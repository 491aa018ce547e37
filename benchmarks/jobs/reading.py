"""Reading a clean file, which should pay nothing for the care that untidy ones need."""

import numpy as np
import polars as pl

import kaiki.data
from benchmarks.data import Data, Synthetic
from benchmarks.harness import Answer, Clock, Job
from kaiki.blocks import LocalStore


def kaiki_reader(data: Data, clock: Clock) -> Answer:
    path, names = data.csv, data.polars.columns
    with clock:
        source = kaiki.data.open_source(path, names)
        pieces = source.read_pieces(dict.fromkeys(source.names, kaiki.data.Role.ANY), LocalStore())
    sums = pieces.tables.total(lambda table: tuple(np.sum(table.columns[n].values) for n in names))
    return {name: (total, 1) for name, total in zip(names, sums, strict=True)}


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
