"""The sections of a plan that has no boxes: those that are numbered as its phases or steps."""

import re
import unicodedata

from treadle.sources.outline import Outline, Section

_STAGE = re.compile(
    r"(?i)\W*(?:\d+\. )?(?:(?P<kind>phase|step|stage|milestone|sprint|フェーズ|ステップ|マイルストーン|スプリント)"
    r"[ \u3000-]?(?P<number>\d+(?:[.-]\d+)*[a-z]?)|第(?P<nth>\d+)(?:段階|フェーズ|ステップ))"
    r"(?![a-z\d]|\s*[-–〜~]\s*\d|\s*(?:の|まで|以降))[\s*\]】:：.．)）\-–—]*(?P<title>.*)"
)
_PART = re.compile(r"\W*(?P<number>\d+[.-]\d+)[\s*:：.．]+(?P<title>.+)")
_KINDS = {"フェーズ": "phase", "ステップ": "step", "マイルストーン": "milestone", "スプリント": "sprint"}


def stages_in(outline: Outline) -> dict[Section, tuple[str, str]]:
    """The id and the title of each, and of each part such as `2.1` in one. A single stage makes no plan."""
    stages: dict[Section, tuple[str, str]] = {}
    for section in outline.sections:
        within = next((stages[above][0] for above in reversed(section.chain) if above in stages), "")
        if found := _STAGE.fullmatch(section.title):
            kind = (found["kind"] or "phase").lower()
            number = found["number"] or found["nth"]
            own_id = f"{_KINDS.get(kind, kind)}-{number}"
            own_id = f"{within}-{own_id}" if within and number.isdecimal() else own_id
        elif within and (found := _PART.fullmatch(section.title)):
            own_id = found["number"]
        else:
            continue
        stages[section] = unicodedata.normalize("NFKC", own_id), found["title"].strip("* ") or section.title
    return stages if len(stages) > 1 else {}
