"""The ways in which a loop can stop without saying so."""

import time
from typing import Literal

from msgspec import Struct

from treadle.config.values import duration_text
from treadle.ledger.figures import Past
from treadle.ledger.journal import Event
from treadle.ledger.runs import Run
from treadle.schedule import due
from treadle.schedule.plan import Planned
from treadle.schedule.times import times_of
from treadle.schedule.watcher import dead_watcher
from treadle.steps.context import Context
from treadle.text import one_line

Kind = Literal["broken", "gone", "dead", "hung", "overdue", "failing", "unheard"]
GRACE = 15 * 60.0
_LEAST_GRACE = 10.0


class Problem(Struct, frozen=True):
    kind: Kind
    message: str
    key: str  # the same for as long as it is the same trouble


def local_time(moment: float) -> str:
    return time.strftime("%a %Y-%m-%d %H:%M", time.localtime(moment))


def broken(each: Planned) -> list[Problem]:
    return [Problem("broken", str(each.error), f"{each.context.loop.name} {each.error.message}")] if each.error else []


def dead(context: Context) -> list[Problem]:
    name, runs, problems = context.loop.name, context.ledger.runs, []
    run = runs.open()
    # Read twice: a run that ends between the two looks has not died.
    if run and run.driver == "run" and not context.project.is_running(name) and runs.open() == run:
        message = f"The run that began {local_time(run.started)} died. `treadle run {name}` resumes it."
        problems.append(Problem("dead", message, f"dead {run.id} {run.seconds}"))
    if (watcher := dead_watcher(context.project)) and (problems or due.starts_itself(context)):
        problems.append(Problem("dead", f"{watcher} died, so nothing starts the loops. Start it again.", watcher))
    return problems


def hung(context: Context, patience: float) -> list[Problem]:
    ledger, name = context.ledger, context.loop.name
    run = ledger.runs.open()
    if not run or run.driver != "run":
        return []
    last = next((event for event in reversed(ledger.journal.latest(20)) if event.kind != "unhealthy"), None)
    silence = context.clock.now() - max(last.at if last else 0, run.started)
    # Flags may have changed the limits; an attempt knows those in force.
    attempt = ledger.attempts.latest_in(run.id)
    loop, own = (attempt.order.loop, attempt.order.task.check) if attempt else (context.loop, ())
    # The base, the candidate, the base's tests and the landing can each run every check.
    longest = loop.limits.call_time + 4 * (len(loop.check) + len(own) + len(loop.setup) + 1) * loop.limits.check_time
    why = ""
    if not ledger.attempts.open() and any(event.kind == "waiting" for event in _since_last_start(context)):
        why = f"has waited for {duration_text(silence)}" if silence > loop.limits.wait + GRACE else ""
    elif min(silence, run.seconds) > longest + GRACE:
        why = f"has done nothing for {duration_text(silence)}, longer than its limits allow"
    elif patience and not _has_pulse(context, run, patience):
        why = "is alive, but has stopped keeping time"
    message = f"The runner {why}. End its process; `treadle run {name}` then resumes."
    return [Problem("hung", message, f"hung {run.id}")] if why else []


def _since_last_start(context: Context) -> list[Event]:
    events = context.ledger.journal.latest(50)
    starts = [index for index, event in enumerate(events) if event.kind in ("started", "stopped")]
    return events[max(starts, default=0) :]


def _has_pulse(context: Context, run: Run, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while context.ledger.runs[run.id].seconds == run.seconds and context.project.is_running(context.loop.name):
        if time.monotonic() > deadline:
            return any(event.kind == "waiting" for event in context.ledger.journal.latest(1))
        time.sleep(0.1)
    return True


def overdue(context: Context, served: due.Served) -> list[Problem]:
    times, latest = times_of(context.loop), context.ledger.runs.latest()
    wanted = [(run.ended, GRACE) for run in due.unfollowed(context, served) if run.ended]
    if times and served.next is not None:
        wanted.append((served.next, min(GRACE, max(_LEAST_GRACE, 2 * (times.after(served.next) - served.next)))))
    # Time that it spent running is no delay.
    free_since = (latest.ended or 0) if latest else 0
    late = [since for since, grace in wanted if context.clock.now() > max(since, free_since) + grace]
    if not late:
        return []
    fix = "Keep `treadle watch` running, or install what `treadle tick --print cron` prints."
    message = f"It was due {local_time(min(late))}, and nothing has started it. {fix}"
    return [Problem("overdue", message, f"overdue {context.loop.name} {latest.id if latest else 0}")]


def failing(context: Context) -> list[Problem]:
    past = Past(context.project.database, context.loop.name)
    streak: list[Run] = []
    for run in past.runs(100):
        if run.stopped in ("error", "failures", "wait") or (run.stopped and 0 < run.tasks <= run.failures):
            streak.append(run)
        elif run.stopped:
            break
    if len(streak) < 2 and not (streak and streak[0].stopped == "failures"):
        return []
    said = [event.text for event in context.ledger.journal.latest(20) if event.kind == "stopped"]
    cause = one_line(said[-1], 300) if said else streak[0].stopped
    what = f"Its last {len(streak)} runs failed" if len(streak) > 1 else "Task after task failed in its last run"
    key = f"failing {streak[-1].id if len(streak) < 99 else context.loop.name}"
    return [Problem("failing", f"{what} ({cause}). See `treadle log {context.loop.name}`.", key)]
