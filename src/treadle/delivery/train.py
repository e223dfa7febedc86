"""Checking several changes at once, each on top of those ahead of it.

A change is checked on the very tree that the branch will have if all those ahead of it land. When one of them does not,
those behind it are stopped and coupled again without it. So every commit that lands is a tree that was checked.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from treadle.delivery import recheck
from treadle.errors import Halted
from treadle.model.attempt import CheckRun, Order, Snapshot, Verdict, Work
from treadle.project.context import Context
from treadle.sources.ticks import ticked
from treadle.workspace.slot import Slot


@dataclass(eq=False)
class _Car:
    ahead: "_Car | None"
    base: str
    combined: Snapshot | Verdict  # the change on that base, or the conflict
    tree: str  # what the branch will hold once it has landed
    commit: str
    runs: Sequence[CheckRun] = ()
    behind: list["_Car"] = field(default_factory=list)  # the cars that were built straight on this one
    derailed: bool = False
    checked: threading.Event = field(default_factory=threading.Event)
    gone: threading.Event = field(default_factory=threading.Event)

    def evidence_on_base(self) -> Sequence[CheckRun]:
        if self.ahead:
            self.ahead.checked.wait()
        if self.derailed:
            raise Halted
        return self.ahead.runs if self.ahead else ()


class Train:
    def __init__(self, context: Context) -> None:
        self._ledger, self._repo, self._source = context.ledger, context.repo, context.source
        self._target = context.loop.ref
        self._cars: list[_Car] = []
        self._coupling = threading.Lock()

    @contextmanager
    def at_the_front(
        self, order: Order, work: Work, slot: Slot, halt: Callable[[], bool], known: Verdict | None = None
    ) -> Iterator[Verdict]:
        """Gives the verdict on the tip, when nothing is ahead any more. Those behind wait until the block ends.

        A `known` verdict spares the checks if it is for the very base that the change is coupled to.
        """
        while True:
            car = self._couple(order, work)
            try:
                verdict = self._ride(car, order, work, slot, halt, known if known and known.base == car.base else None)
                if verdict:
                    tip = self._tip(order)
                    same = self._repo.objects.tree_of(tip) == self._repo.objects.tree_of(car.base)
                    yield replace(verdict, base=tip) if same else verdict
                    return
            finally:
                self._uncouple(car, order)

    def _couple(self, order: Order, work: Work) -> _Car:
        objects = self._repo.objects
        with self._coupling:
            ahead = self._cars[-1] if self._cars else None
            base = ahead.commit if ahead else self._tip(order)
            combined = recheck.combined(objects, base, order, work)
            tree = combined.tree if isinstance(combined, Snapshot) else objects.tree_of(base)
            if order.tick and isinstance(combined, Snapshot) and combined.changed:
                tree = ticked(objects, self._source, tree, order.task.file, [order.task.id])
            car = _Car(ahead, base, combined, tree, objects.scratch_commit(tree, base))
            self._cars.append(car)
            if ahead:
                ahead.behind.append(car)
            return car

    def _ride(
        self, car: _Car, order: Order, work: Work, slot: Slot, halt: Callable[[], bool], known: Verdict | None
    ) -> Verdict | None:
        """Check a car, and wait for those ahead. None where one of them has dropped out."""
        try:
            verdict = known or recheck.recheck(
                self._ledger,
                car.base,
                order,
                work,
                slot,
                lambda: halt() or car.derailed,
                before=car.evidence_on_base,
                change=car.combined,
            )
        except Halted:
            if halt():
                raise
            return None
        car.runs = [run for run in verdict.on_tree if run.command in order.loop.standing_checks]
        if (verdict.kind, verdict.tree) != ("pass", car.tree):
            with self._coupling:
                self._derail_behind(car)
                if verdict.kind == "pass" and not car.derailed:  # the checks rewrote files, and that is what lands
                    car.tree, car.commit = verdict.tree, self._repo.objects.scratch_commit(verdict.tree, car.base)
                else:
                    self._cars = [other for other in self._cars if other is not car]
        car.checked.set()
        if car.ahead and not car.derailed:
            car.ahead.gone.wait()
        return None if car.derailed else verdict

    def _uncouple(self, car: _Car, order: Order) -> None:
        landed = False
        try:
            landed = self._repo.objects.tree_of(self._tip(order)) == car.tree
        finally:
            with self._coupling:
                if not landed:
                    self._derail_behind(car)
                self._cars = [other for other in self._cars if other is not car]
            car.ahead = None  # or a long run would keep every car
            car.checked.set()
            car.gone.set()

    def _derail_behind(self, car: _Car) -> None:
        for behind in car.behind:
            behind.derailed = True
            self._derail_behind(behind)
        self._cars = [other for other in self._cars if not other.derailed]

    def _tip(self, order: Order) -> str:
        return self._repo.resolve(self._target) or order.base
