"""What the words on a task say of its state: that it is done, called off or blocked."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from treadle.model.task import State
from treadle.sources.edits import Span
from treadle.sources.labels import called_off
from treadle.sources.lines import Line, unbulleted
from treadle.sources.records import state_named
from treadle.text import one_line

_STATUS = re.compile(r"(?i)[-*#>|\s]*(?:(?:current )?status|状態|ステータス)\**\s*(?:[:：|]\**(?P<said>.*))?")
_SAID = re.compile(
    r"[^\w\[~❌]*(?P<word>[^\W\d]+(?:[ '-][^\W\d]+)*?)[*`]*"
    r"(?P<remark>\s*(?:$|[(（/|。.—–✅]|- |\d{4}-)|(?= in (?!part|principle|theory))| (?i:to|until|by|on) )"
)
_PART = re.compile(r"(?i)###(?!#*\W*(?:(?:current )?status|状態|ステータス))|#+\W*(?:phase|step|フェーズ|ステップ) ?\d")
_IN_PART = re.compile(r"(?i)\b(?:partial|partly|except|remain|not\b)|一部|部分|[未残]")
_FINISHED_ON = re.compile(r"(?i)[-*\s]*(?:completed|完了日)[*\s]*[:：][*\s]*\d{4}[-/年]\d")
_STRUCK = re.compile(r"[*_]*(?:~~.+?~~|<(del|s|strike)>.+?</\1>)[*_]*\s*(?P<rest>.*)")
_REMARK = re.compile(
    r"(?i)$|[(（\[【:：※.。]|[-–—]+ |←|<!--|.*(?:\b(?:not|no longer|duplicate|won't)\b|不要|中止|見送|重複)"
)
# A word in brackets at either end of a title, before a colon at its start, or after a dash at its end.
_MARKS = re.compile(
    r"^[^\w(（\[【]*[(（\[【]([^)）\]】]{1,200})[)）\]】]|[(（\[【]([^(（\[【]{1,200})[)）\]】]\W*$|^([^:：(（\[【]{1,20})[:：]"
    r"|(?: [-–—]+ |※|→)([^—–※→]{1,200})$"
)
_MAY_BE_MARKED = re.compile(r"[(（\[【:：~<※→]| [-–—]")
_MAY_STATE_IT = re.compile("(?i)blocked|hold|保留|待ち|status|状態|ステータス")
_REASON = re.compile(r"(?i)[:：,、;]| [-–—] | (?:on|until|for|pending) | by (?!#|t\d|task)")
_AFTER_REASON = re.compile(r".*(?:のため|として|により|ので)")
_OPTIONAL = re.compile(r"(?i)optional|任意|将来(?:対応)?|nice[ -]to[ -]have|someday")
_FINISHED = re.compile(r"(?i)✅|✔|[(（\[【](?:done|completed?|完了|済み?)[)）\]】]|[-–—] \W*(?:done|completed?)\W*$")
_SAID_FINISHED = re.compile(
    r"(?i)^\W*(?:done|(?:completed?|finished)(?: tasks| work| items)?"
    r"|(?:完了(?:済み?|した)?|[対実][応装]済み?)の?(?:タスク|項目)?)\W*$"
    r"|(?:[(（\[【]|[-–—] ?)[^\w(（]*(?:実装)?(?:完了済?|済)み?[\d\s:/.年月日-]*\W*$"
)
_FOR_A_PERSON = re.compile(
    r"(?i)(?:needs |requires )?(?:human|manual|user action)(?: only| step| task| action| required)?"
    r"|(?:要・?)?(?:ユーザー?(?:操作|作業|対応)|手動(?:作業|対応)?|手作業|人間(?:の?作業|対応)?)"
)
_DONE_TAG = re.compile(r"(?i) @done(?:\([\d :./-]+\))?$")


class Standing(NamedTuple):
    state: State
    why: str = ""


def marked_in(title: str, details: Sequence[Line]) -> Standing | None:
    """Where a task's own title or lines say that it is not to be worked on."""
    if _MAY_BE_MARKED.search(title):
        if (struck := _STRUCK.match(title)) and _REMARK.match(struck["rest"]):
            return Standing("skipped", "struck through")
        if title.endswith(("（オプション）", "(オプション)")):  # elsewhere the word names a program's options
            return Standing("skipped", "optional")
        for mark in ("".join(found) for found in _MARKS.findall(title)):
            if _OPTIONAL.fullmatch(re.split("[、，]", mark)[0].strip("*_ ")):
                return Standing("skipped", "optional")
            if _FOR_A_PERSON.fullmatch(mark.strip("*_ ")) and _is_a_tag(mark, title):
                return Standing("needs_human", one_line(mark.strip("*_ ")))
            if state := called_off(_REASON.split(mark)[0]) or called_off(_AFTER_REASON.sub("", mark)):
                return Standing(state, one_line(mark.strip("*_ ")))
    for line in (line for line in details if _MAY_STATE_IT.search(line.text)):
        margin = min(other.indent for other in details if other.text)
        name, *said = re.split("[:：]", unbulleted(line.text).strip("*_"), maxsplit=1)
        if line.fence or line.indent > margin or not said or not (reason := said[0].strip("*_` ")):
            continue
        if _STATUS.fullmatch(name):
            state = called_off(_REASON.split(reason)[0])
        else:  # "Out of scope: ..." is about a part of the work
            state = called_off(name) if _MAY_STATE_IT.search(name) else None
        if state and not re.fullmatch(r"(?i)no|none|false|n/a|-|なし", reason):
            return Standing(state, one_line(f"{name.strip('*_')}: {reason}"))
    return None


