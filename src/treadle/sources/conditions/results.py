"""The result that the words beside a command expect of it."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

VALUE = "\ue000"  # stands in the words for a code span that is no command

Kind = Literal["clean", "exit", "none", "silent", "count", "some", "prints", "fail", "pass"]

_FAULTS = r"(?:errors?|warnings?|failures?|issues?|violations?|problems?|regressions?)"
_HITS = r"(?:match(?:es)?|hits?|results?|lines?|occurrences?|references?|usages?|files?)"
_J_NOT = r"(?:な[いくし]|無[いくし]|ません|ず)"
_J_FAULT = "(?:エラー|警告|失敗|違反|問題|回帰|リグレッション|デグレ|errors?|warnings?|failures?)"
_J_HIT = "(?:ヒット|マッチ|該当|一致|検出)"
_CODE = r"(?P<code>\d+(?![\d以]| ?で(?:は)?な)|zero|non-?zero|0 ?以外|非 ?0|非ゼロ)"
# Each is cut out of the words in this order, so "does not fail" is gone before "fail" is looked for.
_PHRASES: tuple[tuple[Kind, str], ...] = (
    (
        "clean",
        rf"\b(?:no|zero|0|without(?: any)?) (?:[\w-]+ ){{0,2}}?{_FAULTS}(?:(?: or | and |/)(?:no |0 )?{_FAULTS})?\b",
    ),
    (
        "clean",
        r"(?:\bnot|n't|\bnever) (?:fail|break)\b|\bclean(?:ly)?\b|(?:失敗し|落ち|壊れ)(?:てい)?(?:ない|ません|ず)",
    ),
    ("clean", r"クリーン(?!アップ)|(?<!\d)0 failed\b|\b(?:compiles|builds|runs to completion)\b"),
    (
        "clean",
        rf"(?:{_J_FAULT} ?[・/やもと]? ?)+[がは]? ?"
        rf"(?:0 ?件?|ゼロ件?|(?:出|発生し|になら|あり)?{_J_NOT})",
    ),
    ("exit", rf"(?:\bexit(?:s|ed)?|\breturns? (?=code|status))(?: ?(?:with|an?|code|status|is|of|[:=がは]))* ?{_CODE}"),
    ("exit", rf"終了(?:コード|ステータス) ?[がは:=]? ?{_CODE}"),
    ("exit", rf"{_CODE} ?(?:で終了|exit(?: code| status)?\b)"),
    ("none", rf"(?<![\d.])(?:0|ゼロ) ?(?:件|行|個|箇所|ヒット)|\b(?:no|zero|0) (?:\w+ )?{_HITS}\b"),
    (
        "none",
        rf"(?:何も|[1一] ?件も)?{_J_HIT}(?:箇所|行)?[がは]? ?(?:(?:し|され|あり)?{_J_NOT}|ゼロ|0\b)"
        r"|結果[がは] ?(?:0|ゼロ)(?!\d)",
    ),
    (
        "none",
        rf"(?:何も|[1一] ?件も)?(?:見つか[らり]|残ってい?|残ら|存在し|引っかから){_J_NOT}|[1一] ?件も(?:出)?{_J_NOT}",
    ),
    ("none", r"(?:\bnot|n't|\bno longer) (?:match(?:es)?|finds?|found)\b(?: anything)?"),
    (
        "silent",
        rf"(?:何|なに)も(?:出力|表示|出|返)(?:され|し|さ|ら|てこ)?{_J_NOT}|(?:出力|結果)[がは]?(?:あり|され)?{_J_NOT}",
    ),
    ("silent", r"空(?![白行文欄配])|\bnothing\b|\bno output\b|\bempty\b|\bsilent\b"),
    ("silent", r"(?:\bnot|n't) (?:print|return|output|show) anything\b"),
    ("count", r"(?P<number>\d+) ?(?:件|行|箇所)(?P<bound>以上|以下)?(?:だけ|のみ)?"),
    ("count", rf"\b(?:(?P<bound>at least|at most) |exactly |only )?(?P<number>\d+|one) {_HITS}\b"),
    ("some", rf"{_J_HIT}(?:する|します|あり|される)|見つか(?:る|ります)|\b(?:finds|has|returns) (?:a match|matches)\b"),
    ("prints", rf"\b(?:prints?|outputs?|shows?|output (?:contains|includes|is))[ :]+{VALUE}"),
    ("prints", rf"{VALUE} ?[をがと] ?(?:出力|表示)|出力に ?{VALUE} ?[をが]含"),
    ("fail", r"\bfail(?:s|ed)?\b|失敗|異常終了|エラー(?:になる|終了)|落ちる|通らない"),
    ("pass", r"\bpass(?:es|ed|ing)?\b|\bsucce(?:eds?|ss(?:ful(?:ly)?)?)\b|(?<![a-z])(?:green|ok|pass)(?![a-z])"),
    (
        "pass",
        r"通[るりっ]|通過|通[すし]|成功|パス(?=[すし]|済|\W*$)|(?:全件?|全て|すべて) ?パス"
        r"|グリーン|緑|正常(?:に|終了)|合格|実行(?:可能|できる)",
    ),
)
# These sound like a qualification, and change nothing.
_HARMLESS = re.compile(
    r"\bbefore (?:merg|commit|submit|open|mark|push)\w*|\bwithout (?:modification|change)s?|\bwhen (?:run|done)\b"
    r"|\b(?:when|if) (?:[\w/]+ ){0,3}(?:touched|changed|modified|applicable|relevant)\b|\(or [^)]*\)"
    r"|必要(?:なら|に応じて)|(?:変更|修正)(?:がある|した)場合"
    r"|(?:マージ|コミット|提出)前|(?:変更|修正)な[しく]|必ず|いずれ|名前|以下[のをが]|実行(?:時|したとき|したら|すると)"
)
_EXCEPTION = re.compile(
    r"\b(?:except|excluding|unless|if|when|until|before|but|other than|outside|apart|or|either|currently|today|optional"
    r"|not (?:required|needed))\b|以外|除[くきい外]|場合|とき|時|たら|れば|なら|前|まで|一部|または|現状|現在|不要|任意"
)
_QUALIFIED = re.compile(
    rf"{_EXCEPTION.pattern}|\b(?:not?|none|never|only|without|than|within|under|cannot)\b|n't"
    rf"|{_J_NOT}|なか|なけ|のみ|だけ|以上|以下|以内|未満"
)
_GONE = re.compile(r"\b(?:gone|removed|deleted|absent|remains?|left|zero)\b|消え|削除|残|ゼロ")
_FILLER = re.compile(
    r"\b(?:the|an?|all|both|each|every|of|these|this|that|it|its|and|also|still|now|then|is|are|be|must|should|will|to"
    r"|runs?|running|ran|with|via|using|by|does|do|returns?|prints?|gives?|yields?|shows?|produces?|reports?|finds?"
    r"|outputs?|results?|completes?|comes? back|stays?|continues?|following|above|below|commands?|expect(?:ed|s)?"
    r"|make sure|ensure|verify|verified|confirm|checks?|locally|existing|unit|tests?|suite|lint|build|search|exactly)\b"
    r"|実行|結果|出力|表示|確認|検証|検索|期待(?:値|される)?|想定|コマンド|以下|下記|上記|[上下次]の|全て|全部|全件|全|両方|既存"
    r"|テスト|ビルド|チェック|ローカル|状態|条件|満た|完了|終了|終わ|返|必要|ヒット|件数|件|[ぁ-ん]|[\W_](?<!\ue000)"
)


class Expected(NamedTuple):
    kinds: frozenset[Kind]
    details: dict[str, str]  # an exit `code`; or a `number` of lines, with its `bound`
    rest: str  # the words that say none of this

    @property
    def is_qualified(self) -> bool:
        """Whether the rest may turn the result round, or limit it."""
        return bool(_QUALIFIED.search(self.rest))

    @property
    def has_exception(self) -> bool:
        """Whether it may limit a result that another clause gives."""
        return bool(_EXCEPTION.search(self.rest))

    @property
    def hints_at_absence(self) -> bool:
        return bool(_GONE.search(self.rest))

    @property
    def says_more(self) -> bool:
        return self.is_qualified or bool(_FILLER.sub("", self.rest))


@lru_cache(maxsize=256)
def expected_in(words: str) -> Expected:
    rest = unicodedata.normalize("NFKC", words[:2000]).lower().replace("’", "'").replace("*", "")
    rest = _HARMLESS.sub(" ", " ".join(rest.split()))
    kinds: set[Kind] = set()
    details: dict[str, str] = {}
    for kind, phrase in _PHRASES if re.search(r"\w", rest) else ():
        # Of two numbers the second stays in the rest, where it is not overlooked.
        if found := re.search(phrase, rest):
            kinds.add(kind)
            details |= {name: text for name, text in found.groupdict().items() if text}
            rest = re.sub(phrase, " ", rest, count=1 if found.groupdict() else 0)
    return Expected(frozenset(kinds), details, rest)
