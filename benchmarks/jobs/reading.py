"""Reading a file, which should pay little for the care that untidy ones need."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

import kaiki.data
from benchmarks.data import Synthetic
from benchmarks.harness import Answer, Clock, Job
from kaiki.blocks import LocalStore


@dataclass(kw_only=True)
class Saved(Synthetic):
    """The table as a file of some shape."""

    separator: str = ","
    decimal_comma: bool = False
    blank_share: float = 0.0
    is_workbook: bool = False

    @cached_property
    def dialect(self) -> dict[str, object]:
        return {"separator": self.separator, "decimal_comma": self.decimal_comma}

    @cached_property
    def path(self) -> Path:
        random = np.random.default_rng(self.seed)
        frame = self.polars.with_columns(
            pl.when(pl.Series(random.random(self.rows) >= self.blank_share)).then(name).alias(name)
            for name in self.numeric
        )
        if self.is_workbook:
            frame.write_excel(path := self.folder / "data.xlsx")
        else:
            frame.write_csv(path := self.folder / "data.csv", float_precision=6, **self.dialect)
        return path


def kaiki_reader(data: Saved, clock: Clock) -> Answer:
    path, names = data.path, data.polars.columns
    with clock:
        source = kaiki.data.open_source(path, names)
        pieces = source.read_pieces(dict.fromkeys(source.names, kaiki.data.Role.ANY), LocalStore())
    sums = pieces.tables.total(
        lambda table: tuple(np.nansum(table.columns[name].values) for name in data.numeric)
    )
    return {name: (total, 1) for name, total in zip(data.numeric, sums, strict=True)}


def polars_reader(data: Saved, clock: Clock) -> Answer:
    path = data.path
    with clock:
        frame = pl.read_excel(path) if data.is_workbook else pl.read_csv(path, **data.dialect)
    return {name: (frame[name].sum(), 1) for name in data.numeric}


def reading(what: str, rows: int = 1_000_000, columns: int = 20, **shape: object) -> Job:
    data = Saved("linear", rows, columns, **shape)
    peer = "polars read_excel" if data.is_workbook else "polars read_csv"
    return Job(f"read {what}", data, {"kaiki": kaiki_reader}, {peer: polars_reader}, target=1 / 1.5)


JOBS = [
    reading("a clean CSV of 200 MB"),
    reading("a CSV with blank cells", blank_share=0.02),
    reading("a CSV with five text columns", columns=15, factor_sizes=(2, 5, 10, 50, 200)),
    reading("a CSV with decimal commas", separator=";", decimal_comma=True),
    reading("space-separated text", separator=" "),
    reading("a workbook of 100k x 10", 100_000, 10, is_workbook=True),
]
