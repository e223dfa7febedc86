"""`init` and `demo`."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treadle import demo
from treadle.backlog.intake import require_check
from treadle.cli.output import say
from treadle.cli.parser import command, flag, option
from treadle.cli.run import follow
from treadle.engine.opening import require_agents
from treadle.engine.run import Runner
from treadle.errors import TreadleError
from treadle.model import stops
from treadle.project import registry
from treadle.project.context import Context, Project
from treadle.starter.init import init
from treadle.starter.recipes import RECIPES
from treadle.starter.trial import Console
from treadle.text import indented, one_line
from treadle.workspace.copies import missing_script

_KEYS = ("tasks", "agent", "check", "setup")


@command(
    option("recipe", nargs="?", default="backlog", choices=list(RECIPES), metavar="RECIPE", help=", ".join(RECIPES)),
    flag("--list", help="say what each recipe is for"),
    option("--name", help="the loop's name; by default the recipe's"),
    option("--tasks", metavar="VALUE", help="the task file; or the recipe's glob, command, label, loop or old text"),
    option("--agent", metavar="VALUE", help="a client's name, or a shell command that reads its prompt on stdin"),
    *(option(f"--{key}", metavar="VALUE", help=f"use this as `{key}`, whatever is found") for key in _KEYS[2:]),
    flag("--force", help="find the tasks and checks anew for a loop of that name; what you chose or wrote stays"),
    flag("--no-trial", help="do not run the check to see whether it passes today"),
    example="treadle init",
)
def init_command(arguments: Namespace) -> int:
    if arguments.list:
        say(*(f"{name:<14} {purpose}" for name, purpose in RECIPES.items()))
        return 0
    project, recipe = Project(arguments.folder), arguments.recipe
    given = {key: value for key in _KEYS if (value := getattr(arguments, key))}
    folder = os.path.relpath(arguments.folder.resolve(), project.repo.root).removesuffix(".")
    with _console() as console:
        options = {"trial": not arguments.no_trial, "force": arguments.force}
        loop = init(project, arguments.name or recipe, given, console, recipe=recipe, folder=folder, **options)
    registry.note(project.repo)
    say(f"Wrote {loop.file}:", indented((project.repo.root / loop.file).read_text(encoding="utf-8").strip()))
    say(f"Next: {_next_step(Context(project, loop))}")
    return 0


@contextmanager
def _console() -> Iterator[Console]:
    """Show a trial's progress. A terminal also gets the latest line of the command that is being tried."""
    if not sys.stdout.isatty():
        yield Console(say)
        return
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, transient=True) as shown:
        line = shown.add_task("")
        yield Console(say, lambda text: shown.update(line, description=one_line(text, 60)))


def _next_step(context: Context) -> str:
    """Say what to type next: `treadle run`, unless that would be refused."""
    loop = context.loop
    if not loop.has_source:
        return 'treadle plan "GOAL" --write, or treadle add "TITLE"'
    try:
        require_agents(context)
        if loop.agent and (trouble := missing_script(context.repo, loop, loop.agent)):
            return trouble.fix
        for entry in context.source.read().entries if isinstance(loop.tasks, str) else ():
            if entry.state == "pending":
                require_check(loop, entry.task)
    except TreadleError as error:
        return error.fix
    return f"treadle run {loop.name}" if len(context.project.file_loops()) > 1 else "treadle run"


@command(
    option("path", nargs="?", type=Path, metavar="PATH", help="where to build it; by default a temporary folder"),
    option("--agent", metavar="A", help="use a real agent, at its real cost"),
    example="treadle demo --agent claude",
)
def demo_command(arguments: Namespace) -> int:
    folder = arguments.folder / arguments.path if arguments.path else Path(tempfile.mkdtemp(prefix="treadle-demo-"))
    demo.build(folder, arguments.agent)
    runner = Runner(Project(folder).open(demo.NAME))
    say(f"A sample repository with five tasks is in {folder}")
    if not arguments.agent:
        say("The agent is scripted: no model is called. It forgets a test, misses a case that the verifier")
        say("catches, needs a retry, claims a false success and asks a question. What judges it is the real engine.")
    say("")
    stopped = follow(runner, afar=folder)
    return 0 if stopped == "needs_human" else stops.of(stopped).exit_code
