"""A Document as HTML: a page that stands alone, or a fragment for a notebook or another page."""

import base64
import hashlib
import json
from functools import cache
from html import escape
from importlib.resources import files
from itertools import groupby

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec.structs import replace

from kaiki.document import Block, Calculator, Document, Row, Table, percent, working
from kaiki.document.calculator import NumberInput
from kaiki.document.numbers import WORKING_DIGITS
from kaiki.render.mathml import mathml_steps
from kaiki.render.svg import to_svg
from kaiki.render.words import full_rows, notice_label, numeric_columns, show, show_date, spanned
from kaiki.text import Language, Text


def to_html(document: Document, lang: Language) -> str:
    """One self-contained page, whose policy lets the browser fetch nothing."""
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_digest(stylesheet())}; script-src {_digest(script())}"
    )
    return _render("page.html", document, lang, policy=policy, assets=True)


def to_fragment(document: Document, lang: Language, *, assets: bool = True) -> str:
    """One element, styled without touching what is around it: for `_repr_html_` or a web page.

    With `assets=False` the page must load `stylesheet()` and `script()` itself, and allow `data:`
    images. Calculators then come alive whenever a fragment is inserted.
    """
    return _render("report.html", document, lang, assets=assets)


def stylesheet() -> str:
    return _asset("report.css")


def script() -> str:
    return _asset("calculator.js")


def _render(template: str, document: Document, lang: Language, **values: object) -> str:
    return (
        _environment()
        .get_template(template)
        .render(document=document, lang=lang, show=lambda cell: show(cell, lang), **values)
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("kaiki.render", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        stylesheet=stylesheet,
        script=script,
        runs=_runs,
        notice_label=notice_label,
        numeric_columns=numeric_columns,
        spanned=spanned,
        table_rows=_table_rows,
        mathml_steps=mathml_steps,
        svg=to_svg,
        calculator_data=_calculator_data,
        calculator_words=_calculator_words,
        fitted_range=_fitted_range,
        typed=_typed,
        working=working,
    )
    return environment


def _runs(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    """Neighbouring blocks of one kind, so that charts can stand side by side."""
    return [(kind.__name__, list(run)) for kind, run in groupby(blocks, type)]


def _table_rows(table: Table, lang: Language) -> str:
    """The template takes four times as long over a cell, and a table may have thousands."""
    first, *others = (' class="n"' * numeric for numeric in numeric_columns(table))
    cells = f'<th scope="row"{first}>{{}}</th>' + "".join(f"<td{c}>{{}}</td>" for c in others)

    def line(row: Row) -> str:
        look = " ".join(["indent"] * row.indent + ["strong"] * row.strong)
        filled = cells.format(*(escape(show(cell, lang)) for cell in row.cells))
        return f'<tr class="{look}">{filled}</tr>' if look else f"<tr>{filled}</tr>"

    return "\n".join(map(line, full_rows(table)))


def _calculator_data(calculator: Calculator) -> str:
    """JSON for the script. Numbers and vectors may be NumPy's."""
    data = msgspec.to_builtins(replace(calculator, label=""), enc_hook=lambda x: x.tolist())
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


def _calculator_words(calculator: Calculator) -> dict[str, Text]:
    level = percent(calculator.confidence, decimals=None)
    return {
        "confidence": Text("{level} confidence interval", level=level),
        "prediction": Text("{level} prediction interval", level=level),
        "no_script": Text("This calculator needs JavaScript."),
        "blank": Text("Enter a number in every box."),
        "undefined": Text("The formula cannot be calculated for these values."),
        "unseen": Text("These values give a category that was not in the data."),
        "not_estimable": Text("The data cannot give a prediction for this combination of values."),
        "aliased": Text("These values break a relation that held in every row of the data."),
        "one_cluster": Text("This prediction rests on a single cluster, so it has no interval."),
        "outside": Text(
            "A value is outside the range of the data, so the prediction is less sure."
        ),
    }


def _fitted_range(field: NumberInput) -> Text | str:
    if field.low is None or field.high is None:
        return ""
    low, high = (_typed(field, limit, WORKING_DIGITS) for limit in (field.low, field.high))
    return Text("In the data: {low} to {high}", low=low, high=high)


def _typed(field: NumberInput, value: float, digits: int) -> str:
    return show_date(value) if field.is_date else working(value, digits).text


@cache
def _asset(name: str) -> str:
    return (files("kaiki.render") / "assets" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
