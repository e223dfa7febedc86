"""Boxes that are the steps of one piece of work, and would make no commit each."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from treadle.model.red_first import is_red_first
from treadle.sources.extent import label_of
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.records import KEYS

_MOST_STEPS = 12
_CHORE = re.compile(
    r"(?i)\W*(?:(?:git )?commit(?: (?:the )?(?:changes|work|it))?(?: (?:and|&) push)?|commit:.*|(?:code |self.?)?review"
    r"|run (?:the |all )*(?:unit )?tests?|(?:open|create) (?:a )?(?:pr|pull request)"
    r"|コミット(?:する|[・&＆と]プッシュ)?"
    r"|(?:コード|セルフ)?レビュー|(?:単体|ユニット)?テスト[をの]?実行(?:する)?|PR ?作成)\W*"
)
_NUMBERED_TASK = re.compile(r"\W*T\d{3}")
_HAS_ID = re.compile(r"\W*(?:\d+\.\d|[A-Z]{1,5}-?\d{3})")

Owner = TypeVar("Owner", bound=Hashable)


def routine_sections(outline: Outline, criteria: set[Item]) -> list[Section]:
    """The innermost sections whose boxes are the steps of one piece of work."""
    boxes: dict[Section, list[Item]] = defaultdict(list)
    for item in (item for item in outline.items if item not in criteria):
        boxes[item.section].append(item)
    above = {outer for section in boxes for outer in section.chain[:-1]}
    flat = {s: own for s, own in boxes.items() if s.level > 1 and s not in above and not any(box.parent for box in own)}
    return [section for section in _routines_among(flat, 3) if not any(map(stands_alone, flat[section]))]


def with_steps_folded(items: list[Item]) -> list[Item]:
    below: dict[Item, list[Item]] = defaultdict(list)
    for item in items:
        if item.parent and item.parent.mark and item.mark:
            below[item.parent].append(item)
    flat = {parent: own for parent, own in below.items() if below.keys().isdisjoint(own)}
    steps: set[Item] = set()
    for parent in (parent for parent in _routines_among(flat, 2) if not any(map(stands_alone, flat[parent]))):
        steps.update(flat[parent])
        for box in flat[parent]:
            make_step(box, parent)
    return [item for item in items if item not in steps] if steps else items


def stands_alone(box: Item) -> bool:
    """A box with an id or with fields of its own was written as a task."""
    labels = filter(None, map(label_of, box.details))
    return bool(_NUMBERED_TASK.match(box.title)) or any(one.name in KEYS and not one.level for one in labels)


def make_step(box: Item, owner: Item) -> None:
    owner.steps = [*owner.steps, box, *box.steps]
    owner.details = sorted([*owner.details, box.line, *box.details], key=lambda line: line.number)
    owner.below = [*owner.below, *box.below]


def _routines_among(groups: Mapping[Owner, Sequence[Item]], fewest_alike: int) -> list[Owner]:
    """Those that begin with a test which is to fail, or that share a chore, or most of their steps, with another."""
    titles = {owner: {box.title for box in boxes} for owner, boxes in groups.items() if 1 < len(boxes) <= _MOST_STEPS}
    uses = Counter(title for own in titles.values() for title in own)
    found = []
    for owner, own in titles.items():
        shared = [title for title in own if uses[title] > 1]
        are_alike = len(shared) >= fewest_alike and 2 * len(shared) > len(own)
        if are_alike or any(map(_CHORE.fullmatch, shared)) or is_red_first(own):
            found.append(owner)
    return [owner for owner in found if not any(map(_HAS_ID.match, titles[owner]))]
