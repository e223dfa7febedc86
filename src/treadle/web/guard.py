"""Who may see the pages. Agents share this machine's loopback, and other sites share the person's browser."""

import hashlib
import os
import secrets
from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from treadle.i18n import speaking, tr
from treadle.process.lock import Lock
from treadle.text import tail_of

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_FILE = "dashboard-token"
_COOKIE = "treadle"
_COOKIE_SECONDS = 90 * 86400
_TOKEN_BYTES = 24
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def token_in(state: Path, *, renew: bool = False) -> str:
    """Give the dashboard's token.

    It is kept in the ledger's folder or the user's, which the sandbox hides from agents.
    """
    with Lock.take(state / "locks/token"):
        if renew or not _stored_in(state):
            (state / _FILE).unlink(missing_ok=True)
            with open(state / _FILE, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                stream.write(secrets.token_hex(_TOKEN_BYTES))
        return _stored_in(state)


def _stored_in(state: Path) -> str:
    token = tail_of(state / _FILE, 1000).strip()
    return token if len(token) == 2 * _TOKEN_BYTES and token.isascii() and token.isalnum() else ""


def _prefix_for(token: str) -> str:
    """Where the pages are.

    A browser sends a host's cookies to all its ports, and so to any server that an agent has written. Ours is
    bound to a path that such a server cannot guess.
    """
    return "/" + hashlib.sha256(token.encode()).hexdigest()[:16]


class Guard:
    def __init__(self, pages_at: Callable[[str], ASGIApp], state: Path, hosts: Collection[str] = ()) -> None:
        self._pages_at = lru_cache(1)(pages_at)
        self._state = state
        self._hosts = {*_LOOPBACK, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            token = _stored_in(self._state)  # each time, since another command may have replaced it
            answer = self._instead(Request(scope), token) or self._pages_at(_prefix_for(token))
            await answer(scope, receive, send_with_headers)

    def _instead(self, request: Request, token: str) -> Response | None:
        """The answer to a request that must not reach the pages."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if _name_in(host) not in self._hosts:
            return PlainTextResponse("This host name is refused. See `treadle serve --allow-host`.\n", 403)
        own_origin = origin in (f"http://{host}", f"https://{host}")
        if origin is not None and not own_origin:
            return PlainTextResponse("A request from another site is refused.\n", 403)
        if request.method == "GET" and _matches(request.query_params.get("token"), token):
            prefix = _prefix_for(token)
            entry = RedirectResponse(f"{prefix}/", 303)
            entry.set_cookie(_COOKIE, token, _COOKIE_SECONDS, path=prefix, httponly=True, samesite="lax")
            return entry
        if not _matches(request.cookies.get(_COOKIE), token):
            return PlainTextResponse(_no_token(request), 401)
        if request.method not in ("GET", "HEAD") and not own_origin:
            return PlainTextResponse("A request that does not say where it comes from is refused.\n", 403)
        return None


def _no_token(request: Request) -> str:
    """No loop may be read yet, so the browser says which language to speak."""
    with speaking("ja" if request.headers.get("accept-language", "").startswith("ja") else "en"):
        return tr("The token is missing. Open the address that `treadle serve` printed.") + "\n"


def _matches(given: str | None, token: str) -> bool:
    return bool(token) and secrets.compare_digest((given or "").encode(errors="replace"), token.encode())


def _name_in(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
