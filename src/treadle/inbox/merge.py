"""`merge`: which of the landed work a person means."""

from collections.abc import Callable, Sequence

from treadle.delivery.merging import Merge, Selection, merge_to_base
from treadle.delivery.queue import landing_lock
from treadle.errors import TreadleError, nearest
from treadle.process.tool import never
from treadle.project.base import find_base
from treadle.project.context import Context
from treadle.stack.following import looking
from treadle.stack.plan import Hold, Plan, Stack, plan
from treadle.stack.reading import Reading
from treadle.text import listed
from treadle.workspace.slot import Slot


def merge(
    context: Context,
    *,
    only: Sequence[str] = (),
    except_for: Sequence[str] = (),
    confirm: Callable[[Plan], None] = lambda plan: None,
) -> Merge:
    """Take all that the summary lists as landed, or some of it. `confirm` may refuse a plan that was not shown."""
    loop = context.loop
    if loop.deliver == "pr" or not loop.edit:
        raise TreadleError(f"`{loop.name}` has no branch of its own to merge")

    def choice(reading: Reading, whole: Plan) -> Selection:
        selection = _selection(context, reading.stack, only, except_for)
        confirm(_plan_for(reading, whole, selection))
        return selection

    with landing_lock(context) as queue, Slot.take(context.pool) as slot:
        return merge_to_base(queue, slot, never, choice)


def foreseen(context: Context, except_for: Sequence[str]) -> Plan:
    """What `merge` would do without this work. Nothing changes, and a name that has no work is passed over."""
    with looking(context, find_base(context)) as (seen, reading):
        selection = _selection(seen, reading.stack, (), [name for name in except_for if name in reading.stack.units])
        return _plan_for(reading, plan(reading.stack, reading.replay, to_merge=True), selection)


def _selection(context: Context, stack: Stack, only: Sequence[str], except_for: Sequence[str]) -> Selection:
    needed = _meant(context, stack, only)
    wanted = set(needed) if only else set(stack.units) - set(_meant(context, stack, except_for))
    return Selection({name: Hold("left", "you have left it out") for name in stack.units if name not in wanted}, needed)


def _plan_for(reading: Reading, whole: Plan, selection: Selection) -> Plan:
    if not selection.left_out:
        return whole
    return plan(reading.stack, reading.replay, to_merge=True, left_out={**selection.left_out, **whole.withheld})


def _meant(context: Context, stack: Stack, references: Sequence[str]) -> list[str]:
    """The named work, with the parts of each task and the task of each part."""
    tasks, names = context.ledger.tasks, []
    for reference in references:
        name = _named(context, stack, reference)
        record = tasks.get(name)
        root = (tasks.wholes_of(record.task) or [record])[0].task.id if record else name
        family = (name, root, *(part.task.id for part in tasks.parts_of(root)))
        if not (landed := [one for one in family if one in stack.units]):
            raise TreadleError(f"`{name}` has no work that waits to be merged", "`treadle summary` lists what has")
        names += landed
    return names


def _named(context: Context, stack: Stack, reference: str) -> str:
    """Find a unit by its id, whole or cut short and perhaps after LOOP/, or by its commit."""
    for name in (reference, reference.removeprefix(f"{context.loop.name}/")):
        if name in stack.units or context.ledger.tasks.get(name):
            return name
    begun = [one for one in stack.units if name and one.startswith(name)]
    begun = begun or [patch.units[0] for patch in stack.patches if len(name) >= 7 and patch.commit.startswith(name)]
    if len(begun) > 1:
        raise TreadleError(f"more than one task begins with `{reference}`", f"write one of {listed(begun)}")
    if not begun:
        fix = f"{nearest(reference, list(stack.units))}`treadle summary` lists what there is"
        raise TreadleError(f"there is no landed work `{reference}`", fix)
    return begun[0]
