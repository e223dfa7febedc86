"""Which lines of Markdown are labels, and how far the text under each reaches."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from treadle.sources import labels
from treadle.sources.fields import field_in, item_text
from treadle.sources.lines import BULLET, HEADING, Block, Line, unbulleted
from treadle.sources.records import COMMANDS, KEYS, canonical

AS_HEADING = 7  # the level of a line such as **Checks** or 【完了条件】
_WORDED = re.compile(r"(?P<name>【[^】]{1,40}】|[^`:：]{1,60}(?=[:：]|$))(?P<colon>[:：]?)[*_]{0,2}\s*(?P<rest>.*)")
_SET_OFF = re.compile(r"(?:\*\*|__)[^`]{1,60}(?:\*\*|__)[:：]?|[【■◆●▼][^`]{1,40}")
_OUTSIDE = re.compile(
    r"(?i)\W*(?:(?:out|not in) (?:of )?scope|excluded?\b|out\W*$|対象外|スコープ外|範囲外|含ま?ない|含めない|やらない)"
)
_STEP = re.compile(r"(?i)\W*(?:step|ステップ|手順) ?\d")
# Beside these labels, "After" and "When" tell a story and are no keys.
_STORIES = {"after": {"before"}, "when": {"given", "then"}}
_FILE = re.compile(r"`(?!\./)[\w./@\[\]-]+(?:/|\.(?!sh`)\w+)(?::[\d-]+)?`")


class Label(NamedTuple):
    key: str  # one that Treadle knows, or else the name
    name: str  # as written
    rest: str  # what follows it on its line
    level: int  # where it is a heading
    is_worded: bool = False  # it stands for the key in other words

    @property
    def is_known(self) -> bool:
        return self.is_worded or self.key in KEYS

    @property
    def promises_commands(self) -> bool:
        return not self.is_worded or canonical(labels.undecorated(self.name)) == self.key


def label_of(line: Line) -> Label | None:
    if line.fence or not line.text:
        return None
    if line.text[0] == "#" and (heading := HEADING.match(line.text)):
        name, level = heading[2], len(heading[1])
        if key := labels.key_of(name):
            return Label(key, name, "", level, is_worded=True)
        return Label(canonical(labels.undecorated(name)), name, "", level)
    cells = line.text.strip("|").split("|") if line.text[0] == "|" else []
    if len(cells) == 2 and labels.key_of(cells[0]) == labels.DEPENDS:
        return Label(labels.DEPENDS, cells[0], cells[1].strip(), 0, is_worded=True)
    text = unbulleted(line.text)
    found = field_in(text)
    if found and text.startswith(found[0]) and found[0] in KEYS:
        return Label(found[0], found[0], found[1], 0)
    if (worded := _WORDED.fullmatch(text)) and (key := labels.key_of(worded["name"])):
        is_heading = text == line.text and not worded["rest"] and (not worded["colon"] or _SET_OFF.fullmatch(text))
        return Label(key, worded["name"], worded["rest"], AS_HEADING if is_heading else 0, is_worded=True)
    if _SET_OFF.fullmatch(line.text) and canonical(labels.undecorated(text)) == "check":
        return Label("check", text, "", AS_HEADING)
    return Label(found[0], text.replace("：", ":").partition(":")[0], found[1], 0) if found else None


def is_step(text: str) -> bool:
    return bool(_STEP.match(text))


def is_field(blocks: Sequence[Block], found: Sequence[Label | None], position: int) -> bool:
    """Tell whether the label at `position` is meant as a key, and does not only look like one."""
    label = found[position]
    assert label
    if label.level and label.key not in KEYS:
        return False
    if label.name != label.key and _shows_code(label):
        return False
    if label.key in _STORIES and (label.level or label.name != label.key):
        return not any(other and other.key.lower() in _STORIES[label.key] for other in found)
    return label.key not in KEYS or label.key in COMMANDS or not _is_among_data(label, blocks, found, position)


def _shows_code(label: Label) -> bool:
    """Tell "Check: `app/main.py`", which asks for a look at a file, and "After: `x = 1`" from keys."""
    if label.key == "check":
        return bool(_FILE.match(label.rest))
    return label.key == "after" and label.rest.startswith("`") and " " in label.rest[1:].partition("`")[0]


def _is_among_data(label: Label, blocks: Sequence[Block], found: Sequence[Label | None], position: int) -> bool:
    """Tell whether it is one of a list of names that are being described, such as a table's columns."""
    line = blocks[position][0]
    if all(not other or other.key in KEYS for other in found):
        return False
    above = [b[0].text for b in blocks[:position] if b[0].text and b[0].indent < line.indent]
    if not label.name.startswith("`") and not (above and above[-1].endswith((":", "："))):
        return False
    beside = [
        other.key
        for block, other in zip(blocks, found, strict=True)
        if other and block[0].indent == line.indent and other.rest.startswith("`")
    ]
    return "check" not in beside and any(key not in KEYS for key in beside)


def _is_set_off(line: Line) -> bool:
    """Tell whether it is meant as a heading, though Markdown does not make it one."""
    return bool(_SET_OFF.fullmatch(line.text))


def end_of(blocks: Sequence[Block], found: Sequence[Label | None], position: int) -> int:
    """Find the position after the last block under the label at `position`. `found` has each block's label."""
    head, label = blocks[position][0], found[position]
    assert label
    last = head
    for at in range(position + 1, len(blocks)):
        line = blocks[at][0]
        if not line.text:
            continue
        if not _is_under(head, label, last, line, found[at]):
            return at
        last = blocks[at][-1]
    return len(blocks)


def _is_under(head: Line, label: Label, last: Line, line: Line, own: Label | None) -> bool:
    if own and own.level:
        is_part = label.key == "check" and label.level and own.level > label.level
        return bool(is_part and not labels.called_off(own.name) and not own.is_known)
    if not line.fence and is_step(item_text(line)):
        return False
    if label.key == "scope" and not line.fence and _OUTSIDE.match(line.text):
        return False
    if label.level and label.level < AS_HEADING:
        return True
    if line.indent > head.indent and not (own and own.is_known and label.rest):
        return True
    if own and own.is_known:
        return False
    if label.rest or line.indent < head.indent:
        return False
    if line.fence:
        return True
    if BULLET.match(head.text):
        return False
    if BULLET.match(line.text):
        return True
    if label.key != "check":
        return last is head and label.is_worded and not _is_set_off(line)
    from treadle.sources.conditions.forms import expected_in

    if "`" not in line.text and expected_in(line.text):
        return True
    if _is_set_off(line) or (line.text.endswith((":", "：")) and "`" not in line.text):
        return False
    return bool(label.level) or last is head or line.number == last.number + 1
