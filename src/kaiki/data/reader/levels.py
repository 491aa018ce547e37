"""The levels of a category, from the spellings of all its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from msgspec.structs import replace

from kaiki.data.notation import labels
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.reading import Reading
from kaiki.data.reader.rules import Rules
from kaiki.data.table import BLANK, Role, level_counts
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text

MAX_SPELLINGS = 1_000_000


@dataclass
class Spellings:
    filled: Counter[str] = field(default_factory=Counter)  # the rows of each
    n_blank: int = 0
    order: dict[str, None] = field(default_factory=dict)  # that the format declares


def count_spellings(chunks: Chunks, readings: Sequence[Reading]) -> dict[str, Spellings]:
    """Counting stops past the limit, which bounds the memory."""
    found = {each.name: Spellings() for each in readings}
    for counted in chunks.map(partial(_count, readings)):
        for whole, own in zip(found.values(), counted, strict=True):
            if len(whole.filled) <= MAX_SPELLINGS:
                whole.filled.update(own.filled)
                whole.order |= own.order
                whole.n_blank += own.n_blank
    return found


def _count(readings: Sequence[Reading], chunk: Chunk) -> list[Spellings]:
    counted = []
    for reading in readings:
        cells = reading.cells(chunk).spellings()
        counts = level_counts(cells).tolist()
        own = Spellings(order=dict.fromkeys(cells.levels if cells.ordered else ()))
        for word, count in zip(cells.levels, counts, strict=True):
            if count and (reading.is_exact or (word := labels.trimmed(word))):
                own.filled[word] += count
        if own.filled.total() < chunk.n_rows:
            own.n_blank = int(chunk.cells(reading.name).is_blank.sum())
        counted.append(own)
    return counted


def decide_levels(
    reading: Reading, spellings: Spellings, role: Role, rules: Rules, chunks: Chunks
) -> tuple[Reading, list[Finding]]:
    """`reading` has the value labels, if any, and gets the levels."""
    name, notation = reading.name, reading.notation
    if len(spellings.filled) > MAX_SPELLINGS:
        raise _too_many(name)
    declared = {word.lower() for word in notation.missing}
    words = {
        spelling: word
        for spelling in (*spellings.order, *reading.renamed, *sorted(spellings.filled))
        if (word := reading.level_of(spelling)) is not None and spelling.lower() not in declared
    }
    counts = Counter[str]()
    for spelling, word in words.items():
        counts[word] += spellings.filled[spelling]
    ordered = bool(spellings.order or reading.renamed)
    if role in (Role.ANY, Role.SCORE):
        labels.refuse_identifier(name, +counts)

    merged: dict[str, str] = {}
    if not (reading.is_exact or ordered or role is Role.LABEL):
        place_of = partial(_place_of, chunks, reading)
        merged = labels.merge_spellings(name, counts, rules.options.case, place_of)
    levels = list(dict.fromkeys(merged.get(word, word) for word in counts))
    joined = labels.merge_levels(name, notation.merged, levels, not rules.predicts)
    merged = {word: joined.get(level, level) for word, level in merged.items()} | joined
    levels = list(dict.fromkeys(merged.get(word, word) for word in counts))

    findings = []
    if marks := sorted(spellings.filled.keys() - words.keys()):
        findings.append(labels.missing_labels(name, marks))
    if spellings.n_blank and notation.fill is None and role is not Role.LABEL:
        if alike := labels.tick_marks(levels):
            tick = max(levels, key=counts.__getitem__)
            joined |= {level: tick for level in (*levels, *alike) if level != tick}
            merged = {word: tick for word in counts if word != tick}
            notation, levels, ordered = replace(notation, fill=BLANK), [BLANK, tick], True
            findings.append(labels.ticks(name, tick))
        elif len(+counts) == 1 or len(levels) == 1:
            raise labels.one_value_and_blanks(name, max(levels, key=counts.__getitem__))
    if changes := {old: new for old, new in merged.items() if counts[old]}:
        findings.append(labels.merged_levels(name, changes))
    renamed = {spelling: merged.get(word, word) for spelling, word in words.items()}
    return replace(
        reading,
        notation=replace(notation, merged=joined),
        renamed={spelling: level for spelling, level in renamed.items() if spelling != level},
        levels=tuple(levels),
        ordered=ordered,
    ), findings + ([] if reading.is_exact else labels.look_alikes(name, levels))


def _place_of(chunks: Chunks, reading: Reading, word: str) -> Text:
    return chunks.places(min(chunks.total(partial(_positions_of, reading, word))))


def _positions_of(reading: Reading, word: str, chunk: Chunk) -> list[int]:
    """Of the first row that has it, if any does."""
    column = reading.labels(chunk)
    is_it = np.array([*(level == word for level in column.levels), False])
    return list(chunk.positions_among(np.flatnonzero(is_it[column.codes])[:1]).tolist())


def _too_many(name: str) -> KaikiError:
    message = Text(
        "The column “{column}” is text with more than {limit:,} different values. Leave it"
        " out, or give its values whole numbers.",
        column=name,
        limit=MAX_SPELLINGS,
    )
    return KaikiError("too_many_levels", message)
