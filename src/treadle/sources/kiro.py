"""What sets Kiro's tasks.md apart from other checklists."""

import re
from collections.abc import Sequence

_SIGNS = re.compile(
    r"(?im)^[ \t>*-]*[_*]{1,3}(?:requirements?|要件|要求)[_*]* ?[:：]|^# +(?:implementation plan|実装計画)"
)
_CHECKPOINT = re.compile(
    r"(?i)\W*(?:(?:final\s+)?checkpoint(?:\s*\d*\s*(?:[-–—:(*]\W|$))|(?:最終)?チェックポイント(?!\w))"
)


def recognises(own_ids: Sequence[str], text: str, file: str) -> bool:
    """Tell whether the list is this tool's.

    `own_ids` are those of the items that are not indented; an item without one has the empty text.
    """
    numbered = sum(own_id[:1].isdecimal() for own_id in own_ids)
    # A fix_plan.md may have the same title, and issue numbers in bold.
    return ".kiro/" in file or (numbered * 2 > len(own_ids) and "**#" not in text and bool(_SIGNS.search(text)))


def is_checkpoint(title: str) -> bool:
    return bool(_CHECKPOINT.match(title))
