"""The explicit marks that keep a task from being worked on: a strike-through, a word in brackets, a line or a heading.

Words that only resemble a mark, such as those after a dash, decide nothing. They get a warning.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from treadle.model.task import State
from treadle.sources.labels import called_off, letters_of, undecorated
from treadle.sources.lines import Line, unbulleted
from treadle.text import one_line

_STRUCK = re.compile(r"[*_]*(?:~~.+?~~|<(del|s|strike)>.+?</\1>)[*_]*\s*(?P<rest>.*)")
_BEFORE_A_REMARK = ("(", "（", "[", "【", ":", "：", "※", ".", "。", "- ", "– ", "— ", "-- ", "←", "<!--")
_AT_EITHER_END = re.compile(
    r"^[^\w(（\[【]*[(（\[【](?P<first>[^)）\]】]{1,200})[)）\]】]|[(（\[【](?P<last>[^(（\[【]{1,200})[)）\]】]\W*$"
)
_REASON = re.compile(r"(?i)[:：,，、;]| [-–—] | (?:on|until|for|pending) | by (?!#|t\d|task)")
_JOINT = re.compile(r"[:：※→/]|[-=]>|\s[-–—]+\s|—|のため|として|により|ので")
_FOR_A_PERSON = re.compile(
    r"(?i)(?:needs |requires )?(?:human|manual|user action)(?: only| step| task| action| required)?"
    r"|(?:要・?)?(?:ユーザー?(?:操作|作業|対応)|手動(?:作業|対応)?|手作業|人間(?:の?作業|対応)?)"
)
# A heading that is nothing but this. "Optional chaining" and "今後のタスク" are work to be done.
_FOR_LATER = re.compile(
    r"(?:nicetohaves?|someday(?:maybe)?|optional|future)"
    r"(?:work|(?:task|item|step|idea|extra|goal|plan|feature|enhancement|improvement|extension|consideration)s?)?"
    r"|(?:任意|将来)的?[なにの]?(?:タスク|作業|対応|実装)?"
    r"|(?:任意|将来|今後)的?[なにの]?(?:課題|検討|事項|拡張|改善|機能|追加|展望|構想|計画|候補|アイデア|[案点性])+"
)
_OPTIONAL = ("optional", "任意", "将来", "将来対応", "nicetohave", "someday")
_FINISHED = (
    "done",
    "complete",
    "completed",
    "完了",
    "済",
    "済み",
    "完了済",
    "完了済み",
    "実装完了",
    "実装済",
    "実装済み",
)
_FINISHED_HEADING = re.compile(
    r"done|(?:completed?|finished)(?:tasks|work|items)?|(?:完了(?:済み?|した)?|[対実][応装]済み?)の?(?:タスク|項目)?"
)
_BRACKETS_AS_JOINTS = str.maketrans(dict.fromkeys("()（）[]【】", ":"))
_OF_STATUS = ("status", "currentstatus", "状態", "ステータス")
_MAY_STATE_IT = ("blocked", "hold", "保留", "待ち", *_OF_STATUS)


class Standing(NamedTuple):
    state: State
    why: str = ""


def on_task(title: str, details: Sequence[Line]) -> Standing | None:
    """Find the mark in a task's own title or lines."""
    if (struck := _STRUCK.match(title)) and (not struck["rest"] or struck["rest"].startswith(_BEFORE_A_REMARK)):
        return Standing("skipped", "struck through")
    if title.endswith(("（オプション）", "(オプション)")):  # elsewhere the word names a program's options
        return Standing("skipped", "optional")
    for mark, is_first in _bracketed(title):
        # In "Add a mode (manual)" the word is part of the work.
        if _FOR_A_PERSON.fullmatch(mark) and (is_first or mark.lower() not in ("manual", "手動", "human", "人間")):
            return Standing("needs_human", one_line(mark))
        if standing := _in_brackets(mark):
            return standing
    margin = min((line.indent for line in details if line.text), default=0)
    own_lines = (line for line in details if line.indent == margin and not line.fence)
    return next(filter(None, map(_in_a_line, own_lines)), None)


