"""Reading the ledger and git into a `Stack`. Nothing is written."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from treadle.ledger.facts import Fact
from treadle.model.task import TaskRecord
from treadle.project.base import Base
from treadle.project.context import Context
from treadle.sources.sweeps import Sweep
from treadle.stack import TIP, messages
from treadle.stack.holds import hold_off_the_branch, hold_on
from treadle.stack.links import linked
from treadle.stack.patches import Patch, patches_at, patches_between, reverted_by_hand, without_undone
from treadle.stack.plan import Hold, Stack, Unit
from treadle.stack.replay import Replay
from treadle.stack.signs import Fate, fates_in


class Misfits(Struct, frozen=True):
    """The trees whose checks failed in a merge into this commit of the base, and how."""

    base: str
    trees: dict[str, str]
    units: dict[str, Hold] = {}  # the work that was to blame before Treadle merged the rest, which made this base


class Reading:
    """The `stack`, and what the ledger has yet to hear of its tasks."""

    def __init__(self, context: Context, base: Base, *, returning: Sequence[TaskRecord] = ()) -> None:
        """Read the branch against this base.

        `returning` are tasks whose work is to come back, on top of the branch's.
        """
        self._context, self._repo, self._ledger, self._base = context, context.repo, context.ledger, base
        self.unmerged = self._ledger.tasks.unmerged()  # before the tip, which is never behind the ledger
        self.tip = self._repo.resolve(context.loop.ref)
        self.records: dict[str, TaskRecord] = {}  # the tasks among the units
        self.merged: dict[str, Fate] = {}  # tasks whose commit the base has taken in
        self.lost: dict[str, str] = {}  # tasks with a commit that is nowhere any more, and how it went
        self._alike: set[str] = set()
        self._squashed_into: dict[str, list[TaskRecord]] = defaultdict(list)  # by a commit of the branch
        self._returning = {record.task.id for record in returning}
        self.replay = Replay(context, base.commit, self.records)

        on_branch = patches_between(context, base.commit, self.tip) if self.tip else []
        withdrawn = self._withdrawn()
        kept = self._not_in_the_base([patch for patch in on_branch if patch.commit not in withdrawn])
        self._look_for_missing(on_branch)
        asides = [record.history.aside for record in returning if record.history.aside]
        places = {commit: place for one in asides for commit, place in zip(one.commits, one.places, strict=True)}
        coming = patches_at(context, sorted(places, key=places.__getitem__))
        patches, units = self._units([*without_undone(kept), *coming])
        is_plain = self.tip and len(kept) == len(on_branch) and not (withdrawn or coming)
        whole = self.replay.whole(self.tip, patches) if self.tip and is_plain else None
        misfits = self._ledger.facts.get(Fact.MISFITS, Misfits)
        known = misfits if misfits and misfits.base == base.commit else Misfits(base.commit, {})
        for name in (name for name in known.units if name in units and not units[name].hold):
            units[name] = replace(units[name], hold=replace(known.units[name], only_from_merging=True))
        self.stack = Stack(base.name, base.commit, self.tip, patches, units, whole, known.trees)

    def _withdrawn(self) -> set[str]:
        """A person's commits that were in the base when it was last brought in, and have been amended or dropped."""
        was = self._ledger.facts.get(Fact.BASE_COMMIT, str)
        if not self.tip or not was or was == self._base.commit or not self._repo.resolve(was):
            return set()
        gone = [c.commit for c in self._repo.log(was, f"^{self._base.commit}") if not c.trailers(messages.LOOP)]
        return set(gone) - self._repo.not_behind(gone, self.tip)

    def _not_in_the_base(self, patches: Sequence[Patch]) -> list[Patch]:
        fates = fates_in(self._context, self._base.commit, patches)
        for patch in without_undone(patches):
            if fate := fates.get(patch.commit):
                self._note(patch, fate)
        return [patch for patch in patches if not (patch.commit in fates and fates[patch.commit].is_there)]

    def _note(self, patch: Patch, fate: Fate) -> None:
        for task in (record.task.id for record in self._tasks_of(patch)):
            if fate.is_there:
                self.merged[task] = fate
            elif fate.kind == "alike":
                self._alike.add(task)
            else:
                self.lost[task] = f"its commit {patch.commit[:10]} was left out of your squash"

    def _look_for_missing(self, on_branch: Sequence[Patch]) -> None:
        """Find the commits that a person has taken off the branch, by deleting, resetting or rewriting it."""
        context, base = self._context, self._base.commit
        present = {name for patch in on_branch for name in (patch.commit, *patch.attempts)}
        former = self._repo.resolve(context.loop.kept_ref(TIP))
        was_there = without_undone(patches_between(context, base, former)) if former and former != self.tip else []
        known = present | {patch.commit for patch in was_there}
        others = [
            r.commit for r in self.unmerged if r.commit and r.commit not in known and self._repo.resolve(r.commit)
        ]
        strays = patches_at(context, self._repo.not_behind(others, base))
        for patches in (was_there, *([stray] for stray in strays)):
            missing = [p for p in patches if p.attempts and present.isdisjoint((p.commit, *p.attempts))]
            in_base = fates_in(context, base, patches) if missing else {}
            on_tip = fates_in(context, self.tip, patches) if missing and self.tip else {}
            for patch in missing:
                self._find(patch, in_base.get(patch.commit), on_tip.get(patch.commit), present)

    def _find(self, patch: Patch, in_base: Fate | None, on_tip: Fate | None, present: set[str]) -> None:
        if in_base and in_base.is_there:
            self._note(patch, in_base)
        elif on_tip and on_tip.is_there and on_tip.commit in present:
            self._squashed_into[on_tip.commit] += self._tasks_of(patch)
        else:
            how = f"is no longer on {self._context.loop.branch}, and its work is not in the base"
            self.lost |= {record.task.id: f"its commit {patch.commit[:10]} {how}" for record in self._tasks_of(patch)}

    def _tasks_of(self, patch: Patch) -> list[TaskRecord]:
        """Find a commit's tasks by their attempts, since an id may have changed, or have gone to other work."""
        tasks, attempts = self._ledger.tasks, self._ledger.attempts
        if landed := list(dict.fromkeys(filter(None, map(attempts.landed_for, patch.attempts)))):
            return list(filter(None, map(tasks.get, landed)))
        is_ours = self._context.loop.name in patch.logged.trailers(messages.LOOP)
        named = filter(None, map(tasks.get, dict.fromkeys(patch.logged.trailers(messages.TASK) if is_ours else ())))
        return [r for r in named if r.commit == patch.commit or messages.is_about(r.task, patch.logged.message)]

    def _units(self, patches: Sequence[Patch]) -> tuple[list[Patch], dict[str, Unit]]:
        """The patches with their owners, and those owners."""
        # A commit that a person has reverted on the branch goes with that revert, and the two come to nothing.
        reverting = reverted_by_hand(patches)
        for record in (record for record in self.unmerged if record.commit in reverting):
            self.lost[record.task.id] = f"its commit {(record.commit or '')[:10]} has been reverted"
        owners = self._owners([patch for patch in patches if patch.commit not in reverting])
        self.records |= {record.task.id: record for records in owners.values() for record in records}
        absent = {unit.id: unit for unit in self._off_the_branch() if unit.id not in self.records}
        units: dict[str, Unit] = {}
        owned = []
        for patch in patches:
            found = [self._task_unit(record, patch) for record in owners.get(patch.commit, ())]
            found = found or [self._unit_of_no_task(reverting.get(patch.commit, patch), absent)]
            units |= {unit.id: unit for unit in found}
            owned.append(replace(patch, units=tuple(unit.id for unit in found)))
        earlier_rounds = {
            patch.commit: self._tasks_of(patch) for patch in owned if units[patch.units[0]].kind == "commit"
        }
        return owned, linked(self._ledger, units | absent, owned, self.records, earlier_rounds)

    def _owners(self, patches: Sequence[Patch]) -> dict[str, list[TaskRecord]]:
        """The tasks of each commit. Where tasks come round again, an earlier round's commit is no longer its task's."""
        placed = {record.commit: [record] for record in self.unmerged}
        comes_round = self._context.loop.repeat or isinstance(self._context.source, Sweep)
        owners: dict[str, list[TaskRecord]] = {}
        closed: set[str] = set()
        for patch in reversed(patches):
            found = [*self._tasks_of(patch), *self._squashed_into[patch.commit], *placed.get(patch.commit, ())]
            records = list({record.task.id: record for record in found}.values())
            if comes_round:
                records = [r for r in records if r.task.id not in closed and _stands_for_a_commit(r)]
                attempt = self._ledger.attempts.get(next(iter(patch.attempts), None))
                closed.update(r.task.id for r in records if not (attempt and attempt.order.redo))
            owners[patch.commit] = records
        return owners

    def _task_unit(self, record: TaskRecord, latest: Patch) -> Unit:
        task = record.task
        is_landing = record.state == "running" and not any(map(self._ledger.attempts.landed_for, latest.attempts))
        if is_landing or task.id in self._returning:
            return Unit(task.id, task.title, "task")
        hold = hold_on(self._ledger, record)
        if task.id in self.lost and record.state == "done":
            hold = Hold("rejected", self.lost[task.id])
        elif task.id in self._alike and not hold:
            hold = Hold("conflict", f"most of its lines are in {self._base.name}, but not its commit", asks="taken")
        return Unit(task.id, task.title, "task", hold)

    def _unit_of_no_task(self, patch: Patch, absent: Collection[str]) -> Unit:
        """Make a unit that is named by its commit. A revert has its task's id, unless that task has other work."""
        if not patch.undoes:
            return Unit(patch.commit[:10], patch.logged.subject, "own" if patch.is_a_persons else "commit")
        is_taken = patch.undoes in self.records or patch.undoes in absent
        return Unit(patch.commit[:10] if is_taken else patch.undoes, patch.logged.subject, "revert")

    def _off_the_branch(self) -> Iterator[Unit]:
        tasks = self._ledger.tasks
        for record in (*tasks.set_aside(), *tasks.with_reason("discarded")):
            if hold := hold_off_the_branch(record):
                yield Unit(record.task.id, record.task.title, "task", hold)
        for record in (record for record in self.unmerged if record.task.id in self.lost):
            yield Unit(record.task.id, record.task.title, "task", Hold("rejected", self.lost[record.task.id]))


def _stands_for_a_commit(record: TaskRecord) -> bool:
    return bool(record.commit or record.history.redo or record.history.aside)
