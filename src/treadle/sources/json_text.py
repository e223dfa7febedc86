"""JSON together with where each value stands, so that one value can be changed and no other byte."""

import json
import re
from collections.abc import Iterator
from typing import Any

from treadle.errors import TreadleError
from treadle.sources.edits import Edit, Span
from treadle.text import MAX_NESTING

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_LONE_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def load(text: str, file: str) -> Any:
    too_deep = TreadleError(f"this is nested more than {MAX_NESTING} levels deep", "flatten it", file=file, line=1)
    try:
        value = json.loads(text)
        if _LONE_SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        fix = "mend the JSON; it allows no comments, single quotes or trailing commas"
        raise TreadleError(f"this is not valid JSON: {error.msg}", fix, file=file, line=error.lineno) from None
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise TreadleError(f"a value cannot be read: {error}", "correct it", file=file, line=1) from None
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        level = [child for container in containers for child in container]
    if level:
        raise too_deep
    return value


def root(text: str) -> int:
    return _skip(text, 0)


def items(text: str, start: int) -> Iterator[Span]:
    """The values of the list at `start`; of an object, its keys and values in turn."""
    position = _skip(text, start + 1)
    while text[position] not in "]}":
        end = _DECODER.raw_decode(text, position)[1]
        yield Span(position, end)
        position = _skip(text, end)


def members(text: str, start: int) -> dict[str, Span]:
    spans = list(items(text, start))
    return {json.loads(text[slice(*key)]): value for key, value in zip(spans[::2], spans[1::2], strict=True)}


def added_member(text: str, start: int, key: str, value: Any) -> Edit:
    """The edit that gives a non-empty object one more member, laid out like those that it has."""
    spans = list(items(text, start))
    lead = text[start + 1 : spans[0].start]
    separator = text[spans[1].end : spans[2].start] if len(spans) > 2 else "," + (lead or " ")
    colon = text[spans[0].end : spans[1].start]
    return Span(
        spans[-1].end, spans[-1].end
    ), f"{separator}{json.dumps(key)}{colon}{json.dumps(value, ensure_ascii=False)}"


def _skip(text: str, position: int) -> int:
    found = _GAP.match(text, position)
    return found.end() if found else position
