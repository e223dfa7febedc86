"""What follows an accepted answer: its findings and data are kept, and with `until_dry` it is asked again."""

import json
from typing import Any

from treadle.backlog.editions import edition_of
from treadle.ledger.answers import Answer
from treadle.model.attempt import Order, Result
from treadle.model.loop import Loop
from treadle.model.task import History
from treadle.project.context import Context
from treadle.text import counted, excerpt, json_line, one_line

_IDENTIFYING = ("id", "url")


def accept(context: Context, order: Order, result: Result) -> None:
    ledger, task, goal = context.ledger, order.task, _dry_rounds(context.loop)
    last, edition = ledger.answers.get(task.id), edition_of(task)
    goes_on = last if last and last.edition == edition and last.dry < goal else None
    new, unlisted = 0, result.status == "fail" and not result.findings
    if not context.loop.source_traits.has_foreign_files:
        rule = task.fields.get("rule")
        whole = not goes_on and not unlisted
        new = ledger.findings.record(task.id, rule if isinstance(rule, str) else None, result.findings, whole=whole)
    data, rounds, dry = result.data, 1, 0
    if goal:
        data, added = _gathered(goes_on.data if goes_on else None, result.data)
        new += added
        rounds = goes_on.rounds + 1 if goes_on else 1
        if not new:
            dry = goes_on.dry + 1 if goes_on else 1
    ledger.answers.set(task.id, Answer(order.id, edition, excerpt(result.summary), data, rounds, unlisted, dry))
    if dry < goal:
        brought = counted(new, "new item") if new else f"nothing new ({dry} of {goal} in a row)"
        ledger.transitions.requeue(ledger.tasks[task.id], "again", f"round {rounds} brought {brought}", History())


def known_to(context: Context, task: str) -> tuple[str, ...]:
    known: list[object] = [
        {"file": f.file, "line": f.line, "severity": f.severity, "message": one_line(f.message, 2000)}
        for f in context.ledger.findings.of_task(task)
    ]
    goal = _dry_rounds(context.loop)
    if goal and (last := context.ledger.answers.get(task)) and last.dry < goal:
        known += [item for items in _lists(last.data).values() for item in items]
    return tuple(map(json_line, known))


def rounds_so_far(context: Context, task: str) -> int:
    """Count the rounds of a task that is being asked until it is dry."""
    last = context.ledger.answers.get(task)
    return last.rounds if last and last.dry < _dry_rounds(context.loop) else 0


def _dry_rounds(loop: Loop) -> int:
    """Give how many rounds in a row must bring nothing new. A source that is a command is itself what is repeated."""
    return 0 if loop.source_traits.repeats_itself else loop.until_dry or 0


def _lists(data: Any) -> dict[str | None, list[Any]]:
    """Give the lists whose items can be new: `data` itself, under None, or its members."""
    if isinstance(data, dict):
        return {key: value for key, value in data.items() if isinstance(value, list)}
    return {None: data} if isinstance(data, list) else {}


def _gathered(earlier: Any, data: Any) -> tuple[Any, int]:
    """Merge the data of both, and count the items that the later added. What is in no list is simply replaced."""
    lists, added = _lists(earlier), 0
    for key, items in _lists(data).items():
        by_identity = {_identity(item): item for item in lists.get(key, [])}
        had = len(by_identity)
        for item in items:
            by_identity.setdefault(_identity(item), item)
        lists[key], added = list(by_identity.values()), added + len(by_identity) - had
    if list(lists) == [None]:
        return lists[None], added
    members = {key: value for part in (earlier, data) if isinstance(part, dict) for key, value in part.items()}
    return (members | {key or "items": items for key, items in lists.items()} or data), added


def _identity(item: Any) -> str:
    named = next((item[key] for key in _IDENTIFYING if isinstance(item, dict) and item.get(key)), item)
    return " ".join(json.dumps(named, ensure_ascii=False, sort_keys=True).split())
