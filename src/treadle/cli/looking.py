"""`status`, `tasks`, `inbox` and `log`."""

import time
from argparse import Namespace

from treadle.cli import summary
from treadle.cli.output import event_line, proof_in_words, say, say_json, titled, warn
from treadle.cli.parser import JSON, LOOP, command, flag, option
from treadle.errors import TreadleError
from treadle.inbox.lookup import refresh
from treadle.model.task import STATES
from treadle.reports.status import Status, row_of, status_of
from treadle.reports.waiting import waiting_in
from treadle.steps.context import Context, Project
from treadle.text import counted

_FOLLOW_EVERY = 0.3


@command(LOOP, JSON, example="treadle status --json")
def status_command(arguments: Namespace) -> int:
    project = Project.to_look_at(arguments.folder)
    names = _names(project, arguments.loop)
    if arguments.json and not arguments.loop and len(files := project.file_loops()) == 1:
        names = files
    contexts = [_read(project, name) for name in names]
    statuses = [status_of(context) for context in contexts]
    if arguments.json:
        say_json(statuses[0] if len(statuses) == 1 else statuses)
    else:
        say("\n\n".join("\n".join(_described(*pair)) for pair in zip(contexts, statuses, strict=True)))
    return 0


@command(LOOP, option("--state", choices=STATES, help="only tasks in this state"), JSON, example="treadle tasks")
def tasks_command(arguments: Namespace) -> int:
    tasks = _read(Project.to_look_at(arguments.folder), arguments.loop).ledger.tasks
    rows = [row_of(record) for record in (tasks.in_state(arguments.state) if arguments.state else tasks.all())]
    if arguments.json:
        say_json(rows)
        return 0
    lines = []
    for row in rows:
        notes = [
            row.reason,
            row.proof and proof_in_words(row.proof),
            row.commit and row.commit[:10],
            row.attempts > 1 and counted(row.attempts, "attempt"),
        ]
        known = ", ".join(note for note in notes if isinstance(note, str))
        lines.append(f"{row.state:<11} {titled(row.id, row.title)}" + (f" ({known})" if known else ""))
    say(*lines or ["There are no tasks."])
    return 0


@command(LOOP, JSON, example="treadle inbox")
def inbox_command(arguments: Namespace) -> int:
    project = Project.to_look_at(arguments.folder)
    names = _names(project, arguments.loop)
    for name in names:
        try:
            _read(project, name)
        except TreadleError as error:  # what waits is still worth seeing
            warn([str(error)])
    items = [item for name in names for item in waiting_in(project, name)]
    if arguments.json:
        say_json(items)
    else:
        say(
            "\n\n".join("\n".join(summary.waiting_lines(item, brief=False)) for item in items)
            or "Nothing waits for you."
        )
    return 0


@command(
    LOOP,
    flag("-f", "--follow", help="keep printing events as they come"),
    option("-n", "--lines", type=int, default=50, metavar="N", help="how many past events (50)"),
    flag("--json", help="print a JSON list; with -f, one object a line"),
    example="treadle log -f",
)
def log_command(arguments: Namespace) -> int:
    project = (Project if arguments.follow else Project.to_look_at)(arguments.folder)
    journals = [project.ledger(name).journal for name in _names(project, arguments.loop)]
    count, seen = max(arguments.lines, 0), journals[0].last_id()
    past = sorted((event for journal in journals for event in journal.latest(count)), key=lambda event: event.id)
    events = past[-count:]
    if arguments.json and not arguments.follow:
        say_json(events)
        return 0
    while True:
        for event in events:
            if arguments.json:
                say_json(event)
            else:
                say(event_line(event, dated=True, loop=len(journals) > 1))
        if not arguments.follow:
            return 0
        seen = max([seen, *(event.id for event in events)])
        time.sleep(_FOLLOW_EVERY)
        events = sorted((event for journal in journals for event in journal.since(seen)), key=lambda event: event.id)


def _names(project: Project, given: str | None) -> list[str]:
    return (None if given else project.loop_names()) or [project.loop_name(given)]


def _read(project: Project, name: str | None) -> Context:
    context = project.open(name)
    warn(refresh(context))
    return context


def _described(context: Context, status: Status) -> list[str]:
    if status.running:
        run = "Running now."
    elif status.crashed:
        run = "The last run died. Running it again resumes."
    elif status.stopped:
        run = f"The last run stopped: {summary.why_stopped(status.stopped)}."
    else:
        run = "It is being driven by `treadle next`." if status.calls else "It has never run."
    branch_gone = context.ledger.tasks.any_unmerged() and not context.repo.resolve(context.loop.ref)
    at_work = [f"  at work: {record.task.id}" for record in context.ledger.tasks.in_state("running")]
    return [
        f"{status.loop}: {summary.counts_line(status)}",
        f"{run} In all: {summary.spending_line(status)}.",
        *at_work,
        *([f"{context.loop.branch} is gone; the next run sees whether its work was merged."] if branch_gone else []),
        *summary.what_waits(context, status),
        *summary.next_commands(context, status),
    ]
