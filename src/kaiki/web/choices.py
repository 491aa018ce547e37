"""What the page may ask for, and the formula and options that it amounts to.

A request may hold only the options that have a control, so that none can name a path or a
scheduler. The values are judged where those of the Python API are.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct, defstruct
from msgspec.structs import asdict

from kaiki.errors import KaikiError
from kaiki.formula.syntax import Call, Name, Node, spell
from kaiki.formula.terms import Formula
from kaiki.options.rows import Option
from kaiki.options.table import INFERENCE, INPUT, MODEL, SELECTION
from kaiki.text import Language, Text

Type = Literal["number", "category"]


class _Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


def _form(name: str, options: Iterable[Option]) -> Any:
    fields = [(each.name, _sent_as(each) | None, None) for each in options if each.control]
    return defstruct(name, fields, bases=(_Strict,), frozen=True)


def _sent_as(option: Option) -> Any:
    """A number that the page could not read comes as text, and is refused by its option's name."""
    if option.repeats:
        return tuple[str, ...]
    return {bool: bool, int: int | float | str, float: float | str}.get(option.kind, str)


if TYPE_CHECKING:
    Reading = _Strict
    Options = _Strict
else:
    Reading = _form("Reading", INPUT.options)
    Options = _form("Options", MODEL.options + INFERENCE.options + SELECTION.options)


class Data(_Strict, frozen=True):
    file: str  # an id in the FileStore
    reading: Reading = Reading()


class Column(_Strict, frozen=True):
    name: str
    type: Type | None = None  # where the user overrules the reader
    reference: str | None = None
    keep: bool = False

    @property
    def node(self) -> Node:
        name = Name(self.name)
        return Call("factor" if self.type == "category" else "I", name) if self.type else name


class Choices(_Strict, frozen=True):
    """One analysis."""

    data: Data
    outcome: Column
    predictors: tuple[Column, ...]
    interactions: tuple[tuple[str, str], ...] = ()
    select: bool = False
    options: Options = Options()
    run: str = ""  # tells one press of the button from another

    @property
    def formula(self) -> str:
        nodes = {column.name: column.node for column in self.predictors}
        if not all(name in nodes for pair in self.interactions for name in pair):
            message = Text("An interaction needs both of its columns among the predictors.")
            raise KaikiError("bad_formula", message)
        terms: list[tuple[Node, ...]] = [(node,) for node in nodes.values()]
        terms += [(nodes[one], nodes[other]) for one, other in self.interactions]
        return str(Formula(self.outcome.node, tuple(terms), intercept=True))

    @property
    def keywords(self) -> dict[str, Any]:
        reference = {c.name: c.reference for c in self.predictors if c.reference is not None}
        keep = [spell(column.node) for column in self.predictors if column.keep]
        listed = {
            name: value for name, value in [("reference", reference), ("keep", keep)] if value
        }
        return given(self.data.reading) | given(self.options) | listed


class PreviewRequest(_Strict, frozen=True):
    data: Data
    columns: tuple[Column, ...] = ()


class ResultRequest(_Strict, frozen=True):
    choices: Choices
    lang: Language


class PredictionRequest(ResultRequest, frozen=True):
    new: Data | tuple[tuple[str, str], ...]  # a file, or each input's name and typed value


class ReportDownload(ResultRequest, frozen=True):
    format: Literal["html", "docx", "xlsx", "json"]


class PredictionDownload(PredictionRequest, frozen=True):
    format: Literal["xlsx", "csv"]


def given(options: Reading | Options) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value is not None}
