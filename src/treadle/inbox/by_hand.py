"""Finishing a task's work by hand: a branch to do it on, and landing what the person made of it."""

from contextlib import ExitStack
from itertools import count

from msgspec.structs import replace

from treadle.delivery.queue import landing_lock
from treadle.engine.begin import OrderMaker
from treadle.engine.held_work import destination, work_between
from treadle.errors import TreadleError
from treadle.model.task import STUCK, TaskRecord
from treadle.model.ways_on import require_state
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.stack import messages
from treadle.text import excerpt, slug

_OPEN = (*STUCK, "pending", "skipped")


def open_branch(context: Context, record: TaskRecord) -> str:
    """Put the task's work on a branch, and name it. One that was opened before is left as it is."""
    repo, task = context.repo, record.task
    require_state(record, "open", _OPEN)
    attempts = (a for a in reversed(context.ledger.attempts.of_task(task.id)) if a.order.edits and a.work)
    works = ((a.order.base, a.work.snapshot) for a in attempts if a.work and a.work.snapshot)
    base, snapshot = next(((base, s) for base, s in works if s.changed and repo.resolve(s.commit)), ("", None))
    if not snapshot:
        fix = f"do it on any branch, and land that with `treadle approve {task.id} --from BRANCH`"
        raise TreadleError(f"`{task.id}` has no work to open", fix)
    for number in count(1):
        name = f"finish/{context.loop.name}/{slug(task.id)}" + (f"-{number}" if number > 1 else "")
        if not repo.resolve(ref := f"refs/heads/{name}"):
            repo.set_refs({ref: repo.commit(snapshot.tree, [base], f"{messages.subject(task)}\n")}, {ref: None})
        if snapshot.tree in repo.git.text("log", "--format=%T", ref, f"^{base}", "--"):
            break
    return name


def approve_from(context: Context, task: str, revision: str, note: str) -> None:
    """What the revision adds to the tip goes through the checks, and lands as the task's one commit."""
    repo, ledger = context.repo, context.ledger
    require_state(ledger.tasks[task], "approve", _OPEN)
    if not context.loop.edit:
        raise TreadleError(f"`{context.loop.name}` only reads, so nothing of it lands")
    if not (commit := repo.resolve(revision)):
        raise TreadleError(f"`{revision}` is no commit", "commit your work, and give its branch to --from")
    with landing_lock(context) as queue, ExitStack() as stack:
        slots = Slots(context, stack)
        delivery, target = destination(queue, ledger.tasks[task], slots)
        record = ledger.tasks[task]
        require_state(record, "approve", _OPEN)
        fork = repo.merge_base(commit, repo.resolve(target) or delivery.tip())
        # Earlier tasks' commits under it may have been squashed or thrown out since.
        earlier = repo.log("-1", f"--grep=^{messages.LOOP}: ", f"{fork}..{commit}") if fork else []
        fork = earlier[0].commit if earlier and earlier[0].trailers(messages.TASK) != [task] else fork
        if not fork or fork == commit:
            fix = f"commit your work on a branch of its own; if the task is done already, use `treadle skip {task}`"
            raise TreadleError(f"`{revision}` adds nothing to {target.removeprefix('refs/heads/')}", fix)
        order = replace(OrderMaker(context, here=False).make(record, target, fork), role="worker", phase="work")
        verdict = delivery.land(queue, order, work_between(context, fork, commit), None, slots.spare(), note)
        if verdict.kind != "pass":
            problem = f"`{revision}` did not land ({verdict.reason}): {excerpt(verdict.detail, 3000)}"
            raise TreadleError(problem, "mend it there, commit, and approve again")
