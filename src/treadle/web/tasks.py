"""One task, with its attempts, prompt, diff and evidence."""

from pathlib import Path
from typing import Any

from treadle.errors import TreadleError
from treadle.model.task import TaskRecord
from treadle.reports.landed import untested_in
from treadle.reports.task import details, diff_of, log_of, plan_of, prompt_of
from treadle.web import inbox
from treadle.web.diffs import files_in
from treadle.web.live import AGENTS_LOGS
from treadle.web.render import Page, number_in
from treadle.web.visit import Visit

MOST_SHOWN = 300_000
_READERS = {"diff": diff_of, "plan": plan_of, "prompt": prompt_of}


def page(visit: Visit) -> Page:
    context, query = visit.loop(), visit.query
    at, record, number = visit.place(context), visit.task(context), number_in(query, "attempt")
    task = details(context, record)
    for attempt in task["history"]:
        logs = (Path(attempt["folder"], name) for name in AGENTS_LOGS if attempt["folder"])
        attempt["outputs"] = [log.name for log in logs if log.is_file() and log.stat().st_size]
    planned = any(attempt["role"] == "planner" for attempt in task["history"])
    tabs = [tab for tab in _READERS if {"diff": context.loop.edit, "plan": planned}.get(tab, True)]
    tab = query["show"] if query.get("show") in (*tabs, "log") else "attempts"
    values: dict[str, Any] = {
        "at": at,
        "task": task,
        "card": inbox.card(context, at, record),
        "is_earlier_work": tab in ("diff", "plan") and number not in (None, _number_of_decided(task, record, tab)),
        "is_gone": context.ledger.listing.is_gone(record.task.id),
        "tabs": ["attempts", *tabs, *(["log"] if tab == "log" else [])],
        "tab": tab,
        "number": number,
        "log": query.get("log"),
        "text": None,
    }
    if tab != "attempts":
        try:
            log, absent = query.get("log", ""), ""
            text = log_of(context, record, number, log) if tab == "log" else _READERS[tab](context, record, number)
        except TreadleError as error:
            text, absent = "", str(error)
        shown = text if query.get("whole") else text[:MOST_SHOWN]
        files = (
            files_in(shown, () if values["is_earlier_work"] else untested_in(context, record)) if tab == "diff" else []
        )
        values["text"] = {"shown": shown, "files": files, "absent": absent, "cut": len(text) - len(shown)}
    return Page("task", values)


def _number_of_decided(task: dict[str, Any], record: TaskRecord, tab: str) -> int | None:
    """Which attempt made the work or the design that a decision would be about."""
    attempt = record.history.design if tab == "plan" else record.history.work
    return next((number for number, one in enumerate(task["history"], 1) if one["id"] == attempt), None)
