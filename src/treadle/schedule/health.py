"""Whether each loop is doing what its file says. This needs no runner to be alive."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from treadle.alerts import outbox, ping
from treadle.ledger.runs import Run
from treadle.schedule import due, troubles
from treadle.schedule.plan import Planned, forget, plan, vanished
from treadle.schedule.troubles import Kind, Problem
from treadle.schedule.watcher import dead_watcher
from treadle.steps.context import Context, Project

PULSE_PATIENCE = 15.0  # a runner notes its time every second
_TOLD = "troubles"
_TITLES: dict[Kind, str] = {
    "broken": "the loop cannot run",
    "gone": "the loop's file is gone",
    "dead": "the runner died",
    "hung": "the runner hangs",
    "overdue": "the loop is overdue",
    "failing": "the loop keeps failing",
}


class Health(Struct, frozen=True):
    loop: str
    healthy: bool
    problems: list[Problem]
    running: bool
    last_run: Run | None  # None: it has never run
    schedule: str | None
    follows: tuple[str, ...]
    next_run: float | None


def check(project: Project, only: str | None = None, patience: float = PULSE_PATIENCE) -> list[Health]:
    """Look at the loops, and alert about each trouble once."""
    loops = [(each, health_of(each, patience)) for name, each in plan(project).items() if only in (None, name)]
    loops += [(Planned(context), _gone(context)) for context in vanished(project) if not only]
    tell([(each.context, health.problems) for each, health in loops], insist=True)
    return [_with_outbox(each.context, health) for each, health in loops]


def tell_of_deaths(project: Project, planned: Collection[Planned]) -> None:
    """For the scheduler, before it takes over: what it is about to mend would otherwise never be heard of."""
    found = [(each.context, [*troubles.broken(each), *troubles.dead(each.context)]) for each in planned]
    found += [(context, _gone(context).problems) for context in vanished(project)]
    tell(found, among=("broken", "gone", "dead"))
    dead_watcher(project, forget=True)


def overview(each: Planned) -> Health:
    """As `check` sees it, but at once, and telling nobody."""
    return _with_outbox(each.context, health_of(each, 0))


def health_of(each: Planned, patience: float) -> Health:
    context, loop = each.context, each.context.loop
    running, served = context.project.is_running(loop.name), None if each.error else due.served_of(context)
    problems = [*troubles.broken(each), *troubles.dead(context), *troubles.failing(context)]
    if running:
        problems += troubles.hung(context, patience)
    elif served:
        problems += troubles.overdue(context, served)
    latest, next_run = context.ledger.runs.latest(), served.next if served else None
    return Health(loop.name, not problems, problems, running, latest, loop.schedule, loop.follows, next_run)


def tell(
    found: Sequence[tuple[Context, list[Problem]]], *, among: Collection[Kind] = _TITLES, insist: bool = False
) -> None:
    """`among` are the kinds that were looked for: a trouble of such a kind that was not found is over."""
    reached: dict[str, set[str]] = {}  # one death of `watch` is one event, however many loops share a URL
    for context, problems in found:
        ledger, marks = context.ledger, set(map(outbox.mark_of, context.loop.notify))
        with ledger.transaction():
            told = ledger.facts.get(_TOLD, list[Problem]) or []
            new = [problem for problem in problems if problem.key not in {old.key for old in told}]
            if (now := [*(old for old in told if old.kind not in among), *problems]) != told:
                ledger.facts.set(_TOLD, now or None)
            for problem in new:
                ledger.journal.add("unhealthy", f"{problem.kind}: {problem.message}")
            if new:
                sent = tuple(marks.intersection(*(reached.get(problem.key, ()) for problem in new)))
                body = "\n\n".join(problem.message for problem in new)
                outbox.put(context, [outbox.Alert(_TITLES[new[0].kind], body, "failure", sent)])
                for problem in new:
                    reached.setdefault(problem.key, set()).update(marks)
        if new:
            ping.send(context, "fail", new[0].kind)
        outbox.deliver(context, insist=insist)
        if any(problem.kind == "gone" for problem in problems) and not outbox.waiting(context).alerts:
            forget(context)  # it may have been removed on purpose, so it is said once


def _gone(context: Context) -> Health:
    loop = context.loop
    message = f"{loop.file} is gone, so the loop no longer starts by itself. Is another branch checked out?"
    problems = [Problem("gone", message, f"gone {loop.name}")]
    return Health(loop.name, False, problems, False, context.ledger.runs.latest(), None, (), None)


def _with_outbox(context: Context, health: Health) -> Health:
    box = outbox.waiting(context)
    if not box.problem:
        return health
    problem = Problem("unheard", f"{len(box.alerts):,} of its alerts could not be sent: {box.problem}", "unheard")
    return replace(health, healthy=False, problems=[*health.problems, problem])
