"""Putting a checkout's changes through the gates, in a workspace."""

from pathlib import Path

from msgspec.structs import replace

from treadle import patterns
from treadle.delivery.measuring import measure
from treadle.engine.able_to_fail import require_able_to_fail
from treadle.errors import TreadleError
from treadle.gates import remembered
from treadle.gates.verify import verify
from treadle.git.detached import remove, require_whole
from treadle.model.attempt import Order, Verdict
from treadle.model.task import Task
from treadle.project.context import Context, Project
from treadle.prove.answer import Answer, answer_to
from treadle.prove.files import is_document, tree_of_checkout
from treadle.prove.settings import Settings
from treadle.prove.verifying import verified
from treadle.sources import open_source
from treadle.starter.trial import Console
from treadle.text import counted, listed
from treadle.workspace.copies import resolve_copy
from treadle.workspace.slot import Slot
from treadle.workspace.tree import snapshot_of


class Change:
    """All that a checkout has changed since a commit, committed or not."""

    def __init__(self, folder: Path, base: str) -> None:
        self._project = Project(folder)
        repo = self._project.repo
        self._settings = Settings(self._project, base, "/".join(folder.resolve().relative_to(repo.root).parts))
        loop = self._settings.written
        source, copied = open_source(repo.root, loop), patterns.under(resolve_copy(repo, loop))
        whole = tree_of_checkout(repo, copied)
        changes = repo.objects.changes(base, whole)
        # A person's loops and task list are not the work.
        others = {path: old for path, old, _ in changes if path.startswith(".treadle/") or source.owns(path)}
        self.base, self.tree = base, repo.objects.edit(whole, others)
        committed = repo.objects.changes(base, "HEAD")
        self._loop_files = [change.path for change in committed if change.path.startswith(".treadle/")]
        self.paths = [change.path for change in changes if change.path not in others]

    def judge(self, console: Console, check: str = "", task: str = "", verifier: str = "") -> Answer:
        repo, needs_proof = self._project.repo, not all(map(is_document, self.paths))
        require_whole(repo, self.base)
        console.tell(f"{counted(len(self.paths), 'file')} changed since {self.base[:10]}.")
        loop = self._settings.loop(console, check, verifier, finds_tests=needs_proof)
        context = Context(self._project, loop)
        title, _, body = task.strip().partition("\n")
        with Slot.take(context.pool) as slot:
            slot.is_awaited = True
            # Each workspace keeps the logs of its last use.
            name = f"prove-{slot.identity['TREADLE_WORKSPACE']}"
            remove(context.pool.attempt_folder(name))
            before = tuple(measure(slot, self.base, _never, once=True)) if loop.check else ()
            order = Order(name, loop, Task("change", title, body), 1, "", self.base, self.base, before=before)
            order = replace(order, prove=needs_proof)
            snapshot = snapshot_of(repo.objects, order, self.tree, ())
            verdict = verify(order, snapshot, None, slot, _never)
            self._require_conclusive(context, order, verdict, slot)
            if verifier and verdict.tree:
                console.tell("It passes the gates, and goes to the verifier ...")
                verdict = verified(order, verdict, slot, console.tell)
        context.pool.prune_slots()
        remembered.forget_old(context.pool)
        if verdict.kind == "pass" and self._loop_files:
            detail = f"it passes, but its commits change how Treadle judges work: {listed(self._loop_files)}"
            verdict = replace(verdict, kind="hold", reason="protected", detail=detail)
        return answer_to(order, verdict)

    def _require_conclusive(self, context: Context, order: Order, verdict: Verdict, slot: Slot) -> None:
        """Raise where a refusal says more about the check than about the change."""
        if verdict.reason == "unproved":  # a check that cannot fail proves nothing, so only now is that worth a run
            require_able_to_fail(context, order, lambda: slot, _never)
        broken = next((run for run in order.before if not (run.passed or run.tests)), None)
        if verdict.reason == "check_failed" and broken and not verdict.failed_tests:
            self._settings.forget_found()
            lead = "the check fails with the change and without it, so it shows nothing"
            fix = "make it pass in a fresh clone, or name another with --check"
            raise TreadleError(f"{lead}. On the base, {broken.explained()}", fix)


def _never() -> bool:
    return False
