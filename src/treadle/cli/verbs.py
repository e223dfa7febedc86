"""`add`, `stop`, `answer`, `tell`, `redo`, `open`, `approve`, `retry`, `skip` and `reject`."""

import shlex
from argparse import Namespace

from treadle.cli.output import aside, patiently, relaying, say, say_json
from treadle.cli.parser import JSON, LOOP, NOTE, TASK, command, flag, option
from treadle.errors import TreadleError
from treadle.i18n import speaking
from treadle.i18n.retelling import retold
from treadle.inbox import decisions, verbs
from treadle.inbox.by_hand import open_branch
from treadle.inbox.lookup import find_task, find_task_or_follow_up
from treadle.model.task import Task
from treadle.project.context import Project
from treadle.reports.status import row_of
from treadle.sources.base import Ids
from treadle.text import slug

_REFUSED, _SENT_BACK = 2, 3
_TASKS = option("task", metavar="TASK", nargs="+", help="an id or its start, or LOOP/ID")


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
    return _decide("answer", [arguments.task], arguments)


@command(TASK, option("text", metavar="TEXT", nargs="+"), JSON, example='treadle tell prices "Keep the old function"')
def tell_command(arguments: Namespace) -> int:
    arguments.note = " ".join(arguments.text)
    return _decide("tell", [arguments.task], arguments)


@command(
    TASK,
    option("--note", required=True, metavar="TEXT", help="what should change"),
    JSON,
    example='treadle redo prices --note "Round half up"',
)
def redo_command(arguments: Namespace) -> int:
    return _decide("redo", [arguments.task], arguments)


@command(TASK, example="treadle open fix-login")
def open_command(arguments: Namespace) -> int:
    context, record = find_task(Project(arguments.folder), arguments.task)
    branch = open_branch(context, record)
    approve = f"treadle approve {shlex.quote(arguments.task)} --from {branch}"
    say(
        f"The work is on the branch {branch}.",
        f"Next: git switch {branch}",
        f"      (finish it, and commit)\n      {approve}",
    )
    return 0


@command(
    _TASKS,
    option("--from", dest="revision", metavar="REV", help="land what you made of the work, committed there"),
    NOTE,
    JSON,
    example="treadle show fix-login --diff && treadle approve fix-login",
)
def approve_command(arguments: Namespace) -> int:
    if arguments.revision and len(arguments.task) > 1:
        raise TreadleError("--from is the work of one task", "approve the others by themselves")
    return _decide("approve", arguments.task, arguments)


@command(_TASKS, NOTE, JSON, example='treadle retry fix-login --note "The bug is in session.py"')
def retry_command(arguments: Namespace) -> int:
    return _decide("retry", arguments.task, arguments)


@command(_TASKS, NOTE, JSON, example='treadle skip fix-login --note "No longer needed"')
def skip_command(arguments: Namespace) -> int:
    return _decide("skip", arguments.task, arguments)


@command(_TASKS, NOTE, JSON, example='treadle reject fix-login --note "The test was right"')
def reject_command(arguments: Namespace) -> int:
    return _decide("reject", arguments.task, arguments)


def _decide(verb: str, references: list[str], arguments: Namespace) -> int:
    project, outcomes = Project(arguments.folder), []
    found = (find_task_or_follow_up(project, reference) for reference in references)
    tasks = {(context.loop.name, record.task.id): (context, record) for context, record in found}
    revision = getattr(arguments, "revision", None)
    for context, record in tasks.values():
        try:
            with relaying(project), patiently(context.loop.language):
                outcomes.append(verbs.decide(context, verb, record, arguments.note, revision))
        except TreadleError as error:  # one refusal holds up no other task
            if len(references) == 1:
                raise
            with speaking(context.loop.language):
                aside(f"treadle: {retold(str(error))}")
            continue
        if not arguments.json:
            with speaking(context.loop.language):
                say(retold(outcomes[-1].words).replace("\n", "\n    "))
    if arguments.json:
        rows = [row_of(decided.record) for decided in outcomes]
        say_json(rows[0] if len(references) == 1 else rows)
    if len(outcomes) < len(tasks):
        return _REFUSED
    return _SENT_BACK if any(decided.sent_back for decided in outcomes) else 0
