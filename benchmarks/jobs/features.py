"""Each feature on few, some and many rows. The fit is timed too, on both sides."""

from functools import partial

import kaiki
from benchmarks import peers
from benchmarks.contenders import from_both_frames, in_r, kaiki_fit
from benchmarks.data import SIZES, Synthetic
from benchmarks.harness import Answer, Clock, Job, estimates
from benchmarks.jobs.inference import FIRTH, profile_intervals, term_tests
from benchmarks.jobs.selection import select

COLUMNS = 6  # few, so that R finishes 2M rows in minutes


def margins(data: Synthetic, clock: Clock, frame) -> Answer:
    with clock:
        table = kaiki.fit(data.formula, frame).marginal_effects()
    return estimates(data.numeric, table["estimate"], table["std_error"])


def crude(data: Synthetic, clock: Clock, frame) -> Answer:
    with clock:
        table = kaiki.fit(data.formula, frame).crude()
    return estimates(data.numeric, table["estimate"], table["std_error"])


def fit_measures(data: Synthetic, clock: Clock, frame) -> Answer:
    with clock:
        model = kaiki.fit(data.formula, frame)
        summary, test = model.summary(), model.hosmer_lemeshow()
    return {"auc_low": (summary["auc_low"][0], 0.01), "statistic": (test.statistic, 100)}


def diagnostics(data: Synthetic, clock: Clock, frame) -> Answer:
    with clock:
        found = kaiki.fit(data.formula, frame).diagnostics()
    figures = {
        "vif": found.vif[0].gvif,
        "durbin_watson": found.durbin_watson,
        "breusch_pagan": found.breusch_pagan.statistic,
        "cooks_distance": found.influential[0].cooks_distance,
    }
    return {name: (value, value) for name, value in figures.items()}


def comparison(data: Synthetic, clock: Clock, frame) -> Answer:
    with clock:
        found = kaiki.compare("y ~ x1 + x3", data.formula, frame).to_dict()
    return {"statistic": (found["comparison"]["statistic"], 1)}


def validation(data: Synthetic, clock: Clock, frame) -> Answer:
    """The two sides draw different resamples, so only the apparent AUC is compared."""
    resamples = 200 if data.rows < 1_000_000 else 10
    with clock:
        table = kaiki.fit(
            data.formula, frame, validate=True, resamples=resamples, folds=0
        ).validation()
    return {"auc": (dict(zip(table["name"], table["apparent"], strict=True))["auc"], 1)}


def statsmodels_margins(data: Synthetic, clock: Clock) -> Answer:
    frame = data.pandas
    with clock:
        found = peers.statsmodels_model(data, frame).get_margeff()
        values, errors = found.margeff, found.margeff_se
    return estimates(data.numeric, values, errors)


def statsmodels_crude(data: Synthetic, clock: Clock) -> Answer:
    import statsmodels.api as sm

    frame = data.pandas
    with clock:
        y = frame["y"].to_numpy()
        fits = [
            sm.Logit(y, sm.add_constant(frame[name].to_numpy())).fit(tol=1e-4, disp=False)
            for name in data.numeric
        ]
        values, errors = [fit.params[1] for fit in fits], [fit.bse[1] for fit in fits]
    return estimates(data.numeric, values, errors)


ROBUST = {
    "statsmodels": partial(peers.statsmodels, cov_type="HC3"),
    "pyfixest": partial(peers.pyfixest, vcov="HC3", tol=1e-6),
    "polars-ds": partial(peers.polars_ds, std_err="hc3", tol=1e-6),
}
FEATURES = [
    ("term tests", "logistic", term_tests, {"R car::Anova": in_r("term_tests", "car")}),
    ("profile intervals", "logistic", profile_intervals, {"R": in_r("profile_intervals", "MASS")}),
    ("Firth", "logistic", partial(kaiki_fit, firth=True, ci="wald"), FIRTH),
    ("HC3 errors", "linear", partial(kaiki_fit, se="hc3"), ROBUST),
    ("AUC and Hosmer-Lemeshow", "logistic", fit_measures, {"R pROC": in_r("measures", "pROC")}),
    ("diagnostics", "linear", diagnostics, {"R car, lmtest": in_r("diagnostics", "car", "lmtest")}),
    ("marginal effects", "logistic", margins, {"statsmodels": statsmodels_margins}),
    ("crude odds ratios", "logistic", crude, {"statsmodels": statsmodels_crude}),
    ("compare", "logistic", comparison, {"R anova": in_r("comparison")}),
    ("select backward", "logistic", partial(select, method="backward"), {"R": in_r("backward")}),
    ("bootstrap validation", "logistic", validation, {"R rms": in_r("validation", "rms")}),
]
JOBS = [
    Job(
        f"feature: {name}, {size} x {COLUMNS}",
        Synthetic(family, rows, COLUMNS),
        from_both_frames(own),
        rivals,
        target=2,
    )
    for name, family, own, rivals in FEATURES
    for size, rows in SIZES.items()
]
