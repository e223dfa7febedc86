"""The ways in which a loop can stop without saying so."""

import time
from typing import Literal

from msgspec import Struct

from treadle.config.values import duration_text
from treadle.i18n import later, speaking, tr
from treadle.ledger.journal import Event
from treadle.ledger.runs import Run
from treadle.model import stops
from treadle.project.context import Context
from treadle.project.pause import resumed_at
from treadle.schedule import due
from treadle.schedule.plan import ScheduledLoop
from treadle.schedule.times import times_of
from treadle.schedule.watcher import dead_watcher
from treadle.text import moment, one_line

Kind = Literal["broken", "gone", "dead", "hung", "overdue", "failing", "unheard"]
PULSE_PATIENCE = 15.0  # a runner notes its time every second
GRACE = 15 * 60.0
_LEAST_GRACE = 10.0


class Symptom(Struct, frozen=True):
    kind: Kind
    message: str
    key: str  # the same for as long as it is the same trouble


def worded(context: Context, kind: Kind, key: str, message: str, **values: object) -> Symptom:
    with speaking(context.loop.language):
        return Symptom(kind, tr(message, **values), key)


def broken(each: ScheduledLoop) -> list[Symptom]:
    return [Symptom("broken", str(each.error), f"{each.context.loop.name} {each.error.message}")] if each.error else []


def dead(context: Context) -> list[Symptom]:
    name, runs, problems = context.loop.name, context.ledger.runs, []
    run = runs.open()
    # Read twice: a run that ends between the two looks has not died.
    if run and run.driver == "run" and not context.project.is_running(name) and runs.open() == run:
        words, key = (
            later("The run that began {time} died. `treadle run {loop}` resumes it."),
            f"{run.id} {run.seconds}",
        )
        problems.append(worded(context, "dead", f"dead {key}", words, time=moment(run.started), loop=name))
    if (watcher := dead_watcher(context.project.state)) and (problems or due.starts_itself(context)):
        words = later("{watcher} died, so nothing starts the loops. Start it again.")
        problems.append(worded(context, "dead", watcher, words, watcher=watcher))
    return problems


def hung(context: Context, patience: float) -> list[Symptom]:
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
        why = later("The runner has waited for {time}. {fix}") if silence > loop.limits.wait + GRACE else ""
    elif min(silence, run.seconds) > longest + GRACE:
        why = later("The runner has done nothing for {time}, longer than its limits allow. {fix}")
    elif not (_has_pulse(context, run, patience) if patience else _had_pulse(context, run)):
        why = later("The runner is alive, but has stopped keeping time. {fix}")
    with speaking(context.loop.language):
        fix = tr("End its process; `treadle run {loop}` then resumes.", loop=name)
    return [worded(context, "hung", f"hung {run.id}", why, time=duration_text(silence), fix=fix)] if why else []


def _since_last_start(context: Context) -> list[Event]:
    events = context.ledger.journal.latest(50)
    starts = [index for index, event in enumerate(events) if event.kind in ("started", "stopped")]
    return events[max(starts, default=0) :]


def _had_pulse(context: Context, run: Run) -> bool:
    """For a page, which cannot wait for the next beat. A run whose pulse has not begun is given the benefit."""
    last = context.project.last_pulse(context.loop.name) if context.project.is_running(context.loop.name) else 0
    return last <= run.started or time.time() - last < PULSE_PATIENCE


def _has_pulse(context: Context, run: Run, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while context.ledger.runs[run.id].seconds == run.seconds and context.project.is_running(context.loop.name):
        is_waiting = any(event.kind == "waiting" for event in context.ledger.journal.latest(1))
        if is_waiting or time.monotonic() > deadline:
            return is_waiting
        time.sleep(0.1)
    return True


def overdue(context: Context, state: due.ScheduleState) -> list[Symptom]:
    times, latest = times_of(context.loop), context.ledger.runs.latest()
    wanted = [(run.ended, GRACE) for run in due.unfollowed(context, state) if run.ended]
    if times and state.next is not None:
        wanted.append((state.next, min(GRACE, max(_LEAST_GRACE, 2 * (times.after(state.next) - state.next)))))
    # Time that it spent running or paused is no delay.
    free_since = max((latest.ended or 0) if latest else 0, resumed_at(context.project, context.loop.name))
    late = [since for since, grace in wanted if context.clock.now() > max(since, free_since) + grace]
    if not late:
        return []
    words = later(
        "It was due {time}, and nothing has started it. "
        "Keep `treadle watch` running, or install what `treadle tick --print cron` prints."
    )
    key = f"overdue {context.loop.name} {latest.id if latest else 0}"
    return [worded(context, "overdue", key, words, time=moment(min(late)))]


def failing(context: Context) -> list[Symptom]:
    streak: list[Run] = []
    for run in context.ledger.runs.recent(100):
        if run.stopped and (stops.of(run.stopped).kind == "failure" or 0 < run.tasks <= run.failures):
            streak.append(run)
        elif run.stopped:
            break
    if len(streak) < 2 and not (streak and streak[0].stopped == "failures"):
        return []
    said = [event.text for event in context.ledger.journal.latest(20) if event.kind == "stopped"]
    cause = one_line(said[-1], 300) if said else streak[0].stopped
    words = later("Its last {n} runs failed ({cause}). See `treadle log {loop}`.")
    if len(streak) == 1:
        words = later("Task after task failed in its last run ({cause}). See `treadle log {loop}`.")
    key = f"failing {streak[-1].id if len(streak) < 99 else context.loop.name}"
    return [worded(context, "failing", key, words, n=len(streak), cause=cause, loop=context.loop.name)]
