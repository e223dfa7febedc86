"""What the agents are printing now, and the latest events."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from treadle.steps.context import Project
from treadle.text import one_line, printable
from treadle.web.render import Page, Query
from treadle.workspace.pool import attempt_folder

_TAIL_BYTES = 128 * 2**10
_LINES = 40
_EVENTS = 30
# What a person wants from a client's JSON events, whichever client it is.
_TELLING = ("text", "command", "file_path", "filePath", "pattern", "message", "content")


def page(project: Project, query: Query) -> Page:
    return part(project, query)._replace(template="live")


def part(project: Project, query: Query) -> Page:
    ledgers = {name: project.ledger(name) for name in project.loop_names(at_work=True)}
    attempts = [
        {
            "loop": name,
            "id": attempt.order.task.id,
            "title": one_line(attempt.order.task.title),
            "role": attempt.order.role,
            "phase": "being checked" if attempt.work else "at work" if attempt.order.agent else "handed out",
            "alive": not attempt.order.agent or project.is_running(name),
            "seconds": max(0, round(project.clock.now() - attempt.started)),
            "output": _output(attempt_folder(project.state, attempt.order.id)),
        }
        for name, ledger in ledgers.items()
        for attempt in ledger.attempts.open()
    ]
    events = [event for ledger in ledgers.values() for event in ledger.journal.latest(_EVENTS)]
    events.sort(key=lambda event: -event.id)
    return Page("live_part", "Live", {"attempts": attempts, "events": events[:_EVENTS]})


def _output(folder: Path) -> str:
    said = [one for line in _tail(folder / "output.log") for one in _readable(line)]
    return "\n".join(line[:400] for line in [*said[-_LINES:], *_tail(folder / "stderr.log")[-_LINES // 4 :]])


def _tail(file: Path) -> list[str]:
    try:
        with file.open("rb") as stream:
            start = stream.seek(max(0, file.stat().st_size - _TAIL_BYTES))
            lines = printable(stream.read(_TAIL_BYTES).decode(errors="replace")).splitlines()
    except OSError:
        return []
    return lines[1:] if start else lines


def _readable(line: str) -> list[str]:
    try:
        event = json.loads(line) if line.startswith("{") else None
        return [one_line(text, 400) for text in _told_in(event)] if event and "type" in event else [line]
    except (ValueError, RecursionError):
        return [line]


def _told_in(value: Any) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(inner, dict | list):
            yield from _told_in(inner)
        elif key in _TELLING and isinstance(inner, str) and inner.strip():
            yield inner
