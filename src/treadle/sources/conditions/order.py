"""Lines that say which tasks come first."""

import re
import unicodedata

_TASK = re.compile(
    r"#\d+|(?i:task|タスク)[ -]?#?\d+(?:[.-]\d+)*|\b[A-Z][A-Z\d]*(?:-[A-Z]+)*-\d+(?:\.\d+)*[A-Za-z]?\b"
    r"|\bT\d+(?:\.\d+)*[a-z]?\b",
    re.ASCII,
)
_RANGE = re.compile(
    r"(?P<prefix>#|(?i:task|タスク)[ -]?|\b[A-Z][A-Z-]*)(?P<group>(?:\d{1,4}\.)*)(?P<first>\d{1,4})"
    r"(?:(?: through | to | ?[~〜–] ?)(?P=prefix)?|-(?P=prefix))(?P=group)(?P<last>\d{1,4})\b(?!\.\d)",
    re.ASCII,
)
_NAME = r"`?[\w.#-]*\w`?"
_NO_WAIT = re.compile(
    r"(?i)^\W*(?:none|no|n/a|nothing)\b|^\W*(?:特に)?(?:なし|無し|ない)"
    r"|\b(?:blocks|blocking|related|parallel|independent|required by)\b"
    r"|後続|関連|並[行列]|独立|依存され|依存しない|ブロックする"
)


def tasks_in(text: str) -> tuple[str, ...]:
    """The tasks that a line under "Depends on" names."""
    text = unicodedata.normalize("NFKC", text).strip("*_ .。")
    if re.match(r"(?i)\W*(?:none|n/a|なし)", text) or _NO_WAIT.search(text.partition("(")[0]):
        return ()
    text = re.sub(
        r"(?i)\btasks ((?:\d+(?:, and |, | and )?)+)", lambda all_: re.sub(r"\d+", r"task \g<0>", all_[1]), text
    )
    text = _spelt_out(text)
    if not re.fullmatch(rf"{_NAME}(?:\s*[,、]\s*{_NAME})*", text, re.ASCII):
        found = _TASK.findall(re.sub(r"\([^)]*\)", "", text)) or _TASK.findall(text.partition(")")[0])
        return tuple(dict.fromkeys(re.sub(r"(?i)^(?:task|タスク)[ -]?#?", "task-", name) for name in found))
    return tuple(name.strip("` ") for name in re.split("[,、]", text))


def _spelt_out(text: str) -> str:
    """With "T2〜T4" as "T2, T3, T4"."""

    def each(found: re.Match[str]) -> str:
        numbers = range(int(found["first"]), int(found["last"]) + 1)
        return ", ".join(f"{found['prefix']}{found['group']}{n:0{len(found['first'])}}" for n in numbers) or found[0]

    return _RANGE.sub(each, text)
