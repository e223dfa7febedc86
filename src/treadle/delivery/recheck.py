"""Gating a change on another tip than the one that it was made on. This takes no lock."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from treadle.delivery import baseline
from treadle.gates.verify import verify
from treadle.git.objects import Objects
from treadle.ledger import Ledger
from treadle.model.attempt import CheckRun, Order, Snapshot, Verdict, Work
from treadle.text import listed
from treadle.workspace.slot import Slot


def combined(objects: Objects, tip: str, order: Order, work: Work) -> Snapshot | Verdict:
    """The change made to `tip` instead of to its base, or the conflict that prevents that."""
    assert work.snapshot
    if tip == order.base:
        return work.snapshot
    merged = objects.apply(order.base, work.snapshot.commit, tip)
    if merged.conflicts:
        return Verdict("fail", "conflict", f"other work changed the same lines of {listed(merged.conflicts)}", base=tip)
    return replace(work.snapshot, tree=merged.tree, changed=merged.tree != objects.tree_of(tip))


def recheck(
    ledger: Ledger,
    tip: str,
    order: Order,
    work: Work,
    slot: Slot,
    halt: Callable[[], bool],
    *,
    approved: bool = False,
    before: Callable[[], Sequence[CheckRun]] = tuple,
    change: Snapshot | Verdict | None = None,
) -> Verdict:
    """Gate the work on this tip. `change` is what `combined` gave, if the caller has asked already."""
    if not change:  # else the tip is the train's, whose work has yet to land and so has no anchors
        order = replace(order, anchors=baseline.anchors(ledger, slot.pool, tip))
    change = change or combined(slot.pool.repo.objects, tip, order, work)
    if isinstance(change, Verdict):
        return change
    on_tip = replace(order, base=tip, start=tip, before=baseline.known(ledger, tip))
    verdict = verify(on_tip, change, work.result, slot, halt, approved=approved, before=before)
    if verdict.reason == "check_failed" and tip != order.base:
        return replace(verdict, detail=f"together with the work that has landed since, {verdict.detail}")
    return verdict
