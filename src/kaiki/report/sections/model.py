"""What was fitted to which rows, and the equation that came out."""

from collections.abc import Mapping
from typing import Any

from kaiki.analysis.overview import Overview
from kaiki.design.coding import INTERCEPT
from kaiki.design.outcome import Kind, Outcome
from kaiki.design.sample import Rows
from kaiki.document import (
    Block,
    Cell,
    Constant,
    Expr,
    Facts,
    Identifier,
    Words,
    number,
)
from kaiki.report import words
from kaiki.report.families import wording_of
from kaiki.report.findings import dropped_rows
from kaiki.text import Text

Fact = tuple[Words, Cell]


def model_facts(overview: Overview[Any, Any], most: int) -> Facts:
    """`most` bounds the lists."""
    items: list[Fact] = [
        (Text("Formula"), overview.formula),
        (Text("Model"), wording_of(overview.outcome).reason(overview.outcome)),
        *event_facts(overview.outcome),
        *row_facts(overview.rows, overview.counts),
        *reference_facts(overview.references, most),
    ]
    if overview.weights:
        items.append((Text("Weights"), overview.weights))
    inference = overview.inference
    if inference.firth:
        items.append((Text("Estimation"), Text("Firth's penalised likelihood")))
    if inference.clusters:
        clustered = Text(
            "cluster-robust, with {count:,} clusters of {name}",
            count=inference.clusters,
            name=inference.cluster,
        )
        items.append((Text("Standard errors"), clustered))
    elif inference.se != "classical":
        items.append((Text("Standard errors"), words.STANDARD_ERRORS[inference.se]))
    return Facts(items)


def reference_facts(levels: Mapping[str, str], most: int = words.NAMES) -> list[Fact]:
    pairs = words.pairs(levels)
    return [(Text("Reference levels"), words.listing(pairs, most))] if pairs else []


def event_facts(outcome: Outcome) -> list[Fact]:
    if outcome.event is not None:
        event = Text(
            "{name} = {event} (against {other})",
            name=outcome.name,
            event=outcome.event,
            other=outcome.non_event,
        )
    elif outcome.trials is None:
        return []
    elif outcome.kind is Kind.EVENTS:
        event = Text("{name} out of {trials} trials", name=outcome.name, trials=outcome.trials)
    else:
        event = Text(
            "the share {name} of {trials} trials", name=outcome.name, trials=outcome.trials
        )
    return [(Text("Event"), event)]


def row_facts(rows: Rows, counts: str | None) -> list[Fact]:
    used = Text("{used:,} of {read:,}", used=rows.used, read=rows.read)
    if counts:
        used = Text(
            "{used:,} of {read:,}, which stand for {cases:,} cases by {name}",
            used=rows.used,
            read=rows.read,
            cases=rows.observations,
            name=counts,
        )
    dropped = dropped_rows(rows)
    return [(Text("Rows used"), used), *([("", dropped)] if dropped else [])]


def equation(overview: Overview[Any, Any], most: int) -> list[Block]:
    """Nothing where it has more than `most` terms, or an infinite one."""
    rows = [row for row in overview.coefficients if row.status != "aliased"]
    if not 0 < len(rows) <= most or any(row.estimate is None for row in rows):
        return []

    def term(name: str, value: float) -> Expr:
        return Constant(number(value)) if name == INTERCEPT else number(value) * Identifier(name)

    right = term(rows[0].name, rows[0].estimate)
    for row in rows[1:]:
        part = term(row.name, abs(row.estimate))
        right = right - part if row.estimate < 0 else right + part
    if overview.offset:
        right += Identifier(overview.offset)
    return [wording_of(overview.outcome).equation(overview.outcome, right)]
