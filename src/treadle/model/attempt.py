"""What goes into one attempt and what comes out."""

import unicodedata
import zlib
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from treadle.model.loop import AgentSpec, Judge, Loop
from treadle.model.metric import Measurement, Metric, Try
from treadle.model.task import Part, Phase, Proof, Prove, Reason, State, Surroundings, Task
from treadle.model.terms import Terms
from treadle.model.verification import MOST_LOOKS, Objection, Requirement, TriedObjection, Verification

Role = Literal["worker", "planner", "verifier", "reviewer"]
ROLES: dict[Phase, Role] = {
    "plan": "planner",
    "plan_review": "reviewer",
    "work": "worker",
    "verify": "verifier",
    "review": "reviewer",
}
Ending = Literal["exit", "timeout", "idle", "halted"]
TestStatus = Literal["passed", "failed", "error", "skipped"]
# How tests on the old source were judged: it had a stub of each new name, or their text had to show that they assert.
ProofRule = Literal["stubs", "text"]
VerdictKind = Literal["pass", "fail", "hold", "unchanged"]
FlagKind = Literal[
    "untested", "unfinished", "tests_not_run", "tests_changed", "tests_removed", "deleted", "migration", "doubt"
]
TIMED_OUT = 124  # the exit code of a check that was stopped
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
    needs: str = ""  # from a reviewer: `planner`, `decision` or `fact`, where the author cannot simply fix it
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
    untestable: str = ""  # why no test can show the change
    commit: str = ""  # its message
    split: tuple[Part, ...] = ()  # the task is too large for one call, and these do it
    follow_ups: tuple[Part, ...] = ()  # work that was noticed and left alone
    notes: tuple[str, ...] = ()  # facts for later tasks
    requirements: tuple[Requirement, ...] = ()  # from the verifier
    objections: tuple[Objection, ...] = ()

    @property
    def asked_by(self) -> object:
        """The words of the task that are said to ask for changed expectations."""
        return self.data.get("asked_by") if isinstance(self.data, dict) else None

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


class Window(Struct, frozen=True, omit_defaults=True):
    """How full one period of a subscription's allowance is, as its client reports."""

    name: str
    percent: Annotated[float, Meta(ge=0, le=10**6)]
    resets_at: Annotated[float, Meta(ge=0, le=10**11)] | None = None
    model: str | None = None  # where it counts only the calls of the loop's `model`; "" for the client's default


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
    windows: tuple[Window, ...] = ()


class Stage(StrEnum):
    """Which files a check ran on, and why. The values are stored."""

    NONE = ""
    BASE = "base"
    CANDIDATE = "candidate"
    REWRITTEN = "rewritten"  # the candidate, as a check such as a formatter left it
    ALONE = "alone"  # a few of its tests
    AGAIN = "again"  # a repeat, to tell a fault from bad luck
    FLAKED = "flaked"  # a failure that was found to be bad luck
    BASE_TESTS = "base-tests"  # the candidate, with the base's tests and harness
    OLD_SOURCE = "old-source"  # the base, with the candidate's
    CHANGED_TESTS = "changed-tests"  # only those, on the candidate
    UNDONE = "undone"  # the candidate, without its change to one function
    HIDDEN = "hidden"
    HIDDEN_ON_OLD_SOURCE = "hidden, old-source"
    BROKEN_TESTS = "broken-tests"  # the base, with its tests made to fail
    RESULT = "result"  # the base, with an answer to judge
    UNCHANGED = "unchanged"  # the base, after work that changed nothing
    CHECKPOINT = "checkpoint"
    MERGED = "merged"  # a pull request, with its base
    VERIFY = "verify"
    OBJECTION = "objection"  # the work, with a test of the verifier's
    OBJECTION_ON_BASE = "objection-on-base"


class CheckRun(Struct, frozen=True, omit_defaults=True):
    command: str
    exit_code: int
    output: str = ""  # trimmed; the log has more
    seconds: float = 0.0
    stage: Stage = Stage.NONE
    log: str = ""
    tests: dict[str, TestStatus] | None = None  # from its JUnit report
    setup: bool = False  # a set-up command, which failed before any check could run
    totals: int = 0  # how many kinds of test runner printed theirs
    flaky: tuple[str, ...] = ()  # what failed on these very files a moment before

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    def explained(self, problem: str = "") -> str:
        problem = problem or f"exited {self.exit_code}"
        return f"{'the set-up command ' if self.setup else ''}`{self.command}` {problem}\n{self.output}".strip()


