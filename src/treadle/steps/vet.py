"""What can be settled about a task before an agent is paid for it."""

from collections.abc import Callable

from treadle.contracts.evidence import Evidence
from treadle.contracts.linter import Linter
from treadle.gates.checks import Checker, first_fault
from treadle.git.detached import remove
from treadle.model.task import TaskRecord
from treadle.steps.context import Context
from treadle.workspace.slot import Slot


class Vetter:
    def __init__(self, context: Context, halt: Callable[[], bool]) -> None:
        self._context = context
        self._halt = halt
        self._evidence: Evidence | None = None

    def settles(self, record: TaskRecord, base: str, slot: Callable[[], Slot]) -> bool:
        """True if the task needs no call, and has been moved on. `slot` gives a workspace, should one be needed."""
        if record.task.checkpoint and not record.attempts and self._checkpoint_passes(record, base, slot()):
            return True
        return not record.history.lint_overruled and self._is_impossible(record, base, slot)

    def _is_impossible(self, record: TaskRecord, base: str, slot: Callable[[], Slot]) -> bool:
        context, tasks = self._context, self._context.ledger.tasks
        if not self._evidence or self._evidence.commit != base:
            self._evidence = Evidence(context.repo, base, slot, self._halt)
        self._evidence.forget_workspace()
        beside = [other.task for other in tasks.in_state("running")]
        errors = Linter(context.loop, context.source, self._evidence).errors(record.task, beside)
        if not errors:
            return False
        detail = context.site.mask.text("\n".join(map(str, errors)))
        event = ("needs you", f"contract: {detail.splitlines()[0]}")
        tasks.move(record.task.id, ["pending"], "needs_human", event, reason="contract", detail=detail)
        return True

    def _checkpoint_passes(self, record: TaskRecord, base: str, slot: Slot) -> bool:
        context, task = self._context, record.task
        logs = context.project.state / "checkpoint" / context.loop.name
        remove(logs)
        checks = dict.fromkeys((*task.check, *context.loop.check))
        runs = Checker(slot, logs, self._halt, task.id).run(base, checks, "checkpoint", lambda run: not run.passed)
        if not runs or first_fault(runs, (), tolerant=False):
            return False
        event = ("passed", "its checks pass, so it needs no call")
        context.ledger.tasks.move(task.id, ["pending"], "done", event, done_by="checkpoint", proof="held")
        return True
