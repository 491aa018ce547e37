"""An outcome of the clinic table for every family, so that a law can run over them all."""

EXAMPLES = [
    ("score", {}),
    ("cured", {}),
    ("hits", {"trials": "tries"}),
    ("cover", {"family": "logistic"}),
    ("hits", {"family": "poisson"}),
    ("cured", {"family": "poisson"}),
    ("I(hits^2)", {"family": "negative-binomial"}),
]
