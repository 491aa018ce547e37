"""The commands and code of the tutorials and READMEs run, and print what those pages quote."""

import re
import shlex
from pathlib import Path

import pytest

from kaiki import cli

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "README.ja.md", "docs/tutorials.md", "docs/tutorials.ja.md"]


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", PAGES)
def test_a_page_can_be_followed(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    assert cli.run(["examples"]) == 0
    text, printed, quoted = (ROOT / page).read_text(encoding="utf-8"), "", 0
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text, flags=re.S):
        if kind == "python":
            exec(block, {})
        elif kind == "text":
            quoted += 1
            assert not [line for line in block.splitlines() if squeezed(line) not in printed]
        for words in (
            shlex.split(line, comments=True) for line in block.splitlines() if kind == "sh"
        ):
            if words[:1] == ["kaiki"] and words[1] != "serve":
                assert cli.run(words[1:]) == 0, words
                printed = squeezed(capsys.readouterr().out)
    assert quoted
    for name in re.findall(r'(?:-o |--save |report\("|savefig\(")(\w+\.\w+)', text):
        assert (tmp_path / name).stat().st_size > 500
