"""The charts of a model, by kind."""

from collections.abc import Callable, Iterable

from kaiki.analysis.analysis import Analysis
from kaiki.document import Chart
from kaiki.errors import KaikiError
from kaiki.report.charts import results, rows
from kaiki.text import Text

_OF_ROWS: dict[str, Callable[[rows.Plotted], Chart | None]] = {
    "scatter": rows.scatter,
    "probability": rows.probability_curve,
    "residuals": rows.residuals,
    "qq": rows.normal_quantiles,
    "influence": rows.influence,
}
_OF_RESULTS: dict[str, Callable[[Analysis], Chart | None]] = {
    "forest": results.forest,
    "roc": results.roc,
    "calibration": results.calibration,
    "selection": results.selection_path,
    "t": results.rejection_region,
}
KINDS = (*_OF_ROWS, *_OF_RESULTS)


def charts(analysis: Analysis, kinds: Iterable[str]) -> dict[str, Chart]:
    """Those of the `kinds` that this model has, from at most one pass over the rows."""
    plotted = rows.Plotted(analysis)
    made = {
        kind: _OF_ROWS[kind](plotted) if kind in _OF_ROWS else _OF_RESULTS[kind](analysis)
        for kind in kinds
    }
    return {kind: each for kind, each in made.items() if each}


def chart(analysis: Analysis, kind: str) -> Chart:
    if kind in KINDS and (found := charts(analysis, [kind])):
        return found[kind]
    message = Text(
        "This model has no chart “{kind}”. Choose one of: {kinds}.",
        kind=kind,
        kinds=list(charts(analysis, KINDS)),
    )
    raise KaikiError("bad_option", message)