class Note(Struct, frozen=True):
    """Something a person said about this task."""

    about: str
    text: str


class Flag(Struct, frozen=True):
    """Something that a person would want to know before merging. It stops nothing from landing."""

    kind: FlagKind
    detail: str


class Briefing(Struct, frozen=True, omit_defaults=True):
    """What the prompt says beyond the task itself."""

    surroundings: Surroundings | None = None
    feedback: str = ""
    failure_log: str = ""  # all that the check printed which failed last
    failed_tests: tuple[str, ...] = ()  # in that check; they are tried first
    failures: int = 0
    lesson: str = ""
    person_notes: tuple[Note, ...] = field(default=(), name="notes")
    conflicts: tuple[str, ...] = ()  # files in which earlier work and the base disagree
    conflicting_diff: str = ""  # what that work did to them
    policy: str = ""
    design: str = ""
    findings: tuple[Finding, ...] = ()  # of the last review, if it was a rejection
    reviewed: str = ""  # what that review was of
    diff: str = ""  # for the verifier and a reviewer
    flags: tuple[Flag, ...] = ()
    evidence: tuple[CheckRun, ...] = ()
    expectations: str = ""  # the diff of old tests that this role may accept
    untestable: str = ""
    answer: Result | None = None  # with `edit: false`, the work itself
    earlier: tuple[str, ...] = ()  # what the tasks in `after` found, as lines of JSON
    settled: tuple[Note, ...] = ()  # for a reviewer: points that a person has set aside
    whole: str = ""  # for a part: the text of the tasks that it is a part of
    parts: tuple[tuple[str, State], ...] = ()  # the titles and states of the other parts
    agent_notes: tuple[str, ...] = field(default=(), name="noted")  # by the agents of earlier tasks
    proposed: tuple[str, ...] = ()  # the titles of earlier follow-ups
    landed_diff: str = ""  # of the commit that is to be reworked
    earlier_findings: tuple[str, ...] = field(default=(), name="known")  # this task's, as lines of JSON
    numbers: dict[str, float] = {}  # of the base, by the command of each metric and ratchet
    benchmark: tuple[str, ...] = ()  # the files that those commands run
    tries: tuple[Try, ...] = ()


