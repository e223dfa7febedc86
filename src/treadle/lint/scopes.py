"""Scopes that name what the agent cannot change, or nothing at all."""

import posixpath
import re
from collections.abc import Iterator

from treadle import patterns
from treadle.lint.contract import LintedTask
from treadle.lint.problem import Problem, level
from treadle.suites import layouts
from treadle.text import listed, spans


def denied(contract: LintedTask) -> Iterator[Problem]:
    task = contract.task
    wanted = _wanted(task.scope)
    ours = [pattern for pattern in wanted if contract.is_treadles(_as_path(pattern))]
    for pattern in ours:
        task_file = contract.source.owns(_as_path(pattern))
        why = "an agent's edits to the task file are dropped" if task_file else "no task may change .treadle/"
        fix = f"take `{pattern}` out of the scope" + (
            "; Treadle ticks the task" if task_file else ", and edit it yourself"
        )
        certain = not task_file or ours == wanted
        yield Problem(task.id, "scope-denied", level(certain), f"the scope names `{pattern}`, but {why}", fix)
    for pattern in wanted if contract.permissions else ():
        paths = _stands_for(contract, pattern)
        if (denial := contract.permissions.denial(next(paths))) and all(map(contract.permissions.denial, paths)):
            message = f"the scope names `{pattern}`, which the agent may not edit: {denial.rule}"
            fix = f"{denial.fix}; or take it out of the scope and change it yourself"
            yield Problem(task.id, "scope-denied", level(denial.certain), message, fix)


def held(contract: LintedTask) -> Iterator[Problem]:
    """Warn of a pattern that is wholly protected: the work can be done, but will wait for a person."""
    task, loop = contract.task, contract.loop
    guarded = patterns.matcher((*layouts.SETTINGS, *loop.protect))
    for pattern in _wanted(task.scope):
        if all(guarded(path) and not contract.is_exempt(path) for path in _stands_for(contract, pattern)):
            message = f"`{pattern}` is protected, so a change there will wait for `treadle approve`"
            fix = f"name the files in the scope one by one, or write allow: {spans((*task.allow, pattern))}"
            yield Problem(task.id, "needs-approval", "warning", message, fix)


def matching_nothing(contract: LintedTask) -> Iterator[Problem]:
    """Warn of a scope that matches no file.

    A task may be meant to create its files, so this is said only of a likely slip, or of a whole scope.
    """
    task, wanted = contract.task, _wanted(contract.task.scope)
    empty = [pattern for pattern in wanted if not next(contract.evidence.matching(pattern), None)]
    told = "\n".join((contract.text, *task.check))
    unexplained = [p for p in empty if _as_path(p) not in told and not contract.earlier.changing(_sample(p))]
    slips = {pattern: meant for pattern in unexplained if (meant := _meant(contract, pattern))}
    if slips or (wanted and unexplained == wanted):
        message = f"no file matches {listed([f'`{pattern}`' for pattern in slips or wanted])} in the scope"
        fixed = spans(tuple(slips.get(pattern, pattern) for pattern in task.scope))
        fix = f"did you mean scope: {fixed}?" if slips else "correct it, unless the task is to create those files"
        yield Problem(task.id, "scope-matches-nothing", "warning", message, fix)


def _wanted(scope: tuple[str, ...]) -> list[str]:
    return [pattern for pattern in scope if not pattern.startswith("!")]


def _as_path(pattern: str) -> str:
    return pattern.removeprefix("./").strip("/")


def _sample(pattern: str) -> str:
    return re.sub(r"\*+|\?", "x", _as_path(pattern).replace("**/", "")) + ("/x" if pattern.endswith("/") else "")


def _stands_for(contract: LintedTask, pattern: str) -> Iterator[str]:
    """Give a file that the pattern would let a task create, and those that it matches now."""
    path, evidence = _as_path(pattern), contract.evidence
    yield f"{path}/x" if path in evidence.folders else _sample(pattern)
    if path not in evidence.files:
        yield from evidence.matching(pattern)


def _meant(contract: LintedTask, pattern: str) -> str | None:
    from difflib import get_close_matches

    path, evidence = _as_path(pattern), contract.evidence
    folder, name = posixpath.split(path)
    known = evidence.folders if pattern.endswith("/") else evidence.files
    beside = [posixpath.basename(other) for other in known if other.rpartition("/")[0] == folder]
    # Numbered neighbours, such as migrations, are alike on purpose.
    close = [] if re.search(r"[\d*?]", name) else get_close_matches(name, beside[:2000], n=1, cutoff=0.85)
    return pattern.replace(path, posixpath.join(folder, close[0])) if close else None
