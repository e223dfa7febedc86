"""The sections of a plan that has no boxes: those that are numbered as its phases or steps."""

import re
import unicodedata

from treadle.sources.labels import undecorated
from treadle.sources.outline import Outline, Section

_STAGE = re.compile(
    r"(?i)\W*(?:\d+\. )?(?:(?P<kind>phase|step|stage|milestone|sprint|フェーズ|ステップ|マイルストーン|スプリント)"
    r"[ \u3000-]?(?P<number>\d+(?:[.-]\d+)*[a-z]?)|第(?P<nth>\d+)(?:段階|フェーズ|ステップ))"
    r"(?![a-z\d]|\s*[-–〜~]\s*\d|\s*(?:の|まで|以降))[\s*\]】:：.．)）\-–—]*(?P<title>.*)"
)
_PART = re.compile(r"\W*(?P<number>\d+[.-]\d+)[\s*:：.．]+(?P<title>.+)")
_NUMBERED = re.compile(r"\W*(?P<number>\d{1,3})[.．)]\s+(?P<title>.+)")
_OF_TASKS = re.compile(
    r"(?i)(?:\b(?:tasks|task list|to-?dos?(?: list)?|steps)|(?:タスク|作業)(?:一覧|リスト)?|実装手順)$"
)
_OF_OTHER_THINGS = re.compile(
    r"overview|summary|background|goals?|purpose|notes|risks|概要|目的|背景|方針|凡例|備考|注意事項"
)
_KINDS = {"フェーズ": "phase", "ステップ": "step", "マイルストーン": "milestone", "スプリント": "sprint"}


def stages_in(outline: Outline) -> dict[Section, tuple[str, str]]:
    """The id and the title of each, and of each part such as `2.1` in one. A single stage makes no plan."""
    stages = _numbered_tasks(outline)
    for section in outline.sections:
        within = next((stages[above][0] for above in reversed(section.chain[:-1]) if above in stages), "")
        if found := _STAGE.fullmatch(section.title):
            kind = (found["kind"] or "phase").lower()
            number = found["number"] or found["nth"]
            own_id = f"{_KINDS.get(kind, kind)}-{number}"
            own_id = f"{within}-{own_id}" if within and number.isdecimal() else own_id
        elif within and section not in stages and (found := _PART.fullmatch(section.title)):
            own_id = found["number"]
        else:
            continue
        stages[section] = unicodedata.normalize("NFKC", own_id), found["title"].strip("* ") or section.title
    return stages if len(stages) > 1 else {}


def _numbered_tasks(outline: Outline) -> dict[Section, tuple[str, str]]:
    """`## 1. Totals` under a heading Tasks. Where one is "Overview" or the like, they are a document's chapters."""
    found = {
        section: (numbered["number"], numbered["title"].strip("* "))
        for section in outline.sections
        if section.parent and _OF_TASKS.search(undecorated(section.parent.title))
        if (numbered := _NUMBERED.fullmatch(section.title))
    }
    are_chapters = any(_OF_OTHER_THINGS.fullmatch(undecorated(title)) for _, title in found.values())
    return {} if are_chapters else found
