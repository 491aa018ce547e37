"""Whole processes, from the command to the printed analysis of a CSV file."""

import json
import sys
from functools import cache, partial
from pathlib import Path

from benchmarks.contenders import SCRIPTS, output_of, require_r, time_process
from benchmarks.data import Birthwt, Data, Synthetic
from benchmarks.harness import Answer, Clock, Job, estimates


def kaiki_command(data: Data, clock: Clock) -> Answer:
    return _run(clock, Path(sys.executable).with_name("kaiki"), "fit", data.csv, data.formula)


def statsmodels_script(data: Data, clock: Clock) -> Answer:
    script = SCRIPTS / "summary.py"
    return _run(clock, sys.executable, script, data.csv, data.formula, data.family)


def bare_script(data: Data, clock: Clock) -> Answer:
    return _run(clock, sys.executable, SCRIPTS / "bare.py", data.csv)


def r_script(data: Data, clock: Clock, reader: str = "fread") -> Answer:
    require_r("data.table", "jsonlite")
    script = SCRIPTS / "summary.R"
    return _run(clock, "Rscript", script, data.csv, data.formula, data.family, reader)


def _run(clock: Clock, *command: str | Path) -> Answer:
    answer = _answer(command)
    time_process(list(command), clock)
    return answer


@cache
def _answer(command: tuple[str | Path, ...]) -> Answer:
    """Printed tables are rounded, so the warm-up asks for the figures as JSON."""
    rows = json.loads(output_of([*command, "--format", "json"]))["coefficients"]
    return estimates(*([row[key] for row in rows] for key in ("name", "estimate", "std_error")))


KAIKI = {"kaiki fit": kaiki_command}
STATSMODELS = {"statsmodels script": statsmodels_script}

JOBS = [
    Job("whole process, birthwt", Birthwt(), KAIKI, STATSMODELS, target=2.5),
    Job(
        "whole process, birthwt, against R's start-up",
        Birthwt(),
        KAIKI,
        {"R script": partial(r_script, reader="read.csv")},
        target=None,
    ),
    *(
        Job(
            f"whole process, {family}, CSV of {size} x {columns}",
            Synthetic(family, rows, columns),
            KAIKI,
            STATSMODELS | ({"R script with fread": r_script} if rows > 100_000 else {}),
            *targets,
        )
        for family, size, rows, columns, targets in [
            ("logistic", "1M", 1_000_000, 20, (2.5, 2)),
            ("linear", "1M", 1_000_000, 20, (2.5, 2)),
            ("logistic", "20k", 20_000, 12, (2,)),
            ("logistic", "2M", 2_000_000, 12, (2,)),
        ]
    ),
    Job(
        "floor: bare script, whole process, linear, CSV of 1M x 20",
        Synthetic("linear", 1_000_000, 20),
        {"polars and SciPy": bare_script},
        {"R script with fread": r_script},
        target=None,
    ),
]
