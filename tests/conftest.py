import logging

import pytest


@pytest.fixture(scope="session")
def client():
    """A Dask cluster of two worker processes, which listens on loopback only."""
    from distributed import Client, LocalCluster

    settings = {
        "host": "127.0.0.1",
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "silence_logs": logging.CRITICAL,
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
