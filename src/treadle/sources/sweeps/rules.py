"""The rules that each file is held against: a list in the loop, or a file."""

import re
import textwrap
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from treadle.config.frontmatter import FRONT
from treadle.errors import TreadleError
from treadle.text import one_line, slug

MOST_RULES = 1000
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_HEADING = re.compile(r"(#{1,6})\s+(\S.*)")
_ITEM = re.compile(r"( {0,3})(?:(?:[-*+]|\d{1,4}[.)])\s+|(?:・|\d{1,4}[．）])\s*)(?:\[[ xX]\] )?(\S.*)")
_COMMENT = re.compile(r"^<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)
_UNDERLINE = re.compile(r" {0,3}(?:(=){3,}|-{3,}|\*{3,})")


class Rule(NamedTuple):
    id: str
    title: str
    text: str


def rules_in_list(given: object, error: Callable[[str, str], TreadleError]) -> list[Rule]:
    """Read a list of rules. Each is text, `name: text`, or a mapping with an `id` and a `text`."""
    named: list[tuple[str, str]] = []
    for item in given if isinstance(given, list) else [given]:
        if isinstance(item, str) and item.strip():
            named.append((item.strip().partition("\n")[0], item))
        elif not (isinstance(item, dict) and item and all(isinstance(text, str) for text in item.values())):
            raise error(f"{item!r:.80} is not a rule", "write each as text, or as `name: text`")
        elif len(item) > 1 and (key := next((key for key in ("id", "name", "title") if key in item), None)):
            texts = [text if len(item) == 2 else f"{name}: {text}" for name, text in item.items() if name != key]
            named.append((item[key], "\n".join(texts)))
        else:
            named += [(name, f"{name}: {text}") for name, text in item.items()]
    if not 0 < len(named) <= MOST_RULES:
        raise error(f"there are {len(named):,} rules", f"give from 1 to {MOST_RULES:,}, or remove `rules`")
    return _with_ids(named)


def rules_in_data(text: str, file: str) -> list[Rule]:
    """Read a JSON or YAML file, which holds what `rules` would, or the key itself."""
    import yaml

    from treadle.sources import json_text

    try:
        given = json_text.load(text, file) if file.lower().endswith(".json") else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise TreadleError(
            "this is not valid YAML", "correct it", file=file, line=mark.line + 1 if mark else 0
        ) from None
    given = given.get("rules", given) if isinstance(given, dict) else given
    return rules_in_list(given or [], lambda message, fix: TreadleError(message, fix, file=file))


def rules_in_file(text: str, file: str) -> list[Rule]:
    """Read rules from text.

    A rule is a section; with no sections, a list item; with no list, a line. What comes first goes with each.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (front := FRONT.match(text)) and re.match(r"\w[\w-]*:", front[1]):  # else these lines only part the rules
        text = text[front.end() :]
    lines = [line.rstrip() for line in _COMMENT.sub("", text).split("\n")]
    prose = _outside_code(lines)
    for n in prose:
        if found := _UNDERLINE.fullmatch(lines[n]):  # under a heading, or between rules
            above, lines[n] = lines[n - 1] if n else "", ""
            if above[:1].strip() and "*" not in found[0] and not any(p.match(above) for p in (_ITEM, _HEADING, _FENCE)):
                lines[n - 1] = f"{'#' if found[1] else '##'} {above}"
    headings = {n: found for n in prose if (found := _HEADING.match(lines[n]))}
    items = {n: found for n in prose if (found := _ITEM.match(lines[n]))}
    tops = _outermost(headings)
    # A lone heading above other headings, or right above a list, is the document's title.
    if len(tops) == 1:
        top = min(tops)
        following = next((n for n in range(top + 1, len(lines)) if lines[n]), None)
        if len(headings) > 1 or following in items or (items and headings[top][1] == "#"):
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
