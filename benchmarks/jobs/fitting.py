"""From a data frame to estimates and standard errors."""

from functools import partial

from benchmarks import peers
from benchmarks.contenders import from_both_frames, kaiki_fit
from benchmarks.data import Synthetic
from benchmarks.harness import Entry, Job
from benchmarks.peers import tightening

PEERS = {
    "statsmodels": peers.statsmodels,
    "scikit-learn": tightening(peers.scikit_learn),
    "glum": tightening(peers.glum),
    "pyfixest": tightening(peers.pyfixest),
    "polars-ds": tightening(peers.polars_ds),
    "rustystats": tightening(peers.rustystats),
}
FACTOR_PEERS = PEERS | {
    "pyfixest absorbing": tightening(peers.pyfixest, absorb=True),
    # On dummy columns its logistic solver stops at its iteration limit, whatever the tolerance.
    "polars-ds": partial(peers.polars_ds, tol=1e-5),
}
POISSON_PEERS = {name: peer for name, peer in PEERS.items() if name != "polars-ds"}
NEGATIVE_BINOMIAL_PEERS = {"statsmodels": peers.statsmodels_negative_binomial}
FORMULA = {"statsmodels formula": peers.statsmodels_formula}
FACTORS = (12, 50, 200)
MILLION = 1_000_000


def fit(shape: str, data: Synthetic, target: float, rivals: dict[str, Entry] = PEERS) -> Job:
    own = from_both_frames(kaiki_fit, family=data.family)
    return Job(f"fit {data.family}, {shape}", data, own, rivals, target)


linear = partial(Synthetic, "linear")
logistic = partial(Synthetic, "logistic")

JOBS = [
    fit("1M x 20", linear(MILLION, 20), 3),
    fit("200k x 200", linear(200_000, 200), 3),
    fit("correlated, 1M x 20", linear(MILLION, 20, correlation=0.95), 3),
    fit("factors, 1M", linear(MILLION, 10, factor_sizes=FACTORS), 5, FACTOR_PEERS),
    fit("200 x 5", linear(200, 5), 3, FORMULA),
    fit("1M x 20", logistic(MILLION, 20), 4),
    fit("200k x 200", logistic(200_000, 200), 4),
    fit("correlated, 1M x 20", logistic(MILLION, 20, correlation=0.95), 3),
    fit("rare events, 1M x 20", logistic(MILLION, 20, event_share=0.001), 3),
    fit("sorted by outcome, 1M x 20", logistic(MILLION, 20, sorted_by_outcome=True), 3),
    fit("factors, 1M", logistic(MILLION, 10, factor_sizes=FACTORS), 5, FACTOR_PEERS),
    fit("200 x 5", logistic(200, 5), 3, FORMULA),
    fit("500k x 20", Synthetic("poisson", 500_000, 20), 4, POISSON_PEERS),
    fit("500k x 20", Synthetic("negative-binomial", 500_000, 20), 10, NEGATIVE_BINOMIAL_PEERS),
]
