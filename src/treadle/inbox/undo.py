"""`undo`: reverting a task's work."""

from contextlib import ExitStack
from typing import NamedTuple

from msgspec.structs import replace

from treadle.delivery import baseline
from treadle.delivery.measuring import measure
from treadle.delivery.queue import Intent, landing_lock
from treadle.errors import TreadleError
from treadle.gates.checks import first_fault
from treadle.inbox.approve import destination
from treadle.inbox.lookup import require_state
from treadle.model.task import Aside, TaskRecord
from treadle.process.tool import never
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.sources.ticks import unticked
from treadle.stack import messages
from treadle.stack.earlier_work import landed_commits, own_commit, with_reworked
from treadle.stack.reverts import Reverts
from treadle.text import listed


class Undone(NamedTuple):
    commit: str
    branch: str
    dependents: list[TaskRecord]
    fault: str = ""  # how the checks fail without the task's work, if they do
    earlier: str | None = None  # the commit that the reverted one was a rework of


def undo(context: Context, task: str, note: str = "") -> Undone:
    """Revert the task's latest rework if it has one, and else its commit with those of its parts."""
    ledger = context.ledger
    if ledger.tasks[task].state in ("running", "in_review") or not _latest_commit(context, ledger.tasks[task]):
        require_state(ledger.tasks[task], "undo", ["done"])
        raise TreadleError(f"`{task}` has no commit to revert", f"to reopen it, use `treadle retry {task}`")
    if context.loop.deliver == "pr":
        raise TreadleError(f"`{task}` was merged as a pull request", "revert that on the forge")
    with landing_lock(context) as queue, ExitStack() as stack:
        slots = Slots(context, stack)
        _, target = destination(queue, ledger.tasks[task], slots)
        record, branch = ledger.tasks[task], queue.branch(target)
        assert branch.commit
        name, tip, latest = target.removeprefix("refs/heads/"), branch.commit, _latest_commit(context, record)
        if not latest:  # bringing the base in has set its work aside, so there is only the task left to skip
            queue.record_undo(Intent(target, tip, task, note=note, undone=record.history.aside), task)
            return Undone(tip, name, ledger.tasks.dependents(task))
        *earlier, own = with_reworked(context, own_commit(context, replace(record, commit=latest)))
        commits = {own: record} if earlier else {**_commits_of_parts(context, task), own: record}
        for commit in reversed(commits):
            tip = _reverted(context, commit, commits[commit], tip)
        runs, before = measure(slots.spare(), tip, never), baseline.known(ledger, branch.commit)
        undone = None if earlier else Aside(tuple(commits), tuple(range(len(commits))), "it was undone")
        queue.move(branch, Intent(target, tip, task, note=note, undone=undone))
    fault = first_fault(runs, before, tolerant=context.loop.allow_red)
    return Undone(tip, name, ledger.tasks.dependents(task), fault, earlier[-1] if earlier else None)


def _commits_of_parts(context: Context, task: str) -> dict[str, TaskRecord]:
    parts = (part for part in context.ledger.tasks.parts_of(task) if part.state == "done")
    return {commit: part for part in parts for commit in landed_commits(context, part)}


def _reverted(context: Context, commit: str, record: TaskRecord, tip: str) -> str:
    objects, source, task = context.repo.objects, context.source, record.task
    reverted = objects.apply(commit, f"{commit}^", tip)
    if conflicts := [path for path in reverted.conflicts if not source.owns(path)]:
        fix = f"undo the later tasks first, or run `git revert {commit[:10]}` by hand"
        raise TreadleError(f"later work has changed the same lines of {listed(conflicts)}", fix)
    others = {done.task.id for done in context.ledger.tasks.in_state("done")} - {task.id}
    files = {path: unticked(objects, source, path, f"{commit}^", tip, task.id, others) for path in reverted.conflicts}
    return context.repo.commit(objects.edit(reverted.tree, files), [tip], messages.for_undo(context.loop, task, commit))


def _latest_commit(context: Context, record: TaskRecord) -> str | None:
    """A task that was reopened or skipped after it landed may still have its work in a branch."""
    if record.state == "done":
        return record.commit
    repo, task, reverts = context.repo, record.task.id, Reverts(context)
    heads = list(filter(None, map(repo.resolve, (context.loop.ref, "HEAD"))))
    search = ("--fixed-strings", f"--grep={messages.TASK}: {task}")
    commits = repo.log("--topo-order", *search, *heads, f"--glob={context.loop.kept_ref('former/*')}")
    own = (
        c
        for c in reversed(commits)
        if (c.trailers(messages.LOOP), c.trailers(messages.TASK)) == ([context.loop.name], [task])
    )
    return next((c.commit for c in own if any(reverts.is_in(c.commit, head) for head in heads)), None)
