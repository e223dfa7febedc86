"""What can stop a run from outside, and the pulse that keeps its time and keeps the machine awake."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from treadle.ledger import Ledger
from treadle.process.awake import Wakefulness, has_battery
from treadle.process.clock import Stopwatch
from treadle.process.signals import trapped

_PULSE = 0.1
_SAVE_EVERY = 1.0
_WORTH_A_SLEEP = 3600


class StopControl:
    def __init__(self, ledger: Ledger) -> None:
        self.stopped: str | None = None  # once set, no attempt begins
        self.error: BaseException | None = None
        self.waiting_until: float | None = None  # time spent waiting for an agent is not the run's
        self._ledger = ledger
        self._at_once = False
        self._announced = False
        self._awake = Wakefulness()

    @contextmanager
    def waiting(self, until: float, seconds: float) -> Iterator[None]:
        """Stop the run's time. For a long wait the machine may sleep, and the run goes on when it wakes."""
        self.waiting_until = until
        self._awake.want(seconds < _WORTH_A_SLEEP)
        try:
            yield
        finally:
            self.waiting_until = None
            self._awake.want(True)

    def stop(self, why: str, *, at_once: bool = False) -> None:
        self.stopped = why if why == "interrupted" else self.stopped or why
        self._at_once |= at_once

    def fail(self, error: BaseException) -> None:
        self.error = self.error or error
        self.stop("error")

    def halted(self) -> bool:
        """Whether even the attempts under way must end."""
        return self._at_once

    def poll(self, run: int) -> None:
        if request := self._ledger.runs[run].request:
            self.stop("requested", at_once=request == "now")

    @contextmanager
    def watching(self, run: int, on_pulse: Callable[[], None]) -> Iterator[None]:
        over = threading.Event()
        pulse = threading.Thread(target=self._beat, args=(run, on_pulse, over), daemon=True)
        with trapped(self._signalled):
            pulse.start()
            try:
                self._awake.want(True)
                if not self._awake.way and has_battery():
                    text = "nothing keeps this machine awake, so the run may pause when you leave: see `treadle doctor`"
                    self._ledger.journal.add("warning", text)
                yield
            finally:
                self._awake.want(False)
                over.set()
                pulse.join()

    def _beat(self, run: int, on_pulse: Callable[[], None], over: threading.Event) -> None:
        stopwatch, last, unsaved, ended = Stopwatch(), 0.0, 0.0, False
        try:
            while not ended:
                ended = over.wait(_PULSE)
                now = stopwatch.read()
                unsaved, last = unsaved + (0 if self.waiting_until else now - last), now
                if unsaved >= _SAVE_EVERY or ended:
                    self._ledger.runs.add_seconds(run, unsaved)
                    unsaved = 0.0
                self.poll(run)
                self._announce()
                on_pulse()
        except BaseException as error:
            # Without a pulse, no limit on time would hold.
            self.fail(error)
            self._at_once = True

    def _announce(self) -> None:
        if self.stopped == "interrupted" and not self._at_once and not self._announced:
            self._announced = True
            self._ledger.journal.add("stopping", "after the current attempt. Press Ctrl-C again to end it now")

    def _signalled(self, number: int, _: object) -> None:
        self.stop("interrupted", at_once=number != signal.SIGINT or self.stopped == "interrupted")
