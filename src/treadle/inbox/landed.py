"""Decisions that go through git: approve, undo, and checking a done task again."""

from typing import NamedTuple

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.gates.checks import Checker, first_fault
from treadle.gates.ticks import unticked
from treadle.git.detached import remove
from treadle.inbox.lookup import require_state
from treadle.landing import baseline, messages
from treadle.landing.branch import LoopBranch
from treadle.landing.queue import Intent
from treadle.ledger.attempts import AttemptRecord
from treadle.model.attempt import Call, CheckRun, Order, Snapshot, Verdict, Work
from treadle.model.task import TaskRecord
from treadle.process.supervisor import never
from treadle.steps.begin import Orders
from treadle.steps.context import Context
from treadle.text import gist, listed
from treadle.workspace.slot import Slot

HELD = ("tests_changed", "protected", "approval", "discarded")


class Undone(NamedTuple):
    commit: str
    branch: str
    dependents: list[TaskRecord]
    fault: str  # how the checks fail without the task's work, if they do


def approve(context: Context, task: str, note: str = "") -> TaskRecord:
    """Land held work after checking it on the current tip. If it no longer passes, the task goes back to the agent."""
    ledger = context.ledger
    with context.queue.turn():
        record = ledger.tasks[task]
        other_ways = f"use `treadle answer {task} TEXT`, `treadle retry {task}` or `treadle skip {task}`"
        require_state(record, "approve", ["needs_human"], other_ways)
        if record.reason == "no_change":
            with ledger.transaction():
                ledger.journal.decide(task, "approve", record.detail, note)
                event = ("approved", "it was done already")
                ledger.tasks.move(task, ["needs_human"], "done", event, done_by="person", proof="judged")
        elif record.reason == "contract":
            with ledger.transaction():
                ledger.journal.decide(task, "approve", record.detail, note)
                event, history = (
                    ("approved", "it runs whatever lint says"),
                    replace(record.history, lint_overruled=True),
                )
                ledger.tasks.move(task, ["needs_human"], "pending", event, history=history)
        elif record.reason in HELD:
            with Slot.take(context.site) as slot:
                _land(context, record, note, slot)
        else:
            raise TreadleError(
                f"`{task}` has no work that passed its checks, so there is nothing to approve", other_ways
            )
    return ledger.tasks[task]


def undo(context: Context, task: str, note: str = "") -> Undone:
    ledger, repo, objects = context.ledger, context.repo, context.repo.objects
    with context.queue.turn(), Slot.take(context.site) as slot:
        target = _up_to_date_target(context, _attempt_of(context, ledger.tasks[task]), slot)
        record = ledger.tasks[task]
        require_state(record, "undo", ["done"])
        if not record.commit:
            raise TreadleError(f"`{task}` has no commit to revert", f"to reopen it, use `treadle retry {task}`")
        branch = context.queue.branch(target)
        assert branch.commit
        reverted = objects.apply(record.commit, f"{record.commit}^", branch.commit)
        if conflicts := [path for path in reverted.conflicts if not context.source.owns(path)]:
            fix = f"undo the later tasks first, or run `git revert {record.commit[:10]}` by hand"
            raise TreadleError(f"later work has changed the same lines of {listed(conflicts)}", fix)
        others = {done.task.id for done in ledger.tasks.in_state("done")} - {task}
        files = {
            path: unticked(objects, context.source, path, f"{record.commit}^", branch.commit, task, others)
            for path in reverted.conflicts
        }
        message = messages.for_undo(context.loop, record.task, record.commit)
        commit = repo.commit(objects.edit(reverted.tree, files), [branch.commit], message)
        runs, before = baseline.measure(slot, commit, never), baseline.known(ledger, branch.commit)
        context.queue.move(branch, Intent(target, commit, task, note=note))
    fault = first_fault(runs, before, tolerant=context.loop.allow_red)
    return Undone(commit, target.removeprefix("refs/heads/"), ledger.tasks.dependents(task), fault)


def verify(context: Context, task: str) -> tuple[list[CheckRun], str]:
    """Run a done task's checks on its commit. Returns the runs, and what is wrong, if anything is."""
    record, loop = context.ledger.tasks[task], context.loop
    require_state(record, "verify", ["done"], "only a done task has a commit to check")
    attempt = next(reversed(context.ledger.attempts.of_task(task)), None)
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


def _land(context: Context, record: TaskRecord, note: str, slot: Slot) -> None:
    ledger, task = context.ledger, record.task.id
    attempt = _attempt_of(context, record)
    target = _up_to_date_target(context, attempt, slot)
    order, work = _held_work(context, record, attempt, target)
    verdict = context.queue.land(order, work, None, slot, never, approval=note)
    if verdict.kind == "pass":
        return
    with ledger.transaction():
        ledger.journal.decide(task, "approve", record.detail, note)
        if verdict.kind == "unchanged":
            event = ("approved", "its work is on the branch already")
            ledger.tasks.move(task, ["needs_human"], "done", event, done_by="person", proof="judged")
        else:
            _send_back(context, record, verdict)


def _send_back(context: Context, record: TaskRecord, verdict: Verdict) -> None:
    feedback = f"{verdict.reason}: {verdict.detail}"
    context.ledger.tasks.move(
        record.task.id,
        ["needs_human"],
        "pending",
        ("retry", gist(feedback)),
        reason=verdict.reason,
        detail=verdict.detail,
        history=replace(record.history, failures=0, trees=(), signatures=(), feedback=feedback),
    )


def _held_work(context: Context, record: TaskRecord, attempt: AttemptRecord | None, target: str) -> tuple[Order, Work]:
    orders, repo = Orders(context, target, here=False), context.repo
    order = orders.renewed(attempt, record.task) if attempt else orders.make(record, orders.tip(), None)
    if attempt and attempt.work and not record.commit:
        return order, attempt.work
    parent = record.commit and repo.resolve(f"{record.commit}^")
    if not (record.commit and parent):
        raise TreadleError(f"the work of `{record.task.id}` is gone", f"use `treadle retry {record.task.id}`")
    # A commit that had landed: its tick is made again on the new tip.
    changes = repo.objects.changes(parent, record.commit)
    tree = repo.objects.edit(record.commit, {c.path: c.old for c in changes if context.source.owns(c.path)})
    snapshot = Snapshot(repo.objects.scratch_commit(tree, parent), tree, changed=True)
    return replace(order, base=parent), Work(
        Call(), snapshot, attempt.work.result if attempt and attempt.work else None
    )


def _attempt_of(context: Context, record: TaskRecord) -> AttemptRecord | None:
    return context.ledger.attempts[record.history.work] if record.history.work else None


def _up_to_date_target(context: Context, attempt: AttemptRecord | None, slot: Slot) -> str:
    if attempt and attempt.order.here:
        return attempt.order.target if context.repo.resolve(attempt.order.target) else context.repo.head_ref() or "HEAD"
    LoopBranch(context.queue, slot, never).bring_in_base(checked=False)
    return context.loop.ref
