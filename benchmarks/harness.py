"""Times the contenders of a job side by side, and checks that they give the same answer."""

import gc
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from benchmarks.data import Data

BUDGET_SECONDS = 1.5  # Each contender repeats for this long, and its best run counts.
SLOW_SECONDS = 5.0  # Beside a run this long, a warm-up would change nothing.
TOLERANCE = 1e-3  # As a share of each figure's scale.

Answer = dict[str, tuple[float, float]]
"""Each figure's value, and the scale by which a difference in it is judged."""


@dataclass
class Clock:
    """Times the block it encloses. A contender that runs elsewhere fills in the fields instead."""

    seconds: float = 0.0
    peak_bytes: int | None = None

    def __enter__(self) -> None:
        self._start = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._start


Contender = Callable[[Data, Clock], Answer]
"""Prepares its input, does the job inside `with clock:`, and returns what it found."""

Entry = Contender | tuple[Contender, ...]
"""Of several ways to run a peer, the first that agrees is timed."""


@dataclass(frozen=True)
class Job:
    """One row of the table. The first peer is the reference that all answers are held to."""

    name: str
    data: Data
    kaiki: dict[str, Contender]  # The slowest counts.
    peers: dict[str, Entry]  # The fastest that agrees counts.
    target: float | None  # The least ratio of that peer's time to kaiki's.
    memory_target: float | None = None  # The same for peak memory.
    memory_limit: float | None = None  # The most bytes that kaiki may take.


@dataclass(frozen=True)
class Timing:
    """How one contender did. One that failed or could not run has only a `problem`."""

    name: str
    best: Clock | None = None
    answer: Answer | None = None
    problem: str = ""


@dataclass(frozen=True)
class Result:
    job: Job
    kaiki: list[Timing]
    peers: list[Timing]


class NotInstalledError(Exception):
    """A peer is absent; the message says what to install."""


def estimates(names: Iterable[str], values: Iterable[float], errors: Iterable[float]) -> Answer:
    """Estimates and standard errors, both judged against the standard error."""
    answer = {}
    for name, value, error in zip(names, values, errors, strict=True):
        answer[name] = (value, error)
        answer[f"standard error of {name}"] = (error, error)
    return answer


def run(job: Job, only: str) -> Result:
    """Time the contenders whose name contains `only`."""
    data = replace(job.data)  # A copy, so that the frames it caches are freed after the job.
    peers, reference = [], None
    for name, peer in job.peers.items():
        if only in name:
            peers.append(_measure(name, peer, data, reference, whole=False))
            reference = reference or peers[-1].answer
    kaiki = [
        _measure(name, contender, data, reference, whole=True)
        for name, contender in job.kaiki.items()
        if only in name
    ]
    return Result(job, kaiki, peers)


def _measure(
    name: str, entry: Entry, data: Data, reference: Answer | None, *, whole: bool
) -> Timing:
    """The best of the runs that fit in the budget; the first of them is the warm-up."""
    gc.collect()
    _wait_for_idle_threads()
    try:
        for contender in entry if isinstance(entry, tuple) else [entry]:
            clocks = [Clock()]
            answer = contender(data, clocks[0])
            problem = _disagreement(answer, reference, whole=whole) if reference else ""
            if not problem:
                break
        deadline = time.perf_counter() + BUDGET_SECONDS
        while clocks[0].seconds < SLOW_SECONDS and time.perf_counter() < deadline:
            clocks.append(Clock())
            contender(data, clocks[-1])
    except NotInstalledError as advice:
        return Timing(name, problem=f"not run: {advice}")
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        cause = " ".join(str(error).split())[:300]
        return Timing(name, problem=f"failed: {type(error).__name__}: {cause}")
    return Timing(name, min(clocks, key=lambda clock: clock.seconds), answer, problem)


def _wait_for_idle_threads() -> None:
    """BLAS and OpenMP workers spin for a while after their work, and would slow the next one."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.05)
        if time.process_time() - before < 0.002:
            return
    raise RuntimeError("A library's threads are still busy, so nothing can be timed fairly.")


def _disagreement(answer: Answer, reference: Answer, *, whole: bool) -> str:
    """A peer may give fewer figures, as when it absorbs the factors; kaiki gives the `whole`."""
    for figure in (reference | answer) if whole else answer:
        if figure not in answer or figure not in reference:
            return f"disagrees on whether there is a {figure}"
        (value, _), (expected, scale) = answer[figure], reference[figure]
        if value is None or not abs(value - expected) <= TOLERANCE * scale:
            return f"disagrees: {figure} is {value}, not {expected}"
    return ""
