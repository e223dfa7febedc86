"""Whether a sentence, in English or Japanese, tells the agent to write some words or to get rid of them.

The words in question are replaced by MARK before a sentence comes here. Only an order to write them is `plain`.
"""

import re
from typing import Literal

MARK = "\ue000"  # the forbidden words
CODE = "\ue001"  # before MARK: they are quoted, or look like a name in code
OTHER = "\ue002"  # any other code span
Sense = Literal["plain", "said", "unclear"]  # `said`: they are to be said, which may be in no file

_WRITE = "add|write|leave|put|insert|include|append|prepend|keep|retain|preserve|create|introduce|define|declare"
_WRITE += "|set|use|call|import|print|log|emit|enable|restore"
_TELL = "explain|mention|document|note|state|say|describe|record|comment"
_SWAP = "replace|rename|change|switch|migrate|convert|swap|update|port|rewrite"
_REMOVE = "remove|delete|drop|strip|eliminate|purge|stop|avoid|move|unset|disable|get rid|clean|take|extract|ensure"
_VERB = f"{_WRITE}|{_TELL}|{_SWAP}|{_REMOVE}|make|run|verify|check|confirm|fix|do not|don't|never"
_NOTE = r"\b(?:comments?|notes?|docstrings?|explanation|remark|entry|paragraph|sentence|section)\b"
_DOCUMENT = r"\bin the (?:readme|change ?log|docs|documentation|file|code|config)"
_CLAUSES = re.compile(rf"(?i);|(?:,|:|\band\b|\bthen\b|\bbut\b| [-–—] )\s*(?=(?:then |also |please )*(?:{_VERB})\b)")
_LEAD = (
    r"(?i)[\W\d]*?(?:(?:please|also|then|finally|and|but|now|just|(?:you )?(?:must|should)|be sure to|make sure to) )*"
)
_ORDER = re.compile(rf"{_LEAD}(?P<verb>{_WRITE}|{_TELL}|{_SWAP})\b(?P<before>[^{MARK}]*)(?:{MARK}(?P<after>.*))?")
_AWAY = re.compile(
    r"(?i)\b(?:instead of|in place of|rather than|without|replac(?:e|es|ing|ement)|in favou?r of|"
    r"(?:not|never|n't|avoids?|avoiding) (?:to )?(?:nam|mention|quot|spell|contain|includ|writ|say|refer)\w*)\b"
)
_PLACE = re.compile(
    r"(?i)\b(?:where|wherever|above|below|beside|next to|near|after|before|once|when|if|that (?:use|call)s?)\b"
)
_ABOUT = re.compile(r"(?i)\b(?:why|that|about|on|explain|say|mention|not(?:e|ing)|stat(?:e|ing)|describ|nam|read)|:")
_ITSELF = re.compile(
    rf"(?i)\s*(?:(?:an?|the|new|this|following|back|line|option|setting|key|flag|call to|text|string)[\s:]+)*{CODE}"
)
_THEN = re.compile(
    r"(?i)\s*(?:(?:option|setting|key|flag|line|call|field|variable|function|header)\s*)?"
    r"(?:$|[.,!(=:]|(?:to|in|into|at|under|as|for|instead|everywhere|with)\b)"
)
_SILENT = re.compile(
    r"(?i)without (?:nam|mention|us|quot|spell)|(?:not|n't|never) (?:nam|mention|quot|spell|use the (?:name|word))"
    r"|(?:名前?|名称|単語|文字列|語)[をはも]?(?:出さ|書か|含め[なず]|使わ)|伏せ|言及(?:せず|しない)|触れ(?:ず|ない)"
)

