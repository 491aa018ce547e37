"""How much of the apparent fit is overfitting: the whole procedure, repeated on resampled rows."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from msgspec import Struct

from kaiki import progress
from kaiki.analysis.fitted import Fitted
from kaiki.analysis.prediction.performance import Predicted, performance
from kaiki.analysis.prediction.resampling import Bootstrap, Dealt, deal, held_in
from kaiki.analysis.selection.candidates import members
from kaiki.analysis.selection.search import Procedure
from kaiki.blocks import Blocks
from kaiki.design.block import Block
from kaiki.design.sample import Sample
from kaiki.errors import KaikiError
from kaiki.families.records import Measure
from kaiki.fitting.fit import Fit
from kaiki.fitting.maximum_likelihood import with_limits
from kaiki.numerics.arrays import Floats
from kaiki.text import Text

DEFAULT_RESAMPLES = 200
DEFAULT_FOLDS = 10
DEFAULT_SEED = 1
_CELLS_AT_ONCE = 2**23
_RESAMPLES_AT_ONCE = 100
_SEPARATED = 30.0  # stands in for an infinite linear predictor


class Corrected(Struct, frozen=True):
    name: Measure
    apparent: float | None
    bootstrap: float | None  # the apparent figure less its mean optimism
    cross_validated: float | None  # of all the held-out predictions together


class Frequency(Struct, frozen=True):
    name: str
    share: float  # of the resamples and folds in which the term was chosen


class Validation(Struct, frozen=True):
    resamples: int
    folds: int
    seed: int
    measures: list[Corrected]
    term_frequencies: list[Frequency]  # empty without selection
    missing_level: int  # resamples and folds that lacked a level, and so could not estimate it
    constant_outcome: int  # resamples that had only one outcome, and were left out


class _Refitted(Struct, frozen=True):
    """Some resamples, and the model that the procedure gave in each."""

    numbers: range
    sample: Sample  # with their draws
    coefficients: Floats
    chosen: list[int]
    missing_level: int


def validate(fitted: Fitted, procedure: Procedure) -> Validation:
    options, sample = fitted.options, procedure.sample
    resamples = DEFAULT_RESAMPLES if options.resamples is None else options.resamples
    folds = min(DEFAULT_FOLDS, sample.rows.observations) if options.folds is None else options.folds
    seed = DEFAULT_SEED if options.seed is None else options.seed
    if folds > sample.rows.observations:
        message = Text("--folds cannot be more than the {n:,} rows.", n=sample.rows.observations)
        raise KaikiError("bad_option", message)
    measure = partial(performance, fitted)
    apparent = measure(fitted.sample.blocks.derive(partial(_apparent, fitted.fit)))
    chosen: list[int] = []
    missing_level = 0

    optimism: list[dict[Measure, Floats]] = []
    drawn = Bootstrap(sample, seed).drawn
    for part in _refit(procedure, resamples, drawn, Text("Bootstrap resamples")):
        train, test = (
            measure(part.sample.blocks.derive(partial(_predict, part.coefficients, own)))
            for own in (True, False)
        )
        optimism.append({name: train[name] - test[name] for name in apparent})
        chosen += part.chosen
        missing_level += part.missing_level
    gaps = {name: np.concatenate([[], *(part[name] for part in optimism)]) for name in apparent}
    usable = ~np.isnan(next(iter(gaps.values())))

    dealt = deal(sample, folds, seed)
    parts = []
    for part in _refit(procedure, folds, partial(held_in, dealt), Text("Cross-validation folds")):
        parts.append((part.numbers, part.coefficients))
        chosen += part.chosen
        missing_level += part.missing_level
    pooled = measure(dealt.derive(partial(_out_of_fold, parts))) if folds else {}

    measures = [
        Corrected(
            name,
            _figure(name, value[0]),
            _figure(name, value[0] - _mean(gaps[name][usable])),
            _figure(name, pooled[name][0]) if pooled else None,
        )
        for name, value in apparent.items()
    ]
    names = procedure.candidates.names if procedure.rule else []
    times = np.bincount([term for each in chosen for term in members(each)], minlength=len(names))
    frequencies = [Frequency(name, int(times[at]) / len(chosen)) for at, name in enumerate(names)]
    return Validation(
        resamples, folds, seed, measures, frequencies, missing_level, int((~usable).sum())
    )


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def _figure(name: Measure, value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return math.sqrt(max(value, 0)) if name == "rmse" else float(value)


def _refit(
    procedure: Procedure, count: int, draw: Callable[[range], Blocks[Block]], task: Text
) -> Iterator[_Refitted]:
    sample = procedure.sample
    cells = sample.rows.used + sample.design.width**2 * 8
    size = max(1, min(_CELLS_AT_ONCE // cells, _RESAMPLES_AT_ONCE))
    for start in range(0, count, size):
        numbers = range(start, min(start + size, count))
        drawn = sample.with_blocks(draw(numbers))
        sizes = drawn.blocks.total(lambda block: _draws(block) @ (1 / block.own_weights))
        found, scorer = procedure.run(
            drawn,
            np.rint(sizes).astype(int).tolist(),
            partial(_report, task, start, count),
        )
        coefficients = [scorer.coefficients(at, each.chosen) for at, each in enumerate(found)]
        chosen = [each.chosen.terms for each in found]
        yield _Refitted(numbers, drawn, np.array(coefficients), chosen, _lacking_a_level(drawn))


def _report(task: Text, done: int, count: int, _models: int) -> None:
    progress.report(task, done, count)


def _draws(block: Block) -> Floats:
    assert block.draws is not None
    return block.draws


def _lacking_a_level(sample: Sample) -> int:
    """How many resamples have no row of a level, or only one value of a 0/1 column."""
    design = sample.design
    spans = [term.columns for term in design.terms if term.is_categorical]
    for name, column in design.plain_inputs.items():
        if (sample.ranges[name].low, sample.ranges[name].high) == (0, 1):
            spans.append(range(column, column + 1))

    def rows(block: Block) -> Floats:
        present = np.vstack([block.matrix.dense[0], _draws(block) > 0])
        return block.matrix.dot(present)

    counts = sample.blocks.total(rows) if spans else np.zeros((1, 1))
    counts = counts + counts[:, :1] * design.shifts
    lacking = np.zeros(len(counts), bool)
    for span in spans:
        cells = np.column_stack([counts[:, span], counts[:, 0] - counts[:, span].sum(axis=1)])
        lacking |= ((cells == 0) & (cells[0] > 0)).any(axis=1)
    return int(lacking.sum())


def _apparent(fit: Fit, block: Block) -> list[Predicted]:
    values = with_limits(fit, block, block.matrix.times_alike(fit.coefficients))
    values = np.nan_to_num(values, posinf=_SEPARATED, neginf=-_SEPARATED)
    return [
        Predicted(values[None], block.outcome, block.weigh(block.matrix.dense[:1]), block.offset)
    ]


def _predict(coefficients: Floats, own_rows: bool, block: Block) -> list[Predicted]:
    values = block.matrix.times_alike(coefficients)
    weights = _draws(block) if own_rows else block.weigh(block.matrix.dense[0])
    return [Predicted(values, block.outcome, np.broadcast_to(weights, values.shape), block.offset)]


def _out_of_fold(parts: list[tuple[range, Floats]], dealt: Dealt) -> list[Predicted]:
    """Every observation, predicted by the model that did not see it."""
    block, pieces = dealt.block, []
    for numbers, coefficients in parts:
        weights = dealt.held_out(numbers) * block.own_weights
        at = np.nonzero(weights)
        pieces.append((block.matrix.times_alike(coefficients)[at], at[1], weights[at]))
    values, rows, weights = map(np.concatenate, zip(*pieces, strict=True))
    offset = None if block.offset is None else block.offset[rows]
    return [Predicted(values[None], block.outcome[rows], weights[None], offset)]
