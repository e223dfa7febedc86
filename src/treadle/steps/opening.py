"""What must hold before the first call of a run."""

from collections.abc import Callable

from treadle.errors import TreadleError
from treadle.git.detached import require_whole
from treadle.landing import baseline
from treadle.landing.branch import BASE, LoopBranch, find_base
from treadle.ledger.runs import Driver, Run
from treadle.model.loop import AgentSpec
from treadle.steps.context import Context
from treadle.steps.sync import reopen_contracts
from treadle.workspace.slot import Slot


def require_agents(context: Context) -> None:
    loop = context.loop
    if not loop.agent:
        fix = "add a line such as `agent: claude`, or drive the loop yourself with `treadle next`"
        raise TreadleError("the loop names no `agent`", fix, file=loop.file, line=1)
    for key, spec in (("agent", loop.agent), *(("fallback", spec) for spec in loop.fallback)):
        _require_agent(context, key, spec)


def open_run(context: Context, driver: Driver) -> Run:
    ledger = context.ledger
    with ledger.transaction():
        was_open = ledger.runs.open()
        run = ledger.runs.begin(driver)
        if not was_open or driver == "run":
            reopen_contracts(ledger)
            ledger.runs.request_stop(run.id, None)
    return ledger.runs[run.id]


def open_branch(context: Context, slot: Slot, halt: Callable[[], bool]) -> str:
    """Bring the loop's branch up to date, and return the ref that attempts start from."""
    loop, ledger = context.loop, context.ledger
    if not loop.edit:
        base = find_base(context.repo, loop, ledger)
        require_whole(context.repo, base.commit)
        ledger.facts.set(BASE, base.name)
        return base.commit
    branch = LoopBranch(context.queue, slot, halt)
    with context.queue.turn():
        branch.require_earned_level()
        branch.bring_in_base(lambda: any(ledger.tasks.ready()))
    return loop.ref


def require_green(context: Context, commit: str, slot: Callable[[], Slot], halt: Callable[[], bool]) -> None:
    """For work in the checkout, where each commit is measured once."""
    loop, ledger = context.loop, context.ledger
    known = baseline.known(ledger, commit)
    if set(loop.standing_checks) <= {run.command for run in known} and (loop.allow_red or all(r.passed for r in known)):
        return
    require_whole(context.repo, commit)
    runs = baseline.measure(slot(), commit, halt)
    baseline.require_green(loop, runs, "HEAD")
    baseline.remember(ledger, loop, commit, runs)


def _require_agent(context: Context, key: str, spec: AgentSpec) -> None:
    from treadle.agents import agent_for

    if trouble := agent_for(spec).problem(context.repo.root):
        raise context.loop.error(key, trouble.message, trouble.fix)
