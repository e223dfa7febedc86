"""Whether a loop is due, and why. What has been served is a fact in the ledger."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from treadle.ledger.figures import Past
from treadle.ledger.runs import Run
from treadle.schedule.times import times_of
from treadle.steps.choose import Chooser
from treadle.steps.context import Context

_SERVED = "schedule"
_UNFINISHED = ("error", "interrupted", "requested")  # such a run makes no follower due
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


class Served(Struct, frozen=True):
    schedule: str | None = None  # the text that `next` was worked out from
    next: float | None = None
    followed: dict[str, int] = {}  # each leader's last run that has been acted on
    under_way: Cause | None = None
    deaths: int = 0  # of that run
    conditional: dict[str, Starts] = {}


class Due(NamedTuple):
    cause: Cause
    served: Served  # as it will be once the run starts


def served_of(context: Context) -> Served:
    """The stored state, brought up to date with the loop's file."""
    loop, now = context.loop, context.clock.now()
    served, times = context.ledger.facts.get(_SERVED, Served) or Served(), times_of(loop)
    if not times:
        return replace(served, schedule=None, next=None)
    if (
        served.schedule == loop.schedule
        and served.next is not None
        and served.next < times.after(now) + _CLOCK_SET_BACK
    ):
        return served
    # Counted from when it was written, so that a schedule which nothing ever ticks becomes overdue.
    written = now
    with suppress(OSError):
        written = min(now, (context.repo.root / loop.file).stat().st_mtime)
    return replace(served, schedule=loop.schedule, next=times.first(written))


def is_unsaved(context: Context, served: Served) -> bool:
    return served != (context.ledger.facts.get(_SERVED, Served) or Served())


def store(context: Context, served: Served) -> None:
    if is_unsaved(context, served):
        context.ledger.facts.set(_SERVED, served)


def unfollowed(context: Context, served: Served) -> list[Run]:
    """The leaders' finished runs that this loop has not run after."""
    database = context.project.database
    runs = (Past(database, leader).last_ended(unless=_UNFINISHED) for leader in context.loop.follows)
    return [run for run in runs if run and run.id != served.followed.get(run.loop)]


def conditional_tasks(context: Context) -> list[str]:
    """A loop with no agent is driven by `next`, and nothing can start its tasks."""
    return Past(context.project.database, context.loop.name).conditional_tasks() if context.loop.agent else []


def starts_itself(context: Context) -> bool:
    return bool(context.loop.schedule or context.loop.follows or conditional_tasks(context))


def whole_run(context: Context, served: Served, *, by_time: bool = True) -> Due | None:
    """However many times and leaders call for it, one run serves them all."""
    now, times, whys = context.clock.now(), times_of(context.loop), []
    if by_time and times and served.next is not None and served.next <= now:
        whys.append(f"its schedule ({context.loop.schedule})")
        served = replace(served, next=times.following(served.next, now))
    if leaders := unfollowed(context, served):
        whys += [f"{run.loop} has run" for run in leaders]
        served = replace(served, followed=served.followed | {run.loop: run.id for run in leaders})
    return _starting(served, Cause("; ".join(whys))) if whys else None


def resumption(context: Context, served: Served) -> Due | None:
    """A run that the scheduler began and did not see end. The loop must not be running."""
    cause, latest = served.under_way, context.ledger.runs.latest()
    if not cause or not (cause.only or context.loop.schedule or context.loop.follows):
        return None
    if cause.only and cause.only not in (*conditional_tasks(context), *_at_work(context)):
        return None
    deaths = served.deaths + (not latest or latest.stopped != "interrupted")
    if deaths > MOST_RESUMES:
        return None  # whatever kills it would go on doing so; `health` keeps saying that it is dead
    return Due(Cause("its last run was cut short", cause.only), replace(served, deaths=deaths))


def conditional_run(context: Context, served: Served, halt: Callable[[], bool]) -> Due | None:
    chooser, now, tasks = Chooser(context, halt), context.clock.now(), conditional_tasks(context)
    served = replace(served, conditional={t: starts for t, starts in served.conditional.items() if t in tasks})
    for task in tasks:
        rested = served.conditional.get(task, Starts()).again_at <= now
        if rested and next(chooser.candidates(only=task), None):
            return _starting(served, Cause(f"the `when` of {task} holds", task))
    return None


def settle(context: Context, served: Served, stopped: str, calls: int) -> None:
    """Note that the run is over. One that was interrupted goes on at the next look."""
    ledger, task = context.ledger, served.under_way and served.under_way.only
    if stopped == "interrupted":
        return
    conditional = dict(served.conditional)
    with ledger.transaction():
        starts = conditional.pop(task or "", Starts())
        if task and ledger.tasks[task].state == "pending":
            starts = Starts(starts.paid + bool(calls), context.clock.now() + REST)
            if starts.paid < context.loop.limits.attempts:
                conditional[task] = starts
            else:
                # A call that a limit cuts short uses no attempt, so without this the task could spend for ever.
                why = f"it started by itself {starts.paid} times and was not finished; the last run stopped: {stopped}"
                ledger.tasks.move(
                    task, ["pending"], "failed", ("failed", f"timeout: {why}"), reason="timeout", detail=why
                )
        store(context, replace(served, under_way=None, deaths=0, conditional=conditional))


def _starting(served: Served, cause: Cause) -> Due:
    return Due(cause, replace(served, under_way=cause, deaths=0))


def _at_work(context: Context) -> list[str]:
    return [attempt.order.task.id for attempt in context.ledger.attempts.open()]
