"""What the ledger knows of each task's pull request and comment."""

from collections.abc import Mapping

from msgspec import Struct, field

from treadle.ledger import Ledger
from treadle.ledger.facts import Fact
from treadle.model.task import History, Proof, Reason, State, TaskRecord


class Spent(Struct, frozen=True, omit_defaults=True):
    calls: int = 0
    priced: int = 0  # calls whose cost is known
    cost_usd: float = 0.0


class Hold(Struct, frozen=True, omit_defaults=True):
    """Why a pull request's work is not approved yet."""

    reason: Reason
    is_draft: bool = False  # it has been seen as one, so that it is not one any more is a decision
    heard: tuple[int, ...] = ()  # the reviews and comments from before this work was shown


class Stop(Struct, frozen=True, omit_defaults=True):
    """One stop of a task, so that what is meant for it is applied to no later one."""

    reason: Reason | None
    work: str | None
    detail: str = ""
    is_given_up: bool = False  # its work could not be made a draft

    def is_of(self, record: TaskRecord) -> bool:
        return (record.state, record.reason, record.history.work) == ("needs_human", self.reason, self.work)


class StopIssue(Struct, frozen=True, omit_defaults=True):
    """Where a task that is no issue is decided."""

    number: int
    shown: str  # a digest of the last stop that it was told of
    seen: int = 0  # the last comment that is no reply to that
    reason: Reason | None = None


class PullMarker(Struct, frozen=True, omit_defaults=True):
    """These stand in the pull request's own text too, so they outlive the ledger."""

    task: str
    title: str = ""  # a digest, since an id such as T001 comes again in the next list
    revision: str = ""  # of the issue that the work was done for
    checked: str = ""  # the last commit that passed the checks
    proof: Proof | None = None
    untestable: str = ""  # the agent's reason, where the work needed proof
    flags: tuple[str, ...] = ()  # the kinds that keep it from being merged unasked
    held: Hold | None = None
    answered: tuple[int, ...] = ()  # reviews
    excused: str = ""  # the head whose failing CI a person has let stand
    queued: str = ""  # the head that Treadle put in the merge queue
    ci_reworks: int = field(default=0, name="ci_mends")  # since a person last had a say
    calls: int = 0
    priced: int = 0  # calls whose cost is known
    cost_usd: float = 0.0


class Rework(Struct, frozen=True, omit_defaults=True):
    """Why a pull request has gone back to the agent."""

    summary: str
    evidence: str = ""
    reviews: tuple[int, ...] = ()
    ci: bool = False
    redoes: str = ""  # the head whose change conflicts, and is made again on the base

    @property
    def feedback(self) -> str:
        return f"The work is in a pull request, which must be reworked: {self.summary}.\n{self.evidence}".strip()


class OpenPull(Struct, frozen=True, omit_defaults=True):
    number: int
    url: str
    notes: PullMarker
    rework: Rework | None = field(default=None, name="mend")
    inherited: Spent | None = None  # what a ledger that is gone had spent


class EndedPull(Struct, frozen=True):
    """The last pull request of a task's whose end has been dealt with."""

    number: int
    merged: bool = False


class CommentMarker(Struct, frozen=True, omit_defaults=True):
    """The notes in an issue's comment. Without the ledger, they still keep a task from being paid for again."""

    loop: str
    state: State = "pending"
    reason: Reason | None = None
    revision: str = ""
    vouched: str = ""  # read by `forges.trust`
    seen: int = 0  # the last comment that is no reply to this stop
    replies: tuple[int, ...] = ()  # those that were taken as answers
    pull: int = 0  # the last one whose end has been dealt with
    reopened: float = 0.0  # the last reopening that has been dealt with
    attempts: int = 0
    history: History = History()  # the part that needs no ledger
    unfinished: bool = False  # a call has been paid for, and its work is only where Treadle ran
    spent: Spent = Spent()


class Thread(Struct, frozen=True, omit_defaults=True):
    told: CommentMarker
    shown: str = ""  # a digest of the comment's text; empty where there is no comment
    read: tuple[float, int] = (0, 0)  # how the issue stood when it was last read
    finished: float | None = None  # and when its task was first seen done or skipped
    inherited: Spent = Spent()
    recalled: str | None = None  # the task's detail, where its state was taken from the comment


class PullRecords:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def followed(self) -> dict[str, OpenPull]:
        """The open ones, by task."""
        return self._ledger.facts.get(Fact.OPEN_PULLS, dict[str, OpenPull]) or {}

    def follow(self, task: str, followed: OpenPull) -> None:
        with self._ledger.transaction():
            self._ledger.facts.set(Fact.OPEN_PULLS, {**self.followed(), task: followed})

    def ended(self, task: str) -> EndedPull:
        return self._ledger.facts.get(Fact.ENDED_PULL.of(task), EndedPull) or EndedPull(0)

    def end(self, task: str, ended: EndedPull) -> None:
        with self._ledger.transaction():
            self._ledger.facts.set(
                Fact.OPEN_PULLS, {other: pull for other, pull in self.followed().items() if other != task}
            )
            self._ledger.facts.set(Fact.ENDED_PULL.of(task), ended)

    def stops(self, kind: Fact) -> dict[str, Stop]:
        """Those that are `DRAFTING`, or have `APPROVALS`, by task."""
        return self._ledger.facts.get(kind, dict[str, Stop]) or {}

    def note_stop(self, kind: Fact, task: str, stop: Stop | None) -> None:
        self._set(kind, self.stops(kind), task, stop)

    def stop_issues(self) -> dict[str, StopIssue]:
        return self._ledger.facts.get(Fact.STOP_ISSUES, dict[str, StopIssue]) or {}

    def note_stop_issue(self, task: str, issue: StopIssue | None) -> None:
        self._set(Fact.STOP_ISSUES, self.stop_issues(), task, issue)

    def _set(self, kind: Fact, known: Mapping[str, object], task: str, value: object) -> None:
        self._ledger.facts.set(kind, {key: one for key, one in {**known, task: value}.items() if one} or None)

    def thread(self, task: str) -> Thread | None:
        return self._ledger.facts.get(Fact.ISSUE_THREAD.of(task), Thread)

    def keep(self, task: str, thread: Thread) -> None:
        self._ledger.facts.set(Fact.ISSUE_THREAD.of(task), thread)

    def spent(self, task: str) -> Spent:
        """What this ledger, and those that are gone, have spent on this task."""
        records = (self.followed().get(task), self.thread(task))
        before = max((r.inherited for r in records if r and r.inherited), key=lambda s: s.calls, default=Spent())
        costs = [attempt.cost_usd for attempt in self._ledger.attempts.of_task(task)]
        priced = [cost for cost in costs if cost is not None]
        return Spent(before.calls + len(costs), before.priced + len(priced), round(before.cost_usd + sum(priced), 4))
