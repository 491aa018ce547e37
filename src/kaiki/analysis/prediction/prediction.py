"""Predictions of a fitted model, which need its estimates and nothing of its data."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kaiki.analysis.fitted import Fitted
from kaiki.analysis.inference.covariance import is_confined
from kaiki.caching import cached_property
from kaiki.data.table import Labels, Notation, Role, Table, as_labels
from kaiki.design.coding import Design
from kaiki.design.columns import is_missing, numbers
from kaiki.design.outcome import BoundOutcome, Outcome
from kaiki.design.sample import Range
from kaiki.design.variables import Variable, column_of
from kaiki.families import FAMILIES, family_of
from kaiki.fitting.separation.directions import TIE, signs_along
from kaiki.formula.names import find_column, matcher
from kaiki.numerics.arrays import Floats, Indices, Mask
from kaiki.numerics.matrix import Matrix
from kaiki.numerics.quadratic import Quadratic
from kaiki.numerics.tails import critical_value
from kaiki.options import FamilyName
from kaiki.text import Sentences, Text

_ESTIMABLE = 1e-7  # how nearly a row must obey a relation that held in all the fitted rows


class Notes:
    """All that is to be said about each row."""

    def __init__(self, n_rows: int) -> None:
        self.void: Mask = np.zeros(n_rows, bool)  # the rows without a prediction
        self._problems: list[tuple[Mask, Text]] = []

    def add(self, rows: Mask, text: Text, void: bool = False) -> None:
        if rows.any():
            self._problems.append((rows, text))
            if void:
                self.void |= rows

    def add_unusable(self, table: Table) -> None:
        """The rows and the cells that could not be read, and the blank cells."""
        if table.overlong is not None:
            self.add(table.overlong, Text("The row has more fields than the header."), void=True)
        for name, column in table.columns.items():
            blank = is_missing(column)
            if (unread := table.unread.get(name)) is not None:
                blank = blank & ~unread
                text = Text("“{name}” is not written as its values were in the fit.", name=name)
                self.add(unread, text, void=True)
            self.add(blank, Text("“{name}” is missing.", name=name), void=True)

    def add_undefined(self, values: Floats, name: str, explained: Mask) -> None:
        text = Text("“{name}” is infinite or undefined.", name=name)
        self.add(~(np.isfinite(values) | explained), text, void=True)

    @property
    def texts(self) -> list[Text]:
        """One for each combination of problems that some row has."""
        return self._combined[0]

    @property
    def index(self) -> Indices:
        """Of each row's text, or -1."""
        return self._combined[1]

    @cached_property
    def _combined(self) -> tuple[list[Text], Indices]:
        index = np.full(len(self.void), -1)
        combinations: list[tuple[Text, ...]] = []
        for rows, text in self._problems:
            before, which = np.unique(index[rows], return_inverse=True)
            index[rows] = len(combinations) + which
            combinations += [(*(combinations[at] if at >= 0 else ()), text) for at in before]
        used = np.unique(index[index >= 0])
        index[index >= 0] = used.searchsorted(index[index >= 0])
        return [Sentences(*combinations[at]) for at in used], index


class PredictedValues(Struct, frozen=True):
    """NaN where a figure does not exist."""

    linear_predictor: Floats
    prediction: Floats
    conf_low: Floats
    conf_high: Floats
    pred_low: Floats
    pred_high: Floats
    notes: Notes

    @staticmethod
    def of(
        family: FamilyName, centre: Floats, notes: Notes, margins: Sequence[Floats | float] = ()
    ) -> "PredictedValues":
        """`margins` are those of the confidence and the prediction interval, if known."""
        centre[notes.void] = np.nan
        mean, single = (*margins, np.nan, np.nan)[:2]
        figures = centre, centre - mean, centre + mean, centre - single, centre + single
        value, low, high, lowest, highest = map(FAMILIES[family].link.mean, figures)
        return PredictedValues(centre, value, low, high, lowest, highest, notes)


class PredictionRule(Protocol):
    @property
    def family(self) -> FamilyName: ...

    @property
    def inputs(self) -> Sequence[str]:
        """The names that it looks for in new data."""

    @property
    def notations(self) -> Mapping[str, Notation]:
        """How those were written in the data of the fit, as far as that is known."""

    def roles(self, columns: Sequence[str]) -> dict[str, Role]:
        """Which of the new data's columns it needs, and as what."""

    def predict(self, table: Table) -> PredictedValues: ...