def _is_a_tag(mark: str, title: str) -> bool:
    """In "Add a mode (manual)" the word is part of the work."""
    return mark.lower() not in ("manual", "手動", "human", "人間") or bool(re.match(rf"\W*[(（\[【]{mark}", title))


def is_tagged_done(title: str) -> bool:
    return bool(_DONE_TAG.search(title))


def is_said_to_be_done(heading: str) -> bool:
    """In words, since a tick before a heading may be only an ornament."""
    return bool(_SAID_FINISHED.search(heading)) or is_marked_done(re.sub("[✅✔]", "", heading))


def is_marked_done(heading: str) -> bool:
    return bool(_FINISHED.search(heading))


def status_in(lines: Sequence[Line]) -> Span | None:
    """Where the text says `Status: To Do`, or has that word under a heading Status."""
    for line, start, is_own in _statuses(lines):
        found = _SAID.match(line.text, start, start + 200)
        if not found or not (state := state_named(found["word"])):
            continue
        span = Span(line.offset + found.start("word"), line.offset + found.end("word"))
        if line.text[start:].strip("-*` ") == found["word"]:
            return span
        # Not "Error (500)", "Done by Friday" or "Done (in part)".
        is_open = state == "done" and (found["remark"].strip().isalpha() or _IN_PART.search(line.text, found.end()))
        if is_own and state != "failed" and not is_open:
            return span
    return None


def status_line(lines: Sequence[Line]) -> Line | None:
    """The line that gives the task's status in a word, whether or not that word is known."""
    return next((line for line, start, is_own in _statuses(lines) if is_own and _SAID.match(line.text, start)), None)


def is_dated_done(lines: Sequence[Line]) -> bool:
    """Whether a line above the first section says when the task was completed."""
    head = takewhile(lambda line: not line.text.startswith("#"), lines)
    return any(not line.fence and _FINISHED_ON.match(line.text) for line in head)


def _statuses(lines: Sequence[Line]) -> Iterator[tuple[Line, int, bool]]:
    """Each line that may give one, where its words start, and whether it is the task's own and not a step's."""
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
