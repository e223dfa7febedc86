"""One task, with its attempts, prompt, diff and evidence."""

from itertools import groupby
from typing import Any

from treadle.errors import TreadleError
from treadle.reports.task import details, diff_of, plan_of, prompt_of
from treadle.steps.context import Project
from treadle.text import one_line
from treadle.web import inbox
from treadle.web.lookup import loop_in, task_in
from treadle.web.render import Page, Query, number_in

MOST_SHOWN = 300_000
_READERS = {"diff": diff_of, "plan": plan_of, "prompt": prompt_of}


def page(project: Project, query: Query) -> Page:
    context = loop_in(project, query)
    record, number = task_in(context, query), number_in(query, "attempt")
    task = details(context, record)
    planned = any(attempt["role"] == "planner" for attempt in task["history"])
    tabs = [tab for tab in _READERS if {"diff": context.loop.edit, "plan": planned}.get(tab, True)]
    tab = query.get("show") if query.get("show") in tabs else "attempts"
    values: dict[str, Any] = {
        "task": task,
        "card": inbox.card(project, context.loop.name, record) if record.state in inbox.STUCK else None,
        "tabs": ["attempts", *tabs],
        "tab": tab,
        "number": number,
        "text": None,
    }
    if tab in _READERS:
        try:
            text, absent = _READERS[tab](context, record, number), "It is empty."
        except TreadleError as error:
            text, absent = "", str(error)
        shown = text[:MOST_SHOWN]
        blocks = _coloured(shown) if tab == "diff" else [("", shown)]
        values["text"] = {"blocks": blocks if text else [], "absent": absent, "cut": len(text) - len(shown)}
    return Page("task", one_line(record.task.title, 80), values)


def _coloured(diff: str) -> list[tuple[str, str]]:
    """Runs of lines of one kind."""
    marked, in_header = [], False
    for line in diff.removesuffix("\n").split("\n"):
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        kind = "file" if in_header else {"+": "added", "-": "removed", "@": "hunk"}.get(line[:1], "")
        marked.append((kind, line))
    return [(kind, "\n".join(line for _, line in run)) for kind, run in groupby(marked, key=lambda pair: pair[0])]
