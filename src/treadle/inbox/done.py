"""What a person may do with done work: have it reworked, or check it again."""

from contextlib import suppress

from treadle.errors import TreadleError
from treadle.gates.checks import HIDDEN_FAILED, Checker, check_commit
from treadle.model.attempt import CheckRun, Stage
from treadle.model.task import History
from treadle.model.ways_on import require_state
from treadle.process.tool import never
from treadle.project.context import Context
from treadle.sources.base import is_on_forge
from treadle.stack.earlier_work import own_commit
from treadle.text import one_line
from treadle.workspace.slot import Slot


def redo(context: Context, task: str, note: str) -> None:
    """Have the next run correct the work in a commit of its own. Until then no merge takes it."""
    ledger, record = context.ledger, context.ledger.tasks[task]
    require_state(record, "redo", ["done"])
    if not note.strip():
        raise TreadleError("`redo` needs to say what should change", f'treadle redo {task} --note "..."')
    if not record.commit:
        raise TreadleError(f"`{task}` has no commit to rework", f"to reopen it, use `treadle retry {task} --note ...`")
    if ledger.listing.is_gone(task):
        raise TreadleError(f"`{task}` is no longer among the loop's tasks", "queue the change with `treadle add`")
    if is_on_forge(context.source) and not ledger.listing.known()[task].queued:
        raise TreadleError(f"the issue `{task}` is closed", "reopen it with a comment that says what should change")
    commit = record.commit
    with suppress(TreadleError):  # the squash will do
        commit = own_commit(context, record)
    with ledger.transaction():
        ledger.journal.decide(task, "redo", "", note.strip())
        ledger.transitions.reopen(record, one_line(note), History(redo=commit))


def verify(context: Context, task: str) -> tuple[list[CheckRun], str]:
    """Run a done task's checks on its commit. Returns the runs, and what is wrong, if anything is."""
    record, loop = context.ledger.tasks[task], context.loop
    require_state(record, "verify", ["done"])
    attempt = context.ledger.attempts.get(record.history.work)
    commit = record.commit or (attempt and attempt.order.base) or context.repo.resolve(loop.ref) or "HEAD"
    if not (resolved := context.repo.resolve(commit)):
        raise TreadleError(f"the commit {commit[:10]} of `{task}` is no longer in this repository", "fetch it")
    with Slot.take(context.pool) as slot:
        checker = Checker.outside_an_attempt(
            slot, "verify", never, task, context.ledger.attempts.result_of(record.history.work)
        )
        parent = context.repo.resolve(f"{resolved}^") if record.commit else resolved
        green = [run.command for run in attempt.verdict.on_tree if run.passed] if attempt and attempt.verdict else []
        fault = check_commit(checker, record.task, resolved, Stage.VERIFY, parent, green)
    runs = [run for run in checker.runs if run.stage != "base"]
    return runs, runs[-1].explained("fails") if fault == HIDDEN_FAILED else fault
