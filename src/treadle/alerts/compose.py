"""Which events are worth an alert, and its words."""

import shlex
import zlib

from msgspec import Struct

from treadle.alerts.outbox import Alert
from treadle.errors import TreadleError
from treadle.i18n import tr
from treadle.ledger.facts import Fact
from treadle.ledger.journal import CALLS_FOR_A_PERSON, Event
from treadle.ledger.runs import Run
from treadle.model import stops
from treadle.model.task import STUCK
from treadle.project.context import Context
from treadle.reports import wording
from treadle.reports.summary import last_error, summary_of
from treadle.text import counted, excerpt, listed, one_line, printable

_MOST_AT_ONCE = 10
_LOOK_BACK = 1000


class AlertCursor(Struct):
    event: int = 0
    finished: int = 0  # tasks, since the last run ended
    ending: str = ""  # the last run's trouble
    contracts: dict[str, int] = {}  # every run holds these tasks back anew
    findings: set[str] = set()  # the open ones of high severity


def start_listening(context: Context) -> None:
    """What happened while a loop had no `notify` is not news."""
    ledger = context.ledger
    if not context.loop.notify:
        ledger.facts.set(Fact.ALERT_CURSOR, None)
    elif not ledger.facts.get(Fact.ALERT_CURSOR, AlertCursor):
        ledger.facts.set(Fact.ALERT_CURSOR, AlertCursor(ledger.journal.last_id()))


def gather(context: Context, stopped: str | None) -> list[Alert]:
    """The alerts that have not been made yet. Call it in the transaction that stores them."""
    ledger = context.ledger
    heard, run = ledger.facts.get(Fact.ALERT_CURSOR, AlertCursor), ledger.runs.latest()
    if heard:
        events = ledger.journal.since(heard.event)
    else:
        heard, events = AlertCursor(), [e for e in ledger.journal.latest(_LOOK_BACK) if run and e.at >= run.started]
    heard.event = ledger.journal.last_id()
    heard.finished += sum(bool(event.task) and event.kind in ("landed", "merged", "done") for event in events)
    calls = [event for event in events if event.kind in CALLS_FOR_A_PERSON and _is_news(context, event, heard)]
    alerts = [_for_many(calls)] if len(calls) > _MOST_AT_ONCE else [_for_task(context, event) for event in calls]
    alerts += [Alert(tr("the work was not merged"), event.text) for event in events if event.kind == "not merged"]
    if context.loop.level < 3:
        proposed = (event for event in events if event.kind == "proposed")
        alerts += [
            Alert(tr("{task} has a pull request for you", task=event.task), event.text, "success") for event in proposed
        ]
    if stopped and run:
        grave = _for_findings(context, heard)
        alerts += grave + [
            alert for alert in _for_ending(context, run, stopped, heard) if not (grave and alert.kind == "success")
        ]
        heard.finished = 0
    ledger.facts.set(Fact.ALERT_CURSOR, heard)
    return alerts


def _is_news(context: Context, event: Event, heard: AlertCursor) -> bool:
    record = context.ledger.tasks.get(event.task or "")
    if not record or record.state not in STUCK:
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
    title = tr("{task} failed", task=task.id) if failed else tr("{task} needs you", task=task.id)
    title += f" ({record.reason})" if record.reason else ""
    about = f"{one_line(task.title)} [{wording.reason_words(record.reason)}]"
    parts = (about, wording.detail_words(record.reason, excerpt(record.detail, 600)), _see(f"show {reference}"))
    return Alert(title, "\n\n".join(filter(None, parts)), "failure" if failed else "warning")


def _for_many(events: list[Event]) -> Alert:
    tasks = list(dict.fromkeys(event.task or "" for event in events))
    return Alert(tr("{tasks} need you", tasks=counted(len(tasks), "task")), f"{listed(tasks)}\n\n{_see('inbox')}")


def _for_findings(context: Context, heard: AlertCursor) -> list[Alert]:
    """Word the alert for new findings. Each open one of high severity is told of once."""
    grave = {finding.id: finding for finding in context.ledger.findings.all("open") if finding.severity == "high"}
    new = [finding for name, finding in grave.items() if name not in heard.findings]
    heard.findings = set(grave)
    lines = [f"{finding.place} {one_line(finding.message)}".strip() for finding in new[:_MOST_AT_ONCE]]
    body = "\n".join([*lines, "", _see(f"findings {context.loop.name}")])
    return [Alert(tr("{findings} of high severity", findings=counted(len(new), "new finding")), body)] if new else []


def _for_ending(context: Context, run: Run, stopped: str, heard: AlertCursor) -> list[Alert]:
    loop, ledger = context.loop, context.ledger
    tasks = counted(heard.finished, "task")
    finished = tr("{tasks} landed", tasks=tasks) if loop.edit else tr("{tasks} finished", tasks=tasks)
    before, heard.ending = heard.ending, ""
    stop = stops.of(stopped)
    if stop.kind == "normal":
        return [Alert(finished, _summary(context), "success")] if heard.finished and loop.level < 3 else []
    if stopped == "error":
        heard.ending = last_error(context) or _see("log")
    else:
        heard.ending = tr("{sentence}.", sentence=stop.words[0].upper() + stop.words[1:])
    if heard.ending == before and not run.calls:
        return []  # each scheduled run meets the same wall until someone acts
    left = tr("{finished} in this run; {n} pending.", finished=finished, n=f"{ledger.tasks.counts()['pending']:,}")
    body = f"{heard.ending}\n\n{left}\n{_summary(context)}"
    if stop.kind == "failure":
        return [Alert(tr("the run failed"), body, "failure")]
    return [Alert(tr("the run reached its limit ({limit})", limit=stopped), body)]


def _summary(context: Context) -> str:
    try:
        summary = summary_of(context, wording.SHOWN)
    except TreadleError:  # git may be what failed, and the alert must still go
        return _see(f"summary {context.loop.name}")
    lines = [*wording.summary_lines(context, summary, brief=True), *wording.spent_lines(summary)]
    return printable("\n".join([*lines, *wording.next_lines(summary.commands)])) or _see(f"summary {summary.loop}")


def _see(command: str) -> str:
    return tr("See `treadle {command}`.", command=command)
