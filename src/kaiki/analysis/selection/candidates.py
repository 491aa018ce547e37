"""The terms to choose among. A set of terms is an integer with one bit for each."""

from collections.abc import Iterator, Sequence

import numpy as np

from kaiki.design.coding import Design, code_candidates
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.formula.names import fold, listed, nearest
from kaiki.numerics.arrays import Indices, Mask
from kaiki.text import Text


def members(terms: int) -> Iterator[int]:
    while terms:
        yield (terms & -terms).bit_length() - 1
        terms &= terms - 1


def changed_term(one: int, other: int) -> int:
    """The term by which two neighbouring models differ."""
    return (one ^ other).bit_length() - 1


def as_candidates(sample: Sample) -> Sample:
    """The sample in a coding from which terms can be taken out."""
    design = sample.design
    terms = code_candidates(design.terms, design.intercept)
    if all(new.skipped == old.skipped for new, old in zip(terms, design.terms, strict=True)):
        return sample
    return sample.with_terms(terms, design.intercept)


class Candidates:
    def __init__(self, design: Design, keep: Sequence[str] = ()) -> None:
        terms = design.terms
        self.design = design
        self.names = [term.name for term in terms]
        self.widths = [term.width for term in terms]
        self.all = (1 << len(terms)) - 1
        self._wide = sum(1 << at for at, width in enumerate(self.widths) if width > 1)
        self.parts = [0] * len(terms)  # an interaction's parts, and a power's lower powers
        self._wholes = [0] * len(terms)
        for whole, term in enumerate(terms):
            for part in term.lower_order(terms):
                self.parts[whole] |= 1 << part
                self._wholes[part] |= 1 << whole
        self._owners = np.repeat(np.arange(len(terms)), self.widths)

        self.kept = 0
        for typed in keep:
            self.kept |= self.with_parts(self._find(typed))

    def with_parts(self, term: int) -> int:
        return 1 << term | self.parts[term]

    def size(self, terms: int) -> int:
        """The number of a model's columns."""
        extra = sum(self.widths[term] - 1 for term in members(terms & self._wide))
        return self.design.intercept + terms.bit_count() + extra

    def droppable(self, terms: int) -> list[int]:
        return [term for term in members(terms & ~self.kept) if not self._wholes[term] & terms]

    def addable(self, terms: int) -> list[int]:
        return [term for term in members(self.all & ~terms) if not self.parts[term] & ~terms]

    def named(self, terms: int) -> list[str]:
        return [self.names[term] for term in members(terms)]

    def masks(self, models: Sequence[int]) -> Mask:
        """(models, columns): which of the design's columns each model has."""
        size = len(self.names) // 8 + 1
        packed = np.frombuffer(b"".join(m.to_bytes(size, "little") for m in models), np.uint8)
        bits = np.unpackbits(packed.reshape(-1, size), axis=1, bitorder="little")
        masks = np.empty((len(models), self.design.width), bool)
        masks[:, 0], masks[:, 1:] = self.design.intercept, bits[:, self._owners]
        return masks

    def columns(self, terms: int) -> Indices:
        return np.flatnonzero(self.masks([terms])[0])

    def _find(self, typed: str) -> int:
        if typed in self.names:
            return self.names.index(typed)
        wanted = sorted(fold(typed).replace("`", "").split(":"))
        found = [
            at for at, name in enumerate(self.names) if sorted(fold(name).split(":")) == wanted
        ]
        if len(found) == 1:
            return found[0]
        message = Text(
            "--keep names “{name}”, which is not a term of the formula. The nearest are: {terms}.",
            name=typed,
            terms=nearest(typed, self.names) or listed(self.names),
        )
        raise KaikiError("unknown_term", message)
