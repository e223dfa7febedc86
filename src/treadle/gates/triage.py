"""Whose fault a failed check is: the work's, the base's, or that of a test which fails now and then."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.gates.alone import fails_alone
from treadle.gates.checks import Checker, fault
from treadle.model.attempt import TIMED_OUT, CheckRun, Order, Stage
from treadle.suites import compare

_RUNS_IN_A_ROW = 5  # or, for a slow suite, as many as fit in:
_SECONDS_OF_RUNS = 600
_WAITS_FOR_THE_BASE = (0, 2, 5, 10)
_OUTAGE = re.compile(
    r"(?i)connect|ECONN|unreachable|unavailable|timed? ?out|resolv|getaddrinfo|socket|daemon|server|service|database"
)


class FailureTriage:
    def __init__(self, order: Order, checker: Checker, before: Mapping[str, CheckRun]) -> None:
        self._order, self._checker, self._before = order, checker, before

    def rerun(self, commit: str, failed: CheckRun) -> tuple[CheckRun, str]:
        """Try a failed check again, and give the run that counts and its fault. Raises if the base fails too."""
        blamed = failed, self._fault(failed)
        if self._is_plainly_the_works(failed) or self._fails_alone_too(commit, failed):
            return blamed
        base_has_flaked = self._is_worth_the_suite(failed) and self.require_sound_base(failed)
        if failed.exit_code == TIMED_OUT and not base_has_flaked:
            return blamed
        most = 1 if failed.setup else max(2, min(_RUNS_IN_A_ROW, int(_SECONDS_OF_RUNS / max(failed.seconds, 1))))
        tries = (self._run(commit, failed, Stage.AGAIN) for _ in range(most))
        passed = next((run for run in tries if not self._fault(run)), None) if base_has_flaked else next(tries)
        if not passed or self._fault(passed):
            return blamed
        # One failure is bad luck. A second is the work's doing, unless the base has such failures too.
        fails_again = not base_has_flaked and any(map(self._fault, tries))
        on_the_base = (self._run(self._order.base, failed, Stage.BASE) for _ in range(2 * most))
        if fails_again and not (self._was_sound(failed.command) and any(map(self._fault, on_the_base))):
            return failed, f"{blamed[1]}, though only now and then. Nothing shows that it did so without this work"
        return replace(passed, flaky=flaky_in(failed, passed)), ""

    def require_sound_base(self, failed: CheckRun) -> bool:
        """Whether the base failed as well, and then recovered."""
        order = self._order
        own = failed.setup or failed.command in order.loop.standing_checks
        commands = (
            []
            if failed.setup
            else list(filter(self._was_sound, [failed.command] if own else order.loop.standing_checks))
        )
        if not (commands or (failed.setup and not order.loop.allow_red)):
            return False
        for number, seconds in enumerate(_WAITS_FOR_THE_BASE):
            self._checker.pause(min(seconds, order.loop.limits.wait))
            broken = next(filter(self._fault, self._checker.run_afresh(order.base, commands, Stage.BASE)), None)
            if not broken:
                return number > 0
            if number and broken.exit_code == TIMED_OUT:
                break
        assert broken
        raise TreadleError(
            f"no task is to blame: without its work too, {broken.explained(self._fault(broken))}",
            f"see to what the checks need, such as a service, and run again. The work on `{order.task.id}` is kept",
        )

    def _is_plainly_the_works(self, failed: CheckRun) -> bool:
        """Whether only the work's own tests fail, or none ran."""
        before, failing = self._before.get(failed.command), compare.failing(failed.tests)
        if failed.passed and not failing:
            return True
        if not (before and before.tests and failing):
            return False
        return not compare.lost(before.tests, failed.tests) and all(before.tests.get(t) != "passed" for t in failing)

    def _fails_alone_too(self, commit: str, failed: CheckRun) -> bool:
        before = self._before.get(failed.command)
        if not before or failed.command not in self._order.loop.check:
            return False
        return bool(fails_alone(self._order, self._checker, commit, before, compare.failing(failed.tests)))

    def _is_worth_the_suite(self, failed: CheckRun) -> bool:
        """Whether to try the base too.

        A task's own check mostly fails for want of work, so then the base is asked only before the task is given up.
        """
        order = self._order
        if failed.setup or failed.command in order.loop.standing_checks or failed.exit_code == TIMED_OUT:
            return True
        return order.number >= order.loop.limits.attempts or bool(_OUTAGE.search(failed.output))

    def _was_sound(self, command: str) -> bool:
        before = self._before.get(command)
        if command not in self._order.loop.standing_checks:
            return bool(before and before.passed)
        return not self._fault(before) if before else not self._order.loop.allow_red

    def _run(self, commit: str, like: CheckRun, stage: Stage) -> CheckRun:
        runs = self._checker.run_afresh(commit, [] if like.setup else [like.command], stage)
        return runs[0] if runs else replace(like, exit_code=0, output="")

    def _fault(self, run: CheckRun) -> str:
        return fault(run, self._before.get(run.command), tolerant=self._order.tolerates_red(run.command))


def flaky_in(failed: CheckRun, passed: CheckRun) -> tuple[str, ...]:
    """The tests that failed once and then passed, or else the command."""
    return tuple(compare.fixed(failed.tests, passed.tests)) or (failed.command,)