class Estimates(Struct, frozen=True, dict=True):
    """A PredictionRule. Vectors and combinations are on the design's shifted columns."""

    outcome: Outcome
    design: Design
    ranges: Mapping[str, Range]
    coefficients: Floats
    root: Floats | None  # of the covariance
    df: int | None
    alpha: float
    sigma: float | None
    aliases: Floats
    directions: Floats  # of separation
    undetermined: Floats
    notations: Mapping[str, Notation]
    confined: Floats  # the directions that move only one cluster, each a standard error long
    extras: Floats
    response: BoundOutcome | None  # how to find the outcome in new rows; format 1 lacks it

    @staticmethod
    def of(fitted: Fitted) -> "Estimates":
        sample, fit, dispersion = fitted.sample, fitted.fit, fitted.dispersion
        sigma, confined = (dispersion or 0) ** 0.5, fitted.covariance.confined
        coefficients = fit.coefficients.copy()
        coefficients[0] += sample.outcome_shift
        return Estimates(
            sample.outcome,
            sample.design,
            sample.ranges,
            coefficients,
            fitted.covariance.root,
            fitted.covariance.df,
            fitted.options.alpha,
            sigma if fitted.family.is_least_squares and sigma else None,
            fit.aliases,
            fitted.directions,
            fit.separation.undetermined if fit.separation else fit.aliases[:0],
            sample.notations,
            fit.aliases[:0] if confined is None else confined.T * sigma,
            fit.extras,
            sample.response,
        )

    @property
    def family(self) -> FamilyName:
        return self.outcome.family

    @property
    def inputs(self) -> Sequence[str]:
        return self.design.inputs

    @cached_property
    def variances(self) -> Quadratic | None:
        """Of the linear predictor."""
        return None if self.root is None else Quadratic(self.root)

    def roles(self, columns: Sequence[str]) -> dict[str, Role]:
        return {
            find_column(name, columns): Role.NUMBER if name in self.ranges else Role.LABEL
            for name in self.inputs
        }

    def encode(self, table: Table) -> tuple[Table, Matrix, Notes]:
        """The inputs under the model's own names, their columns, and what is wrong with them."""
        own = {name: find_column(name, table.columns) for name in self.inputs}
        table = replace(
            table,
            columns={name: table.columns[each] for name, each in own.items()},
            unread={name: table.unread[each] for name, each in own.items() if each in table.unread},
            notations={name: table.notations.get(each, Notation()) for name, each in own.items()},
        )
        notes = Notes(table.n_rows)
        notes.add_unusable(table)
        values = {each: _usable_values(each, table, notes) for each in self.design.variables}
        return table, self.design.matrix(values, table.n_rows), notes

    def predict(self, table: Table) -> PredictedValues:
        table, matrix, notes = self.encode(table)
        with np.errstate(over="ignore", invalid="ignore"):
            centre = matrix.times(self.coefficients)
            if offset := self.design.offset:
                centre += _usable_values(offset, table, notes)
            notes.add_undefined(centre, self.outcome.name, notes.void)
            spread = self._spread(matrix, notes)
            critical = np.nan if self.root is None else critical_value(self.alpha, self.df)
            mean = critical * np.sqrt(spread)
            single = critical * np.sqrt(spread + np.square(self.sigma or np.nan))
            unseen = Text("No fitted row had this combination of levels.")
            notes.add(_breaks(matrix, self.empty_cells) & ~notes.void, unseen, void=True)
            limits = self._limits(matrix, notes)
            self._note_extrapolation(table, matrix, notes)
        centre[limits != 0], mean[limits != 0] = limits[limits != 0] * np.inf, np.nan
        return PredictedValues.of(self.family, centre, notes, (mean, single))

    def _spread(self, matrix: Matrix, notes: Notes) -> Floats:
        """The variance of each row's linear predictor, and NaN where that is not known."""
        if self.variances is None:
            return np.full(len(matrix), np.nan)
        spread = self.variances(matrix)
        if len(self.confined):
            blind = is_confined(matrix.times(self.confined), spread) & ~notes.void
            text = Text("This prediction rests on a single cluster, so it has no interval.")
            notes.add(blind, text)
            spread[blind] = np.nan
        return spread

    @property
    def empty_cells(self) -> Floats:
        """The aliases that are broken only by a combination of levels that no fitted row had."""
        categorical = np.ones(self.design.width, bool)
        for term in self.design.terms:
            categorical[term.columns] = term.is_categorical
        return self.aliases[~self.aliases[:, ~categorical].any(axis=1)]

    def _limits(self, matrix: Matrix, notes: Notes) -> Floats:
        """The sign of each row's infinite linear predictor under separation, or 0."""
        rises, falls = _signs(matrix, self.directions, TIE)
        beyond = (rises | falls | _breaks(matrix, self.undetermined)) & ~notes.void
        unknown = Text("Separation leaves this prediction undetermined; merge rare levels.")
        exact = Text("Separation puts this prediction at its limit; merge rare levels.")
        if "firth" in family_of(self.outcome).options:
            unknown = Text("Separation leaves this prediction undetermined; refit with --firth.")
            exact = Text("Separation makes this exactly 0 or 1; refit with --firth.")
        notes.add(beyond & (rises == falls), unknown, void=True)
        notes.add(beyond & (rises != falls), exact)
        return np.asarray(beyond * (1.0 * rises - falls))

    def _note_extrapolation(self, table: Table, matrix: Matrix, notes: Notes) -> None:
        for name, limits in self.ranges.items():
            values = numbers(table, name)
            outside = ((values < limits.low) | (values > limits.high)) & np.isfinite(values)
            is_percent = table.notations[name].unit == "%"
            if is_percent != limits.is_percent and not table.notations[name].in_format_1:
                # A bare 20 beside a fit on 20%, or the reverse, is a hundred times off.
                meant = (
                    values * 100 if is_percent else np.where(abs(values) > 1, values / 100, np.nan)
                )
                is_slip = outside & (abs(meant) <= 2 * max(-limits.low, limits.high))
                is_slip &= (abs(values) < abs(limits.low)) | (not is_percent)
                notes.add(is_slip, _other_scale(name, limits.is_percent), void=True)
                outside &= ~is_slip
            if outside.any():
                low, high = limits.labels
                text = Text(
                    "“{name}” is outside the fitted range, {low} to {high}.",
                    name=name,
                    low=low,
                    high=high,
                )
                notes.add(outside, text)
        text = Text(
            "This row breaks a relation that held in every fitted row; see the aliased terms."
        )
        notes.add(_breaks(matrix, self.aliases) & ~notes.void, text)


