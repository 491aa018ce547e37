"""Randomness that needs no generator's state, and so does not depend on the blocks."""

import numpy as np
from numpy.typing import NDArray

GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, and keep in step with no period of data


def scrambled(numbers: NDArray[np.uint64], seed: int = 0) -> NDArray[np.int64]:
    """A random number for each of these, whichever others are asked for: SplitMix64's mixer."""
    bits = numbers * np.uint64(0x9E3779B97F4A7C15)
    bits += np.random.SeedSequence(seed).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return (bits >> np.uint64(32)).astype(np.int64)
