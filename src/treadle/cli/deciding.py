"""`add`, `stop`, `answer`, `retry`, `skip` and `reject`."""

from argparse import Namespace
from collections.abc import Callable

from treadle.cli.output import relaying, say, say_json
from treadle.cli.parser import JSON, LOOP, NOTE, TASK, command, flag, option
from treadle.inbox import decisions
from treadle.inbox.lookup import find_task
from treadle.model.task import Task
from treadle.reports.status import row_of
from treadle.sources.base import Ids
from treadle.steps.context import Context, Project
from treadle.text import slug

_TASKS = option("task", metavar="TASK", nargs="+", help="an id, or LOOP/ID")


@command(
    option("title", metavar="TITLE"),
    option("--loop", metavar="L"),
    option("--id", help="by default, made from the title"),
    option("--check", action="append", default=[], metavar="CMD", help="must exit 0 for the work to count"),
    option("--scope", action="append", default=[], metavar="PATTERN", help="what the task may change"),
    option("--after", action="append", default=[], metavar="ID", help="a task that must be done first"),
    option("--when", metavar="CMD", help="the task waits until this exits 0"),
    option("--priority", type=int, metavar="N", help="the lowest goes first"),
    JSON,
    example='treadle add "Drop the old API" --check "! git grep -q v1/ -- src" --scope src/',
)
def add_command(arguments: Namespace) -> int:
    context = Project(arguments.folder).open(arguments.loop)
    title, _, body = arguments.title.strip().partition("\n")
    check, scope, after = (
        tuple(filter(str.strip, values)) for values in (arguments.check, arguments.scope, arguments.after)
    )
    name = Ids("").take(arguments.id or slug(title), 0)
    wanted = Task(
        name, title, body.strip(), check, scope, after=after, priority=arguments.priority, when=arguments.when
    )
    task = decisions.add(context, wanted)
    if arguments.json:
        say_json(row_of(context.ledger.tasks[task.id]))
    else:
        say(f"Queued {task.id} in {context.loop.name}.")
    return 0


@command(LOOP, flag("--now", help="end the current attempts too; their work is kept"), example="treadle stop --now")
def stop_command(arguments: Namespace) -> int:
    project = Project.to_look_at(arguments.folder)
    names = [project.loop_name(arguments.loop)] if arguments.loop else project.loop_names(at_work=True)
    asked = [name for name in names if decisions.stop(project, name, now=arguments.now)]
    when = "now" if arguments.now else "after its current attempts"
    say(*[f"{name} will stop {when}." for name in asked] or ["Nothing is running."])
    return 0


@command(TASK, option("text", metavar="TEXT", nargs="+"), NOTE, JSON, example='treadle answer prices "Use commas"')
def answer_command(arguments: Namespace) -> int:
    arguments.note = "\n".join(filter(None, (" ".join(arguments.text), arguments.note)))
    arguments.task = [arguments.task]
    return _decide(arguments, decisions.answer, "will go on with your answer at the next run")


@command(_TASKS, NOTE, JSON, example='treadle retry fix-login --note "The bug is in session.py"')
def retry_command(arguments: Namespace) -> int:
    return _decide(arguments, decisions.retry, "will start again at the next run")


@command(_TASKS, NOTE, JSON, example='treadle skip fix-login --note "No longer needed"')
def skip_command(arguments: Namespace) -> int:
    return _decide(arguments, decisions.skip, "is skipped")


@command(_TASKS, NOTE, JSON, example='treadle reject fix-login --note "The test was right"')
def reject_command(arguments: Namespace) -> int:
    return _decide(arguments, decisions.reject, "is skipped, and its work will not land")


def _decide(arguments: Namespace, action: Callable[[Context, str, str], None], outcome: str) -> int:
    project, rows = Project(arguments.folder), []
    for context, record in [find_task(project, reference) for reference in dict.fromkeys(arguments.task)]:
        with relaying(project):
            action(context, record.task.id, arguments.note)
        rows.append(row_of(context.ledger.tasks[record.task.id]))
        if not arguments.json:
            say(f"{record.task.id} {outcome}.")
    if arguments.json:
        say_json(rows[0] if len(arguments.task) == 1 else rows)
    return 0
