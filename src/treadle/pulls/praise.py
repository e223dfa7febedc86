"""Telling a review that only praises from one that wants something. In doubt it wants something."""

import re
import unicodedata

_PHRASES = re.compile(
    r"\b(no|nothing)( (further|more|other|else))? (comments?|concerns?|objections?|issues?|notes|complaints|to add)"
    r"|\b(ship|merge|love) it\b|\bmakes sense\b|\bwell done\b|\+1\b"
    r"|:(\+1|thumbsup|shipit|tada|rocket|heart|clap|100|ok_hand|white_check_mark|sparkles|pray|fire):"
    r"|(特に)?問題は?(ありません|[な無](い|し|さそう))|[良よい]い|[良よ]さ(そう|げ)|大丈夫(そう)?|素晴らしい|完璧"
    r"|(ご?(対応|修正))?(ありがとう|お疲れ(さま|様))(ござい(ます|ました)|でした)?|(確認|承認)(しました|済み?)"
)
_PRAISE = re.compile(
    "lgtm|sgtm|good|great|nice|nicely|fine|ok|okay|perfect|excellent|awesome|amazing|cool|neat|lovely|brilliant"
    "|fantastic|wonderful|solid|approved?|approving|thanks?|thx|ty|cheers|appreciated|ack"
)
# None of these names anything to change.
_FILLER = re.compile(
    "a|all|and|as|at|catch|changes?|code|done|everything|for|from|go|here|i|idea|is|it|it's|job|just|looking|looks?|lot"
    "|many|me|merge|much|my|now|one|overall|pr|quick|really|reviewed|seems?|side|so|sounds|stuff|that|that's|the|this"
    "|to|us|very|works?|you|your"
)
_ENDINGS = re.compile(r"[とだ]?思います|です[ねよ]?|とても|ね")
_DOUBT = re.compile("[?👎❌❓⚠🤔😕🚫🐛`]|-1")


def only_praises(text: str) -> bool:
    """Whether a review asks for nothing. That is true of no text at all, too."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    text = re.sub(r"!\[lgtm[^]]*\]\([^)]*\)", "lgtm", text)  # a picture that says so
    words = re.findall(r"[\w']+", _ENDINGS.sub(" ", _PHRASES.sub(" good ", text)))
    others = [word for word in words if not _PRAISE.fullmatch(word)]
    return not _DOUBT.search(text) and all(map(_FILLER.fullmatch, others)) and (not words or others != words)
