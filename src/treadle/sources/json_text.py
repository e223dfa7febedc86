"""JSON together with where each value stands, so that one value can be changed and no other byte."""

import json
import re
from collections.abc import Iterator
from typing import Any

from treadle.errors import TreadleError
from treadle.sources.edits import Edit, Span, newline_of
from treadle.text import MAX_NESTING

_CONTAINERS = (dict, list)
_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_LONE_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


Place = tuple[str | int, ...]  # the keys and indexes that lead to a value


def load(text: str, file: str, line: int = 1) -> Any:
    """Parse JSON. `line` is where the text starts in the file."""
    try:
        value = json.loads(text)
        if _LONE_SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        fix = "fix the JSON; it allows no comments, single quotes or trailing commas"
        if error.msg == "Extra data" and not file.endswith("jsonl"):
            fix = "keep one value in the file; a file with one task on each line must be named .jsonl"
        line += error.lineno - 1
        raise TreadleError(f"this is not valid JSON: {error.msg}", fix, file=file, line=line) from None
    except RecursionError:
        raise _too_deep(file, line) from None
    except ValueError as error:
        raise TreadleError(f"a value cannot be read: {error}", "correct it", file=file, line=line) from None
    level = [value] if type(value) in _CONTAINERS else []
    for _ in range(MAX_NESTING + 1):
        containers = (item.values() if type(item) is dict else item for item in level)
        if not (level := [child for container in containers for child in container if type(child) in _CONTAINERS]):
            return value
    raise _too_deep(file, line)


class Places:
    """Finds values in a text that `load` has accepted. Only what is asked for is looked through."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._inside: dict[Place, dict[Any, Span]] = {}
        self._counted = (0, 1)

    def span(self, place: Place) -> Span:
        if not place:
            return Span(root(self._text), len(self._text))
        if (outer := place[:-1]) not in self._inside:
            start = self.span(outer).start
            is_list = self._text[start] == "["
            self._inside[outer] = dict(enumerate(items(self._text, start))) if is_list else members(self._text, start)
        return self._inside[outer][place[-1]]

    def line(self, place: Place) -> int:
        """Give the line of a place. It is quick for places that are asked for as they are written."""
        start = self.span(place).start
        position, line = self._counted if start >= self._counted[0] else (0, 1)
        self._counted = start, line + self._text.count("\n", position, start)
        return self._counted[1]


def root(text: str) -> int:
    return _skip(text, 0)


def items(text: str, start: int) -> Iterator[Span]:
    """Give the values of the list at `start`; of an object, its keys and values in turn."""
    position = _skip(text, start + 1)
    while text[position] not in "]}":
        end = _DECODER.raw_decode(text, position)[1]
        yield Span(position, end)
        position = _skip(text, end)


def members(text: str, start: int) -> dict[str, Span]:
    spans = list(items(text, start))
    return {json.loads(text[slice(*key)]): value for key, value in zip(spans[::2], spans[1::2], strict=True)}


def added_member(text: str, start: int, key: str, value: Any) -> Edit:
    """Give the edit that gives a non-empty object one more member, laid out like those that it has."""
    spans = list(items(text, start))
    lead = text[start + 1 : spans[0].start]
    separator = text[spans[1].end : spans[2].start] if len(spans) > 2 else "," + (lead or " ")
    colon = text[spans[0].end : spans[1].start]
    return Span(
        spans[-1].end, spans[-1].end
    ), f"{separator}{json.dumps(key)}{colon}{json.dumps(value, ensure_ascii=False)}"


def added_item(text: str, start: int, value: Any) -> Edit:
    """Give the edit that gives a list one more value, laid out like its last."""
    spans, newline = list(items(text, start)), newline_of(text)
    if not spans:
        return Span(start + 1, start + 1), f"{newline}  {json.dumps(value, ensure_ascii=False)}{newline}"
    lead, last = text[start + 1 : spans[0].start], spans[-1]
    margin = lead.rpartition("\n")[2]
    inner = re.search(r"\n([ \t]*)", text[slice(*last)])
    written = json.dumps(value, ensure_ascii=False, indent=inner[1].removeprefix(margin) if inner else None)
    return Span(last.end, last.end), "," + (lead or " ") + written.replace("\n", newline + margin)


def _too_deep(file: str, line: int) -> TreadleError:
    return TreadleError(f"this is nested more than {MAX_NESTING} levels deep", "flatten it", file=file, line=line)


def _skip(text: str, position: int) -> int:
    found = _GAP.match(text, position)
    return found.end() if found else position
