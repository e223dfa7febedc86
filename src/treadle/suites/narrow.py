"""Running only some of a suite's files."""

import posixpath
import shlex
from collections.abc import Callable, Sequence

from treadle.shell.grammar import unquoted
from treadle.shell.launchers import launch_of, name_of
from treadle.shell.steps import ShellStep, line_of, steps_of
from treadle.suites.arguments import NARROWERS, Wanted
from treadle.suites.calls import SCRIPT_PATH, runner_call, script_call, scripts_in

# A complaint of one of these about the old source would pass for a failing test.
_LINTERS = {
    *("ruff", "mypy", "pyright", "flake8", "black", "prettier", "biome", "xo", "standard", "tsd", "rubocop"),
    *("typecheck", "type-check", "types", "vet", "clippy", "fmt"),
}
_SETS_UP = ("cd", "export", ".", "source", "set", "unset")


def narrowed(command: str, files: Sequence[str], read: Callable[[str], bytes]) -> str | None:
    """The check, cut down to the tests in these files. None where the runner does not allow it."""
    return _line(command, Wanted([file for file in dict.fromkeys(files) if read(file)], read), ())


def only_lints(command: str) -> bool:
    """Whether a check is nothing but linters and type checkers."""
    steps = steps_of(command)
    return bool(steps) and all(_is_linter(step.words) for step in steps)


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
        return [*script.variables, SCRIPT_PATH, "sh", "-c", shlex.quote(inner)] if inner else None
    call = runner_call(words)
    arguments = NARROWERS[call.runner](call.arguments, wanted) if call else None
    return [*_uncovered(call.head), *arguments] if call and arguments else None


def _needless(words: list[str], wanted: Wanted) -> bool:
    """Whether a step is a linter, or a runner that has none of the files."""
    scripts = scripts_in(wanted.read("package.json"))
    if script := script_call(words, scripts):
        inner = steps_of(scripts[script.name])
        if inner and all(runner_call(step.words) or _is_linter(step.words) for step in inner):
            return True
    call = runner_call(words)
    return _is_linter(words) or bool(call and call.runner not in ("mvn", "gradle"))  # those build too


def _is_linter(words: list[str]) -> bool:
    """Whether the program, or the target that it is given, as in `go vet` or `npm run lint`, only judges the source."""
    plain = [unquoted(word) for word in words]
    places = launch_of(plain).places
    called = [word for word in plain[places[-1] :] if word != "run"][:2] if places else []
    names = [name_of(word).removeprefix("test:") for word in called]
    if "tsc" in names or "vue-tsc" in names:
        return "--noEmit" in plain
    return any("lint" in name or name in _LINTERS for name in names)


def _uncovered(head: list[str]) -> list[str]:
    """Take off a wrapper that measures coverage: a few files would miss its threshold."""
    at = next((at for at, word in enumerate(head) if word in ("c8", "nyc")), None)
    return head if at is None else [*head[:at], head[-1]]
