"""`init` and `demo`."""

import shlex
import tempfile
from argparse import Namespace
from pathlib import Path

from treadle import demo
from treadle.cli.output import indented, say
from treadle.cli.parser import command, flag, option
from treadle.cli.running import follow
from treadle.runner.run import Runner
from treadle.starter.init import init
from treadle.starter.recipes import RECIPES
from treadle.steps.context import Project
from treadle.steps.ending import exit_code

_KEYS = ("tasks", "agent", "check", "setup")


@command(
    option("recipe", nargs="?", default="backlog", choices=list(RECIPES), metavar="RECIPE", help=", ".join(RECIPES)),
    flag("--list", help="say what each recipe is for"),
    option("--name", help="the loop's name; by default the recipe's"),
    option("--tasks", metavar="VALUE", help="the task file; or the recipe's glob, command, label, loop or old text"),
    *(option(f"--{key}", metavar="VALUE", help=f"use this as `{key}`, whatever is found") for key in _KEYS[1:]),
    flag("--force", help="replace a loop of that name"),
    flag("--no-trial", help="do not run the check to see whether it passes today"),
    example="treadle init",
)
def init_command(arguments: Namespace) -> int:
    if arguments.list:
        say(*(f"{name:<14} {purpose}" for name, purpose in RECIPES.items()))
        return 0
    project, recipe = Project(arguments.folder), arguments.recipe
    given = {key: value for key in _KEYS if (value := getattr(arguments, key))}
    loop = init(
        project,
        arguments.name or recipe,
        given,
        say,
        trial=not arguments.no_trial,
        recipe=recipe,
        force=arguments.force,
    )
    name = f" {loop.name}" if len(project.file_loops()) > 1 else ""
    say(f"Wrote {loop.file}:", indented((project.repo.root / loop.file).read_text(encoding="utf-8").strip()))
    say(f"Next: treadle run{name}" if loop.tasks else 'Next: treadle add "TITLE"')
    return 0


@command(
    option("path", nargs="?", type=Path, metavar="PATH", help="where to build it; by default a temporary folder"),
    option("--agent", metavar="A", help="use a real agent, at its real cost"),
    example="treadle demo --agent claude",
)
def demo_command(arguments: Namespace) -> int:
    folder = arguments.folder / arguments.path if arguments.path else Path(tempfile.mkdtemp(prefix="treadle-demo-"))
    demo.build(folder, arguments.agent)
    runner = Runner(Project(folder).open(demo.NAME))
    say(f"A sample repository with four failing tests is in {folder}")
    if not arguments.agent:
        say("The agent is scripted: no model is called. It gets one task right, one right on retry, claims a")
        say("success that is false, and asks a question. Everything that judges it is the real engine.")
    say("")
    stopped = follow(runner, prefix=f"treadle -C {shlex.quote(str(folder))}")
    return 0 if stopped == "needs_human" else exit_code(stopped)
