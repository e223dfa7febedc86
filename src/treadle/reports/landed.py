"""A task's work, landed or held, and how far it can be trusted."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from treadle.i18n import later
from treadle.ledger import Ledger
from treadle.ledger.attempts import AttemptRecord
from treadle.ledger.facts import Fact
from treadle.model.attempt import Flag, Result, Verdict, by_severity
from treadle.model.loop import as_written
from treadle.model.metric import Measurement
from treadle.model.task import Proof, TaskRecord
from treadle.model.verification import Objection, Requirement
from treadle.project.context import Context
from treadle.stack.plan import Kind
from treadle.text import one_line

PROOFS = {
    "proved": later("a test or a check fails without this change and passes with it"),
    "held": later("the checks passed before this change and still do, so they show only that it broke none"),
    "judged": later("no check speaks for this change, only a model or a person"),
}


class Remark(Struct, frozen=True):
    by: str  # `agent` or `reviewer`
    severity: str
    file: str
    line: int | None
    message: str
    suggestion: str


class Size(Struct, frozen=True):
    files: int = 0
    added: int = 0  # lines
    removed: int = 0


class Landed(Struct, frozen=True):
    id: str
    title: str
    commit: str  # the last of `commits`
    proof: Proof | None = None
    summary: str = ""
    untestable: str | None = None
    findings: list[Remark] = []
    proved_by: list[str] = []  # tests or checks that fail without it
    question: str = ""
    confidence: float | None = None
    flags: list[Flag] = []
    kind: Kind = "task"
    commits: list[str] = []  # oldest first
    size: Size = Size()
    verified: bool = False  # the verifier has passed this very work
    requirements: list[Requirement] = []
    caught: list[Objection] = []  # by the verifier, and mended since
    measurements: list[Measurement] = []

    @property
    def is_gain(self) -> bool:
        return any(not one.is_ratchet for one in self.measurements)

    @property
    def doubt(self) -> tuple[bool, ...]:
        """The greater, the more it needs reading."""
        is_unproved = self.kind == "task" and self.proof in ("held", None)
        grave = any(finding.severity == "high" for finding in self.findings)
        return bool(self.flags), is_unproved, grave, bool(self.findings or self.question), self.proof == "judged"


def landed_of(ledger: Ledger, record: TaskRecord, earlier: Iterable[str] = ()) -> Landed:
    """Describe a task's landed work.

    `earlier` are the attempts of the task's other commits. Its work is as well proved as the weakest of them.
    """
    attempt, commit = ledger.attempts.get(record.history.work), record.commit or ""
    row = replace(_account_of(ledger, record, attempt), commit=commit, commits=[commit] if commit else [])
    row = replace(row, proof=record.proof, untestable=record.untestable)
    for verdict in (one.verdict for one in map(ledger.attempts.get, earlier) if one and one.verdict):
        row = replace(row, flags=list(dict.fromkeys([*verdict.flags, *row.flags])))
        row = replace(row, verified=row.verified and verdict.verified)
        if verdict.lands_unproved and row.proof == "proved":
            row = replace(row, proof="held", untestable=verdict.untestable)
    return row if row.proof == "proved" else replace(row, proved_by=[])


def held_of(context: Context, record: TaskRecord) -> Landed | None:
    """The work that has passed its checks, and waits for this task's decision."""
    attempt = context.ledger.attempts.get(record.history.work) if record.state == "needs_human" else None
    snapshot = attempt.work.snapshot if attempt and attempt.work else None
    if not (attempt and snapshot and attempt.verdict and attempt.verdict.kind in ("pass", "hold") and snapshot.changed):
        return None
    row = replace(_account_of(context.ledger, record, attempt), commit=snapshot.commit, commits=[snapshot.commit])
    return with_sizes(context, [row])[0]


def untested_in(context: Context, record: TaskRecord) -> Sequence[tuple[str, int, str]]:
    """The file, the line and the name of each function of the task's latest work that no test notices."""
    attempt = context.ledger.attempts.get(record.history.work)
    return attempt.verdict.untested if attempt and attempt.verdict else ()


def with_sizes(context: Context, rows: Sequence[Landed]) -> list[Landed]:
    """The rows with how much each changes, apart from its tick."""
    repo = context.repo
    counts = repo.objects.line_counts_of([commit for row in rows for commit in row.commits if repo.resolve(commit)])
    sized = []
    for row in rows:
        files = [file for commit in row.commits for file in counts.get(commit, {}).items()]
        files = [(path, lines) for path, lines in files if row.kind == "own" or not context.source.owns(path)]
        added, removed = (sum(lines[side] for _, lines in files) for side in (0, 1))
        sized.append(replace(row, size=Size(len(dict(files)), added, removed)))
    return sized


def _account_of(ledger: Ledger, record: TaskRecord, attempt: AttemptRecord | None) -> Landed:
    """What the gates and each agent have said of one attempt."""
    task, result = record.task, (attempt and attempt.work and attempt.work.result) or Result("pass")
    verdict = (attempt and attempt.verdict) or Verdict("pass")
    review = last_review(ledger, task.id) if attempt and attempt.order.loop.reviewer else None
    return Landed(
        task.id,
        task.title,
        "",
        proof=verdict.proof,
        summary=result.summary.strip(),
        untestable=verdict.untestable or (result.untestable.strip() if verdict.proof != "proved" else "") or None,
        findings=[
            Remark(by, finding.severity, finding.file, finding.line, finding.message, finding.suggestion)
            for by, said in (("reviewer", review), ("agent", result))
            for finding in by_severity(said.findings if said else ())
        ],
        proved_by=[witness_name(name) for name in verdict.witnesses],
        question=result.question.strip(),
        confidence=result.confidence,
        flags=[_with_words_of_task(flag, verdict, review) for flag in verdict.flags],
        verified=verdict.verified,
        requirements=list(verdict.requirements),
        caught=[Objection(one.test, one.message, one.asked_by) for one in verdict.objections],
        measurements=list(verdict.measurements),
    )


def _with_words_of_task(flag: Flag, verdict: Verdict, review: Result | None) -> Flag:
    """Add the words with which the task asks for a changed expectation, as the reviewer who accepted it quoted them."""
    if flag.kind != "tests_changed" or not (verdict.expectations and review and review.status == "pass"):
        return flag
    quoted = review.asked_by
    return replace(flag, detail=f'{flag.detail} ("{one_line(quoted)}")') if isinstance(quoted, str) else flag


def last_review(ledger: Ledger, task: str) -> Result | None:
    """The latest review, without the points that a person has set aside."""
    reviews = (a.work.result for a in reversed(ledger.attempts.of_task(task)) if a.order.phase == "review" and a.work)
    if not (result := next(filter(None, reviews), None)):
        return None
    settled = ledger.facts.get(Fact.OVERRULED, dict[str, str]) or {}
    return replace(result, findings=tuple(finding for finding in result.findings if finding.point not in settled))


def witness_name(witness: str) -> str:
    """Name a test or a check that proves the work.

    A file of tests that cannot even be loaded on the old source stands in their place.
    """
    return f"loading {witness[2:]}" if witness.startswith("::") else as_written(witness)
