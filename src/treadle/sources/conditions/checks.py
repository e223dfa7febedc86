"""From a command and the result that is expected of it to the check that passes just when that is so."""

import shlex

from treadle.sources.conditions import commands
from treadle.sources.conditions.forms import Expected

_COMPARISONS = {"": "-eq", "at least": "-ge", "at most": "-le"}


class Unclear(Exception):
    """No check can be built. The message says what the line's author can do about it."""

    def __init__(self, fix: str = "") -> None:
        usual = (
            "write a command that exits 0 when the condition holds, alone in backticks (`! COMMAND` for one that must "
            'fail); or follow the command with only "passes", "fails" or "prints nothing" '
            "(が通ること, が失敗すること, が0件)"
        )
        super().__init__(f"{fix or usual}. If it is not to be run, move it out of this section")


def check_for(command: str, expected: Expected) -> str:
    """Build the check, or raise Unclear where that result cannot be asked of this command."""
    folder, command = _apart_from_its_folder(command)
    return folder + _check(command, expected)


def require_runnable(command: str) -> None:
    """Raise Unclear for a command that nobody would want run unattended."""
    if commands.is_no_check(command):
        raise Unclear("write a command that ends by itself, changes nothing and has no blank to fill in")


def is_built_on(check: str, command: str) -> bool:
    """Tell whether the check is this whole command, or one that `check_for` could have made of it."""
    folder, command = _apart_from_its_folder(command)
    before, found, after = check.removeprefix(folder).partition(command)
    opens = before.removesuffix("</dev/null ") in ("", "! ", "{ ") or before.endswith(("$(", "$(</dev/null "))
    return bool(found) and opens and (not after or after.startswith((")", ";", " | ")))


def _apart_from_its_folder(command: str) -> tuple[str, str]:
    first, joint, rest = command.partition(" && ")
    words = first.split()
    return (first + joint, rest) if joint and len(words) == 2 and words[0] == "cd" else ("", command)


def _check(command: str, expected: Expected) -> str:
    result, value, suits = expected
    finds_nothing = result == "nothing" or (result, value) == ("count", "0")
    if command.startswith("!"):  # its author has turned it round already
        if result != "passes" and not finds_nothing:
            raise Unclear
        return command
    if result == "passes":
        if suits == "others" and (commands.is_search(command) or commands.only_reports(command)):
            raise Unclear('say "prints nothing" of it, as in `git status --porcelain` prints nothing')
        return command
    stages = commands.pipeline_of(command)
    if not stages:
        raise Unclear
    if result == "fails":
        return f"! {_searching(command, stages)}"
    if result == "exits":
        return f"{{ {_searching(command, stages)}; test $? -eq {value}; }}"
    if result == "prints" and not (_counts(stages[-1]) and value.isdecimal()):
        return f"{command} | grep -q{'w' if value.isascii() else ''}F -e {shlex.quote(value)}"
    if commands.is_search(command) or _counts(stages[-1]):
        return _of_a_search(command, stages, expected)
    if not finds_nothing or suits == "searches":
        raise Unclear
    if result == "count" and commands.is_verifier(command):  # "0件" is about its complaints, not its lines
        return command
    return f'output=$({command}) && test -z "$output"'


def _of_a_search(command: str, stages: list[list[str]], expected: Expected) -> str:
    last = stages[-1]
    is_quiet = commands.is_grep(last) and commands.has_option(last, "q", "quiet")
    bound, _, number = expected.value.rpartition(" ")
    if last[0] in ("test", "["):
        raise Unclear
    if is_quiet and expected.value == "at least 1":
        return command
    if is_quiet and (expected.suits == "searches" or expected.value not in ("", "0")):  # "= 0" may be its exit code
        raise Unclear
    lines = _searching(command, stages)
    if expected.value in ("", "0"):
        # With -L, grep's exit status does not say whether it printed a name.
        if commands.is_grep(last) and last[0] != "xargs" and not commands.has_option(last, "L", "files-without-match"):
            return f"! {lines}"
        if not _counts(last):
            return f'test -z "$({lines})"'
    counting = lines if _counts(last) else f"{lines} | wc -l"
    return f"test $({counting}) {_COMPARISONS[bound]} {number or 0}"


def _counts(stage: list[str]) -> bool:
    return stage[:2] == ["wc", "-l"] or (commands.is_grep(stage) and commands.has_option(stage, "c", "count"))


def _searching(command: str, stages: list[list[str]]) -> str:
    if not commands.reads_only_stdin(stages[0]):
        return command
    if stages[0][0] == "rg":  # which searches the folder unless it is given something to read
        return f"</dev/null {command}"
    raise Unclear("say where to search, as in `grep -r WORD src`")
