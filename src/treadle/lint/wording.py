"""Whether a clause, in English or Japanese, tells the agent to write some words or to get rid of them.

The words in question are replaced by MARK before a clause comes here. Only an order to write them is `plain`.
"""

import re
from typing import Literal

MARK = "\ue000"  # the forbidden words
CODE = "\ue001"  # before MARK: they are quoted, or look like a name in code
OTHER = "\ue002"  # any other code span, or a path
Sense = Literal["plain", "said", "unclear"]  # `said`: they are to be said, which may be in no file

_WRITE = "add|write|leave|put|insert|include|append|prepend|keep|retain|preserve|create|introduce|define|declare"
_WRITE += "|set|use|call|import|print|log|emit|enable|restore|bring back"
_TELL = "explain|mention|document|note|state|say|describe|record|comment"
_SWAP = "replace|rename|change|switch|migrate|convert|swap"
_OTHERS = "remove|delete|drop|strip|eliminate|purge|stop|avoid|move|unset|disable|get rid|clean|take|extract|ensure"
_OTHERS += "|update|make|run|verify|check|confirm|fix|do not|don't|never"
_NOTE = r"\b(?:comments?|notes?|docstrings?|explanation|remark|entry|paragraph|sentence|section)\b"
_DOCUMENT = r"\bin the (?:readme|change ?log|docs|documentation|file|code|config)"

_CLAUSES = re.compile(
    r"(?i);|(?:[,:(]|\band\b|\bthen\b|\bbut\b| [-–—] ) ?"
    rf"(?=(?:then |also |please )*(?:{_WRITE}|{_TELL}|{_SWAP}|{_OTHERS})\b)"
)
_LEAD = r"(?i)[\W\d]{0,8}?(?:(?:please|also|then|finally|and|but|now|just|you|we|must|should|needs? to|\w+ sure to) )*"
_ORDER = re.compile(rf"{_LEAD}(?P<verb>{_WRITE}|{_TELL}|{_SWAP})\b(?P<before>[^{MARK}]*)(?:{MARK}(?P<after>.*))?")
_COMMENT_OUT = re.compile(rf"{_LEAD}comment (?:out\b[^{MARK}]{{0,30}}{MARK}|{CODE}?{MARK} out)")
# A note that is asked for, in whatever mood: "add a comment", "leaving a note", "there must be a comment".
_NEW_NOTE = re.compile(
    r"(?i)(?:\b(?:add|write|leave|put|insert|include|append|keep|retain|preserve)(?: behind| down in)?"
    r"|(?<=, )(?:adding|writing|leaving|putting|inserting|including|keeping)"
    r"|(?:(?:, |\b(?:replace|annotate|explain)\b[^,]{0,60}?)with|\bneeds?|\b(?:should|must) \w+)(?= an?\b))"
    rf" (?!no\b)(?:[\w{OTHER}'-]+ ){{0,4}}?{_NOTE}|{_NOTE}(?=[^,]{{0,40}}\b(?:must|should) (?:{_TELL}|name)\b)"
)
_LINK = re.compile(
    r"(?i)\b(?:why|that|about|on|reason|rationale|background|(?:explain|say|mention|not|stat|describ|nam|warn|read)(?:e|es|s|ing)?)\b|:"
)
_NEGATED = re.compile(r"(?i)\b(?:not|never|no|without|avoid|instead of|rather than)\b(?! forget)|n't\b(?! forget)")
_AWAY = re.compile(
    r"(?i)\b(?:instead of|in place of|rather than|without|except|with no|replac(?:e|es|ing|ement)|in favou?r of"
    r"|(?:remov|delet|dropp|omitt)ing)\b|^\s*(?:no|nothing|out)\b"
)
_ELSEWHERE = re.compile(
    r"(?i)[,(]|\b(?:where|wherever|above|below|beside|next to|near|after|before|once|when|if|that (?:use|call)s?)\b"
)
_ITSELF = rf"\s*(?:(?:an?|the|new|this|following|back|line|option|setting|key|flag|call to|text|string)[\s:]+)*{CODE}$"
_THEN = re.compile(
    r"(?i)\s*(?:(?:option|setting|key|flag|line|call|field|variable|function|header)\s*)?"
    r"(?:$|[.,!(=:]|(?:to|in|into|at|under|for|instead|everywhere|with)\b(?! (?:be )?(?:remov|unset|find|search)))"
)
_SILENT = re.compile(
    r"(?i)without (?:nam|mention|quot|spell|using the)"
    r"|(?:not|n't|never) (?:to )?(?:nam|mention|quot|spell|use the [nw])"
    r"|(?:名前?|名称|単語|文字列|語)[をはも]?(?:出さ|書か|含め[なず]|使わ)|伏せ|言及(?:せず|しない)|触れ(?:ず|ない)"
)

