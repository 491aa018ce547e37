"""Who may ask, and what the browser may do with the answer.

The token travels in the page's address and then in a header, and never in a cookie: a browser
sends a host's cookies to all of its ports, and so to any other user who listens on one.
"""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kaiki.text import Text

HOST = "127.0.0.1"
TOKEN_HEADER = "X-Kaiki-Token"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
LOCKED = Text("Open the whole address that kaiki serve printed. It changes at every start.")


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if self._admits(Request(scope)):
            await self._app(scope, receive, send_with_headers)
        else:
            refusal = PlainTextResponse(f"{LOCKED.render('en')}\n{LOCKED.render('ja')}\n", 403)
            await refusal(scope, receive, send_with_headers)

    def _admits(self, request: Request) -> bool:
        path, host = request.scope["path"], request.headers.get("host")
        own_origin = f"http://{host}"
        if host not in self._hosts or request.headers.get("origin", own_origin) != own_origin:
            return False
        if path.startswith("/static/"):  # the package's own files; an import carries no token
            return True
        if path == "/":
            token = request.query_params.get("token", "")
        else:
            token = request.headers.get(TOKEN_HEADER, "")
        return compare_digest(token.encode(), self._token)
