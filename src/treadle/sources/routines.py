"""Boxes that are the steps of one piece of work, and would make no commit each."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from treadle.model.red_first import is_red_first
from treadle.sources.outline import Item

_MOST_STEPS = 12
_CHORE = re.compile(
    r"(?i)\W*(?:(?:git )?commit(?: (?:the )?(?:changes|work|it))?(?: (?:and|&) push)?|commit:.*|(?:code |self.?)?review"
    r"|run (?:the |all )*(?:unit )?tests?|(?:open|create) (?:a )?(?:pr|pull request)"
    r"|コミット(?:する|[・&＆と]プッシュ)?"
    r"|(?:コード|セルフ)?レビュー|(?:単体|ユニット)?テスト[をの]?実行(?:する)?|PR ?作成)\W*"
)
_HAS_ID = re.compile(r"\W*(?:\d+\.\d|[A-Z]{1,5}-?\d{3})")

Owner = TypeVar("Owner", bound=Hashable)


def routines_among(groups: Mapping[Owner, Sequence[Item]], fewest_alike: int) -> list[Owner]:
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
