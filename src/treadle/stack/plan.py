"""The plan: whose work goes in, in what order, and whose is withheld and why.

Every list that a person reads and every move of a branch is made from it. It is pure: it reads a `Stack`, and asks
git only what a change makes of a tree.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from treadle.git.objects import Merged
from treadle.stack.patches import Patch
from treadle.text import listed

# `left` is what a person has left out of one merge. It is never shown as withheld.
HoldReason = Literal["sent_back", "rejected", "conflict", "after", "left"]
Kind = Literal["task", "revert", "commit", "own"]


class Hold(Struct, frozen=True):
    reason: HoldReason
    detail: str
    rests_on: str | None = None  # the work whose absence keeps this out
    only_from_merging: bool = False  # it may stay on the loop's branch
    has_failed: bool = False  # a check has, which only a run of it can show
    asks: Literal["after", "taken"] | None = None  # what a person is asked, once it has left the branch


class Unit(Struct, frozen=True):
    """What goes in whole or not at all: a task's commits, the revert of a merged task, or a commit of no task."""

    id: str
    title: str
    kind: Kind  # `commit` is Treadle's, such as an earlier round's, and `own` a person's
    hold: Hold | None = None  # what the ledger has against it
    after: tuple[str, ...] = ()  # it is nowhere without these
    merged_with: tuple[str, ...] = ()  # and it reaches the base only together with these


class Stack(Struct, frozen=True):
    base_name: str
    base: str
    tip: str | None
    patches: Sequence[Patch]  # oldest first
    units: Mapping[str, Unit]  # also those that are off the branch, and that others may need
    whole: str | None  # the tree of the branch merged with the base, if that is clean and has nothing but the patches
    misfits: Mapping[str, str] = {}  # trees on which the checks have failed, and how


class Step(NamedTuple):
    patch: Patch
    tree: str  # with the patch made


class Plan(Struct, frozen=True):
    patches: Sequence[Patch]
    tree: str
    withheld: Mapping[str, Hold]
    steps: Sequence[Step] | None = None  # None: the branch goes in as it is

    @property
    def taken(self) -> list[str]:
        return list(dict.fromkeys(unit for patch in self.patches for unit in patch.units))


class Trees(Protocol):
    def start(self) -> str:
        """The tree of the base."""

    def apply(self, patch: Patch, tree: str) -> Merged: ...

    def clashes_with_base(self, patch: Patch, paths: Sequence[str]) -> bool:
        """Whether the base's own changes are enough to explain a conflict in these files."""


def plan(stack: Stack, trees: Trees, *, to_merge: bool, left_out: Mapping[str, Hold] = {}) -> Plan:
    """Plan a merge into the base, or else what the loop's branch is to hold on top of the base."""
    holds = _Holds(stack, to_merge)
    for unit in stack.units.values():
        if unit.hold and (to_merge or not unit.hold.only_from_merging):
            holds.withheld[unit.id] = unit.hold
    for name in list(holds.withheld):
        holds.spread_from(name)
    left_out = {name: hold for name, hold in left_out.items() if name not in holds.withheld}
    holds.withheld |= left_out
    for name in left_out:
        holds.spread_from(name)
    if stack.whole and not stack.misfits and all(map(holds.admit, stack.patches)):
        return Plan(stack.patches, stack.whole, holds.withheld)
    steps = _replay(stack, trees, holds)
    return Plan([step.patch for step in steps], steps[-1].tree if steps else trees.start(), holds.withheld, steps)


class _Holds:
    """Who is withheld. Whatever needs withheld work is withheld with it."""

    def __init__(self, stack: Stack, to_merge: bool) -> None:
        self.withheld: dict[str, Hold] = {}
        self._needed_by: dict[str, list[str]] = defaultdict(list)
        for unit in stack.units.values():
            for needed in (*unit.after, *(unit.merged_with if to_merge else ())):
                self._needed_by[needed].append(unit.id)

    def admit(self, patch: Patch) -> bool:
        return not any(unit in self.withheld for unit in patch.units)

    def comes_after(self, later: str, earlier: str) -> bool:
        reached = {earlier}
        waiting = [earlier]
        while waiting:
            new = set(self._needed_by[waiting.pop()]) - reached
            reached |= new
            waiting += new
        return later in reached

    def add(self, name: str, hold: Hold) -> list[str]:
        """Withhold this work. Returns it with all that is newly withheld on its account."""
        self.withheld[name] = hold
        return self.spread_from(name)

    def spread_from(self, name: str) -> list[str]:
        reached = [name]
        for needed in reached:
            for later in self._needed_by[needed]:
                if later not in self.withheld:
                    self.withheld[later] = Hold("after", f"it cannot go in without `{needed}`", needed)
                    reached.append(later)
        return reached


def _replay(stack: Stack, trees: Trees, holds: _Holds) -> list[Step]:
    """Make each patch in turn on the base. Where one does not fit, its whole work is taken out again."""
    first_of: dict[str, int] = {}
    for place, patch in enumerate(stack.patches):
        for name in patch.units:
            first_of.setdefault(name, place)
    steps: dict[int, Step] = {}  # by the place of the patch
    absent_from: dict[str, str] = {}  # files that withheld work changes, and whose it is
    place, tree = 0, trees.start()
    while place < len(stack.patches):
        patch = stack.patches[place]
        if not holds.admit(patch):
            absent_from |= dict.fromkeys(patch.paths, patch.units[0])
            place += 1
            continue
        made = trees.apply(patch, tree)
        if hold := _objection(stack, trees, patch, made, absent_from):
            if hold.rests_on and holds.comes_after(hold.rests_on, patch.units[0]):  # each would wait for the other
                hold = Hold("conflict", hold.detail)
            place = min(first_of.get(name, place) for name in holds.add(patch.units[0], hold))
            while steps and next(reversed(steps)) >= place:
                steps.popitem()
            tree = next(reversed(steps.values())).tree if steps else trees.start()
            continue
        if made.tree != tree or stack.units[patch.units[0]].kind != "own":  # as when they took out withheld work
            steps[place] = Step(patch, made.tree)
        place, tree = place + 1, made.tree
    return list(steps.values())


def _objection(stack: Stack, trees: Trees, patch: Patch, made: Merged, absent_from: Mapping[str, str]) -> Hold | None:
    if not made.conflicts:
        problem = stack.misfits.get(made.tree)
        return (
            Hold("conflict", f"together with {stack.base_name} as it is now, {problem}", has_failed=True)
            if problem
            else None
        )
    files = listed(made.conflicts)
    if trees.clashes_with_base(patch, made.conflicts):
        return Hold("conflict", f"{stack.base_name} has changed the same lines of {files}")
    if needed := next(filter(None, map(absent_from.get, made.conflicts)), None):
        return Hold("after", f"it builds on the lines that `{needed}` changed in {files}", needed)
    return Hold("conflict", f"other work has changed the same lines of {files}")
