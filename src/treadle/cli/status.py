"""`status`, `tasks`, `inbox` and `log`."""

import time
from argparse import Namespace

from treadle.cli.output import event_line, say, say_json, warn
from treadle.cli.parser import ALL, JSON, LOOP, command, flag, option
from treadle.cli.projects import every_loop, say_rows
from treadle.i18n import commonest, speaking, tr
from treadle.inbox.lookup import readable_loops, refresh
from treadle.model.task import STATES, proof_in_words
from treadle.project import registry
from treadle.project.context import Context, Project
from treadle.reports import wording
from treadle.reports.status import Status, merge_due, row_of, status_of
from treadle.reports.summary import next_commands
from treadle.reports.waiting import Waiting, waiting_in
from treadle.text import columns, counted, titled

_FOLLOW_EVERY = 0.3


@command(LOOP, ALL, JSON, example="treadle status --json")
def status_command(arguments: Namespace) -> int:
    if arguments.all:
        return _status_of_all(arguments)
    project = Project.to_look_at(arguments.folder)
    names = project.named_loops(arguments.loop)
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
            row.why,
            row.proof and proof_in_words(row.proof, row.untestable),
            row.commit and row.commit[:10],
            row.attempts > 1 and counted(row.attempts, "attempt"),
        ]
        known = ", ".join(note for note in notes if isinstance(note, str))
        lines.append(f"{row.state:<11} {titled(row.id, row.title)}" + (f" ({known})" if known else ""))
    say(*lines or ["There are no tasks."])
    return 0


@command(LOOP, ALL, JSON, example="treadle inbox")
def inbox_command(arguments: Namespace) -> int:
    if arguments.all:
        loops = every_loop(arguments, _waiting_in)
    else:
        contexts, troubles = readable_loops(Project.to_look_at(arguments.folder), arguments.loop)
        warn(troubles)
        loops = [(context.repo.root, _waiting_in(context)) for context in contexts]
    rows, blocks, names = [], [], registry.names_of(list(dict(loops)))
    for root, (language, waiting) in loops:
        items = [wording.waiting_from_afar(item, root) for item in waiting] if arguments.all else waiting
        rows += [(root, item) for item in items]
        blocks += [f"{names[root]}/{items[0].loop}:"] if items and arguments.all else []
        with speaking(language):
            blocks += ["\n".join(wording.waiting_lines(item, output=True)) for item in items]
    if arguments.json:
        say_rows(rows) if arguments.all else say_json([item for _, item in rows])
        return 0
    with speaking(commonest(language for _, (language, _) in loops)):
        say("\n\n".join(blocks) or tr("Nothing waits for you."))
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
    journals = [project.ledger(name).journal for name in project.named_loops(arguments.loop)]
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


def _status_of_all(arguments: Namespace) -> int:
    found = every_loop(arguments, status_of)
    if arguments.json:
        say_rows(found)
        return 0
    names = registry.names_of(list(dict(found)))
    rows = [
        (f"{names[root]}/{one.loop}", wording.counts_line(one), wording.run_words(one) + " It is paused." * one.paused)
        for root, one in found
    ]
    say(*columns(rows))
    return 0


def _waiting_in(context: Context) -> tuple[str, list[Waiting]]:
    return context.loop.language, waiting_in(context.project, context.loop.name)


def _read(project: Project, name: str | None) -> Context:
    context = project.open(name)
    warn(refresh(context))
    return context


def _described(context: Context, status: Status) -> list[str]:
    branch_gone = context.ledger.tasks.any_unmerged() and not context.repo.resolve(context.loop.ref)
    unproved = context.ledger.tasks.unproved_count()
    at_work = [f"  at work: {record.task.id}" for record in context.ledger.tasks.in_state("running")]
    return [
        f"{status.loop}: {wording.counts_line(status)}",
        f"{wording.run_words(status)} In all: {wording.spending_line(status)}.",
        *at_work,
        *(["It is paused: `treadle resume` lets it start by itself again."] if status.paused else []),
        *([f"Unproved and not merged yet: {counted(unproved, 'commit')}."] if unproved else []),
        *([f"{context.loop.branch} is gone; the next run sees whether its work was merged."] if branch_gone else []),
        *wording.what_waits(context, waiting_in(context.project, status.loop, wording.SHOWN)),
        *wording.next_lines(next_commands(context, status, merge_due(context))),
    ]
