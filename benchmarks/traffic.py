"""What one logistic fit sends over a local cluster's network: python -m benchmarks.traffic

It counts all bytes on the loopback interface, so nothing else should be using that.
"""

import time

import numpy as np
import psutil

import kaiki
from benchmarks.jobs.large import ON_CLUSTER, local_cluster
from kaiki.families import likelihood_of

PASSES = 20


def measure(name: str, work, times: int = 1):
    before, start = psutil.net_io_counters(pernic=True)["lo"].bytes_sent, time.perf_counter()
    result = [work() for _ in range(times)][-1]
    seconds = (time.perf_counter() - start) / times
    sent = (psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before) / times
    print(f"{name}: {sent / 1e3:,.0f} kB, {seconds:.2f} s")
    return result


if __name__ == "__main__":
    data, client = ON_CLUSTER, local_cluster()
    kaiki.fit(data.formula, data.parts / "00.parquet", client=client)  # the workers' imports
    model = measure("read and fit", lambda: kaiki.fit(data.formula, data.parts, client=client))
    fitted = model.analysis.fitted
    point = np.array([fitted.fit.coefficients])
    measure("one pass", lambda: likelihood_of(fitted.sample).losses_and_gradients(point), PASSES)
    measure("term tests", model.term_tests)
    measure("AUC and Hosmer-Lemeshow", lambda: (model.summary(), model.hosmer_lemeshow()))
