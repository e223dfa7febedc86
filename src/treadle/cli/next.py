"""`next` and `ingest`."""

import sys
from argparse import Namespace
from pathlib import Path

import msgspec

from treadle.cli.output import aside, relaying, say, say_exactly, say_json, warn
from treadle.cli.parser import JSON, LOOP, command, flag, option
from treadle.engine.next import keep_reading, next_prompt, peek
from treadle.model import stops
from treadle.model.task import proof_in_words
from treadle.project.context import Context, Project
from treadle.text import excerpt, indented, read_text

_NOTHING_LEFT = 1


@command(
    LOOP,
    flag("--peek", help="print the prompt without starting the task"),
    JSON,
    example="while treadle next > prompt.md; do opencode run < prompt.md; treadle ingest; done",
)
def next_command(arguments: Namespace) -> int:
    earlier = keep_reading(arguments.folder, arguments.loop) if arguments.peek else []
    project = Project(arguments.folder, scratch=arguments.peek)
    with relaying(project):
        context, handed, stopped, warnings = (peek if arguments.peek else next_prompt)(project, arguments.loop)
    warn(warnings := warnings or earlier)
    if arguments.json:
        say_json({"loop": context.loop.name, **(msgspec.structs.asdict(handed) if handed else {}), "stopped": stopped})
    if handed:
        role = "" if handed.role == "worker" else f" of the {handed.role}"
        aside(f"{handed.task}, attempt {handed.attempt}{role}: {handed.why}")
        if not arguments.json:
            say_exactly(handed.prompt)
        return 0
    assert stopped
    return _explain_stop(context, stopped, warnings)


def _explain_stop(context: Context, stopped: str, said: list[str]) -> int:
    from treadle.backlog.passed_over import passed_over
    from treadle.reports import wording
    from treadle.reports.status import status_of
    from treadle.reports.waiting import waiting_in

    warn(passed_over(context, said))
    status = status_of(context)
    aside(f"Stopped: {stops.of(stopped).words}. Tasks: {wording.counts_line(status)}.")
    if waits := [*wording.what_waits(context, waiting_in(context, wording.SHOWN))]:
        aside(*waits, *(["Next: treadle inbox"] if stopped == "needs_human" else []))
    return stops.of(stopped).exit_code or _NOTHING_LEFT


@command(
    LOOP,
    option("--result", metavar="FILE", help="the agent's result or final message; - reads it from stdin"),
    JSON,
    example="claude -p < prompt.md | treadle ingest --result -",
)
def ingest_command(arguments: Namespace) -> int:
    from treadle.agents.result import MAX_BYTES
    from treadle.engine.ingest import ingest
    from treadle.reports.status import row_of

    said, file = None, None
    if arguments.result == "-":
        said = sys.stdin.buffer.read()[-MAX_BYTES:].decode("utf-8-sig", errors="replace")
    elif arguments.result:
        file = (arguments.folder / Path(arguments.result)).resolve()
        said = read_text(file, arguments.result, MAX_BYTES)
    with relaying(project := Project(arguments.folder)):
        _, record = ingest(project, arguments.loop, said, file)
    if arguments.json:
        say_json({**msgspec.structs.asdict(row_of(record)), "detail": record.detail})
    elif record.commit:
        say(f"{record.task.id}: landed as {record.commit[:10]} ({proof_in_words(record.proof, record.untestable)})")
    else:
        state: str = record.state
        if state == "pending":
            state = "will be tried again" if record.reason else "goes on"
        say(f"{record.task.id}: {state}" + (f" ({record.reason})" if record.reason else ""))
        if record.detail:
            say(indented(excerpt(record.detail, 1500)))
    return 0
