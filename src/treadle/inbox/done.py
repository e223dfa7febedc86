"""What a person may do with done work: undo it, check it again, or merge it."""

from contextlib import ExitStack
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.gates.checks import Checker, first_fault
from treadle.gates.ticks import unticked
from treadle.git.detached import remove
from treadle.inbox.approve import destination
from treadle.inbox.lookup import require_state
from treadle.landing import baseline, messages
from treadle.landing.base import find_base
from treadle.landing.branch import LoopBranch
from treadle.landing.queue import Intent
from treadle.model.attempt import CheckRun
from treadle.model.task import TaskRecord
from treadle.process.supervisor import never
from treadle.steps.context import Context
from treadle.steps.slots import Slots
from treadle.text import listed
from treadle.workspace.slot import Slot


class Undone(NamedTuple):
    commit: str
    branch: str
    dependents: list[TaskRecord]
    fault: str  # how the checks fail without the task's work, if they do


def undo(context: Context, task: str, note: str = "") -> Undone:
    ledger, repo, objects = context.ledger, context.repo, context.repo.objects
    require_state(ledger.tasks[task], "undo", ["done"])
    if not ledger.tasks[task].commit:
        raise TreadleError(f"`{task}` has no commit to revert", f"to reopen it, use `treadle retry {task}`")
    if context.loop.deliver == "pr":
        raise TreadleError(f"`{task}` was merged as a pull request", "revert that on the forge")
    with context.queue.turn(), ExitStack() as stack:
        slots = Slots(context, stack)
        _, target = destination(context, ledger.tasks[task], slots)
        record = ledger.tasks[task]
        require_state(record, "undo", ["done"])
        branch = context.queue.branch(target)
        assert record.commit and branch.commit
        own = _own_commit(context, record)
        reverted = objects.apply(own, f"{own}^", branch.commit)
        if conflicts := [path for path in reverted.conflicts if not context.source.owns(path)]:
            fix = f"undo the later tasks first, or run `git revert {own[:10]}` by hand"
            raise TreadleError(f"later work has changed the same lines of {listed(conflicts)}", fix)
        others = {done.task.id for done in ledger.tasks.in_state("done")} - {task}
        files = {
            path: unticked(objects, context.source, path, f"{own}^", branch.commit, task, others)
            for path in reverted.conflicts
        }
        message = messages.for_undo(context.loop, record.task, own)
        commit = repo.commit(objects.edit(reverted.tree, files), [branch.commit], message)
        runs, before = baseline.measure(slots.spare(), commit, never), baseline.known(ledger, branch.commit)
        context.queue.move(branch, Intent(target, commit, task, note=note))
    fault = first_fault(runs, before, tolerant=context.loop.allow_red)
    return Undone(commit, target.removeprefix("refs/heads/"), ledger.tasks.dependents(task), fault)


def verify(context: Context, task: str) -> tuple[list[CheckRun], str]:
    """Run a done task's checks on its commit. Returns the runs, and what is wrong, if anything is."""
    record, loop = context.ledger.tasks[task], context.loop
    require_state(record, "verify", ["done"])
    attempt = context.ledger.attempts[record.history.work] if record.history.work else None
    commit = record.commit or (attempt and attempt.order.base) or context.repo.resolve(loop.ref) or "HEAD"
    if not (resolved := context.repo.resolve(commit)):
        raise TreadleError(f"the commit {commit[:10]} of `{task}` is no longer in this repository", "fetch it")
    logs = context.project.state / "verify" / loop.name
    remove(logs)
    with Slot.take(context.site) as slot:
        checker = Checker(slot, logs, never, task, attempt.work.result if attempt and attempt.work else None)
        runs = checker.run(resolved, dict.fromkeys((*record.task.check, *loop.check)), "verify")
        own = [run for run in runs if run.command in record.task.check]
        shared = [run for run in runs if run not in own]
        excusable = loop.allow_red and record.commit and not all(run.passed for run in shared)
        before = checker.run(context.repo.resolve(f"{resolved}^") or resolved, loop.check, "base") if excusable else []
    return runs, first_fault(own, (), tolerant=False) or first_fault(shared, before, tolerant=loop.allow_red)


def _own_commit(context: Context, record: TaskRecord) -> str:
    """The commit with this task's work and no other. After a squash it is on one of the loop's own refs."""
    task, repo = record.task.id, context.repo
    assert record.commit
    found = repo.log("-1", record.commit) if repo.resolve(record.commit) else []
    if record.history.work:
        search = ("--fixed-strings", f"--grep={messages.ATTEMPT}: {record.history.work}")
        found += repo.log(*search, f"--glob={context.loop.kept_ref('*')}")
    for commit in found:
        if len(commit.parents) == 1 and commit.trailers(messages.TASK) == [task]:
            return commit.commit
    raise TreadleError(f"the work of `{task}` is no longer in a commit of its own", "revert it by hand")


def merge(context: Context) -> str | None:
    """Bring the base up to the loop's branch, as level 3 does. Returns the base's name, or None if it had it all."""
    repo, loop = context.repo, context.loop
    if loop.deliver == "pr" or not loop.edit:
        raise TreadleError(f"`{loop.name}` has no branch of its own to merge")
    with context.queue.turn(), Slot.take(context.site) as slot:
        base = find_base(repo, loop, context.ledger)
        LoopBranch(context.queue, slot, never).merge_to_base()
    return base.name if find_base(repo, loop, context.ledger) != base else None
