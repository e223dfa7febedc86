"""Bringing the loop's branch up to the base, as the plan has it."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from treadle.delivery import baseline
from treadle.delivery.fitting import Fitting
from treadle.delivery.queue import Intent, Queue
from treadle.errors import TreadleError
from treadle.gates import remembered
from treadle.git.detached import require_whole
from treadle.ledger.facts import Fact
from treadle.project.base import Base, find_base, remember_base
from treadle.stack import TIP
from treadle.stack.aside import Leaving
from treadle.stack.following import take_in
from treadle.stack.plan import Hold, Plan, plan
from treadle.stack.reading import Reading
from treadle.text import gist
from treadle.workspace.slot import Slot

_PLACES_AT_ONCE = 10**7  # more than a branch has commits


class LoopBranch:
    def __init__(self, queue: Queue, slot: Slot, halt: Callable[[], bool]) -> None:
        self._queue, self._slot, self._halt = queue, slot, halt
        self._context = queue.context
        self._repo, self._loop, self._ledger = queue.context.repo, queue.context.loop, queue.ledger

    def update(self, wanted: Callable[[], bool] = lambda: True, *, checked: bool = True) -> None:
        """Bring the base in, set aside what cannot stay, and bring back what can return.

        The tip is `checked`, and a missing branch made, only if work is `wanted`.
        """
        base = find_base(self._context)
        require_whole(self._repo, base.commit)
        reading = take_in(self._context, base, with_returning=True)
        if not wanted() and (not reading.tip or self._repo.branch(self._loop.ref).worktree):
            return
        self._queue.branch(self._loop.ref)
        fitting, planner = Fitting(reading, self._slot, self._halt), partial(plan, trees=reading.replay, to_merge=False)
        stack = replace(reading.stack, misfits={})  # a failure of an earlier merge may have had a passing cause
        planned = planner(stack)
        if not self._is_checked_already(reading, planned):
            planned = fitting.settled(stack, planner)
        leavings = self._leavings(reading, planned)
        if any(self._ledger.tasks[one.task].state == "running" for one in leavings):
            return  # an agent is building on that work; the plan keeps it out of merges until the next update
        commit = reading.replay.commit(stack, planned, self._halt)
        if checked and (leavings or wanted()):
            runs = fitting.runs_on(commit)
            called = base.name if commit == base.commit else self._loop.branch
            baseline.require_green(self._repo, self._loop, runs, called)
            baseline.remember(self._ledger, self._loop, commit, runs)
        elif any(map(remembered.is_red, baseline.known(self._ledger, commit))):  # it would excuse failures
            runs = baseline.recalled(self._slot.pool, commit, even_red=True)
            baseline.remember(self._ledger, self._loop, commit, runs)
        self._move(base, reading, planned, commit, leavings)
        self._ledger.facts.set(Fact.MISFITS, None)

    def tidy(self, base: Base, reading: Reading) -> None:
        """After a merge, put what is left on top of the base, where that takes no check and sets nothing aside."""
        planned = plan(replace(reading.stack, misfits={}), reading.replay, to_merge=False)
        is_free = not (self._repo.branch(self._loop.ref).worktree or self._repo.is_being_rewritten(self._loop.ref))
        is_all_kept = not any(unit in planned.withheld for patch in reading.stack.patches for unit in patch.units)
        if reading.tip and is_free and is_all_kept and self._is_checked_already(reading, planned):
            self._move(base, reading, planned, reading.replay.commit(reading.stack, planned, self._halt), [])

    def _is_checked_already(self, reading: Reading, planned: Plan) -> bool:
        """Whether the plan's tree is that of the base or of the tip."""
        return planned.tree in map(self._repo.objects.tree_of, filter(None, (reading.stack.base, reading.tip)))

    def _leavings(self, reading: Reading, planned: Plan) -> list[Leaving]:
        """The tasks whose commits the plan leaves out. A person's commit goes with the work that it builds on."""
        units, first_place = reading.stack.units, self._ledger.journal.last_id() * _PLACES_AT_ONCE
        leavings: dict[str, Leaving] = {}
        for place, patch in enumerate(reading.stack.patches, first_place):
            for name in (name for name in patch.units if name in planned.withheld and units[name].kind != "commit"):
                task: str | None = name
                while task and units[task].kind != "task":
                    task = planned.withheld[task].rests_on
                if not task or patch.tied_to:
                    raise self._misfit_of_a_persons(reading, patch.commit, planned.withheld[name])
                leavings.setdefault(task, Leaving(task, planned.withheld[task], {})).commits[patch.commit] = place
        return list(leavings.values())

    def _misfit_of_a_persons(self, reading: Reading, commit: str, hold: Hold) -> TreadleError:
        base, branch = reading.stack.base_name, self._loop.branch
        fix = f"merge {base} into {branch} by hand" if hold.reason == "conflict" else f"rebase {branch} by hand"
        return TreadleError(
            f"your commit {commit[:10]} on {branch} does not fit {base}: {hold.detail}", f"{fix}, then run again"
        )

    def _move(self, base: Base, reading: Reading, planned: Plan, commit: str, leavings: list[Leaving]) -> None:
        loop, ledger, tip = self._loop, self._ledger, reading.tip
        remember_base(self._context, base)
        former = self._repo.resolve(loop.kept_ref(TIP))
        self._keep_former(commit, tip, former)
        for name, hold in planned.withheld.items():
            if (kind := reading.stack.units[name].kind) != "task":
                what = (
                    f"the earlier commit {name} is left out" if kind == "commit" else f"your commit {name} is taken out"
                )
                ledger.journal.add("warning", f"{what} of {loop.branch}: {gist(hold.detail)}")
        if leavings or (commit, commit) != (tip, former):
            intent = Intent(loop.ref, commit, leavings=leavings, copies=self._copies(reading, planned, commit))
            self._queue.move(self._queue.branch(loop.ref)._replace(commit=tip), intent)
        ledger.facts.set(Fact.BASE_COMMIT, base.commit)

    def _copies(self, reading: Reading, planned: Plan, commit: str) -> dict[str, str]:
        """The latest commit of each task, where the plan has made the commits again."""
        if planned.steps is None:
            return {}
        made = self._repo.git.text("rev-list", "--reverse", commit, f"^{reading.stack.base}", "--").split()
        pairs = zip(planned.patches, made, strict=True)
        return {task: copy for patch, copy in pairs for task in patch.units if task in reading.records}

    def _keep_former(self, commit: str, tip: str | None, former: str | None) -> None:
        """Commits that leave the branch stay on a ref."""
        repo, loop = self._repo, self._loop
        behind = {old for old in (tip, former) if old and not repo.contains(commit, old)}
        if behind:
            repo.set_refs({loop.kept_ref(f"former/{old[:12]}"): old for old in behind})
        if loop.repeat and former in behind and not tip:  # no task stands for the commits of earlier rounds
            kept = loop.kept_ref(f"former/{former[:12]}")
            self._ledger.journal.add("warning", f"{loop.branch} is gone and starts afresh; what it held is on {kept}")
