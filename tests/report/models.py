"""A model of every kind, on synthetic data."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

import kaiki

NB = "negative-binomial"


@cache
def data(n=120):
    random = np.random.default_rng(1)
    x, z, noise = random.normal(size=(3, n))
    g = np.resize(["a", "b", "c"], n)
    chance = 1 / (1 + np.exp(-(x + 0.8 * (g == "b") - 0.3)))
    trials, event = random.integers(3, 12, n), random.binomial(1, chance)
    events = random.binomial(trials, chance)
    columns = {
        "y": 10 + 2 * x - z + 1.5 * (g == "c") + noise,
        "event": event,
        "events": events,
        "share": events / trials,
        "trials": trials,
        "x": x,
        "z": z,
        "g": g,
        "sex": random.choice(["female", "male"], n),
        "smoker": random.integers(0, 2, n),
        "dose": random.uniform(1, 50, n).round(1),
        "grade": random.integers(1, 4, n),
        "day": [date(2020, 1, 1) + timedelta(int(days)) for days in random.integers(0, 900, n)],
        "time": 1.7e9 + 60.0 * np.arange(n),
        "count": random.integers(1, 4, n),
        "weight": random.uniform(0.5, 2, n),
        "clinic": np.arange(n) % 12,
        "town": [f"t{row % 30}" for row in range(n)],
        "twice": 2 * x,
        "exact": 3 + 2 * x,
        "rare": np.where((np.arange(n) % 8 == 0) & (event == 0), "rare", "common"),
        "visits": (visits := random.poisson(np.exp(1 + x / 2) * random.gamma(2, 0.5, n))),
        "seldom": visits * (g != "c"),
    }
    return pl.DataFrame(columns)


# The formula, the options and the number of rows.
FITS = {
    "simple": ("y ~ x", {}, 12),
    "simple, two groups": ("y ~ sex", {}, 120),
    "simple, weights": ("y ~ x", {"weights": "weight"}, 12),
    "simple, counts": ("y ~ x", {"counts": "count"}, 12),
    "simple, robust": ("y ~ x", {"se": "hc1"}, 120),
    "simple, timestamps": ("y ~ time", {}, 120),
    "simple, dates": ("y ~ day", {}, 120),
    "curve": ("y ~ x + I(x^2)", {}, 120),
    "multiple": ("y ~ x + z + g + smoker", {"crude": True, "margins": True}, 120),
    "multiple, weights and counts": ("y ~ x + z", {"weights": "weight", "counts": "count"}, 12),
    "interactions": ("y ~ x * g + log(dose) + g:sex", {}, 120),
    "no intercept": ("y ~ 0 + x", {}, 12),
    "cell means": ("y ~ 0 + g + x", {}, 120),
    "intercept only": ("y ~ 1", {}, 12),
    "hc3": ("y ~ x + g", {"se": "hc3", "alpha": 0.01}, 120),
    "clusters": ("y ~ x + g", {"cluster": "clinic"}, 120),
    "a level is a cluster": ("y ~ x + g", {"cluster": "g", "margins": True, "crude": True}, 120),
    "aliased": ("y ~ x + twice + z", {}, 120),
    "perfect": ("exact ~ x", {}, 12),
    "saturated": ("y ~ x + z", {}, 3),
    "wide": ("y ~ x + town + factor(grade) * dose", {}, 120),
    "logistic, simple": ("event ~ x", {}, 18),
    "logistic": ("event ~ x + g + smoker + dose", {"per": {"dose": 10}}, 120),
    "logistic, counts": ("event ~ x + z", {"counts": "count"}, 18),
    "logistic, no intercept": ("event ~ 0 + x", {}, 120),
    "logistic, intercept only": ("event ~ 1", {}, 120),
    "logistic, robust": ("event ~ x + g", {"se": "hc0"}, 120),
    "logistic, clusters": ("event ~ x + g", {"cluster": "clinic"}, 120),
    "profile": ("event ~ x * sex", {"ci": "profile"}, 120),
    "trials": ("events ~ x + g", {"trials": "trials"}, 18),
    "shares": ("share ~ x + g", {"family": "logistic"}, 18),
    "separated": ("event ~ x + rare", {}, 120),
    "Firth": ("event ~ x + rare", {"firth": True}, 120),
    "Firth, short": ("event ~ x", {"firth": True}, 18),
    "offset": ("y ~ x + offset(z)", {}, 12),
    "logistic, offset": ("event ~ x + offset(z / 2)", {}, 18),
    "Poisson, simple": ("visits ~ x", {"family": "poisson", "counts": "count"}, 18),
    "Poisson": (
        "visits ~ x + g + dose + offset(log(weight))",
        {"family": "poisson", "per": {"dose": 10}, "crude": True, "margins": True},
        120,
    ),
    "Poisson, separated": ("seldom ~ x + g", {"family": "poisson", "ci": "profile"}, 18),
    "Poisson, intercept only": ("visits ~ 1", {"family": "poisson"}, 18),
    "risk ratios": ("event ~ x + sex", {"family": "poisson"}, 18),
    "negative binomial": ("visits ~ x + g + offset(log(weight))", {"family": NB}, 120),
    "negative binomial, separated": ("seldom ~ x + g", {"family": NB, "se": "hc1"}, 120),
    "negative binomial at its limit": ("grade ~ x", {"family": NB}, 18),
}
SELECTIONS = {
    "best": ("y ~ x + z + g + dose", {"weights": "weight"}),
    "backward by BIC": ("event ~ x + z + g + dose", {"method": "backward", "criterion": "bic"}),
    "stepwise by p": ("y ~ x + z + g + dose", {"method": "stepwise", "criterion": "p"}),
    "forward, trials": ("events ~ x + z + g", {"method": "forward", "trials": "trials"}),
    "shares by p": ("share ~ x + z + g", {"family": "logistic"}),
    "an alias goes first": ("y ~ x + twice + dose", {"method": "backward"}),
    "validated": ("event ~ x + z", {"criterion": "p", "validate": True, "resamples": 5}),
    "counts by AIC": ("visits ~ x + z + g", {"family": NB, "validate": True, "resamples": 5}),
    "counts by p": ("visits ~ x + z + offset(z)", {"family": "poisson", "criterion": "p"}),
}
NAMES = [*FITS, *SELECTIONS]


@cache
def model(name):
    if name in SELECTIONS:
        formula, options = SELECTIONS[name]
        return kaiki.select(formula, data(), **options)
    formula, options, rows = FITS[name]
    return kaiki.fit(formula, data().head(rows), **options)
