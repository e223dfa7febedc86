"""Finding the task that a person means."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from treadle.backlog import reporting
from treadle.backlog.sync import sync
from treadle.errors import TreadleError, nearest
from treadle.forges.base import ForgeError
from treadle.i18n import later, speaking, tr
from treadle.ledger import loops_with_tasks
from treadle.ledger.transitions import Overtaken
from treadle.model.task import TaskRecord
from treadle.model.ways_on import WAYS_ON, require_state
from treadle.process.lock import Lock
from treadle.project.context import Context, Project
from treadle.reports.waiting import waiting_count
from treadle.text import counted, listed, spans


def refresh(context: Context) -> list[str]:
    """Read the source, and return the warnings. While a forge cannot be asked, what was last read is worth showing."""
    try:
        return sync(context)
    except ForgeError as error:
        if not (context.project.has_ledger and any(context.ledger.tasks.counts().values())):
            raise
        return [f"the tasks are as last read, because {error}"]


def readable_loops(project: Project, given: str | None) -> tuple[list[Context], list[str]]:
    """That loop or all, with their sources read, and what is wrong. A broken one's work is still worth seeing."""
    contexts, troubles = [], []
    for name in project.named_loops(given):
        context = None
        try:
            troubles += refresh(context := project.open(name))
        except TreadleError as error:
            troubles.append(str(error))
        contexts.append(context or project.as_remembered(name))
    return contexts, troubles


def loops_of(project: Project) -> tuple[list[Context], list[str]]:
    """As `readable_loops`, for one project among many, which must not vanish with its loops' files."""
    return readable_loops(project, None) if project.loop_names() else ([], missing_loops(project))


def missing_loops(project: Project) -> list[str]:
    """The trouble of a checkout that has no loop, although its ledger has tasks."""
    names = [] if project.loop_names() else loops_with_tasks(project.database)
    if not names:
        return []
    waiting = counted(sum(waiting_count(project.ledger(name)) for name in names), "task")
    with speaking(project.as_remembered(names[0]).loop.language):
        words = later("The files of {loops} are gone, with {tasks} waiting for you. Is another branch checked out?")
        return [tr(words, loops=spans(names), tasks=waiting)]


def find_task(project: Project, reference: str, *, here: bool | None = None) -> tuple[Context, TaskRecord]:
    context, record = find_task_or_follow_up(project, reference, here=here)
    if record.reason == "proposed":
        raise no_task_yet(record)
    return context, record


def no_task_yet(record: TaskRecord) -> TreadleError:
    fix = f"`treadle approve {record.task.id}` makes it a task, and `reject` drops it"
    return TreadleError(f"`{record.task.id}` is a follow-up that an agent has proposed", fix)


def task_or_follow_up(context: Context, task: str) -> TaskRecord | None:
    return context.ledger.tasks.get(task) or context.ledger.follow_ups.waiting().get(task)


def find_task_or_follow_up(project: Project, reference: str, *, here: bool | None = None) -> tuple[Context, TaskRecord]:
    """Find a task by its id or LOOP/ID, whole or cut short. A whole one always wins."""
    names = project.named_loops(None)
    loop, _, rest = reference.partition("/")
    asked = [(loop, rest)] if rest and loop in names else []
    errors: list[TreadleError] = []
    ids: list[str] = []
    begun: list[tuple[Context, str]] = []
    for candidates in (asked, [(name, reference) for name in names]):
        found = []
        for name, task in candidates:
            try:
                context = project.open(name)
                context.here = here
                refresh(context)
            except TreadleError as error:  # the task may be another loop's
                errors += [] if begun and asked else [error]
                continue
            if record := task_or_follow_up(context, task):
                found.append((context, record))
            else:
                ids += (own := [*context.ledger.tasks.ids(), *context.ledger.follow_ups.waiting()])
                begun += [(context, one) for one in own if task and one.startswith(task)]
        if len(found) > 1:
            choices = listed([f"{context.loop.name}/{reference}" for context, _ in found])
            raise TreadleError(f"more than one loop has a task `{reference}`", f"write one of {choices}")
        if found:
            return found[0]
    if errors:  # a loop that cannot be read may have the task that is meant
        raise errors[0]
    if len(begun) > 1:
        choices = listed([f"{context.loop.name}/{one}" if len(names) > 1 else one for context, one in begun])
        raise TreadleError(f"more than one task begins with `{reference}`", f"write one of {choices}")
    if not begun:
        raise TreadleError(f"there is no task `{reference}`", f"{nearest(reference, ids)}`treadle tasks` lists them")
    context, task = begun[0]
    return context, task_or_follow_up(context, task) or context.ledger.tasks[task]


def chosen_tasks(
    project: Project, loop: str | None, references: Sequence[str], *, here: bool
) -> tuple[str | None, list[str]]:
    """The loop and the ids for `run --task`. Each must be able to start, once the others are done."""
    found = [find_task(project, f"{project.loop_name(loop)}/{one}" if loop else one, here=here) for one in references]
    if len({context.loop.name for context, _ in found}) > 1:
        raise TreadleError("these tasks are in more than one loop", "run each loop's by themselves")
    ids = [record.task.id for _, record in found]
    for context, record in found:
        require_state(record, "run", ("pending", "running", *(("done", "failed") if context.loop.repeat else ())))
        if waits := [task for task in context.ledger.tasks.awaited_by(record.task.id) if task not in ids]:
            fix = f"add `--task {waits[0]}`, or skip that task"
            raise TreadleError(f"`{record.task.id}` comes after {listed(waits)}", fix)
    return (found[0][0].loop.name if found else loop), ids


@contextmanager
def deciding(context: Context, seen: TaskRecord) -> Iterator[None]:
    """Take one decision at a time, so that of two on one task the later finds that it has been overtaken."""
    with Lock.take(context.project.state / "locks" / f"{context.loop.name}.deciding"):
        now = context.ledger.tasks[seen.task.id]
        if (now.state, now.commit) != (seen.state, seen.commit):
            fix = WAYS_ON[now.state].format(task=now.task.id)
            raise Overtaken(f"`{now.task.id}` has just been changed, and is {now.state} now", fix)
        if now.state != "done" and context.ledger.listing.is_gone(now.task.id):
            fix = "write it there again to decide it; its work is kept"
            raise TreadleError(f"`{now.task.id}` is no longer in {now.task.file or 'its source'}", fix)
        reporting.listen(context)
        yield
    reporting.report_changes(context)
