"""Results as plain values: what `--format json` prints, and `to_dict` gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict

from kaiki.analysis.analysis import Analysis
from kaiki.analysis.overview import overview
from kaiki.report.findings import comparison_findings, findings
from kaiki.text import Language, Text

if TYPE_CHECKING:
    from kaiki.analysis.inference.comparison import Comparison


def fit_record(analysis: Analysis) -> dict[str, Any]:
    """A part that was not asked for is absent; one that this model cannot have is None."""
    options = analysis.fitted.options
    asked = {
        "crude": options.crude,
        "marginal_effects": options.margins,
        "selection": analysis.selection,
        "validation": options.validate,
    }
    always = ("term_tests", "anova", "hosmer_lemeshow", "classification", "diagnostics")
    parts = [*always, *(name for name, wanted in asked.items() if wanted)]
    return {
        **asdict(overview(analysis)),
        **{name: getattr(analysis, name) for name in parts},
        "findings": findings(analysis),
    }


def comparison_record(comparison: Comparison, larger: Analysis) -> dict[str, Any]:
    sample = larger.fitted.sample
    return {
        "family": sample.outcome.family,
        "formula": str(sample.formula),
        "outcome": sample.outcome,
        "rows": sample.rows,
        "references": sample.design.references,
        "comparison": comparison,
        "findings": comparison_findings(larger),
    }


def to_json(record: object, lang: Language) -> str:
    """Sentences are put into the language, and NaN becomes null."""

    def convert(value: Any) -> object:
        if isinstance(value, Text):
            return value.render(lang)
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return msgspec.json.format(msgspec.json.encode(record, enc_hook=convert), indent=1).decode()
