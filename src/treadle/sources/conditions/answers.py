"""From an agent's answer on an unclear line to its checks. The agent only classifies; it writes no shell."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from treadle.model.task import Condition
from treadle.sources.conditions import commands
from treadle.sources.conditions.checks import Unclear, check_for, require_runnable
from treadle.sources.conditions.forms import Expected, Result
from treadle.sources.lines import SPAN
from treadle.text import code_span, one_line


class Answer(Struct, frozen=True):
    """What one command of one line must do."""

    result: Result | Literal["prose"]
    command: str = ""
    value: str | int | None = None
    condition: int = 1  # its number in the prompt


def checks_from(line: Condition, answers: Sequence[Answer]) -> dict[str, Answer]:
    """Give each check with the answer that it was built from. Raises ValueError for answers that cannot be used."""
    answered = {answer.command.strip() for answer in answers}
    is_all_prose = [answer.result for answer in answers] == ["prose"] and answered == {""}
    missing = [command for command in line.commands if command not in answered]
    if not answers or (missing and not is_all_prose):
        raise ValueError(f"it did not say what {_shown(missing[0]) if missing else 'the line'} must do")
    checks = {_check(line, answer): answer for answer in answers if answer.result != "prose"}
    if any(answer.result == "fails" and answer.command.strip() in checks for answer in checks.values()):
        raise ValueError("it said that one command must both pass and fail")
    return checks


def _check(line: Condition, answer: Answer) -> str:
    assert answer.result != "prose"
    command, value = answer.command.strip(), "" if answer.value is None else str(answer.value).strip()
    if not _stands_in(line, command):
        raise ValueError(f"{_shown(command)} is not a command of that line")
    if not _is_a_value_of(answer.result, value, line):
        raise ValueError(f"{_shown(value)} cannot be the value of `{answer.result}` for that line")
    expected = Expected(answer.result, value if answer.result in ("exits", "count", "prints") else "")
    try:
        require_runnable(command)
        return check_for(command, Expected("passes") if expected[:2] == ("exits", "0") else expected)
    except Unclear:
        raise ValueError(f"no check can be built in which {_shown(command)} gives `{answer.result}`") from None


def _stands_in(line: Condition, command: str) -> bool:
    """Tell whether the line has this very command. A part of one, or one with more to it, is another."""
    if command in line.commands or command in (span[2].strip() for span in SPAN.finditer(line.text)):
        return True
    return commands.is_named_in(command) and commands.is_command(command) and command in SPAN.sub("\0", line.text)


def _is_a_value_of(result: Result, value: str, line: Condition) -> bool:
    if result == "prints":
        return bool(value) and value.isprintable() and value in line.passage
    number = value.removeprefix("at least ").removeprefix("at most ") if result == "count" else value
    return result not in ("exits", "count") or (number.isascii() and number.isdecimal() and len(number) < 10)


def _shown(code: str) -> str:
    return code_span(one_line(code))
