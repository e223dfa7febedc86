"""`tick`, `watch` and `health` over all projects.

A quick look here says whether a project has anything to do. One that has gets a process of its own, with its own `env`
file, so that neither its secrets nor its faults reach another.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from treadle.alerts import outbox
from treadle.config.user import user_folder
from treadle.ledger.facts import Fact
from treadle.process.relay import relay
from treadle.process.signals import trapped
from treadle.project import registry
from treadle.project.across import ProjectFault, across
from treadle.project.context import Project
from treadle.project.pause import pause_of
from treadle.schedule import due, health
from treadle.schedule.health import Health
from treadle.schedule.plan import ScheduledLoop, plan, remember, vanished
from treadle.schedule.symptoms import Symptom
from treadle.schedule.turn import ScheduledRun
from treadle.schedule.watcher import dead_watcher, watching

T = TypeVar("T")
_WITH_ENV = 'set -a; [ ! -f "$0" ] || . "$0"; exec "$@"'
_MOST_PROCESSES = 256
_POLL = 0.2
_HEALTH_PATIENCE = 120.0


class _Look(NamedTuple):
    state: Path
    loops: list[Health]
    secrets: set[str]
    has_news: bool  # to tell someone; or a runner, whose pulse only a longer look can feel
    has_work: bool


class Fleet:
    def __init__(self, on_line: Callable[[Path, str], None] = lambda root, line: None) -> None:
        self.interrupted = False
        self.troubles: list[ProjectFault] = []  # at the last look, and since
        self._on_line = on_line
        self._looks: dict[Path, _Look] = {}

    def tick(self) -> dict[Path, list[ScheduledRun]]:
        with self._working() as threads:
            ticks = self._start_ticks(threads)
        return {root: tick.result() for root, tick in ticks.items()}

    def watch(self, every: float) -> None:
        """Keep ticking every project.

        As cron would call `tick`: a project's long run delays none of its other loops.
        """
        named: list[ProjectFault] = []
        with watching(user_folder()), self._working() as threads:
            while not self.interrupted:
                next_look = time.monotonic() + every
                self._start_ticks(threads)
                for trouble in (trouble for trouble in self.troubles if trouble not in named):
                    self._on_line(*trouble)
                named = list(self.troubles)
                while not self.interrupted and time.monotonic() < next_look:
                    time.sleep(_POLL)

    def check(self) -> dict[Path, list[Health]]:
        self._look()
        if watcher := dead_watcher(user_folder()):
            self.troubles.append(ProjectFault(user_folder(), f"{watcher} died, so nothing starts the loops"))
        with self._working() as threads:
            closer = {
                root: threads.submit(self._ask, root, "health", list[Health], _HEALTH_PATIENCE)
                for root, look in self._looks.items()
                if look.has_news
            }
        return {root: (root in closer and closer[root].result()) or look.loops for root, look in self._looks.items()}

    def _start_ticks(self, threads: ThreadPoolExecutor) -> dict[Path, Future[list[ScheduledRun]]]:
        self._look()
        for root, look in self._looks.items():
            problems = (problem for loop in look.loops for problem in loop.problems)
            self.troubles += [ProjectFault(root, problem.message) for problem in problems if problem.kind == "broken"]
        wanted = (root for root, look in self._looks.items() if look.has_work)
        return {root: threads.submit(self._ask, root, "tick", list[ScheduledRun]) for root in wanted}

    def _look(self) -> None:
        self._looks, self.troubles = across(registry.roots(), _look_at, writes=True)

    def _ask(self, root: Path, command: str, kind: type[list[T]], patience: float = float("inf")) -> list[T]:
        looks, deadline = self._looks, time.monotonic() + patience
        if not (own := looks.get(root)):
            return []
        # A loop keeps only its own repository's secrets from its agents.
        withheld = {name for look in looks.values() for name in look.secrets} - own.secrets
        env = {name: value for name, value in os.environ.items() if name not in withheld}
        treadle = sys.executable, "-P", "-m", "treadle", "-C", str(root), command, "--json"
        argv = ["/bin/sh", "-c", _WITH_ENV, str(own.state / "env"), *treadle]
        ended = relay(
            argv, env, lambda line: self._on_line(root, line), lambda: self.interrupted or time.monotonic() > deadline
        )
        try:
            return msgspec.json.decode(ended.stdout, type=kind)
        except msgspec.DecodeError:
            said = ended.stderr.decode(errors="replace").strip()
            self.troubles.append(ProjectFault(root, said or f"`treadle {command}` was ended before it had answered"))
            return []

    @contextmanager
    def _working(self) -> Iterator[ThreadPoolExecutor]:
        def handle(*_: object) -> None:
            self.interrupted = True

        with trapped(handle), ThreadPoolExecutor(_MOST_PROCESSES) as threads:
            yield threads


def _look_at(project: Project) -> _Look:
    loops = list(plan(project).values())
    found = [health.overview(each) for each in loops]
    has_news = has_work = bool(vanished(project) or dead_watcher(project.state))
    for each, seen in zip(loops, found, strict=True):
        told = each.context.ledger.facts.get(Fact.SYMPTOMS_TOLD, list[Symptom]) or []
        changed = {symptom.kind for symptom in {*told} ^ {*seen.problems}}
        busy = seen.running or bool(outbox.waiting(each.context).alerts)
        has_news |= busy or bool(changed)
        has_work |= _may_be_due(each) or busy or not changed.isdisjoint(health.DEATHS)
    secrets = {name for each in loops for name in each.context.loop.secret_names}
    return _Look(project.state, found, secrets, has_news, has_work)


def _may_be_due(each: ScheduledLoop) -> bool:
    context = each.context
    if each.error:
        return False
    remember(context)
    state = due.state_of(context)
    causes = due.whole_run(context, state), due.resumption(context, state), due.conditional_tasks(context)
    return not pause_of(context.project, context.loop.name) and (any(causes) or due.is_unsaved(context, state))
