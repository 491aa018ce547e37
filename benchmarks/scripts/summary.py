"""What a statsmodels user runs: summary.py CSV FORMULA FAMILY [--format json]."""

import json
import sys

import pandas as pd
import statsmodels.formula.api as smf

path, formula, family, *as_json = sys.argv[1:]
frame = pd.read_csv(path)
if family == "linear":
    result = smf.ols(formula, frame).fit()
else:
    result = smf.logit(formula, frame).fit(disp=False)

if as_json:
    names = [n.replace("Intercept", "(Intercept)").replace("[T.", "[") for n in result.params.index]
    table = pd.DataFrame({"name": names, "estimate": result.params, "std_error": result.bse})
    print(json.dumps({"coefficients": table.to_dict("records")}))
else:
    print(result.summary())
