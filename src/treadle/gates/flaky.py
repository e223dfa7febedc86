"""Gate: no new test passes only by luck. One could pass for proof, and would then fail the tasks that follow."""

import re
import time

from treadle.gates.alone import narrowed_to
from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling
from treadle.model.attempt import CheckRun, Stage
from treadle.suites import compare
from treadle.text import listed

_MOST_RUNS = 10  # or as many as fit in this time, but two at least:
_SECONDS_OF_RUNS = 10
_CHANCE = re.compile(
    r"(?i:random|uuid)|\b(?:rand\w*|shuffle|secrets|[Ff]aker|getpid|process\.pid)\b|\bhash\("
    r"|\b(?:[Nn]ow|utcnow|time|time_ns|monotonic|perf_counter|hrtime|nanoTime|currentTimeMillis|Since)\(|\bTime\.now\b"
    r"|\bnew Date\(\)|\b(?:[Ss]leep|setTimeout|Thread|\w*PoolExecutor)\b|\bgo func\b|\bthread::"
)
_FAILURE = re.compile(r"(?im)^.*(?:\b(?:fail(?:ed|ure)?|error|not ok)\b|[✖✗✕✘×●]).*")


def judge(candidate: Candidate) -> Ruling:
    if not candidate.approved and (problem := find_flaky_new_test(candidate)):
        return Refusal("check_failed", problem)
    return None


def draws_on_chance(code: str) -> bool:
    return bool(_CHANCE.search(code))


def find_flaky_new_test(candidate: Candidate) -> str:
    """How a new test failed in one run and passed in another just like it, or nothing.

    Only tests that draw on chance, the clock or threads are repeated, so that most work pays nothing.
    """
    names_by_path = candidate.edits.fresh_beside(_CHANCE)
    names = [name for names in names_by_path.values() for name in names]
    for run in (run for run in candidate.runs if names and run.command in candidate.order.loop.check):
        narrowed = narrowed_to(candidate.objects, candidate.tree, run.command, list(names_by_path))
        seen = _repeated(candidate, narrowed, names) if narrowed else []
        if not seen and (run.tests or run.totals) and 2 * run.seconds <= _SECONDS_OF_RUNS:
            seen = _repeated(candidate, run.command, names)
        for failed in seen:
            if unsteady := sorted(failing_among(names, failed) - _always_failing(names, seen)):
                return failed.explained(f"passes these new tests only now and then: {listed(unsteady)}")
    return ""


def _repeated(candidate: Candidate, command: str, names: list[str]) -> list[CheckRun]:
    """Nothing where the runs cannot tell: no test ran, or one always failed, perhaps for want of its suite."""
    until = time.monotonic() + _SECONDS_OF_RUNS
    seen: list[CheckRun] = []
    while len(seen) < _MOST_RUNS and (len(seen) < 2 or time.monotonic() < until):
        run = candidate.checker.run_afresh(candidate.commit, [command], Stage.AGAIN)[0]
        if run.setup or not (run.passed or run.totals or run.tests) or compare.never_started(run.tests):
            return []
        seen.append(run)
        if failing_among(names, run) != failing_among(names, seen[0]):
            return seen
    return [] if _always_failing(names, seen) else seen


def _always_failing(names: list[str], runs: list[CheckRun]) -> set[str]:
    return set(names).intersection(*(failing_among(names, run) for run in runs))


def failing_among(names: list[str], run: CheckRun) -> set[str]:
    """Which of these tests failed, by the run's results, or else by the lines that speak of a failure."""
    lines = compare.failing(run.tests) if run.tests or run.passed else _FAILURE.findall(run.output)
    return {name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", "\n".join(lines))}
