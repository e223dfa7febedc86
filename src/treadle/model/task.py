"""A task, as a source gives it and as the ledger remembers it."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from treadle.i18n import tr
from treadle.model.metric import Metric
from treadle.model.verification import Verification

State = Literal["pending", "running", "in_review", "done", "failed", "needs_human", "skipped"]
STATES: tuple[State, ...] = get_args(State)
STUCK: tuple[State, ...] = ("needs_human", "failed")  # only a person moves these on

Reason = Literal[
    "no_change",
    "out_of_scope",
    "too_large",
    "protected",
    "unfit",
    "check_failed",
    "tests_changed",
    "unproved",
    "hidden_failed",
    "no_progress",
    "invalid_result",
    "timeout",
    "agent_error",
    "conflict",
    "contract",
    "question",
    "approval",
    "review",
    "discarded",
    "refused",
    "setup",
    "message",
    "proposed",
    "after",
    "taken",
    "objection",
    "no_gain",
    "ratchet",
]
Phase = Literal["plan", "plan_review", "work", "verify", "review"]
Proof = Literal["proved", "held", "judged"]
Prove = bool | Literal["strict"]
DEEPEST = 2  # how far a chain of agents' proposals may lead from a person's task


def proof_in_words(proof: str | None, untestable: str | None = None) -> str:
    """Put a task's proof in words. For people, "held" means only work that waits for them."""
    if proof != "held":
        return {"proved": tr("proved"), "judged": tr("judged")}.get(proof or "", str(proof))
    return tr("unproved: {why}", why=untestable) if untestable else tr("unproved")


class Condition(Struct, frozen=True, omit_defaults=True):
    """How one line of a task's text was understood."""

    line: int
    text: str
    read_as: str  # the field that it gives `values` to; or `prose`; or `unclear`, which stops the task
    values: tuple[str, ...] = ()
    fix: str = ""
    is_limit: bool = False  # it is about files, whether or not it was understood
    passage: str = ""  # of a line that an agent may be asked about: its text, with the lines that bear on it
    commands: tuple[str, ...] = ()  # those that are known to stand in such a line
    by_agent: bool = False  # an agent has said what it means

    def to_be_asked(self, passage: str, commands: Iterable[str]) -> "Condition":
        """Add what an agent needs to translate this line."""
        return replace(self, passage=passage, commands=tuple(dict.fromkeys(filter(None, commands))))

    @property
    def meaning(self) -> str:
        if self.read_as == "unclear":
            return "not understood"
        meaning = "; ".join(f"{self.read_as}: {value}" for value in self.values) or "prose, which no check enforces"
        return f"{meaning} (as the agent read it)" if self.by_agent else meaning


class Part(Struct, frozen=True, omit_defaults=True):
    """A piece of work as an agent proposes it."""

    title: Annotated[str, Meta(pattern=r"\S")]
    body: str = ""
    check: tuple[str, ...] = ()


