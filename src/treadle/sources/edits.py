"""Changing pieces of a text and no other byte."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

Amendment = Mapping[str, Sequence[str]]  # new values for `check`, `scope` or `allow`; none removes the key


class Span(NamedTuple):
    start: int
    end: int


Edit = tuple[Span, str]


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Apply the edits. Insertions at one place keep the order in which they are given."""
    pieces, position = [], 0
    for span, replacement in sorted(edits, key=lambda edit: edit[0]):
        pieces += [text[position : span.start], replacement]
        position = span.end
    return "".join([*pieces, text[position:]])


def newline_of(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def with_lines(text: str, lines: Sequence[str]) -> str:
    return edited(text, [lines_at(text, Span(len(text), len(text)), lines)])


def lines_at(text: str, span: Span, lines: Sequence[str]) -> Edit:
    """Give the edit that puts these lines in place of whole lines. A last line with no line end stays so."""
    newline = newline_of(text)
    if span.end < len(text) or text.endswith(("\n", "\r")) or not text:
        return span, "".join(line + newline for line in lines)
    return span, "".join(newline + line for line in lines) if span.start == span.end else newline.join(lines)
