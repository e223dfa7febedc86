"""A task's contract as it is written in Markdown: `key: value` lines whose values are code spans."""

import re
import unicodedata

from treadle.errors import TreadleError
from treadle.sources.records import KEYS

_ALIASES = {"checks": "check", "完了条件": "check", "触ってよいファイル": "scope"}
_FIELD = re.compile(
    r"[*_`]{0,2}(?P<key>[^\W\d_][\w-]{0,30}?)[*_`]{0,2}[ \t\u3000]*[:：](?:[*_]{1,2}(?=\s|`|$))?(?P<rest>.*)"
)
_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_BETWEEN_SPANS = re.compile(r"(?:[\s,;、，。.・&]|and|と)*(?:[(（#].*|<!--.*)?")
_BARE_WORD = {"id": r"[\w.#-]+", "priority": r"-?[\d.]+", "plan": r"(?i:true|false|yes|no)"}


def field_in(text: str) -> tuple[str, str] | None:
    """The key and the rest of a line such as `**Check**: ...`."""
    found = _FIELD.match(text)
    if not found:
        return None
    key = unicodedata.normalize("NFKC", found["key"])
    key = _ALIASES.get(key.lower(), key)
    return (key.lower() if key.lower() in KEYS else key), found["rest"].strip()


def values_in(key: str, rest: str, file: str, line: int) -> list[str]:
    """The values on a field's line. Prose has none, even prose that quotes code, so it is never run."""
    if key in _BARE_WORD and re.fullmatch(_BARE_WORD[key], plain := unicodedata.normalize("NFKC", rest)):
        return [plain]
    spans = [found[2].strip() for found in _SPAN.finditer(rest)]
    if rest.startswith("`") and not spans and key in KEYS:
        raise TreadleError(f"the code span after `{key}` is not closed", "end it with a backtick", file=file, line=line)
    return spans if rest.startswith("`") and _BETWEEN_SPANS.fullmatch(_SPAN.sub("", rest)) else []
