"""Fits to data of other sizes and shapes than those that the engine was built on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

import kaiki
from benchmarks import peers
from benchmarks.contenders import from_both_frames, kaiki_fit
from benchmarks.data import Synthetic
from benchmarks.harness import Answer, Clock, Contender, Entry, Job, estimates
from benchmarks.jobs.fitting import FACTOR_PEERS, PEERS, linear, logistic

# The others take minutes on these jobs, and were several times slower on the smaller ones.
DENSE = {name: PEERS[name] for name in ("scikit-learn", "glum", "polars-ds")}
SPARSE = {name: FACTOR_PEERS[name] for name in ("scikit-learn", "glum", "pyfixest absorbing")}
EXACT = {"statsmodels": PEERS["statsmodels"]}  # where the others stop too early to be the reference
TARGET = 2
ROWS = 2_000_000


def after(
    prepare: Callable[[Synthetic, Clock], None], entries: dict[str, Entry]
) -> dict[str, Entry]:
    """Peers that first have to put the data into their own form, which counts."""

    def both(peer: Contender, data: Synthetic, clock: Clock) -> Answer:
        before = Clock()
        prepare(data, before)
        answer = peer(data, clock)
        clock.seconds += before.seconds
        return answer

    return {name: tuple(partial(both, way) for way in ways) for name, ways in entries.items()}


@dataclass
class Untidy(Synthetic):
    """The same rows in other forms."""

    @cached_property
    def text(self) -> pl.DataFrame:
        return self.polars.cast(dict.fromkeys(self.levels, pl.String))

    @cached_property
    def gaps(self) -> pl.DataFrame:
        """Every twentieth row is followed by a copy with a missing cell."""
        rows = self.polars.with_row_index()
        copies = rows.gather_every(20).with_columns(x2=None)
        return pl.concat([rows, copies]).sort("index").drop("index")

    @cached_property
    def crossed(self) -> pl.DataFrame:
        """The levels of f1 as the cells of a and b."""
        codes = pl.col("f1").to_physical()
        parts = {"a": codes // 20, "b": codes % 20}
        labels = {name: part.cast(pl.String).cast(pl.Categorical) for name, part in parts.items()}
        return self.polars.with_columns(**labels)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.random.default_rng(2).integers(1, 50, self.rows).astype(float)

    @cached_property
    def workbook(self):
        self.polars.write_excel(self.folder / "data.xlsx")
        return self.folder / "data.xlsx"


def from_form(form: str, data: Untidy, clock: Clock) -> Answer:
    return kaiki_fit(data, clock, getattr(data, form))


def from_arrow(data: Untidy, clock: Clock) -> Answer:
    return kaiki_fit(data, clock, data.polars.to_arrow())


def with_counts(data: Untidy, clock: Clock) -> Answer:
    return kaiki_fit(data, clock, data.polars.with_columns(n=data.counts), counts="n")


def with_interaction(data: Untidy, clock: Clock) -> Answer:
    frame = data.crossed
    with clock:
        table = kaiki.fit(f"y ~ {' + '.join(data.numeric)} + a*b", frame).coefficients()
    slopes = table.filter(pl.col("name").is_in(data.numeric))
    return estimates(slopes["name"], slopes["estimate"], slopes["std_error"])


def slopes_only(peer: Contender, data: Untidy, clock: Clock) -> Answer:
    """A peer gets the cells ready-made as one factor, whose coefficients mean something else."""
    return {name: figure for name, figure in peer(data, clock).items() if "x" in name}


def counted(tol: float, data: Untidy, clock: Clock) -> Answer:
    return peers.scikit_learn(data, clock, data.counts, tol=tol)


def encode(data: Untidy, clock: Clock) -> None:
    frame = data.text
    with clock:
        frame.cast(dict.fromkeys(data.levels, pl.Categorical))


def drop_missing(data: Untidy, clock: Clock) -> None:
    frame = data.gaps
    with clock:
        frame.drop_nulls()


def read_workbook(data: Untidy, clock: Clock) -> None:
    path = data.workbook
    with clock:
        pl.read_excel(path)


def fit(shape: str, data: Synthetic, rivals: dict[str, Entry]) -> Job:
    return Job(f"shape: {data.family}, {shape}", data, from_both_frames(kaiki_fit), rivals, TARGET)


def untidy(shape: str, data: Untidy, own: Contender, rivals: dict[str, Entry]) -> Job:
    return Job(f"shape: {data.family}, {shape}", data, {"kaiki": own}, rivals, TARGET)


JOBS = [
    *(
        job
        for family in (linear, logistic)
        for job in (
            fit("200 x 5, any peer", family(200, 5), PEERS),
            fit("20k x 12", family(20_000, 12), PEERS),
            fit("2M x 12", family(ROWS, 12), DENSE),
            fit("20k x 1,000", family(20_000, 1000), DENSE),
            fit("2,000 levels, 200k", family(200_000, 5, factor_sizes=(2000,)), SPARSE),
        )
    ),
    fit("0.1% events, 2M x 12", logistic(ROWS, 12, event_share=0.001), EXACT | DENSE),
    untidy(
        "10 x 20 interaction, 2M",
        Untidy("linear", ROWS, 5, factor_sizes=(200,)),
        with_interaction,
        {name: tuple(partial(slopes_only, way) for way in ways) for name, ways in SPARSE.items()},
    ),
    untidy(
        "text columns, 2M",
        Untidy("logistic", ROWS, 5, factor_sizes=(3, 8, 47)),
        partial(from_form, "text"),
        after(encode, SPARSE),
    ),
    untidy(
        "counts, 2M x 12",
        Untidy("logistic", ROWS, 12),
        with_counts,
        {"scikit-learn": tuple(partial(counted, tol) for tol in (1e-6, 1e-8))},
    ),
    untidy(
        "missing cells, 2M x 12",
        Untidy("linear", ROWS, 12),
        partial(from_form, "gaps"),
        after(drop_missing, DENSE),
    ),
    untidy("Arrow table, 2M x 12", Untidy("linear", ROWS, 12), from_arrow, DENSE),
    untidy(
        "workbook, 100k x 10",
        Untidy("linear", 100_000, 10),
        partial(from_form, "workbook"),
        after(read_workbook, DENSE),
    ),
]
