"""The line in which a task gives its own status, such as `Status: To Do`."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from treadle.sources.edits import Span
from treadle.sources.lines import Line
from treadle.sources.records import state_named

_STATUS = re.compile(r"(?i)[-*#>|\s]*(?:(?:current )?status|状態|ステータス)\**\s*(?:[:：|]\**(?P<said>.*))?")
_SAID = re.compile(
    r"[^\w\[~❌]*(?P<word>[^\W\d]+(?:[ '-][^\W\d]+)*?)[*`]*"
    r"(?P<remark>\s*(?:$|[(（/|。.—–✅]|- |\d{4}-)|(?= in (?!part|principle|theory))| (?i:to|until|by|on) )"
)
_PART = re.compile(r"(?i)###(?!#*\W*(?:(?:current )?status|状態|ステータス))|#+\W*(?:phase|step|フェーズ|ステップ) ?\d")
_IN_PART = ("partial", "partly", "except", "remain", "not ", "一部", "部分", "未", "残", "%")
_FINISHED_ON = re.compile(r"(?i)[-*\s]*(?:completed|完了日)[*\s]*[:：][*\s]*\d{4}[-/年]\d")


def status_in(lines: Sequence[Line]) -> Span | None:
    """Find where the text says `Status: To Do`, or has that word under a heading Status."""
    for line, start, is_own in _statuses(lines):
        found = _SAID.match(line.text, start, start + 200)
        if not found or not (state := state_named(found["word"])):
            continue
        span = Span(line.offset + found.start("word"), line.offset + found.end("word"))
        if line.text[start:].strip("-*` ") == found["word"]:
            return span
        # Not "Error (500)", "Done by Friday" or "Done (in part)".
        is_open = state == "done" and (found["remark"].strip().isalpha() or is_in_part(line.text[found.end() :]))
        if is_own and state != "failed" and not is_open:
            return span
    return None


def is_in_part(remark: str) -> bool:
    """Guess whether a remark takes back the word for done. The guess can only leave a task open."""
    return any(word in remark.lower().replace("100%", "") for word in _IN_PART)


def status_line(lines: Sequence[Line]) -> Line | None:
    """Find the line that gives the task's status in a word, whether or not that word is known."""
    return next((line for line, start, is_own in _statuses(lines) if is_own and _SAID.match(line.text, start)), None)


def is_dated_done(lines: Sequence[Line]) -> bool:
    """Tell whether a line above the first section says when the task was completed."""
    head = takewhile(lambda line: not line.text.startswith("#"), lines)
    return any(not line.fence and _FINISHED_ON.match(line.text) for line in head)


def _statuses(lines: Sequence[Line]) -> Iterator[tuple[Line, int, bool]]:
    """Give each line that may give one, where its words start, and whether it is the task's own and not a step's."""
    is_expected, is_first, in_step = False, True, False
    for line in (line for line in lines if line.text and not line.fence):
        label = _STATUS.fullmatch(line.text) if line.text.count("|") <= 3 else None
        is_said = label and (label["said"] or "").strip()
        if is_said or (is_expected and not label and line.text[0] != "#"):
            yield line, label.start("said") if label else 0, is_first and not in_step
            is_first = False
        elif line.text[0] == "#":
            in_step = bool(_PART.match(line.text))
        is_expected = bool(label and not is_said)
