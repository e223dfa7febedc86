"""Who may see the pages. Agents share this machine's loopback, and other sites share the person's browser."""

import hashlib
import os
import secrets
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from treadle.process.lock import Lock

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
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
    """It is kept in the ledger's folder, which the sandbox hides from agents."""
    file = state / "dashboard-token"
    with Lock.take(state / "locks/token"):
        token = file.read_bytes().strip() if file.exists() and not renew else b""
        if len(token) != 2 * _TOKEN_BYTES or not token.isalnum():
            token = secrets.token_hex(_TOKEN_BYTES).encode()
            file.unlink(missing_ok=True)
            with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                stream.write(token)
    return token.decode()


def prefix_for(token: str) -> str:
    """Where the pages are.

    A browser sends a host's cookies to all its ports, and so to any server that an agent has written. Ours is
    bound to a path that such a server cannot guess.
    """
    return "/" + hashlib.sha256(token.encode()).hexdigest()[:16]


class Guard:
    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str] = ()) -> None:
        self._app = app
        self._token = token
        self._hosts = {*_LOOPBACK, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            await (self._instead(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        """The answer to a request that must not reach the pages."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if _name_in(host) not in self._hosts:
            return PlainTextResponse("This host name is refused. See `treadle serve --allow-host`.\n", 403)
        own_origin = origin in (f"http://{host}", f"https://{host}")
        if origin is not None and not own_origin:
            return PlainTextResponse("A request from another site is refused.\n", 403)
        if request.method == "GET" and self._is_token(request.query_params.get("token")):
            prefix = prefix_for(self._token)
            entry = RedirectResponse(f"{prefix}/", 303)
            entry.set_cookie(_COOKIE, self._token, _COOKIE_SECONDS, path=prefix, httponly=True, samesite="lax")
            return entry
        if not self._is_token(request.cookies.get(_COOKIE)):
            return PlainTextResponse("The token is missing. Open the address that `treadle serve` printed.\n", 401)
        if request.method not in ("GET", "HEAD") and not own_origin:
            return PlainTextResponse("A request that does not say where it comes from is refused.\n", 403)
        return None

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._token.encode())


def _name_in(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
