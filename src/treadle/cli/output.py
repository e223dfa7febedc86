"""Printing. Whatever a task or an agent wrote is made unable to steer the terminal."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from treadle.ledger import last_event, notices_since
from treadle.ledger.journal import Event
from treadle.steps.context import Project
from treadle.text import one_line, printable, slug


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
    """For a prompt or a diff, which a program may be reading."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)


def indented(text: str, margin: int = 4) -> str:
    return "\n".join(" " * margin + line for line in printable(text).split("\n"))


def dollars(cost: float | None, *, estimate: bool = False) -> str:
    if cost is None:
        return "cost unknown"
    return (f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}") + (" (estimated)" if estimate else "")


def event_line(event: Event, *, dated: bool = False, loop: bool = False) -> str:
    at = time.strftime("%Y-%m-%d %H:%M:%S" if dated else "%H:%M:%S", time.localtime(event.at))
    subject = "/".join(filter(None, (event.loop if loop else None, event.task)))
    text = one_line(event.text, 600)
    if event.kind in ("landed", "proposed"):
        text = text.replace("(held)", f"({proof_in_words('held')})")
    return f"{at} {event.kind:<9} " + ": ".join(filter(None, (subject, text)))


@contextmanager
def relaying(project: Project) -> Iterator[None]:
    """Pass on what a command does to the checkout, which otherwise only the log would show."""
    since = last_event(project.database) if project.has_ledger else 0
    try:
        yield
    finally:
        for event in notices_since(project.database, since) if project.has_ledger else ():
            aside(f"{event.kind}: " + ": ".join(filter(None, (event.task, event.text))))


def proof_in_words(proof: str | None) -> str:
    """Beside work that is held for a person, the bare word `held` misleads."""
    return "checks still pass" if proof == "held" else str(proof)


def titled(task: str, title: str) -> str:
    """The title is left out where the id says the same."""
    return task if task == slug(title) and len(title) <= len(task) + 3 else f"{task}: {one_line(title, 100)}"
