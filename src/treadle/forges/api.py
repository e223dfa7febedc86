"""HTTP as forges need it: waiting out rate limits, retrying outages, and following pages."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from typing import Any, TypeVar

import httpx
import msgspec

from treadle.config.values import duration_text
from treadle.forges.base import ForgeError
from treadle.process.clock import Clock
from treadle.text import one_line

T = TypeVar("T")
Query = Mapping[str, str | int]

PAUSES = (1, 2, 4, 8)  # seconds between tries
LONGEST_WAIT = 15 * 60
MOST_PAGES = 200
_UNTIMED_LIMIT = 60  # what GitHub asks for when it names no time
_TAIL = 8 * 2**20  # steps that run after a failure may print a server's whole log
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)


class Api:
    def __init__(
        self, url: str, tokens: Sequence[str], headers: Mapping[str, str], clock: Clock, token_fix: str
    ) -> None:
        """Each later one of the `tokens` takes over when the one before it has worked, and then expired."""
        self.token, *self._spare_tokens = tokens
        self._has_worked = False
        # httpx drops the token when a redirect leads to another host.
        headers = {"User-Agent": "treadle", "Authorization": f"token {self.token}", **headers}
        self._client = httpx.Client(base_url=url, headers=headers, timeout=30, follow_redirects=True)
        self._host = self._client.base_url.netloc.decode()
        self._clock = clock
        self._token_fix = token_fix

    def get(self, path: str, kind: type[T], query: Query | None = None) -> T:
        return self.read(self.send("GET", path, query=query), kind)

    def linked(self, path: str, kind: type[T], query: Query) -> Iterator[T]:
        """Each page of a list whose replies name the next one."""
        response, home = self.send("GET", path, query=query), self._client.base_url
        for _ in range(MOST_PAGES):
            yield self.read(response, kind)
            if "next" not in response.links:
                return
            following = response.url.join(response.links["next"]["url"])
            # Behind a proxy the link may name another host, which must not get the token.
            response = self.send("GET", str(home.copy_with(raw_path=following.raw_path)))
        raise self._too_long(path)

    def numbered(self, path: str, kind: type[T], query: Query, items: Callable[[T], Any] = bool) -> Iterator[T]:
        """Each page of a list that ends with one which has no `items`."""
        for number in range(1, MOST_PAGES + 1):
            page = self.get(path, kind, {**query, "page": number})
            if not items(page):
                return
            yield page
        raise self._too_long(path)

    def create(self, path: str, body: object, kind: type[T], find: Callable[[], T | None]) -> T:
        """POST something once. After a failure, `find` says whether it was made all the same."""
        for pause in (*PAUSES, None):
            try:
                return self.read(self.send("POST", path, body=body, repeat=False), kind)
            except ForgeError as error:
                passing = not 0 < error.status < 500
                if passing and pause:
                    self._clock.sleep(pause)  # a request that timed out may still be under way
                if found := find():
                    return found
                if not (passing and pause):
                    raise
        raise AssertionError

    def log(self, path: str) -> str:
        """The end of a job's output, which may be very long, without the time of each line."""
        kept = bytearray()
        try:
            with self._client.stream("GET", path) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    kept += chunk
                    del kept[:-_TAIL]
        except httpx.HTTPError as error:
            raise ForgeError(f"{self._host} did not give {path}: {type(error).__name__}") from None
        return _TIMESTAMP.sub("", kept.decode(errors="replace"))

    def send(
        self, method: str, path: str, *, query: Query | None = None, body: object = None, repeat: bool = True
    ) -> httpx.Response:
        """Send one request. Without `repeat`, only a request that a rate limit turned away is sent again."""
        for tries in count():
            last = tries >= len(PAUSES)
            try:
                response = self._client.request(method, path, params=query, json=body)
            except httpx.HTTPError as error:
                if last or not repeat:
                    problem = f"{self._host} cannot be reached: {one_line(str(error)) or type(error).__name__}"
                    raise ForgeError(problem, "check the address and the network, then run again") from None
                self._clock.sleep(PAUSES[tries])
                continue
            if response.is_success and not _is_graphql_limit(response):
                self._has_worked = True
                return response
            if response.status_code == 401 and self._has_worked and self._spare_tokens:
                self.token = self._spare_tokens.pop(0)
                self._client.headers["Authorization"] = f"token {self.token}"
                continue
            asked, outage = self._asked_to_wait(response), response.is_server_error
            if asked is not None and (last or asked > LONGEST_WAIT):
                problem = f"{self._host} takes no more requests for {duration_text(asked)}"
                raise ForgeError(problem, "run again after that", response.status_code if outage else 429)
            if last or (asked is None and not outage):
                raise self._refusal(response)
            if asked is not None or repeat:
                self._clock.sleep(max(asked or 0, PAUSES[tries]))
            if outage and not repeat:
                raise self._refusal(response)
        raise AssertionError

    def read(self, response: httpx.Response, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            problem = f"{self._host} answered {response.url.path} with something other than its API's reply: {error}"
            raise ForgeError(problem, "check the repository's address, and any proxy in between") from None

    def _asked_to_wait(self, response: httpx.Response) -> float | None:
        headers = response.headers
        now = _time(headers.get("date", "")) or self._clock.now()  # the two clocks may differ
        if after := headers.get("retry-after"):
            return int(after[:9]) if after.isdecimal() else max(0.0, (_time(after) or now + _UNTIMED_LIMIT) - now)
        if response.status_code not in (200, 403, 429):
            return None
        if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
            return max(0.0, int(reset[:12]) - now) + 1
        return _UNTIMED_LIMIT if response.status_code != 403 or "rate limit" in response.text.lower() else None

    def _refusal(self, response: httpx.Response) -> ForgeError:
        status, request = response.status_code, response.request
        fixes = {
            401: f"the token is wrong or has expired; {self._token_fix}",
            403: "give the token write access to the repository's contents, issues and pull requests",
            404: "check the repository's name, and that the token may see it",
        }
        fix = "run again when it is back" if response.is_server_error else fixes.get(status, "")
        problem = f"{self._host} answered {status} to {request.method} {request.url.path}: {_said(response)}"
        return ForgeError(problem, fix, status)

    def _too_long(self, path: str) -> ForgeError:
        return ForgeError(f"{path} on {self._host} has more than {MOST_PAGES} pages", "use a label with fewer issues")


def if_given(ask: Callable[[], T]) -> T | None:
    """Ask for something. None where the token may not ask that, or the forge has no such thing."""
    try:
        return ask()
    except ForgeError as error:
        if error.status in (403, 404, 410):
            return None
        raise


class _Said(msgspec.Struct):
    message: str = ""
    errors: list[dict[str, Any] | str] | None = None


def _is_graphql_limit(response: httpx.Response) -> bool:
    """GraphQL says that a rate limit is reached with status 200."""
    if not response.url.path.endswith("/graphql"):
        return False
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        errors = str(msgspec.json.decode(response.content, type=_Said).errors or "").lower()
        return "rate_limit" in errors or "rate limit" in errors
    return False


def _said(response: httpx.Response) -> str:
    try:
        said = msgspec.json.decode(response.content, type=_Said)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return response.reason_phrase
    details = (error if isinstance(error, str) else str(error.get("message", "")) for error in said.errors or ())
    return one_line("; ".join(filter(None, (said.message, *details))), 300) or response.reason_phrase


def _time(text: str) -> float | None:
    parts = parsedate_tz(text)
    return mktime_tz(parts) if parts else None
