"""The loop's branch: bringing the base into it, and at level 3 the base up to it."""

from collections.abc import Callable

from treadle.errors import TreadleError
from treadle.gates.checks import first_fault
from treadle.gates.ticks import ticked
from treadle.git.detached import require_whole
from treadle.git.objects import Merged
from treadle.git.repo import Logged
from treadle.landing import TIP, baseline, messages
from treadle.landing.base import BASE, Base, find_base
from treadle.landing.merged import Merges
from treadle.landing.queue import Intent, Queue
from treadle.model.attempt import CheckRun
from treadle.sources import open_source
from treadle.text import gist, listed
from treadle.workspace.slot import Slot

_ADOPTED = "adopted"
_BASE_COMMIT = "base commit"


class LoopBranch:
    def __init__(self, queue: Queue, slot: Slot, halt: Callable[[], bool]) -> None:
        self._queue = queue
        self._slot = slot
        self._halt = halt
        self._repo, self._loop, self._ledger = queue.site.repo, queue.site.loop, queue.ledger
        self._objects = self._repo.objects
        self._source = open_source(self._repo.root, self._loop)
        self._merges = Merges(self._repo, self._loop, self._source, self._ledger)
        self._measured: dict[str, list[CheckRun]] = {}

    def bring_in_base(self, wanted: Callable[[], bool] = lambda: True, *, checked: bool = True) -> None:
        """In the queue's `turn`. The tip is `checked`, and a missing branch made, only if work is `wanted`."""
        repo, loop = self._repo, self._loop
        base = find_base(repo, loop, self._ledger)
        require_whole(repo, base.commit)
        tip, former = repo.resolve(loop.ref), repo.resolve(loop.kept_ref(TIP))
        if not self._ledger.facts.get(_ADOPTED, bool):
            self._merges.adopt(tip or base.commit)
            self._ledger.facts.set(_ADOPTED, True)
        withdrawn = self._withdrawn(base)
        history = self._merges.own_commits(tip, base.commit) if tip else []
        own = [commit for commit in history if commit.commit not in withdrawn]
        squashed = self._merges.squashed(own, base.commit)
        self._merges.account_for(base.commit, tip, former, {commit.commit for commit in own[:squashed]})
        if not wanted() and (not tip or repo.branch(loop.ref).worktree):
            return
        branch = self._queue.branch(loop.ref)
        if not tip or squashed == len(own):
            intent = Intent(loop.ref, base.commit)
        elif repo.contains(tip, base.commit) and not withdrawn:
            intent = Intent(loop.ref, tip)
        else:
            intent = self._merge(tip, base, own[squashed:], rewritten=bool(withdrawn))
        if (checked and wanted()) or intent.dropped:
            runs = self._runs_on(intent.commit)
            baseline.require_green(loop, runs, base.name if intent.commit == base.commit else loop.branch)
            baseline.remember(self._ledger, loop, intent.commit, runs)
        self._ledger.facts.set(BASE, base.name)
        left = {old for old in (tip, former) if old and not repo.contains(intent.commit, old)}
        if left:
            repo.set_refs({loop.kept_ref(f"former/{old[:12]}"): old for old in left})
        if loop.repeat and former in left and not tip:  # no task stands for the commits of earlier rounds
            text = (
                f"{loop.branch} is gone and starts afresh; what it held is on {loop.kept_ref(f'former/{former[:12]}')}"
            )
            self._ledger.journal.add("warning", text)
        if (intent.commit, intent.commit) != (tip, former):
            self._queue.move(branch, intent)
        self._ledger.facts.set(_BASE_COMMIT, base.commit)

    def merge_to_base(self) -> None:
        """Level 3, in the queue's `turn`. Where git refuses, this raises and the work stays on the loop's branch."""
        pending = self._ledger.tasks.counts()["pending"]
        self.bring_in_base(lambda: False)
        if self._ledger.tasks.counts()["pending"] > pending:
            raise TreadleError("the base has moved, and some of the work no longer fits it", "run again")
        base, tip = find_base(self._repo, self._loop, self._ledger), self._repo.resolve(self._loop.ref)
        if not tip or self._repo.contains(base.commit, tip):
            return
        target = f"refs/heads/{base.name}"
        branch = self._queue.branch(target)
        if branch.commit != base.commit or not self._repo.contains(tip, base.commit):
            raise TreadleError(f"`{base.name}` is not a local branch that {self._loop.branch} is ahead of")
        if not baseline.known(self._ledger, tip):  # a person may have committed there
            baseline.require_green(self._loop, self._runs_on(tip), self._loop.branch)
        self._queue.move(branch, Intent(target, tip))
        self._merges.account_for(tip, tip, tip, set())
        self._ledger.journal.add("merged", f"{base.name} is now at {tip[:10]}")

    def _withdrawn(self, base: Base) -> set[str]:
        """A person's commits that were in the base when it was last brought in, and have been amended or dropped."""
        was = self._ledger.facts.get(_BASE_COMMIT, str)
        if not was or was == base.commit or not self._repo.resolve(was):
            return set()
        return {c.commit for c in self._repo.log(was, f"^{base.commit}") if not c.trailers(messages.LOOP)}

    def _merge(self, tip: str, base: Base, commits: list[Logged], *, rewritten: bool) -> Intent:
        landed = {record.commit: record.task for record in self._ledger.tasks.unmerged()}
        merged = self._with_ticks_from(base.commit, self._objects.merge(tip, base.commit))
        dropped: dict[str, str] = {}
        tree = merged.tree
        # Merging with a base that was rewritten would bring back what its author took out.
        if rewritten or merged.conflicts or self._breaks(tree, base.commit):
            tree = self._replay(base, commits, {commit: task.id for commit, task in landed.items()}, dropped)
        kept = [task for task in landed.values() if task.id not in dropped and task.file and self._loop.tick]
        for file in {task.file for task in kept}:
            tree = ticked(self._objects, self._source, tree, file, {task.id for task in kept})
        message = messages.for_merge(self._loop, base.name, dropped)
        return Intent(self._loop.ref, self._repo.commit(tree, [tip, base.commit], message), dropped=dropped)

    def _replay(self, base: Base, commits: list[Logged], tasks: dict[str | None, str], dropped: dict[str, str]) -> str:
        """The base's tree with each commit that still fits. The tasks of the others are added to `dropped`."""
        tree = self._objects.tree_of(base.commit)
        for commit in self._merges.in_force(commits, base.commit):
            merged = self._objects.apply(commit.parents[0], commit.commit, tree)
            merged = self._with_ticks_from(tree, merged)
            conflict = merged.conflicts and f"{base.name} has changed the same lines of {listed(merged.conflicts)}"
            problem = conflict or self._breaks(merged.tree, base.commit)
            if not problem:
                tree = merged.tree
            elif commit.commit in tasks:
                dropped[tasks[commit.commit]] = problem if conflict else f"together with the new {base.name}, {problem}"
            elif commit.trailers(messages.TASK):  # its task has been reopened since
                text = f"the earlier commit {commit.commit[:10]} is left out of {self._loop.branch}: {gist(problem)}"
                self._ledger.journal.add("warning", text, messages.trailer(commit, messages.TASK))
            else:
                raise TreadleError(
                    f"your commit {commit.commit[:10]} on {self._loop.branch} does not fit {base.name}: {problem}",
                    f"merge {base.name} into {self._loop.branch} by hand, then run again",
                )
        return tree

    def _with_ticks_from(self, tree: str, merged: Merged) -> Merged:
        """Task files that conflict are taken from `tree`, to be ticked again by id."""
        owned = list(filter(self._source.owns, merged.conflicts))
        edited = self._objects.edit(merged.tree, {path: self._objects.item(tree, path) for path in owned})
        return Merged(edited, [path for path in merged.conflicts if path not in owned])

    def _breaks(self, tree: str, base: str) -> str:
        runs = self._runs_on(tree, base)
        if all(run.passed for run in runs):
            return ""
        before = self._runs_on(base)
        baseline.require_green(self._loop, before, "the base")
        red = {run.command for run in before if not run.passed and not run.tests}
        return first_fault([run for run in runs if run.command not in red], before, tolerant=True)

    def _runs_on(self, revision: str, parent: str | None = None) -> list[CheckRun]:
        tree = self._objects.tree_of(revision)
        if tree not in self._measured:
            commit = self._objects.scratch_commit(tree, parent) if parent else revision
            self._measured[tree] = baseline.measure(self._slot, commit, self._halt)
        return self._measured[tree]
