"""`projects`, and what the commands with `--all` share."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec

from treadle.cli.output import aside, say, say_json, warn
from treadle.cli.parser import JSON, command, option
from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.inbox.lookup import loops_of, readable_loops
from treadle.project import registry
from treadle.project.across import ProjectFault, across
from treadle.project.context import Context, Project
from treadle.text import columns, listed

T = TypeVar("T")


class Visited(NamedTuple, Generic[T]):
    root: Path | None  # the project's, where there may be several
    name: str  # the loop's, with its project's in that case
    answer: T


@command(
    option("action", nargs="?", choices=("add", "remove")),
    option("folders", nargs="*", type=Path, metavar="DIR", help="by default, this repository"),
    JSON,
    example="treadle projects add ~/src/shop ~/src/blog",
)
def projects_command(arguments: Namespace) -> int:
    done = []
    for folder in (arguments.folder / one for one in arguments.folders or [""] if arguments.action):
        if arguments.action == "remove":
            done.append(f"Removed {registry.remove(folder)} from your projects. Nothing in it has changed.")
        else:
            registry.add(repo := Repo.find(folder))
            done.append(f"Added {repo.root}.")
    if done and not arguments.json:
        say(*done)
        return 0
    roots = registry.roots()
    found, troubles = across(roots, lambda project: (project.loop_names(), _unreadable(project)))
    found |= {root: ([], message) for root, message in troubles}
    if arguments.json:
        say_json([{"project": str(root), "loops": found[root][0], "problem": found[root][1]} for root in roots])
    else:
        rows = [(str(root), listed(found[root][0]), (found[root][1] or "").partition("\n")[0]) for root in roots]
        say(*columns(rows) or ["There are no projects yet. `treadle init` and `treadle run` add theirs."])
    return 0


def all_roots(arguments: Namespace) -> list[Path]:
    if getattr(arguments, "loop", None):
        raise TreadleError("--all is for every loop of every project", "leave out the loop's name")
    return registry.roots()


def loops_asked(arguments: Namespace, ask: Callable[[Context, Path | None], T]) -> list[Visited[T]]:
    """Ask each loop that the command is about: this project's, or with `--all` every project's.

    `ask` is also given the folder that commands must name, where they are to work from anywhere.
    """
    if arguments.all:
        found = _every_loop(arguments, lambda context: (context.loop.name, ask(context, context.repo.root)))
        names = registry.names_of(list(dict(found)))
        return [Visited(root, f"{names[root]}/{loop}", answer) for root, (loop, answer) in found]
    contexts, troubles = readable_loops(Project.to_look_at(arguments.folder), arguments.loop)
    warn(troubles)
    return [Visited(None, context.loop.name, ask(context, None)) for context in contexts]


def _every_loop(arguments: Namespace, ask: Callable[[Context], T]) -> list[tuple[Path, T]]:
    """The answer of each loop of each project, once the troubles have been named."""

    def ask_each(project: Project) -> tuple[list[T], list[str]]:
        contexts, problems = loops_of(project)
        return list(map(ask, contexts)), problems

    if not (roots := all_roots(arguments)):
        aside("There are no projects yet. `treadle projects add DIR` adds one.")
    found, troubles = across(roots, ask_each)
    troubles += [ProjectFault(root, problem) for root, (_, problems) in found.items() for problem in problems]
    name_troubles(troubles, aside if arguments.json else say)
    return [(root, answer) for root, (answers, _) in found.items() for answer in answers]


def name_troubles(troubles: Iterable[ProjectFault], write: Callable[[str], None]) -> None:
    for root, message in troubles:
        write(f"{root}: {message}")


def say_rows(rows: Iterable[tuple[Path | None, msgspec.Struct]]) -> None:
    say_json([{"project": str(root), **msgspec.structs.asdict(row)} if root else row for root, row in rows])


def flattened(found: Mapping[Path, Sequence[T]]) -> list[tuple[Path, T]]:
    return [(root, row) for root, rows in found.items() for row in rows]


def _unreadable(project: Project) -> str | None:
    try:
        for name in project.loop_names():
            project.open(name)
    except TreadleError as error:
        return str(error)
    return None
