"""What each comparison means: a literal is read as the column that it is compared with was."""

import operator
from collections.abc import Callable
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from kaiki.data.notation.dates import split_moment
from kaiki.data.notation.forms import DATE, forms_of, values_of
from kaiki.data.notation.labels import case_is_incidental, tick_marks, visible
from kaiki.data.notation.words import simplify
from kaiki.data.reader.chunks import Chunk
from kaiki.data.reader.columns import Columns
from kaiki.data.reader.reading import Reading
from kaiki.data.table import BLANK, Notation, Role
from kaiki.data.where.syntax import (
    Condition,
    Logic,
    Node,
    Operand,
    Relation,
    Token,
    is_long,
    unusable,
    works_on_text,
)
from kaiki.errors import KaikiError
from kaiki.formula.names import listed, match
from kaiki.text import Text

FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_SIGNS: dict[str, Callable[[Any, Any], Any]] = {"=": operator.eq, "!=": operator.ne}
_SIGNS |= {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = str.maketrans("<>", "><")
_MOMENT = pl.Datetime("ms")
_DAY_MS = 86_400_000
_TRUTH = {"true": True, "false": False}

Kind = Literal["number", "date", "label", "truth"]


class View(Enum):
    """What a condition sees of a column."""

    VALUE = auto()
    UNREAD = auto()  # whether the cell is filled but has no value
    TEXT = auto()
    VISIBLE = auto()  # without differences of character width
    FOLDED = auto()  # nor of letter case

    def of(self, reading: Reading, chunk: Chunk) -> pl.Series:
        if self in (View.VALUE, View.UNREAD):
            values, unread = reading.numbers(chunk)
            if self is View.UNREAD:
                return pl.Series(np.zeros(len(values), bool) if unread is None else unread)
            return _typed(pl.Series(values, nan_to_null=True), reading.notation)
        labels = reading.labels(chunk)
        return pl.Series([*map(self.spell, labels.levels), None], dtype=pl.String).gather(
            labels.codes
        )

    def spell(self, word: str) -> str:
        word = word if self is View.TEXT else visible(word)
        return word.lower() if self is View.FOLDED else word


class _Side(NamedTuple):
    expression: pl.Expr
    kind: Kind
    unit: str = ""


class Compiler:
    """Turns a condition into an expression on `views` of the columns."""

    def __init__(self, condition: Condition, columns: Columns) -> None:
        self._text, self._columns = condition.text, columns
        self.views: dict[str, tuple[View, Reading]] = {}
        self._keys = {name: f"c{at}" for at, name in enumerate(condition.columns)}
        self._schema: dict[str, Any] = {}
        for name in condition.columns:
            columns.refuse_unusable(name)

    def node(self, node: Node) -> pl.Expr:
        if isinstance(node, Logic):
            parts = list(map(self.node, node.parts))
            join = pl.any_horizontal if node.kind == "or" else pl.all_horizontal
            return ~parts[0] if node.kind == "not" else join(parts)
        if isinstance(node, Relation):
            return self._comparison(*node)
        side = self._side(node.operand)
        if node.kind == "true":
            return self._require(side, "truth", node.operand).expression
        if (name := _name(node.operand)) and side.kind in ("number", "date"):
            return side.expression.is_null() & ~self._view(name, View.UNREAD)
        return side.expression.is_null()

    def _comparison(self, left: Operand, sign: str, right: Operand) -> pl.Expr:
        if _literal(left) and not _literal(right):
            left, sign, right = right, sign.translate(_MIRRORED), left
        name, literal, is_order = _name(left), _literal(right), sign[0] in "<>"
        if name and literal and not is_order:
            matches = self._matches(name, literal)
            return matches if sign == "=" else ~matches
        if name and literal and (exact := self._in_order(name, sign, literal)) is not None:
            return exact
        side = self._side(left, is_order)
        if literal and (literal.kind == "value" or side.kind != "label"):
            other = self._value(literal, side)
        else:
            other = self._side(right, is_order)
        if is_order and "label" in (side.kind, other.kind):
            raise self._no_order(left if side.kind == "label" else right)
        if "truth" in (side.kind, other.kind) and "number" in (side.kind, other.kind):
            return _SIGNS[sign](side.expression.cast(float), other.expression.cast(float))  # type: ignore[no-any-return]
        return _SIGNS[sign](side.expression, self._require(other, side.kind, right).expression)  # type: ignore[no-any-return]

    def _matches(self, name: str, literal: Token) -> pl.Expr:
        """A quoted literal matches a cell as it was typed, and where that is natural its value."""
        columns, forms = self._columns, forms_of([literal.text])
        kind, is_declared = self._kind(name), columns.type_of(name) in ("number", "date")
        if is_long(literal):
            return self._same_word(name, literal.text)
        if literal.kind == "value":
            side = self._column(name)
            is_words = side.kind == "label" and not columns.verdict(name, Role.NUMBER).notation.unit
            if is_words and forms[0].kind == "number":
                return self._same_word(name, literal.text)
            side = self._values(name) if side.kind == "label" else side
            value = self._value(literal, side).expression
            return (
                side.expression.cast(float) if side.kind == "truth" else side.expression
            ) == value
        as_typed = self._same_word(name, literal.text)
        is_number = forms[0].kind == "number" and kind != "date" and (is_declared or forms[0].unit)
        is_date = kind == "date" and (is_declared or forms[0] == DATE)
        if not (is_date or (is_number and (kind == "number" or is_declared))):
            return as_typed
        side = self._values(name)
        return as_typed | (side.expression == self._value(literal, side).expression).fill_null(
            False
        )

    def _same_word(self, name: str, word: str) -> pl.Expr:
        """'south' also means South, unless the column keeps such spellings apart and has it."""
        columns = self._columns
        reading, case = columns.as_text(name), columns.rules.options.case
        words = [word, *(old for old, new in reading.notation.merged.items() if new == word)]
        if word == BLANK or tick_marks([word]):
            spellings = columns.spellings(name)
            if spellings.n_blank and (marks := tick_marks(spellings.filled)):
                is_ticked = self._view(name, View.TEXT).is_not_null()
                return ~is_ticked if word == BLANK else is_ticked & (word[0] in marks)
        keeps_apart = reading.is_exact or case == "keep"
        if keeps_apart and word in columns.spellings(name).filled:
            view = View.TEXT if reading.is_exact else View.VISIBLE
        elif case == "merge" or case_is_incidental([word]):
            view = View.FOLDED
        else:
            view = View.TEXT if reading.is_exact else View.VISIBLE
        return self._view(name, view).is_in(list(map(view.spell, words)))

    def _in_order(self, name: str, sign: str, literal: Token) -> pl.Expr | None:
        """The comparison of a long ID, or of a category by its own order. None for any other."""
        if is_long(literal):
            whole = self._view(name, View.TEXT).cast(pl.Int128, strict=False)
            return _SIGNS[sign](whole, pl.lit(literal.text).cast(pl.Int128))  # type: ignore[no-any-return]
        levels = list(self._columns.scale(name, Role.GROUP).levels.values())
        if self._columns.type_of(name) == "ranked":
            levels = list(self._columns.spellings(name).order)
        elif literal.kind == "value":
            return None
        if (level := match(literal.text, levels)) is not None:
            ranks = self._view(name, View.TEXT).replace_strict(
                levels, range(len(levels)), default=None
            )
            return _SIGNS[sign](ranks, levels.index(level))  # type: ignore[no-any-return]
        if levels and forms_of([literal.text])[0].kind != "number":
            reason = Text(
                "“{word}” is not among {levels}", word=literal.text, levels=listed(levels)
            )
            raise unusable(self._text, reason)
        if self._kind(name) == "label" and forms_of([literal.text])[0].kind not in (
            "number",
            "date",
        ):
            raise self._no_order((Token("name", name),))
        return None

    def _value(self, literal: Token, side: _Side) -> _Side:
        """A number as Python writes it, or a date with the year first."""
        (form,) = forms_of([literal.text])
        is_date = side.kind == "date"
        time = split_moment(simplify(literal.text))[1]
        if is_date and (
            form != DATE or not simplify(literal.text)[:4].isdigit() or (time and time.zone)
        ):
            reason = Text(
                "write the date “{word}” with the year first, as in '2024-04-01'", word=literal.text
            )
            raise unusable(self._text, reason)
        notation = Notation("date") if is_date else Notation(unit=form.unit)
        value = values_of([literal.text], notation)[0][0]
        if np.isnan(value) or form.unit not in ("", side.unit):
            reason = Text(
                "“{word}” is not a number like those it is compared with", word=literal.text
            )
            raise unusable(self._text, reason)
        if side.unit == "%" and not form.unit and abs(value) >= 1:
            reason = Text(
                "percentages are hundredths: write {share:g} or {word}%",
                word=literal.text,
                share=value / 100,
            )
            raise unusable(self._text, reason)
        return _Side(pl.lit(_typed(pl.Series([value]), notation)).first(), notation.kind)

    def _side(self, operand: Operand, wants_values: bool = False) -> _Side:
        if name := _name(operand):
            return self._column(name, wants_values)
        as_text, sql, unread = works_on_text(operand), [], []
        for token in operand:
            if token.kind == "name":
                side = (
                    _Side(self._view(token.text, View.TEXT), "label")
                    if as_text
                    else self._column(token.text)
                )
                if side.kind in ("number", "date"):
                    unread.append(self._view(token.text, View.UNREAD))
                column = side.expression.meta.root_names()[0]
                sql.append(f"({column} = 'true')" if side.kind == "truth" else column)
            else:
                sql.append(_as_sql(token))
        expression = self._sql(" ".join(sql))
        side = self._of_type(expression)
        hidden = (
            pl.when(~pl.any_horizontal(unread)).then(side.expression) if unread else side.expression
        )
        return side._replace(expression=hidden)

    def _sql(self, sql: str) -> pl.Expr:
        try:
            expression = pl.sql_expr(sql)
            pl.DataFrame(schema=self._schema).select(expression)
            is_separable = expression.meta.is_row_separable(schema=pl.Schema(self._schema))
        except FAILURES as error:
            raise unusable(self._text, str(error).partition("\n")[0]) from None
        if not (
            is_separable
            or (not expression.meta.root_names() and " over " not in sql and "*" not in sql)
        ):
            message = Text(
                "--where looks at one row at a time, so {where} cannot use a figure of several"
                " rows. Write the figure as a number.",
                where=self._text,
            )
            raise KaikiError("bad_where", message)
        return expression

    def _of_type(self, expression: pl.Expr) -> _Side:
        dtype = pl.DataFrame(schema=self._schema).select(expression).dtypes[0]
        if isinstance(dtype, pl.Duration):
            return _Side(expression.dt.total_milliseconds() / _DAY_MS, "number")
        if isinstance(dtype, pl.Date | pl.Datetime):
            return _Side(expression.cast(_MOMENT), "date")
        return _Side(
            expression,
            "truth" if dtype == pl.Boolean else "number" if dtype.is_numeric() else "label",
        )

    def _column(self, name: str, wants_values: bool = False) -> _Side:
        if wants_values or self._kind(name) != "label":
            return self._values(name)
        if {word.lower() for word in self._columns.spellings(name).filled} - {
            "na"
        } <= _TRUTH.keys():
            return _Side(self._view(name, View.FOLDED) == "true", "truth")
        if self._columns.type_of(name) == "number":  # the codes behind its value labels
            return self._values(name)
        return _Side(self._view(name, View.TEXT), "label")

    def _kind(self, name: str) -> Kind:
        return self._columns.verdict(name, Role.ANY).notation.kind

    def _values(self, name: str) -> _Side:
        notation = self._columns.verdict(name, Role.NUMBER).notation
        self._view(name, View.UNREAD)
        return _Side(self._view(name, View.VALUE), notation.kind, notation.unit)

    def _view(self, name: str, view: View) -> pl.Expr:
        if (key := f"{self._keys[name]}_{view.name.lower()}") not in self.views:
            if view in (View.VALUE, View.UNREAD):
                notation, refusal = self._columns.verdict(name, Role.NUMBER)
                if refusal:
                    raise refusal
                reading = Reading(name, notation, as_written=True)
                dtype = _typed(pl.Series(dtype=pl.Float64), notation).dtype
                self._schema[key] = dtype if view is View.VALUE else pl.Boolean
            else:
                labels = self._columns.scale(name, Role.GROUP).levels
                reading, self._schema[key] = (
                    replace(self._columns.as_text(name), renamed=labels),
                    pl.String,
                )
            self.views[key] = view, reading
        return pl.col(key)

    def _require(self, side: _Side, kind: Kind, operand: Operand) -> _Side:
        if side.kind == kind:
            return side
        wanted = {
            "number": Text("“{word}” is not a number", word=_shown(operand)),
            "date": Text("“{word}” is not a date", word=_shown(operand)),
            "label": Text("“{word}” is not text", word=_shown(operand)),
            "truth": Text("“{word}” is not true or false", word=_shown(operand)),
        }
        raise unusable(self._text, wanted[kind])

    def _no_order(self, operand: Operand) -> KaikiError:
        message = Text(
            "“{name}” holds words, which have no order for {where} to go by. List those to keep, as"
            " in {name} in ('a', 'b').",
            name=_shown(operand),
            where=self._text,
        )
        return KaikiError("bad_where", message)


def _typed(values: pl.Series, notation: Notation) -> pl.Series:
    """Dates are compared to the millisecond, so that rounding cannot part two equal moments."""
    is_date = notation.kind == "date"
    return (values * _DAY_MS).round().cast(pl.Int64).cast(_MOMENT) if is_date else values


def _name(operand: Operand) -> str | None:
    return operand[0].text if len(operand) == 1 and operand[0].kind == "name" else None


def _literal(operand: Operand) -> Token | None:
    return operand[0] if len(operand) == 1 and operand[0].kind in ("text", "value") else None


def _shown(operand: Operand) -> str:
    return " ".join(token.text for token in operand)


def _as_sql(token: Token) -> str:
    if token.kind == "value":
        (form,) = forms_of([token.text])
        if form.kind == "date":
            days = values_of([token.text], Notation("date"))[0][0]
            return f"timestamp '{_typed(pl.Series([days]), Notation('date'))[0]}'"
        if form.unit:
            return repr(float(values_of([token.text], Notation(unit=form.unit))[0][0]))
    return "'" + token.text.replace("'", "''") + "'" if token.kind == "text" else token.text
