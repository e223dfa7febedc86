"""Dismissing a finding. It is a decision: it is recorded, it lasts across runs, and its task's next prompt has it."""

from treadle.errors import TreadleError, nearest
from treadle.ledger.findings import FindingRecord
from treadle.project.context import Context, Project
from treadle.text import listed, one_line


def find_finding(project: Project, reference: str) -> tuple[Context, FindingRecord]:
    """Find a finding by its id, or by LOOP/ID."""
    loop, _, name = reference.rpartition("/")
    loops = [project.loop_name(loop)] if loop else project.loop_names() or [project.loop_name(None)]
    found = {loop: record for loop in loops if (record := project.ledger(loop).findings.get(name))}
    if len(found) > 1:
        choices = listed([f"{loop}/{name}" for loop in found])
        raise TreadleError(f"more than one loop has a finding `{name}`", f"write one of {choices}")
    if not found:
        known = [record.id for loop in loops for record in project.ledger(loop).findings.all("open")]
        raise TreadleError(f"there is no finding `{reference}`", f"{nearest(name, known)}`treadle findings` lists them")
    loop, record = found.popitem()
    return project.open(loop), record


def dismiss(context: Context, finding: str, reason: str) -> FindingRecord:
    if not reason.strip():
        raise TreadleError("a dismissal needs a reason", f'write it after the id: treadle dismiss {finding} "..."')
    return _decide(context, finding, reason.strip())


def take_back(context: Context, finding: str) -> FindingRecord:
    return _decide(context, finding, None)


def _decide(context: Context, finding: str, reason: str | None) -> FindingRecord:
    ledger = context.ledger
    with ledger.transaction():
        if not (record := ledger.findings.get(finding)):
            raise TreadleError(f"there is no finding `{finding}`", "`treadle findings` lists them")
        if record.state != ("open" if reason else "dismissed"):
            verb = "dismiss" if reason else "take back"
            raise TreadleError(f"the finding `{finding}` is {record.state}, so there is nothing to {verb}")
        about = f"finding {finding}: {record.place} {one_line(record.message, 1000)}"
        ledger.findings.set_dismissal(finding, reason)
        ledger.journal.decide(record.task, "dismiss", about, reason or "I take back my dismissal: it counts.")
        ledger.journal.add(
            "dismissed" if reason else "restored", one_line(f"{finding}: {reason or 'it counts'}"), record.task
        )
        return ledger.findings.get(finding) or record