class Order(Struct, Terms, frozen=True, omit_defaults=True):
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
    prove: Prove = False
    reviewed: tuple[Reason, ...] | None = None  # the doubts that the reviewer has settled; None before the review
    told: int = 0  # how many words from `tell` its prompt has
    redo: str | None = None  # the landed commit that it reworks
    unmerged: tuple[str, ...] = ()  # the task's own commits on the loop's branch, oldest first
    aside: tuple[str, ...] = ()  # its commits that were set aside, whose work `start` has
    most_parts: int = 0  # that the agent may split the task into
    last_part: Part | None = None  # the task was split, and only this is left
    verification: Verification | None = None  # what the verifier has said of the task so far
    metric: Metric | None = None  # that the work must improve
    anchors: dict[str, str] = {}  # by a ratchet's command: the commit that it is held to, beside the base

    @property
    def is_try(self) -> bool:
        """Whether it is one of many at the same goal, so that to fail is an ordinary outcome."""
        return bool(self.metric) and self.loop.makes_tries and "try" in self.task.fields

    @property
    def added_checks(self) -> tuple[str, ...]:
        return (*self.task.added_check, *(self.last_part.check if self.last_part else ()))

    @property
    def edits(self) -> bool:
        return self.loop.edit and self.role == "worker"

    @property
    def writes(self) -> bool:
        """Whether the agent may change its files. The verifier's are thrown away."""
        return self.edits or self.role == "verifier"

    @property
    def in_checkout(self) -> bool:
        return self.here and self.role != "verifier"

    @property
    def resets(self) -> bool:
        return bool(self.loop.reset) and self.role in ("worker", "verifier")

    @property
    def verifier(self) -> AgentSpec | None:
        return self.loop.verifier_for(bool(self.prove), calls_agents=self.agent is not None)

    @property
    def awaits_verifier(self) -> bool:
        """Whether this worker's change has yet to go to the verifier."""
        seen = self.verification or Verification()
        return bool(self.edits and self.verifier) and seen.work != self.id and seen.looks < MOST_LOOKS

    @property
    def may_try_proof(self) -> bool:
        """Whether this worker is offered `treadle prove`. That takes a workspace, and a call that Treadle starts."""
        return bool(self.edits and self.prove and self.agent and not (self.here or self.agent.herdr))

    @property
    def objections(self) -> tuple[TriedObjection, ...]:
        """Those that stand, whose tests are part of the work."""
        return self.verification.objections if self.verification else ()

    @property
    def judge_of_test_changes(self) -> Judge:
        judge = self.loop.test_changes or "verifier"
        return "person" if judge == "verifier" and not (self.verifier or self.verification) else judge

    @property
    def all_that_is_asked(self) -> str:
        """The text in which a quote of the task must stand."""
        notes = (note.text for note in self.briefing.person_notes)
        return "\n".join((self.task.title, self.task.body, self.briefing.whole, *notes))

    @property
    def records_files(self) -> bool:
        """Whether the agent's files are recorded.

        A planner's and a reviewer's files are recorded too, to see that they changed none.
        """
        return self.loop.edit or self.role != "worker"

    @property
    def verdict_inputs(self) -> tuple[object, ...]:
        """What a verdict rests on, beside the files."""
        limits = self.scope, self.task.forbid, self.task.allow
        around = self.loop.setup, self.loop.copy, self.loop.keep
        proof = self.prove, self.judge_of_test_changes, self.task.metric, self.loop.metric, self.loop.ratchet
        return self.checks, self.hidden_checks, limits, around, self.tick, proof

    @property
    def kept_ref(self) -> str:
        return self.loop.kept_ref(f"attempts/{self.id}")


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """The files that an agent left, as a commit on top of the base."""

    commit: str
    tree: str
    changed: bool
    forbidden: tuple[str, ...] = ()  # changes that no commit can hold, such as a nested repository
    ignored: tuple[str, ...] = ()  # source files that it holds and uses, although .gitignore hides them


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
    untestable: str = ""  # the agent's reason, where the work needed proof and has none
    expectations: str = ""  # the diff of old tests, where an agent is to judge it
    witnesses: tuple[str, ...] = ()  # tests or checks that fail without the work
    proof_rule: ProofRule | None = None
    failed_tests: tuple[str, ...] = ()  # the first of those for which it was refused
    flags: tuple[Flag, ...] = ()
    untested: tuple[tuple[str, int, str], ...] = ()  # the file, the line and the name of each function in that flag
    verified: bool = False  # the verifier has passed this very work
    requirements: tuple[Requirement, ...] = ()
    objections: tuple[TriedObjection, ...] = ()  # of the verifier's attempt: all that were tried. Of work: those met
    measurements: tuple[Measurement, ...] = ()

    @property
    def of_metric(self) -> Measurement | None:
        return next((one for one in self.measurements if not one.is_ratchet), None)

    @property
    def lands_unproved(self) -> bool:
        """Whether only the agent's word excuses it from proof. Such work is never merged unasked."""
        return self.proof == "held" and bool(self.untestable)

    @property
    def flags_for_a_person(self) -> tuple[FlagKind, ...]:
        """The kinds of its flags with which work is never merged unasked."""
        return tuple(flag.kind for flag in self.flags if flag.kind in ("doubt", "tests_removed"))

    @property
    def doubts(self) -> tuple[Reason, ...]:
        """What no check has settled."""
        doubts: dict[Reason, str] = {"tests_changed": self.expectations, "unproved": self.untestable}
        return tuple(reason for reason, text in doubts.items() if text)

    @property
    def on_tree(self) -> tuple[CheckRun, ...]:
        """The runs on the tree that would land."""
        rewritten = tuple(run for run in self.checks if run.stage == Stage.REWRITTEN)
        return rewritten or tuple(run for run in self.checks if run.stage == Stage.CANDIDATE)


class Outcome(Struct, frozen=True):
    """Everything that one attempt produced. There is no verdict where the call left nothing to judge."""

    work: Work
    verdict: Verdict | None = None
