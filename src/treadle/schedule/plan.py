"""The loops of a repository as the scheduler sees them, broken ones too."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from treadle.errors import TreadleError, nearest
from treadle.ledger import loops_with
from treadle.ledger.facts import Fact
from treadle.model.loop import Loop
from treadle.project.context import Context, Project
from treadle.schedule.times import times_of
from treadle.text import listed


class ScheduledLoop(NamedTuple):
    context: Context  # with an error: only the settings that it last had for schedules and alerts
    error: TreadleError | None = None


def plan(project: Project) -> dict[str, ScheduledLoop]:
    planned = {name: _read(project, name) for name in project.loop_names()}
    follows = {name: () if error else context.loop.follows for name, (context, error) in planned.items()}
    for name, (context, error) in planned.items():
        try:
            if not error:
                times_of(context.loop)
                _require_leaders(context.loop, follows)
        except TreadleError as found:
            planned[name] = ScheduledLoop(context, found)
    return planned


def require_valid(project: Project, loop: Loop) -> None:
    """Refuse a bad `schedule` or `follows`."""
    times_of(loop)
    follows = {name: context.loop.follows for name, (context, _) in plan(project).items()}
    _require_leaders(loop, follows | {loop.name: loop.follows})


def remember(context: Context) -> None:
    """Keep whom to tell, for the day that the loop's file cannot be read."""
    loop, facts = context.loop, context.ledger.facts
    brief = Loop(loop.name, loop.file, schedule=loop.schedule, follows=loop.follows, notify=loop.notify, ping=loop.ping)
    wanted = (
        replace(brief, language=loop.language) if loop.schedule or loop.follows or loop.notify or loop.ping else None
    )
    if facts.get(Fact.SCHEDULED_LOOP, Loop) != wanted:
        facts.set(Fact.SCHEDULED_LOOP, wanted)


def vanished(project: Project) -> list[Context]:
    """Loops that started by themselves until their file went, as it does when another branch is checked out."""
    names = set(loops_with(project.database, Fact.SCHEDULED_LOOP)) - set(project.loop_names())
    contexts = [project.as_remembered(name) for name in sorted(names)]
    return [context for context in contexts if context.loop.schedule or context.loop.follows]


def _read(project: Project, name: str) -> ScheduledLoop:
    try:
        return ScheduledLoop(project.open(name))
    except TreadleError as error:
        return ScheduledLoop(project.as_remembered(name), error)


def _require_leaders(loop: Loop, follows: Mapping[str, tuple[str, ...]]) -> None:
    for leader in loop.follows:
        if leader not in follows:
            fix = f"{nearest(leader, list(follows))}The loops are {listed(list(follows))}"
            raise loop.error("follows", f"`follows` names `{leader}`, but there is no such loop", fix)
    paths, seen = [[loop.name]], set()
    for path in paths:
        for leader in follows.get(path[-1], ()):
            if leader == loop.name:
                message = f"`follows` makes a cycle, which would never end: {' follows '.join([*path, leader])}"
                raise loop.error("follows", message, "take one of them out, and give that loop a `schedule`")
            if leader not in seen:
                seen.add(leader)
                paths.append([*path, leader])
