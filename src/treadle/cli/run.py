"""`run` and `do`."""

from argparse import Namespace
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.backlog.passed_over import passed_over
from treadle.backlog.sync import sync
from treadle.cli.display import Display, progress_stream
from treadle.cli.limits import LIMITS, with_limits
from treadle.cli.output import aside, say, say_exactly, say_json, warn
from treadle.cli.parser import JSON, LOOP, command, flag, option
from treadle.engine.choose import Start
from treadle.engine.opening import require_agents
from treadle.engine.preview import first_choice, tasks_from
from treadle.engine.run import Runner
from treadle.errors import TreadleError
from treadle.i18n import speaking, tr
from treadle.inbox import decisions
from treadle.inbox.lookup import chosen_tasks
from treadle.ledger.facts import Fact
from treadle.model import stops
from treadle.model.loop import AgentSpec, Loop
from treadle.model.task import Task
from treadle.project import registry
from treadle.project.context import Context, Project
from treadle.project.quota import Quota
from treadle.prompts import prompt_for
from treadle.reports import wording
from treadle.reports.status import row_of, spending_of, status_of
from treadle.reports.summary import summary_of
from treadle.text import one_line, printable, slug, spans, titled

_HERE = flag("--here", help="let the agent work in this checkout, and commit on the current branch")
_AGENT = option("--agent", metavar="A", help="a client's name, or any shell command")


@command(
    LOOP,
    flag("--once", help="do one task"),
    option("--task", action="append", default=[], metavar="TASK", help="work this task only; may be given again"),
    _HERE,
    flag("--dry-run", help="show the order of the tasks and the first prompt, and change nothing"),
    _AGENT,
    *LIMITS,
    JSON,
    example="treadle run --max-cost 5 --max-time 8h",
)
def run_command(arguments: Namespace) -> int:
    project = Project(arguments.folder, scratch=arguments.dry_run)
    name, only = chosen_tasks(project, arguments.loop, arguments.task, here=arguments.here)
    loop = with_limits(project.open(name).loop, arguments)
    context = Context(project, replace(loop, agent=AgentSpec(arguments.agent)) if arguments.agent else loop)
    if arguments.dry_run:
        return _dry_run(context, only, arguments)
    runner = Runner(context, once=arguments.once, here=arguments.here, only=only)
    registry.note(project.repo)
    return stops.of(follow(runner, json=arguments.json)).exit_code


@command(
    option("goal", metavar="GOAL"),
    option("--check", action="append", default=[], metavar="CMD", help="must exit 0; by default, the project's tests"),
    _AGENT,
    option("--scope", action="append", default=[], metavar="PATTERN", help="what the task may change"),
    option("--setup", action="append", default=[], metavar="CMD", help="readies the workspace"),
    _HERE,
    *LIMITS,
    JSON,
    example='treadle do "Make the date tests pass" --check "pytest -q tests/test_dates.py"',
)
def do_command(arguments: Namespace) -> int:
    from treadle.starter.single_task import single_loop, usual_checks

    project = Project(arguments.folder)
    checks = arguments.check or usual_checks(project)
    if not arguments.check:
        aside(f"Checking with {spans(checks)}; --check names another.")
    loop = with_limits(single_loop(project, arguments.agent, checks, tuple(arguments.setup)), arguments)
    if not all(check.strip() for check in arguments.check):
        raise TreadleError("--check is empty", "give the command that proves the work")
    context = Context(project, loop)
    require_agents(context)
    title, _, body = arguments.goal.strip().partition("\n")
    wanted = Task(slug(title), title, body.strip(), check=tuple(checks), scope=tuple(arguments.scope))
    with project.lock(loop.name, "do"):
        task = decisions.add_or_resume(context, wanted)
        context.ledger.facts.set(Fact.LOOP, loop)
        context.ledger.facts.set(Fact.AGENT.of(task.id), loop.agent)
    registry.note(project.repo)
    return stops.of(follow(Runner(context, here=arguments.here, only=[task.id]), json=arguments.json)).exit_code


def follow(runner: Runner, *, json: bool = False, afar: Path | None = None) -> str:
    """Run, showing progress and then the summary. Returns why it ended. `afar` is the folder for the commands' -C."""
    context, stream = runner.context, progress_stream(json=json)
    loop, display = context.loop, Display(runner, stream)
    assert loop.agent
    banner = (
        f"{loop.name}: {one_line(loop.agent.label, 100)}{runner.building_on}",
        runner.protection,
        runner.verifying,
    )
    print(printable("\n".join(filter(None, banner))), file=stream, flush=True)
    try:
        with display.showing():
            stopped = runner.run(display.update)
    except TreadleError:
        if not json and any(event.kind == "landed" for event in context.ledger.journal.since(display.first_event)):
            with speaking(loop.language):
                say("", *wording.summary_lines(context, summary_of(context, wording.SHOWN), brief=True))
        raise
    warn(passed_over(context, runner.warnings))
    if json:
        say_json(status_of(context))
        return stopped
    summary = summary_of(context, wording.SHOWN)
    status, commands = summary.status, summary.commands or ["treadle tasks"]
    with speaking(loop.language):
        spent = wording.spending_line(spending_of(status, context.ledger.runs[runner.run_id]))
        say(
            "",
            tr("Stopped: {why}.", why=stops.of(stopped).words if any(status.counts.values()) else _no_tasks(loop)),
            tr("Tasks: {counts}. This run: {spending}.", counts=wording.counts_line(status), spending=spent),
            *wording.summary_lines(context, summary, brief=True),
            *wording.next_lines([wording.from_afar(one, afar) for one in commands]),
        )
    return stopped


def _no_tasks(loop: Loop) -> str:
    if loop.has_source:
        return tr("the source lists no task")
    return tr("{file} has no `tasks`, and `treadle add` has queued none", file=loop.file)


def _dry_run(context: Context, only: list[str], arguments: Namespace) -> int:
    context.repo.require_usable()
    context.here = arguments.here
    require_agents(context, here=arguments.here)
    warnings = [*Quota(context).warnings(), *sync(context, to_run=True)]
    warn([*warnings, *passed_over(context, warnings)])
    status, pool, records, prompt = status_of(context), context.pool, [], None
    choice = first_choice(context, "run", here=arguments.here, only=only)
    status = replace(status, counts=context.ledger.tasks.counts())
    if isinstance(choice, Start):
        records, prompt = (
            tasks_from(context, choice.record, only),
            prompt_for(choice.order, pool.slots / "0/io/result.json")[0],
        )
    if arguments.json:
        say_json({**msgspec.structs.asdict(status), "order": [row_of(record) for record in records], "prompt": prompt})
        return 0
    say(f"{context.loop.name}: {wording.counts_line(status)}", pool.sandbox.describe(here=arguments.here))
    if not prompt:
        say("No task can start.")
        return 0
    say("If each passes, the order is:", *(f"  {titled(r.task.id, r.task.title)}" for r in records))
    say("", "The first prompt:", "")
    say_exactly(prompt)
    return 0
