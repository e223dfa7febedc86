"""Printing. Whatever a task or an agent wrote is made unable to steer the terminal."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from treadle.i18n import speaking, tr
from treadle.ledger import events_since
from treadle.ledger.journal import Event
from treadle.model.task import Condition
from treadle.project.context import Project
from treadle.text import indented, one_line, printable, visible

_PATIENCE = 5  # seconds


def say(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)


def aside(*lines: str) -> None:
    print(printable("\n".join(lines)), file=sys.stderr, flush=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        aside(f"warning: {warning}")


def say_json(value: object) -> None:
    print(msgspec.json.encode(value).decode(), flush=True)


def say_exactly(text: str) -> None:
    """Print a prompt or a diff, which a program may be reading."""
    sys.stdout.write(visible(text) if sys.stdout.isatty() else text)


def event_line(event: Event, *, dated: bool = False, loop: bool = False) -> str:
    at = time.strftime("%Y-%m-%d %H:%M:%S" if dated else "%H:%M:%S", time.localtime(event.at))
    subject = "/".join(filter(None, (event.loop if loop else None, event.task)))
    return f"{at} {event.kind:<9} " + ": ".join(filter(None, (subject, one_line(event.text, 600))))


@contextmanager
def relaying(project: Project) -> Iterator[None]:
    """Pass on what a command does to the checkout and to other tasks' work, which otherwise only the log would show."""
    since = project.ledger("").journal.last_id() if project.has_ledger else 0
    try:
        yield
    finally:
        events = events_since(project.database, since) if project.has_ledger else []
        for event in (event for event in events if event.kind in ("warning", "moved", "set aside")):
            aside(f"{event.kind}: " + ": ".join(filter(None, (event.task, event.text))))


@contextmanager
def patiently(language: str) -> Iterator[None]:
    """Say what takes so long, where a decision has to wait for the project's checks."""
    with speaking(language):
        timer = threading.Timer(_PATIENCE, aside, [tr("This may take as long as the project's checks ...")])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def conditions_read(conditions: Iterable[Condition]) -> Iterator[str]:
    for condition in conditions:
        yield f"  line {condition.line}: {one_line(condition.text)}"
        yield indented(f"→ {condition.meaning}", 4)
