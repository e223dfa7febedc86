"""Lines that say which files may change and which may not."""

import re

from treadle.model.task import Condition
from treadle.sources.fields import spans_alone, split_at_remarks, values_in_block
from treadle.sources.lines import BULLET, SPAN, Block

_PATH = re.compile(r"(?a)(?=.*(?:/$|\*|\.[a-z]\w*$|[a-z]/[a-z]|^[A-Z]\w*file$))[\w.*?/@\[\]!-]+")
_TOKEN = re.compile(rf"{SPAN.pattern}|[\w.*?/@\[\]!-]+", re.ASCII)
_IN_CODE = re.compile(r"([^\s()]+)(?:\s+(?:#|//|←|[(（]).*)?")  # a path in a code block, and its comment
_MARK = "\ue000"
_PATHS = rf"{_MARK}(?:(?:[\s,、・]|and|or|と|や|および|配下|以下)*{_MARK})*\s*(?:配下|以下)?(?:のファイル)?\s*"
_CHANGE = r"(?:change|touch|edit|modify)"
_J_NO_CHANGE = (
    r"(?:(?:変更|編集|修正)(?:しない|禁止|不可|してはいけない|しません)|触らない|触れない|触ってはいけない|いじらない)"
)
_J_END = r"(?:こと|で(?:ください|下さい)?)?"
_UNDER = r"(?:(?:any(?:thing| files?)|files) )?(?:(?:in|under) )?"
_SENTENCES = {
    "forbid": rf"(?:do not|don't|never) {_CHANGE} {_UNDER}{_PATHS}|no changes? (?:to|in) {_PATHS}"
    rf"|{_PATHS}(?:[はをも]|には)\s*(?:一切)?{_J_NO_CHANGE}{_J_END}"
    rf"|{_PATHS}(?:must|may|should) not (?:change|be (?:changed|touched|edited|modified))",
    "scope": rf"(?:only {_CHANGE}|{_CHANGE} only) {_UNDER}{_PATHS}"
    rf"|{_PATHS}以外(?:のファイル)?(?:[はを]|には){_J_NO_CHANGE}{_J_END}"
    rf"|(?:do not|don't|never) {_CHANGE} {_UNDER}outside (?:of )?{_PATHS}",
}
_ALL_BUT = re.compile(
    rf"(?i)\W*(?:{_PATHS}以外(?:の?(?:すべて|全て|ファイル))*|(?:any|every)thing (?:outside|except) {_PATHS})\W*"
)
_NOTE = re.compile(r"[(（:：—–→]| - |<!--")
_WHOLE = re.compile(
    rf"(?i)(?:[\W\d]|{_MARK}|\b(?:all|any|every)(?:thing)?\b|\b(?:files?|under|in|and|or|the|only|folder|directory)\b"
    r"|配下|以下|すべて|全て|全体|全|ファイル|ディレクトリ|フォルダ|および|[のとや内])*"
)
_THE_OTHERS = ("上記以外", "それ以外", "これ以外", "これら以外")
_EXCEPTION = re.compile(r"(?i)\b(?:except|excluding|but|other than|apart|outside|unless)\b|除[くきい外]|以外|ただし")
_DENIAL = re.compile(rf"(?i)\b(?:not|never|no|none|nothing|read.only)\b|n't|{_J_NO_CHANGE}|参照のみ|なし")


def is_path(text: str) -> bool:
    return bool(_PATH.fullmatch(text))


def rule_in(text: str, line: int) -> Condition | None:
    """Read a whole sentence such as "Do not touch `db/`", wherever it stands."""
    marked, paths = _marked(text)
    sentence = marked.replace("*", "").replace("’", "'").strip(" .。")
    for key, form in _SENTENCES.items() if paths else ():
        if re.fullmatch(form, sentence, re.IGNORECASE):
            return Condition(line, text, key, paths)
    return None


def read(key: str, block: Block, text: str) -> tuple[Condition, bool]:
    """Read a block under a label that stands for `scope` or `forbid`, and say whether it holds nothing but paths."""
    line = block[0]
    alone = None if line.fence else spans_alone(text)
    if line.fence:
        written = values_in_block(key, block)
        listed = [found[1] for entry in written if (found := _IN_CODE.fullmatch(entry))]
        if listed and len(listed) < len(written):
            return unclear_paths(" ".join(written), line.number), False
        return Condition(line.number, text, key if listed else "prose", tuple(listed)), listed == written
    if (alone and not alone.remark) or is_path(text):
        return Condition(line.number, text, key, tuple(alone.values if alone else [text])), True
    parts = [_listed_in(key, part, line.number) for part in split_at_remarks(text)]
    kinds = {part.read_as for part in parts} - {"prose"}
    if len(kinds) > 1 or "unclear" in kinds:
        return unclear_paths(text, line.number), False
    paths = tuple(path for part in parts for path in part.values)
    condition = Condition(line.number, text, kinds.pop() if kinds else "prose", paths)
    # A scope without what a line such as "and its tests" adds would refuse honest work.
    if key == "scope" and not condition.values and BULLET.match(line.text) and not _DENIAL.search(text):
        condition = unclear_paths(text, line.number)
    return condition, False


def _listed_in(key: str, text: str, line: int) -> Condition:
    if rule := rule_in(text if _EXCEPTION.search(text) else _NOTE.split(text)[0], line) or rule_in(text, line):
        return rule
    marked, paths = _marked(text)
    head = _NOTE.split(marked)[0]
    if _MARK not in head:  # as in "Tests: `tests/`"
        head = marked
    if not paths or (key == "forbid" and text.startswith(_THE_OTHERS)):  # which the scope sees to
        return Condition(line, text, "prose")
    if key == "forbid" and _ALL_BUT.fullmatch(marked):
        return Condition(line, text, "scope", paths)
    if _EXCEPTION.search(marked) or (key == "scope" and _DENIAL.search(marked)):
        return unclear_paths(text, line)
    if key == "forbid" and not _WHOLE.fullmatch(head.replace("：", ":").split(":", 1)[-1]):
        return Condition(line, text, "prose")  # it is about a part of the file, which no pattern can say
    return Condition(line, text, key, paths[: head.count(_MARK)])


def makes_an_exception(remark: str) -> bool:
    return bool(_EXCEPTION.search(remark))


def unclear_paths(text: str, line: int) -> Condition:
    fix = "give only paths in backticks: those that may change under `scope`, and those that may not under `forbid`"
    return Condition(line, text, "unclear", fix=fix, is_limit=True)


def _marked(text: str) -> tuple[str, tuple[str, ...]]:
    paths: list[str] = []

    def mark(token: re.Match[str]) -> str:
        path = token[2].strip() if token[2] else token[0].rstrip(".")
        is_bold = not token[2] and path.startswith("**") and "/" not in path
        if is_bold or not is_path(path) or not any(map(str.isalnum, path)):
            return token[0]
        paths.append(path)
        return _MARK

    return _TOKEN.sub(mark, text[:2000]), tuple(paths)
