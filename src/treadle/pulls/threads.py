"""Each issue's one comment, and what maintainers do in answer to it."""

import threading
from collections.abc import Callable

from msgspec.structs import replace

from treadle.delivery.kinds import Tracker
from treadle.forges.base import Comment, Issue
from treadle.forges.posting import marked, notes_in
from treadle.forges.trust import our_comment, replies, revision
from treadle.ledger.journal import EventKind
from treadle.model.attempt import Order
from treadle.model.task import STUCK, History, TaskRecord
from treadle.project.budget import Budget
from treadle.project.context import Context
from treadle.pulls import carried_attempts, drafts
from treadle.pulls.approvals import take_as_approval
from treadle.pulls.comment import comment_on, dropped
from treadle.pulls.context import PullContext, is_a_job
from treadle.pulls.memory import CommentMarker, EndedPull, Thread
from treadle.pulls.remote import digest
from treadle.text import excerpt, one_line

_REPLY = 20_000


class IssueThreads(Tracker):
    def __init__(self, context: Context, halt: Callable[[], bool]) -> None:
        self._pulls = PullContext(context, halt)
        assert self._pulls.issues
        self._source, self._ledger, self._loop = self._pulls.issues, context.ledger, context.loop.name
        self._memory = self._pulls.memory
        self._lock = threading.Lock()
        self._last: object = None

    def refresh(self) -> None:
        issues = self._source.issues()
        if self._last == (issues, self._ledger.journal.last_id()):
            return
        by_number, before = {issue.number: issue for issue in issues}, self._ledger.journal.last_id()
        with self._lock:
            for record in self._ledger.tasks.all():
                if number := self._pulls.issue_of(record.task):
                    self._update_comment(record, number, by_number.get(number))
        self._last = issues, before

    def starting(self, record: TaskRecord) -> None:
        """Note an attempt on its issue.

        A job of CI may be killed at any moment, and its ledger with it, so the attempt is noted first.
        """
        number, thread = self._pulls.issue_of(record.task), self._memory.thread(record.task.id)
        if number and thread and is_a_job():
            with self._lock:
                self._tell(replace(record, state="running"), number, thread, thread.told.vouched, None)

    def withdrawn(self, order: Order) -> str:
        if not (number := self._pulls.issue_of(order.task)):
            return ""
        issue, label = self._pulls.forge.issue(number), self._source.label
        if issue and issue.open and issue.has(label):
            if revision(issue) == self._pulls.revision(order.task):
                return ""
            why = "the issue was edited"
        else:
            why = f"its label `{label}` was removed" if issue and issue.open else "it was closed"
            with self._lock:
                thread = self._memory.thread(order.task.id) or Thread(CommentMarker(self._loop))
                told = replace(thread.told, state="pending", unfinished=False)
                if issue and order.task.id not in self._memory.followed():
                    self._post(number, thread, told, dropped(self._pulls, why, order.kept_ref))
        self._source.forget()
        return f"{why}, so its work was not delivered. It is kept on {order.kept_ref}"

    def _update_comment(self, record: TaskRecord, number: int, issue: Issue | None) -> None:
        pulls, task = self._pulls, record.task
        thread = self._memory.thread(task.id) or (issue and self._recall(record, issue))
        if not thread:
            return
        if issue and pulls.why_unusable(task):
            self._hold(self._ledger.tasks[task.id])
        elif issue and thread.told.state in STUCK:
            thread = self._take_answers(self._ledger.tasks[task.id], issue, thread)
        thread = self._take_reopening(self._ledger.tasks[task.id], issue, thread)
        record, was = self._ledger.tasks[task.id], thread.told
        if drafts.is_to_be_drafted(pulls, record) or pulls.is_approved(record):
            return  # it is about to move on
        if record.detail == thread.recalled and record.state == was.state:
            return  # the comment has the evidence, and the ledger has not
        needs_voucher = issue and not pulls.why_unusable(task) and not pulls.forge.can_write(issue.author)
        vouched = pulls.revision(task) if needs_voucher else was.vouched
        limit = self._limit_on(record)
        if record.state in ("pending", "running") and vouched == was.vouched and not limit:
            # Each run asks lint again, and may yet find a pull request that a lost ledger knew of.
            unsettled = was.reason == "contract" or (was.state != "pending" and was.state not in (*STUCK, "skipped"))
            if not thread.shown or (unsettled and record.state == "pending"):
                return
        self._tell(record, number, thread, vouched, limit)

    def _tell(self, record: TaskRecord, number: int, thread: Thread, vouched: str, limit: str | None) -> None:
        pulls, task, stuck = self._pulls, record.task, record.state in STUCK
        reason = record.reason if stuck else None
        told = replace(
            carried_attempts.noted(pulls, record, thread.told),
            state="pending" if record.state == "running" else record.state,
            reason="contract" if pulls.why_unusable(task) else reason,
            revision=pulls.revision(task),
            vouched=vouched,
            pull=self._memory.ended(task.id).number,
        )
        self._post(number, thread, told, comment_on(pulls, record, limit))

    def _limit_on(self, record: TaskRecord) -> str | None:
        """The limit that ends this run in the middle of the task."""
        context, ledger, task = self._pulls.context, self._ledger, record.task.id
        run = ledger.runs.open() if record.state == "pending" else None
        if not (run and ledger.attempts.started_in(run.id, task)):
            return None
        return Budget(context, run.id).blocking_limit(task)

    def _hold(self, record: TaskRecord) -> None:
        why = self._pulls.why_unusable(record.task)
        if record.state in ("pending", *STUCK) and (record.state, record.detail) != ("needs_human", why):
            self._ledger.transitions.ask(record, None, why)

    def _take_answers(self, record: TaskRecord, issue: Issue, thread: Thread) -> Thread:
        ledger, task, told = self._ledger, record.task.id, thread.told
        edited, read = told.revision != self._pulls.revision(record.task), (issue.updated, issue.comments)
        if record.state not in ("pending", *STUCK) or not (edited or read != thread.read):
            return thread
        answers = replies(self._pulls.forge, [c for c in self._pulls.forge.comments(issue.number) if c.id > told.seen])
        thread = replace(thread, read=read)
        with ledger.transaction():
            if not edited and take_as_approval(self._pulls, record, told.reason, answers):
                thread = replace(thread, told=replace(told, state="pending", reason=None))
                self._memory.keep(task, thread)
                return thread
            if edited:
                ledger.journal.decide(task, "retry", record.detail, "The issue has been edited.")
            self._note(record, answers)
            if edited or answers:
                text = f"on the issue: {one_line(answers[-1].body)}" if answers else "the issue was edited"
                history = replace(record.history.afresh(), lint_overruled=record.history.lint_overruled and not edited)
                ledger.transitions.requeue(record, "reopened", text, history)
                ids = (*told.replies, *(answer.id for answer in answers))
                thread = replace(thread, told=replace(told, state="pending", reason=None, replies=ids))
            self._memory.keep(task, thread)
        return thread

    def _take_reopening(self, record: TaskRecord, issue: Issue | None, thread: Thread) -> Thread:
        """Reopen a task with its issue. A maintainer who reopens an issue whose task has ended wants it done again."""
        forge, task, told = self._pulls.forge, record.task.id, thread.told
        finished = record.state in ("done", "skipped") and task not in self._memory.followed()
        if finished == (thread.finished is None):
            updated = issue.updated if issue else 0.0
            thread = replace(thread, finished=updated if finished else None, read=(0, 0))
            self._memory.keep(task, thread)
        if not (finished and issue) or thread.read == (issue.updated, issue.comments):
            return thread
        thread, past, ended = (
            replace(thread, read=(issue.updated, issue.comments)),
            forge.past(issue),
            self._memory.ended(task),
        )
        since = (past.reopened and ended.merged and forge.pull(ended.number).merged_at) or (thread.finished or 0) + 0.5
        if past.reopened < since or past.reopened <= told.reopened or not forge.can_write(past.reopened_by):
            self._memory.keep(task, thread)
            return thread
        answers = replies(
            forge, [c for c in forge.comments(issue.number) if c.at >= since and c.id not in told.replies]
        )
        ids = (*told.replies, *(answer.id for answer in answers))
        thread = replace(
            thread, told=replace(told, state="pending", reopened=past.reopened, replies=ids), finished=None
        )
        was = f"pull request {ended.number} was merged" if ended.merged else f"its task was {record.state}"
        why = f"{past.reopened_by} reopened the issue after {was}"
        # Lint would only find that the checks pass already.
        history = History(feedback=why, lint_overruled=record.state == "done" and told.revision == revision(issue))
        with self._ledger.transaction():
            self._ledger.journal.decide(task, "retry", why, "")
            self._note(replace(record, detail=why), answers)
            self._ledger.transitions.reopen(record, why, history)
            self._memory.end(task, EndedPull(ended.number))
            self._memory.keep(task, thread)
        return thread

    def _recall(self, record: TaskRecord, issue: Issue) -> Thread:
        """Read what an earlier ledger knew from the comment on an issue that this one has not seen."""
        pulls, ledger, task = self._pulls, self._ledger, record.task.id
        comments = pulls.forge.comments(issue.number) if issue.comments else []
        comment = our_comment(pulls.forge, comments, self._loop)
        told = (comment and notes_in(comment.body, CommentMarker)) or CommentMarker(self._loop)
        answers = replies(pulls.forge, [c for c in comments if c.id in told.replies])
        shown, is_new = digest(comment.body.strip()) if comment else "", not ledger.attempts.of_task(task)
        thread = Thread(told, shown, inherited=told.spent) if is_new else Thread(told, shown)
        with ledger.transaction():
            self._note(replace(record, detail=""), answers)
            if told.pull > self._memory.ended(task).number and task not in self._memory.followed():
                self._memory.end(task, EndedPull(told.pull, merged=told.state == "done"))
            stopped = told.state in (*STUCK, "skipped") or (told.state == "done" and told.pull)
            if told.reason != "contract" and record.state == "pending" and is_new:
                now = carried_attempts.recalled(pulls, record, told)
                if stopped:
                    thread = replace(thread, recalled=f"an earlier run left it so: see {issue.url}")
                    now = replace(now, state=told.state, reason=told.reason, detail=thread.recalled or "")
                if now != record:
                    event: EventKind = "failed" if now.state == "failed" and not stopped else "found"
                    ledger.transitions.restore(record, now, event, f"it is {now.state}, by its issue's comment")
            self._memory.keep(task, thread)
        return thread

    def _note(self, record: TaskRecord, answers: list[Comment]) -> None:
        for answer in answers:
            self._ledger.journal.decide(record.task.id, "answer", record.detail, excerpt(answer.body, _REPLY))

    def _post(self, number: int, thread: Thread, told: CommentMarker, parts: list[str]) -> None:
        if digest(marked(told, parts)) == thread.shown:
            return
        forge = self._pulls.forge
        comments = forge.comments(number)
        if stops := told.state in STUCK and thread.told.state not in STUCK:
            told = replace(told, seen=max((comment.id for comment in comments), default=0))
        body, ours = marked(told, parts), our_comment(forge, comments, self._loop)
        if ours and stops and thread.told.unfinished and forge.delete_comment(ours.id):
            ours = None  # nobody is notified of an edit
        if not (ours and (ours.body.strip() == body or forge.edit_comment(ours.id, body))):
            forge.add_comment(number, body)
        self._memory.keep(str(number), replace(thread, told=told, shown=digest(body)))
