"""Results as Markdown: the table of ratios, every contender's time, and what they ran on."""

import os
import platform
import shutil
from importlib.metadata import version
from pathlib import Path

from benchmarks.contenders import SCRIPTS, output_of
from benchmarks.harness import Clock, Result, Timing

LIBRARIES = [
    *("kaiki", "numpy", "scipy", "polars", "pandas", "statsmodels", "scikit-learn", "glum"),
    *("pyfixest", "polars-ds", "rustystats", "firthmodels", "dask", "dask-glm", "pyspark"),
]


def markdown(results: list[Result]) -> str:
    header = ["Job", "kaiki", "Fastest peer", "Its time", "Ratio", "Target", "Met"]
    rows = [header, ["---"] * len(header), *map(_row, results)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([table, "\n".join(map(details, results)), _machine()])


def details(result: Result) -> str:
    """One line with every contender's time, and what went wrong."""
    return f"- {result.job.name}: {'; '.join(map(_entry, result.kaiki + result.peers))}"


def _row(result: Result) -> list[str]:
    job = result.job
    own = None
    if result.kaiki and not any(timing.problem for timing in result.kaiki):
        own = max(result.kaiki, key=_seconds)
    peer = min((peer for peer in result.peers if not peer.problem), key=_seconds, default=None)
    ratio, verdict = "", "not run"
    if own and peer:
        speed = peer.best.seconds / own.best.seconds
        ratio, met = _times(speed), speed >= (job.target or 0)
        if job.memory_target:
            memory = peer.best.peak_bytes / own.best.peak_bytes
            ratio, met = f"{ratio}, memory {_times(memory)}", met and memory >= job.memory_target
        if job.memory_limit:
            met = met and own.best.peak_bytes <= job.memory_limit
        verdict = "" if job.target is None else "yes" if met else "**no**"
    elif result.kaiki and not own:
        verdict = "**wrong or failed**"
    target = _times(job.target) if job.target else "none"
    if job.memory_target:
        target += f", memory {_times(job.memory_target)}"
    if job.memory_limit:
        target += f", under {job.memory_limit / 1e6:,.0f} MB"
    rival = [peer.name, _cost(peer.best)] if peer else ["", ""]
    return [job.name, _cost(own.best) if own else "", *rival, ratio, target, verdict]


def _seconds(timing: Timing) -> float:
    return timing.best.seconds


def _entry(timing: Timing) -> str:
    parts = [
        timing.name,
        timing.best and _cost(timing.best),
        timing.problem and f"({timing.problem})",
    ]
    return " ".join(filter(None, parts))


def _cost(clock: Clock) -> str:
    seconds = clock.seconds
    time = f"{_rounded(seconds * 1000)} ms" if seconds < 1 else f"{_rounded(seconds)} s"
    return f"{time}, {clock.peak_bytes / 1e6:,.0f} MB" if clock.peak_bytes else time


def _times(ratio: float) -> str:
    return f"{_rounded(ratio)}×"


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in LIBRARIES]
    if shutil.which("Rscript"):
        versions.append(output_of(["Rscript", SCRIPTS / "versions.R"]))
    return (
        f"{next(models, platform.machine())}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}. {', '.join(versions)}."
    )
