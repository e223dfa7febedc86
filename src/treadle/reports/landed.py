"""A commit that has landed, and how far it can be trusted."""

from msgspec import Struct
from msgspec.structs import replace

from treadle.i18n import later
from treadle.ledger import Ledger
from treadle.ledger.facts import Fact
from treadle.model.attempt import Result, by_severity
from treadle.model.loop import as_written
from treadle.model.task import Proof, TaskRecord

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


class Landed(Struct, frozen=True):
    id: str
    title: str
    commit: str
    proof: Proof | None
    summary: str
    untestable: str | None
    findings: list[Remark]
    proved_by: list[str]  # tests or checks that fail without it
    question: str
    confidence: float | None

    @property
    def doubt(self) -> tuple[bool, bool, bool, bool]:
        """The greater, the more it needs reading."""
        grave = any(finding.severity == "high" for finding in self.findings)
        return self.proof in ("held", None), grave, bool(self.findings or self.question), self.proof == "judged"


def landed_of(ledger: Ledger, record: TaskRecord) -> Landed:
    task, attempt = record.task, ledger.attempts.get(record.history.work)
    result = (attempt and attempt.work and attempt.work.result) or Result("pass")
    review = last_review(ledger, task.id) if attempt and attempt.order.loop.reviewer else None
    findings = [
        Remark(by, finding.severity, finding.file, finding.line, finding.message, finding.suggestion)
        for by, said in (("reviewer", review), ("agent", result))
        for finding in by_severity(said.findings if said else ())
    ]
    witnesses = attempt.verdict.witnesses if attempt and attempt.verdict and record.proof == "proved" else ()
    evidence = record.untestable, findings, [witness_name(name) for name in witnesses]
    commit, caveats = record.commit or "", (result.question.strip(), result.confidence)
    return Landed(task.id, task.title, commit, record.proof, result.summary.strip(), *evidence, *caveats)


def last_review(ledger: Ledger, task: str) -> Result | None:
    """Without the points that a person has set aside."""
    reviews = (a.work.result for a in reversed(ledger.attempts.of_task(task)) if a.order.phase == "review" and a.work)
    if not (result := next(filter(None, reviews), None)):
        return None
    settled = ledger.facts.get(Fact.OVERRULED, dict[str, str]) or {}
    return replace(result, findings=tuple(finding for finding in result.findings if finding.point not in settled))


def witness_name(witness: str) -> str:
    """A file of tests that cannot even be loaded on the old source stands in their place."""
    return f"loading {witness[2:]}" if witness.startswith("::") else as_written(witness)
