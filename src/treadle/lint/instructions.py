"""Tasks that say to write what their own check forbids."""

import re
from collections.abc import Iterator

from treadle.lint import wording
from treadle.lint.contract import Demand, LintedTask
from treadle.lint.problem import Problem, level, quoted
from treadle.lint.search import Search
from treadle.lint.wording import CODE, MARK, OTHER
from treadle.text import one_line

_LONGEST_TEXT, _LONGEST_SENTENCE = 50_000, 1000
_FENCE = re.compile(r"\s*^[ \t]*(```+|~~~+)[^\n]{0,80}\n(.{0,2000}?)^[ \t]*\1", re.DOTALL | re.MULTILINE)
_QUOTE = r"`[^`]{1,900}`|\"[^\"]{1,200}\"|「[^「」]{1,200}」|“[^“”]{1,200}”"
_TOKEN = re.compile(rf"{_QUOTE}|[\w./@-]*[\w/]", re.ASCII)
_SENTENCE = re.compile(rf"(?:{_QUOTE}|[^.!?。．！？]|[.!?](?!\s|$)){{1,1000}}[.!?。．！？]?")
_EXTENSIONS = (
    "md|rst|txt|py|rb|[cm]?[jt]sx?|go|rs|java|kt|php|c|h|cpp|sh|ya?ml|toml|json|ini|cfg|conf|xml|properties|html"
)
_PATH = re.compile(rf"[\w.@-]*/[\w./@-]*|[\w.-]+\.(?:{_EXTENSIONS})|\.env[\w.]*|Makefile|Dockerfile|Gemfile", re.ASCII)
_NO_FILE = re.compile(
    r"(?i)\b(?:commit (?:message|body)|pull request|PR|"
    r"your (?:summary|reply|answer|result|report)|the (?:issue|ticket|wiki))\b"
    r"|コミットメッセージ|プルリク|(?<![a-z])(?:PR|issue)(?![a-z])\s*[のにへ]|チケット|報告"
)
_KINDS = {
    r"change ?log|release notes?|変更履歴|リリースノート": "CHANGELOG.md",
    r"readme": "README.md",
    r"\bdocs\b|documentation|\bguide\b|\bADR\b|ドキュメント|手順書": "docs/x.md",
    r"\b(?:tests?|specs?)\b|テスト": "tests/x",
}


def self_defeating(contract: LintedTask) -> Iterator[Problem]:
    for demand in contract.demands:
        search = demand.fact.about
        if isinstance(search, Search) and not demand.fact.holds and not search.filters and search.regex:
            found = list(_against(contract, demand, search, search.regex))
            yield from sorted(found, key=lambda problem: not problem.is_error)[:1]


def _against(contract: LintedTask, demand: Demand, search: Search, forbidden: re.Pattern[str]) -> Iterator[Problem]:
    text = contract.text[:_LONGEST_TEXT]
    silent, named = wording.keeps_silent(text), False
    for sentence in _sentences(text):
        marked, paths = _marked(sentence, forbidden)
        named |= MARK in marked
        clauses = wording.clauses_of(marked)
        opening = "".join(clause for clause in clauses[:1] if re.match(r"(?i)in [^,]*,?$", clause))  # "In the README,"
        for clause in clauses:
            unsaid = "unclear" if named and not silent and wording.asks_for_a_note(clause) else None
            sense = wording.sense_of(clause) if MARK in clause else unsaid
            if not sense or _NO_FILE.search(f"{opening} {clause}"):
                continue
            seen = _is_seen(contract, search, f"{opening} {clause}", paths)
            if seen is False:
                continue
            certain = seen and (sense == "plain" or (sense == "said" and paths)) and not silent
            message = (
                f"the task says “{one_line(sentence, 240)}”, which {'means' if certain else 'may mean'} writing "
                f"{search.label} where {quoted(demand.check)} forbids it"
            )
            yield Problem(contract.task.id, "instruction-breaks-check", level(certain), message, _fix(demand, search))


