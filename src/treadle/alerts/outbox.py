"""Alerts wait in the ledger until every `notify` URL has taken them."""

import hashlib
import os
import time
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from treadle.alerts.urls import Undelivered, service_for
from treadle.ledger.facts import Fact
from treadle.process.lock import Lock
from treadle.project.context import Context

_RETRY_AFTER = 60.0
_TIMEOUT = 20.0
MOST_KEPT = 200


class Alert(Struct, frozen=True):
    title: str
    body: str
    kind: Literal["success", "warning", "failure"] = "warning"
    sent: tuple[str, ...] = ()  # the marks of the URLs that have it
    stands_for: int = 1
    id: str = field(default_factory=lambda: os.urandom(8).hex())


class Outbox(Struct, frozen=True):
    alerts: tuple[Alert, ...] = ()
    problem: str = ""
    tried: float = 0.0


def mark_of(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:12]


def waiting(context: Context) -> Outbox:
    return (context.loop.notify and context.ledger.facts.get(Fact.ALERT_OUTBOX, Outbox)) or Outbox()


def put(context: Context, alerts: Sequence[Alert]) -> None:
    if not (alerts and context.loop.notify):
        return
    title = f"{context.repo.root.name}/{context.loop.name}"
    with context.ledger.transaction():
        box = waiting(context)
        kept = (*box.alerts, *(replace(alert, title=f"{title}: {alert.title}") for alert in alerts))
        if len(kept) > MOST_KEPT:
            count = sum(alert.stands_for for alert in kept[: 1 - MOST_KEPT])
            older = Alert(f"{title}: {count:,} older alerts were not sent", "See `treadle log`.", stands_for=count)
            kept = (older, *kept[1 - MOST_KEPT :])
        context.ledger.facts.set(Fact.ALERT_OUTBOX, replace(box, alerts=kept))


def deliver(context: Context, *, insist: bool = False) -> None:
    """Send the alerts that wait.

    After a failure, the next try waits a minute unless `insist`: a dead service must not slow the run.
    """
    box = waiting(context)
    if not box.alerts or (box.problem and not insist and 0 <= context.clock.now() - box.tried < _RETRY_AFTER):
        return
    # One sender at a time, so that nothing goes twice. The holder may be the very runner that hangs.
    file = context.project.state / "locks" / f"{context.loop.name}.alerts"
    if not (lock := Lock.try_take(file, patience=_TIMEOUT if insist else 0)):
        return
    with lock:
        urls, problems = context.loop.notify, []
        for number, url in enumerate(urls, 1):
            try:
                for alert in waiting(context).alerts:
                    if mark_of(url) not in alert.sent:
                        _send(url, alert)
                        _note_sent(context, alert.id, mark_of(url))
            except Undelivered as problem:
                problems.append(str(problem) if len(urls) == 1 else f"URL {number}: {problem}")
        _settle(context, "; ".join(problems))


def _send(url: str, alert: Alert) -> None:
    """Send one alert.

    A service may refuse one alert for its words, and those behind it must not wait for ever: it gets a stub.
    """
    body, deadline = "The service refused the text of this alert. See `treadle log`.", time.monotonic() + _TIMEOUT / 2
    for form in (alert, alert, replace(alert, body=body)):
        try:
            return _notify(url, form)
        except Undelivered:
            if time.monotonic() > deadline:
                raise
    return _notify(url, replace(alert, title="Treadle", body=body))


def _notify(url: str, alert: Alert) -> None:
    import apprise

    service = service_for(url)
    sender = apprise.Apprise()
    sender.add(service)
    try:
        # Said to be plain text, so that Apprise escapes it for services that take HTML.
        sent = sender.notify(alert.body, alert.title, alert.kind, apprise.NotifyFormat.TEXT, timeout=_TIMEOUT)
    except Exception as error:
        raise Undelivered(f"{service.service_name} raised {type(error).__name__}") from None
    if not sent:
        raise Undelivered(f"the {service.service_name} service cannot be reached, or refused it")


def _note_sent(context: Context, sent: str, mark: str) -> None:
    with context.ledger.transaction():
        box = waiting(context)
        alerts = tuple(replace(a, sent=(*a.sent, mark)) if a.id == sent else a for a in box.alerts)
        context.ledger.facts.set(Fact.ALERT_OUTBOX, replace(box, alerts=alerts))


def _settle(context: Context, problem: str) -> None:
    ledger, marks = context.ledger, set(map(mark_of, context.loop.notify))
    with ledger.transaction():
        box = waiting(context)
        left = tuple(alert for alert in box.alerts if not marks <= set(alert.sent))
        ledger.facts.set(Fact.ALERT_OUTBOX, Outbox(left, problem, context.clock.now()) if left else None)
        if problem and problem != box.problem:
            ledger.journal.add("warning", f"an alert was not sent, and is kept for another try: {problem}")
