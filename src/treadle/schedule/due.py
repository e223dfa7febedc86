"""Whether a loop is due, and why. What has been served is a fact in the ledger."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from treadle.engine.choose import ReadyTasks
from treadle.ledger.facts import Fact
from treadle.ledger.runs import Run
from treadle.model import stops
from treadle.project.context import Context
from treadle.schedule.times import times_of

_CLOCK_SET_BACK = 24 * 3600
MOST_RESUMES = 3
REST = 3600.0  # after a run for a `when` task that left it pending


class Cause(Struct, frozen=True):
    why: str
    only: str | None = None  # the one task that the run is for


class Starts(Struct, frozen=True):
    """The runs that were started for one `when` task, and left it pending."""

    paid: int = 0  # those that made a call
    again_at: float = 0.0


class ScheduleState(Struct, frozen=True):
    schedule: str | None = None  # the text that `next` was worked out from
    next: float | None = None
    followed: dict[str, int] = {}  # each leader's last run that has been acted on
    under_way: Cause | None = None
    deaths: int = 0  # of that run
    conditional: dict[str, Starts] = {}


class Due(NamedTuple):
    cause: Cause
    state: ScheduleState  # as it will be once the run starts


def state_of(context: Context) -> ScheduleState:
    """The stored state, brought up to date with the loop's file."""
    loop, now = context.loop, context.clock.now()
    state, times = context.ledger.facts.get(Fact.SCHEDULE, ScheduleState) or ScheduleState(), times_of(loop)
    if not times:
        return replace(state, schedule=None, next=None)
    if state.schedule == loop.schedule and state.next is not None and state.next < times.after(now) + _CLOCK_SET_BACK:
        return state
    # Counted from when it was written, so that a schedule which nothing ever ticks becomes overdue.
    written = now
    with suppress(OSError):
        written = min(now, (context.repo.root / loop.file).stat().st_mtime)
    return replace(state, schedule=loop.schedule, next=times.first(written))


def is_unsaved(context: Context, state: ScheduleState) -> bool:
    return state != (context.ledger.facts.get(Fact.SCHEDULE, ScheduleState) or ScheduleState())


def store(context: Context, state: ScheduleState) -> None:
    if is_unsaved(context, state):
        context.ledger.facts.set(Fact.SCHEDULE, state)


def unfollowed(context: Context, state: ScheduleState) -> list[Run]:
    """The leaders' finished runs that this loop has not run after."""
    runs = (context.project.ledger(leader).runs.last_ended(unless=stops.CUT_SHORT) for leader in context.loop.follows)
    return [run for run in runs if run and run.id != state.followed.get(run.loop)]


def conditional_tasks(context: Context) -> list[str]:
    """The tasks that wait only for their `when`.

    A loop with no agent is driven by `next`, and nothing can start its tasks.
    """
    return context.ledger.tasks.conditional() if context.loop.agent else []


def starts_itself(context: Context) -> bool:
    return bool(context.loop.schedule or context.loop.follows or conditional_tasks(context))


def whole_run(context: Context, state: ScheduleState, *, by_time: bool = True) -> Due | None:
    """However many times and leaders call for it, one run serves them all."""
    now, times, whys = context.clock.now(), times_of(context.loop), []
    if by_time and times and state.next is not None and state.next <= now:
        whys.append(f"its schedule ({context.loop.schedule})")
        state = replace(state, next=times.following(state.next, now))
    if leaders := unfollowed(context, state):
        whys += [f"{run.loop} has run" for run in leaders]
        state = replace(state, followed=state.followed | {run.loop: run.id for run in leaders})
    return _starting(state, Cause("; ".join(whys))) if whys else None


def resumption(context: Context, state: ScheduleState) -> Due | None:
    """A run that the scheduler began and did not see end. The loop must not be running."""
    cause, latest = state.under_way, context.ledger.runs.latest()
    if not cause or not (cause.only or context.loop.schedule or context.loop.follows):
        return None
    if cause.only and cause.only not in (*conditional_tasks(context), *_at_work(context)):
        return None
    deaths = state.deaths + (not latest or latest.stopped != "interrupted")
    if deaths > MOST_RESUMES:
        return None  # whatever kills it would go on doing so; `health` keeps saying that it is dead
    return Due(Cause("its last run was cut short", cause.only), replace(state, deaths=deaths))


def conditional_run(context: Context, state: ScheduleState, halt: Callable[[], bool]) -> Due | None:
    ready, now, tasks = ReadyTasks(context, halt), context.clock.now(), conditional_tasks(context)
    state = replace(state, conditional={t: starts for t, starts in state.conditional.items() if t in tasks})
    for task in tasks:
        rested = state.conditional.get(task, Starts()).again_at <= now
        if rested and next(ready.candidates(only=[task]), None):
            return _starting(state, Cause(f"the `when` of {task} holds", task))
    return None


def settle(context: Context, state: ScheduleState, stopped: str, calls: int) -> None:
    """Note that the run is over. One that was interrupted goes on at the next look."""
    ledger, task = context.ledger, state.under_way and state.under_way.only
    if stopped == "interrupted":
        return
    conditional = dict(state.conditional)
    with ledger.transaction():
        starts = conditional.pop(task or "", Starts())
        if task and ledger.tasks[task].state == "pending":
            starts = Starts(starts.paid + bool(calls), context.clock.now() + REST)
            if starts.paid < context.loop.limits.attempts:
                conditional[task] = starts
            else:
                # A call that a limit cuts short uses no attempt, so without this the task could spend for ever.
                why = f"it started by itself {starts.paid} times and was not finished; the last run stopped: {stopped}"
                ledger.transitions.fail(ledger.tasks[task], "timeout", why)
        store(context, replace(state, under_way=None, deaths=0, conditional=conditional))


def _starting(state: ScheduleState, cause: Cause) -> Due:
    return Due(cause, replace(state, under_way=cause, deaths=0))


def _at_work(context: Context) -> list[str]:
    return [attempt.order.task.id for attempt in context.ledger.attempts.open()]
