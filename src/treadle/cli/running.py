"""`run` and `do`."""

from argparse import Namespace

import msgspec
from msgspec.structs import replace

from treadle.cli import summary
from treadle.cli.display import Display, progress_stream
from treadle.cli.limits import LIMITS, with_limits
from treadle.cli.output import proof_in_words, say, say_exactly, say_json, titled, warn
from treadle.cli.parser import JSON, LOOP, command, flag, option
from treadle.errors import TreadleError
from treadle.inbox import decisions
from treadle.model.loop import AgentSpec
from treadle.model.task import Task
from treadle.prompts import prompt_for
from treadle.reports.status import row_of, spending_of, status_of
from treadle.runner.preview import preview
from treadle.runner.run import Runner
from treadle.steps import rounds
from treadle.steps.context import STORED_LOOP, Context, Project
from treadle.steps.ending import exit_code
from treadle.steps.opening import require_agents
from treadle.steps.sync import sync
from treadle.text import counted, one_line, printable, slug

_HERE = flag("--here", help="let the agent work in this checkout, and commit on the current branch")
_AGENT = option("--agent", metavar="A", help="a client's name, or any shell command")
_LANDED_SHOWN = 20


@command(
    LOOP,
    flag("--once", help="do one task"),
    _HERE,
    flag("--dry-run", help="show the order of the tasks and the first prompt, and change nothing"),
    _AGENT,
    *LIMITS,
    JSON,
    example="treadle run --max-cost 5 --max-time 8h",
)
def run_command(arguments: Namespace) -> int:
    project = Project(arguments.folder, scratch=arguments.dry_run)
    loop = with_limits(project.open(arguments.loop).loop, arguments)
    context = Context(project, replace(loop, agent=AgentSpec(arguments.agent)) if arguments.agent else loop)
    if arguments.dry_run:
        return _dry_run(context, arguments)
    return exit_code(follow(Runner(context, once=arguments.once, here=arguments.here), json=arguments.json))


@command(
    option("goal", metavar="GOAL"),
    option("--check", action="append", required=True, metavar="CMD", help="must exit 0 for the work to count"),
    _AGENT,
    option("--scope", action="append", default=[], metavar="PATTERN", help="what the task may change"),
    option("--setup", action="append", default=[], metavar="CMD", help="readies the workspace"),
    _HERE,
    *LIMITS,
    JSON,
    example='treadle do "Make the date tests pass" --check "pytest -q tests/test_dates.py"',
)
def do_command(arguments: Namespace) -> int:
    from treadle.starter.single import single_loop

    project = Project(arguments.folder)
    loop = with_limits(single_loop(project, arguments.agent, tuple(arguments.setup)), arguments)
    if not all(check.strip() for check in arguments.check):
        raise TreadleError("--check is empty", "give the command that proves the work")
    context = Context(project, loop)
    require_agents(context)
    title, _, body = arguments.goal.strip().partition("\n")
    wanted = Task(slug(title), title, body.strip(), check=tuple(arguments.check), scope=tuple(arguments.scope))
    with project.lock(loop.name, "do"):
        task = decisions.add_or_resume(context, wanted)
        context.ledger.facts.set(STORED_LOOP, loop)
    return exit_code(follow(Runner(context, here=arguments.here, only=task.id), json=arguments.json))


def follow(runner: Runner, *, json: bool = False, prefix: str = "treadle") -> str:
    """Run, showing progress and then the summary. Returns why it ended."""
    context, stream = runner.context, progress_stream(json=json)
    loop, display = context.loop, Display(runner, stream)
    assert loop.agent
    print(printable(f"{loop.name}: {one_line(loop.agent.label, 100)}\n{runner.protection}"), file=stream, flush=True)
    try:
        with display.showing():
            stopped = runner.run(display.update)
    except TreadleError:
        if not json and (landed := _landed(context, display.first_event)):
            say("", *landed)
        raise
    status = status_of(context)
    if json:
        say_json(status)
        return stopped
    run = context.ledger.runs[runner.run_id]
    spent = spending_of(status, run)
    say(
        "",
        f"Stopped: {summary.why_stopped(stopped) if any(status.counts.values()) else summary.no_tasks(loop)}.",
        f"Tasks: {summary.counts_line(status)}. This run: {summary.spending_line(spent)}.",
        *_landed(context, display.first_event),
        *summary.what_waits(context, status),
        *(summary.next_commands(context, status, prefix) or [f"Next: {prefix} tasks"]),
    )
    return stopped


def _landed(context: Context, since: int) -> list[str]:
    ledger = context.ledger
    tasks = [event.task for event in ledger.journal.since(since) if event.kind == "landed" and event.task]
    records = [ledger.tasks[task] for task in tasks[-_LANDED_SHOWN:]]
    lines = [
        f"  {(r.commit or '')[:10]} {one_line(r.task.title, 100)} ({proof_in_words(r.proof)})"
        for r in records
        if r.commit
    ]
    on_branch = records and ledger.tasks.any_unmerged() and records[-1] in ledger.tasks.unmerged()
    where = f" on {context.loop.branch}" if on_branch else ""
    earlier = [f"  ({len(tasks) - len(records):,} earlier ones are not shown)"] if len(tasks) > len(records) else []
    return [f"Landed {counted(len(tasks), 'commit')}{where}:", *earlier, *lines] if tasks else []


def _dry_run(context: Context, arguments: Namespace) -> int:
    context.repo.require_usable()
    require_agents(context, here=arguments.here)
    warn(sync(context, to_run=True))
    rounds.foresee(context, here=arguments.here)
    status, site = status_of(context), context.site
    records, order = preview(context, here=arguments.here)
    prompt = prompt_for(order, site.slots / "0/io/result.json")[0] if order else None
    if arguments.json:
        say_json({**msgspec.structs.asdict(status), "order": [row_of(record) for record in records], "prompt": prompt})
        return 0
    say(f"{context.loop.name}: {summary.counts_line(status)}", site.sandbox.describe(here=arguments.here))
    if not prompt:
        say("No task can start.")
        return 0
    say("If each passes, the order is:", *(f"  {titled(r.task.id, r.task.title)}" for r in records))
    say("", "The first prompt:", "")
    say_exactly(prompt)
    return 0