class Task(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    body: str = ""
    check: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    priority: float | None = None
    plan: bool = True
    when: str | None = None
    checkpoint: bool = False  # done, with no call, if the checks pass
    fields: dict[str, Any] = {}  # whatever else the source gave, for the template
    file: str = ""  # where it is written, from the repository's root; empty for a queued task
    prove: Prove | None = None
    hidden_check: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    depth: int = 0  # how many agents' proposals lie between it and a person's task
    part_of: str = ""  # the task that was split into it
    added_check: tuple[str, ...] = ()  # an agent's
    final_check: tuple[str, ...] = ()  # what the whole must pass in the end, and a part need not yet
    metric: Metric | None = None

    @property
    def unclear(self) -> list[Condition]:
        return [condition for condition in self.conditions if condition.read_as == "unclear"]

    @property
    def translated_checks(self) -> tuple[str, ...]:
        """Give those of `added_check` that stand for lines of its own text."""
        return tuple(dict.fromkeys(check for line in self.conditions if line.by_agent for check in line.values))


class Entry(Struct, frozen=True):
    """A task with what its source says about its progress."""

    task: Task
    line: int = 0
    state: State = "pending"
    attempts: int = 0
    last_error: str = ""
    beside: bool = False  # in an ordered list, it may run beside the neighbours that say so too
    why: str = ""  # the words that call it off or block it
    section: str = ""  # the headings above it
    context: str = ""  # the text round it that bears on it
    parts: tuple[str, ...] = ()  # the tasks below it
    phase: tuple[int, ...] = ()  # which series of phases it stands in, and then its phase's number


class Surroundings(Struct, frozen=True, omit_defaults=True):
    """Where a task stands in its file."""

    line: int = 0
    section: str = ""
    context: str = ""
    before: tuple[tuple[str, State], ...] = ()  # its neighbours' titles and states
    after: tuple[tuple[str, State], ...] = ()


class Aside(Struct, frozen=True, omit_defaults=True):
    """Work that had landed, and has been taken off the loop's branch."""

    commits: tuple[str, ...]  # oldest first
    places: tuple[int, ...]  # of each, among all the commits that have been set aside
    why: str = ""
    rests: bool = False  # it is finished and has no fault of its own, so it needs no agent
    rests_on: tuple[str, ...] = ()  # the tasks whose work it waits for
    # What the task had when it was done, for work that comes back as it was.
    attempt: str | None = None
    proof: Proof | None = None
    untestable: str = ""


class History(Struct, frozen=True, omit_defaults=True):
    """What earlier attempts mean for the next one."""

    failures: int = 0  # since a person last decided something
    trees: tuple[str, ...] = ()  # the trees that failed
    signatures: tuple[str, ...] = ()  # how they failed
    asked_if_done: bool = False
    feedback: str = ""  # the last failure, for the next prompt
    lesson: str = ""  # the agent's own last words
    work: str | None = None  # the attempt whose tree is continued, or held
    unjudged: str | None = None  # the attempt whose call finished, and whose gates did not
    approved: str | None = None  # the attempt whose held work a person has approved, and the reviewer has yet to see
    lint_overruled: bool = False
    rework: bool = False  # its delivered work is only to be corrected, which needs no new proof
    redo: str | None = None  # its landed commit, which a person wants reworked
    aside: Aside | None = None
    splits: int = 0
    last_part: Part | None = None  # what is left for the task itself, once its other parts have landed
    phase: Phase | None = None  # whose turn it is; None at the start
    design: str | None = None  # the attempt that wrote it
    plan_review: str | None = None  # the attempt whose findings the planner has to meet
    work_review: str | None = None  # and the worker
    rounds: dict[str, int] = {}  # rejections in each phase, since a person last decided something
    points: dict[str, int] = {}  # how many reviews in a row have raised each
    slips: tuple[str, ...] = ()  # why the last results of a role other than the worker did not count
    calls: dict[str, int] = {}  # how many attempts each role but the worker has had
    verification: Verification | None = None

    def afresh(self) -> "History":
        """Start every count that stops a task again, since a person has spoken."""
        return replace(self, failures=0, trees=(), signatures=(), rounds={}, points={}, slips=())


class TaskRecord(Struct, frozen=True):
    task: Task
    state: State
    reason: Reason | None
    detail: str
    attempts: int
    commit: str | None
    proof: Proof | None
    history: History

    @property
    def is_resting(self) -> bool:
        """Whether its work only waits for other work, and will then come back with no call."""
        return self.state == "pending" and self.reason == "after" and self.history.aside is not None

    @property
    def disputes_objection(self) -> bool:
        """Whether its worker, bound by a test of the verifier's, has asked for a person."""
        seen = self.history.verification
        return self.reason == "question" and self.history.phase == "work" and bool(seen and seen.objections)

    @property
    def untestable(self) -> str | None:
        """Say why no test shows the work that has landed."""
        landed_unproved = self.state == "done" and self.proof == "held" and self.commit
        return self.detail or None if landed_unproved else None
