"""One task, with its attempts, prompt, diff and evidence."""

from typing import Any

from treadle.errors import TreadleError
from treadle.reports.task import details, diff_of, log_of, plan_of, prompt_of
from treadle.web import inbox
from treadle.web.diffs import files_in
from treadle.web.render import Page, number_in
from treadle.web.visit import Visit

MOST_SHOWN = 300_000
_READERS = {"diff": diff_of, "plan": plan_of, "prompt": prompt_of}


def page(visit: Visit) -> Page:
    context, query = visit.loop(), visit.query
    at, record, number = visit.place(context), visit.task(context), number_in(query, "attempt")
    task = details(context, record)
    planned = any(attempt["role"] == "planner" for attempt in task["history"])
    tabs = [tab for tab in _READERS if {"diff": context.loop.edit, "plan": planned}.get(tab, True)]
    tab = query["show"] if query.get("show") in (*tabs, "log") else "attempts"
    values: dict[str, Any] = {
        "at": at,
        "task": task,
        "card": inbox.card(context, at, record),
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
        files = files_in(shown) if tab == "diff" else []
        values["text"] = {"shown": shown, "files": files, "absent": absent, "cut": len(text) - len(shown)}
    return Page("task", values)
