"""What every part of pull-request delivery works with: the forge, the remote, and the ledger's memory of both."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from treadle.errors import TreadleError
from treadle.forges import HaltingClock, open_forge
from treadle.forges.address import REMOTE, of_origin
from treadle.forges.base import Forge, Pull
from treadle.forges.posting import Quoter, notes_in, remarked
from treadle.forges.trust import is_ours
from treadle.git.objects import Merged
from treadle.ledger.facts import Fact
from treadle.model.task import Task, TaskRecord
from treadle.project.context import Context
from treadle.pulls.memory import PullMarker, PullRecords
from treadle.pulls.remote import Remote, branch_of
from treadle.sources.issues import HELD, REVISION, Issues
from treadle.sources.ticks import ticked
from treadle.stack import messages
from treadle.text import excerpt

_FAILURE = 2500


def is_a_job() -> bool:
    """Whether this is CI, where the ledger ends with the job and nobody can type a command."""
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


class PullContext:
    def __init__(self, context: Context, halt: Callable[[], bool]) -> None:
        self.context = context
        self.memory = PullRecords(context.ledger)
        self.issues = context.source if isinstance(context.source, Issues) else None
        self._patience = self.issues.patience if self.issues else HaltingClock()
        self._patience.halt = halt

    @cached_property
    def forge(self) -> Forge:
        return self.issues.forge if self.issues else open_forge(of_origin(self.context.repo), self._patience)

    @cached_property
    def quote(self) -> Quoter:
        return Quoter(self.context.pool.mask, self.forge.token)

    @cached_property
    def remote(self) -> Remote:
        context, wanted, found = self.context, self.forge.address, None
        with suppress(TreadleError):  # a remote may be a path, or an alias
            found = of_origin(context.repo)
        if found and f"{found.owner}/{found.name}".lower() != f"{wanted.owner}/{wanted.name}".lower():
            problem = f"branches are pushed to `{REMOTE}`, which is {found.owner}/{found.name} and not {wanted.url}"
            raise context.loop.error("tasks", problem, "work in a clone of that repository, not of a fork")
        return Remote(context.repo, context.loop, self.forge)

    @cached_property
    def base(self) -> str:
        """The name of the branch that pull requests go into."""
        context = self.context
        if context.loop.base:
            return context.loop.base.removeprefix(f"{REMOTE}/")
        head = (context.repo.head_ref() or "").removeprefix("refs/heads/")
        name = context.ledger.facts.get(Fact.BASE, str) or head
        if not name or name.startswith("treadle/") or not self.remote.tips(name):
            name = self.forge.default_branch()
        if context.repo.resolve(f"refs/heads/{name}"):
            context.ledger.facts.set(Fact.BASE, name)
        return name

    @property
    def carrying_ref(self) -> str:
        return self.context.loop.kept_ref("ledger")

    @property
    def is_carried(self) -> bool:
        """Whether this is a job whose ledger and work go on to the next."""
        return is_a_job() and self.context.ledger.facts.has(Fact.CARRIED)

    def is_approved(self, record: TaskRecord) -> bool:
        """Whether a maintainer has approved this stop, and that is about to be carried out."""
        stop = self.memory.stops(Fact.APPROVALS).get(record.task.id)
        return bool(stop and stop.is_of(record))

    def fit(self, failure: str) -> str:
        """Mask and trim a failure, for a later run to read."""
        masked = self.quote.masked(failure)
        return masked if len(masked) <= _FAILURE + 200 else excerpt(masked, _FAILURE)  # trimmed once, it stays so

    def branch(self, task: str) -> str:
        return branch_of(self.context.loop, task)

    def tips(self, task: str | None = None) -> tuple[str, str | None]:
        """The base's commit on the remote, and that of the task's branch."""
        branches = [self.branch(task)] if task else []
        tips = self.remote.tips(self.base, *branches)
        if self.base not in tips:
            raise self.context.loop.error("base", f"`{REMOTE}` has no branch `{self.base}`", "push it, or set `base`")
        return tips[self.base], tips.get(branches[0]) if branches else None

    def issue_of(self, task: Task) -> int | None:
        return int(task.id) if self.issues and REVISION in task.fields and task.id.isdecimal() else None

    def revision(self, task: Task) -> str:
        return str(task.fields[REVISION]) if self.issue_of(task) else ""

    def why_unusable(self, task: Task) -> str:
        """Why its issue cannot be used."""
        return str(task.fields.get(HELD, "")) if self.issue_of(task) else ""

    def is_withdrawn(self, task: Task) -> bool:
        number = self.issue_of(task)
        return bool(self.issues and number and all(issue.number != number for issue in self.issues.issues()))

    def notes_of(self, pull: Pull) -> PullMarker | None:
        return notes_in(pull.body, PullMarker) if is_ours(self.forge, pull.author) else None

    def renote(self, pull: Pull, notes: PullMarker) -> None:
        self.forge.describe_pull(pull.number, remarked(notes, pull.body))

    def fork_point(self, head: str, base: str) -> str:
        if not (commit := self.context.repo.merge_base(head, base)):
            fix = "if this clone is shallow, run `git fetch --unshallow`"
            raise TreadleError(f"the commit {head[:10]} of a pull request shares no history with {self.base}", fix)
        return commit

    def combined(self, task: Task, head: str, base: str) -> tuple[Merged, bool]:
        """The head merged with the base; and whether that took ticking the task again, which a forge cannot do."""
        context, objects = self.context, self.context.repo.objects
        self.fork_point(head, base)
        merged = objects.merge(head, base)
        owned = list(filter(context.source.owns, merged.conflicts))
        if not owned:
            return merged, False
        tree = objects.edit(merged.tree, {path: objects.item(base, path) for path in owned})
        tree = ticked(objects, context.source, tree, task.file, [task.id]) if task.file in owned else tree
        return Merged(tree, [path for path in merged.conflicts if path not in owned]), True

    def merge_commit(self, task: Task, tree: str, head: str, base: str) -> str:
        message = f"Merge {self.base} into {self.branch(task.id)}\n\n{messages.LOOP}: {self.context.loop.name}\n"
        return self.context.repo.commit(tree, [head, base], message, self._patience.halt)
