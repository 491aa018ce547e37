"""Variable selection by AIC, from a data frame to the chosen terms."""

import kaiki
from benchmarks.contenders import from_both_frames, in_r
from benchmarks.data import Birthwt, Data, Synthetic
from benchmarks.harness import Answer, Clock, Job


def select(data: Data, clock: Clock, frame, **options: object) -> Answer:
    with clock:
        model = kaiki.select(data.formula, frame, criterion="aic", **options)
        chosen = model.selection.terms
        if "validate" in options:
            model.validation()
    return {term: (int(term in chosen), 1) for term in data.terms}


JOBS = [
    *(
        Job(
            f"select backward, {family}, 50k x 30",
            Synthetic(family, 50_000, 30),
            from_both_frames(select, method="backward"),
            {"R step": in_r("backward")},
            target,
        )
        for family, target in [("logistic", 100), ("linear", 200)]
    ),
    Job(
        "select best subset, linear, 50k x 30",
        Synthetic("linear", 50_000, 30),
        from_both_frames(select, method="best"),
        {"R leaps::regsubsets": in_r("best_linear", "leaps")},
        target=1,
    ),
    Job(
        "select best subset, logistic, 5,000 x 20",
        Synthetic("logistic", 5000, 20),
        from_both_frames(select, method="best"),
        {"R glm.fit on every subset, extrapolated": in_r("best_logistic")},
        target=2000,
    ),
    # The two sides draw different resamples, so only the terms chosen on all rows are compared.
    Job(
        "select backward, 200 bootstrap repeats, birthwt",
        Birthwt(),
        from_both_frames(select, method="backward", validate=True, folds=0, resamples=200, seed=1),
        {"R step in a loop": in_r("bootstrap")},
        target=20,
    ),
]