def _other_scale(name: str, was_percent: bool) -> Text:
    if was_percent:
        return Text("“{name}” was fitted as percentages: write 0.2 or 20%, not 20.", name=name)
    return Text("“{name}” was fitted as plain numbers: write 20, not 20%.", name=name)


def _breaks(matrix: Matrix, relations: Floats) -> Mask:
    return np.asarray(_signs(matrix, relations, _ESTIMABLE).any(axis=0))


def _signs(matrix: Matrix, combinations: Floats, tie: float) -> Mask:
    """The rows in which some combination is positive, and those in which some is negative."""
    found = np.zeros((2, len(matrix)), bool)
    for start in range(0, len(combinations), 32):
        signs = signs_along(matrix, combinations[start : start + 32], tie)
        found |= (signs > 0).any(axis=0), (signs < 0).any(axis=0)
    return found


def _usable_values(variable: Variable, table: Table, notes: Notes) -> Floats | Indices:
    """With a note, and a harmless stand-in, for each value that the model cannot use."""
    gaps = np.zeros(table.n_rows, bool)  # which have their note already
    for name in variable.inputs if notes.void.any() else ():
        gaps |= is_missing(table.columns[name])
    if variable.levels is None:
        values = np.asarray(variable.values(table), np.float64)
        notes.add_undefined(values, variable.name, gaps)
        return np.where(notes.void, 0, values) if notes.void.any() else values
    labels = as_labels(column_of(variable.expression, table))
    codes = _match_levels(labels, variable.levels)
    text = Text("“{name}” has a level that the model has not seen.", name=variable.name)
    notes.add((codes < 0) & ~gaps, text, void=True)
    return np.maximum(codes, 0)


def _match_levels(labels: Labels, levels: tuple[str, ...]) -> Indices:
    """Exactly, or else to the only level that differs just in width, case or spacing."""
    find = matcher(levels)
    index = {level: code for code, level in enumerate(levels)}
    lookup = [-1 if (level := find(typed)) is None else index[level] for typed in labels.levels]
    return np.array([*lookup, -1]).take(labels.codes)
