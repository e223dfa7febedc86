"""What can stop a run from outside, and the pulse that keeps its time."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from treadle.ledger import Ledger
from treadle.process.signals import trapped

_PULSE = 0.1
_SAVE_EVERY = 1.0


class StopControl:
    def __init__(self, ledger: Ledger) -> None:
        self.stopped: str | None = None  # once set, no attempt begins
        self.error: BaseException | None = None
        self.waiting_until: float | None = None  # time spent waiting for an agent is not the run's
        self._ledger = ledger
        self._at_once = False
        self._announced = False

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
                yield
            finally:
                over.set()
                pulse.join()

    def _beat(self, run: int, on_pulse: Callable[[], None], over: threading.Event) -> None:
        last, unsaved, ended = time.monotonic(), 0.0, False
        try:
            while not ended:
                ended = over.wait(_PULSE)
                now = time.monotonic()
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
