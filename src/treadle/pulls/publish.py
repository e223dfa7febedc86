"""From verified work to a pushed branch and its pull request.

Each step first looks whether it has been taken, so a crash or a lost reply between them repeats none.
"""

from collections.abc import Callable

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.forges.base import Pull
from treadle.gates.verify import verify
from treadle.landing import baseline, messages
from treadle.model.attempt import Order, Snapshot, Verdict, Work
from treadle.model.task import STATES, History, Task
from treadle.pulls.description import describe
from treadle.pulls.desk import Desk
from treadle.pulls.memory import Followed, Notes
from treadle.pulls.remote import digest
from treadle.text import listed
from treadle.workspace.slot import Slot


class Publisher:
    def __init__(self, desk: Desk, halt: Callable[[], bool]) -> None:
        self._desk = desk
        self._halt = halt
        self._repo, self._ledger = desk.context.repo, desk.context.ledger

    def basis(self, task: Task, target: str) -> str:
        """The commit that the task's next work builds on, which `target` then keeps."""
        desk, repo = self._desk, self._repo
        base, head = desk.tips(task.id)
        followed, commit = desk.memory.followed().get(task.id), base
        if followed and head and not _redoes(followed, head):
            commit, kept = head, repo.resolve(target)
            if kept and repo.log("-1", kept)[0].parents == [head, base]:
                commit = kept
            elif not repo.contains(head, base) and not (merged := desk.combined(task, head, base)[0]).conflicts:
                commit = desk.merge_commit(task, merged.tree, head, base)
        repo.set_refs({target: commit})
        return commit

    def publish(self, order: Order, work: Work, verdict: Verdict | None, slot: Slot, approval: str | None) -> Verdict:
        desk, task = self._desk, order.task
        branch, followed = desk.branch(task.id), desk.memory.followed().get(task.id)
        pulls, head = desk.forge.pulls_from(branch), desk.tips(task.id)[1]
        pull = self._pull_among(pulls, order, followed)
        pushed = pull.head if pull and pull.state != "open" else head
        if not (verdict and pushed and self._is_from(order, pushed, verdict.tree)):
            if pull and (pull.state != "open" or not followed):
                what = "has been opened" if pull.state == "open" else f"was {pull.state}"
                return Verdict("fail", "conflict", f"pull request {pull.number} {what} meanwhile")
            if not verdict or (followed and head and not self._follows(followed, verdict.base, head)):
                verdict = self._verify_again(order, work, slot, approved=approval is not None)
                if verdict.kind != "pass":
                    return verdict
            if not pull and head and all(other.head != head for other in pulls):
                self._require_own(order, head)
            pushed = self._commit(order, verdict, head if pull else None, approved=approval is not None)
            desk.remote.push(pushed, branch, head)
        notes = self._notes(order, verdict, pushed, followed)
        mend = followed.mend if followed else None
        body = describe(desk, order, work, verdict, notes, mend, approved=approval is not None)
        if pull:
            desk.forge.describe_pull(pull.number, body)
        else:
            pull = desk.forge.open_pull(branch, desk.base, desk.quote.line(messages.subject(task)), body)
        self._record(order, verdict, pull, notes, followed, approval)
        return verdict

    def _pull_among(self, pulls: list[Pull], order: Order, followed: Followed | None) -> Pull | None:
        """The open one; else one that has ended unnoticed, during this attempt or since a crash."""
        noticed = self._desk.memory.ended(order.task.id).number
        unnoticed = (p for p in pulls if p.number > noticed and (followed or self._is_from(order, p.head)))
        return next((pull for pull in pulls if pull.state == "open"), None) or next(unnoticed, None)

    def _is_from(self, order: Order, commit: str, tree: str | None = None) -> bool:
        """Whether this very attempt made the commit."""
        if not self._repo.resolve(commit) or (tree and self._repo.objects.tree_of(commit) != tree):
            return False
        return messages.trailer(self._repo.log("-1", commit)[0], messages.ATTEMPT) == order.id

    def _follows(self, followed: Followed, base: str, head: str) -> bool:
        return _redoes(followed, head) or self._repo.contains(base, head)

    def _require_own(self, order: Order, head: str) -> None:
        """A branch with no pull request is replaced only if a run that died left it there."""
        if not messages.trailer(self._repo.log("-1", head)[0], messages.ATTEMPT):
            branch = self._desk.branch(order.task.id)
            fix = f"rename or delete that branch, then run again. The work is kept on {order.kept_ref}"
            raise TreadleError(f"the remote's branch {branch} has someone else's commits and no pull request", fix)

    def _verify_again(self, order: Order, work: Work, slot: Slot, *, approved: bool) -> Verdict:
        assert work.snapshot
        objects, base = self._repo.objects, self.basis(order.task, order.target)
        merged = objects.apply(order.base, work.snapshot.commit, base)
        if merged.conflicts:
            detail = f"other work changed the same lines of {listed(merged.conflicts)}"
            return Verdict("fail", "conflict", detail, base=base)
        snapshot = Snapshot(work.snapshot.commit, merged.tree, merged.tree != objects.tree_of(base))
        moved = replace(order, base=base, start=base, before=baseline.known(self._ledger, base))
        return verify(moved, snapshot, work.result, slot, self._halt, approved=approved)

    def _commit(self, order: Order, verdict: Verdict, head: str | None, *, approved: bool) -> str:
        """Where a pull request has a `head`, it stays an ancestor: its commits are never rewritten."""
        text, _, trailers = messages.for_task(order, verdict, approved=approved).rpartition("\n\n")
        parents = [head, verdict.base] if head and not self._repo.contains(verdict.base, head) else [verdict.base]
        return self._repo.commit(verdict.tree, parents, f"{self._desk.quote.plain(text)}\n\n{trailers}")

    def _notes(self, order: Order, verdict: Verdict, commit: str, followed: Followed | None) -> Notes:
        task, mend = order.task, followed.mend if followed else None
        was = followed.notes if followed else Notes(task.id)
        before = (followed and followed.inherited) or Notes(task.id)
        costs = [attempt.cost_usd for attempt in self._ledger.attempts.of_task(task.id)]
        return Notes(
            task=task.id,
            title=digest(task.title),
            revision=self._desk.revision(task),
            checked=commit,
            proof="proved" if was.proof == "proved" else verdict.proof,
            answered=(*was.answered, *(mend.reviews if mend else ())),
            ci_mends=0 if not mend or mend.reviews else was.ci_mends + mend.ci,
            calls=before.calls + len(costs),
            priced=before.priced + sum(cost is not None for cost in costs),
            cost_usd=round(before.cost_usd + sum(filter(None, costs)), 4),
        )

    def _record(
        self, order: Order, verdict: Verdict, pull: Pull, notes: Notes, was: Followed | None, approval: str | None
    ) -> None:
        ledger, task = self._ledger, order.task.id
        with ledger.transaction():
            record = ledger.tasks[task]
            if approval is not None:
                ledger.journal.decide(task, "approve", record.detail, approval)
            ledger.attempts.save_verdict(order.id, verdict)
            worked = ledger.attempts.end_open(task, "land")
            ledger.runs.count_task(failed=False)
            inherited = was.inherited if was else None
            self._desk.memory.follow(task, Followed(pull.number, pull.url, notes, inherited=inherited))
            ledger.tasks.move(
                *(task, STATES, "in_review", ("mended" if was else "proposed", f"{pull.url} ({notes.proof})")),
                detail=pull.url,
                attempts=record.attempts + worked,
                history=History(work=order.id if record.history.work or worked else None),
                commit=notes.checked,
                proof=notes.proof,
            )


def _redoes(followed: Followed, head: str) -> bool:
    return bool(followed.mend and followed.mend.redoes == head)
