"""The rules that each file is held against: a list in the loop, or a Markdown or text file."""

import re
import textwrap
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.sources.settings import Settings
from treadle.text import one_line, slug

MOST_RULES = 1000
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_HEADING = re.compile(r"(#{1,6})[ \t\u3000]+(\S.*)")
_ITEM = re.compile(r"( {0,3})(?:(?:[-*+]|\d{1,4}[.)．])[ \t\u3000]+|・\s*)(?:\[[ xX]\] )?(\S.*)")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n\w[\w-]*:.*?^---[ \t]*$", re.DOTALL | re.MULTILINE)


class Rule(NamedTuple):
    id: str
    title: str
    text: str


def rules_in_settings(settings: Settings) -> list[Rule]:
    """Each is text, or `name: text`."""
    given = settings.raw("rules")
    named: list[tuple[str, str]] = []
    for item in given if isinstance(given, list) else [given]:
        if isinstance(item, str) and item.strip():
            named.append((item.strip().partition("\n")[0], item))
        elif isinstance(item, dict) and item and all(isinstance(text, str) for text in item.values()):
            named += [(name, f"{name}: {text}") for name, text in item.items()]
        else:
            raise settings.error(f"{item!r:.80} is not a rule", "write each as text, or as `name: text`")
    if not 0 < len(named) <= MOST_RULES:
        raise settings.error(f"`rules` has {len(named):,} rules", f"give from 1 to {MOST_RULES:,}, or remove the key")
    return _with_ids(named)


def rules_in_file(text: str, file: str) -> list[Rule]:
    """A rule is a section; with no sections, a list item; with no list, a line. What comes first goes with each."""
    text = _FRONT_MATTER.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    lines = [line.rstrip() for line in text.split("\n")]
    prose = _outside_code(lines)
    headings = {n: found for n in prose if (found := _HEADING.match(lines[n]))}
    items = {n: found for n in prose if (found := _ITEM.match(lines[n]))}
    tops = _outermost(headings)
    if len(tops) == 1 and (headings[top := min(tops)][1] == "#" or len(headings) > 1):  # the document's title
        lines[top] = ""
        del headings[top]
    starts = _outermost(headings) or _outermost(items) or {n: lines[n] for n in prose if lines[n].strip()}
    if not 0 < len(starts) <= MOST_RULES:
        fix = f"write from 1 to {MOST_RULES:,}, each as a `## heading` with its text, or as a list item"
        raise TreadleError(f"there are {len(starts):,} rules in this file", fix, file=file)
    numbers = sorted(starts)
    opening = "\n".join(lines[: numbers[0]]).strip()
    texts = ("\n".join(lines[start:end]) for start, end in zip(numbers, [*numbers[1:], len(lines)], strict=True))
    # Without its marker, so that renumbering the list changes no rule.
    bodies = (
        starts[n] + "\n" + textwrap.dedent(text.partition("\n")[2]) for n, text in zip(numbers, texts, strict=True)
    )
    return _with_ids((starts[n], f"{opening}\n\n{body}") for n, body in zip(numbers, bodies, strict=True))


def _outside_code(lines: list[str]) -> list[int]:
    numbers, fence = [], ""
    for number, line in enumerate(lines):
        found = _FENCE.match(line)
        if found and (not fence or found[1].startswith(fence)):
            fence = "" if fence else found[1]
        elif not fence:
            numbers.append(number)
    return numbers


def _outermost(found: dict[int, re.Match[str]]) -> dict[int, str]:
    depth = min((len(match[1]) for match in found.values()), default=0)
    return {number: match[2] for number, match in found.items() if len(match[1]) == depth}


def _with_ids(named: Iterable[tuple[str, str]]) -> list[Rule]:
    rules: dict[str, Rule] = {}
    for title, text in dict.fromkeys((title.strip(), text.strip()) for title, text in named):
        name = slug(title)
        name = f"{name}-{zlib.crc32(text.encode()):08x}" if name in rules else name
        rules[name] = Rule(name, one_line(title, 100), text)
    return list(rules.values())
