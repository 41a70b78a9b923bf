"""The app's server."""

import html
import secrets
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from cracktrace.app.guards import HEADERS, LOOPBACK, find_refusal
from cracktrace.app.projects import Library
from cracktrace.app.routes import (
    elements,
    home,
    outputs,
    photos,
    project,
    register,
    review,
    road,
    visits,
)
from cracktrace.app.views import explain
from cracktrace.app.workspaces import Workspaces
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.review.drawing import NoCrackError
from cracktrace.review.session import StaleError

_PAGE = Path(__file__).with_name("page")
# Windows may have other types registered for these.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_FILES = {p.relative_to(_PAGE).as_posix(): p for p in _PAGE.rglob("*") if p.suffix in _TYPES}


def create_app(workspaces: Workspaces, port: int, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)  # Its pages of documentation would load from a CDN.
    app.state.workspaces = workspaces
    app.include_router(home.router, prefix="/api")
    for screen in (project, photos, review, elements, register, road, visits, outputs):
        app.include_router(screen.router, prefix="/api/projects/{project_id}")

    @app.middleware("http")
    async def guard(
        request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        refusal = find_refusal(request, port, token)
        response = _refuse(*refusal) if refusal else await call_next(request)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.exception_handler(CracktraceError)
    @app.exception_handler(ClientDisconnect)
    @app.exception_handler(OSError)
    def tell_cause(request: Request, error: Exception) -> Response:
        remedy = "`as_drawn`" if isinstance(error, NoCrackError) else ""
        status = 409 if isinstance(error, StaleError) else 400
        return JSONResponse(explain(str(error), remedy), status)

    @app.exception_handler(HTTPException)
    def tell_status(request: Request, error: HTTPException) -> Response:
        return _refuse(error.status_code, error.detail)

    @app.exception_handler(RequestValidationError)
    def tell_malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _refuse(422, f"That was not understood. {first['loc'][-1]}: {first['msg']}.")

    @app.get("/{name:path}")
    def page(name: str) -> Response:
        if (path := _FILES.get(name or "index.html")) is None:
            raise HTTPException(404)
        return FileResponse(path, media_type=_TYPES[path.suffix])

    return app


def serve(workspaces: Workspaces, port: int, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C. Port 0 takes any that is free. The address holds a new token."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"Port {port} cannot be used ({error}). Choose another `port`.") from error
    # Or each reply's body would wait 40 ms for the browser to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_hex(24)
    app = create_app(workspaces, port, token)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)
    with listener, suppress(KeyboardInterrupt):
        announce(f"http://{LOOPBACK}:{port}/?token={token}")
        uvicorn.Server(config).run([listener])
    workspaces.close()


@contextmanager
def private_link(library: Library) -> Iterator[Callable[[str], str]]:
    """Give a function that hides an address behind a file which only this user can read.

    Other users can see the command that starts a browser, so the token must not be in it.
    """
    path = library.home / f"open-{secrets.token_hex(4)}.html"

    def link(address: str) -> str:
        library.make_home()
        path.touch(0o600)
        path.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">')
        return path.as_uri()

    try:
        yield link
    finally:
        path.unlink(missing_ok=True)


def _refuse(status: int, message: str) -> Response:
    return JSONResponse(explain(message), status)
