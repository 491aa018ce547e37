"""The server's life: its port, its private folder, its address and its end."""

import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from kaiki.errors import KaikiError
from kaiki.text import Language, Text
from kaiki.web.guard import HOST, Guard
from kaiki.web.jobs import Jobs
from kaiki.web.routes import application
from kaiki.web.store import FileStore

# SIGHUP is the closing of the terminal's window. Windows has SIGBREAK for that.
_ENDINGS = {"SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"}


def serve(port: int | None, open_browser: bool, lang: Language) -> None:
    """Serve the page until interrupted. Without a `port`, any free one is taken."""
    stopping = threading.Event()
    with (
        _listen(port or 0) as listener,
        _noting_signals(stopping),
        TemporaryDirectory(prefix="kaiki-", ignore_cleanup_errors=True) as folder,
        Jobs(stopping) as jobs,
    ):
        port, token = listener.getsockname()[1], secrets.token_urlsafe(32)
        address = f"http://{HOST}:{port}/?token={token}"
        app = Guard(application(FileStore(Path(folder)), jobs, lang), port, token)
        message = Text("kaiki is ready. Open this address in a browser; Ctrl+C here stops it.")
        print(message.render(lang), address, sep="\n", flush=True)
        if open_browser:
            _open(address, Path(folder))
        _Server(app, stopping).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, app: Guard, stopping: threading.Event) -> None:
        config = uvicorn.Config(
            app,
            log_level="critical",
            access_log=False,  # it would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._stopping = stopping

    async def on_tick(self, counter: int) -> bool:
        if await super().on_tick(counter):
            self._stopping.set()
        return self._stopping.is_set()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError):
        message = Text(
            "The port {port} is in use or not allowed. Choose another with --port, or leave"
            " --port out to take any free one.",
            port=port,
        )
        raise KaikiError("bad_port", message) from None
    # asyncio omits this for a socket that it did not make, and an answer's end then waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


@contextmanager
def _noting_signals(stopping: threading.Event) -> Iterator[None]:
    """A signal that would end the process at once lets it remove the uploads first."""
    endings = [each for each in signal.Signals if each.name in _ENDINGS]
    before = {each: signal.signal(each, lambda *_: stopping.set()) for each in endings}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _open(address: str, folder: Path) -> None:
    """By way of a private file, since other users can read the browser's command line."""
    page = folder / "open.html"
    page.write_text(f'<meta http-equiv="refresh" content="0;url={address}">', encoding="utf-8")
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
