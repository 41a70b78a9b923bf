"""The review page's server. It answers this machine's own browser, and no other site's page."""

import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import fastapi
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse

from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.settings import Settings
from cracktrace.review.edits import Edit
from cracktrace.review.session import Order, ReviewSession, StaleError
from cracktrace.review.views import View

_LOOPBACK = "127.0.0.1"
_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_FILES = {path.name: path for path in _PAGE.rglob("*") if path.suffix in _TYPES}
_MAX_BODY_BYTES = 2_000_000
_HEADERS = {
    # The viewer styles its own elements.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; worker-src blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Number = Annotated[int, fastapi.Path(ge=0, lt=2**31)]


class _Change(Settings):
    """``revision`` is the state of the photo that the page was showing."""

    revision: str
    edit: Edit


def review_app(session: ReviewSession, port: int, spell: Callable[[str], str]) -> FastAPI:
    """``spell`` writes the parameters that a message names as the user would type them."""
    app = FastAPI(openapi_url=None)  # Its pages of documentation would load from a CDN.
    hosts = {f"{name}:{port}" for name in (_LOOPBACK, "localhost")}

    @app.middleware("http")
    async def guard(
        request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        headers = request.headers
        host, length = headers.get("host", "").lower(), headers.get("content-length", "")
        # A link on another site may open the page itself, which holds no data.
        is_link = request.url.path == "/" and headers.get("sec-fetch-dest") == "document"
        is_own_site = headers.get("sec-fetch-site", "none") in ("same-origin", "none") or is_link
        if (
            host not in hosts
            or headers.get("origin", f"http://{host}") != f"http://{host}"
            or not is_own_site
        ):
            return _refusal(403, "This page answers only at its own address, and only to itself.")
        if request.method == "POST":
            if headers.get("content-type", "").partition(";")[0] != "application/json":
                return _refusal(415, "Edits are sent as JSON.")
            if not length.isdecimal() or int(length) > _MAX_BODY_BYTES:
                return _refusal(413, "That edit is too large.")
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(CracktraceError)
    @app.exception_handler(OSError)
    def explain(request: Request, error: Exception) -> Response:
        return _refusal(409 if isinstance(error, StaleError) else 400, spell(str(error)))

    @app.exception_handler(LookupError)
    def not_found(request: Request, error: Exception) -> Response:
        return _refusal(404, "These results have no such photo. Load the page again.")

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        return _refusal(422, f"That request makes no sense: {error.errors()[0]['msg']}.")

    def respell(detail: View) -> View:
        warnings = list(map(spell, detail["warnings"]))
        return detail | {"warnings": warnings, "missing": spell(detail.get("missing", ""))}

    @app.get("/api/photos")
    def photos(order: Order = "grade") -> View:
        return session.listing(order)

    @app.get("/api/photos/{image_id}")
    def photo(image_id: Number) -> View:
        return respell(session.detail(image_id))

    @app.post("/api/photos/{image_id}")
    def edit(image_id: Number, change: _Change) -> View:
        return respell(session.edit(image_id, change.revision, change.edit))

    @app.get("/api/photos/{image_id}/{halvings}/{column}/{row}")
    def tile(
        image_id: Number,
        halvings: Annotated[int, fastapi.Path(ge=0, le=24)],
        column: Number,
        row: Number,
    ) -> Response:
        return Response(session.tile(image_id, halvings, column, row), media_type="image/jpeg")

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        return FileResponse(_FILES[name], media_type=_TYPES[_FILES[name].suffix])

    return app


def serve(
    session: ReviewSession, port: int, announce: Callable[[str], None], spell: Callable[[str], str]
) -> None:
    """Serve until Ctrl-C. Port 0 takes any that is free."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"Port {port} cannot be used ({error}). Choose another `port`.") from error
    port = listener.getsockname()[1]
    config = uvicorn.Config(
        review_app(session, port, spell), log_level="warning", timeout_graceful_shutdown=3
    )
    with listener, suppress(KeyboardInterrupt):
        announce(f"http://{_LOOPBACK}:{port}/")
        uvicorn.Server(config).run([listener])
    session.write_outputs()


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"message": message}, status)
