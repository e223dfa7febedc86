"""`tick`, `watch` and `health`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator

from treadle.cli import summary
from treadle.cli.output import aside, event_line, indented, say, say_exactly, say_json
from treadle.cli.parser import JSON, command, option
from treadle.config.values import typed
from treadle.errors import TreadleError
from treadle.ledger.figures import events_since
from treadle.model.loop import Seconds
from treadle.schedule import health, units
from treadle.schedule.plan import plan, vanished
from treadle.schedule.scheduler import ASK_EVERY, Scheduler
from treadle.schedule.troubles import local_time
from treadle.steps.context import Project
from treadle.text import printable

_PRINT = option("--print", choices=units.SYSTEMS, dest="system", help="print what to install, and run nothing")
_ERROR, _INTERRUPTED = 2, 130


@command(_PRINT, JSON, example="treadle tick --print cron")
def tick_command(arguments: Namespace) -> int:
    project = _with_loops(Project(arguments.folder))
    if arguments.system:
        say_exactly(units.unit(project, arguments.system, "tick"))
        return 0
    scheduler = Scheduler(project, _Events(project, json=arguments.json).show)
    ran = scheduler.tick()
    for error in (*scheduler.broken.values(), *(each.error for each in ran if each.error)):
        aside(f"treadle: {error}")
    if arguments.json:
        say_json(ran)
    elif not ran and sys.stdout.isatty():  # cron's log would get this line every minute
        say("Nothing is due.", *_outlook(project))
    return _INTERRUPTED if scheduler.interrupted else _ERROR if scheduler.broken or any(r.error for r in ran) else 0


@command(
    option("--ask-every", default=str(ASK_EVERY), metavar="TIME", help="how often a task's `when` is asked (1m)"),
    example="treadle watch",
)
def watch_command(arguments: Namespace) -> int:
    try:
        ask_every = typed(arguments.ask_every, Seconds)
    except ValueError as expected:
        raise TreadleError(f"--ask-every cannot be {arguments.ask_every!r}", f"give {expected}") from None
    project = _with_loops(Project(arguments.folder))
    events = _Events(project)
    say(f"Watching {project.repo.root}. Ctrl-C ends it; a run under way goes on at the next start.", *_outlook(project))
    Scheduler(project, events.show).watch(ask_every)
    return _INTERRUPTED


@command(option("loop", nargs="?", metavar="LOOP", help="by default, all"), _PRINT, JSON, example="treadle health")
def health_command(arguments: Namespace) -> int:
    project = _with_loops(Project(arguments.folder))
    if arguments.system:
        say_exactly(units.unit(project, arguments.system, "health"))
        return 0
    found = health.check(project, arguments.loop and project.loop_name(arguments.loop))
    if arguments.json:
        say_json(found)
    else:
        say(*(line for each in found for line in _described(each)))
    return 0 if all(each.healthy for each in found) else 1


class _Events:
    """Prints what has happened since it last did."""

    def __init__(self, project: Project, *, json: bool = False) -> None:
        self._project = project
        self._stream = sys.stderr if json else sys.stdout
        self._seen = project.ledger("").journal.last_id()

    def show(self) -> None:
        try:
            for event in events_since(self._project.database, self._seen):
                self._seen = event.id
                print(printable(event_line(event, dated=True, loop=True)), file=self._stream, flush=True)
        except OSError:  # the reader has gone, and the work goes on
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


def _with_loops(project: Project) -> Project:
    if not project.loop_names() and not (project.has_ledger and vanished(project)):
        project.loop_name(None)  # says that there is none, and how to write one
    return project


def _outlook(project: Project) -> list[str]:
    return [line for each in plan(project).values() for line in _described(health.overview(each))]


def _described(found: health.Health) -> Iterator[str]:
    run = found.last_run
    if found.running:
        past = "It is running now."
    elif run and run.stopped:
        past = f"It last ran {local_time(run.started)}: {summary.why_stopped(run.stopped)}."
    else:
        past = f"Its last run began {local_time(run.started)}." if run else "It has never run."
    starts = [local_time(found.next_run)] if found.next_run else []
    starts += [f"after {leader}" for leader in found.follows]
    verdict = ", ".join(dict.fromkeys(problem.kind for problem in found.problems)) or "ok"
    yield f"{found.loop}: {verdict}. {past}" + (f" Due: {', or '.join(starts)}." if starts else "")
    yield from (indented(problem.message, 2) for problem in found.problems)
