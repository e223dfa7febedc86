"""Each issue's one comment, and what maintainers do in answer to it."""

import threading
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from treadle.budget import Budget
from treadle.forges.base import Comment, Issue
from treadle.forges.posting import marked, notes_in
from treadle.forges.trust import our_comment, replies, revision
from treadle.ledger.tasks import DoneBy
from treadle.model.attempt import Order
from treadle.model.task import Reason, State, TaskRecord
from treadle.pulls.comment import comment_on, dropped
from treadle.pulls.desk import Desk
from treadle.pulls.memory import Ended
from treadle.pulls.remote import digest
from treadle.steps.context import Context
from treadle.steps.delivery import Tracker
from treadle.text import excerpt, gist, one_line

_STUCK: tuple[State, ...] = ("needs_human", "failed")
_REPLY = 20_000
_RECALLED = "an earlier run left it so: see "


class Told(Struct, frozen=True, omit_defaults=True):
    """The notes in the comment. Without the ledger, they still keep a stopped task from being paid for again."""

    loop: str
    state: State = "pending"
    reason: Reason | None = None
    revision: str = ""
    vouched: str = ""  # read by `forges.trust`
    seen: int = 0  # the last comment that is no reply to this stop
    replies: tuple[int, ...] = ()  # those that were taken as answers
    pull: int = 0  # the last one whose end has been dealt with


class Thread(Struct, frozen=True, omit_defaults=True):
    told: Told
    shown: str = ""  # a digest of the comment's text; empty where there is no comment
    read: tuple[float, int] = (0, 0)  # how the issue stood when its replies were last read


