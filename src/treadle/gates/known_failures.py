"""Tests that are marked as expected to fail. Work that mends one takes its mark away, and so expects no less."""

import re
from difflib import SequenceMatcher

_MARK = re.compile(
    rb"(?m)^[ \t]*@(?:(?:pytest\.)?mark\.xfail|(?:unittest\.)?expectedFailure)\b(?:\((?:[^()]|\([^()]*\))*\))?.*\n"
    rb"|(?:(?<=\btest)|(?<=\bit)|(?<=\.serial))\.(?:failing|fails)\b"
    rb"""|^[ \t]*pending(?:[ (]["'].*)?\r?\n"""
)
_MOST_LINES = 20_000


def without_dropped_marks(old: bytes, new: bytes) -> bytes:
    if len(_MARK.findall(new)) >= len(_MARK.findall(old)) or max(old.count(b"\n"), new.count(b"\n")) > _MOST_LINES:
        return old
    now = new.split(b"\n")
    changed = {
        number
        for kind, start, end, first, last in SequenceMatcher(None, old.split(b"\n"), now).get_opcodes()
        if kind != "equal" and not _MARK.search(b"\n".join([*now[first:last], b""]))
        for number in range(start, end)
    }
    return _MARK.sub(lambda mark: b"" if old.count(b"\n", 0, mark.start()) in changed else mark[0], old)
