"""Saying how a loop stands: what waits and why, and what to type next."""

from treadle.cli.output import dollars, indented, titled
from treadle.model.loop import Loop
from treadle.reports.status import Status, merge_due
from treadle.reports.waiting import Waiting, waiting_in
from treadle.steps.context import Context
from treadle.text import counted, excerpt, gist, one_line

_SHOWN = 10
_WHY = {
    "done": "every task is finished",
    "waiting": "what is left waits on `when`",
    "once": "its one task is done",
    "needs_human": "what is left needs you",
    "requested": "`treadle stop` was called",
    "interrupted": "it was interrupted",
    "error": "an error (`treadle log` has it)",
    "failures": "task after task failed (`limits.failures`)",
    "open_prs": "pull requests are waiting for you (`limits.open_prs`)",
    "wait": "the agent cannot be called within `limits.wait`",
    "attempts": "the same prompt was printed three times with no `treadle ingest`",
}


def why_stopped(stopped: str) -> str:
    return _WHY.get(stopped, f"`limits.{stopped}` was reached")


def no_tasks(loop: Loop) -> str:
    return (
        "the source lists no task" if loop.tasks else f"{loop.file} has no `tasks`, and `treadle add` has queued none"
    )


def counts_line(status: Status) -> str:
    return ", ".join(f"{n:,} {state}" for state, n in status.counts.items() if n) or "no tasks"


def spending_line(status: Status) -> str:
    parts = [counted(status.calls, "call")]
    if status.calls:
        partly = f" + {counted(status.unpriced_calls, 'call')} of unknown cost" if status.unpriced_calls else ""
        cost = dollars(status.cost_usd, estimate=status.cost_is_estimate)
        parts.append(cost + (partly if status.cost_usd is not None else ""))
    return ", ".join([*parts, *([counted(status.tokens, "token")] if status.tokens is not None else [])])


def waiting_lines(item: Waiting, *, brief: bool) -> list[str]:
    state = item.reason if item.state == "needs_human" else f"failed: {item.reason}" if item.reason else "failed"
    held_up = f", holds up {counted(item.holds_up, 'task')}" if item.holds_up else ""
    detail = gist(item.detail) if brief else excerpt(item.detail, 1500)
    lines = [f"  {titled(item.id, item.title)} [{state}{held_up}]", *([indented(detail)] if detail else [])]
    return lines if brief else [*lines, *(f"    $ {command}" for command in item.commands)]


def what_waits(context: Context, status: Status) -> list[str]:
    items = waiting_in(context.project, context.loop.name, _SHOWN)
    lines = ["Waiting for you:", *(line for item in items for line in waiting_lines(item, brief=True))] if items else []
    if (more := status.counts["needs_human"] + status.counts["failed"] - len(items)) > 0:
        lines.append(f"  and {more:,} more")
    lines += [
        f"{r.task.id} is in review: {one_line(r.detail)}" for r in context.ledger.tasks.in_state("in_review", _SHOWN)
    ]
    conditional = [record.task for record in context.ledger.tasks.in_state("pending", _SHOWN) if record.task.when]
    return lines + [f"{task.id} waits until `{one_line(task.when or '')}` exits 0" for task in conditional]


def next_commands(context: Context, status: Status, prefix: str = "treadle") -> list[str]:
    loop, counts = context.loop, status.counts
    name = f" {loop.name}" if len(context.project.loop_names()) > 1 else ""
    commands = []
    if status.running:
        commands.append(f"{prefix} log -f")
    if status.stopped == "failures":
        commands.append(f"{prefix} doctor")
    if counts["needs_human"] or counts["failed"]:
        commands.append(f"{prefix} inbox")
    if not status.running and (counts["running"] or any(context.ledger.tasks.ready())):
        handed_out = any(attempt.order.agent is None for attempt in context.ledger.attempts.open())
        commands.append(f"{prefix} {'ingest' if handed_out else 'run' if loop.agent else 'next'}{name}")
    if due := merge_due(context):
        by_git = f"{prefix.replace('treadle', 'git', 1)} merge {loop.branch}"
        commands.append(by_git if due == "by git" else f"{prefix} merge{name}")
    return [f"Next: {command}" for command in commands[:1]] + [f"      {command}" for command in commands[1:]]
