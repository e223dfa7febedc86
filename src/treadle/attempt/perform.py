"""One attempt, once its place is prepared: the call, the snapshot and the gates."""

from collections.abc import Callable

from msgspec.structs import replace

from treadle.agents import agent_for
from treadle.agents.base import Request, Watcher
from treadle.agents.result import NOT_VALID, find_result
from treadle.attempt import objections, validate
from treadle.attempt.conflicts import without_bypassed_conflicts
from treadle.attempt.splitting import judge_split
from treadle.attempt.trying import try_objections
from treadle.attempt.trying_own_work import offer_proof
from treadle.errors import TreadleError
from treadle.gates import unfit
from treadle.gates.verify import verify
from treadle.git.objects import Objects
from treadle.model.attempt import Call, Order, Outcome, Result, Snapshot, Trouble, Verdict, Work
from treadle.workspace import Place
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.slot import Slot
from treadle.workspace.uncommitted import Uncommitted

_KEPT_TEXT = 4000


def run_agent(
    order: Order, prompt: str, place: Place, slot: Slot, watcher: Watcher, warn: Callable[[str], None]
) -> Work:
    """Call the agent and gather what it left. With no sandbox, `warn` hears of a change to the checkout."""
    pool = slot.pool
    confined = pool.sandbox.kind and not (order.agent and order.agent.herdr)
    saved = pool.attempt_folder(order.id) / "uncommitted"
    uncommitted = None if confined or (order.in_checkout and order.edits) else Uncommitted(pool.repo, pool.copy, saved)
    watcher.doing(f"the {order.role} is at work")
    try:
        with slot.busy(watcher.should_stop):
            ended = _call(order, prompt, place, slot, watcher)
    finally:
        if uncommitted and (changed := uncommitted.give_back()):
            warn(changed)
    watcher.spent(ended.usage)
    return _blamed_on_the_sandbox(collect(order, _diagnosed(ended, slot), place, pool), slot)


def _call(order: Order, prompt: str, place: Place, slot: Slot, watcher: Watcher) -> Call:
    assert order.agent
    variables = {
        "TREADLE_TASK": order.task.id,
        "TREADLE_ROLE": order.role,
        "TREADLE_ATTEMPT": str(order.number),
        "TREADLE_RESULT": str(place.result_file),
        "TREADLE_JUNIT": str(place.result_file.with_name("junit.xml")),  # so that it can run the checks as written
    }
    environment = dict(slot.pool.environment) if order.agent.herdr else place.environment()
    variables |= offer_proof(order, slot.given, place.result_file.parent, environment.get("PATH", ""))
    request = Request(
        prompt=prompt,
        folder=place.folder,
        result_file=place.result_file,
        env=environment | slot.identity | variables,
        read_only=not order.writes,
        web=order.loop.web,
        budget_usd=order.budget_usd,
        limits=order.loop.limits,
        sandbox=place.sandbox_arguments(order.agent, read_only=not order.writes),
        supervisor=slot.supervisor,
        logs=slot.pool.attempt_folder(order.id),
        mask=slot.pool.mask,
        watcher=watcher,
        writable=slot.pool.reach.writable,
    )
    return agent_for(order.agent).call(request)


def _diagnosed(ended: Call, slot: Slot) -> Call:
    if ended.trouble or not (ended.exit_code or ended.error):
        return ended
    try:
        hint = slot.diagnose(f"{ended.error}\n{ended.stderr}")
    except TreadleError as full:
        return replace(ended, trouble=Trouble("setup", full.message, full.fix))
    return replace(
        ended, stderr=f"{ended.stderr}\n{hint}".strip(), error=ended.error and f"{ended.error} {hint}".strip()
    )


def _blamed_on_the_sandbox(work: Work, slot: Slot) -> Work:
    """Stop the run where an agent could do nothing, and names a hidden path. Every other task would end the same."""
    ended, pool = work.call, slot.pool
    did_nothing = ended.exit_code and ended.ending == "exit" and not work.result
    if not (pool.sandbox.kind and did_nothing) or ended.trouble or (work.snapshot and work.snapshot.changed):
        return work
    if not (met := pool.reach.hidden_paths_in(ended.stderr, slot.folder.parent)):
        return work
    path = pool.reach.home.shown(met[0])
    fix = f"if it needs that, add `expose: [{path}]` to the loop, or `writable` if it keeps its state there"
    trouble = Trouble("setup", f"the agent exited {ended.exit_code} at {path}, which the sandbox hides", fix)
    return replace(work, call=replace(ended, trouble=trouble))


def collect(order: Order, ended: Call, place: Place, pool: WorkspacePool) -> Work:
    """Gather what the agent left: its result, and its files on a ref."""
    pool.secrets.read_all()  # the person may have changed a key during the call
    mask = pool.mask.text
    result, result_error = find_result(place.result_file, ended.text, pool.mask)
    result = result and validate.with_places(result, order, place.folder)
    result = result and objections.with_paths_in_repository(result, place.folder)
    snapshot = _files_left(order, result, place, pool.repo.objects)
    if snapshot and snapshot.changed and not order.in_checkout:
        snapshot = unfit.scrubbed(pool, order, snapshot)
    if snapshot and snapshot.changed and order.target:  # `prove` has none, and leaves no ref
        pool.repo.set_refs({order.kept_ref: snapshot.commit})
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


def _files_left(order: Order, result: Result | None, place: Place, objects: Objects) -> Snapshot | None:
    if order.role == "verifier":
        return objections.take_tests(objects, order, result, place.folder)
    if not order.records_files:
        return None
    snapshot = place.snapshot(order)
    if order.briefing.conflicts:
        snapshot = without_bypassed_conflicts(objects, order, snapshot)
    return objections.with_standing_tests(objects, order, snapshot) if order.edits else snapshot


def judge(
    order: Order, work: Work, slot: Slot, halt: Callable[[], bool], gates: Callable[[], Verdict] | None = None
) -> Outcome:
    """Run the gates, where the call left something to judge. `gates` runs them somewhere else than on the base."""
    ended, result, objects = work.call, work.result, slot.pool.repo.objects
    if ended.trouble or ended.ending != "exit" or ended.error:
        return Outcome(work)
    if order.role in ("planner", "reviewer") and (void := validate.tampering(objects, order, work.snapshot)):
        return Outcome(work, Verdict("fail", "invalid_result", void))
    if result and result.status == "needs_human":
        return Outcome(work)
    if order.edits:
        gave_nothing = ended.exit_code != 0 and not result and not (work.snapshot and work.snapshot.changed)
        problem = validate.malformed(work) or validate.schema_problem(order, result)
    else:
        gave_nothing = bool(work.result_error)
        problem = validate.problem_with(objects, order, result) if result and not gave_nothing else ""
    if gave_nothing:
        return Outcome(work)
    if problem:
        return Outcome(work, Verdict("fail", "invalid_result", NOT_VALID + problem))
    if order.role == "verifier":
        return Outcome(work, try_objections(order, work, slot, halt))
    if order.role != "worker":
        return Outcome(work, Verdict("pass"))
    if order.edits and result and result.split:
        return Outcome(work, judge_split(order, result.split, slot, halt))
    if gates:
        return Outcome(work, gates())
    return Outcome(work, verify(order, work.snapshot if order.edits else None, result, slot, halt))
