"""The signals of healthchecks.io and its like: URL/start, URL, and URL/fail."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal
from urllib.parse import urlsplit

from treadle.alerts.urls import Undelivered, monitor_for
from treadle.project.context import Context

Signal = Literal["start", "success", "fail"]
_TIMEOUT = 5.0
_TRIES = 2
RENEW_EVERY = 300.0


def send(context: Context, signal: Signal, text: str = "") -> None:
    """Ping the monitor. A ping is never kept for later: a late one would say that the loop lives when it may not."""
    if not context.loop.ping:
        return
    try:
        parts = urlsplit(monitor_for(context.loop.ping))
        path = parts.path if signal == "success" else f"{parts.path.rstrip('/')}/{signal}"
        _post(parts._replace(path=path).geturl(), text)
    except Undelivered as problem:
        context.ledger.journal.add("warning", f"the {signal} ping was not delivered: {problem}")


@contextmanager
def renewing(context: Context) -> Iterator[None]:
    """Keep pinging while a run lasts.

    A monitor alerts unless a success follows a start within its grace time, which a run may well outlast.
    """
    over, limits = threading.Event(), context.loop.limits
    deadline = time.monotonic() + limits.time + limits.check_time  # a run that outlasts its limits hangs

    def renew() -> None:
        while context.loop.ping and not over.wait(RENEW_EVERY) and time.monotonic() < deadline:
            send(context, "success", "still running")
            send(context, "start")

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()  # a late start would be taken for a run that never ends


def _post(url: str, text: str) -> None:
    import httpx

    for _ in range(_TRIES):
        try:
            status = httpx.post(url, content=text, timeout=_TIMEOUT, follow_redirects=True).status_code
        except Exception as error:  # a bad proxy or certificate setting too; the message may quote the URL
            problem = type(error).__name__
            continue
        if status < 300:
            return
        problem = f"the monitor answered {status}"
    raise Undelivered(problem)
