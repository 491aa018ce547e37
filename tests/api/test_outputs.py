"""An output is written whole or not at all, and never over what was read."""

import gc
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from reference.results import refusal

import kaiki
from kaiki.api.result import ENDINGS
from kaiki.render.saving import TABLE_ENDINGS

TABLE = pl.DataFrame({"y": np.sin(np.arange(40)), "x": np.arange(40)})
ODD = "b, 日本語の長い名前のファイル"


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
        assert not contents(Path(tempfile.tempdir))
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


def _apart(frame):
    """A step that cannot be pickled, so that polars cannot write its plan out."""
    rows = (row for row in ())
    return frame.map_batches(lambda batch: rows and batch)


LAZY = {
    "file": lambda: pl.scan_csv("d/c.csv").filter(pl.col("x") > 1),
    "two": lambda: pl.scan_csv([f"d/{ODD}.csv", "d/c.csv"]),
    "several": lambda: pl.scan_csv(["d/a.csv", f"d/{ODD}.csv", "d/c.csv"]),
    "pattern": lambda: pl.scan_csv("d/*.csv"),
    "address": lambda: pl.scan_csv(Path("d/c.csv").absolute().as_uri()),
    "join": lambda: TABLE.lazy().join(pl.scan_csv("d/c.csv"), on="x"),
    "function": lambda: _apart(pl.scan_csv("d/*.csv")),
    "parquet": lambda: pl.scan_parquet("p/k=1/c.parquet"),
    "parquet folder": lambda: pl.scan_parquet("p"),
    "dask pattern": lambda: dd.read_csv("d/*.csv").query("x > 1"),
    "dask join": lambda: dd.from_pandas(TABLE.to_pandas(), 2).merge(dd.read_csv("d/c.csv")),
    "dask function": lambda: dd.from_map(pd.read_csv, [Path("d/a.csv"), Path("d/c.csv")]),
    "dask home": lambda: dd.from_map(pd.read_csv, ["~/d/c.csv"]),
    "dask delayed": lambda: dd.from_delayed([dask.delayed(pd.read_csv)("d/c.csv")]),
    "dask parquet folder": lambda: dd.read_parquet("p"),
    "dask parquet by arrow": lambda: dd.read_parquet(str(Path("p").absolute()), filesystem="arrow"),
}


@pytest.mark.parametrize("kind", LAZY)
def test_the_files_behind_a_lazy_table_are_not_overwritten(here, monkeypatch, kind):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(here))
    Path("d").mkdir()
    Path("p/k=1").mkdir(parents=True)
    for name in ("a", ODD, "c"):
        TABLE.write_csv(f"d/{name}.csv")
        TABLE.write_parquet(f"p/k=1/{name}.parquet")
    Path("old.csv").write_text("An earlier output.")
    source = here / ("p/k=1/c.parquet" if "parquet" in kind else "d/c.csv")
    data, before = LAZY[kind](), contents(here)
    model = kaiki.fit("y ~ x", data)
    predicted = kaiki.equation("2*x").predictions(data)
    monkeypatch.chdir("p")
    for write in (model.report, model.save, model.save_residuals, predicted.report):
        assert refusal(write, source).code == "overwrites_input"
    assert contents(here) == before
    model.report(here / "old.csv")
    assert pl.read_csv(here / "old.csv").height == 2


def test_a_file_that_polars_was_given_open_is_not_overwritten(here):
    TABLE.write_csv("c.csv")
    with Path("c.csv").open("rb") as file:
        model = kaiki.fit("y ~ x", pl.scan_csv(file))
    assert refusal(model.report, "c.csv").code == "overwrites_input"


def test_a_file_beside_those_of_a_lazy_table_may_be_replaced(here):
    for name in "abcd":
        TABLE.write_csv(f"{name}.csv")
    kaiki.fit("y ~ x", pl.scan_csv(["a.csv", "b.csv", "c.csv"])).report("d.csv")
    assert pl.read_csv("d.csv").height == 2
