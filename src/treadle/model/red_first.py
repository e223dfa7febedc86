"""How a plan says that a test is to be written before the code that makes it pass."""

import re
from collections.abc import Collection

_RED_FIRST = re.compile(
    r"(?i)\b(?:write|add|create)\b.{0,30}\bfailing\b.{0,20}\b(?:test|spec)"
    r"|\b(?:verify|confirm|ensure|see|watch)\b.{0,20}\b(?:it|they|tests?) fails?\W*(?:$|[(（]|first|before)"
    r"|\bmust fail\W*(?:$|before|first|initially|on unfixed)|(?:^\W*|[(（\[【])(?-i:RED)\b|^\W*red\W*[:：]"
    r"|(?:失敗する|落ちる).{0,8}テスト.{0,4}(?:書|作|追加|実装)"
    r"|テスト.{0,8}(?:失敗|落ち)(?:する|る)?(?:こと|の)?を?確認"
)


def is_red_first(lines: Collection[str]) -> bool:
    text = " ".join(lines).lower()  # a long list is spared the pattern
    return any(word in text for word in ("fail", "red", "失敗", "落ち")) and any(map(_RED_FIRST.search, lines))
