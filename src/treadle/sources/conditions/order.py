"""Lines that say which tasks come first."""

import re
import unicodedata

_TASK = re.compile(
    r"#\d+|(?i:task|タスク)[ -]?#?(?P<number>\d+(?:[.-]\d+)*)|\b[A-Z][A-Z\d]*(?:-[A-Z]+)*-\d+(?:\.\d+)*[A-Za-z]?\b"
    r"|\bT\d+(?:\.\d+)*[a-z]?\b",
    re.ASCII,
)
_SEVERAL = re.compile(r"(?i)\btasks ((?:\d+(?:, and |, | and )?)+)")
_REMARK = re.compile(r"\([^)]*\)")
_RANGE = re.compile(
    r"(?P<prefix>#|(?i:task|タスク)[ -]?|\b[A-Z][A-Z-]*)(?P<group>(?:\d{1,4}\.)*)(?P<first>\d{1,4})"
    r"(?:(?: through | to | ?[~〜–] ?)(?P=prefix)?|-(?P=prefix))(?P=group)(?P<last>\d{1,4})\b(?!\.\d)",
    re.ASCII,
)
_NO_WAIT = re.compile(
    r"(?i)^\W*(?:none|no\b|n/a|nothing\b)|^\W*(?:特に)?(?:なし|無し|ない)"
    r"|\b(?:blocks|blocking|related|parallel|independent|required by)\b"
    r"|後続|関連|並[行列]|独立|依存され|依存しない|ブロックする"
)


def tasks_in(text: str) -> tuple[str, ...]:
    """Find the tasks that a line under "Depends on" names."""
    text = unicodedata.normalize("NFKC", text).strip("*_ .。")
    if _NO_WAIT.search(text.partition("(")[0] or text):
        return ()
    text = _spelt_out(_SEVERAL.sub(_one_by_one, text))
    names = [name.strip().strip("`") for name in text.replace("、", ",").split(",")]
    if all(map(_is_an_id, names)):
        return tuple(names)
    found = list(_TASK.finditer(_REMARK.sub("", text))) or _TASK.finditer(text.partition(")")[0])
    return tuple(dict.fromkeys(f"task-{name['number']}" if name["number"] else name[0] for name in found))


def _is_an_id(name: str) -> bool:
    return name.isascii() and name[-1:].isalnum() and all(sign.isalnum() or sign in "_.#-" for sign in name)


def _one_by_one(several: re.Match[str]) -> str:
    """Write "tasks 1 and 2" as "task 1, task 2"."""
    return ", ".join(f"task {word}" for word in several[1].replace(",", " ").split() if word.isdecimal()) + " "


def _spelt_out(text: str) -> str:
    """Write "T2〜T4" as "T2, T3, T4"."""

    def each(found: re.Match[str]) -> str:
        numbers = range(int(found["first"]), int(found["last"]) + 1)
        return ", ".join(f"{found['prefix']}{found['group']}{n:0{len(found['first'])}}" for n in numbers) or found[0]

    return _RANGE.sub(each, text)
