"""Merging landed work into the base, as the plan has it. It moves one ref, so it is done whole or not at all."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from treadle.delivery import baseline
from treadle.delivery.branch import LoopBranch
from treadle.delivery.fitting import Fitting, Planner
from treadle.delivery.queue import Intent, Queue
from treadle.errors import TreadleError
from treadle.git.detached import require_whole
from treadle.ledger.facts import Fact
from treadle.project.base import Base, find_base, remember_base
from treadle.stack.following import take_in
from treadle.stack.plan import Hold, Plan, Unit, plan
from treadle.stack.reading import Misfits, Reading
from treadle.text import excerpt, gist, listed
from treadle.workspace.slot import Slot


class Selection(NamedTuple):
    left_out: Mapping[str, Hold]
    needed: Collection[str] = ()  # what a person has asked for by name
    was_shown: bool = True  # so that a merge which cannot take all of it takes none


# Given the reading, and the plan that takes all it can.
Choice = Callable[[Reading, Plan], Selection]


class Merge(NamedTuple):
    base: str
    taken: list[Unit]
    not_taken: list[tuple[Unit, Hold]]


def merge_to_base(queue: Queue, slot: Slot, halt: Callable[[], bool], choice: Choice) -> Merge:
    context = queue.context
    base = find_base(context)
    require_whole(context.repo, base.commit)
    reading = take_in(context, base)
    whole = plan(reading.stack, reading.replay, to_merge=True)
    selection = choice(reading, whole)
    left_out = {**selection.left_out, **whole.withheld}
    planner = partial(plan, trees=reading.replay, to_merge=True, left_out=left_out)
    planned = planner(reading.stack) if set(left_out) != set(whole.withheld) else whole
    _require_taken(planned, selection.needed)
    if planned.patches:
        branch = queue.branch(base.ref)
        if branch.commit != base.commit:
            fix = "name a branch of yours in `base`, or check one out"
            raise TreadleError(f"`{base.name}` is not a local branch, so nothing can be merged into it", fix)
        if not _has_passed(queue, reading, planned):
            fitting = Fitting(reading, slot, halt)
            if not selection.was_shown:
                planned = fitting.settled(reading.stack, planner)
            elif misfit := fitting.misfit(reading.stack, planner):
                raise _refusal(queue, reading, planner, misfit)
    if planned.patches:
        commit = reading.replay.commit(reading.stack, planned, halt)
        queue.move(branch, Intent(base.ref, commit), ticks=planned.taken)
        queue.ledger.journal.add("merged", f"{base.name} is now at {commit[:10]}")
        failed = {name: hold for name, hold in whole.withheld.items() if hold.has_failed}
        queue.ledger.facts.set(Fact.MISFITS, Misfits(commit, {}, failed) if failed else None)
        remember_base(context, merged := Base(base.name, commit))
        LoopBranch(queue, slot, halt).tidy(merged, take_in(context, merged))
    units = reading.stack.units
    not_taken = [(unit, planned.withheld[name]) for name, unit in units.items() if name in planned.withheld]
    return Merge(base.name, [units[name] for name in planned.taken], not_taken)


def _require_taken(planned: Plan, needed: Collection[str]) -> None:
    """Refuse with the chain of reasons, down to the first."""
    for name in (name for name in needed if name in planned.withheld):
        chain = {name: planned.withheld[name]}
        while (cause := next(reversed(chain.values())).rests_on) and cause in planned.withheld and cause not in chain:
            chain[cause] = planned.withheld[cause]
        last, hold = next(reversed(chain.items()))
        fixes = {"left": f"name `{last}` too", "conflict": "the next `treadle run` has the agent resolve that"}
        reasons = "".join(f"\n  {one}: {gist(why.detail)}" for one, why in chain.items())
        raise TreadleError(
            f"nothing was merged.{reasons}", fixes.get(hold.reason, "`treadle summary` says what can be merged")
        )


def _has_passed(queue: Queue, reading: Reading, planned: Plan) -> bool:
    """Whether the plan's tree is the very one that the gates checked last."""
    tip, context = reading.tip, queue.context
    if not tip or planned.tree != context.repo.objects.tree_of(tip):
        return False
    runs = baseline.known(queue.ledger, tip)
    return bool(runs) and (context.loop.allow_red or all(run.passed for run in runs))


def _refusal(queue: Queue, reading: Reading, planner: Planner, misfit: dict[str, str]) -> TreadleError:
    """Remember the failure, so that the summary shows that work as withheld, and name it."""
    stack, misfits = reading.stack, {**reading.stack.misfits, **misfit}
    before, now = planner(stack).withheld, planner(replace(stack, misfits=misfits)).withheld
    failed_before = {name: unit.hold for name, unit in stack.units.items() if unit.hold and unit.hold.has_failed}
    queue.ledger.facts.set(Fact.MISFITS, Misfits(stack.base, misfits, failed_before))
    blamed = next((name for name, hold in now.items() if name not in before and hold.reason == "conflict"), None)
    problem = excerpt(next(iter(misfit.values())), 3000)
    if not blamed:
        return TreadleError(f"nothing was merged: {problem}", "see `treadle summary`, and merge again")
    left = [name for name, hold in before.items() if hold.reason == "left"]
    fix = (
        f"it may need work that you have left out: {listed(left)}"
        if left
        else "`treadle summary` says what can be merged now"
    )
    return TreadleError(f"nothing was merged: with `{blamed}` in {stack.base_name}, {problem}", fix)
