"""A cluster that loses a worker gives the same answer or a refusal, and never waits for ever."""

import logging
import os
import signal
import time
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from reference.results import assert_same, refusal

import kaiki
from kaiki import progress
from kaiki.blocks import cluster
from kaiki.text import Text

FORMULA = "y ~ x"


@pytest.fixture(autouse=True)
def deadline():
    end = time.monotonic() + 60

    def check(news):
        assert time.monotonic() < end, "The analysis hangs."

    with progress.listening(check):
        yield check


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(3)
    x = random.standard_normal(3000)
    return pl.DataFrame({"y": (x + random.logistic(size=len(x)) > 0).astype(int), "x": x})


@contextmanager
def killing_the_workers(client):
    """Gives the function that does it. Their nannies start new ones, which hold nothing."""
    alive = client.run(os.getpid)
    doomed = set(alive)

    def kill():
        while alive:
            os.kill(alive.popitem()[1], signal.SIGKILL)

    yield kill
    while doomed & set(client.nthreads()):
        time.sleep(0.05)
    client.wait_for_workers(len(doomed))


def test_sent_data_lost_during_a_fit_is_a_refusal(client, table, deadline):
    """For files, see the test of a killed worker in test_cluster.py."""
    with (
        killing_the_workers(client) as kill,
        progress.listening(lambda news: (kill(), deadline(news))),
    ):
        error = refusal(kaiki.fit, FORMULA, table, client=client)
    assert error.code == "cluster_lost"


class TestALossAfterTheFit:
    @pytest.fixture(scope="class")
    @staticmethod
    def held(client, table, tmp_path_factory):
        path = tmp_path_factory.mktemp("lost") / "data.parquet"
        table.write_parquet(path)
        changed = path.with_name("changed")

        def read(part):
            if changed.exists():
                raise kaiki.KaikiError("changed", Text("{part} has changed.", part=part))
            return [part]

        held = {
            "sent": kaiki.fit(FORMULA, table, client=client),
            "read": kaiki.fit(FORMULA, path, client=client),
            "changed": cluster.ClusterStore(client).load([7], read).derive(lambda n: [n + 1]),
        }
        changed.touch()
        with killing_the_workers(client) as kill:
            kill()
        return held

    def test_sent_data_is_a_refusal_each_time(self, held):
        for result in (held["sent"].to_dict, held["sent"].residuals, held["sent"].to_dict):
            assert refusal(result).code == "cluster_lost"

    def test_files_are_read_again(self, held, table):
        expected = kaiki.fit(FORMULA, table).to_dict()
        assert_same(held["read"].to_dict()["model"], expected["model"], rel=1e-10)

    def test_a_refusal_to_read_again_comes_as_it_is(self, held):
        blocks = held["changed"]
        for use in (blocks.total, blocks.derive):
            error = refusal(use, range)
            assert (error.code, error.message.render()) == ("changed", "7 has changed.")


def test_a_process_that_inherited_its_client_is_refused(client, table, monkeypatch):
    model = kaiki.fit(FORMULA, table, client=client)
    monkeypatch.setattr(cluster, "_FIRST_USED_BY", os.getppid())
    for error in (
        refusal(model.residuals),
        refusal(kaiki.fit, FORMULA, table, client=client),
        refusal(kaiki.fit, FORMULA, table, scheduler=client.scheduler.address),
    ):
        assert error.code == "forked_process"
        assert "spawn" in str(error)


def test_a_cluster_with_nothing_left_is_a_refusal(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.3)
    settings = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "silence_logs": logging.CRITICAL,
    }
    with LocalCluster(n_workers=1, processes=False, **settings) as own:
        with Client(own, set_as_default=False) as client:
            store = cluster.ClusterStore(client)
            blocks = store.load([3], range)
            assert blocks.total(abs) == 3
            own.scale(0)
            while client.nthreads():
                time.sleep(0.05)
            assert refusal(blocks.total, abs).code == "cluster_lost"
        for use in (
            lambda: blocks.total(abs),
            lambda: blocks.derive(range),
            lambda: store.hold([1]),
        ):
            assert refusal(use).code == "cluster_lost"
