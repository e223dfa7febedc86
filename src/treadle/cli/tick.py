"""`tick`, `watch`, `health`, `pause` and `resume`."""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from treadle.cli.output import aside, event_line, say, say_exactly, say_json
from treadle.cli.parser import ALL, JSON, command, option
from treadle.cli.projects import all_roots, flattened, name_troubles, say_rows
from treadle.config.values import typed
from treadle.errors import TreadleError
from treadle.ledger import events_since
from treadle.model import stops
from treadle.model.loop import Seconds
from treadle.project import pause, registry
from treadle.project.across import across
from treadle.project.context import Project
from treadle.schedule import health, units
from treadle.schedule.fleet import Fleet
from treadle.schedule.plan import plan, vanished
from treadle.schedule.scheduler import ASK_EVERY, Scheduler
from treadle.text import counted, indented, moment, printable

_PRINT = option("--print", choices=units.SYSTEMS, dest="system", help="print what to install, and run nothing")
_LOOPS = option("loop", nargs="?", metavar="LOOP", help="by default, all")
_ERROR, _INTERRUPTED = 2, 130


@command(ALL, _PRINT, JSON, example="treadle tick --all --print cron")
def tick_command(arguments: Namespace) -> int:
    if arguments.system:
        return _print_unit(arguments, "tick")
    if arguments.all:
        return _tick_all(arguments)
    project = _with_loops(Project(arguments.folder))
    scheduler = Scheduler(project, _Events(project, json=arguments.json).show)
    ran = scheduler.tick()
    for error in (*scheduler.broken.values(), *(each.error for each in ran if each.error)):
        aside(f"treadle: {error}")
    if arguments.json:
        say_json(ran)
    elif not ran and sys.stdout.isatty():  # cron's log would get this line every minute
        say("Nothing is due.", *_outlook(project))
    if scheduler.interrupted:
        return _INTERRUPTED
    return _ERROR if scheduler.broken or any(each.error for each in ran) else 0


@command(
    ALL,
    option(
        "--ask-every", default=str(ASK_EVERY), metavar="TIME", help="how often `when` is asked, and --all looks (1m)"
    ),
    example="treadle watch",
)
def watch_command(arguments: Namespace) -> int:
    try:
        ask_every = typed(arguments.ask_every, Seconds)
    except ValueError as expected:
        raise TreadleError(f"--ask-every cannot be {arguments.ask_every!r}", f"give {expected}") from None
    if arguments.all:
        say(f"Watching {counted(len(all_roots(arguments)), 'project')}, and any that you add. Ctrl-C ends it.")
        Fleet(_relayed(sys.stdout)).watch(ask_every)
        return _INTERRUPTED
    project = _with_loops(Project(arguments.folder))
    events = _Events(project)
    say(f"Watching {project.repo.root}. Ctrl-C ends it; a run under way goes on at the next start.", *_outlook(project))
    Scheduler(project, events.show).watch(ask_every)
    return _INTERRUPTED


@command(_LOOPS, ALL, _PRINT, JSON, example="treadle health")
def health_command(arguments: Namespace) -> int:
    if arguments.system:
        return _print_unit(arguments, "health")
    if arguments.all:
        return _health_of_all(arguments)
    project = _with_loops(Project(arguments.folder))
    found = health.check(project, arguments.loop and project.loop_name(arguments.loop))
    if arguments.json:
        say_json(found)
    else:
        say(*(line for each in found for line in _described(each)))
    return 0 if all(each.healthy for each in found) else 1


@command(
    _LOOPS,
    ALL,
    option("--until", metavar="WHEN", help="a duration such as 3d, a time such as 18:00, or a date"),
    example="treadle pause --until 2031-01-06",
)
def pause_command(arguments: Namespace) -> int:
    until = None if arguments.until is None else pause.moment_in(arguments.until, time.time())

    def pause_one(project: Project, name: str) -> str:
        pause.pause(project, name, until)
        running = " Its run goes on; `treadle stop` ends that." if project.is_running(name) else ""
        return f"{name} is paused{_until(until)}.{running}"

    return _for_each_loop(arguments, pause_one, "There is no loop to pause.")


@command(_LOOPS, ALL, example="treadle resume")
def resume_command(arguments: Namespace) -> int:
    def resume_one(project: Project, name: str) -> str:
        return f"{name} starts by itself again." if pause.resume(project, name) else ""

    return _for_each_loop(arguments, resume_one, "Nothing is paused.")


def _for_each_loop(arguments: Namespace, act: Callable[[Project, str], str], otherwise: str) -> int:
    if not arguments.all:
        project = Project(arguments.folder)
        say(*list(filter(None, (act(project, name) for name in project.named_loops(arguments.loop)))) or [otherwise])
        return 0
    roots = all_roots(arguments)
    said, troubles = across(roots, lambda project: [act(project, name) for name in project.loop_names()], writes=True)
    names = registry.names_of(roots)
    say(*[f"{names[root]}/{line}" for root, line in flattened(said) if line] or [otherwise])
    name_troubles(troubles, aside)
    return _ERROR if any(trouble.root.exists() for trouble in troubles) else 0


def _print_unit(arguments: Namespace, job: units.Job) -> int:
    say_exactly(units.unit(None if arguments.all else _with_loops(Project(arguments.folder)), arguments.system, job))
    return 0


def _tick_all(arguments: Namespace) -> int:
    fleet = Fleet(_relayed(sys.stderr if arguments.json else sys.stdout))
    ran = flattened(fleet.tick())
    name_troubles(fleet.troubles, aside)
    if arguments.json:
        say_rows(ran)
    elif not ran and sys.stdout.isatty():
        say("Nothing is due.")
    if fleet.interrupted:
        return _INTERRUPTED
    return _ERROR if fleet.troubles or any(each.error for _, each in ran) else 0


def _health_of_all(arguments: Namespace) -> int:
    names, fleet = registry.names_of(all_roots(arguments)), Fleet()
    found = sorted(flattened(fleet.check()), key=lambda pair: pair[1].healthy)
    name_troubles(fleet.troubles, aside if arguments.json else say)
    if arguments.json:
        say_rows(found)
    else:
        say(*(f"{names.get(root, root)}/" + "\n".join(_described(each)) for root, each in found))
    return 1 if fleet.troubles or not all(each.healthy for _, each in found) else 0


def _relayed(stream: TextIO) -> Callable[[Path, str], None]:
    def show(root: Path, line: str) -> None:
        with suppress(OSError):  # the reader has gone, and the work goes on
            stream.write(printable(f"{root.name}: {line}\n"))
            stream.flush()

    return show


def _until(at: float | None) -> str:
    return f" until {moment(at)}" if at else ""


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
        past = f"It last ran {moment(run.started)}: {stops.of(run.stopped).words}."
    else:
        past = f"Its last run began {moment(run.started)}." if run else "It has never run."
    starts = [moment(found.next_run)] if found.next_run else []
    starts += [f"after {leader}" for leader in found.follows if not found.paused]
    paused = [f"paused{_until(found.paused_until)}"] if found.paused else []
    verdict = ", ".join([*dict.fromkeys(problem.kind for problem in found.problems), *paused]) or "ok"
    yield f"{found.loop}: {verdict}. {past}" + (f" Due: {', or '.join(starts)}." if starts else "")
    yield from (indented(problem.message, 2) for problem in found.problems)
