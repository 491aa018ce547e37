"""For tests that run the command line. A folder's conftest imports the fixtures."""

import json
import shutil
from dataclasses import dataclass

import pytest

from kaiki import examples
from kaiki.cli import run


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def text(self):
        """The output of a run that succeeded, however it was aligned."""
        assert self.status == 0, self.err
        return " ".join(self.out.split())

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    def refused(self, code):
        assert (self.status, self.out) == (2, "")
        assert self.err.startswith(f"error[{code}]: ")
        return self.err


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An English locale, and a working folder that holds the example files."""
    for name in examples.NAMES:
        shutil.copy(examples.path(name), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    for name in ("COLUMNS", "FORCE_COLOR", "PYTHONUNBUFFERED"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def cli(capsys):
    def call(*words):
        return Done(run(words), *capsys.readouterr())

    return call
