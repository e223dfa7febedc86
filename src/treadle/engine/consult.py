"""Asking a read-only agent a question that belongs to no attempt, until its answer can be used."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from treadle.agents.base import Watcher
from treadle.attempt import perform
from treadle.engine.opening import require_agents
from treadle.errors import Halted, TreadleError
from treadle.git.detached import remove
from treadle.model.attempt import Order, Result, Usage
from treadle.model.loop import AgentSpec
from treadle.model.task import Task
from treadle.process.tool import never
from treadle.project.budget import Budget
from treadle.project.context import Context
from treadle.project.quota import Quota
from treadle.prompts.quote import Attachments
from treadle.text import dollars, fenced, json_line, one_line
from treadle.workspace.slot import Slot

T = TypeVar("T")


class NoAnswer(TreadleError):
    """The agent was reached, and gave nothing that can be used."""


def consult(
    context: Context,
    slot: Slot,
    commit: str,
    topic: str,
    sections: Callable[[Attachments], list[str]],
    judge: Callable[[Result], tuple[T, Sequence[str]]],
    *,
    rounds: int,
    tell: Callable[[str], None] = lambda _: None,
    agent: AgentSpec | None = None,
    budget: Budget | None = None,
    halt: Callable[[], bool] = never,
) -> T:
    """Give the last answer, on a checkout of `commit`. The prompt's `sections` end with the one on the result.

    `judge` gives what it makes of a result, with the faults to send back; or raises ValueError if it makes nothing.
    `budget` is that of the run that asks, if one does.
    """
    require_agents(context)
    spending, again = _Spending(context, budget or Budget(context, 0), halt), ""
    answers: list[T] = []
    faults: Sequence[str] = ()
    for _ in range(rounds):
        tell(f"Asking again: {one_line(faults[0])}" if faults else "Asking the agent, which may only read.")
        name, spec = f"{topic}-{os.urandom(4).hex()}", agent or context.loop.agent
        order = Order(name, context.loop, Task(topic, topic), 1, commit, commit, commit, role="planner", agent=spec)
        result, problem = _call(context, order, slot, sections, again, spending)
        if result.status == "needs_human":
            question = one_line(result.question or result.summary, 1000)
            raise NoAnswer(f"the agent asks: {question}", "answer that in the text that you gave it, and try again")
        try:
            if problem:
                raise ValueError(problem)
            answer, faults = judge(result)
            answers.append(answer)
        except ValueError as error:
            faults = [str(error)]
        if not faults:
            break
        data, why = fenced(json_line(result.data), "json"), fenced("\n".join(faults))
        again = f"## Your previous result did not count\nIts `data` was:\n{data}\nIt cannot be used:\n{why}"
    if not answers:
        raise NoAnswer(f"the agent's answer cannot be used: {faults[0]}", "try again")
    return answers[-1]


class _Spending(Watcher):
    """The calls for one question share the limits of one run."""

    def __init__(self, context: Context, budget: Budget, halt: Callable[[], bool]) -> None:
        self.budget, self.halt = budget, halt
        self._limits = context.loop.limits
        self._dollars = budget.dollars_left()
        self.calls: list[Usage] = []

    def spent(self, usage: Usage) -> None:
        self.calls[-1] = usage

    def left(self) -> float | None:
        return None if self._dollars is None else self._dollars - sum(call.cost_usd or 0 for call in self.calls)

    def should_stop(self) -> bool:
        if self.halt():
            return True
        left, most = self.left(), self._limits.tokens
        return (left is not None and left <= 0) or bool(most and sum(call.tokens or 0 for call in self.calls) >= most)


def _call(
    context: Context,
    order: Order,
    slot: Slot,
    sections: Callable[[Attachments], list[str]],
    again: str,
    spending: _Spending,
) -> tuple[Result, str]:
    """Call the agent, and give its result with what is wrong with its form."""
    if spending.halt():
        raise Halted
    if spending.should_stop():
        raise TreadleError("the loop's limit on cost or tokens has been reached", "raise it, or try again later")
    agent, quota = order.agent, Quota(context)
    assert agent
    if full := quota.full(agent):
        raise TreadleError(full.words, "try again after that, or raise the limit")
    slot.prepare(order, spending.halt)
    slot.release()
    attachments = Attachments(slot.result_file)
    *before, last = sections(attachments)
    for file, content in attachments.files.items():
        file.write_text(content, encoding="utf-8")
    prompt = "\n\n".join(filter(None, (*before, again, last))) + "\n"
    warn, folder = partial(context.ledger.journal.add, "warning"), context.pool.attempt_folder(order.id)
    order = replace(order, budget_usd=spending.left())
    spending.calls.append(Usage())
    try:
        work = perform.run_agent(order, prompt, slot, slot, spending, warn)
        spending.spent(work.call.usage)
        quota.note(agent, work.call.windows)
    finally:  # a call that is interrupted has cost something too
        spending.budget.charge(spending.calls[-1])
    call, cost = work.call, work.call.usage.cost_usd
    context.ledger.journal.add("consulted", order.task.id + ("" if cost is None else f" ({dollars(cost)})"))
    if spending.halt():
        raise Halted
    if call.trouble:
        raise TreadleError(call.trouble.message, call.trouble.fix or "try again later")
    if not work.result:
        problem = call.error or (work.result_error if call.ending == "exit" else "it reached a limit")
        failure = TreadleError if call.error or call.ending == "halted" else NoAnswer
        raise failure(f"the agent gave no answer: {problem}", f"its output is in {folder}")
    remove(folder)
    return work.result, work.result_error
