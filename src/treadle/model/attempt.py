"""What goes into one attempt and what comes out."""

import unicodedata
import zlib
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from treadle.model.loop import AgentSpec, Loop
from treadle.model.task import Phase, Proof, Reason, Task

Role = Literal["worker", "planner", "reviewer"]
ROLES: dict[Phase, Role] = {"plan": "planner", "plan_review": "reviewer", "work": "worker", "review": "reviewer"}
Ending = Literal["exit", "timeout", "idle", "halted"]
TestStatus = Literal["passed", "failed", "error", "skipped"]
VerdictKind = Literal["pass", "fail", "hold", "unchanged"]
Tokens = Annotated[int, Meta(ge=0, le=10**15)]


class Usage(Struct, frozen=True, omit_defaults=True):
    """None means unknown, which is never the same as nothing. Input includes cached tokens."""

    cost_usd: Annotated[float, Meta(ge=0, le=10**9)] | None = None
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    estimated: bool = False

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None and self.output_tokens is None:
            return None
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class Finding(Struct, frozen=True, omit_defaults=True):
    message: str = ""
    severity: Literal["low", "medium", "high"] = "medium"
    file: str = ""
    line: int | None = None
    suggestion: str = ""
    needs: str = ""  # from a reviewer: `planner`, `decision` or `fact`, where the author cannot simply mend it
    repeats: str = ""  # from a reviewer: the point of the last review that this is

    @property
    def point(self) -> str:
        """An id that stays the same when only the line, the case or the punctuation differs."""
        words = "".join(c for c in unicodedata.normalize("NFKC", self.message).casefold() if c.isalnum())
        return self.repeats or f"{zlib.crc32(f'{self.file} {words}'.encode(errors='replace')):08x}"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: ("high", "medium", "low").index(finding.severity))


class Result(Struct, frozen=True, omit_defaults=True):
    """The agent's own word. It can stop a change, never land one."""

    status: Literal["pass", "fail", "needs_human"]
    summary: str = ""
    question: str = ""
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    data: Any = None
    findings: tuple[Finding, ...] = ()
    usage: Usage | None = None

    @property
    def plan(self) -> str:
        plan = self.data.get("plan") if isinstance(self.data, dict) else None
        return plan.strip() if isinstance(plan, str) else ""


class Trouble(Struct, frozen=True, omit_defaults=True):
    """The agent could not work at all, which is no task's fault."""

    kind: Literal["setup", "limit", "outage"]  # setup: a bad key, an empty account, a missing program
    message: str
    fix: str = ""
    resets_at: float | None = None


class Call(Struct, frozen=True, omit_defaults=True):
    """How one agent process ended."""

    text: str = ""  # the final message
    exit_code: int = 0
    ending: Ending = "exit"
    error: str = ""  # the client said that it failed, or its output cannot be read
    stderr: str = ""
    trouble: Trouble | None = None
    denials: tuple[str, ...] = ()
    usage: Usage = Usage()


class CheckRun(Struct, frozen=True, omit_defaults=True):
    command: str
    exit_code: int
    output: str = ""  # trimmed; the log has more
    seconds: float = 0.0
    stage: str = ""  # which tree it ran on
    log: str = ""
    tests: dict[str, TestStatus] | None = None  # from its JUnit report
    setup: bool = False  # a set-up command, which failed before any check could run

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class Note(Struct, frozen=True):
    """Something a person said about this task."""

    about: str
    text: str


class Briefing(Struct, frozen=True, omit_defaults=True):
    """What the prompt says beyond the task itself."""

    feedback: str = ""
    lesson: str = ""
    notes: tuple[Note, ...] = ()
    conflicting_diff: str = ""  # earlier work that no longer applies
    policy: str = ""
    design: str = ""
    findings: tuple[Finding, ...] = ()  # of the last review, if it was a rejection
    reviewed: str = ""  # what that review was of
    diff: str = ""  # for a reviewer
    evidence: tuple[CheckRun, ...] = ()
    answer: Result | None = None  # with `edit: false`, the work itself
    earlier: tuple[Note, ...] = ()  # the summaries of the tasks in `after`
    known: tuple[str, ...] = ()  # what this task has reported before, as lines of JSON


class Order(Struct, frozen=True, omit_defaults=True):
    """Everything that one attempt needs."""

    id: str
    loop: Loop
    task: Task
    number: int
    target: str  # the ref that the work lands on
    base: str  # the commit that the change is measured against
    start: str  # the commit whose files the agent finds: the base, or earlier work on top of it
    role: Role = "worker"
    phase: Phase = "work"
    agent: AgentSpec | None = None  # None: the caller of `next` runs the agent
    here: bool = False  # the agent works in the user's checkout
    tick: bool = False
    budget_usd: float | None = None
    briefing: Briefing = Briefing()
    before: tuple[CheckRun, ...] = ()  # what is known already of the checks on the base

    @property
    def edits(self) -> bool:
        return self.loop.edit and self.role == "worker"

    @property
    def records_files(self) -> bool:
        """A planner's and a reviewer's files are recorded too, to see that they changed none."""
        return self.loop.edit or self.role != "worker"

    @property
    def checks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.task.check, *self.loop.check)))

    @property
    def scope(self) -> tuple[str, ...]:
        return self.task.scope or self.loop.scope

    @property
    def kept_ref(self) -> str:
        return self.loop.kept_ref(f"attempts/{self.id}")


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """The files that an agent left, as a commit on top of the base."""

    commit: str
    tree: str
    changed: bool
    forbidden: tuple[str, ...] = ()  # changes that no commit can hold, such as a nested repository


class Work(Struct, frozen=True, omit_defaults=True):
    """The half of an attempt that costs money. It is stored before the gates run, so a crash never repeats it."""

    call: Call
    snapshot: Snapshot | None = None
    result: Result | None = None
    result_error: str = ""


class Verdict(Struct, frozen=True, omit_defaults=True):
    """What the gates say. `unchanged`: there is no change, and every check passes without one."""

    kind: VerdictKind
    reason: Reason | None = None
    detail: str = ""
    checks: tuple[CheckRun, ...] = ()
    base: str = ""
    tree: str = ""  # the exact tree that was checked
    proof: Proof | None = None

    @property
    def on_tree(self) -> tuple[CheckRun, ...]:
        """The runs on the tree that would land."""
        rewritten = tuple(run for run in self.checks if run.stage == "rewritten")
        return rewritten or tuple(run for run in self.checks if run.stage == "candidate")


class Outcome(Struct, frozen=True):
    """Everything that one attempt produced. There is no verdict where the call left nothing to judge."""

    work: Work
    verdict: Verdict | None = None
