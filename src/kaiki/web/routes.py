"""The page's files, and the requests that its scripts make.

The answer to a request under /api is lines of JSON, each a `jobs.Event`. A Text in it is given in
every language, so that the page can change language without asking again.
"""

from collections.abc import AsyncIterator, Callable
from concurrent.futures import wait
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Route

from kaiki import examples
from kaiki.data import sheet_names
from kaiki.errors import KaikiError
from kaiki.options.settings import spelled_as_flags
from kaiki.render import html
from kaiki.text import Language, Text
from kaiki.web import choices
from kaiki.web.controls import FAMILY_OPTIONS, controls, translated
from kaiki.web.jobs import Jobs
from kaiki.web.preview import Previews
from kaiki.web.results import Results
from kaiki.web.store import MAX_UPLOAD, FileStore
from kaiki.web.words import WORDS

_MAX_REQUEST = 4 * 2**20
# Not left to mimetypes: Windows' registry often gives scripts a type that browsers will not run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class _Download(FileResponse):
    chunk_size = 2**22  # each costs a trip to a thread


def application(store: FileStore, jobs: Jobs, lang: Language) -> Starlette:
    results = Results(store)
    warming = jobs.submit(results.warm_up, lang)
    static = {each.name: each.read_bytes() for each in (files("kaiki.web") / "static").iterdir()}
    static |= {"report.css": html.stylesheet().encode(), "calculator.js": html.script().encode()}

    @spelled_as_flags()
    def translate(text: Text) -> dict[str, object]:
        return translated(text, store.with_names)

    def answer(work: Callable[[], object]) -> Response:
        async def lines() -> AsyncIterator[bytes]:
            async for event in jobs.events(work):
                yield msgspec.json.encode(event, enc_hook=translate) + b"\n"

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    def job(name: str, kind: type[Any], work: Callable[[Any], object]) -> Route:
        async def endpoint(request: Request) -> Response:
            asked = msgspec.json.decode(await request.body(), type=kind)
            return answer(lambda: work(asked))

        return Route(f"/api/{name}", endpoint, methods=["POST"], max_body_size=_MAX_REQUEST)

    def once_warm(work: Callable[[Any], object]) -> Callable[[Any], object]:
        """Two threads that import one library together may each see it half made."""
        return lambda asked: wait([warming]) and work(asked)

    async def static_file(request: Request) -> Response:
        if (name := request.path_params.get("name", "index.html")) not in static:
            raise HTTPException(404)
        return Response(static[name], media_type=_TYPES[PurePath(name).suffix])

    async def upload(request: Request) -> Response:
        with (
            store.adding(request.query_params.get("name", "")) as file,
            file.path.open("xb") as out,
        ):
            async for chunk in request.stream():
                out.write(chunk)
        return answer(
            lambda: {"file": file.id, "name": file.name, "sheets": sheet_names(file.path)}
        )

    async def download(request: Request) -> Response:
        file = store.get(request.path_params["id"])
        once = BackgroundTask(store.remove, file.id)
        return _Download(file.path, media_type="application/octet-stream", background=once)

    setup = {
        "lang": lang,
        "words": WORDS,
        "examples": examples.TO_FIT,
        "maxUpload": MAX_UPLOAD,
        "controls": controls(),
        "families": FAMILY_OPTIONS,
    }
    routes = [
        Route("/", static_file),
        Route("/static/{name}", static_file),
        Route("/api/uploads", upload, methods=["POST"], max_body_size=MAX_UPLOAD),
        Route("/api/files/{id}", download),
        job("setup", dict, lambda _: setup),
        job("preview", choices.PreviewRequest, Previews(store)),
        job("report", choices.ResultRequest, once_warm(results.report)),
        job("prediction", choices.PredictionRequest, once_warm(results.prediction)),
        job("report-file", choices.ReportDownload, once_warm(results.report_file)),
        job("prediction-file", choices.PredictionDownload, once_warm(results.prediction_file)),
    ]
    faults = dict.fromkeys([msgspec.DecodeError, ClientDisconnect, KaikiError], _bad_request)
    return Starlette(routes=routes, exception_handlers=faults)


def _bad_request(request: Request, error: Exception) -> Response:
    return Response(status_code=400)
