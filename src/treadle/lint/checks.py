"""Checks that are at fault whatever the scope: they cannot run, cannot fail, contradict each other or pass already."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from treadle.lint.contract import Demand, LintedTask
from treadle.lint.demands import demands_of
from treadle.lint.facts import Command, File, Premise, SideEffects
from treadle.lint.problem import Problem, level, quoted
from treadle.lint.search import Search
from treadle.model.loop import stands_alone
from treadle.text import one_line

_NOT_FOUND = 127
_GIVES_UP = re.compile(r"(^|[;\n])\s*(exit \d+|false)\s*$")  # a check that is meant to fail
_PORTABLE = {"[[": "write `[ ... ]`, as checks run in /bin/sh", "source": "write `.`, as checks run in /bin/sh"}


def programs_missing(contract: LintedTask, checks: Sequence[str]) -> Iterator[Problem]:
    needed = {(d.check, name): d.fact for d in contract.demands if d.check in checks and (name := _program(d.fact))}
    for (check, name), fact in needed.items():
        if contract.evidence.has_program(name):
            continue
        message = f"{quoted(check)} runs {quoted(name)}, which is not on PATH"
        message += "" if fact.holds else ", and takes that failure for success"
        # The set-up, an earlier command or the task itself may be what installs it.
        named = (
            any(word in contract.text.lower() for word in ("install", "インストール", "導入")) and name in contract.text
        )
        certain = name in _PORTABLE or not (contract.loop.setup or fact.side_effects == SideEffects.ANYTHING or named)
        fix = _PORTABLE.get(name, "install it, correct its name, or install it in the loop's `setup`")
        yield Problem(contract.task.id, "check-cannot-run", level(certain), message, fix)


def _program(fact: Premise) -> str | None:
    if isinstance(fact.about, Search):
        return fact.about.tool.split()[0]
    return fact.about.words[0] if isinstance(fact.about, Command) and "/" not in fact.about.words[0] else None


def constant_checks(contract: LintedTask, checks: Sequence[str]) -> Iterator[Problem]:
    for check in checks:
        demands = demands_of(check)
        # A check may leave the verdict to its report.
        if not demands.can_fail and "TREADLE_JUNIT" not in check:
            message = f"{quoted(check)} exits 0 whatever the agent does"
            fix = "let the status of the command that matters decide: no `|| true`, `; echo` or `| tee` after it"
            yield Problem(contract.task.id, "check-cannot-fail", "warning", message, fix)
        elif not demands.can_pass and re.search(r"grep|\brg\b|\btest\b|\[", check) and not _GIVES_UP.search(check):
            message = f"{quoted(check)} fails whether or not it finds what it looks for"
            fix = "negate with `!`, as in `! grep -q WORD FILE`, and demand nothing both ways"
            yield Problem(contract.task.id, "checks-conflict", "error", message, fix)


def conflicting_checks(contract: LintedTask) -> Iterator[Problem]:
    settled = [demand for demand in contract.demands if demand.fact.side_effects < SideEffects.ANYTHING]
    wanted, unwanted = ([d for d in settled if d.fact.holds == holds] for holds in (True, False))
    for yes, no in product(wanted, unwanted):
        own = yes.check in contract.task.check or no.check in contract.task.check
        # Tests that run in between may leave the very file that is then looked for.
        comparable = yes.fact.side_effects <= no.fact.side_effects or isinstance(yes.fact.about, Command)
        if own and comparable and (what := _clash(yes.fact.about, no.fact.about)):
            message = f"{_named(contract, yes)} demands {what}, and {_named(contract, no)} forbids it"
            yield Problem(contract.task.id, "checks-conflict", "error", message, "drop one, or narrow the second")


def _named(contract: LintedTask, demand: Demand) -> str:
    return ("" if demand.check in contract.task.check else "the loop's ") + quoted(demand.check)


def _clash(yes: Search | File | Command, no: Search | File | Command) -> str | None:
    match yes, no:
        case Command(), Command() if yes == no and "?" not in yes.words:
            return f"that {quoted(' '.join(yes.words))} succeeds"
        case File(), File() if _removes(no, yes.path) and (no.test in ("-e", yes.test) or no.path != yes.path):
            return yes.path
        case Search(), File() if no.test in ("-e", "-f", "-d") and all(_removes(no, root) for root in yes.roots):
            if no.test == "-e" or no.path not in yes.roots or (no.test == "-f" and not yes.has("-r", "-R")):
                return f"a match in {no.path}"
        case Search(), Search() if yes == no or (_sees_all(no, yes) and _implies(yes, no)):
            return f"a match for {yes.label}"
    return None


def _removes(gone: File, path: str) -> bool:
    return path == gone.path or (gone.test in ("-e", "-d") and path.startswith(f"{gone.path}/"))


def _sees_all(outer: Search, inner: Search) -> bool:
    def sees(root: str) -> bool:
        if inner.tool == "grep" and not inner.has("-r", "-R") and not inner.globs:
            return bool(outer.covers(root))
        return not outer.is_narrowed and bool(outer.covers("x/x" if root == "." else f"{root}/x/x"))

    return not outer.filters and all(map(sees, inner.roots))


def _implies(found: Search, other: Search) -> bool:
    """Tell whether a line that the first matches must match the other."""
    if (found.ignores_case and not other.ignores_case) or other.has("-w", "-x") or not other.regex:
        return False
    if any(re.search(r"[$^]|\\[bB<>]|\(\?", pattern) for pattern in other.patterns):
        return False  # these depend on the rest of the line
    if found.regex and found.regex.pattern == other.regex.pattern:
        return True
    literal = found.has("-F") or not any(re.search(r"[\\*+?\[{|(]", pattern) for pattern in found.patterns)
    return literal and all(other.regex.search(pattern) for pattern in found.patterns)


def run_on_base(contract: LintedTask) -> Iterator[Problem]:
    """Run the task's own checks on the base, up to the first that fails."""
    task = contract.task
    if not task.check or task.checkpoint or not contract.loop.edit or not all(map(stands_alone, task.check)):
        return
    for check in task.check:
        demands = demands_of(check)
        run = contract.evidence.run(check, has_side_effects=demands.side_effects > SideEffects.NOTHING)
        if run.passed:
            continue
        makes_it = any(isinstance(fact.about, File) and fact.about.test == "run" for fact in demands.facts)
        if run.exit_code == _NOT_FOUND and run.command == check and not makes_it:
            message = f"{quoted(check)} exits {_NOT_FOUND} on the base: {one_line(run.output[-300:])}"
            fix = "install what is missing in the loop's `setup`, unless a task is to add it"
            yield Problem(task.id, "check-cannot-run", "warning", message, fix)
        return
    if any(demands_of(check).can_fail for check in task.check):
        message = (
            f"{', '.join(map(quoted, task.check))} passes before any work, so it cannot show that the task is done"
        )
        fix = "add a check that fails today, or tick the task if it is done"
        yield Problem(task.id, "check-already-passes", "warning", message, fix)
