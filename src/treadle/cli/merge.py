"""`undo`, `verify` and `merge`."""

from argparse import Namespace
from typing import Any

import msgspec

from treadle.cli.output import relaying, say, say_json
from treadle.cli.parser import JSON, LOOP, NOTE, TASK, command, option
from treadle.errors import TreadleError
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
    with relaying(context.project), deciding(context, record):
        undone = undo(context, record.task.id, arguments.note)
    dependents = [row_of(later) for later in undone.dependents]
    if arguments.json:
        row = msgspec.structs.asdict(row_of(context.ledger.tasks[record.task.id]))
        say_json({**row, "revert": undone.commit, "dependents": dependents, "fault": undone.fault or None})
        return 0
    say(f"{record.task.id} is reverted by {undone.commit[:10]} on {undone.branch}, and skipped.")
    if undone.earlier:
        say(f"Its earlier commit {undone.earlier[:10]} is still there. A second `treadle undo` reverts that.")
    if lines := consequences(context, record.task.id):
        say(*lines)
    if undone.fault:
        say("Without its work, the checks fail:", indented(excerpt(undone.fault, 1500)))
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
    with relaying(project):
        merged = merge(context, only=arguments.only, except_for=arguments.except_for)
    if merged.taken:
        some = "some of " if merged.not_taken else ""
        say(f"{merged.base} now has {some}the work of {context.loop.branch}:")
        say(*(f"  {titled(unit.id, unit.title)}" for unit in merged.taken))
    else:
        say("There is nothing to merge.")
    if merged.not_taken:
        say("Not merged:")
    for unit, hold in merged.not_taken:
        say(f"  {titled(unit.id, unit.title)} [{withheld_words(hold.reason)}]", indented(gist(hold.detail)))
    if any(hold.reason == "conflict" for _, hold in merged.not_taken):
        say("The next `treadle run` has the agent resolve each conflict.")
    return 0
