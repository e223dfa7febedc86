"""The signals of healthchecks.io and its like: URL/start, URL, and URL/fail."""

from typing import Literal
from urllib.parse import urlsplit

from treadle.alerts.urls import Undelivered, monitor_for
from treadle.steps.context import Context

Signal = Literal["start", "success", "fail"]
_TIMEOUT = 5.0
_TRIES = 2


def send(context: Context, signal: Signal, text: str = "") -> None:
    """A ping is never kept for later: a late one would say that the loop lives when it may not."""
    if not context.loop.ping:
        return
    try:
        parts = urlsplit(monitor_for(context.loop.ping))
        path = parts.path if signal == "success" else f"{parts.path.rstrip('/')}/{signal}"
        _post(parts._replace(path=path).geturl(), text)
    except Undelivered as problem:
        context.ledger.journal.add("warning", f"the {signal} ping was not delivered: {problem}")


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