_J_CLAUSES = re.compile(
    r"(?<=[してきりみえずらで])[、,]|(?<=して)(?<![と関対]して)(?![いおあくほ欲下])|(?<=削除し)(?![ぁ-ん])|(?<=ずに)|(?<=[上後]で)"
)
_J_END = r"(?:こと|ください|下さい|おく|おいて|ほしい|欲しい|ます|[るすてし])*[\s。．.!！:：]*(?:[(（].*)?$"
_J_WRITE = re.compile(
    r"(?:書[くきい]|書き(?:残|加え|足|添え)|残|記|添え|入れ|加え|付け|記載|記述|明記|追記|追加|説明|記録|言及|コメント(?=[すし]))"
    + _J_END
)
_J_NOTE = re.compile("コメント|理由|旨|注記|注釈|メモ|説明|経緯|こと[をも]")
_J_AWAY = re.compile(rf"{MARK}\s*(?:の代わり|の代替|に代わ|に代え|ではなく|なし|抜き|を置き換え)")
_J_PLACE = re.compile("箇所|場所|位置|ところ|跡|行に|ファイルに")
_J_ITSELF = re.compile(
    rf"{CODE}{MARK}\s*(?:(?:という|の)?(?:設定|オプション|行|キー)?[をと]\s*(?:[^、を]{{1,40}}[にへ]\s*)?"
    rf"(?:追加|追記|設定|記載|記述|定義|書[くきい]|使[うっ]|使用|残)|[にへ]\s*(?:置き換え|置換|変更|リネーム|改名|書き換え)){_J_END}"
)
_COMMENT_OUT = re.compile(
    rf"{_LEAD}comment (?:out\b[^{MARK}]{{0,30}}{MARK}|{CODE}?{MARK} out)|.*{MARK}.{{0,8}}コメントアウト{_J_END}"
)
_MUST_SAY = re.compile(rf"(?i){_NOTE}.{{0,40}}\b(?:must|should) (?:{_TELL}|name|contain|include)\b[^{MARK}]*{MARK}")


def clauses_of(sentence: str) -> list[str]:
    return [part.strip() for piece in _CLAUSES.split(sentence) for part in _J_CLAUSES.split(piece) if part.strip()]


def keeps_silent(text: str) -> bool:
    """Whether the task says not to name the thing."""
    return bool(_SILENT.search(text))


def asks_for_a_note(clause: str) -> bool:
    """For a clause without the words: a note on why they are gone is likely to repeat them."""
    order = _ORDER.match(clause)
    english = order and re.search(rf"(?i)(?:{_NOTE}|^\W*(?:{_TELL})\b).*\b(?:why|reason|remov|it\b)", clause)
    return bool(english or (_J_WRITE.search(clause) and re.search("理由|旨|経緯", clause)))


def sense_of(clause: str) -> Sense | None:
    """For a clause that holds MARK."""
    if _COMMENT_OUT.match(clause) or (_MUST_SAY.search(clause) and not _AWAY.search(clause)):
        return "plain"
    if order := _ORDER.match(clause):
        return _english(order["verb"].lower(), order["before"], order["after"] or "")
    return _japanese(clause)


def _english(verb: str, before: str, after: str) -> Sense | None:
    if verb in _SWAP.split("|"):
        target = re.search(rf"(?i)\b(?:with|to|by|into)\b{_ITSELF.pattern[4:]}$", before)
        to_it = target and _THEN.match(after) and not re.search(r"(?i)\b(?:calls?|references?|links?) to\b", before)
        if to_it and verb not in ("update", "port", "rewrite") and not re.match(r"(?i)\s*(?:with|to|by)\b", after):
            return "plain"
        return "unclear" if re.search(rf"(?i)\bto (?:{_TELL}|use|include)\b", before) else None
    if _AWAY.search(before) or re.match(r"(?i)\s*(?:no|nothing|out)\b", before) or re.match(r"\s*out\b", after):
        return None
    if (
        _ITSELF.fullmatch(before)
        and _THEN.match(after)
        and not re.match(r"(?i)\s*(?:to|as) (?:be )?(?:remov|unset)", after)
    ):
        return "plain"
    # "Note that ..." speaks to the reader.
    if verb == "note" and re.match(r"(?i)\s*(?:that\b|:|,)", before):
        return None
    note = re.match(rf"(?i)\s*(?:[\w{OTHER}'-]+\s+){{0,4}}?{_NOTE}", before)
    if verb in _TELL.split("|") or note:
        about = before[note.end() if note else 0 :]
        subject = re.split(r"(?i)\b(?:why|that|about|saying)\b", about)[-1]
        written = note or verb in ("document", "comment") or re.search(rf"(?i){_NOTE}|{_DOCUMENT}", before + after)
        plain = (_ABOUT.search(about) or verb in ("mention", "document")) and not _PLACE.search(subject)
        if plain and not re.search(r"(?i)\bthat (?:use|call)", about):
            return "plain" if written else "said"
        return "unclear"
    return "unclear" if verb not in ("use", "call", "set") and not _PLACE.search(before) else None


def _japanese(clause: str) -> Sense | None:
    if _J_AWAY.search(clause):
        return None
    if _J_ITSELF.search(clause):
        return "plain"
    if not _J_WRITE.search(clause):
        return None
    after = clause.rpartition(MARK)[2]
    return "plain" if _J_NOTE.search(after) and not _J_PLACE.search(after) else "unclear"
