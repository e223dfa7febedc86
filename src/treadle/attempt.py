"""One attempt, once its place is prepared: the call, the snapshot and the gates. Nothing here touches the ledger."""

from collections.abc import Callable

from msgspec.structs import replace

from treadle import results
from treadle.agents import agent_for
from treadle.agents.base import Request, Watcher
from treadle.agents.result import find_result
from treadle.gates.verify import verify
from treadle.model.attempt import Call, Order, Outcome, Verdict, Work
from treadle.workspace import Place
from treadle.workspace.pool import Site
from treadle.workspace.slot import Slot

_KEPT_TEXT = 4000


def call(order: Order, prompt: str, place: Place, slot: Slot, watcher: Watcher) -> Call:
    assert order.agent
    variables = {
        "TREADLE_TASK": order.task.id,
        "TREADLE_ROLE": order.role,
        "TREADLE_ATTEMPT": str(order.number),
        "TREADLE_RESULT": str(place.result_file),
    }
    request = Request(
        prompt=prompt,
        folder=place.folder,
        result_file=place.result_file,
        env=place.environment() | variables,
        read_only=not order.edits,
        budget_usd=order.budget_usd,
        limits=order.loop.limits,
        sandbox=place.sandbox_arguments(read_only=not order.edits),
        supervisor=slot.supervisor,
        logs=slot.site.attempt_folder(order.id),
        mask=slot.site.mask,
        watcher=watcher,
    )
    return agent_for(order.agent).call(request)


def collect(order: Order, ended: Call, place: Place, site: Site) -> Work:
    """What the agent left: its result, and its files on a ref."""
    mask = site.mask.text
    result, result_error = find_result(place.result_file, ended.text, site.mask)
    result = result and results.with_relative_paths(result, place.folder)
    snapshot = place.snapshot(order) if order.records_files else None
    if snapshot and snapshot.changed:
        site.repo.set_refs({order.kept_ref: snapshot.commit})
    # A client's own account of its spending outranks the model's.
    measured = ended.usage.cost_usd is not None or ended.usage.tokens is not None
    brief = replace(
        ended,
        text=mask(ended.text[-2 * _KEPT_TEXT :])[-_KEPT_TEXT:],
        error=mask(ended.error),
        stderr=mask(ended.stderr),
        denials=tuple(map(mask, ended.denials)),
        trouble=ended.trouble and replace(ended.trouble, message=mask(ended.trouble.message)),
        usage=result.usage if result and result.usage and not measured else ended.usage,
    )
    return Work(brief, snapshot, result, result_error)


def judge(
    order: Order, work: Work, slot: Slot, halt: Callable[[], bool], gates: Callable[[], Verdict] | None = None
) -> Outcome:
    """Run the gates, where the call left something to judge. `gates` runs them somewhere else than on the base."""
    ended, result, objects = work.call, work.result, slot.site.repo.objects
    if ended.trouble or ended.ending != "exit" or ended.error:
        return Outcome(work)
    if order.role != "worker" and (void := results.tampering(objects, order, work.snapshot)):
        return Outcome(work, Verdict("fail", "invalid_result", void))
    if result and result.status == "needs_human":
        return Outcome(work)
    if order.edits:
        gave_nothing = ended.exit_code != 0 and not result and not (work.snapshot and work.snapshot.changed)
        problem = results.schema_problem(order, result)
    else:
        gave_nothing = bool(work.result_error)
        problem = results.problem_with(objects, order, result) if result and not gave_nothing else ""
    if gave_nothing:
        return Outcome(work)
    if problem:
        return Outcome(work, Verdict("fail", "invalid_result", f"the result is not valid: {problem}"))
    if order.role != "worker":
        return Outcome(work, Verdict("pass"))
    if gates:
        return Outcome(work, gates())
    return Outcome(work, verify(order, work.snapshot if order.edits else None, result, slot, halt))
