"""Ways to enter a job that several groups share: kaiki on a frame, R, and a whole process."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import kaiki
from benchmarks.data import Data
from benchmarks.harness import Answer, Clock, Contender, NotInstalledError, estimates

SCRIPTS = Path(__file__).parent / "scripts"


def from_both_frames(contender: Callable[..., Answer], **options: object) -> dict[str, Contender]:
    """Enter `contender(data, clock, frame, **options)` once for pandas and once for polars."""

    def enter(library: str, data: Data, clock: Clock) -> Answer:
        return contender(data, clock, getattr(data, library), **options)

    return {f"kaiki from {library}": partial(enter, library) for library in ("pandas", "polars")}


def kaiki_fit(data: Data, clock: Clock, frame, **options: object) -> Answer:
    """From a frame to estimates and standard errors; the answer holds those that exist."""
    with clock:
        model = kaiki.fit(data.formula, frame, **options)  # freed after the clock, as a peer's is
        table = model.coefficients()
    rows = zip(table["name"], table["estimate"], table["std_error"], strict=True)
    finite = [row for row in rows if row[2] is not None and row[2] > 0]
    return estimates(*zip(*finite, strict=True))


def in_r(job: str, *packages: str) -> Contender:
    """A function of scripts/jobs.R, which times itself: start-up and reading do not count."""

    def contender(data: Data, clock: Clock) -> Answer:
        require_r("data.table", "jsonlite", *packages)
        command = ["Rscript", SCRIPTS / "jobs.R", data.csv, data.formula, data.family, job]
        reply = json.loads(output_of(command))
        clock.seconds = reply["seconds"]
        return reply["answer"]

    return contender


def require_r(*packages: str) -> None:
    debian = " ".join(f"r-cran-{package.lower()}" for package in packages)
    advice = f"install R with {', '.join(packages)} (on Debian: apt install {debian})"
    if not shutil.which("Rscript"):
        raise NotInstalledError(advice)
    check = ["Rscript", "-e", "for (name in commandArgs(TRUE)) find.package(name)", *packages]
    if subprocess.run(check, capture_output=True).returncode:
        raise NotInstalledError(advice)


def time_process(command: list[str | Path], clock: Clock) -> None:
    """Time a command from start to exit, with its peak memory."""
    reply = output_of([sys.executable, SCRIPTS / "measure.py", *command])
    clock.seconds, clock.peak_bytes = json.loads(reply)


def output_of(command: list[str | Path]) -> str:
    # Without cached bytecode every start would compile the source again, as no user's does.
    # The other setting is left behind by this process's own polars.
    unwanted = {"PYTHONDONTWRITEBYTECODE", "_RJEM_MALLOC_CONF"}
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    if process.returncode:
        raise RuntimeError(process.stderr[-250:])
    return process.stdout
