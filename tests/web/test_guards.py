"""Who is let in, what can be read, and what is left behind."""

import json
import re
import signal
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from web.serving import KAIKI, Server

from kaiki import KaikiError
from kaiki.web.server import _listen
from kaiki.web.store import MAX_UPLOAD, FileStore

CSV = b"y,x\n1,2\n2,3\n4,3\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="signals and modes are POSIX's")


def test_it_listens_on_loopback_only():
    with _listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_the_page_needs_the_token_in_its_address(server):
    assert server.request("GET", f"/?token={server.token}").status == 200
    for path in ("/", "/?token=", f"/?token={server.token[:-1]}", "/?token=%E3%81%82"):
        response = server.request("GET", path)
        assert response.status == 403
        assert server.token.encode() not in response.body


@pytest.mark.parametrize("name", ["setup", "uploads", "preview", "report", "files/birthwt", "x"])
def test_every_request_needs_the_token_in_a_header(server, name):
    stored, path = server.stored(), f"/api/{name}?token={server.token}"
    for method in ("GET", "POST"):
        for token in (None, "", server.token + "x", "é"):
            assert server.request(method, path, b"{}", X_Kaiki_Token=token).status == 403
    assert server.stored() == stored


def test_host_and_origin_must_be_its_own(server):
    def status(**headers):
        return server.request("POST", "/api/setup", b"{}", **headers).status

    for host in (f"127.0.0.1:{server.port}", f"localhost:{server.port}"):
        assert status(Host=host, Origin=f"http://{host}") == 200
    for host in (f"other.invalid:{server.port}", "127.0.0.1", f"127.0.0.1:{server.port}.invalid"):
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == 403
    for origin in ("null", "http://other.invalid", f"http://127.0.0.1:{server.port + 1}"):
        assert status(Origin=origin) == 403


def test_answers_forbid_other_hosts_and_set_no_cookie(server):
    for path in (f"/?token={server.token}", "/", "/static/main.js", "/nothing"):
        response = server.request("GET", path)
        policy = response.getheader("Content-Security-Policy")
        assert policy.startswith("default-src 'none'") and not re.search(r"unsafe|http|\*", policy)
        assert response.getheader("Referrer-Policy") == "no-referrer"
        assert response.getheader("Set-Cookie") is None


def test_only_what_was_uploaded_is_read(server, tmp_path):
    (path := tmp_path / "private.csv").write_bytes(CSV)
    server.upload("a.csv", CSV)
    for file in (str(path), "../private.csv", "*", "-", server.stored()[0].name):
        assert server.ask("preview", {"data": {"file": file}})["refusal"]["code"] == "no_file"
    for address in ("/static/../server.py", "/static/..%2Fserver.py", "/api/files/..%2Fopen.html"):
        assert server.request("GET", address).status == 404


def test_a_row_filter_reads_no_file(server, tmp_path):
    (path := tmp_path / "private.csv").write_bytes(CSV)
    reading = {"where": f"low in (select y from read_csv('{path}'))"}
    answer = server.ask("preview", {"data": {"file": "birthwt", "reading": reading}})
    assert answer["refusal"]["code"] == "bad_where"


@pytest.mark.parametrize("name", ["memory", "scheduler", "client", "output", "save", "seed"])
def test_options_that_the_page_lacks_are_refused(server, name):
    choices = {"data": {"file": "birthwt"}, "outcome": {"name": "low"}, "predictors": []}
    reading = {"file": "birthwt", "reading": {name: ""}}
    for change, status in [({}, 200), ({"options": {name: ""}}, 400), ({"data": reading}, 400)]:
        body = json.dumps({"choices": choices | change, "lang": "en"})
        assert server.request("POST", "/api/report", body).status == status


def test_a_malformed_request_is_refused(server):
    for body in ("{", "[]", b"\xff", b'{"lang": "\xff"}'):
        assert server.request("POST", "/api/report", body).status == 400


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("../../up.csv", "up.csv"),
        ("C:\\x\\y.csv", "y.csv"),
        ("*.csv", "*.csv"),
        ("a\0[1]", "a\0[1]"),
    ],
)
def test_an_uploads_name_is_only_shown(server, name, shown):
    before = set(server.stored())
    upload = server.upload(name, CSV)
    (path,) = set(server.stored()) - before
    assert upload["name"] == shown
    assert re.fullmatch(
        r"kaiki-\w+/[0-9a-f]{32}(\.csv)?", path.relative_to(server.temporary).as_posix()
    )
    assert len(server.ask("preview", {"data": {"file": upload["file"]}})["result"]["rows"]) == 3


def test_a_refusal_has_the_users_name_for_the_file(server):
    file = server.upload("空.csv", b"y,x\n")["file"]
    for message in server.ask("preview", {"data": {"file": file}})["refusal"]["message"].values():
        assert "空.csv" in message and file not in message and str(server.temporary) not in message


def test_an_upload_that_is_too_large_or_cut_short_leaves_nothing(server):
    before = server.stored()
    response = server.request("POST", "/api/uploads", CSV, Content_Length=str(MAX_UPLOAD + 1))
    assert response.status == 413
    connection = server.connect()
    headers = {"X-Kaiki-Token": server.token, "Content-Length": "1000"}
    connection.request("POST", "/api/uploads", CSV, headers)
    wait_until(lambda: server.stored() != before)
    connection.close()
    wait_until(lambda: server.stored() == before)


def test_a_full_store_lets_go_of_the_file_unused_for_longest(tmp_path):
    store, ids = FileStore(tmp_path, capacity=25), []
    for _ in range(3):
        with store.adding("a.csv") as file:
            file.path.write_bytes(bytes(10))
        ids.append(file.id)
        store.get(ids[0])
    assert sorted(path.stem for path in tmp_path.iterdir()) == sorted(ids[::2])
    with pytest.raises(KaikiError, match="kaiki"):
        store.get(ids[1])


@posix
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_uploads_are_private_and_go_on_exit(tmp_path, ending):
    server = Server(tmp_path)
    server.upload("a.csv", CSV)
    (path,) = server.stored()
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    server.process.send_signal(signal.Signals[ending])
    assert server.process.communicate(timeout=20)[0] == ""
    assert (server.process.returncode, list(tmp_path.iterdir())) == (0, [])


@posix
def test_the_browsers_command_line_has_no_token(tmp_path):
    browser, seen = tmp_path / "browser", tmp_path / "seen"
    browser.write_text(f'#!/bin/sh\necho "$@" > "{seen}"\n')
    browser.chmod(0o700)
    server = Server(tmp_path, (), BROWSER=str(browser))
    try:
        wait_until(lambda: seen.exists() and seen.read_text())
        assert server.token not in seen.read_text()
        assert server.address in Path(urlsplit(seen.read_text().strip()).path).read_text()
    finally:
        server.stop()


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [KAIKI, "serve", "--no-open", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "[bad_port]" in done.stderr


def wait_until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
