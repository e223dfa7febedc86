"""`treadle` with no command: how this project stands, and what to type next."""

from argparse import Namespace

from treadle.cli.output import aside, say
from treadle.cli.parser import overview
from treadle.cli.status import status_command
from treadle.errors import TreadleError
from treadle.project.context import Project


def say_how_it_stands(arguments: Namespace) -> int:
    try:
        project = Project.to_look_at(arguments.folder)
    except TreadleError:
        aside(overview())
        return 2
    if project.loop_names():
        return status_command.handler(Namespace(folder=arguments.folder, loop=None, all=False, json=False))
    say(
        "This repository has no loop yet.",
        "  treadle prove    judges the changes of this checkout, and needs none",
        "  treadle init     writes one from your task list, your tests and your agent",
        "  treadle --help   lists the commands",
    )
    return 0
