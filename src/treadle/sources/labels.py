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
_KIND_OF_THING = "(?:tasks?|items?|work|ideas|fornow|の?(?:タスク|項目|事項|こと|もの|リスト))?"
# "Optional chaining" and "今後のタスク" are work to be done, so the word stands alone or before such a noun.
_FOR_LATER = re.compile(
    r"(?:(?:phase|フェーズ)\d+)?(?:nicetohave.*|someday.*|(?:optional|future(?!proof))"
    r"(?:.*(?:work$|scope|polish|roadmap|future|optional|task|item|step|idea|extra|goal|plan|feature|enhancement|phase"
    r"|improvement|extension|addition|consideration|direction|optimi[sz]ation|iteration|release|version|development).*)?"
    r"|(?:任意|将来)的?[なにの]?(?:タスク|作業|対応|実装)?"
    r"|(?:任意|将来|今後)的?[なにの]?(?:課題|検討|事項|拡張|改善|機能|追加|展望|構想|計画|候補|アイデア|[案点性])*)"
)
_IN_HAND = re.compile(r"inprogress|todo|active|open|inscope|やること|進行中|対応中|未着手|再開")
_NUMBERING = re.compile(r"^[\W_]*(?:\d[\d.]{0,9}|[a-z][.)])?")


@lru_cache(maxsize=1024)
def key_of(label: str) -> str:
    """The key that a label stands for in other words, such as `check` for "Acceptance criteria"; else nothing."""
    return next((key for name in _names(label) for key, words in _KEYS.items() if re.fullmatch(words, name)), "")


@lru_cache(maxsize=1024)
def called_off(label: str) -> State | None:
    """The state of what is marked with this label, if the label says that it is not to be worked on."""
    names = _names(label)
    if "(" not in unicodedata.normalize("NFKC", label) and any(map(_IN_HAND.fullmatch, names)):
        return None  # as in "In progress / Blocked"
    for name in names:
        for state, words in _CALLED_OFF.items():
            if re.fullmatch(f"(?:{words}){_KIND_OF_THING}", name):
                return state
    return None


@lru_cache(maxsize=1024)
def is_for_later(label: str) -> bool:
    """Whether it says no more than that what it marks is optional."""
    pieces = re.split(r"[:：(（]| [-–—] ", label)
    return any(_FOR_LATER.fullmatch(name) for piece in pieces for name in _names(piece)[:1])


def undecorated(label: str) -> str:
    """Without its number, its emoji and its remark in brackets."""
    return next(iter(_parts(label)), "")


def _parts(label: str) -> list[str]:
    if len(label) > _LONGEST:
        return []
    text = _NUMBERING.sub("", re.sub(r":[a-z_]+:(?= )", "", unicodedata.normalize("NFKC", label).lower()))
    return [re.sub(r"^[\W_]+|[\W_]+$", "", part) for part in re.split(r"[(/|・]", text)]


def _names(label: str) -> list[str]:
    return [re.sub(r"[\W_]", "", part) for part in _parts(label)]
