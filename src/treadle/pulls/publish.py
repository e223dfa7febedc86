"""From verified work to a pushed branch and its pull request.

Each step first looks whether it has been taken, so a crash or a lost reply between them repeats none.
"""

from collections.abc import Callable

from msgspec.structs import replace

from treadle.delivery.convention import message_for
from treadle.delivery.harvest import harvest
from treadle.delivery.queue import close_attempt
from treadle.delivery.recheck import recheck
from treadle.forges.base import Pull, Refused
from treadle.ledger.facts import Fact
from treadle.ledger.journal import EventKind
from treadle.model.attempt import Order, Verdict, Work
from treadle.model.task import History, Task, TaskRecord, proof_in_words
from treadle.pulls import drafts
from treadle.pulls.context import PullContext
from treadle.pulls.description import describe
from treadle.pulls.memory import Hold, OpenPull, PullMarker, Stop
from treadle.pulls.proposals import Proposal, Proposals
from treadle.pulls.remote import digest
from treadle.stack import messages
from treadle.text import listed
from treadle.workspace.slot import Slot


class Publisher:
    def __init__(self, pulls: PullContext, halt: Callable[[], bool]) -> None:
        self.proposals = Proposals(pulls)
        self._pulls = pulls
        self._halt = halt
        self._repo, self._ledger = pulls.context.repo, pulls.context.ledger

    def basis(self, task: Task, target: str) -> str:
        """The commit that the task's next work builds on, which `target` then keeps."""
        pulls, repo = self._pulls, self._repo
        base, head = pulls.tips(task.id)
        followed, commit = pulls.memory.followed().get(task.id), base
        if followed and head and not _redoes(followed, head):
            commit, kept = head, repo.resolve(target)
            if kept and repo.log("-1", kept)[0].parents == [head, base]:
                commit = kept
            elif not repo.contains(head, base) and not (merged := pulls.combined(task, head, base)[0]).conflicts:
                commit = pulls.merge_commit(task, merged.tree, head, base)
        repo.set_refs({target: commit})
        return commit

    def publish(self, order: Order, work: Work, verdict: Verdict | None, slot: Slot, approval: str | None) -> Verdict:
        pulls, task = self._pulls, order.task
        branch, followed = pulls.branch(task.id), pulls.memory.followed().get(task.id)
        earlier, head = pulls.forge.pulls_from(branch), pulls.tips(task.id)[1]
        pull = self._pull_among(earlier, order, followed)
        held = self._hold_on(order, approval)
        pushed = pull.head if pull and pull.state != "open" else head
        if not (verdict and pushed and self._is_from(order, pushed, verdict.tree)):
            if pull and (pull.state != "open" or not followed):
                what = "has been opened" if pull.state == "open" else f"was {pull.state}"
                return Verdict("fail", "conflict", f"pull request {pull.number} {what} meanwhile")
            if not verdict or (followed and head and not self._follows(followed, verdict.base, head)):
                base = self.basis(task, order.target)
                verdict = recheck(self._ledger, base, order, work, slot, self._halt, approved=approval is not None)
                if verdict.kind != "pass":
                    return verdict
            if (approval is None or held) and (paths := drafts.would_run_unread(pulls, verdict.base, verdict.tree)):
                detail = (
                    f"it passes, but a push would run its changes to CI before anyone has read them: {listed(paths)}"
                )
                return replace(verdict, kind="hold", reason="protected", detail=detail)
            message = message_for(pulls.context, order, work, verdict, approved=approval is not None)
            if isinstance(message, Verdict):
                return message
            pushed = self._commit(message, verdict, head if pull else None)
        notes = self._notes(order, verdict, pushed, followed)
        rework = followed.rework if followed else None
        hold = Hold(held.reason or "approval") if held else followed and followed.notes.held
        if hold:
            notes = replace(notes, held=drafts.renewed(pulls, task, hold, pull))
        approval = None if held else approval
        body = describe(pulls, order, work, verdict, notes, pull, rework, approved=approval is not None, held=held)
        try:
            pull = self.proposals.send(task, Proposal(body, head, pull.number if pull else None))
        except Refused as refusal:
            if self._ledger.tasks[task.id].state != "running":  # it is being approved, and stays as it is
                raise
            return replace(verdict, kind="hold", reason="refused", detail=refusal.message)
        with self._ledger.transaction():
            record = self._ledger.tasks[task.id]
            self._ledger.attempts.save_verdict(order.id, verdict)
            worked = close_attempt(self._ledger, record, approval)
            self._record(record, pull, notes, order.id if record.history.work or worked else None)
        return verdict

    def resend(self, record: TaskRecord) -> bool:
        """Offer again what the forge did not take. True if that has settled the task, for now or for good."""
        if self._pulls.why_unusable(record.task) or not (proposal := self.proposals.kept(record.task)):
            return False
        try:
            pull = self.proposals.send(record.task, proposal)
        except Refused as refusal:
            # An agent may get round a refused push, once a person has had a say, but not a refused pull request.
            if record.state != "pending" or record.task.id not in self.proposals.unopened:
                return False
            self._ledger.transitions.ask(record, "refused", refusal.message)
        else:
            self._record(record, pull, proposal.notes, record.history.work)
        return True

    def _hold_on(self, order: Order, approval: str | None) -> Stop | None:
        """The stop that this work is proposed in spite of, where no person has approved it and it is to be a draft."""
        stop = self._pulls.memory.stops(Fact.DRAFTING).get(order.task.id)
        return stop if stop and approval is not None and not stop.is_given_up else None

    def _pull_among(self, pulls: list[Pull], order: Order, followed: OpenPull | None) -> Pull | None:
        """The open one; else one that has ended unnoticed, during this attempt or since a crash."""
        noticed = self._pulls.memory.ended(order.task.id).number
        unnoticed = (p for p in pulls if p.number > noticed and (followed or self._is_from(order, p.head)))
        return next((pull for pull in pulls if pull.state == "open"), None) or next(unnoticed, None)

    def _is_from(self, order: Order, commit: str, tree: str | None = None) -> bool:
        """Whether this very attempt made the commit."""
        if not self._repo.resolve(commit) or (tree and self._repo.objects.tree_of(commit) != tree):
            return False
        return messages.trailer(self._repo.log("-1", commit)[0], messages.ATTEMPT) == order.id

    def _follows(self, followed: OpenPull, base: str, head: str) -> bool:
        return _redoes(followed, head) or self._repo.contains(base, head)

    def _commit(self, message: str, verdict: Verdict, head: str | None) -> str:
        """Make the commit to push.

        Where a pull request has a `head`, it stays an ancestor: its commits are never rewritten.
        """
        text, _, trailers = message.rpartition("\n\n")
        parents = [head, verdict.base] if head and not self._repo.contains(verdict.base, head) else [verdict.base]
        return self._repo.commit(verdict.tree, parents, f"{self._pulls.quote.plain(text)}\n\n{trailers}", self._halt)

    def _notes(self, order: Order, verdict: Verdict, commit: str, followed: OpenPull | None) -> PullMarker:
        task, rework = order.task, followed.rework if followed else None
        was = followed.notes if followed else PullMarker(task.id)
        spent = self._pulls.memory.spent(task.id)
        return PullMarker(
            task=task.id,
            title=digest(task.title),
            revision=self._pulls.revision(task),
            checked=commit,
            proof=was.proof if was.proof in ("proved", "judged") else verdict.proof,
            untestable=was.untestable or self._pulls.quote.plain(verdict.untestable),
            flags=tuple(dict.fromkeys((*was.flags, *verdict.flags_for_a_person))),
            answered=(*was.answered, *(rework.reviews if rework else ())),
            ci_reworks=0 if not rework or rework.reviews else was.ci_reworks + rework.ci,
            calls=spent.calls,
            priced=spent.priced,
            cost_usd=spent.cost_usd,
        )

    def _record(self, record: TaskRecord, pull: Pull, notes: PullMarker, work: str | None) -> None:
        memory, task = self._pulls.memory, record.task.id
        if notes.held and pull.draft and not notes.held.is_draft:
            self._pulls.renote(pull, notes := replace(notes, held=replace(notes.held, is_draft=True)))
        with self._ledger.transaction():
            harvest(self._pulls.context, work)
            was = memory.followed().get(task)
            memory.note_stop(Fact.DRAFTING, task, None)
            memory.follow(task, OpenPull(pull.number, pull.url, notes, inherited=was.inherited if was else None))
            event: EventKind = "mended" if was else "proposed"
            text = f"{pull.url} ({'a draft, for you to decide' if notes.held else proof_in_words(notes.proof)})"
            self._ledger.transitions.deliver(
                record, event, text, url=pull.url, proof=notes.proof, commit=notes.checked, history=History(work=work)
            )


def _redoes(followed: OpenPull, head: str) -> bool:
    return bool(followed.rework and followed.rework.redoes == head)
