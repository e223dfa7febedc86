"""Running only some of a suite's files."""

import posixpath
import shlex
from collections.abc import Callable, Sequence

from treadle.shell.grammar import unquoted
from treadle.shell.steps import ShellStep, line_of, steps_of
from treadle.suites.arguments import NARROWERS, Wanted
from treadle.suites.calls import SCRIPT_PATH, runner_call, script_call, scripts_in
from treadle.suites.linters import is_linter

_SETS_UP = ("cd", "export", ".", "source", "set", "unset")


def narrowed(command: str, files: Sequence[str], read: Callable[[str], bytes]) -> str | None:
    """The check, cut down to the tests in these files. None where the runner does not allow it."""
    return _line(command, Wanted([file for file in dict.fromkeys(files) if read(file)], read), ())


def only_lints(command: str) -> bool:
    """Whether a check runs no test: it is nothing but linters, type checkers and the check of migrations."""
    steps = [step for step in steps_of(command) if step.words[0] not in (*_SETS_UP, "cp")]
    return bool(steps) and all(is_linter(step.words) for step in steps)


def only_runs_tests(command: str) -> bool:
    """Whether a check is nothing but test runners, so that cutting it down to some files leaves out no linter."""
    steps = [step for step in steps_of(command) if step.words[0] not in _SETS_UP]
    return bool(steps) and all(runner_call(step.words) for step in steps)


def _line(line: str, wanted: Wanted, within: tuple[str, ...]) -> str | None:
    """Narrow one line of shell. `within` are the scripts that led here."""
    steps = steps_of(line)
    chain = all(step.joint == "&&" for step in steps[:-1])
    kept: list[ShellStep] = []
    end = 0
    for step in steps:
        if step.words[0] == "cd":
            folder = posixpath.normpath(unquoted(step.words[-1]))
            if len(step.words) != 2 or folder.startswith(("/", "~", "-")) or ".." in folder or "$" in folder:
                return None
            wanted = wanted.under(folder)
        if words := _step(step.words, wanted, within):
            kept.append(step._replace(words=words))
            end = len(kept)
        elif step.words[0] in _SETS_UP or not _needless(step.words, wanted):
            kept.append(step)
        elif not chain:
            kept.append(step._replace(words=["true"]))
    if not end:
        return None
    # What follows a passing run cannot matter to it, but after `;` a line may still collect its report.
    return line_of(kept[:end] if chain else kept)


def _step(words: list[str], wanted: Wanted, within: tuple[str, ...]) -> list[str] | None:
    scripts = scripts_in(wanted.read("package.json"))
    if script := script_call(words, scripts):
        if script.name in within:
            return None
        line = " ".join([scripts[script.name], *script.arguments])
        if before := scripts.get(f"pre{script.name}"):
            line = f"{before} && {line}"
        inner = _line(line, wanted, (*within, script.name))
        programs = ["yarn", "exec"] if script.manager == "yarn" and wanted.is_berry else [SCRIPT_PATH]
        return [*script.variables, *programs, "sh", "-c", shlex.quote(inner)] if inner else None
    call = runner_call(words)
    arguments = NARROWERS[call.runner](call.arguments, wanted) if call else None
    return [*_uncovered(call.head), *arguments] if call and arguments else None


def _needless(words: list[str], wanted: Wanted) -> bool:
    """Whether a step is a linter, whose complaint would pass for a failing test, or a runner with none of the files."""
    scripts = scripts_in(wanted.read("package.json"))
    if script := script_call(words, scripts):
        inner = steps_of(scripts[script.name])
        if inner and all(runner_call(step.words) or is_linter(step.words) for step in inner):
            return True
    call = runner_call(words)
    return is_linter(words) or bool(call and call.runner not in ("mvn", "gradle"))  # those build too


def _uncovered(head: list[str]) -> list[str]:
    """Take off a wrapper that measures coverage: a few files would miss its threshold."""
    at = next((at for at, word in enumerate(head) if word in ("c8", "nyc")), None)
    return head if at is None else [*head[:at], head[-1]]