_J_CLAUSES = re.compile(
    r"(?<=[してきりみえずらで])[、,]|(?<=して)(?<![と関対]して)(?![いおあくほ欲下])|(?<=削除し)(?![ぁ-ん])|(?<=ずに)|(?<=[上後]で)"
)
_J_END = r"(?:[るすてし]|こと|ください|下さい|お[くい]|ほしい|欲しい|ます|必要があ)*[\s。．.!！:：)）]*(?:[(（].*)?$"
_J_WRITE = re.compile(
    rf"(?:書[くきい]|書き(?:残|加え|足|添え)|残|記|添え|入れ|加え|付け|記載|記述|明記|追記|追加|説明|記録|言及|コメント(?=[すし])){_J_END}"
)
_J_REASON = "理由|旨|経緯|根拠|背景|事情|意図|目的|狙い|わけ|なぜ|原因"
_J_TOPIC = re.compile(
    rf"[^、]{{0,25}}?(?:{_J_REASON}|こと[をも]|の?かを|のか|について|に関する|という|と(?=コメント|書|記))"
)
_J_AWAY = re.compile(rf"{MARK}\s*(?:の代わり|の代替|に代わ|に代え|ではなく|なし|抜き|以外|を置き換え)")
_J_PLACE = re.compile("箇所|場所|位置|ところ|跡")
_J_ITSELF = re.compile(
    rf"{CODE}{MARK}\s*(?:(?:という|の)?(?:設定|オプション|行|キー)?[をと]\s*(?:[^、を]{{1,40}}[にへ]\s*)?"
    rf"(?:追加|追記|設定|記載|記述|明記|定義|書[くきい]|使[うっ]|使用|残)|[にへ]\s*(?:置き換え|置換|変更|リネーム|改名|書き換え)){_J_END}"
    rf"|{MARK}.{{0,8}}コメントアウト{_J_END}"
)


def clauses_of(sentence: str) -> list[str]:
    return [part.strip() for piece in _CLAUSES.split(sentence) for part in _J_CLAUSES.split(piece) if part.strip()]


def keeps_silent(text: str) -> bool:
    """Tell whether the task says not to name the thing."""
    return bool(_SILENT.search(text))


def asks_for_a_note(clause: str) -> bool:
    """Tell whether a clause without the words asks for a note on why they are gone, which is likely to repeat them."""
    told = (order := _ORDER.match(clause)) and order["verb"].lower() in _TELL.split("|")
    english = (told or _note_in(clause) is not None) and re.search(r"(?i)\b(?:why|reason|rationale|remov|it\b)", clause)
    return bool(english or (_J_WRITE.search(clause) and re.search(_J_REASON, clause)))


def sense_of(clause: str) -> Sense | None:
    """Say what a clause that holds MARK asks to be done with those words."""
    if _COMMENT_OUT.match(clause):
        return "plain"
    if (after_note := _note_in(clause)) is not None:
        if MARK in after_note:
            return _as_topic(after_note.partition(MARK)[0], "plain")
        if asks_for_a_note(clause):
            return "unclear"
    if order := _ORDER.match(clause):
        return _ordered(order["verb"].lower(), order["before"], order["after"] or "")
    return _japanese(clause)


def _note_in(clause: str) -> str | None:
    """Give what follows the note that this clause asks for."""
    found = _NEW_NOTE.search(clause)
    return clause[found.end() :] if found and not _NEGATED.search(clause[: found.start()].rpartition(",")[2]) else None


def _as_topic(between: str, sense: Sense) -> Sense | None:
    """Say how surely a note will hold MARK.

    `between` leads from a note to MARK. It is plain only if the note is about MARK itself.
    """
    links = list(_LINK.finditer(between))
    subject = between[links[-1].start() :] if links else between
    if _AWAY.search(subject):
        return None
    return sense if links and len(subject.split()) <= 8 and not _ELSEWHERE.search(subject) else "unclear"


def _ordered(verb: str, before: str, after: str) -> Sense | None:
    if verb in _SWAP.split("|"):
        target = re.search(rf"(?i)(?<!call )(?<!calls )(?<!references )\b(?:with|to|by|into)\b{_ITSELF}", before)
        return "plain" if target and _THEN.match(after) and not re.match(r"(?i)\s*(?:with|to|by)\b", after) else None
    if verb in _TELL.split("|"):
        if verb == "note" and re.match(r"(?i)\s*(?:that\b|:|,)", before):  # this speaks to the reader
            return None
        written = verb in ("document", "comment") or re.search(rf"(?i){_NOTE}|{_DOCUMENT}", before + after)
        return _as_topic(f"about {before}", "plain" if written else "said")
    if _AWAY.search(before) or re.match(r"(?i)\s*(?:out|unset|off)\b", after):
        return None
    if re.match(f"(?i){_ITSELF}", before) and _THEN.match(after):
        return "plain"
    return None if verb in ("use", "call", "set") or _ELSEWHERE.search(before) else "unclear"


def _japanese(clause: str) -> Sense | None:
    if _J_AWAY.search(clause):
        return None
    if _J_ITSELF.search(clause):
        return "plain"
    if not _J_WRITE.search(clause):
        return None
    topic = _J_TOPIC.match(clause.rpartition(MARK)[2])
    if not topic or _J_PLACE.search(topic[0]):
        return "unclear"
    return "plain" if re.search("コメント|注記|注釈|メモ|書|記", clause) else "said"
