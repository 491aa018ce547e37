"""How kaiki's own time falls with more threads: python -m benchmarks.scaling"""

import os
import time

import numpy as np

import kaiki

SHAPES = [(10_000_000, 20), (1_000_000, 200)]


def synthetic(family: str, rows: int, columns: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(1)
    table = {f"x{number}": random.standard_normal(rows) for number in range(columns)}
    latent = table["x0"] - table["x2"] + random.logistic(size=rows)
    return table | {"y": latent if family == "linear" else (latent > 0).astype(float)}


def seconds(table: dict[str, np.ndarray], threads: int) -> float:
    os.environ["KAIKI_THREADS"] = str(threads)
    start = time.perf_counter()
    _ = kaiki.fit("y ~ .", table).analysis.coefficients
    return time.perf_counter() - start


if __name__ == "__main__":
    counts = [count for count in (1, 2, 4, 8, 16, 32) if count <= len(os.sched_getaffinity(0))]
    print("| Threads |", *(f"{count} |" for count in counts))
    for family in ("linear", "logistic"):
        for rows, columns in SHAPES:
            table = synthetic(family, rows, columns)
            best = (min(seconds(table, count) for _ in range(3)) for count in counts)
            print(f"| {family}, {rows:,} x {columns} |", *(f"{each:.2f} s |" for each in best))
