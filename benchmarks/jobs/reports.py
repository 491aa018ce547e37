"""A report, with its analysis, against the analysis alone."""

import kaiki
from benchmarks.contenders import from_both_frames
from benchmarks.data import Data, Synthetic
from benchmarks.harness import Answer, Clock, Job, estimates

MOST_BYTES = 3_000_000
FORMATS = {"HTML": ".html", "Word": ".docx", "Excel": ".xlsx"}


def report(data: Data, clock: Clock, frame, ending: str) -> Answer:
    path = data.folder / f"report{ending}"
    with clock:
        model = kaiki.fit(data.formula, frame)
        model.report(path)
    if (size := path.stat().st_size) > MOST_BYTES:
        raise ValueError(f"the report has {size:,} bytes")
    return _answer(model)


def analysis(data: Data, clock: Clock) -> Answer:
    """Every figure that `--format json` prints."""
    frame = data.polars
    with clock:
        model = kaiki.fit(data.formula, frame)
        model.to_dict()
    return _answer(model)


def _answer(model: kaiki.Model) -> Answer:
    table = model.coefficients()
    return estimates(table["name"], table["estimate"], table["std_error"])


JOBS = [
    Job(
        f"{name} report, {family}, 1M x 20",
        Synthetic(family, 1_000_000, 20),
        from_both_frames(report, ending=ending),
        {"the analysis alone": analysis},
        target=1 / 2,
    )
    for name, ending in FORMATS.items()
    for family in ("linear", "logistic")
]
