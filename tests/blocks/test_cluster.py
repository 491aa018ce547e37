"""A real Dask cluster, with worker processes on loopback."""

import json
import os
import pickle
import signal
import socket
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from reference.results import assert_same, everything, refusal

import kaiki
from kaiki import progress
from kaiki.blocks import cluster

FORMULA = "y ~ x + z + shop"
ROWS = 9000


@pytest.fixture(scope="module")
def table():
    """Synthetic. Shop “late” has rows only at the end, and some cells are missing."""
    random = np.random.default_rng(5)
    x, z = random.standard_normal((2, ROWS)).round(4)
    shop = random.choice(["east", "north", "west"], ROWS)
    shop[-200:] = "late"
    y = (x + (shop == "west") + random.logistic(size=ROWS) > 0).astype(int)
    z[::97] = np.nan
    return pl.DataFrame({"y": y, "x": x, "z": z, "shop": shop}, nan_to_null=True)


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for number, part in enumerate(table.iter_slices(ROWS // 6)):
        part.write_csv(folder / f"{number}.csv")
    return folder


@pytest.fixture(scope="module")
def expected(table):
    return everything(kaiki.fit(FORMULA, table))


def assert_equal(model, expected):
    assert_same(everything(model), expected, rel=1e-10, tiny=1e-11)


def test_workers_read_their_own_files_and_keep_the_blocks(client, folder, expected):
    model = kaiki.fit(FORMULA, folder, client=client)
    assert sum(bool(keys) for keys in client.has_what().values()) == 2
    assert_equal(model, expected)


def test_a_dask_frame_is_data_with_or_without_a_cluster(client, table, expected):
    frame = dd.from_pandas(table.to_pandas(), npartitions=4)
    assert_equal(kaiki.fit(FORMULA, frame, client=client), expected)
    assert_equal(kaiki.fit(FORMULA, frame), expected)


def test_the_command_line_takes_an_address(client, folder, expected):
    command = [sys.executable, "-m", "kaiki", "fit", folder, FORMULA, "--format", "json"]
    address = client.scheduler.address
    result = subprocess.run([*command, "--scheduler", address], capture_output=True, check=True)
    assert_same(json.loads(result.stdout)["coefficients"], expected["coefficients"], rel=1e-10)
    assert not result.stderr


def test_only_small_summaries_come_back(client, folder, monkeypatch, tmp_path):
    sizes, results = [], cluster.ClusterStore.results

    def measured(store, futures):
        found = results(store, futures)
        sizes.extend(len(pickle.dumps(each)) for each in found)
        return found

    monkeypatch.setattr(cluster.ClusterStore, "results", measured)
    kaiki.fit(FORMULA, folder, client=client).to_dict()
    assert 0 < max(sizes) < 8 * ROWS // 6  # less than one column of one file


def test_a_refusal_on_a_worker_names_its_place(client, folder):
    error = refusal(kaiki.fit, "y ~ log(x)", folder, client=client)
    assert error.code == "not_finite"
    assert error.message.render() == refusal(kaiki.fit, "y ~ log(x)", folder).message.render()


def test_a_scheduler_that_does_not_answer_is_a_clear_error(folder, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.3)
    with socket.socket() as bound:  # bound but not listening, so nobody else can have the port
        bound.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{bound.getsockname()[1]}"
        assert refusal(kaiki.fit, FORMULA, folder, scheduler=address).code == "no_cluster"


def test_a_worker_killed_during_a_fit_changes_nothing(client, folder, expected):
    before, passes = client.run(os.getpid), []

    def kill_one(news):
        if news and news.done == 0:
            passes.append(news)
            if len(passes) == 14:
                held = client.has_what()
                os.kill(before[max(held, key=lambda worker: len(held[worker]))], signal.SIGKILL)

    with progress.listening(kill_one):
        model = kaiki.fit(FORMULA, folder, client=client)
    assert len(passes) > 14
    assert_equal(model, expected)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != set(before.values())
