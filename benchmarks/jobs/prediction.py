"""Probabilities with their intervals, from a model that is already fitted."""

import numpy as np

import kaiki
from benchmarks.data import Synthetic
from benchmarks.harness import Answer, Clock, Job

FITTED_ROWS = 5000
CALLS = 200


def _answer(values, low) -> Answer:
    return {"mean": (np.mean(values), 1e-3), "mean lower limit": (np.mean(low), 1e-3)}


def _statsmodels(data: Synthetic):
    import statsmodels.api as sm

    return sm.GLM.from_formula(
        data.formula, data.pandas[:FITTED_ROWS], family=sm.families.Binomial()
    ).fit()


def kaiki_table(data: Synthetic, clock: Clock) -> Answer:
    model = kaiki.fit(data.formula, data.pandas[:FITTED_ROWS])
    with clock:
        table = model.predict(data.pandas)
    return _answer(table["prediction"], table["conf_low"])


def statsmodels_table(data: Synthetic, clock: Clock) -> Answer:
    model = _statsmodels(data)
    with clock:
        found = model.get_prediction(data.pandas)
        values, limits = found.predicted_mean, found.conf_int()
    return _answer(values, limits[:, 0])


def kaiki_loop(data: Synthetic, clock: Clock) -> Answer:
    model = kaiki.fit(data.formula, data.polars[:FITTED_ROWS])
    rows = data.polars[:CALLS].to_dicts()
    with clock:
        tables = [model.predict(row) for row in rows]
    return _answer(*([table[name][0] for table in tables] for name in ("prediction", "conf_low")))


def statsmodels_loop(data: Synthetic, clock: Clock) -> Answer:
    model = _statsmodels(data)
    rows = [data.pandas[at : at + 1] for at in range(CALLS)]
    with clock:
        found = [model.get_prediction(row) for row in rows]
        limits = [each.conf_int()[0, 0] for each in found]
    return _answer([each.predicted_mean[0] for each in found], limits)


JOBS = [
    Job(
        "predict 1M rows",
        Synthetic("logistic", 1_000_000, 10, factor_sizes=(8,)),
        {"kaiki": kaiki_table},
        {"statsmodels": statsmodels_table},
        target=2,
    ),
    Job(
        f"predict one row, {CALLS} times",
        Synthetic("logistic", FITTED_ROWS, 10, factor_sizes=(8,)),
        {"kaiki": kaiki_loop},
        {"statsmodels": statsmodels_loop},
        target=2,
    ),
]
