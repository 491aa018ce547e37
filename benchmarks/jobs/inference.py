"""Tests, intervals, Firth, clusters and separation. The fit is timed too, on both sides."""

from functools import partial

import polars as pl

import kaiki
from benchmarks import peers
from benchmarks.contenders import from_both_frames, in_r, kaiki_fit
from benchmarks.data import Data, Synthetic
from benchmarks.harness import Answer, Clock, Job


def term_tests(data: Data, clock: Clock, frame) -> Answer:
    with clock:
        table = kaiki.fit(data.formula, frame).term_tests()
    return {name: (value, 1) for name, value in zip(table["name"], table["statistic"], strict=True)}


def profile_intervals(data: Data, clock: Clock, frame) -> Answer:
    with clock:
        table = kaiki.fit(data.formula, frame, ci="profile").coefficients()
    return {
        f"{limit} of {name}": (value, error)
        for limit in ("conf_low", "conf_high")
        for name, value, error in zip(table["name"], table[limit], table["std_error"], strict=True)
    }


def without_the_rare_level(data: Synthetic, clock: Clock) -> Answer:
    """An ordinary fit, whose estimates are the limits that the separated fit must reach."""
    frame = data.polars.filter(pl.col("f1") != "rare").cast({"f1": pl.Enum(data.levels["f1"])})
    return kaiki_fit(data, clock, frame.rechunk())


MEDIUM = Synthetic("logistic", 50_000, 30)
FIRTH = {
    "R brglm2": in_r("firth", "brglm2"),
    "firthmodels on NumPy": peers.tightening(peers.firthmodels, backend="numpy"),
    "firthmodels on Numba": peers.tightening(peers.firthmodels, backend="numba"),
}

JOBS = [
    Job(
        "term tests, 50k x 30",
        MEDIUM,
        from_both_frames(term_tests),
        {"R car::Anova": in_r("term_tests", "car")},
        target=50,
    ),
    Job(
        "profile intervals, 50k x 30",
        MEDIUM,
        from_both_frames(profile_intervals),
        {"R confint": in_r("profile_intervals", "MASS")},
        target=100,
    ),
    Job(
        "Firth, 50k x 30",
        MEDIUM,
        from_both_frames(kaiki_fit, firth=True, ci="wald"),
        FIRTH,
        target=2,
    ),
    *(
        Job(
            f"clustered errors, {family}, 1M x 20",
            Synthetic(family, 1_000_000, 20, clusters=1000),
            from_both_frames(kaiki_fit, cluster="g"),
            {"pyfixest": partial(peers.pyfixest, tol=1e-6)},
            target=3,
        )
        for family in ("linear", "logistic")
    ),
    Job(
        "separated rare level, 1M x 20",
        Synthetic("logistic", 1_000_000, 20, factor_sizes=(5,), separated_rows=20),
        from_both_frames(kaiki_fit),
        {"the ordinary fit": without_the_rare_level},
        target=1 / 3,
    ),
]
