"""The Python peers, each from its preferred frame to estimates and standard errors.

Imports are local, so that a broken peer fails alone and timing kaiki alone loads none.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.data import Synthetic
from benchmarks.harness import Answer, Clock, Contender, estimates

_GLM_NAMES = {"linear": "gaussian", "logistic": "binomial", "poisson": "poisson"}


def tightening(peer: Callable[..., Answer], **options: object) -> tuple[Contender, ...]:
    """The peer at ever tighter stopping tolerances, so that it works no longer than it must."""
    return tuple(partial(peer, tol=tol, **options) for tol in (1e-5, 1e-6, 1e-7, 1e-8))


def statsmodels(data: Synthetic, clock: Clock, **options: object) -> Answer:
    frame = data.pandas
    with clock:
        result = statsmodels_model(data, frame, **options)
        values, errors = result.params, result.bse
    return estimates(data.coefficient_names, values, errors)


def statsmodels_model(data: Synthetic, frame, **options: object):
    import statsmodels.api as sm

    x = _design(data, frame)
    x, y = x.toarray() if data.levels else x, frame["y"].to_numpy()
    if data.family == "linear":
        return sm.OLS(y, x, hasconst=True).fit(**options)
    model = sm.Poisson if data.family == "poisson" else sm.Logit
    return model(y, x, check_rank=False).fit(tol=1e-4, disp=False, **options)


def statsmodels_negative_binomial(data: Synthetic, clock: Clock) -> Answer:
    """Its own errors are from the observed information, so the expected ones are made apart."""
    import statsmodels.api as sm

    frame = data.pandas
    with clock:
        x, y = _design(data, frame), frame["y"].to_numpy()
        model = sm.NegativeBinomial(y, x, check_rank=False)
        *values, alpha = model.fit(method="newton", tol=1e-4, disp=False).params
    mean = np.exp(x @ values)
    covariance = np.linalg.inv(x.T * (mean / (1 + alpha * mean)) @ x)
    return estimates(data.coefficient_names, values, np.sqrt(covariance.diagonal()))


def statsmodels_formula(data: Synthetic, clock: Clock) -> Answer:
    import statsmodels.formula.api as smf

    frame = data.pandas
    with clock:
        if data.family == "linear":
            result = smf.ols(data.formula, frame).fit()
        else:
            result = smf.logit(data.formula, frame).fit(tol=1e-4, disp=False)
        values, errors = result.params, result.bse
    return estimates(data.coefficient_names, values, errors)


def scikit_learn(data: Synthetic, clock: Clock, counts=None, *, tol: float) -> Answer:
    from sklearn import config_context
    from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

    frame = data.pandas
    with clock, config_context(assume_finite=True):
        x, y = _design(data, frame), frame["y"].to_numpy()
        if data.family == "linear":  # Several times faster than LinearRegression's SVD.
            model = Ridge(alpha=0, solver="cholesky", fit_intercept=False, copy_X=False)
        elif data.family == "poisson":
            model = PoissonRegressor(
                alpha=0, solver="newton-cholesky", fit_intercept=False, tol=tol
            )
        else:
            model = LogisticRegression(
                C=np.inf, solver="newton-cholesky", fit_intercept=False, tol=tol
            )
        values = model.fit(x, y, counts).coef_.ravel()
        errors = _standard_errors(data.family, x, y, values, counts)
    return estimates(data.coefficient_names, values, errors)


def glum(data: Synthetic, clock: Clock, *, tol: float) -> Answer:
    from glum import GeneralizedLinearRegressor

    x, y = data.pandas[data.terms], data.pandas["y"]
    with clock:
        model = GeneralizedLinearRegressor(
            family=_GLM_NAMES[data.family],
            alpha=0,
            drop_first=True,
            gradient_tol=tol,
            robust=False,
            expected_information=True,
        ).fit(x, y)
        errors = model.std_errors(x, y, dispersion=None if data.family == "linear" else 1)
    return estimates(data.coefficient_names, [model.intercept_, *model.coef_], errors)


def pyfixest(
    data: Synthetic, clock: Clock, absorb: bool = False, vcov="iid", *, tol: float
) -> Answer:
    import pyfixest as pf

    frame, formula, names = data.pandas, data.formula, data.coefficient_names
    if absorb:
        formula, names = f"y ~ {' + '.join(data.numeric)} | {' + '.join(data.levels)}", data.numeric
    vcov = {"CRV1": "g"} if data.clusters else vcov
    options = {"vcov": vcov, "copy_data": False, "store_data": False, "lean": vcov != "HC3"}
    with clock:
        if data.family == "linear":
            model = pf.feols(formula, frame, **options)
        elif data.family == "poisson":
            model = pf.fepois(formula, frame, ssc=pf.ssc(k_adj=False), iwls_tol=tol, **options)
        else:
            model = pf.feglm(
                formula, frame, "logit", ssc=pf.ssc(k_adj=False), iwls_tol=tol, **options
            )
        values, errors = model.coef(), model.se()
    return estimates(names, values, errors)


def polars_ds(data: Synthetic, clock: Clock, std_err: str = "se", *, tol: float) -> Answer:
    import polars_ds as pds

    frame = data.polars
    with clock:
        dummies = [
            (pl.col(name) == level).alias(f"{name}[{level}]")
            for name, levels in data.levels.items()
            for level in levels[1:]
        ]
        x = [*data.numeric, *dummies]
        if data.family == "linear":
            fit = pds.lin_reg_report(*x, target="y", add_bias=True, std_err=std_err)
            report = frame.select(report=fit).to_series().struct.unnest()
            values, errors = np.roll(report["beta"], 1), np.roll(report[:, 2], 1)
        else:
            values = np.roll(frame.select(pds.logistic_reg(*x, target="y", tol=tol)).item(), 1)
            errors = _standard_errors(data.family, _design(data, frame), frame["y"], values)
    return estimates(data.coefficient_names, values, errors)


def rustystats(data: Synthetic, clock: Clock, *, tol: float) -> Answer:
    import rustystats as rs

    frame = data.polars
    terms = {
        name: {"type": "categorical" if name in data.levels else "linear"} for name in data.terms
    }
    family = _GLM_NAMES[data.family]
    with clock:
        model = rs.glm_dict("y", terms, frame, family=family).fit(tol=tol)
        values, errors = model.params, model.bse()
    return estimates(data.coefficient_names, values, errors)


def firthmodels(data: Synthetic, clock: Clock, backend: str, *, tol: float) -> Answer:
    from firthmodels import FirthLogisticRegression

    x, y = data.pandas[data.terms], data.pandas["y"]
    model = FirthLogisticRegression(backend=backend, gtol=np.inf, xtol=tol)
    model.fit(x[:1000], y[:1000])  # Numba compiles here; that would pass for a slow first run.
    with clock:
        model.fit(x, y)
    # Its standard errors are logistf's, which on few rows differ from the Fisher information's.
    figures = zip([model.intercept_, *model.coef_], np.roll(model.bse_, 1), strict=True)
    return dict(zip(data.coefficient_names, figures, strict=True))


def _design(data: Synthetic, frame):
    """The model matrix of a pandas or polars frame: sparse if there are factors."""
    if isinstance(frame, pl.DataFrame):
        x = frame.select(pl.lit(1.0), *data.numeric).to_numpy()
        codes = {name: frame[name].to_physical() for name in data.levels}
    else:
        x = np.empty((data.rows, 1 + data.columns))  # By rows, or scikit-learn would copy it.
        x[:, 0], x[:, 1:] = 1, frame[data.numeric].to_numpy()
        codes = {name: frame[name].cat.codes for name in data.levels}
    dummies = [
        sparse.eye_array(len(levels), format="csr")[:, 1:][codes[name].to_numpy()]
        for name, levels in data.levels.items()
    ]
    return sparse.hstack([sparse.csr_array(x), *dummies], format="csr") if dummies else x


def _standard_errors(family: str, x, y, coefficients: np.ndarray, counts=None) -> np.ndarray:
    """For the peers that give none: one symmetric product and its inverse."""
    fitted = x @ coefficients
    if family == "linear":
        residuals = y - fitted
        dispersion = residuals @ residuals / (len(y) - len(coefficients))
    elif family == "poisson":
        x, dispersion = x * np.exp(fitted / 2)[:, None], 1
    else:
        probability = 1 / (1 + np.exp(-fitted))
        weights = probability * (1 - probability) * (1 if counts is None else counts)
        x, dispersion = x * np.sqrt(weights)[:, None], 1
    information = x.T @ x
    if sparse.issparse(information):
        information = information.toarray()
    return np.sqrt(dispersion * np.diag(np.linalg.inv(information)))
