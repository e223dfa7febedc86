"""The contract in a piece of Markdown: under a checklist's item, in an issue's body or in a task's own file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

from treadle.errors import TreadleError
from treadle.sources.edits import Amendment, Edit, Span, lines_at
from treadle.sources.fields import code_span, field_in, values_in, values_in_block
from treadle.sources.lines import BULLET, HEADING, Line, lines_of, unbulleted
from treadle.sources.records import KEYS, LISTS, PROGRESS, canonical

_WARNED = ("check", "scope", "after", "when")
_UNANSWERED = "_No response_"  # what an issue form writes under a field that was left empty
_PATH = re.compile(r"(?a)(?=.*(?:/$|\*|\.[a-z]\w*$|[a-z]/[a-z]))[\w.*?/@\[\]!-]+")
_BOX = re.compile(r"^\[[ xX]\] +")
# Beside these labels, "After" and "When" tell a story and are no keys.
_STORIES = {"after": {"before"}, "when": {"given", "then"}}

Block = list[Line]  # one line, or fenced code with its fences


@dataclass(slots=True)
class Written:
    """One key as it stands in the text."""

    key: str
    values: list[str]
    head: Line
    lines: list[Line]  # those that hold nothing else, and so are no part of the prose


def contract_in(markdown: str, file: str) -> tuple[dict[str, Any], str, list[str]]:
    """The fields, fit for `records.Record`; the remaining prose; and warnings.

    Raises TreadleError for a code span or fence that is never closed, and for two values where only one can stand.
    """
    contract = Contract(list(lines_of(markdown, file)), file)
    return contract.fields(), contract.prose(), contract.warnings


class Contract:
    def __init__(self, lines: Sequence[Line], file: str) -> None:
        self.warnings: list[str] = []
        self._lines = lines
        self._file = file
        self._written: list[Written] = []
        self._blocks = [list(block) for _, block in groupby(lines, lambda line: line.fence or line.number)]
        self._labels = {_label(block[0]) for block in self._blocks}
        position = 0
        while position < len(self._blocks):
            position = self._read(position)

    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for written in self._written:
            key, values = written.key, written.values
            if not values or canonical(key) in PROGRESS:
                continue
            if key in LISTS:
                fields.setdefault(key, []).extend(values)
            elif key in KEYS and (key in fields or len(values) > 1):
                message = f"this task has more than one `{key}`"
                raise TreadleError(message, "keep one", file=self._file, line=written.head.number)
            else:
                fields[key] = values[0] if len(values) == 1 else values
        return fields

    def prose(self) -> str:
        taken = {line.number for written in self._written for line in written.lines}
        kept = [line for line in self._lines if line.number not in taken]
        margin = min((line.indent for line in kept if line.text), default=0)
        prose: list[str] = []
        for line in kept:
            if line.text:
                prose.append((" " * (line.indent - margin) if margin else line.margin) + line.text)
            elif line.fence or (prose and prose[-1]):
                prose.append("")
        return "\n".join(prose).rstrip()

    def amended(self, text: str, amendment: Amendment, end: int, lead: Sequence[str], bullet: str) -> list[Edit]:
        """Keys are rewritten where they stand. New ones go at the offset `end`, after the lines `lead`."""
        edits, added = [], []
        for key, values in amendment.items():
            if any("\n" in value or "\r" in value for value in values):
                fix = "give it on one line, or put the commands in a script"
                raise TreadleError(f"a `{key}` of several lines cannot be written here", fix, file=self._file)
            spans = list(map(code_span, values))
            present = [written for written in self._written if written.key == key and written.lines]
            replacements = {}
            if present and values:
                replacements[present[0].lines[0].number] = _rewritten(present[0], spans)
            elif values:
                added += _field_lines(f"{bullet}{key}: ", key, spans)
            for line in (line for written in present for line in written.lines):
                if line.start < line.end:
                    edits.append(lines_at(text, Span(line.start, line.end), replacements.get(line.number, [])))
        return [*edits, lines_at(text, Span(end, end), [*lead, *added])] if added else edits

    def _read(self, position: int) -> int:
        """Take whatever key starts at this block, and say where to go on."""
        line = self._blocks[position][0]
        key = _heading_key(line)
        if key in KEYS and key not in ("title", "body") and not self._tells_a_story(key):
            return self._read_under(key, position)
        found = None if line.fence else field_in(unbulleted(line.text))
        if found and self._tells_a_story(found[0]) and not unbulleted(line.text).startswith(found[0]):
            return position + 1
        if found and not found[1] and found[0] in (*LISTS, "when"):
            return self._read_under(found[0], position)
        if found and (values := values_in(*found, self._file, line.number)):
            self._written.append(Written(found[0], values, line, [line] if found[0] in KEYS else []))
            if found[0] not in KEYS and (meant := _misspelt(found[0])):
                self.warnings.append(
                    f"{self._file}:{line.number}: `{found[0]}` is read as prose; did you mean `{meant}`?"
                )
        elif found:
            self._warn(found[0], line)
        return position + 1

    def _tells_a_story(self, key: str) -> bool:
        return not self._labels.isdisjoint(_STORIES.get(key, ()))

    def _read_under(self, key: str, position: int) -> int:
        head, end = self._blocks[position][0], position + 1
        while end < len(self._blocks) and _is_under(head, self._blocks[end][0]):
            end += 1
        blocks = [block for block in self._blocks[position + 1 : end] if block[0].text not in ("", _UNANSWERED)]
        values = [self._values(key, block) for block in blocks]
        if key in ("scope", "allow") and not any(values):
            # Paths are never run, so a list of nothing but paths needs no backticks.
            bare = [unbulleted(block[0].text) for block in blocks]
            values = [[path] for path in bare] if all(map(_PATH.fullmatch, bare)) else values
        if all(values):  # an empty field too
            last = next(at for at in range(end - 1, position - 1, -1) if self._blocks[at][0].text)
            lines = [line for block in self._blocks[position : last + 1] for line in block]
        else:
            lines = [line for block, found in zip(blocks, values, strict=True) if found for line in block]
        if blocks and not any(values):
            self._warn(key, head)
        self._written.append(Written(key, [value for found in values for value in found], head, lines))
        return end

    def _values(self, key: str, block: Block) -> list[str]:
        line = block[0]
        if line.fence:
            return values_in_block(key, block) if key in (*LISTS, "when") else []
        values = values_in(key, _BOX.sub("", unbulleted(line.text)), self._file, line.number)
        return (
            []
            if key == "plan" and not all(value.lower() in ("true", "false", "yes", "no") for value in values)
            else values
        )

    def _warn(self, key: str, line: Line) -> None:
        if key in _WARNED:
            self.warnings.append(
                f"{self._file}:{line.number}: `{key}` is read as prose; put its value, alone, in backticks"
            )


@lru_cache(256)
def _misspelt(key: str) -> str:
    from difflib import get_close_matches

    return next(iter(get_close_matches(key.lower(), _WARNED, n=1, cutoff=0.78)), "")


def _heading_key(line: Line) -> str:
    heading = None if line.fence else HEADING.match(line.text)
    return canonical(re.split("[(（]", heading[2])[0].strip("*_`#:： \t\u3000")).lower() if heading else ""


def _label(line: Line) -> str:
    found = None if line.fence else field_in(unbulleted(line.text))
    return found[0].lower() if found else _heading_key(line)


def _is_under(head: Line, line: Line) -> bool:
    """Whether the line still belongs to a key that has its values below it."""
    if not line.text:
        return True
    if not line.fence and HEADING.match(line.text):
        return False
    if not line.fence and (found := field_in(unbulleted(line.text))) and found[0] in KEYS:
        return False
    if HEADING.match(head.text) or line.indent > head.indent:
        return True
    return line.indent == head.indent and bool(line.fence or (BULLET.match(line.text) and not BULLET.match(head.text)))


def _rewritten(written: Written, spans: list[str]) -> list[str]:
    """What stands in place of the key's first line, in the form that its author chose."""
    head, first = written.head, written.lines[0]
    if first is not head:  # the key has prose under it too, which stays
        return [f"{first.margin}- {span}" for span in spans]
    if HEADING.match(head.text):
        return [head.margin + head.text, "", *(f"{head.margin}- {span}" for span in spans)]
    rest = (field_in(unbulleted(head.text)) or ("", ""))[1]
    return _field_lines(head.margin + (head.text.removesuffix(rest) if rest else head.text + " "), written.key, spans)


def _field_lines(start: str, key: str, spans: list[str]) -> list[str]:
    return [start + span for span in spans] if key == "check" else [start + ", ".join(spans)]
