"""The time, as something that a test can control, and the time for which the machine has been awake."""

import time

_LONGEST_STEP = 0.75  # between two looks of a loop that looks several times a second
_A_SLEEP = 5.0  # less may be only a busy machine


class Clock:
    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class Stopwatch:
    """Counts the time for which this process could run. Its owner must read it at least twice a second.

    The system's steady clock stops for a closed lid, but not for a paused virtual machine or a stopped process.
    """

    def __init__(self) -> None:
        self.has_slept = False
        self._steady, self._wall, self._seconds = time.monotonic(), time.time(), 0.0

    def read(self) -> float:
        steady, wall = time.monotonic(), time.time()
        self.has_slept |= max(steady - self._steady, wall - self._wall) > _A_SLEEP
        self._seconds += min(steady - self._steady, _LONGEST_STEP)
        self._steady, self._wall = steady, wall
        return self._seconds
