"""What is said beside a result."""

import pytest
from msgspec.structs import replace
from report.models import model

from kaiki.findings import Finding
from kaiki.render.terminal import to_text
from kaiki.report.documents import fit_document
from kaiki.text import Text


@pytest.mark.parametrize("code", ["number_format", "total_row", "one_yet_to_be_named"])
def test_the_short_form_shows_every_note(code):
    notes = tuple(Finding(code, Text("Column {n} was changed.", n=n)) for n in range(12))
    analysis = model("simple").analysis
    fitted = replace(analysis.fitted, sample=replace(analysis.fitted.sample, findings=notes))
    shown = to_text(fit_document(replace(analysis, fitted=fitted), full=False), "en", None)
    assert all(note.message.render() in shown for note in notes)
