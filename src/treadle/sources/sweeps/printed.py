"""Tasks from what a command prints: lines, JSON objects, or one JSON list."""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.sources.base import Ids, Reading
from treadle.sources.records import Record, canonical
from treadle.text import listed, one_line, printable, slug

_LINE = re.compile(r"\S[^\n]*")
_OBJECT = re.compile(r'\{\s*["}]')
_FENCED = re.compile(r"\A\s*```\w*\r?\n(.*)\n```\s*\Z", re.DOTALL)  # as a model prints it
_OUTPUT = "the command's output"


def read(text: str, titles: Mapping[str, str], is_file: Callable[[str], bool] = lambda _: False) -> Reading:
    """Read what the command printed.

    `titles` are those of earlier tasks, by id: an id never passes to another task, whatever is printed today.
    """
    ids, taken = Ids(_OUTPUT), dict(titles)
    entries, seen, given_out = [], set(), set()
    items = list(_items(_FENCED.sub(r"\1", text)))
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict | str | int | float):
            raise TreadleError(f"{item!r:.80} is not a task", "print text or an object", file=_OUTPUT, line=number)
        whole = json.dumps(item, ensure_ascii=False, sort_keys=True)
        if re.search("[\ud800-\udfff]", whole):
            raise TreadleError("this has half of a \\u escape", "print whole characters", file=_OUTPUT, line=number)
        if whole in seen:
            continue
        seen.add(whole)
        given: dict[str, Any] = (
            {canonical(k): v for k, v in item.items()} if isinstance(item, dict) else {"title": item}
        )
        title = str(given.get("title") or given.get("target") or given.get("id") or one_line(whole, 100)).strip()
        name = given.get("id")
        if name in (None, ""):
            # A path is its own id, so that a check finds it in $TREADLE_TASK.
            plain = len(title) <= 190 and title.isprintable() and (re.fullmatch(r"[^\s-]\S*", title) or is_file(title))
            name = title if plain else slug(title)
            if taken.setdefault(name, title) != title or name in given_out:
                name = f"{name}-{zlib.crc32((whole if taken[name] == title else title).encode()):08x}"
            given_out.add(name)
        titled = given if given.get("title") or given.get("target") else given | {"title": title}
        entry = Record(titled | {"id": name}, _OUTPUT, number).entry(ids)
        entries.append(replace(entry, task=replace(entry.task, file=""), line=0))
    lines = [item for item in items if isinstance(item, str)]
    mixed = f"the command printed JSON objects and also lines, which became tasks too: {listed(lines, 3)}"
    return Reading(entries, [*ids.warnings, *([mixed] if 0 < len(lines) < len(items) else [])])


def _items(text: str) -> Iterator[Any]:
    if re.match(r'\s*\[\s*[{"\]]', text):
        with suppress(ValueError, RecursionError):
            yield from json.loads(text)
            return
        if re.match(r"\s*\[\s*\{", text):
            raise TreadleError("this begins as a JSON list, but is not one", "print valid JSON", file=_OUTPUT)
    position, decoder = 0, json.JSONDecoder()
    text = text.replace("\0", "\n")  # as `git ls-files -z` and `find -print0` write
    while line := _LINE.search(text, position):
        if not _OBJECT.match(text, line.start()):
            position = line.end()
            yield from filter(None, [printable(line[0]).strip()])
            continue
        try:
            item, position = decoder.raw_decode(text, line.start())
        except (ValueError, RecursionError) as error:
            number = text.count("\n", 0, line.start()) + 1
            problem = f"this begins as a JSON object, but is not one: {getattr(error, 'msg', 'it is too deep or long')}"
            raise TreadleError(problem, "print valid JSON", file=_OUTPUT, line=number) from None
        yield item
