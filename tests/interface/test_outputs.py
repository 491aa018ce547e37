"""An output is written whole or not at all, and never over what was read."""

import gc
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from reference.results import refusal

import kaiki
from kaiki.api.result import ENDINGS
from kaiki.render.saving import TABLE_ENDINGS

TABLE = pl.DataFrame({"y": np.sin(np.arange(40)), "x": np.arange(40)})


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def files_no_larger_than(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(scope="module")
def writers():
    model = kaiki.fit("y ~ x", TABLE)
    return {
        "report": model.predictions(TABLE[:1]).report,
        "save": model.save,
        "rows": model.save_residuals,
        "summary": kaiki.columns(TABLE).report,
    }


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # xlsxwriter leaves its files to close
@pytest.mark.parametrize(
    ("writer", "ending"),
    [
        ("save", ".json"),
        *(("summary", ending) for ending in ENDINGS),
        *((writer, ending) for writer in ("rows", "report") for ending in TABLE_ENDINGS),
    ],
)
def test_a_write_that_fails_is_a_refusal_and_leaves_all_as_it_was(
    here, tmp_path_factory, monkeypatch, writers, writer, ending
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("scratch")))
    path = here / f"out{ending}"
    writers[writer](path)
    before = contents(here)
    for size in (0, path.stat().st_size // 2):
        with files_no_larger_than(size):
            error = refusal(writers[writer], path)
        assert error.code == "cannot_write"
        assert "File too large" in error.message.render()
        assert contents(here) == before
    if ending == ".xlsx":
        del error
        gc.collect()  # so that anything that fails as it is collected fails this test


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps a folder that is in use")
def test_an_output_in_a_folder_that_is_gone_is_a_refusal(here, monkeypatch, writers):
    (gone := here / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert refusal(writers["save"], "model.json").code == "cannot_write"


def test_an_output_on_a_missing_drive_is_a_refusal(here, monkeypatch):
    TABLE.write_csv("data.csv")
    model = kaiki.fit("y ~ x", "data.csv")
    monkeypatch.setattr(Path, "is_dir", lambda path: False)  # as for Z:\ itself
    assert refusal(model.report, here / "absent" / "out.md").code == "cannot_write"
