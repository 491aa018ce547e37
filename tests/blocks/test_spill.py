"""Blocks beyond the budget go to a private folder, which never outlives the work."""

import gc
import signal
import subprocess
import sys
import tempfile
import time
import tracemalloc

import numpy as np
import polars as pl
import pytest
from reference.results import refusal

import kaiki
from kaiki.blocks import LocalStore


@pytest.fixture
def spill_root(tmp_path, monkeypatch):
    root = tmp_path / "temporary"
    root.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(root))
    monkeypatch.setenv("TMPDIR", str(root))
    return root


def synthetic(rows, columns=4):
    random = np.random.default_rng(1)
    x = random.standard_normal((columns, rows))
    y = (x[0] + random.logistic(size=rows) > 0).astype(float)
    return pl.DataFrame({"y": y, **{f"x{at}": column for at, column in enumerate(x)}})


def test_the_folder_is_private_and_goes_with_the_model(spill_root):
    model = kaiki.fit("y ~ .", synthetic(30_000), memory="1MB")
    (folder,) = spill_root.iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    assert any(folder.iterdir())
    del model
    gc.collect()
    assert not any(spill_root.iterdir())


def test_data_that_fits_is_not_written_anywhere(spill_root):
    model = kaiki.fit("y ~ .", synthetic(30_000))
    assert model.summary()["auc"][0] > 0.7
    assert not any(spill_root.iterdir())


def test_consumed_and_dropped_blocks_give_their_room_back():
    store = LocalStore(memory=2 * 3 * 8000)
    blocks = store.hold(np.full(1000, float(number)) for number in range(5))
    assert (store.used, store.has_spilled) == (3 * 8000, True)
    doubled = blocks.derive(lambda block: [2 * block], consume=True)
    assert list(doubled.map(np.mean)) == [0, 2, 4, 6, 8]
    del doubled
    assert store.used == 0


def test_the_whole_analysis_stays_within_the_budget(monkeypatch):
    monkeypatch.setenv("KAIKI_THREADS", "2")
    table = synthetic(1_200_000, 8)  # 86 MB as floats
    kaiki.fit("y ~ .", table[:1000]).to_dict()  # so that no import is counted
    tracemalloc.start()
    try:
        kaiki.fit("y ~ .", table, memory="30MB").to_dict()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 45e6


@pytest.mark.parametrize("memory", ["2", "two gigabytes", "-1GB", "0MB", 0, 1.5])
def test_a_size_without_a_meaning_is_refused(memory):
    assert refusal(kaiki.fit, "y ~ .", synthetic(50), memory=memory).code == "bad_option"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
class TestAsAProcess:
    @pytest.fixture
    def command(self, tmp_path):
        synthetic(100_000).write_parquet(tmp_path / "data.parquet")
        return [sys.executable, "-m", "kaiki", "fit", tmp_path / "data.parquet", "--memory", "1MB"]

    @pytest.mark.parametrize(("formula", "status"), [("y ~ .", 0), ("y ~ x0 + log(x1)", 2)])
    def test_nothing_is_left_after_a_result_or_an_error(self, command, spill_root, formula, status):
        assert subprocess.run([*command, formula], capture_output=True).returncode == status
        assert not any(spill_root.iterdir())

    @pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
    def test_nothing_is_left_after_an_interruption(self, command, spill_root, stop):
        with subprocess.Popen(
            [*command, "y ~ .", "--validate", "--resamples", "10000"],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            while process.poll() is None and not any(spill_root.glob("*/*")):
                time.sleep(0.02)
            process.send_signal(stop)
            assert b"Traceback" not in process.communicate(timeout=30)[1]
        assert process.returncode not in (0, 2)
        assert not any(spill_root.iterdir())

    def test_a_full_disk_is_a_clear_error(self, command, spill_root):
        import resource

        result = subprocess.run(
            [*command, "y ~ .", "--lang", "en"],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        )
        assert result.returncode == 2
        assert "error[disk_full]" in result.stderr
        assert "TMPDIR" in result.stderr
        assert not any(spill_root.iterdir())
