"""The loop's branch: bringing the base into it, and at level 3 the base up to it."""

from collections.abc import Callable
from functools import cached_property

from treadle.delivery import baseline
from treadle.delivery.measuring import measure
from treadle.delivery.queue import Intent, Queue
from treadle.errors import TreadleError
from treadle.gates import remembered
from treadle.gates.checks import first_fault
from treadle.git.detached import require_whole
from treadle.git.objects import Merged
from treadle.git.repo import Logged
from treadle.ledger.facts import Fact
from treadle.model.attempt import CheckRun
from treadle.project.base import Base, find_base, remember_base
from treadle.sources.ticks import ticked
from treadle.stack import TIP, messages
from treadle.stack.history import GitHistory
from treadle.stack.landed_work import LandedWork
from treadle.text import gist, listed
from treadle.workspace.slot import Slot


class LoopBranch:
    def __init__(self, queue: Queue, slot: Slot, halt: Callable[[], bool]) -> None:
        self._queue = queue
        self._slot = slot
        self._halt = halt
        self._repo, self._loop, self._ledger = queue.context.repo, queue.context.loop, queue.ledger
        self._objects = self._repo.objects
        self._source = queue.context.source
        self._landed_work = LandedWork(queue.context)
        self._measured: dict[str, list[CheckRun]] = {}

    def bring_in_base(self, wanted: Callable[[], bool] = lambda: True, *, checked: bool = True) -> None:
        """The tip is `checked`, and a missing branch made, only if work is `wanted`."""
        repo, loop = self._repo, self._loop
        base = find_base(self._queue.context)
        require_whole(repo, base.commit)
        tip, former = repo.resolve(loop.ref), repo.resolve(loop.kept_ref(TIP))
        GitHistory(self._queue.context).follow({base.ref: base.commit, loop.ref: tip})
        work, withdrawn = self._landed_work, self._withdrawn(base)
        own = [
            commit for commit in (work.own_commits(tip, base.commit) if tip else []) if commit.commit not in withdrawn
        ]
        squashed = work.squashed(own, base.commit)
        left = work.in_force(own[squashed:], base.commit)
        discarded = {record.commit for record in self._ledger.tasks.with_reason("discarded")}
        unwanted = [commit for commit in left if tip and commit.commit in discarded and work.is_in(commit.commit, tip)]
        squash = work.taken([commit for commit in left if commit not in unwanted], base.commit)
        work.note(squash, base.commit)
        taken, unwanted = squash.in_base, [*unwanted, *squash.left_out]
        work.account_for(base.commit, tip, former, {commit.commit for commit in (*own[:squashed], *taken)})
        if not wanted() and (not tip or repo.branch(loop.ref).worktree):
            return
        branch = self._queue.branch(loop.ref)
        if not tip or squashed == len(own) or (left and len(taken) + len(unwanted) == len(left)):
            intent = Intent(loop.ref, base.commit)
        elif repo.contains(tip, base.commit) and not (withdrawn or unwanted):
            intent = Intent(loop.ref, tip)
        else:
            intent = self._merge(tip, base, left, unwanted, taken, rewritten=bool(withdrawn))
        if (checked and wanted()) or intent.dropped:
            runs = self._runs_on(intent.commit)
            baseline.require_green(loop, runs, base.name if intent.commit == base.commit else loop.branch)
            baseline.remember(self._ledger, loop, intent.commit, runs)
        elif any(map(remembered.is_red, baseline.known(self._ledger, intent.commit))):  # it would excuse failures
            runs = baseline.recalled(self._slot.pool, intent.commit, even_red=True)
            baseline.remember(self._ledger, loop, intent.commit, runs)
        remember_base(self._queue.context, base)
        behind = {old for old in (tip, former) if old and not repo.contains(intent.commit, old)}
        if behind:
            repo.set_refs({loop.kept_ref(f"former/{old[:12]}"): old for old in behind})
        if loop.repeat and former in behind and not tip:  # no task stands for the commits of earlier rounds
            text = (
                f"{loop.branch} is gone and starts afresh; what it held is on {loop.kept_ref(f'former/{former[:12]}')}"
            )
            self._ledger.journal.add("warning", text)
        if (intent.commit, intent.commit) != (tip, former):
            self._queue.move(branch, intent)
        self._ledger.facts.set(Fact.BASE_COMMIT, base.commit)

    def merge_to_base(self, *, asked: bool) -> None:
        """Where git refuses, this raises and the work stays on the loop's branch.

        Unless a person has `asked`, the base stops short of the first unproved commit, and this raises too.
        """
        pending = self._ledger.tasks.counts()["pending"]
        self.bring_in_base(lambda: False)
        if self._ledger.tasks.counts()["pending"] > pending:
            raise TreadleError("the base has moved, and some of the work no longer fits it", "run again")
        base, tip = find_base(self._queue.context), self._repo.resolve(self._loop.ref)
        if not tip or self._repo.contains(base.commit, tip):
            return
        target = base.ref
        branch = self._queue.branch(target)
        if branch.commit != base.commit or not self._repo.contains(tip, base.commit):
            raise TreadleError(f"`{base.name}` is not a local branch that {self._loop.branch} is ahead of")
        commits = [] if asked else self._landed_work.own_commits(tip, base.commit)
        unproved = next(filter(self._is_unproved, self._landed_work.in_force(commits, base.commit)), None)
        goal = unproved.parents[0] if unproved else tip
        if goal != base.commit and self._repo.contains(goal, base.commit):
            if not baseline.known(self._ledger, goal):  # a person may have committed there
                baseline.require_green(self._loop, self._runs_on(goal), self._loop.branch)
            self._queue.move(branch, Intent(target, goal))
            self._landed_work.account_for(goal, tip, tip, set())
            self._ledger.journal.add("merged", f"{base.name} is now at {goal[:10]}")
        if unproved:
            task = messages.trailer(unproved, messages.TASK)
            fix = f"read it with `treadle show {task} --diff`; then `treadle merge`, or `treadle undo {task}`"
            raise TreadleError(f"`{task}` is unproved, and nobody has accepted it", fix)

    def _is_unproved(self, commit: Logged) -> bool:
        task = messages.trailer(commit, messages.TASK)
        if not task or not commit.trailers(messages.UNTESTABLE):
            return False
        record = self._ledger.tasks.get(task)
        return not record or (record.proof, record.commit) != ("judged", commit.commit)

    def _withdrawn(self, base: Base) -> set[str]:
        """A person's commits that were in the base when it was last brought in, and have been amended or dropped."""
        was = self._ledger.facts.get(Fact.BASE_COMMIT, str)
        if not was or was == base.commit or not self._repo.resolve(was):
            return set()
        return {c.commit for c in self._repo.log(was, f"^{base.commit}") if not c.trailers(messages.LOOP)}

    def _merge(
        self,
        tip: str,
        base: Base,
        commits: list[Logged],
        unwanted: list[Logged],
        taken: list[Logged],
        *,
        rewritten: bool,
    ) -> Intent:
        """`unwanted` and `taken` are those of the commits that the person has thrown out, or has their own way."""
        commits, rewritten = [c for c in commits if c not in (*unwanted, *taken)], bool(rewritten or unwanted or taken)
        landed = {record.commit: record.task for record in self._ledger.tasks.unmerged()}
        dropped: dict[str, str] = {}
        # Merging with a base that was rewritten would bring back what its author took out.
        merged = None if rewritten else self._with_ticks_from(base.commit, self._objects.merge(tip, base.commit))
        if merged and not merged.conflicts and not self._breaks(merged.tree, base.commit):
            tree = merged.tree
        else:
            tree = self._replay(base, commits, {commit: task.id for commit, task in landed.items()}, dropped)
        kept = [task for task in landed.values() if task.id not in dropped and task.file and self._loop.tick]
        for file in {task.file for task in kept}:
            tree = ticked(self._objects, self._source, tree, file, {task.id for task in kept if task.file == file})
        thrown_out, in_base = ([task for c in each for task in c.trailers(messages.TASK)] for each in (unwanted, taken))
        message = messages.for_merge(self._loop, base.name, [*dropped, *thrown_out], in_base)
        return Intent(self._loop.ref, self._repo.commit(tree, [tip, base.commit], message, self._halt), dropped=dropped)

    def _replay(self, base: Base, commits: list[Logged], tasks: dict[str | None, str], dropped: dict[str, str]) -> str:
        """The base's tree with each commit that still fits. The tasks of the others are added to `dropped`."""
        tree = self._objects.tree_of(base.commit)
        for commit in commits:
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
        owned = [path for path in merged.conflicts if self._source.owns(path) or path in self._former_task_files]
        edited = self._objects.edit(merged.tree, {path: self._objects.item(tree, path) for path in owned})
        return Merged(edited, [path for path in merged.conflicts if path not in owned])

    @cached_property
    def _former_task_files(self) -> set[str]:
        """Those that the branch's work has ticked. The loop may have moved on to another since."""
        attempts = (
            one for record in self._ledger.tasks.unmerged() for one in self._ledger.attempts.of_task(record.task.id)
        )
        return {attempt.order.task.file for attempt in attempts}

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
            self._measured[tree] = measure(self._slot, commit, self._halt)
        return self._measured[tree]
