"""The routes, and the server on loopback."""

import socket
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from treadle.errors import TreadleError
from treadle.steps.context import Project
from treadle.web import coverage, home, inbox, live, loops, tasks
from treadle.web.guard import Guard, prefix_for
from treadle.web.render import Missing, Page, Query, Renderer

ADDRESS = "127.0.0.1"
MOST_FORM_BYTES = 2**20
_NOTICES_KEPT = 50
View = Callable[[Project, Query], Page]
_VIEWS: dict[str, View] = {
    "/": home.page,
    "/inbox": inbox.page,
    "/loop": loops.page,
    "/coverage": coverage.page,
    "/task": tasks.page,
    "/live": live.page,
    "/live/part": live.part,
}


def application(folder: Path, token: str, hosts: Collection[str] = ()) -> ASGIApp:
    prefix = prefix_for(token)
    pages = _Pages(folder, prefix)
    routes = [
        *(Route(path, pages.showing(view)) for path, view in _VIEWS.items()),
        Route("/decide", pages.decide, methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    return Guard(Starlette(routes=[Mount(prefix, routes=routes)]), token, hosts)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((ADDRESS, port))
    except (OSError, OverflowError) as error:
        raise TreadleError(
            f"cannot listen on port {port}: {error}", "give another --port; 0 picks a free one"
        ) from None
    # Otherwise each page's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket) -> None:
    # No access log: the first request holds the token.
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", lifespan="off", ws="none", proxy_headers=False, server_header=False
    )
    uvicorn.Server(config).run([listener])


class _Pages:
    def __init__(self, folder: Path, prefix: str) -> None:
        self._folder = folder
        self._prefix = prefix
        self._renderer = Renderer(prefix, folder.name)
        self._notices: dict[str, inbox.Notice] = {}
        self._decided = 0

    def showing(self, view: View) -> Callable[[Request], Response]:
        def show(request: Request) -> Response:
            # Opened anew, as by a command: a page never shows a loop file that has since changed.
            project, notice = Project(self._folder), self._notices.pop(request.query_params.get("after", ""), None)
            try:
                with closing(project.database):
                    return HTMLResponse(self._renderer.render(view(project, request.query_params), notice))
            except TreadleError as error:
                return self._refusal(error, 404 if isinstance(error, Missing) else 409)

        return show

    async def decide(self, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MOST_FORM_BYTES:
                return self._refusal(TreadleError("the text is longer than 1 MB", "go back, and shorten it"), 413)
        form = inbox.form_in(body)
        try:
            notice = await run_in_threadpool(self._decide, form)
        except TreadleError as error:
            return self._refusal(error, 404 if isinstance(error, Missing) else 409, form.get("text", ""))
        self._decided += 1
        self._notices[str(self._decided)] = notice
        self._notices.pop(str(self._decided - _NOTICES_KEPT), None)
        return RedirectResponse(f"{self._prefix}/?after={self._decided}", 303)

    def _decide(self, form: Query) -> inbox.Notice:
        project = Project(self._folder)
        with closing(project.database):
            return inbox.decide(project, form)

    def _refusal(self, error: TreadleError, status: int, typed: str = "") -> Response:
        page = Page("refusal", "That did not work", {"error": str(error), "typed": typed})
        return HTMLResponse(self._renderer.render(page), status)
