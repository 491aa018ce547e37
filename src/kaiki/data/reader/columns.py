"""Deciding how each column is read, from what all the chunks hold."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import or_
from typing import NamedTuple

import polars as pl

from kaiki.data.formats.body import Body, Form, ReadAgain, Request
from kaiki.data.notation.labels import LabelStyle, find_levels
from kaiki.data.notation.numbers import Clues, NumberStyle, conversion
from kaiki.data.notation.rules import (
    Notation,
    check_values,
    decide,
    decide_declared_text,
    lone_points,
)
from kaiki.data.notation.spellings import Spellings
from kaiki.data.options import ReadOptions
from kaiki.data.reader.chunks import Chunk, Chunks
from kaiki.data.reader.loading import Types
from kaiki.data.reader.reading import Reading, View
from kaiki.data.reader.survey import Survey
from kaiki.data.reader.value_labels import choose_value_labels, shared_value_labels
from kaiki.data.roles import EXACT_INTEGERS, refuse_identifier, unusable_type
from kaiki.data.table import Role
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.text import Text


class Context(NamedTuple):
    """What is known of the columns besides their cells."""

    bodies: Sequence[Body]
    request: Request
    types: Types
    clues: Clues
    options: ReadOptions
    every_row: bool

    @property
    def form(self) -> Form:
        return self.bodies[0].form

    def sample(self, chunks: Chunks, name: str) -> Spellings:
        """The spellings of any text column, even one that was not asked for."""
        if name not in self.request.needed:
            raise ReadAgain([name])
        view = View(name, Role.LABEL, pl.String(), True, is_exact=self.form is not Form.CELLS)
        return Survey(chunks, {name: view}, self.request.point_in_doubt).sample(name)


class Columns:
    """`candidates` are the rows that show how a column is written, and `kept` those to be read."""

    def __init__(
        self, context: Context, roles: Mapping[str, Role], candidates: Chunks, kept: Chunks
    ) -> None:
        self._context, self._candidates = context, candidates
        self._findings: dict[str, list[Finding]] = {name: [] for name in roles}
        self._views: dict[str, View | KaikiError] = {}
        for name, role in roles.items():
            try:
                self._views[name] = self._view(name, role)
            except KaikiError as refusal:  # it waits until this column is asked for
                self._views[name] = refusal
        text = {name: v for name, v in self._views.items() if isinstance(v, View) and v.is_text}
        self._written = self._kept = Survey(candidates, text, context.request.point_in_doubt)
        if kept is not candidates:
            self._kept = Survey(kept, text, context.request.point_in_doubt)

    def reading(self, name: str, with_levels: bool = True) -> tuple[Reading, list[Finding]]:
        if isinstance(view := self._views[name], KaikiError):
            raise view
        findings = self._findings[name]
        if not view.is_text:
            return Reading(view), findings
        if view.is_exact:
            return self._exact(view) if with_levels else Reading(view), findings
        notation = self._notation(view)
        if isinstance(notation, LabelStyle):
            if not with_levels:
                return Reading(view, notation), findings
            levels, found = find_levels(self._kept.every(name), notation)
            return Reading(view, notation, tuple(levels)), found
        context = self._context
        if context.clues.favour_comma and notation == NumberStyle() and not context.options.decimal:
            findings = findings + lone_points(self._written.sample(name))
        found = check_values(self._kept.sample(name), notation, view.role)
        return Reading(view, notation), findings + found

    def _notation(self, view: View) -> Notation:
        context, name, role = self._context, view.name, view.role
        sample, every = self._written.sample(name), partial(self._written.every, name)
        if context.form is Form.CELLS or role in (Role.NUMBER, Role.LABEL):
            return decide(sample, every, role, context.options, context.clues)
        return decide_declared_text(every(), role, context.options)

    def _exact(self, view: View) -> Reading:
        cells = self._kept.every(view.name)
        if view.role is Role.ANY:
            refuse_identifier(view.name, len(cells.text), int(cells.counts.sum()))
        order = list(view.value_labels.values()) if view.value_labels else self._order(view.name)
        return Reading(view, None, tuple(dict.fromkeys([*order, *cells.text])), bool(order))

    def _order(self, name: str) -> list[str]:
        enums = (dtype for dtype in self._context.types[name] if isinstance(dtype, pl.Enum))
        orders = [enum.categories for enum in enums]
        declared = [body.own_order(name) for body in self._context.bodies]
        return list(dict.fromkeys(level for order in (*orders, *declared) for level in order))

    def _view(self, name: str, role: Role) -> View:
        context = self._context
        view = View(name, role, pl.String(), is_text=False)
        if role is Role.PRESENCE:
            return view._replace(is_exact=context.form is Form.AS_IS)
        as_numbers = role in (Role.ANY, Role.NUMBER)
        blanks_totals = context.every_row and role is Role.NUMBER and context.form is not Form.AS_IS
        if context.form is Form.CELLS:
            is_text = pl.String() in context.types[name] or not as_numbers
            if has_commas := name in context.request.with_commas:
                cell = context.bodies[0].comma_examples[name]
                value = float(cell.replace(",", "."))
                self._findings[name] = [conversion(value, column=name, cell=cell)]
            in_doubt = context.request.point_in_doubt or name in context.request.verbatim
            return view._replace(
                dtype=pl.String() if is_text else pl.Float64(),
                is_text=is_text,
                skips_numbers=as_numbers and (has_commas or not in_doubt),
                swaps_marks=has_commas,
                blanks_totals=blanks_totals,
            )
        view = view._replace(dtype=(dtype := self._one_type(name)))
        if role is not Role.NUMBER and (labels := shared_value_labels(name, context.bodies)):
            values = self._candidates.total(partial(_distinct, name), or_)
            levels, self._findings[name] = choose_value_labels(name, values, labels, role)
            if levels:
                return view._replace(is_text=True, is_exact=True, value_labels=levels)
        if isinstance(dtype, pl.String | pl.Enum):
            is_exact = role is not Role.NUMBER and (
                context.form is Form.AS_IS or bool(self._order(name))
            )
            return view._replace(is_text=True, is_exact=is_exact, blanks_totals=blanks_totals)
        if role is Role.LABEL or (role is Role.GROUP and self._loses_groups(name, dtype)):
            return view._replace(is_text=True, is_exact=True)
        return view

    def _one_type(self, name: str) -> pl.DataType:
        kinds: dict[str, tuple[pl.DataType, int]] = {}
        for dtype, spot in self._context.types[name].items():
            if dtype != pl.Null:
                kinds.setdefault(_kind(name, dtype), (dtype, spot))
        (dtype, first), *others = kinds.values() or [(pl.Float64(), 0)]
        for other, spot in others:
            message = Text(
                "The column “{column}” has the type {type} from {place}, but {other} from"
                " {other_place}. Give it one type throughout.",
                column=name,
                type=str(dtype.base_type()),
                place=self._candidates.places(first),
                other=str(other.base_type()),
                other_place=self._candidates.places(spot),
            )
            raise KaikiError("bad_type", message)
        return dtype

    def _loses_groups(self, name: str, dtype: pl.DataType) -> bool:
        """Whether the values would be poor names of groups as floats, as dates and long IDs are."""
        if any(each.is_integer() or each.is_decimal() for each in self._context.types[name]):
            return self._candidates.total(partial(_largest, name), max) >= EXACT_INTEGERS
        return isinstance(dtype, pl.Date | pl.Datetime)


def _kind(name: str, dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "number"
    if isinstance(dtype, pl.String | pl.Enum):
        return "text"
    if isinstance(dtype, pl.Date | pl.Datetime):
        return "date"
    if isinstance(dtype, pl.Boolean | pl.Duration):
        return str(dtype.base_type())
    raise unusable_type(name, dtype)


def _distinct(name: str, chunk: Chunk) -> set[float | str]:
    return set(chunk.cells(name).drop_nulls().unique())


def _largest(name: str, chunk: Chunk) -> float:
    return chunk.cells(name).cast(pl.Float64).abs().max() or 0.0  # type: ignore[return-value]
