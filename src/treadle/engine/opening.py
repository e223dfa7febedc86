"""What must hold before the first call of a run."""

from treadle.backlog import reporting, rounds
from treadle.backlog.intake import reopen_contracts
from treadle.backlog.renamed_loop import remember_instructions
from treadle.errors import TreadleError
from treadle.ledger.runs import Driver, Run
from treadle.project.context import Context


def require_agents(context: Context, *, here: bool = True) -> None:
    """Refuse a loop whose agents cannot be called.

    Where attempts go to other machines, this one need not have the agents, unless they are to work `here`.
    """
    from treadle.agents import agent_for  # `next` has no need of them

    loop = context.loop
    if not loop.agent:
        fix = "add a line such as `agent: claude`, or drive the loop yourself with `treadle next`"
        raise TreadleError("the loop names no `agent`", fix, file=loop.file, line=1)
    for key, spec in loop.all_agents:
        if (here or not loop.executor) and (trouble := agent_for(spec).problem(context.repo.root)):
            raise loop.error(key, trouble.message, trouble.fix)


def open_run(context: Context, driver: Driver) -> Run:
    ledger = context.ledger
    with ledger.transaction():
        reporting.listen(context)
        was_open = ledger.runs.open()
        run = ledger.runs.begin(driver)
        if not was_open or driver == "run":
            reopen_contracts(ledger)
            remember_instructions(context)
            ledger.runs.request_stop(run.id, None)
    if not was_open or was_open.id != run.id:
        rounds.open_round(context)
    return ledger.runs[run.id]
