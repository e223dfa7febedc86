"""What can be settled about a task before an agent is paid for it."""

import os
import posixpath
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from treadle import patterns
from treadle.engine.splits import why_unwanted
from treadle.git.worktree import Worktree
from treadle.lint.evidence import Evidence
from treadle.lint.linter import Linter
from treadle.model.attempt import Stage
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.suites import layouts
from treadle.text import listed, words_of

if TYPE_CHECKING:
    from treadle.workspace.slot import Slot


class Vetter:
    def __init__(self, context: Context, halt: Callable[[], bool], *, checkpoints: bool) -> None:
        self._context = context
        self._halt = halt
        self._checkpoints = checkpoints
        self._evidence: Evidence | None = None

    def settle_without_call(self, record: TaskRecord, base: str, slot: Callable[[], "Slot"]) -> bool:
        """True if the task needs no call, and has been moved on. `slot` gives a workspace, should one be needed."""
        if why := why_unwanted(self._context, record):
            self._context.ledger.transitions.skip(record, "skipped", why, detail=why)
            return True
        is_checkpoint = self._checkpoints and record.task.checkpoint and not record.attempts
        if is_checkpoint and self._checkpoint_passes(record, base, slot()):
            return True
        return not record.history.lint_overruled and self._is_impossible(record, base, slot)

    def _is_impossible(self, record: TaskRecord, base: str, slot: Callable[[], "Slot"]) -> bool:
        context, tasks = self._context, self._context.ledger.tasks
        if not self._evidence or self._evidence.commit != base:
            self._evidence = Evidence(context.repo, base, slot, self._halt)
        self._evidence.forget_workspace()
        beside = [other.task for other in tasks.in_state("running")]
        errors: Sequence[object] = Linter(context.loop, context.source, self._evidence).errors(record.task, beside)
        errors = errors or self._uncommitted_tests(record, base)
        if not errors:
            return False
        detail = context.pool.mask.text("\n".join(map(str, errors)))
        context.ledger.transitions.ask(record, "contract", detail)
        return True

    def _uncommitted_tests(self, record: TaskRecord, base: str) -> list[str]:
        """The agent would write a test of its own under the name of the one that the person meant."""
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
