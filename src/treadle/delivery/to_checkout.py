"""Delivering to the branch that is checked out, for `next` and `run --here`."""

from typing import TYPE_CHECKING

from treadle.delivery import checkout_edits
from treadle.delivery.kinds import Delivery
from treadle.errors import TreadleError
from treadle.model.task import TaskRecord
from treadle.stack.history import GitHistory

if TYPE_CHECKING:
    from treadle.delivery.queue import Queue


class ToCheckout(Delivery):
    """Commits on the branch that is checked out."""

    here = True

    def open(self, queue: "Queue", *, to_work: bool = True) -> None:
        self.refresh()

    def refresh(self) -> None:
        repo, loop = self.context.repo, self.context.loop
        if loop.edit and (ref := repo.head_ref()):
            self._history = GitHistory(self.context)
            self._history.follow({ref: repo.resolve(ref), loop.ref: repo.resolve(loop.ref)})

    def tip(self) -> str:
        return self.context.repo.resolve("HEAD") or "HEAD"

    def target(self, record: TaskRecord) -> str:
        ref = self.context.repo.head_ref()
        if not ref and self.context.loop.edit:
            raise TreadleError("no branch is checked out, so there is nowhere to commit", "run `git switch -c NAME`")
        if ref == self.context.loop.ref:
            raise TreadleError(f"{self.context.loop.branch} is for `treadle run` alone", "switch to another branch")
        return ref or "HEAD"

    def base(self, record: TaskRecord) -> str:
        loop = self.context.loop
        if loop.edit and loop.deliver == "pr":
            fix = "use `treadle run` without --here, or set `deliver: branch`"
            raise loop.error("deliver", "here the work would be committed to your branch, with no pull request", fix)
        checkout_edits.prepare_checkout(self.context, record)
        commit = super().base(record)
        self._require_earlier_work(record, commit)
        self.require_green(commit, "HEAD")
        return commit

    def _require_earlier_work(self, record: TaskRecord, head: str) -> None:
        """Refuse a task whose earlier work is not in the checkout. `run` may have left it on the loop's branch."""
        context, repo, objects = self.context, self.context.repo, self.context.repo.objects
        for earlier in context.ledger.tasks.unmerged_before(record.task.id):
            if earlier.commit and repo.resolve(earlier.commit) and not repo.contains(head, earlier.commit):
                applied = objects.apply(f"{earlier.commit}^", earlier.commit, head)
                lacking = {change.path for change in objects.changes(head, applied.tree)} - set(applied.conflicts)
                if not all(map(context.source.owns, lacking)):
                    message = f"`{record.task.id}` comes after `{earlier.task.id}`, whose work is not in this checkout"
                    raise TreadleError(message, f"run `git merge {context.loop.branch}` first")
