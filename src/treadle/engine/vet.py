"""What can be settled about a task before an agent is paid for it."""

import os
import posixpath
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from treadle import patterns
from treadle.backlog import translations
from treadle.engine.splits import why_unwanted
from treadle.errors import TreadleError
from treadle.git.worktree import Worktree
from treadle.lint.evidence import Evidence
from treadle.lint.linter import Linter
from treadle.lint.problem import Problem
from treadle.model.attempt import Stage
from treadle.model.task import Task, TaskRecord
from treadle.project.budget import Budget
from treadle.project.context import Context
from treadle.suites import layouts
from treadle.text import listed, words_of

if TYPE_CHECKING:
    from treadle.workspace.slot import Slot


class Vetter:
    def __init__(self, context: Context, halt: Callable[[], bool], budget: Budget | None, *, previewing: bool) -> None:
        """Prepare to vet tasks.

        `budget` pays for asking the agent about unclear conditions. With none, it is not asked.
        """
        self._context = context
        self._halt = halt
        self._budget = budget
        self._previewing = previewing
        self._evidence: Evidence | None = None

    def settle_without_call(self, record: TaskRecord, base: str, slot: Callable[[], "Slot"]) -> bool:
        """Settle what needs no worker. True if the task has changed, and the choice is to be made again.

        `slot` gives a workspace, should one be needed.
        """
        ledger, task = self._context.ledger, record.task
        if why := why_unwanted(self._context, record):
            ledger.transitions.skip(record, "skipped", why, detail=why)
            return True
        may_be_asked = self._budget and not record.history.lint_overruled
        if may_be_asked and task.unclear and translations.translated(ledger, task) != task:
            translations.bring_up_to_date(ledger, task.id)  # another task had the same line
            return True
        will_be_asked = bool(may_be_asked and translations.to_be_asked(ledger, task))
        if will_be_asked and not self._previewing:
            self._translate(record, base, slot)
            return True
        is_checkpoint = task.checkpoint and not (self._previewing or record.attempts or task.unclear)
        if is_checkpoint and self._checkpoint_passes(record, base, slot()):
            return True
        if record.history.lint_overruled:
            return False
        problems = self._errors(task, base, slot)
        errors = [str(one) for one in problems if not (will_be_asked and one.rule == "condition-unclear")]
        if errors := errors or self._uncommitted_tests(record, base):
            self._hold(record, [*errors, *translations.faults_in(ledger, task)])
        return bool(errors)

    def _translate(self, record: TaskRecord, base: str, slot: Callable[[], "Slot"]) -> None:
        from treadle.engine.translate import translate

        assert self._budget
        try:
            translate(self._context, record.task, self._evidence_on(base, slot), slot(), self._budget, self._halt)
        except TreadleError as error:
            errors = map(str, self._errors(record.task, base, slot))
            self._hold(record, [*errors, f"the agent could not be asked, and the next run tries again: {error}"])

    def _evidence_on(self, base: str, slot: Callable[[], "Slot"]) -> Evidence:
        if not self._evidence or self._evidence.commit != base:
            self._evidence = Evidence(self._context.repo, base, slot, self._halt)
        self._evidence.forget_workspace()
        return self._evidence

    def _errors(self, task: Task, base: str, slot: Callable[[], "Slot"]) -> list[Problem]:
        context = self._context
        beside = [other.task for other in context.ledger.tasks.in_state("running")]
        return Linter(context.loop, context.source, self._evidence_on(base, slot)).errors(task, beside)

    def _hold(self, record: TaskRecord, errors: Sequence[str]) -> None:
        detail = self._context.pool.mask.text("\n".join(errors))
        self._context.ledger.transitions.ask(record, "contract", detail)

    def _uncommitted_tests(self, record: TaskRecord, base: str) -> list[str]:
        """Find tests that the task's checks run and git does not have.

        The agent would write a test of its own under the name of the one that the person meant.
        """
        context, task = self._context, record.task
        words = {posixpath.normpath(word.partition("::")[0]) for check in task.check for word in words_of(check)}
        named = [
            path for path in words if not path.startswith(("/", "..")) and os.path.isfile(context.repo.root / path)
        ]
        if record.history.work or not named:
            return []
        from treadle.gates.scripts import scripts_run_by

        scripts = scripts_run_by(context.repo.objects, base, task.check, depth=0)
        tests = [path for path in named if path in scripts or patterns.matcher(layouts.TESTS)(path)]
        tests = [path for path in tests if path not in context.pool.copy]
        status = Worktree(context.repo.git).status(*tests) if tests else None
        if status and (edited := [*status.modified, *status.staged]):
            text = f"its check runs {listed(edited)} as it is committed, without your uncommitted edits"
            context.ledger.journal.add("warning", text, task.id)
        missing = (
            [path for path in (*status.untracked, *status.staged) if not context.repo.objects.item(base, path)]
            if status
            else []
        )
        return [
            f"its check runs {path}, which you have not committed, so the agent would write its own. Commit it"
            for path in missing
        ]

    def _checkpoint_passes(self, record: TaskRecord, base: str, slot: "Slot") -> bool:
        from treadle.gates.checks import Checker, check_commit

        context, task = self._context, record.task
        checker = Checker.outside_an_attempt(slot, "checkpoint", self._halt, task.id)
        if not (task.check or context.loop.check) or check_commit(checker, task, base, Stage.CHECKPOINT):
            return False
        text = "its checks pass, so it needs no call"
        context.ledger.transitions.finish(record, "passed", text, by="checkpoint", proof="held")
        return True
