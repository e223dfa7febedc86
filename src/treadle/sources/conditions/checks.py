"""From a command and the words beside it to the check that passes just when they are true."""

import re
import shlex
from collections.abc import Sequence

from treadle.sources.conditions import commands
from treadle.sources.conditions.results import VALUE, Expected, expected_in

_BOUNDS = {"以上": "-ge", "at least": "-ge", "以下": "-le", "at most": "-le"}
_FOLDER = re.compile(r"cd \S+ && ")
_BARE_NUMBER = re.compile(r"(?<![\d.])\d+(?![\d.]\d)")


class Unclear(Exception):
    """With what its author can do about it."""

    def __init__(self, fix: str = "") -> None:
        usual = (
            "write a command that exits 0 when the condition holds, alone in backticks (`! COMMAND` for one that must "
            'fail); or follow the command with only "passes", "fails" or "prints nothing" '
            "(が通ること, が失敗すること, が0件)"
        )
        super().__init__(f"{fix or usual}. If it is not to be run, move it out of this section")


def check_for(command: str, words: str, values: Sequence[str], *, as_remark: bool = False) -> str:
    """`values` are the code spans that stand in `words` as VALUE.

    `as_remark`: the command is a check in its own right, and the words are a remark on it.
    """
    expected = expected_in(words)
    if not as_remark and commands.is_no_check(command):
        raise Unclear("write a command that ends by itself, changes nothing and has no blank to fill in")
    if any(value.endswith("/") for value in values) and not commands.is_search(command) and not command.startswith("!"):
        raise Unclear("checks run in the repository's root; write `cd FOLDER && COMMAND`")
    folder = found[0] if (found := _FOLDER.match(command)) else ""
    return folder + _check(command.removeprefix(folder), words, expected, values, as_remark)


def _check(command: str, words: str, expected: Expected, values: Sequence[str], as_remark: bool) -> str:
    kinds, code = expected.kinds - {"pass"}, expected.details.get("code", "")
    if code in ("0", "zero"):
        kinds -= {"exit"}
    if commands.only_reports(command) and kinds == {"clean"}:
        raise Unclear('say "prints nothing" of it, as in `git status --porcelain` prints nothing')
    if not commands.is_search(command) and not command.startswith("!"):
        kinds -= {"clean", "none", "count"} if commands.is_verifier(command) else {"clean"}
    absent = bool(kinds) and kinds <= {"none", "silent", "clean"}
    if command.startswith("!"):  # its author has turned it round already
        if (kinds and not absent) or (expected.says_more and not as_remark and expected.is_qualified):
            raise Unclear
        return command
    stages = commands.stages_of(command)
    if stages and _counts(stages[-1]) and not kinds and (number := _number_in(expected, values)):
        return _counting(command, stages, "-eq", number)
    if stages and commands.is_grep(stages[-1]) and _is_said_to_be_zero(stages[-1], expected):
        return _finding_nothing(command, stages)
    if not kinds:
        if not _means_success(command, expected, as_remark):
            raise Unclear
        return command
    if not stages or expected.is_qualified:
        raise Unclear
    if absent and (commands.is_search(command) or _counts(stages[-1])) and not _BARE_NUMBER.search(expected.rest):
        return _finding_nothing(command, stages)
    if expected.says_more:
        raise Unclear
    if absent:
        return f'output=$({command}) && test -z "$output"'
    if kinds == {"fail"} or (kinds <= {"exit", "fail"} and not code.isdecimal()):
        return f"! {_searching(command, stages)}"
    if kinds <= {"exit", "fail"}:
        return f"{{ {_searching(command, stages)}; test $? -eq {code}; }}"
    if kinds <= {"count", "some"} and commands.is_search(command):
        if kinds == {"some"}:
            return _counting(command, stages, "-ge", "1")
        comparison = _BOUNDS.get(expected.details.get("bound", ""), "-eq")
        return _counting(command, stages, comparison, expected.details["number"].replace("one", "1"))
    if kinds == {"prints"} and words.count(VALUE) == 1:
        return f"{command} | grep -q{'w' if values[0].isascii() else ''}F -e {shlex.quote(values[0])}"
    raise Unclear


def _means_success(command: str, expected: Expected, as_remark: bool) -> bool:
    if not expected.says_more:
        return True
    if expected.is_qualified:
        return False
    if commands.is_search(command):
        is_quiet = re.search(r"\s-\w*q|^test |^\[ ", command)
        return bool(as_remark and is_quiet and not expected.hints_at_absence and not re.search(r"\d", expected.rest))
    if expected.kinds:
        return as_remark or commands.is_verifier(command)
    return as_remark and not re.search(r"\b(?:returns?|prints?|outputs?|shows?)\b|出力|表示|返", expected.rest)


def _number_in(expected: Expected, values: Sequence[str]) -> str:
    """The number in "prints 3" or "が `0`", where the words say nothing else."""
    rest = expected.rest.replace(VALUE, values[0], 1) if values else expected.rest
    if expected.kinds or not (found := _BARE_NUMBER.search(rest)):
        return ""
    return "" if expected._replace(rest=rest.replace(found[0], "", 1)).says_more else found[0]


def _is_said_to_be_zero(search: list[str], expected: Expected) -> bool:
    """Of a search that is not quiet, "= 0" is about the matches, while "returns 0" may be about its exit status."""
    is_zero = not expected.kinds and re.fullmatch(r"\W*[=がは] ?0 ?(?:であること|になる(?:こと)?)?\W*", expected.rest)
    return bool(is_zero) and not commands.has_option(search, "q", "quiet")


def _counts(stage: list[str]) -> bool:
    return stage[:2] == ["wc", "-l"] or (commands.is_grep(stage) and commands.has_option(stage, "c", "count"))


def _finding_nothing(command: str, stages: list[list[str]]) -> str:
    last = stages[-1]
    if last[:1] in (["test"], ["["]):
        raise Unclear
    # With -L, grep's exit status does not say whether it printed a name.
    if commands.is_grep(last) and last[0] != "xargs" and not commands.has_option(last, "L", "files-without-match"):
        return f"! {_searching(command, stages)}"
    if _counts(last):
        return _counting(command, stages, "-eq", "0")
    return f'test -z "$({_searching(command, stages)})"'


def _counting(command: str, stages: list[list[str]], comparison: str, number: str) -> str:
    last = stages[-1]
    if commands.is_grep(last) and commands.has_option(last, "q", "quiet"):
        if (comparison, number) != ("-ge", "1"):
            raise Unclear
        return command
    lines = _searching(command, stages)
    return f"test $({lines if _counts(last) else f'{lines} | wc -l'}) {comparison} {number}"


def _searching(command: str, stages: list[list[str]]) -> str:
    if not stages[0] or not commands.reads_only_stdin(stages[0]):
        return command
    if stages[0][0] == "rg":  # which searches the folder unless it is given something to read
        return f"</dev/null {command}"
    raise Unclear("say where to search, as in `grep -r WORD src`")
