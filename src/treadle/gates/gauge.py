"""Running one metric's command on clean checkouts, with the machine to itself."""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from random import SystemRandom
from statistics import median, stdev

from treadle.errors import TreadleError
from treadle.gates import noise
from treadle.model.attempt import TIMED_OUT
from treadle.model.metric import Measurement, Metric, Reading
from treadle.process.output import Tail
from treadle.text import tail_of
from treadle.workspace.slot import Slot

_LONGEST_LINE = 4096


class NoNumber(TreadleError):
    def __init__(self, commit: str, problem: str) -> None:
        super().__init__(problem)
        self.commit = commit


class Gauge:
    def __init__(self, metric: Metric, slot: Slot, log: Path, halt: Callable[[], bool]) -> None:
        self._metric, self._slot, self._log, self._halt = metric, slot, log, halt
        self._pool = slot.pool
        # Whether the number has ever varied on the same files. A coarse clock may well repeat itself a few times.
        self._memory = self._pool.state / "metrics" / hashlib.sha256(ascii(metric.command).encode()).hexdigest()

    def number_of_base(self, base: str) -> float:
        """Give the number of a commit that work builds on, or raise the error that stops the run."""
        key = self._key(base)
        if key not in self._pool.numbers:
            known = tail_of(self._memory, 100)
            try:
                with self._slot.alone(self._halt):
                    numbers = [self._number(base) for _ in range(1 if known == "steady" else noise.FIRST_RUNS)]
            except NoNumber as error:
                raise self._fault_of_base(error) from None
            if not known:
                self._remember("steady" if len(set(numbers)) == 1 else "varies")
            self._pool.numbers[key] = median(numbers)
        return self._pool.numbers[key]

    def compare(self, old: str, new: str, *, only_gains: bool = False) -> Measurement:
        """Measure two commits in turn. Raises NoNumber if the new one gives none."""
        cost, known = self._metric.cost, self.number_of_base(old)
        runs = (lambda: cost(self._number(old))), (lambda: cost(self._number(new)))
        try:
            with self._slot.alone(self._halt):
                found = noise.compare_steady(*runs, cost(known)) if self.is_steady else None
                if not found:
                    self._remember("varies")
                    found = noise.compare_noisy(*runs, SystemRandom(), only_gains=only_gains)
        except NoNumber as error:
            raise (self._fault_of_base(error) if error.commit == old else error) from None
        before, after = (_reading(list(map(cost, costs))) for costs in (found.old, found.new))
        self._pool.numbers[self._key(new)] = after.median
        return Measurement(self._metric.command, found.difference, before, after, len(found.old) + len(found.new))

    @property
    def is_steady(self) -> bool:
        return tail_of(self._memory, 100) == "steady"

    def _number(self, commit: str) -> float:
        if failed := self._slot.check_out(commit, self._log, self._halt):
            raise NoNumber(commit, failed.explained())
        self._slot.clear_reports()
        stdout, variables = Tail(_LONGEST_LINE), {"TREADLE_JUNIT": str(self._slot.junit_file)}
        run = self._slot.run(self._metric.command, variables, self._log, self._halt, stdout=stdout.write)
        if not run.passed:
            raise NoNumber(commit, run.explained("ran out of time" if run.exit_code == TIMED_OUT else ""))
        if (number := number_in(stdout.text())) is None:
            raise NoNumber(commit, run.explained("printed no number as the last line of its stdout"))
        return number

    def _fault_of_base(self, error: NoNumber) -> TreadleError:
        loop = self._pool.loop
        key = "ratchet" if self._metric in loop.ratchet else "metric"
        fix = "have it exit 0, and print last a number alone, or `METRIC name=number`. Commit the files that it runs"
        return loop.error(key, f"without any work, on a clean checkout of {error.commit[:10]}, {error.message}", fix)

    def _key(self, commit: str) -> tuple[str, str]:
        return self._metric.command, self._pool.repo.objects.tree_of(commit)

    def _remember(self, word: str) -> None:
        self._memory.parent.mkdir(parents=True, exist_ok=True)
        self._memory.write_text(word)


def number_in(stdout: str) -> float | None:
    """Read the last line, which is a finite number alone, or `METRIC name=number`."""
    line = stdout.rstrip().rpartition("\n")[2].strip()
    try:
        number = float(line.partition("=")[2] if line.startswith("METRIC ") else line)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _reading(numbers: list[float]) -> Reading:
    return Reading(median(numbers), stdev(numbers) if len(numbers) > 1 else 0)
