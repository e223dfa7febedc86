"""A task, as a source gives it and as the ledger remembers it."""

from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

State = Literal["pending", "running", "in_review", "done", "failed", "needs_human", "skipped"]
STATES: tuple[State, ...] = get_args(State)

Reason = Literal[
    "no_change",
    "out_of_scope",
    "too_large",
    "protected",
    "check_failed",
    "tests_changed",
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
]
Phase = Literal["plan", "plan_review", "work", "review"]
Proof = Literal["proved", "held", "judged"]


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


class Entry(Struct, frozen=True):
    """A task with what its source says about its progress."""

    task: Task
    line: int = 0
    state: State = "pending"
    attempts: int = 0
    last_error: str = ""
    beside: bool = False  # in an ordered list, it may run beside the neighbours that say so too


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
    lint_overruled: bool = False
    phase: Phase | None = None  # whose turn it is; None at the start
    design: str | None = None  # the attempt that wrote it
    plan_review: str | None = None  # the attempt whose findings the planner has to meet
    work_review: str | None = None  # and the worker
    rounds: dict[str, int] = {}  # rejections in each phase, since a person last decided something
    points: dict[str, int] = {}  # how many reviews in a row have raised each
    slips: tuple[str, ...] = ()  # why the planner's or the reviewer's last results did not count
    calls: dict[str, int] = {}  # how many attempts the planner and the reviewer have had

    def afresh(self) -> "History":
        """A person has spoken, so every count that stops a task starts again."""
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
