"""The least that kaiki's libraries can do for a linear fit: bare.py CSV [--format json]."""

import json
import sys

import numpy as np
import polars as pl
from scipy import linalg, special

frame = pl.read_csv(sys.argv[1])
rows = frame.select(pl.lit(1.0).alias("(Intercept)"), pl.exclude("y"), "y")
columns = rows.to_numpy()
upper = linalg.cholesky(columns.T @ columns)
inverse, df = linalg.inv(upper[:-1, :-1]), rows.height - rows.width + 1
values, errors = inverse @ upper[:-1, -1], upper[-1, -1] * np.linalg.norm(inverse, axis=1) / df**0.5
p_values = 2 * special.stdtr(df, -abs(values / errors))
table = {"name": rows.columns[:-1], "estimate": values, "std_error": errors, "p_value": p_values}
print(json.dumps({"coefficients": pl.DataFrame(table).to_dicts()}))
