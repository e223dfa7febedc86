"""`tick` and `watch`. Each loop has a thread, so that a long run delays no other loop."""

import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

from treadle.errors import TreadleError
from treadle.process.signals import trapped
from treadle.project.context import Context, Project
from treadle.project.pause import pause_of
from treadle.schedule import due, health
from treadle.schedule.plan import plan, remember
from treadle.schedule.turn import ScheduledRun, take_turn
from treadle.schedule.watcher import watching

_LOOK_EVERY = 2.0
_POLL = 0.2
_MOST_LOOPS_AT_ONCE = 64
ASK_EVERY = 60.0


class Scheduler:
    def __init__(self, project: Project, on_pulse: Callable[[], None] = lambda: None) -> None:
        self.broken: dict[str, TreadleError] = {}
        self.interrupted = False
        self._project = project
        self._on_pulse = on_pulse
        self._turns: dict[str, Future[list[ScheduledRun]]] = {}
        self._passed_over: set[str] = set()  # at the last look, because their turn was not over
        self._asked: dict[str, float] = {}

    def tick(self) -> list[ScheduledRun]:
        """Run what is due, and then whatever those runs have made due."""
        ran: list[ScheduledRun] = []
        with self._working() as threads:
            self._look(threads)
            while self._turns:
                ran += (ended := self._collect())
                if ended:
                    self._look(threads, again=True)
                elif freed := self._passed_over - self._turns.keys():
                    self._passed_over -= freed
                    self._look(threads, again=True, only=freed)
        return ran

    def watch(self, ask_every: float = ASK_EVERY) -> None:
        """Go on until a signal. `ask_every` is the seconds between two askings of a `when`."""
        health.tell_of_deaths(self._project, plan(self._project).values())
        with watching(self._project.state), self._working() as threads:
            looked = float("-inf")
            while not self.interrupted:
                if self._collect() or time.monotonic() - looked >= min(_LOOK_EVERY, ask_every):
                    looked = time.monotonic()
                    self._look(threads, ask_every=ask_every)
            while self._turns:
                self._collect()

    def _look(
        self, threads: ThreadPoolExecutor, *, again: bool = False, ask_every: float = 0.0, only: Collection[str] = ()
    ) -> None:
        planned = plan(self._project)
        self.broken = {name: error for name, (_, error) in planned.items() if error}
        health.tell_of_deaths(self._project, planned.values(), own=self._turns)
        for name, (context, error) in planned.items():
            if error or self.interrupted or (only and name not in only):
                continue
            remember(context)
            if pause_of(self._project, name):
                continue
            if name in self._turns:
                self._passed_over.add(name)
                continue
            ask = not again and time.monotonic() - self._asked.get(name, float("-inf")) >= ask_every
            ask = ask and bool(due.conditional_tasks(context))
            state = due.state_of(context)
            if ask:
                self._asked[name] = time.monotonic()
            if due.whole_run(context, state, by_time=not again) or (
                not again and (ask or state.under_way or due.is_unsaved(context, state))
            ):
                self._turns[name] = threads.submit(self._turn, context, again, ask)

    def _turn(self, seen: Context, again: bool, ask: bool) -> list[ScheduledRun]:
        # A project of its own: nothing that one run has cached is left for the next.
        project = Project(seen.repo.root, clock=seen.clock)
        with closing(project.database):
            return take_turn(Context(project, seen.loop), lambda: self.interrupted, again=again, conditions=ask)

    def _collect(self) -> list[ScheduledRun]:
        if self._turns:
            wait(self._turns.values(), _POLL, FIRST_COMPLETED)
        else:
            time.sleep(_POLL)
        ended = [name for name, turn in self._turns.items() if turn.done()]
        self._on_pulse()
        return [ran for name in ended for ran in self._turns.pop(name).result()]

    @contextmanager
    def _working(self) -> Iterator[ThreadPoolExecutor]:
        def handle(*_: object) -> None:
            self.interrupted = True

        with trapped(handle), ThreadPoolExecutor(_MOST_LOOPS_AT_ONCE) as threads:
            try:
                yield threads
            except BaseException:
                self.interrupted = True
                raise
