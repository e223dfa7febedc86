"""Whether one title is another with a slip of the keyboard put right."""

import re
import unicodedata
from functools import lru_cache

# One of these in place of another says something else: 入力 and 出力, 第一 and 第二.
_CONTRASTS = frozenset(
    "入出上下左右前後内外大小高低開閉始終送受有無新旧増減昇降読書親子表裏年月週日売買可不非未一二三四五六七八九十"
)
_MOST_SLIPS = 2


def is_typo_of(first: str, second: str) -> bool:
    ours, theirs = _words(first), _words(second)
    if "".join(ours) == "".join(theirs):
        return True
    if len(ours) != len(theirs):
        return _unrepeated(ours) == _unrepeated(theirs)
    differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    return len(differing) <= _MOST_SLIPS and all(_is_slip(*pair) for pair in differing)


@lru_cache(maxsize=4096)
def _words(title: str) -> list[str]:
    return re.findall(r"[a-z\d]+[+#]*|[^\W_a-z\d]+", unicodedata.normalize("NFKC", title).casefold())


def _unrepeated(words: list[str]) -> list[str]:
    return [word for before, word in zip(["", *words], words, strict=False) if word != before]


def _is_slip(first: str, second: str) -> bool:
    """Tell whether one letter is added, dropped or changed, or two have changed places."""
    start = _shared(first, second)
    end = _shared(first[start:][::-1], second[start:][::-1])
    was, now = first[start : len(first) - end], second[start : len(second) - end]
    if not (was + now).isalpha() or not _CONTRASTS.isdisjoint(was + now):
        return False
    if len(was) == 2 and was == now[::-1]:
        return len(first) > 2
    # Short words that differ by a letter are mostly other words: get and set, cart and card.
    shortest = 5 if was and now and first.isascii() else 4
    return max(len(was), len(now)) == 1 and max(len(first), len(second)) >= shortest


def _shared(first: str, second: str) -> int:
    """Count the characters that they begin with alike."""
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)
