"""The jobs' data: seeded synthetic tables and the birthwt example, as frames and as files."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

SIZES = {"200": 200, "20k": 20_000, "2M": 2_000_000}
COUNTS = ("poisson", "negative-binomial")


class Data:
    """A table and the model to fit to it. Each form is made once, outside any timing."""

    family: str
    outcome: str
    terms: list[str]
    polars: pl.DataFrame

    @cached_property
    def formula(self) -> str:
        return f"{self.outcome} ~ {' + '.join(self.terms)}"

    @cached_property
    def pandas(self) -> pd.DataFrame:
        return self.polars.to_pandas()

    @cached_property
    def folder(self) -> Path:
        self._folder = TemporaryDirectory(prefix="kaiki-bench-")
        return Path(self._folder.name)

    @cached_property
    def csv(self) -> Path:
        path = self.folder / "data.csv"
        self.polars.write_csv(path, float_precision=6)
        return path


@dataclass
class Birthwt(Data):
    family = "logistic"
    outcome = "low"
    csv = Path(__file__).parents[1] / "examples" / "birthwt.csv"

    @cached_property
    def terms(self) -> list[str]:
        return ["age", "lwt", "race", "smoke", "ptl", "ht", "ui", "ftv"]

    @cached_property
    def polars(self) -> pl.DataFrame:
        return pl.read_csv(self.csv)


@dataclass
class Synthetic(Data):
    """Normal predictors x1, x2, ..., of which every second is noise, and factors f1, f2, ..."""

    family: str
    rows: int
    columns: int
    _: KW_ONLY
    factor_sizes: tuple[int, ...] = ()
    correlation: float = 0.0  # Between every two numeric predictors.
    event_share: float = 0.4
    sorted_by_outcome: bool = False
    clusters: int = 0  # Adds a column g, whose groups share a random effect.
    separated_rows: int = 0  # So many rows without an event get a level of f1, "rare", alone.
    seed: int = 1

    outcome = "y"

    @cached_property
    def numeric(self) -> list[str]:
        return [f"x{number + 1}" for number in range(self.columns)]

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        return {
            f"f{number + 1}": [f"L{level:04}" for level in range(size)]
            for number, size in enumerate(self.factor_sizes)
        }

    @cached_property
    def terms(self) -> list[str]:
        return [*self.numeric, *self.levels]

    @cached_property
    def coefficient_names(self) -> list[str]:
        dummies = [f"{name}[{level}]" for name, of in self.levels.items() for level in of[1:]]
        return ["(Intercept)", *self.numeric, *dummies]

    @cached_property
    def polars(self) -> pl.DataFrame:
        random = np.random.default_rng(self.seed)
        x = np.sqrt(1 - self.correlation) * random.standard_normal((self.columns, self.rows))
        x += np.sqrt(self.correlation) * random.standard_normal(self.rows)
        slopes = np.linspace(1, 3, self.columns) * np.resize([1, 0, -1, 0], self.columns)
        signal = slopes @ x / np.linalg.norm(slopes)
        columns = dict(zip(self.numeric, x, strict=True))
        for name, levels in self.levels.items():
            codes = random.integers(len(levels), size=self.rows)
            signal += random.normal(scale=0.3, size=len(levels))[codes]
            columns[name] = pl.Series(levels, dtype=pl.Enum(levels)).gather(codes)
        if self.clusters:
            columns["g"] = random.integers(self.clusters, size=self.rows)
            signal += random.normal(scale=0.3, size=self.clusters)[columns["g"]]
        if self.family == "linear":
            y = signal + random.standard_normal(self.rows)
        elif self.family in COUNTS:
            spread = 1 if self.family == "poisson" else random.gamma(2, 1 / 2, self.rows)
            y = random.poisson(np.exp(0.5 + signal / 2) * spread).astype(float)
        else:
            latent = signal + random.logistic(size=self.rows)
            y = (latent > np.quantile(latent, 1 - self.event_share)).astype(float)
        frame = pl.DataFrame({"y": y, **columns})
        if self.separated_rows:
            rare = random.choice(np.flatnonzero(y == 0), self.separated_rows, replace=False)
            labels = frame["f1"].cast(pl.String).scatter(np.sort(rare), "rare")
            frame = frame.with_columns(labels.cast(pl.Enum([*self.levels["f1"], "rare"])))
        return frame.sort("y") if self.sorted_by_outcome else frame
