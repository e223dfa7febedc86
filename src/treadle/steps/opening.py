"""What must hold before the first call of a run."""

from treadle.errors import TreadleError
from treadle.ledger.runs import Driver, Run
from treadle.model.loop import AgentSpec
from treadle.steps import rounds
from treadle.steps.context import Context
from treadle.steps.sync import reopen_contracts


def require_agents(context: Context, *, here: bool = True) -> None:
    """Where attempts go to other machines, this one need not have the agents, unless they are to work `here`."""
    loop = context.loop
    if not loop.agent:
        fix = "add a line such as `agent: claude`, or drive the loop yourself with `treadle next`"
        raise TreadleError("the loop names no `agent`", fix, file=loop.file, line=1)
    roles = {"agent": loop.agent, "planner": loop.planner, "reviewer": loop.reviewer}
    for key, spec in (*roles.items(), *(("fallback", spec) for spec in loop.fallback)):
        if spec and (here or not loop.executor):
            _require_agent(context, key, spec)


def open_run(context: Context, driver: Driver) -> Run:
    ledger = context.ledger
    with ledger.transaction():
        was_open = ledger.runs.open()
        run = ledger.runs.begin(driver)
        if not was_open or driver == "run":
            reopen_contracts(ledger)
            ledger.runs.request_stop(run.id, None)
    if not was_open or was_open.id != run.id:
        rounds.open_round(context)
    return ledger.runs[run.id]


def _require_agent(context: Context, key: str, spec: AgentSpec) -> None:
    from treadle.agents import agent_for

    if trouble := agent_for(spec).problem(context.repo.root):
        raise context.loop.error(key, trouble.message, trouble.fix)
