"""Whether each loop is doing what its file says. This needs no runner to be alive."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from treadle.alerts import outbox, ping
from treadle.i18n import later, speaking, tr
from treadle.i18n.retelling import retold
from treadle.ledger.facts import Fact
from treadle.ledger.runs import Run
from treadle.project.context import Context, Project
from treadle.project.pause import pause_of
from treadle.schedule import due, symptoms
from treadle.schedule.plan import ScheduledLoop, plan, vanished
from treadle.schedule.symptoms import PULSE_PATIENCE, Kind, Symptom
from treadle.schedule.watcher import dead_watcher

DEATHS: tuple[Kind, ...] = ("broken", "gone", "dead")
_TITLES: dict[Kind, str] = {
    "broken": later("the loop cannot run"),
    "gone": later("the loop's file is gone"),
    "dead": later("the runner died"),
    "hung": later("the runner hangs"),
    "overdue": later("the loop is overdue"),
    "failing": later("the loop keeps failing"),
}


class Health(Struct, frozen=True):
    loop: str
    healthy: bool
    problems: list[Symptom]
    running: bool
    last_run: Run | None  # None: it has never run
    schedule: str | None
    follows: tuple[str, ...]
    next_run: float | None
    paused: bool = False
    paused_until: float | None = None


def check(project: Project, only: str | None = None, patience: float = PULSE_PATIENCE) -> list[Health]:
    """Look at the loops, and alert about each trouble once."""
    loops = [(each, health_of(each, patience)) for name, each in plan(project).items() if only in (None, name)]
    loops += [(ScheduledLoop(context), _gone(context)) for context in vanished(project) if not only]
    tell([(each.context, health.problems) for each, health in loops], insist=True)
    return [_with_outbox(each.context, health) for each, health in loops]


def tell_of_deaths(project: Project, planned: Collection[ScheduledLoop], own: Collection[str] = ()) -> None:
    """Alert of runners that have died.

    For the scheduler, before it takes over: what it is about to fix would otherwise never be heard of.

    Nor would a frozen runner, which keeps its loop for ever. `own` are the loops that the scheduler itself runs.
    """
    found = [(each.context, [*symptoms.broken(each), *symptoms.dead(each.context)]) for each in planned]
    found += [(context, _gone(context).problems) for context in vanished(project)]
    tell(found, among=DEATHS)
    for context in (each.context for each in planned if each.context.loop.name not in own):
        told = context.ledger.facts.get(Fact.SYMPTOMS_TOLD, list[Symptom]) or []
        known = {symptom.key for symptom in told}
        run = context.ledger.runs.open() if project.is_running(context.loop.name) else None
        if run and f"hung {run.id}" not in known:  # finding that out takes a while
            tell([(context, symptoms.hung(context, PULSE_PATIENCE))], among=["hung"])
    dead_watcher(project.state, forget=True)


def overview(each: ScheduledLoop) -> Health:
    """How a loop stands as `check` sees it, but at once, and telling nobody."""
    return _with_outbox(each.context, health_of(each, 0))


def health_of(each: ScheduledLoop, patience: float) -> Health:
    context, loop = each.context, each.context.loop
    running, state = context.project.is_running(loop.name), None if each.error else due.state_of(context)
    pause = pause_of(context.project, loop.name)
    problems = [*symptoms.broken(each), *symptoms.dead(context), *([] if pause else symptoms.failing(context))]
    if running:
        problems += symptoms.hung(context, patience)
    elif state and not pause:
        problems += symptoms.overdue(context, state)
    latest, next_run = context.ledger.runs.latest(), state.next if state else None
    until = pause.until if pause else None
    if pause and next_run:
        next_run = until and max(next_run, until)
    timing = loop.schedule, loop.follows, next_run, bool(pause), until
    return Health(loop.name, not problems, problems, running, latest, *timing)


def tell(
    found: Sequence[tuple[Context, list[Symptom]]], *, among: Collection[Kind] = _TITLES, insist: bool = False
) -> None:
    """Alert of new troubles.

    `among` are the kinds that were looked for: a trouble of such a kind that was not found is over.
    """
    reached: dict[str, set[str]] = {}  # one death of `watch` is one event, however many loops share a URL
    for context, problems in found:
        ledger, marks = context.ledger, set(map(outbox.mark_of, context.loop.notify))
        with ledger.transaction():
            told = ledger.facts.get(Fact.SYMPTOMS_TOLD, list[Symptom]) or []
            new = [problem for problem in problems if problem.key not in {old.key for old in told}]
            if (now := [*(old for old in told if old.kind not in among), *problems]) != told:
                ledger.facts.set(Fact.SYMPTOMS_TOLD, now or None)
            for problem in new:
                ledger.journal.add("unhealthy", f"{problem.kind}: {problem.message}")
            if new:
                sent = tuple(marks.intersection(*(reached.get(problem.key, ()) for problem in new)))
                with speaking(context.loop.language):
                    body = "\n\n".join(retold(problem.message) for problem in new)
                    outbox.put(context, [outbox.Alert(tr(_TITLES[new[0].kind]), body, "failure", sent)])
                for problem in new:
                    reached.setdefault(problem.key, set()).update(marks)
        if new:
            ping.send(context, "fail", new[0].kind)
        outbox.deliver(context, insist=insist)
        if any(problem.kind == "gone" for problem in problems) and not outbox.waiting(context).alerts:
            context.ledger.facts.set(Fact.SCHEDULED_LOOP, None)  # it may be meant, so it is said once


def _gone(context: Context) -> Health:
    loop = context.loop
    words = later("{file} is gone, so the loop no longer starts by itself. Is another branch checked out?")
    problems = [symptoms.worded(context, "gone", f"gone {loop.name}", words, file=loop.file)]
    return Health(loop.name, False, problems, False, context.ledger.runs.latest(), None, (), None)


def _with_outbox(context: Context, health: Health) -> Health:
    box = outbox.waiting(context)
    if not box.problem:
        return health
    words = later("{n} of its alerts could not be sent: {why}")
    problem = symptoms.worded(context, "unheard", "unheard", words, n=f"{len(box.alerts):,}", why=box.problem)
    return replace(health, healthy=False, problems=[*health.problems, problem])
