"""Text for a forge. Others' words in it cannot mention people, close issues, carry secrets or pass for our own."""

import re
from typing import TypeVar

import msgspec

from treadle.process.secrets import Mask
from treadle.text import code_span, excerpt, fenced, one_line, printable

T = TypeVar("T")

LONGEST = 60_000  # GitHub takes 65,536 characters
_JOINER = "\u2060"  # it has no width, and breaks a name or a number for the forge's parser
_LIVE = re.compile(r"@(?=\w)|[#!](?=\d)|\bGH-(?=\d)|/(?:issues|pulls?)/(?=\d)", re.IGNORECASE)
_MARK = re.compile(r"<!-- treadle (\{.*?\}) -->")


def defused(text: str) -> str:
    """Make text unable to command the forge.

    Also in code blocks, since a squash merge copies them into a commit message, where they are plain text.
    """
    return _LIVE.sub(rf"\g<0>{_JOINER}", text)


class Quoter:
    """In Markdown, others' words always stand in code, where neither markup nor entities mean anything."""

    def __init__(self, mask: Mask, token: str) -> None:
        self._masks = mask, Mask([("FORGE_TOKEN", token)])

    def plain(self, text: str) -> str:
        """Quote text for a place that is not Markdown, such as a commit message."""
        return defused(self.masked(text))

    def line(self, text: str, limit: int = 200) -> str:
        return defused(one_line(self.masked(text), limit))

    def span(self, text: str, limit: int = 200) -> str:
        return code_span(self.line(text, limit) or " ")

    def prose(self, text: str, limit: int = 3000) -> str:
        """A quotation whose long lines a browser wraps, as it does not those of a block."""
        lines = defused(excerpt(self.masked(text), limit)).split("\n")
        return "\n".join(f"> {code_span(line.strip())}" if line.strip() else ">" for line in lines)

    def block(self, text: str, limit: int = 6000) -> str:
        return fenced(defused(excerpt(self.masked(text), limit)))

    def masked(self, text: str) -> str:
        text = printable(text)  # first, since a colour code may split a secret
        for mask in self._masks:
            text = mask.text(text)
        return text


def marked(notes: msgspec.Struct, parts: list[str]) -> str:
    """A text that begins with notes which only Treadle reads. Parts that do not fit are left out whole."""
    text = _mark(notes)
    for part in filter(None, parts):
        if len(text) + len(part) > LONGEST:
            return f"{text}\n\nThe rest does not fit here; `treadle show` has it."
        text += f"\n\n{part}"
    return text


def remarked(notes: msgspec.Struct, text: str) -> str:
    """The same text with other notes."""
    return f"{_mark(notes)}\n\n{without_notes(text)}"


def without_notes(text: str) -> str:
    return text[old.end() if (old := _MARK.match(text)) else 0 :].lstrip()


def is_marked(text: str) -> bool:
    return bool(_MARK.match(text))


def notes_in(text: str, kind: type[T]) -> T | None:
    """Read the notes of a text.

    Only the very start counts, so that neither a quotation nor a check's output can supply them.
    """
    found = _MARK.match(text)
    try:
        return msgspec.json.decode(found[1], type=kind) if found else None
    except (msgspec.DecodeError, RecursionError):
        return None


def _mark(notes: msgspec.Struct) -> str:
    data = msgspec.json.encode(notes).decode()
    escaped = re.sub(r"[<>@#!]|[-/](?=[-\d])", lambda found: f"\\u{ord(found[0]):04x}", data)
    return f"<!-- treadle {escaped} -->"
