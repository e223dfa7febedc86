"""What a person may do with done work: undo it, have it reworked, check it again, or merge it."""

from contextlib import ExitStack, suppress
from typing import NamedTuple

from msgspec.structs import replace

from treadle.delivery import baseline
from treadle.delivery.branch import LoopBranch
from treadle.delivery.measuring import measure
from treadle.delivery.queue import Intent, landing_lock
from treadle.errors import TreadleError
from treadle.gates.checks import HIDDEN_FAILED, Checker, check_commit, first_fault
from treadle.inbox.approve import destination
from treadle.inbox.lookup import require_state
from treadle.model.attempt import CheckRun, Stage
from treadle.model.task import History, TaskRecord
from treadle.process.tool import never
from treadle.project.base import find_base
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.sources.base import is_on_forge
from treadle.sources.ticks import unticked
from treadle.stack import messages
from treadle.stack.landed_work import LandedWork
from treadle.text import listed, one_line
from treadle.workspace.slot import Slot


class Undone(NamedTuple):
    commit: str
    branch: str
    dependents: list[TaskRecord]
    fault: str  # how the checks fail without the task's work, if they do


def undo(context: Context, task: str, note: str = "") -> Undone:
    ledger, repo, objects = context.ledger, context.repo, context.repo.objects
    if ledger.tasks[task].state in ("running", "in_review") or not _landed_commit(context, ledger.tasks[task]):
        require_state(ledger.tasks[task], "undo", ["done"])
        raise TreadleError(f"`{task}` has no commit to revert", f"to reopen it, use `treadle retry {task}`")
    if context.loop.deliver == "pr":
        raise TreadleError(f"`{task}` was merged as a pull request", "revert that on the forge")
    with landing_lock(context) as queue, ExitStack() as stack:
        slots = Slots(context, stack)
        _, target = destination(queue, ledger.tasks[task], slots)
        record = ledger.tasks[task]
        if not (landed := _landed_commit(context, record)):
            require_state(record, "undo", ["done"])
        branch = queue.branch(target)
        assert landed and branch.commit
        own = _own_commit(context, replace(record, commit=landed))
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
        runs, before = measure(slots.spare(), commit, never), baseline.known(ledger, branch.commit)
        queue.move(branch, Intent(target, commit, task, note=note))
    fault = first_fault(runs, before, tolerant=context.loop.allow_red)
    return Undone(commit, target.removeprefix("refs/heads/"), ledger.tasks.dependents(task), fault)


def redo(context: Context, task: str, note: str) -> None:
    """The work stays where it is, and the next run corrects it in a commit of its own."""
    ledger, record = context.ledger, context.ledger.tasks[task]
    require_state(record, "redo", ["done"])
    if not note.strip():
        raise TreadleError("`redo` needs to say what should change", f'treadle redo {task} --note "..."')
    if not record.commit:
        raise TreadleError(f"`{task}` has no commit to rework", f"to reopen it, use `treadle retry {task} --note ...`")
    if ledger.listing.is_gone(task):
        raise TreadleError(f"`{task}` is no longer among the loop's tasks", "queue the change with `treadle add`")
    if is_on_forge(context.source) and not ledger.listing.known()[task].queued:
        raise TreadleError(f"the issue `{task}` is closed", "reopen it with a comment that says what should change")
    commit = record.commit
    with suppress(TreadleError):  # the squash will do
        commit = _own_commit(context, record)
    with ledger.transaction():
        ledger.journal.decide(task, "redo", "", note.strip())
        ledger.transitions.reopen(record, one_line(note), History(redo=commit))


def verify(context: Context, task: str) -> tuple[list[CheckRun], str]:
    """Run a done task's checks on its commit. Returns the runs, and what is wrong, if anything is."""
    record, loop = context.ledger.tasks[task], context.loop
    require_state(record, "verify", ["done"])
    attempt = context.ledger.attempts.get(record.history.work)
    commit = record.commit or (attempt and attempt.order.base) or context.repo.resolve(loop.ref) or "HEAD"
    if not (resolved := context.repo.resolve(commit)):
        raise TreadleError(f"the commit {commit[:10]} of `{task}` is no longer in this repository", "fetch it")
    with Slot.take(context.pool) as slot:
        checker = Checker.outside_an_attempt(
            slot, "verify", never, task, context.ledger.attempts.result_of(record.history.work)
        )
        parent = context.repo.resolve(f"{resolved}^") if record.commit else resolved
        green = [run.command for run in attempt.verdict.on_tree if run.passed] if attempt and attempt.verdict else []
        fault = check_commit(checker, record.task, resolved, Stage.VERIFY, parent, green)
    runs = [run for run in checker.runs if run.stage != "base"]
    return runs, runs[-1].explained("fails") if fault == HIDDEN_FAILED else fault


def _landed_commit(context: Context, record: TaskRecord) -> str | None:
    """A task that was reopened or skipped after it landed still has its work in a branch."""
    if record.state == "done":
        return record.commit
    repo, task, work = context.repo, record.task.id, LandedWork(context)
    heads = list(filter(None, map(repo.resolve, (context.loop.ref, "HEAD"))))
    search = ("--fixed-strings", f"--grep={messages.TASK}: {task}")
    commits = repo.log("--topo-order", *search, *heads, f"--glob={context.loop.kept_ref('former/*')}")
    own = [
        c for c in commits if c.trailers(messages.LOOP) == [context.loop.name] and c.trailers(messages.TASK) == [task]
    ]
    return next(
        (c.commit for c in reversed(own) if work.is_in(c.commit, heads[0]) or work.is_in(c.commit, heads[-1])), None
    )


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
    loop = context.loop
    if loop.deliver == "pr" or not loop.edit:
        raise TreadleError(f"`{loop.name}` has no branch of its own to merge")
    with landing_lock(context) as queue, Slot.take(context.pool) as slot:
        base = find_base(context)
        LoopBranch(queue, slot, never).merge_to_base(asked=True)
    return base.name if find_base(context) != base else None
