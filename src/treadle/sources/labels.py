"""What a heading or a label means, in English or Japanese, however it is numbered and decorated."""

import re
import unicodedata
from functools import lru_cache

from treadle.model.task import State

DEPENDS = "depends_on"
_LONGEST = 80
_FILES = "(?:files?|paths?|areas?|folders|directories)"
_CHANGE = "(?:be)?(?:change|touch|edit|modif[yi])e?d?"
_J_CHANGE = "(?:変更|編集|修正)"
_J_FILES = "(?:ファイル|パス|ディレクトリ|フォルダ|範囲|場所|箇所|もの|ところ)+(?:一覧)?"
# A label is matched whole, without its spaces and punctuation.
_KEYS = {
    "check": r"(?:全体の?|最終|フェーズ)?完了チェック(?:リスト|項目)|(?:completion|acceptance)checklist"
    r"|success(?:metrics|indicators)|releasecriteria|ac|(?:成功|達成)指標|(?:リリース|品質)基準(?:チェックリスト)?|完了の目安"
    r"|(?:verification|validation)commands?|(?:検証|確認)用?コマンド|(?:作業後|完了[前後時])の?(?:チェック|確認)"
    r"|(?:全体の?|最終|(?:phase|フェーズ)\d*の?)?(?:完了|受け?入れ?|達成|終了|合格|成功|検収)の?(?:条件|基準|要件|定義|判定基準)(?:チェックリスト)?"
    r"|(?:overall|final|phase\d*)?(?:acceptance|success|exit|completion|done)(?:criteri(?:a|on)|conditions)|acceptance|definitionofdone|dod|donewhen",
    "scope": rf"(?:触って|さわって|{_J_CHANGE}して)も?(?:よい|良い|いい){_J_FILES}"
    rf"|{_J_CHANGE}(?:可能な?|可|できる|を?許可する?){_J_FILES}"
    rf"|{_FILES}(?:that|which)?(?:you)?(?:may|can|allowedto){_CHANGE}|(?:allowed|editable){_FILES}",
    "forbid": rf"(?:(?:触って|さわって|{_J_CHANGE}して)は(?:いけない|ならない|だめな|ダメな)|触らない|さわらない"
    rf"|{_J_CHANGE}(?:禁止|不可)の?)(?:{_J_FILES})?|{_J_CHANGE}しない{_J_FILES}"
    rf"|(?:{_FILES}(?:that|which)?(?:you)?)?(?:donot|dont|(?:must|may|should)?not(?:to)?|never){_CHANGE}(?:these)?{_FILES}?"
    rf"|(?:forbidden|offlimits){_FILES}|offlimits",
    DEPENDS: r"依存(?:関係|先|する)?(?:タスク|issue|チケット)?|(?:前提|先行)(?:タスク|issue|チケット)"
    r"|dependson|depends|dependenc(?:y|ies)|blockedby",
}
_CALLED_OFF: dict[State, str] = {
    "skipped": r"(?:wont|willnot)(?:do|fix|implement)|notdoing|notplanned|notneeded|outofscope|nongoals?|cancell?ed"
    r"|dropped|rejected|abandoned|obsolete|descoped|skipped|deferred|postponed|onhold|parked|parkinglot|icebox|shelved"
    r"|(?:今回は?)?(?:やらない|対応しない|実装しない|対象外|見送り)|スコープ外|範囲外|一?時?保留中?|ペンディング|中止|却下|延期|後回し"
    r"|取り?下げ|取り?やめ|対応不要",
    "needs_human": r"blocked|waiting|ブロック中|(?:確認|回答|返答|承認|判断|仕様)待ち",
}
_THINGS = "(?:tasks?|items?|work|ideas|fornow|の?(?:タスク|項目|事項|こと|もの|リスト))?"
_DECORATION = re.compile(r"^[\W_]*(?:(?<=:)[a-z_]+: [\W_]*)?(?:\d[\d.]{0,9}|[a-z][.)])?")  # :emoji:, and a number
_BETWEEN_NAMES = str.maketrans("/|・", "(((")


@lru_cache(maxsize=1024)
def key_of(label: str) -> str:
    """Give the key that a label stands for in other words, such as `check` for "Acceptance criteria", or nothing."""
    names = map(letters_of, _parts(label))
    return next((key for name in names for key, words in _KEYS.items() if re.fullmatch(words, name)), "")


@lru_cache(maxsize=1024)
def called_off(label: str) -> State | None:
    """Give the state that a label stands for, if it says nothing but that its work is not to be done now.

    A remark in brackets may follow. "Blocked / Waiting" says so, and "In progress / Blocked" does not.
    """
    before_remark = label.replace("（", "(").partition("(")[0]
    states = [_state_of(letters_of(name)) for name in _parts(before_remark)]
    return states[0] if states and all(states) else None


def undecorated(label: str) -> str:
    """Give the label without its number, its emoji and its remark in brackets."""
    return next(iter(_parts(label)), "")


def letters_of(text: str) -> str:
    """Give the text in lower case and normal width, without its spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).lower()))


def _state_of(name: str) -> State | None:
    return next((state for state, words in _CALLED_OFF.items() if re.fullmatch(f"(?:{words}){_THINGS}", name)), None)


def _parts(label: str) -> list[str]:
    if len(label) > _LONGEST:
        return []
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", label).lower())
    parts = text.translate(_BETWEEN_NAMES).split("(")
    return [part.strip("".join(sign for sign in part if not sign.isalnum())) for part in parts]
