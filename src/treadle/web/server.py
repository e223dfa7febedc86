"""The routes, and the server on loopback."""

import socket
from collections.abc import Callable, Collection
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from treadle.errors import TreadleError
from treadle.i18n import speaking
from treadle.web import coverage, home, inbox, live, loops, review, search, tasks
from treadle.web.decide import Notice, decide, form_in
from treadle.web.guard import Guard
from treadle.web.render import Missing, Page, Query, Renderer
from treadle.web.visit import Visit

ADDRESS = "127.0.0.1"
MOST_FORM_BYTES = 2**20
_NOTICES_KEPT = 50
View = Callable[[Visit], Page]
_VIEWS: dict[str, View] = {
    "/": home.page,
    "/inbox": inbox.page,
    "/review": review.page,
    "/search": search.page,
    "/loop": loops.page,
    "/coverage": coverage.page,
    "/task": tasks.page,
    "/live": live.page,
}


def application(root: Path | None, state: Path, hosts: Collection[str] = ()) -> ASGIApp:
    """Make the dashboard. With no `root`, it serves every project. The token is in `state`."""

    def pages_at(prefix: str) -> ASGIApp:
        pages = _Pages(root, prefix)
        routes = [
            *(Route(path, pages.showing(view)) for path, view in _VIEWS.items()),
            Route("/decide", pages.decide, methods=["POST"]),
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
        ]
        return Starlette(routes=[Mount(prefix, routes=routes)])

    return Guard(pages_at, state, hosts)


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
    def __init__(self, root: Path | None, prefix: str) -> None:
        self._root = root
        self._prefix = prefix
        self._renderer = Renderer(prefix, root.name if root else "")
        self._language = "en"  # of the last page, for one that has no loop to ask
        self._notices: dict[str, Notice] = {}
        self._decided = 0

    def showing(self, view: View) -> Callable[[Request], Response]:
        def show(request: Request) -> Response:
            query = dict(request.query_params)
            notice = self._notices.pop(query.pop("after", ""), None)
            here = f"{request.url.path.removeprefix(self._prefix)}?{urlencode(query)}"
            try:
                with Visit(self._root, query, self._language) as visit:
                    page = view(visit)
            except TreadleError as error:
                return self._refusal(error)
            self._language = visit.language
            with speaking(visit.language):
                return HTMLResponse(self._renderer.render(page, notice=notice, troubles=visit.troubles, here=here))

        return show

    async def decide(self, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MOST_FORM_BYTES:
                return self._refusal(TreadleError("the text is longer than 1 MB", "go back, and shorten it"), 413)
        form = form_in(body)
        try:
            notice = await run_in_threadpool(self._decide, form)
        except TreadleError as error:
            return self._refusal(error, typed=form.get("text", ""))
        self._decided += 1
        self._notices[str(self._decided)] = notice
        self._notices.pop(str(self._decided - _NOTICES_KEPT), None)
        path, _, query = form.get("back", "").partition("?")
        if form["verb"] == "merge":  # the ticks were for that merge
            query = urlencode([pair for pair in parse_qsl(query) if pair[0] != "left"])
        if path not in _VIEWS or (path == "/task" and notice.card is None and form["verb"] in ("reject", "skip")):
            path, query = "/", ""  # a follow-up that is dropped has no page any more
        return RedirectResponse(f"{self._prefix}{path}?{urlencode([*parse_qsl(query), ('after', self._decided)])}", 303)

    def _decide(self, form: Query) -> Notice:
        with Visit(self._root, form, self._language) as visit:
            return decide(visit)

    def _refusal(self, error: TreadleError, status: int = 409, typed: str = "") -> Response:
        page = Page("refusal", {"error": str(error), "typed": typed})
        with speaking(self._language):
            text = self._renderer.render(page, notice=None, troubles=[], here="/")
        return HTMLResponse(text, 404 if isinstance(error, Missing) else status)
