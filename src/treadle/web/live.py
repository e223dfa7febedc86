"""What the agents are printing now, and the latest events."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from treadle.process.output import latest_of
from treadle.project.context import Context, Project
from treadle.reports.summary import last_error
from treadle.schedule import symptoms
from treadle.text import printable
from treadle.web.render import Page
from treadle.web.visit import Visit
from treadle.workspace.pool import attempt_folder

_LINES = 40
_WIDTH = 400
_EVENTS = 30
AGENTS_LOGS = ("output.log", "stderr.log")
# What a person wants from a client's JSON events, whichever client it is.
_TELLING = ("text", "command", "file_path", "filePath", "pattern", "message", "content", "title")


def page(visit: Visit) -> Page:
    def look(project: Project) -> list[dict[str, Any]]:
        contexts = map(project.as_remembered, project.loop_names(at_work=True))
        return [
            {
                "at": visit.place(one),
                "troubles": (troubles := _troubles(one)),
                "work": _work(one, is_alive=not troubles),
                "events": one.ledger.journal.latest(_EVENTS),
            }
            for one in contexts
        ]

    loops = visit.everywhere(look)
    events = [(loop["at"], event) for loop in loops for event in loop["events"]]
    events.sort(key=lambda pair: (pair[1].at, pair[1].id), reverse=True)
    work = [(loop["at"], one) for loop in loops for one in loop["work"]]
    return Page("live", {"work": work, "events": events[:_EVENTS], "loops": loops})


def _troubles(context: Context) -> list[str]:
    """Why a run that seems to be at work is not, or why the last one ended badly."""
    latest = context.ledger.runs.latest()
    if latest and latest.stopped == "error":
        return list(filter(None, [last_error(context)]))
    return [one.message for one in (*symptoms.dead(context), *symptoms.hung(context, 0))]


def _work(context: Context, *, is_alive: bool) -> list[dict[str, Any]]:
    project, name = context.project, context.loop.name
    running, attempts = project.is_running(name) and is_alive, context.ledger.attempts.open()
    if running and not attempts:  # `setup` and the checks run on the base first
        return [{"attempt": None, "output": _output(project.state / "base" / name)}]
    return [
        {
            "attempt": attempt,
            "alive": running or not attempt.order.agent,
            "seconds": max(0, round(context.clock.now() - attempt.started)),
            "output": _output(attempt_folder(project.state, attempt.order.id)),
        }
        for attempt in attempts
    ]


def _output(folder: Path) -> str:
    """The output of whatever printed last: `setup`, the agent or a check."""
    try:
        files = [file for file in folder.glob("*") if file.suffix in (".log", ".live") and file.stat().st_size]
        newest = max(files, key=lambda file: file.stat().st_mtime).with_suffix(".log")
    except (OSError, ValueError):
        return ""
    if newest.name not in AGENTS_LOGS:
        return "\n".join(line[:_WIDTH] for line in _lines(newest)[-_LINES:])
    out, err = (_lines(folder / name) for name in AGENTS_LOGS)
    said = _readable(out[-_LINES * 25 :]) or out[-1:]
    streams = [said[-_LINES:], err[-_LINES // 4 :]]
    older, newer = streams if newest.name == "stderr.log" else reversed(streams)
    return "\n".join(line[:_WIDTH] for line in [*older, *newer])


def _lines(log: Path) -> list[str]:
    return printable(latest_of(log)).splitlines()


def _readable(lines: list[str]) -> list[str]:
    said: list[str] = []
    for is_piecemeal, run in groupby(lines, lambda line: line.startswith("{") and '_chunk"' in line):
        texts = [text for line in run for text in _texts_in(line)]
        # Over ACP, a message comes a few letters at a time.
        said += "".join(texts).splitlines() if is_piecemeal else [text[:_WIDTH].replace("\n", " ") for text in texts]
    return said


def _texts_in(line: str) -> list[str]:
    try:
        event = json.loads(line) if line.startswith("{") else {}
        return list(map(printable, _told_in(event))) if event.keys() & {"type", "jsonrpc"} else [line]
    except (ValueError, RecursionError):
        return [line]


def _told_in(value: Any) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(inner, dict | list):
            yield from _told_in(inner)
        elif key in _TELLING and isinstance(inner, str) and inner:
            yield inner
