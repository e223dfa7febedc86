"""Asking a read-only agent one question that belongs to no attempt, such as a draft contract."""

import os
from collections.abc import Callable
from pathlib import Path

from treadle import attempt
from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.model.attempt import Order, Result, Usage
from treadle.model.task import Task
from treadle.process.supervisor import never
from treadle.steps.context import Context
from treadle.steps.opening import require_agents
from treadle.workspace.slot import Slot


def consult(context: Context, slot: Slot, commit: str, topic: str, prompt_for: Callable[[Path], str]) -> Result:
    """The agent's result, on a checkout of `commit`. `prompt_for` is given the path of the result file."""
    loop, site = context.loop, context.site
    require_agents(context)
    name = f"{topic}-{os.urandom(4).hex()}"
    order = Order(name, loop, Task(topic, topic), 1, commit, commit, commit, role="planner", agent=loop.agent)
    slot.prepare(order, never)
    slot.let_go()
    call = attempt.call(order, prompt_for(slot.result_file), slot, slot, _Unwatched())
    work = attempt.collect(order, call, slot, site)
    cost = work.call.usage.cost_usd
    context.ledger.journal.add("consulted", topic + ("" if cost is None else f" (${cost:.4f})"))
    if trouble := work.call.trouble:
        raise TreadleError(trouble.message, trouble.fix or "try again later")
    if not work.result or work.result_error:
        problem = work.call.error or (work.result_error if call.ending == "exit" else "it ran out of time")
        raise TreadleError(f"the agent gave no answer: {problem}", f"its output is in {site.attempt_folder(name)}")
    remove(site.attempt_folder(name))
    return work.result


class _Unwatched:
    def doing(self, activity: str) -> None: ...

    def spent(self, usage: Usage) -> None: ...

    def should_stop(self) -> bool:
        return False
