"""`undo`, `verify` and `merge`."""

from argparse import Namespace

import msgspec

from treadle.cli.output import relaying, say, say_json
from treadle.cli.parser import JSON, LOOP, NOTE, TASK, command
from treadle.inbox import done
from treadle.inbox.lookup import deciding, find_task
from treadle.project.context import Project
from treadle.reports.status import row_of
from treadle.text import excerpt, indented, one_line


@command(TASK, NOTE, JSON, example='treadle undo fix-login --note "It broke SSO"')
def undo_command(arguments: Namespace) -> int:
    context, record = find_task(Project(arguments.folder), arguments.task)
    with deciding(context, record):
        undone = done.undo(context, record.task.id, arguments.note)
    dependents = [row_of(later) for later in undone.dependents]
    if arguments.json:
        row = msgspec.structs.asdict(row_of(context.ledger.tasks[record.task.id]))
        say_json({**row, "revert": undone.commit, "dependents": dependents, "fault": undone.fault or None})
        return 0
    say(f"{record.task.id} is reverted by {undone.commit[:10]} on {undone.branch}, and skipped.")
    if dependents:
        say("These come after it:", *(f"  {row.state:<11} {row.id}: {one_line(row.title, 100)}" for row in dependents))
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


@command(LOOP, example="treadle merge")
def merge_command(arguments: Namespace) -> int:
    context = Project(arguments.folder).open(arguments.loop)
    with relaying(context.project):
        base = done.merge(context)
    say(f"{base} now has the work of {context.loop.branch}." if base else "There is nothing to merge.")
    return 0
