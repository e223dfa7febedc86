"""In a job, a stopped task that is no issue gets one, where it can be answered."""

import time

from msgspec import Struct
from msgspec.structs import replace

from treadle.forges.base import ForgeError
from treadle.forges.posting import marked, notes_in
from treadle.forges.trust import replies
from treadle.i18n import speaking, tr
from treadle.model.task import STUCK, TaskRecord
from treadle.pulls import drafts
from treadle.pulls.approvals import take_as_approval
from treadle.pulls.comment import comment_on
from treadle.pulls.context import PullContext
from treadle.pulls.memory import StopIssue
from treadle.pulls.remote import digest
from treadle.text import excerpt, one_line

MOST_OPEN = 10
_FRESH_FOR = 30  # seconds
_REPLY = 20_000


class _Marker(Struct, frozen=True):
    stop_of: tuple[str, str]  # the loop and the task


class StopIssues:
    def __init__(self, pulls: PullContext) -> None:
        self._pulls, self._ledger, self._memory = pulls, pulls.context.ledger, pulls.memory
        self._read_at = float("-inf")
        self._is_refused = False

    def refresh(self) -> None:
        if not self._pulls.is_carried:
            return
        if time.monotonic() - self._read_at > _FRESH_FOR:
            self._read_at = time.monotonic()
            for task, issue in self._memory.stop_issues().items():
                self._read(task, issue)
        for task, issue in self._memory.stop_issues().items():
            record = self._ledger.tasks.get(task)
            if not record or record.state in ("in_review", "done", "skipped") or self._ledger.listing.is_gone(task):
                self._pulls.forge.close_issue(issue.number)
                self._memory.note_stop_issue(task, None)
        for record in (record for state in STUCK for record in self._ledger.tasks.in_state(state)):
            if not (self._pulls.issue_of(record.task) or drafts.is_to_be_drafted(self._pulls, record)):
                self._tell(record)

    def _read(self, task: str, known: StopIssue) -> None:
        ledger, forge, record = self._ledger, self._pulls.forge, self._ledger.tasks.get(task)
        if not (record and (record.state in STUCK or (record.state, known.reason) == ("pending", "contract"))):
            return
        issue = forge.issue(known.number)
        comments = forge.comments(known.number) if issue and issue.open else []
        answers = replies(forge, [comment for comment in comments if comment.id > known.seen])
        with ledger.transaction():
            if not (issue and issue.open):  # a stranger cannot close what Treadle has opened
                ledger.journal.decide(task, "reject", record.detail, "")
                ledger.transitions.skip(record, "rejected", f"issue {known.number} was closed")
                self._memory.note_stop_issue(task, None)
            elif answers:
                self._memory.note_stop_issue(task, replace(known, seen=answers[-1].id, shown=""))
                if not take_as_approval(self._pulls, record, known.reason, answers):
                    for answer in answers:
                        ledger.journal.decide(task, "answer", record.detail, excerpt(answer.body, _REPLY))
                    ledger.transitions.requeue(record, "answered", one_line(answers[-1].body), record.history.afresh())

    def _tell(self, record: TaskRecord) -> None:
        pulls, forge, task, issues = self._pulls, self._pulls.forge, record.task.id, self._memory.stop_issues()
        known, shown = issues.get(task), digest(f"{record.reason} {record.attempts} {record.history.work}")
        if pulls.is_approved(record) or (
            known.shown == shown if known else self._is_refused or len(issues) >= MOST_OPEN
        ):
            return
        marker = _Marker((pulls.context.loop.name, task))
        body = marked(marker, comment_on(pulls, record, None))
        if known:
            forge.add_comment(known.number, body)
            seen = max((comment.id for comment in forge.comments(known.number)), default=0)
            self._memory.note_stop_issue(task, StopIssue(known.number, shown, seen, record.reason))
            return
        with speaking(pulls.context.loop.language):
            title = tr("Treadle needs you: {title}", title=pulls.quote.line(record.task.title, 150))
        try:
            number = forge.open_issue(title, body, lambda issue: notes_in(issue.body, _Marker) == marker).number
        except ForgeError as error:
            if error.status not in (403, 404, 410):
                raise
            self._is_refused = True
            fix = "turn issues on, and let the token write them"
            self._ledger.journal.add("warning", f"no issue can say why it stopped; {fix}: {error.message}", task)
        else:
            self._memory.note_stop_issue(task, StopIssue(number, shown, 0, record.reason))
