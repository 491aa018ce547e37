"""Ten times the rows should cost at most about ten times the time and memory."""

import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from benchmarks.contenders import time_process
from benchmarks.data import Synthetic
from benchmarks.harness import Answer, Clock, Job

ROWS = 5_000_000
COMMANDS = {
    "linear fit": ("linear", "fit"),
    "logistic fit": ("logistic", "fit"),
    "logistic select": ("logistic", "select"),
}


@cache
def _tenth(family: str) -> Synthetic:
    return replace(_data(family), rows=ROWS // 10)


def _data(family: str) -> Synthetic:
    return Synthetic(family, ROWS, 8, factor_sizes=(47,))


def command(name: str, whole: bool, data: Synthetic, clock: Clock) -> Answer:
    data = data if whole else _tenth(data.family)
    time_process([Path(sys.executable).with_name("kaiki"), name, data.csv, data.formula], clock)
    return {}


JOBS = [
    Job(
        f"scaling: {title}, CSV of 5M x 9",
        _data(family),
        {"kaiki": partial(command, name, True)},
        {"the same on 500k rows": partial(command, name, False)},
        target=0.1,
        memory_target=0.1,
    )
    for title, (family, name) in COMMANDS.items()
]