def on_heading(heading: str, *, is_title: bool = False) -> State | None:
    """Find what a heading or a label says of the tasks under it. A whole file may be entitled "Future features"."""
    if state := called_off(heading):
        return state
    name = letters_of(undecorated(heading))
    is_optional = _FOR_LATER.fullmatch(name) and (not is_title or name in _OPTIONAL or name == "futurework")
    if is_optional and "/" not in heading:
        return "skipped"
    before_colon = heading.replace("：", ":").partition(":")[0]  # as in "Phase 3 (future): Sharing"
    for mark, _ in (*_bracketed(heading), *_bracketed(before_colon)):
        if (standing := _in_brackets(mark)) and not (is_title and standing.why == "optional"):
            return standing.state
        if _FOR_LATER.fullmatch(letters_of(mark)) and not is_title:
            return "skipped"
    return None


def is_marked_done(text: str) -> bool:
    """Tell whether a task's heading or cell has a tick, or the word in brackets."""
    return "✅" in text or "✔" in text or any(_is_finished(mark) for mark, _ in _bracketed(text))


def is_said_to_be_done(heading: str) -> bool:
    """Tell whether a heading says so in words. A tick before it may be only an ornament."""
    words = heading.replace("✅", "").replace("✔", "")
    return bool(_FINISHED_HEADING.fullmatch(letters_of(words))) or is_marked_done(words)


def is_tagged_done(title: str) -> bool:
    """Tell whether the title ends in `@done`, perhaps with a date in brackets."""
    _, tag, date = title.lower().rpartition(" @done")
    return bool(tag) and not date.strip("()0123456789 :./-")


def what_resembles_a_mark(text: str, *, is_heading: bool = False) -> str:
    """Guess which words of a title or a heading may have been meant as a mark. The guess may only warn."""
    if _STRUCK.match(text):
        return "the strike-through"
    if is_heading and is_said_to_be_done(text):  # which has a warning of its own
        return ""
    plain = text[:400].translate(_BRACKETS_AS_JOINTS)
    pieces = _JOINT.split(plain if is_heading else plain.replace("/", " "))
    for piece in pieces if len(pieces) > 1 or is_heading else ():
        first = _REASON.split(piece.strip("*_ "))[0]
        is_for_later = is_heading and first.lower().startswith(("optional", "future", "nice to have", "将来"))
        is_a_word = called_off(first) or letters_of(first) in _OPTIONAL or _is_finished(first)
        if is_for_later or (len(pieces) > 1 and (is_a_word or _FOR_A_PERSON.fullmatch(first))):
            return f"“{one_line(first, 60)}”"
    return ""


def _bracketed(text: str) -> list[tuple[str, bool]]:
    """Give what stands in brackets at either end of the text, and whether that is at its start."""
    return [((one["first"] or one["last"]).strip("*_ "), bool(one["first"])) for one in _AT_EITHER_END.finditer(text)]


def _in_brackets(mark: str) -> Standing | None:
    """Read a mark such as "on hold", with its reason after it or, in Japanese, before it."""
    word = _REASON.split(mark)[0]
    if letters_of(word) in _OPTIONAL:
        return Standing("skipped", "optional")
    state = called_off(word) or (None if mark.isascii() else called_off(_JOINT.split(mark)[-1]))
    return Standing(state, one_line(mark)) if state else None


def _in_a_line(line: Line) -> Standing | None:
    """Read a line such as "Status: on hold" or "Blocked: no key yet". "Out of scope: ..." is about a part."""
    label, _, said = line.text.replace("：", ":").partition(":")
    if not said or not _may_state_it(label[:50]):
        return None
    name, reason = unbulleted(label).strip("*_"), said.strip("*_` ")
    if reason.lower() in ("", "no", "none", "false", "n/a", "-", "なし"):
        return None
    state = called_off(_REASON.split(reason)[0] if letters_of(name) in _OF_STATUS else name)
    return Standing(state, one_line(f"{name}: {reason}")) if state else None


@lru_cache(maxsize=1024)  # a long list has the same few labels under each task
def _may_state_it(label: str) -> bool:
    return any(word in label.lower() for word in _MAY_STATE_IT)


def _is_finished(mark: str) -> bool:
    """Tell whether it is the word for done, with at most a date after it."""
    return letters_of(mark).rstrip("0123456789年月日") in _FINISHED
