"""Which events are worth an alert, and its words."""

import shlex
import zlib

from msgspec import Struct

from treadle.alerts.outbox import Alert
from treadle.ledger.journal import Event
from treadle.ledger.runs import Run
from treadle.steps.context import Context
from treadle.steps.ending import FINISHED
from treadle.text import counted, excerpt, listed, one_line

FAILED = ("error", "failures", "wait", "attempts", "interrupted")  # as a monitor should see it
_HEARD = "announced"
_CALLS_FOR_A_PERSON = ("needs you", "failed", "discarded")
_NO_TROUBLE = (*FINISHED, "needs_human", "open_prs", "requested", "interrupted")
_MOST_AT_ONCE = 10
_LOOK_BACK = 1000
_WHY = {
    "failures": "Task after task failed (`limits.failures`).",
    "wait": "The agent cannot be called within `limits.wait`.",
    "attempts": "The same prompt was printed three times with no `treadle ingest`.",
}


class _Heard(Struct):
    event: int = 0
    finished: int = 0  # tasks, since the last run ended
    ending: str = ""  # the last run's trouble
    contracts: dict[str, int] = {}  # every run holds these tasks back anew


def start_listening(context: Context) -> None:
    """What happened while a loop had no `notify` is not news."""
    ledger = context.ledger
    if not context.loop.notify:
        ledger.facts.set(_HEARD, None)
    elif not ledger.facts.get(_HEARD, _Heard):
        ledger.facts.set(_HEARD, _Heard(ledger.journal.last_id()))


def gather(context: Context, stopped: str | None) -> list[Alert]:
    """The alerts that have not been made yet. Call it in the transaction that stores them."""
    ledger = context.ledger
    heard, run = ledger.facts.get(_HEARD, _Heard), ledger.runs.latest()
    if heard:
        events = ledger.journal.since(heard.event)
    else:
        heard, events = _Heard(), [e for e in ledger.journal.latest(_LOOK_BACK) if run and e.at >= run.started]
    heard.event = ledger.journal.last_id()
    heard.finished += sum(bool(event.task) and event.kind in ("landed", "merged", "done") for event in events)
    calls = [event for event in events if event.kind in _CALLS_FOR_A_PERSON and _is_news(context, event, heard)]
    alerts = [_for_many(calls)] if len(calls) > _MOST_AT_ONCE else [_for_task(context, event) for event in calls]
    alerts += [Alert("the work was not merged", event.text) for event in events if event.kind == "not merged"]
    if context.loop.level < 3:
        proposed = (event for event in events if event.kind == "proposed")
        alerts += [Alert(f"{event.task} has a pull request for you", event.text, "success") for event in proposed]
    if stopped and run:
        alerts += _for_ending(context, run, stopped, heard)
        heard.finished = 0
    ledger.facts.set(_HEARD, heard)
    return alerts


def _is_news(context: Context, event: Event, heard: _Heard) -> bool:
    record = context.ledger.tasks.get(event.task or "")
    if not record or record.state not in ("needs_human", "failed"):
        return False  # a person has seen to it already
    before = heard.contracts.pop(record.task.id, None)
    if record.reason == "contract":
        heard.contracts[record.task.id] = zlib.crc32(record.detail.encode())
        return heard.contracts[record.task.id] != before
    return True


def _for_task(context: Context, event: Event) -> Alert:
    record = context.ledger.tasks[event.task or ""]
    task, failed = record.task, record.state == "failed"
    reference = shlex.quote(f"{context.loop.name}/{task.id}")
    title = f"{task.id} {'failed' if failed else 'needs you'}" + (f" ({record.reason})" if record.reason else "")
    parts = (one_line(task.title), excerpt(record.detail, 600), f"See `treadle show {reference}`.")
    return Alert(title, "\n\n".join(filter(None, parts)), "failure" if failed else "warning")


def _for_many(events: list[Event]) -> Alert:
    tasks = list(dict.fromkeys(event.task or "" for event in events))
    return Alert(f"{counted(len(tasks), 'task')} need you", f"{listed(tasks)}\n\nSee `treadle inbox`.")


def _for_ending(context: Context, run: Run, stopped: str, heard: _Heard) -> list[Alert]:
    loop, ledger = context.loop, context.ledger
    finished = f"{counted(heard.finished, 'task')} {'landed' if loop.edit else 'finished'}"
    before, heard.ending = heard.ending, ""
    if stopped in _NO_TROUBLE:
        if loop.level == 3 or not heard.finished:
            return []
        waits = f"The work is on {loop.branch}. " if ledger.tasks.any_unmerged() else ""
        return [Alert(finished, f"{waits}See `treadle status {loop.name}`.", "success")]
    if stopped == "error":
        said = [event.text for event in ledger.journal.latest(20) if event.kind == "stopped"]
        heard.ending = excerpt(said[-1].removeprefix("error: "), 1000) if said else "See `treadle log`."
    else:
        heard.ending = _WHY.get(stopped, f"`limits.{stopped}` was reached.")
    if heard.ending == before and not run.calls:
        return []  # each scheduled run meets the same wall until someone acts
    body = f"{heard.ending}\n\n{finished} in this run; {ledger.tasks.counts()['pending']:,} pending."
    if stopped in FAILED:
        return [Alert("the run failed", body, "failure")]
    return [Alert(f"the run reached its limit ({stopped})", body)]
