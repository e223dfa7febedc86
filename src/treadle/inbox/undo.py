"""`undo`: reverting a task's work."""

from contextlib import ExitStack
from typing import NamedTuple

from msgspec.structs import replace

from treadle.delivery import baseline
from treadle.delivery.measuring import measure
from treadle.delivery.queue import Intent, landing_lock
from treadle.engine.held_work import destination
from treadle.errors import TreadleError
from treadle.gates.checks import first_fault
from treadle.ledger.facts import Fact
from treadle.model.task import Aside, TaskRecord
from treadle.model.ways_on import require_state
from treadle.process.tool import never
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.sources.ticks import unticked
from treadle.stack import messages
from treadle.stack.earlier_work import own_commit
from treadle.stack.reverts import Reverts
from treadle.text import gist, listed


class Undone(NamedTuple):
    commit: str
    branch: str
    dependents: list[TaskRecord]
    fault: str = ""  # how the checks fail without the task's work, if they do
    earlier: str | None = None  # an earlier commit of the task, which still stands


def undo(context: Context, task: str, note: str = "") -> Undone:
    """Revert the task's latest rework if it has one, and else its commit with those of its parts."""
    ledger = context.ledger
    if ledger.tasks[task].state in ("running", "in_review") or not _has_work_in_a_branch(context, ledger.tasks[task]):
        require_state(ledger.tasks[task], "undo", ["done"])
        raise TreadleError(f"`{task}` has no commit to revert", f"to reopen it, use `treadle retry {task}`")
    if context.loop.deliver == "pr":
        raise TreadleError(f"`{task}` was merged as a pull request", "revert that on the forge")
    with landing_lock(context) as queue, ExitStack() as stack:
        slots = Slots(context, stack)
        _, target = destination(queue, ledger.tasks[task], slots)
        record, branch = ledger.tasks[task], queue.branch(target)
        assert branch.commit
        name, tip = target.removeprefix("refs/heads/"), branch.commit
        latest = record.commit if record.state == "done" else _standing_in(context, record, [tip])
        if not latest and record.state == "skipped" and not record.history.aside:
            require_state(record, "undo", ["done"])
        if not latest:  # bringing the base in has set its work aside, so there is only the task left to skip
            queue.record_undo(Intent(target, tip, task, note=note, undone=record.history.aside), task)
            return Undone(tip, name, ledger.tasks.dependents(task))
        commits = [own_commit(context, replace(record, commit=latest))]
        tip = _reverted(context, commits[0], record, tip)
        earlier = _standing_in(context, record, [tip])
        for part in reversed(ledger.tasks.parts_of(task)) if not earlier else ():
            while (commit := _standing_in(context, part, [tip])) and commit not in commits:
                tip, commits = _reverted(context, commit, part, tip), [commit, *commits]
        runs, before = measure(slots.spare(), tip, never), baseline.known(ledger, branch.commit)
        undone = None if earlier else Aside(tuple(commits), tuple(range(len(commits))), "it was undone")
        queue.move(branch, Intent(target, tip, task, note=note, undone=undone))
    fault = first_fault(runs, before, tolerant=context.loop.allow_red)
    trouble = f"the checks fail on {name} since `{task}` was undone: {gist(fault)}"
    ledger.facts.set(Fact.BROKEN_BY_UNDO, (target, tip, trouble) if fault else None)
    return Undone(tip, name, ledger.tasks.dependents(task), fault, earlier)


def _reverted(context: Context, commit: str, record: TaskRecord, tip: str) -> str:
    objects, source, task = context.repo.objects, context.source, record.task
    reverted = objects.apply(commit, f"{commit}^", tip)
    if conflicts := [path for path in reverted.conflicts if not source.owns(path)]:
        fix = f"undo the later tasks first, or run `git revert {commit[:10]}` by hand"
        raise TreadleError(f"later work has changed the same lines of {listed(conflicts)}", fix)
    others = {done.task.id for done in context.ledger.tasks.in_state("done")} - {task.id}
    files = {path: unticked(objects, source, path, f"{commit}^", tip, task.id, others) for path in reverted.conflicts}
    return context.repo.commit(objects.edit(reverted.tree, files), [tip], messages.for_undo(context.loop, task, commit))


def _has_work_in_a_branch(context: Context, record: TaskRecord) -> bool:
    """Whether there is a commit to revert.

    A task that was reopened or skipped after it landed may still have its work in a branch.
    """
    if record.state == "done":
        return bool(record.commit)
    heads = list(filter(None, map(context.repo.resolve, (context.loop.ref, "HEAD"))))
    return bool(_standing_in(context, record, heads))


def _standing_in(context: Context, record: TaskRecord, heads: list[str]) -> str | None:
    """The latest commit of this task whose change one of these heads has."""
    reverts, attempts = Reverts(context), context.ledger.attempts.landings_of(record.task.id)
    search = [f"--grep={messages.ATTEMPT}: {attempt}" for attempt in attempts]
    formers = f"--glob={context.loop.kept_ref('former/*')}"
    for where in (heads, [*heads, formers]) if attempts else ():  # after a squash, its own commit is on a former tip
        commits = context.repo.log("--topo-order", "--fixed-strings", *search, *where)
        for commit in (one.commit for one in reversed(commits) if len(one.trailers(messages.TASK)) == 1):
            if any(reverts.is_in(commit, head) for head in heads):
                return commit
    return None