def _sentences(text: str) -> Iterator[str]:
    """Cut the text into sentences. A code block belongs to the sentence that leads up to it."""
    text = re.sub(r"(\s)\s{20,}|(.)\2{20,}", lambda run: run[0][:2] + run[0][-2:], text)  # long runs slow what follows
    text = _FENCE.sub(lambda found: f" `{' '.join(found[2].replace('`', ' ').split())}`\n\n", text)
    text = text.replace("**", "").replace("’", "'").replace("\u3000", " ")
    for paragraph in re.split(r"\n\s*(?:\n|[-*+・] ?|\d+[.)] |#+ )|\n(?=\s*[A-Z])|(?<=[^\x00-\x7f])\n", text):
        for found in _SENTENCE.finditer(" ".join(paragraph.split())):
            yield found[0].strip()[:_LONGEST_SENTENCE]


def _marked(sentence: str, forbidden: re.Pattern[str]) -> tuple[str, list[str]]:
    """Give the sentence with the forbidden words as MARK, and the paths that it names."""
    paths: list[str] = []

    def mark(token: re.Match[str]) -> str:
        is_quoted = token[0][0] in '`"「“'
        words = token[0][1:-1] if is_quoted else token[0]
        # As in a comment, so that a pattern which is tied to the start of a line does not match.
        found = forbidden.search(f"# {words} .")
        if _PATH.fullmatch(words) and not (found and found[0] == words):
            paths.append(words.removeprefix("./"))
            return OTHER
        if found and found[0].strip("# .") and not re.search(r"\b(?:grep|rg) ", words):
            return CODE + MARK if is_quoted or re.search(r"\w[-_.]\w|[a-z][A-Z]", words) else MARK
        return OTHER if is_quoted else words

    marked = _TOKEN.sub(mark, re.sub(f"[{MARK}{CODE}{OTHER}]", "", sentence))
    # What is left are matches of several words, or in Japanese.
    rest = forbidden.sub(lambda found: MARK if found.start() > 1 and found[0].strip() else found[0], f"# {marked}")
    return rest[2:], paths


def _is_seen(contract: LintedTask, search: Search, clause: str, paths: list[str]) -> bool | None:
    """Tell whether the search would read what this clause has written. None if that is not known."""
    files, everywhere = contract.evidence.files, search.roots == ["."] and not search.is_narrowed
    comment = re.search("(?i)comment|コメント", clause)
    if paths:
        places = [place for path in paths for place in _resolved(contract, path)]
    elif kinds := [place for words, place in _KINDS.items() if re.search(words, clause, re.IGNORECASE)]:
        if everywhere or all(place in files and search.covers(place) for place in kinds):
            return True
        return None if any(map(search.covers, kinds)) else False
    elif contract.scope:
        places = [path for pattern in contract.scope if pattern[0] != "!" for path in _resolved(contract, pattern)]
        if comment and any(map(search.covers, places)):  # it goes where the thing was
            return True
    else:
        return True if comment or everywhere else None
    answers = {search.covers(place) for place in places}
    return answers.pop() if len(answers) == 1 else None


def _resolved(contract: LintedTask, path: str) -> list[str]:
    found = list(contract.evidence.matching(path))
    within = [file for file in found if contract.in_scope(file)]
    return within or found or [path.strip("/") + ("/x" if path.endswith("/") else "")]


def _fix(demand: Demand, search: Search) -> str:
    pattern, *others = search.patterns
    reword = "reword the task so that it need not write those words"
    if others or search.has("-F", "-w") or not re.fullmatch(r"[\w.-]+", pattern) or demand.check.count(pattern) > 1:
        return f"{reword}, or narrow the search to the form that must go"
    fixed = re.sub(rf"(?<!\S)(['\"]?){re.escape(pattern)}\1(?!\S)", f"'^[^#/]*{pattern}'", demand.check)
    return f"{reword}, or let comments through with check: {quoted(fixed)}"
