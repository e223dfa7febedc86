"""One look of the verifier at work that has passed the gates. There is no worker to send it back to."""

from collections.abc import Callable

from msgspec.structs import replace

from treadle.agents import agent_for
from treadle.agents.base import Watcher
from treadle.attempt import perform
from treadle.decide.verification import after_verification
from treadle.errors import TreadleError
from treadle.gates.verifiers_word import with_verifiers_word
from treadle.git.objects import Item
from treadle.model.attempt import Briefing, Order, Outcome, Verdict
from treadle.model.task import History
from treadle.model.verification import TriedObjection
from treadle.workspace.prepare import prepare
from treadle.workspace.slot import Slot


def verified(worked: Order, verdict: Verdict, slot: Slot, warn: Callable[[str], None]) -> Verdict:
    repo = slot.pool.repo
    start = repo.objects.scratch_commit(verdict.tree, worked.base)
    diff = repo.objects.diff(worked.base, start).decode(errors="replace")
    briefing = Briefing(diff=diff, evidence=verdict.on_tree, flags=verdict.flags, expectations=verdict.expectations)
    order = replace(worked, role="verifier", phase="verify", agent=worked.verifier, start=start, briefing=briefing)
    step = after_verification(History(work=worked.id), order, _call(order, slot, warn))
    if not (seen := step.history.verification):
        raise TreadleError(step.detail, "run it again, or without --verifier")
    verdict = with_verifiers_word(repo, replace(worked, verification=seen), verdict, approved=False)
    faults = [_kept(objection, slot) for objection in seen.objections]
    if faults or seen.complaint:
        detail = "\n".join(faults) or f"the verifier fails it, and gives no test: {seen.complaint}"
        return replace(verdict, kind="fail", reason="objection", detail=detail)
    return verdict


def _call(order: Order, slot: Slot, warn: Callable[[str], None]) -> Outcome:
    assert order.agent
    watcher = Watcher()
    if not (trouble := agent_for(order.agent).problem(slot.pool.repo.root)):
        try:
            prompt = prepare(order, slot, slot.pool, watcher.should_stop)
            work = perform.run_agent(order, prompt, slot, slot, watcher, warn)
        finally:
            slot.release()
        if not (trouble := work.call.trouble):
            return perform.judge(order, work, slot, watcher.should_stop)
    raise TreadleError(f"the verifier cannot be called: {trouble.message}", trouble.fix)


def _kept(objection: TriedObjection, slot: Slot) -> str:
    """Put an objection's test where it lasts, since the checkout stays as it is."""
    file = slot.pool.state / "objections" / objection.blob[:10] / objection.test
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(slot.pool.repo.objects.read(Item(objection.mode, objection.blob)))
    return f"the verifier objects: {objection.message}\nIts test, {objection.test}, is in {file}"
