import pytest
from render.chromium import browser  # noqa: F401
from web.serving import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    assert server.stop() == "", "a traceback or a log line, which could hold the token"
