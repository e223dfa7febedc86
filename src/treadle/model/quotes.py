"""Whether words that an agent quotes really stand in a text."""

import unicodedata

_SHORTEST_WORD = 4  # in a language that is written in letters


def is_a_quote(quoted: object) -> bool:
    """Whether this is text, and too long to stand in a task by chance."""
    words = _plain(quoted) if isinstance(quoted, str) else ""
    is_short_word = words.isascii() and words.isalpha() and len(words) < _SHORTEST_WORD
    return len(words) > 1 and not is_short_word


def stands_in(quoted: object, text: str) -> bool:
    return is_a_quote(quoted) and _plain(str(quoted)) in _plain(text)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("`", "").split()).strip("\"'「」.。")
