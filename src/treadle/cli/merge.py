"""`undo`, `verify` and `merge`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import msgspec

from treadle.cli.output import patiently, relaying, say, say_json
from treadle.cli.parser import JSON, LOOP, NOTE, TASK, command, option
from treadle.delivery.merging import Merge
from treadle.errors import TreadleError
from treadle.i18n import later, speaking, tr
from treadle.i18n.retelling import retold
from treadle.inbox import done
from treadle.inbox.lookup import deciding, find_task
from treadle.inbox.merge import merge
from treadle.inbox.undo import undo
from treadle.inbox.verbs import consequences
from treadle.project.context import Project
from treadle.reports.status import row_of
from treadle.reports.wording import withheld_words
from treadle.text import excerpt, gist, indented, one_line, titled

_TASKS: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "TASK"}


@command(TASK, NOTE, JSON, example='treadle undo fix-login --note "It broke SSO"')
def undo_command(arguments: Namespace) -> int:
    context, record = find_task(Project(arguments.folder), arguments.task)
    with relaying(context.project), patiently(context.loop.language), deciding(context, record):
        undone = undo(context, record.task.id, arguments.note)
    dependents = list(map(row_of, undone.dependents))
    if arguments.json:
        row = msgspec.structs.asdict(row_of(context.ledger.tasks[record.task.id]))
        say_json({**row, "revert": undone.commit, "dependents": dependents, "fault": undone.fault or None})
        return 0
    lines = [f"{record.task.id} is reverted by {undone.commit[:10]} on {undone.branch}, and skipped."]
    if undone.earlier:
        lines.append(f"Its earlier commit {undone.earlier[:10]} is still there. A second `treadle undo` reverts that.")
    with speaking(context.loop.language):
        say(*map(retold, [*lines, *consequences(context, record.task.id)]))
        if undone.fault:
            say(retold("Without its work, the checks fail:"), indented(retold(excerpt(undone.fault, 1500))))
    return 0


@command(TASK, JSON, example="treadle verify fix-login")
def verify_command(arguments: Namespace) -> int:
    context, record = find_task(Project.to_look_at(arguments.folder), arguments.task)
    runs, fault = done.verify(context, record.task.id)
    if arguments.json:
        checks = [{"command": run.command, "exit_code": run.exit_code, "output": run.output} for run in runs]
        say_json({"id": record.task.id, "commit": record.commit, "passed": not fault, "checks": checks})
    else:
        on = f" on {record.commit[:10]}" if record.commit else ""
        say(*(f"$ {one_line(run.command, 400)}  [exit {run.exit_code}]" for run in runs))
        say(f"{record.task.id} fails{on}: {fault}" if fault else f"{record.task.id} passes{on}.")
    return 1 if fault else 0


@command(
    LOOP,
    option("--only", **_TASKS, help="take just this work"),
    option("--except", **_TASKS, dest="except_for", help="leave this work, and what comes after it, for later"),
    example="treadle merge --except prices",
)
def merge_command(arguments: Namespace) -> int:
    if arguments.only and arguments.except_for:
        raise TreadleError("--only and --except say the same thing in two ways", "give one of them")
    project, named = Project(arguments.folder), [*arguments.only, *arguments.except_for]
    is_unclear = named and not arguments.loop and len(project.file_loops()) > 1
    context = find_task(project, named[0])[0] if is_unclear else project.open(arguments.loop)
    with relaying(project), patiently(context.loop.language):
        merged = merge(context, only=arguments.only, except_for=arguments.except_for)
    with speaking(context.loop.language):
        say(*_outcome_of(merged, context.loop.branch))
    return 0


def _outcome_of(merged: Merge, branch: str) -> Iterator[str]:
    if merged.taken:
        some, whole = later("{base} now has some of the work of {branch}"), later("{base} now has the work of {branch}")
        yield tr(some if merged.not_taken else whole, base=merged.base, branch=branch) + ":"
        yield from (f"  {titled(unit.id, unit.title)}" for unit in merged.taken)
    else:
        yield tr("There is nothing to merge.")
    if merged.not_taken:
        yield tr("Not merged:")
    for unit, hold in merged.not_taken:
        yield f"  {titled(unit.id, unit.title)} [{withheld_words(hold.reason)}]"
        yield indented(retold(gist(hold.detail)))
    if any(hold.reason == "conflict" for _, hold in merged.not_taken):
        yield tr("The next `treadle run` has the agent resolve each conflict.")
