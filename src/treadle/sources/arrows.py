"""An order that is drawn apart from the tasks, as in `T1 → T2` under a heading Dependencies."""

import re
from collections.abc import Callable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from treadle.model.task import Entry
from treadle.sources.conditions.order import tasks_in
from treadle.sources.lines import Line, unbulleted
from treadle.sources.outline import Outline, Section

_OF_ORDER = re.compile(
    r"(?i)\b(?:execution|implementation|task|work|build|recommended|suggested) (?:order|sequence|flow)\b"
    r"|^\W*(?:\d+\. )?(?:order|sequence|sequencing)(?: of \w+)?\W*$|critical path|task graph"
    r"|(?:実[装行施]|進行|作業|着手|推奨|タスク)の?順|^\W*(?:順序|順番)|クリティカルパス"
)
_OF_DEPENDENCIES = re.compile(r"(?i)\bdependenc(?:y|ies)\b|依存")
_ARROW = re.compile(r"(?<![-=─<])(?:(?P<on>[-=─]*[→⇒➡▶►]|[-=─]+>)|[←⇐]|<[-=]++(?!>))")
_REMARK = re.compile(r"\[[^][]*\]|\([^()]*\)|（[^（）]*）|\{[^{}]*\}|(?<=>)\|[^|]*\|")
_SENTENCE_END = re.compile(r"[;；。|]|\. ")
_LONGEST = 2000  # characters of one line


class Link(NamedTuple):
    first: tuple[str, ...]
    then: tuple[str, ...]
    line: Line
    may_be_reversed: bool  # under Dependencies, `→` also stands for "depends on"


def links_in(outline: Outline) -> list[Link]:
    links: list[Link] = []
    for section in outline.sections:
        if _is_under(section, _OF_ORDER):
            links += _links(section.prose, may_be_reversed=False)
        elif _is_under(section, _OF_DEPENDENCIES):
            links += _links(section.prose, may_be_reversed=True)
    return links


def with_links(
    entries: list[Entry], links: Sequence[Link], tasks_named: Callable[[str], list[str]], outline: Outline
) -> list[Entry]:
    """Add the links to each task's `after`. One that does not join two tasks is about something else."""
    place = {entry.task.id: at for at, entry in enumerate(entries)}
    pairs = [
        (first, then, link)
        for link in links
        for first in (task for name in link.first for task in tasks_named(name))
        for then in (task for name in link.then for task in tasks_named(name))
        if first != then
    ]
    backwards = [place[first] > place[then] for first, then, link in pairs if link.may_be_reversed]
    are_reversed = 2 * sum(backwards) > len(backwards)
    after = {entry.task.id: dict.fromkeys(entry.task.after) for entry in entries}
    for first, then, link in pairs:
        awaited, waiting = (then, first) if are_reversed and link.may_be_reversed else (first, then)
        after[waiting][awaited] = None
    try:
        TopologicalSorter(after if pairs else {}).prepare()
    except CycleError as error:
        circle = " → ".join(error.args[1][:6])
        outline.warn(pairs[0][2].line, f"the arrows are not followed, since they lead in a circle: {circle}")
        return entries
    return [replace(entry, task=replace(entry.task, after=tuple(after[entry.task.id]))) for entry in entries]


def _is_under(section: Section, title: re.Pattern[str]) -> bool:
    """Tell whether it is under such a heading. The title does not count: it may be "Update dependencies"."""
    return any(title.search(above.title) for above in section.chain if above.level > 1)


def _links(prose: Sequence[Line], *, may_be_reversed: bool) -> Iterator[Link]:
    lines = [line for line in prose if line.text and len(line.text) <= _LONGEST]
    for line in lines:
        for sentence in _SENTENCE_END.split(_bare(line)):
            arrows, names = list(_ARROW.finditer(sentence)), _names_along(sentence)
            for arrow, (left, right) in zip(arrows, pairwise(names), strict=True):
                yield Link(left, right, line, may_be_reversed) if arrow["on"] else Link(right, left, line, False)
    for above, line, below in zip(lines, lines[1:], lines[2:], strict=False):
        if _bare(line).strip().removesuffix("\ufe0f") in ("↓", "⬇", "▼"):
            upper, lower = _names_along(_bare(above)), _names_along(_bare(below))
            if len(upper) == len(lower) == 1:  # beside other arrows, only its column would tell what it joins
                yield Link(upper[0], lower[0], line, may_be_reversed)


def _bare(line: Line) -> str:
    return _REMARK.sub("", unbulleted(line.text))


def _names_along(sentence: str) -> list[tuple[str, ...]]:
    """Find the tasks that stand between its arrows."""
    return [tasks_in(piece.strip(" `─│├└┬┴┐┘")) for piece in _ARROW.split(sentence)[::2]]
