"""`status`, `tasks`, `inbox` and `log`."""

import time
from argparse import Namespace
from pathlib import Path

from treadle.cli.output import event_line, say, say_json, warn
from treadle.cli.parser import ALL, JSON, LOOP, command, flag, option
from treadle.cli.projects import loops_asked, say_rows
from treadle.i18n import commonest, speaking, tr
from treadle.inbox.lookup import refresh
from treadle.model.task import STATES, proof_in_words
from treadle.project.context import Context, Project
from treadle.reports import wording
from treadle.reports.status import row_of, status_of
from treadle.reports.summary import summary_of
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
    if arguments.json:
        statuses = [status_of(context) for context in contexts]
        say_json(statuses[0] if len(statuses) == 1 else statuses)
    else:
        say("\n\n".join("\n".join(_described(context)) for context in contexts))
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
    loops = loops_asked(arguments, _waiting_in)
    if arguments.json:
        say_rows((root, item) for root, _, (_, items) in loops for item in items)
        return 0
    blocks = []
    for root, name, (language, items) in loops:
        if root and items:
            blocks.append(f"{name}:")
        with speaking(language):
            blocks += ["\n".join(wording.waiting_lines(item, output=True)) for item in items]
    with speaking(commonest(language for _, _, (language, _) in loops)):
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
    found = loops_asked(arguments, lambda context, afar: status_of(context))
    if arguments.json:
        say_rows((root, status) for root, _, status in found)
        return 0
    say(
        *columns(
            [(name, wording.counts_line(status), wording.run_and_pause_words(status)) for _, name, status in found]
        )
    )
    return 0


def _waiting_in(context: Context, afar: Path | None) -> tuple[str, list[Waiting]]:
    return context.loop.language, [wording.waiting_from_afar(item, afar) for item in waiting_in(context)]


def _read(project: Project, name: str | None) -> Context:
    context = project.open(name)
    warn(refresh(context))
    return context


def _described(context: Context) -> list[str]:
    summary = summary_of(context, wording.SHOWN)
    status, unproved = summary.status, sum(one.proof == "held" for one in summary.landed)
    with speaking(context.loop.language):
        lines = [
            f"{status.loop}: {wording.counts_line(status)}",
            f"{wording.run_words(status)} {tr('In all: {spending}.', spending=wording.spending_line(status))}",
            *(f"  {tr('at work')}: {record.task.id}" for record in context.ledger.tasks.in_state("running")),
        ]
        if status.paused:
            lines.append(tr("It is paused: `treadle resume` lets it start by itself again."))
        if unproved:
            lines.append(tr("Unproved and not merged yet: {commits}.", commits=counted(unproved, "commit")))
        if context.ledger.tasks.any_unmerged() and not context.repo.resolve(context.loop.ref):
            lines.append(tr("{branch} is gone; the next run sees whether its work was merged.", branch=summary.branch))
        lines += wording.what_waits(context, summary.waiting)
        lines += wording.withheld_lines(summary.withheld, brief=True)
        return [*lines, *wording.next_lines(summary.commands)]
