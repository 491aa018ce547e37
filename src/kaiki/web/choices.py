"""What the page may ask for, and the formula and options that it amounts to.

Every field is listed, so that no request can name a path or an option that the page lacks.
The values are judged where those of the Python API are.
"""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from kaiki.errors import KaikiError
from kaiki.formula.syntax import Call, Name, Node, spell
from kaiki.formula.terms import Formula
from kaiki.text import Language, Text

Type = Literal["number", "category"]


class _Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Reading(_Strict, frozen=True):
    sheet: str | None = None
    encoding: str | None = None
    header_row: int | float | str | None = None
    where: str | None = None
    case: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    keep_totals: bool | None = None
    keep_na: bool | None = None
    missing: tuple[str, ...] | None = None
    keep_codes: bool | None = None
    fill: tuple[str, ...] | None = None
    merge: tuple[str, ...] | None = None


class Options(_Strict, frozen=True):
    """A number that the page could not read comes as text, and is refused by its option's name."""

    family: str | None = None
    event: str | None = None
    counts: str | None = None
    trials: str | None = None
    weights: str | None = None
    cluster: str | None = None
    firth: bool | None = None
    alpha: float | str | None = None
    groups: int | float | str | None = None
    cutoff: float | str | None = None
    ci: str | None = None
    se: str | None = None
    crude: bool | None = None
    margins: bool | None = None
    validate: bool | None = None
    method: str | None = None
    criterion: str | None = None
    enter: float | str | None = None
    remove: float | str | None = None


class Data(_Strict, frozen=True):
    file: str  # an id in the Store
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