class IssueThreads(Tracker):
    def __init__(self, context: Context, halt: Callable[[], bool]) -> None:
        self._desk = Desk(context, halt)
        assert self._desk.issues
        self._source, self._ledger, self._loop = self._desk.issues, context.ledger, context.loop.name
        self._lock = threading.Lock()
        self._last: object = None

    def lap(self) -> None:
        issues = self._source.issues()
        if self._last == (issues, self._ledger.journal.last_id()):
            return
        by_number, before = {issue.number: issue for issue in issues}, self._ledger.journal.last_id()
        with self._lock:
            for record in self._ledger.tasks.all():
                if number := self._desk.issue_of(record.task):
                    self._tend(record, number, by_number.get(number))
        self._last = issues, before

    def withdrawn(self, order: Order) -> str:
        if not (number := self._desk.issue_of(order.task)):
            return ""
        issue, label = self._desk.forge.issue(number), self._source.label
        if issue and issue.open and issue.has(label):
            if revision(issue) == self._desk.revision(order.task):
                return ""
            why = "the issue was edited"
        else:
            why = f"its label `{label}` was removed" if issue and issue.open else "it was closed"
            with self._lock:
                thread = self._thread(order.task.id) or Thread(Told(self._loop))
                if issue and order.task.id not in self._desk.memory.followed():
                    self._post(number, thread, replace(thread.told, state="pending"), dropped(why, order.kept_ref))
        self._source.forget()
        return f"{why}, so its work was not delivered. It is kept on {order.kept_ref}"

    def _tend(self, record: TaskRecord, number: int, issue: Issue | None) -> None:
        desk, task = self._desk, record.task
        thread = self._thread(task.id) or (issue and self._recall(record, issue))
        if not thread:
            return
        if issue and desk.held(task):
            self._hold(self._ledger.tasks[task.id])
        elif issue and thread.told.state in _STUCK:
            thread = self._take_answers(self._ledger.tasks[task.id], issue, thread)
        record, was = self._ledger.tasks[task.id], thread.told
        if record.detail.startswith(_RECALLED) and record.state == was.state:
            return  # the comment has the evidence, and the ledger has not
        needs_voucher = issue and not desk.held(task) and not desk.forge.can_write(issue.author)
        vouched = desk.revision(task) if needs_voucher else was.vouched
        limit = self._limit_on(record)
        if record.state in ("pending", "running") and vouched == was.vouched and not limit:
            # Each run asks lint again, and may yet find a pull request that a lost ledger knew of.
            unsettled = was.reason == "contract" or (was.state != "pending" and was.state not in (*_STUCK, "skipped"))
            if not thread.shown or (unsettled and record.state == "pending"):
                return
        stuck = record.state in _STUCK
        told = replace(
            was,
            state="pending" if record.state == "running" else record.state,
            reason="contract" if desk.held(task) else record.reason if stuck else None,
            revision=desk.revision(task),
            vouched=vouched,
            pull=desk.memory.ended(task.id).number,
        )
        self._post(number, thread, told, comment_on(desk, record, limit))

    def _limit_on(self, record: TaskRecord) -> str | None:
        """The limit that ends this run in the middle of the task."""
        context, ledger, task = self._desk.context, self._ledger, record.task.id
        run = ledger.runs.open() if record.state == "pending" else None
        if not (run and ledger.attempts.started_in(run.id, task)):
            return None
        return Budget(ledger, context.loop, run.id, context.clock.now).bars(task)

    def _hold(self, record: TaskRecord) -> None:
        why = self._desk.held(record.task)
        if record.state in ("pending", *_STUCK) and (record.state, record.detail) != ("needs_human", why):
            event = ("needs you", gist(why))
            self._ledger.tasks.move(record.task.id, [record.state], "needs_human", event, detail=why)

    def _take_answers(self, record: TaskRecord, issue: Issue, thread: Thread) -> Thread:
        ledger, task, told = self._ledger, record.task.id, thread.told
        edited, read = told.revision != self._desk.revision(record.task), (issue.updated, issue.comments)
        if record.state not in ("pending", *_STUCK) or not (edited or read != thread.read):
            return thread
        answers = replies(self._desk.forge, [c for c in self._desk.forge.comments(issue.number) if c.id > told.seen])
        thread = replace(thread, read=read)
        with ledger.transaction():
            if edited:
                ledger.journal.decide(task, "retry", record.detail, "The issue has been edited.")
            self._note(record, answers)
            if edited or answers:
                event = (
                    "reopened",
                    f"on the issue: {one_line(answers[-1].body)}" if answers else "the issue was edited",
                )
                history = replace(record.history.afresh(), lint_overruled=record.history.lint_overruled and not edited)
                ledger.tasks.move(task, [record.state], "pending", event, history=history)
                ids = (*told.replies, *(answer.id for answer in answers))
                thread = replace(thread, told=replace(told, state="pending", reason=None, replies=ids))
            self._keep(task, thread)
        return thread

    def _recall(self, record: TaskRecord, issue: Issue) -> Thread:
        """For an issue that the ledger has not seen: what its comment says that an earlier ledger knew."""
        desk, ledger, task = self._desk, self._ledger, record.task.id
        comments = desk.forge.comments(issue.number) if issue.comments else []
        comment = our_comment(desk.forge, comments, self._loop)
        told = (comment and notes_in(comment.body, Told)) or Told(self._loop)
        answers = replies(desk.forge, [c for c in comments if c.id in told.replies])
        thread = Thread(told, digest(comment.body.strip()) if comment else "")
        with ledger.transaction():
            self._note(replace(record, detail=""), answers)
            if told.pull > desk.memory.ended(task).number and task not in desk.memory.followed():
                desk.memory.end(task, Ended(told.pull, merged=told.state == "done"))
            stopped = told.state in (*_STUCK, "skipped") or (told.state == "done" and told.pull)
            if stopped and told.reason != "contract" and record.state == "pending" and not record.attempts:
                detail, event = _RECALLED + issue.url, ("found", f"it is {told.state}")
                done_by: DoneBy | None = "branch" if told.state == "done" else None
                ledger.tasks.move(
                    task, ["pending"], told.state, event, reason=told.reason, detail=detail, done_by=done_by
                )
            self._keep(task, thread)
        return thread

    def _note(self, record: TaskRecord, answers: list[Comment]) -> None:
        for answer in answers:
            self._ledger.journal.decide(record.task.id, "answer", record.detail, excerpt(answer.body, _REPLY))

    def _post(self, number: int, thread: Thread, told: Told, parts: list[str]) -> None:
        if digest(marked(told, parts)) == thread.shown:
            return
        forge = self._desk.forge
        comments = forge.comments(number)
        if told.state in _STUCK and thread.told.state not in _STUCK:
            told = replace(told, seen=max((comment.id for comment in comments), default=0))
        body, ours = marked(told, parts), our_comment(forge, comments, self._loop)
        if not (ours and (ours.body.strip() == body or forge.edit_comment(ours.id, body))):
            forge.add_comment(number, body)
        self._keep(str(number), replace(thread, told=told, shown=digest(body)))

    def _thread(self, task: str) -> Thread | None:
        return self._ledger.facts.get(f"issue {task}", Thread)

    def _keep(self, task: str, thread: Thread) -> None:
        self._ledger.facts.set(f"issue {task}", thread)
