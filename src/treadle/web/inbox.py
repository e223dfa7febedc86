"""What waits for a person, as cards with the buttons that decide it."""

import hashlib
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import msgspec

from treadle.engine.take_back import can_be_taken_back
from treadle.inbox import verbs
from treadle.model.reasons import commands_of
from treadle.model.task import STUCK, TaskRecord
from treadle.project.context import Context
from treadle.reports.landed import held_of
from treadle.reports.waiting import waiting_count
from treadle.text import one_line
from treadle.web.render import Page, Place, number_in
from treadle.web.visit import Visit

_PAGE = 50
_MOST_COUNTED = 100


class Stack(NamedTuple):
    """One loop's cards: questions and held work, failures, and follow-ups."""

    kinds: list[list[dict[str, Any]]]
    total: int


def page(visit: Visit) -> Page:
    number = number_in(visit.query, "page") or 1
    values = dealt(visit.every_loop(lambda one: stack(one, visit.place(one), number * _PAGE)), number * _PAGE)
    number = min(number, 1 + max(0, len(values["cards"]) - 1) // _PAGE)  # its last card may just have been decided
    cards, more = values["cards"][(number - 1) * _PAGE :], values["total"] > number * _PAGE
    return Page("inbox", {**values, "cards": cards, "number": number, "more": more})


def stack(context: Context, at: Place, most: int) -> Stack:
    tasks, proposed = context.ledger.tasks, context.ledger.follow_ups.waiting().values()
    kinds = [*(tasks.in_state(state, most) for state in STUCK), list(proposed)[:most]]
    total = waiting_count(context.ledger)
    return Stack([[card(context, at, record) for record in records] for records in kinds], total)


def dealt(stacks: Sequence[Stack], most: int) -> dict[str, Any]:
    """Put the loops' cards in one list: each kind before the next, and the loops in turn, so that none is buried."""
    kinds = zip(*(each.kinds for each in stacks), strict=True)
    cards = (one for kind in kinds for turn in zip_longest(*kind) for one in turn if one)
    return {"cards": list(islice(cards, most)), "total": sum(each.total for each in stacks)}


def card(context: Context, at: Place, record: TaskRecord) -> dict[str, Any]:
    task, waits = record.task, record.state in STUCK
    options = (command.split()[-1] for command in commands_of(record))
    held_up = context.ledger.tasks.held_up_by(task.id, _MOST_COUNTED) if waits and record.reason != "no_change" else 0
    return {
        "at": at,
        "id": task.id,
        "title": one_line(task.title, 300),
        "state": record.state,
        "reason": record.reason,
        "attempts": record.attempts,
        "detail": record.detail if waits else "",
        "work": held_of(context, record),
        "holds_up": held_up,
        "holds_up_more": held_up == _MOST_COUNTED,
        "read_first": next((option.lstrip("-") for option in options if option.startswith("--")), None),
        "verbs": [] if context.ledger.listing.is_gone(task.id) and not record.commit else _verbs(context, record),
        "seen": version_of(record),
    }


def version_of(record: TaskRecord) -> str:
    return hashlib.sha256(msgspec.json.encode(record)).hexdigest()[:16]


def _verbs(context: Context, record: TaskRecord) -> list[str]:
    if record.state in STUCK:
        offered = [verb for command in commands_of(record) if (verb := command.split()[0]) in verbs.VERBS]
        return offered if record.reason == "proposed" else list(dict.fromkeys([*offered[:-1], "retry", *offered[-1:]]))
    if record.state == "skipped":
        return ["retry", *(["approve"] if can_be_taken_back(context, record) else [])]
    if record.state == "done" and record.commit:
        offered = ["approve", "redo"] if record.untestable else ["redo"]
        return offered if context.loop.deliver == "pr" else [*offered, "undo"]
    decisions = context.ledger.journal.decisions(record.task.id) if record.state == "pending" else []
    return ["answer", "skip"] if decisions and decisions[-1].kind == "answer" else []
