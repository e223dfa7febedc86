"""What waits for a person, and the buttons that decide it."""

import hashlib
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from msgspec import Struct

from treadle.errors import TreadleError
from treadle.inbox import decisions
from treadle.inbox.approve import approve
from treadle.ledger.figures import Past
from treadle.model.task import State, TaskRecord
from treadle.reports.waiting import commands_for
from treadle.steps.context import Context, Project
from treadle.steps.sync import sync
from treadle.text import excerpt, gist, one_line
from treadle.web.lookup import loop_in, task_in
from treadle.web.render import Missing, Page, Query, number_in

STUCK: tuple[State, ...] = ("needs_human", "failed")
_PAGE = 50
_MOST_COUNTED = 100
_ACTIONS: dict[str, tuple[Callable[[Context, str, str], object], str]] = {
    "answer": (decisions.answer, "will go on with your answer at the next run"),
    "approve": (approve, "will go on at the next run"),
    "retry": (decisions.retry, "will start again at the next run"),
    "reject": (decisions.reject, "is skipped, and its work will not land"),
    "skip": (decisions.skip, "is skipped"),
}


class Notice(Struct, frozen=True):
    text: str
    good: bool = True


def page(project: Project, query: Query) -> Page:
    number = number_in(query, "page") or 1
    values = waiting(project, _PAGE, (number - 1) * _PAGE)
    return Page("inbox", "Inbox", {**values, "number": number, "more": values["total"] > number * _PAGE})


def waiting(project: Project, most: int, skip: int = 0) -> dict[str, Any]:
    """Questions and held work come before failures, whichever loop they are in."""
    counts = {name: project.ledger(name).tasks.counts() for name in project.loop_names()}
    cards: list[dict[str, Any]] = []
    for state, name in ((state, name) for state in STUCK for name in counts):
        tasks = project.ledger(name).tasks
        ids = Past(project.database, name).page_of_tasks(state, skip, most - len(cards))
        cards += [card(project, name, tasks[task]) for task in ids]
        skip = max(0, skip - counts[name][state])
    return {"cards": cards, "total": sum(each[state] for each in counts.values() for state in STUCK)}


def card(project: Project, loop: str, record: TaskRecord) -> dict[str, Any]:
    task = record.task
    choices = [command.split()[1:] for command in commands_for(record, "TASK")]
    verbs = [words[0] for words in choices if words[0] in _ACTIONS]
    held_up = 0 if record.reason == "no_change" else Past(project.database, loop).held_up_by(task.id, _MOST_COUNTED)
    return {
        "loop": loop,
        "id": task.id,
        "title": one_line(task.title, 300),
        "state": record.state,
        "reason": record.reason,
        "detail": excerpt(record.detail, 1500),
        "holds_up": held_up,
        "holds_up_more": held_up == _MOST_COUNTED,
        "read_first": next((words[-1].lstrip("-") for words in choices if words[-1].startswith("--")), None),
        "verbs": list(dict.fromkeys([*verbs[:-1], "retry", *verbs[-1:]])),
        "seen": _version_of(record),
    }


def form_in(body: bytes) -> Query:
    return {key: value.replace("\r\n", "\n") for key, value in parse_qsl(body.decode(errors="replace"))}


def decide(project: Project, form: Query) -> Notice:
    if form.get("verb") not in _ACTIONS:
        raise Missing("there is no such decision")
    context = loop_in(project, form)
    sync(context)
    record = task_in(context, form)
    task, (action, outcome) = record.task.id, _ACTIONS[form["verb"]]
    # A page may be hours old, and nobody should approve work that they have not seen.
    if form.get("seen") != _version_of(record):
        raise TreadleError(f"`{task}` has changed since that page was shown: it is {record.state} now", "look again")
    action(context, task, form.get("text", ""))
    after = context.ledger.tasks[task]
    if after.commit:
        return Notice(f"{task} landed as {after.commit[:10]} ({after.proof}).")
    if form["verb"] == "approve" and after.state == "pending" and after.reason:
        return Notice(f"{task} did not land, and goes back to the agent: {gist(after.detail)}", good=False)
    return Notice(f"{task} " + {"done": "is done", "in_review": "is in review"}.get(after.state, outcome) + ".")


def _version_of(record: TaskRecord) -> str:
    return hashlib.sha256(msgspec.json.encode(record)).hexdigest()[:16]
