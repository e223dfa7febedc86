"""The lines of a section of conditions: which hold commands, and which words go with each command."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from treadle.model.task import Condition
from treadle.sources.conditions import commands
from treadle.sources.conditions.checks import Unclear, check_for
from treadle.sources.conditions.results import VALUE, expected_in
from treadle.sources.extent import Label
from treadle.sources.fields import code_in, commands_in, item_text, spans_alone, split_at_remarks
from treadle.sources.lines import BULLET, SPAN, Block, Line
from treadle.text import printable

_JOINT = re.compile(r"(?:[\s,;、，・/&+*]|and|と|および|及び|かつ)*")
_REMARK = re.compile(r"[\s.。]*(?:[(（#].*|<!--.*)?")
_CLAUSE = re.compile(r"(?<=\S)\s*(?:[;；、(（]| [+/—] )(?=(?:[^`]*`[^`]*`)*[^`]*$)")
_OTHER_ENDS = {"fail", "exit", "prints", "silent"}
_SHORTHAND = re.compile(r"\s*(?:[/,、・]|,? ?and|と)\s*`")  # "`cargo test --test a` / `b`"
_NAMED = re.compile(r"[^`]{1,40}(?:[:：]|[(（])[\s*]*")  # "Types: `make types`", "Types (`make types`)"
_LOOKS_AHEAD = re.compile(r"(?i)[:：]\W*$|以下|下記|次の|\b(?:following|below|these)\b")
_LOOKS_BACK = re.compile(
    r"(?i)^\W*(?:expect|should\b|must\b|output\b|result\b|it\b|期待|想定|結果|出力)|^\s*(?:→|[-=]>)"
    r"|上記|上の|このコマンド|これが|\babove\b|\b(?:this|that|the) (?:command|search)\b"
)
_SPAN_OR_COMMAND = re.compile(f"{SPAN.pattern}|{commands.UNQUOTED.pattern}", re.ASCII)
_COMMENT = re.compile(r"""((?:[^'"#\\]|\\.|'[^']*'|"[^"]*"|(?<=\S)#)*?)\s+#(.*)""")


class _Claim(NamedTuple):
    """One command, and what is said of it."""

    command: str
    words: str = ""
    as_remark: bool = False
    as_written: str = ""  # with its comment, where it has one


@dataclass
class _Statement:
    block: Block
    text: str
    claims: list[_Claim] = field(default_factory=list)
    is_bare: bool = False  # it holds commands and nothing that the prompt would miss
    lead: "_Statement | None" = None
    sequels: list["_Statement"] = field(default_factory=list)

    @property
    def line(self) -> Line:
        return self.block[0]

    @property
    def searches(self) -> bool:
        return any(commands.is_search(claim.command) and claim.command[0] != "!" for claim in self.claims)

    @property
    def is_listed(self) -> bool:
        return not self.line.fence and bool(BULLET.match(self.line.text))


class Understood(NamedTuple):
    condition: Condition
    block: Block
    is_bare: bool


def read(label: Label, blocks: Sequence[Block]) -> Iterator[Understood]:
    """Where the label has text after it, the first block is the label's own line."""
    statements = _statements(blocks, label.rest)
    for statement in statements:
        statement.text = _as_typed(statement.text)
        _find_claims(statement, label)
    used = _link(statements)
    for statement in statements:
        text, number = statement.text, statement.line.number
        try:
            checks = tuple(_check(claim, statement) for claim in statement.claims)
        except Unclear as unclear:
            yield Understood(Condition(number, text, "unclear", fix=str(unclear)), statement.block, False)
            continue
        if checks:
            is_bare = statement.is_bare and not statement.sequels and not statement.lead
            yield Understood(Condition(number, text, label.key, checks), statement.block, is_bare)
        elif id(statement) not in used and re.search(r"\w", text) and not statement.line.text.startswith("#"):
            yield Understood(Condition(number, text, "prose"), statement.block, False)


def _statements(blocks: Sequence[Block], opening: str) -> list[_Statement]:
    statements: list[_Statement] = []
    for block in blocks:
        line, last = block[0], statements[-1] if statements else None
        if line.fence:
            statements.append(_Statement(block, " ".join(inner.text for inner in block[1:-1])))
        elif opening and not last:
            statements.append(_Statement(block, opening))
        elif last and last.is_listed and line.number == last.block[-1].number + 1 and not BULLET.match(line.text):
            last.block, last.text = [*last.block, line], f"{last.text} {line.text}"
        else:
            statements.append(_Statement(block, item_text(line)))
    return statements


def _as_typed(text: str) -> str:
    """Without what pasting from a page or a terminal brings along."""
    return printable(text).replace("\u00a0", " ")


def _is_promised(code: str, label: Label) -> bool:
    """Whether the label makes a command of code that stands alone. 完了条件 also lists files and requests."""
    return label.promises_commands and not (label.is_worded and commands.is_data(code))


def _find_claims(statement: _Statement, label: Label) -> None:
    if statement.line.fence:
        code = _as_typed(code_in(statement.block))
        statement.claims = _claims_in_code(code, _is_promised(code, label))
        statement.is_bare = not any(claim.words for claim in statement.claims)
    elif (alone := spans_alone(statement.text)) and _is_promised(alone.values[0], label):
        parts = list(filter(None, map(spans_alone, split_at_remarks(statement.text))))
        statement.claims = [_Claim(code, part.remark, as_remark=True) for part in parts for code in part.values]
        statement.is_bare = not expected_in(alone.remark).kinds
    else:
        statement.claims = _claims_in_words(statement.text)
        statement.is_bare = not any(re.search(r"\w", claim.words) for claim in statement.claims)


def _claims_in_words(text: str) -> list[_Claim]:
    if text.startswith("|"):  # a table's row, which may begin with its number
        text = re.sub(r"^\|\s*\d+\s*\|", "", text.replace("\\|", "|"))
    if any(found["search"] or found["cut"] for found in commands.UNQUOTED.finditer(SPAN.sub("", text))):
        return [_Claim("")]  # nothing says where it ends
    text = _SPAN_OR_COMMAND.sub(lambda found: found[0] if found[1] else f"`{found[0]}`", text)
    outside = expected_in(SPAN.sub(VALUE, text))
    has_result = bool(outside.kinds - {"none", "count", "some"}) or bool(re.search(r"(?i)\brun(ning)?\b|実行", text))
    groups: list[list[str]] = []  # commands that only "and" stands between
    words, position = [], 0  # before the first group, and after each
    for number, span in enumerate(SPAN.finditer(text)):
        code, between = span[2].strip(), text[position : span.start()]
        joined = bool(groups and _JOINT.fullmatch(between))
        alone = span[0] == text.strip(" .。") and " " not in code
        if not commands.is_command(code, has_result=alone or (has_result and (joined or not number))):
            continue
        if not joined:
            groups.append([])
            words.append(between)
        groups[-1].append(code.removeprefix("$ "))
        position = span.end()
    words.append(text[position:])
    if any(map(_SHORTHAND.match, words[1:])):
        return [_Claim("")]
    if groups and all(map(commands.is_verifier, groups[-1])):
        words[-1] = _without_other_demands(words[-1])
    if len(groups) == 1:
        is_named = _NAMED.fullmatch(words[0]) and not re.search(r"\w", words[1])
        is_remark = not words[0] and _REMARK.fullmatch(words[1])
        said = " ".join(words)
        return [_Claim(c, said, bool(is_named or is_remark) and commands.is_verifier(c)) for c in groups[0]]
    if groups and not all(expected_in(said).kinds for said in words[1:]):
        return [_Claim("")]
    words[1:2] = [" ".join(words[:2])]
    return [_Claim(command, said) for group, said in zip(groups, words[1:], strict=False) for command in group]


def _without_other_demands(words: str) -> str:
    """In "passes; no new dependency", the second clause says nothing of the command."""
    first, *others = _CLAUSE.split(words[:2000])
    if not expected_in(first).kinds or not expected_in(first).kinds <= {"pass", "clean"}:
        return words
    bearing = (one for one in others if (said := expected_in(one)).has_exception or said.kinds & _OTHER_ENDS)
    return "; ".join([first, *bearing])


def _claims_in_code(code: str, all_code_runs: bool) -> list[_Claim]:
    found = commands_in(code)
    if not found or not (all_code_runs or commands.is_command(found[0].removeprefix("set -e\n"), has_result=True)):
        return []
    # Comments, and in a transcript the output, by the command that they are about.
    said: list[list[str]] = [[] for _ in found]
    reached, is_transcript = 0, code.startswith("$ ")
    for line in map(str.strip, code.split("\n")):
        if line.startswith("#"):
            back = reached == len(found) or (reached and _LOOKS_BACK.search(line[1:]))
            said[reached - 1 if back else reached].append(line[1:])
        elif line and reached < len(found) and found[reached].startswith(line.removeprefix("$ ").rstrip("\\ ")):
            reached += 1
        elif is_transcript and reached and _matters(line, found[reached - 1], all_code_runs):
            said[reached - 1].append(line)
    claims = []
    for written, comments in zip(found, said, strict=True):
        commented = [_COMMENT.fullmatch(line) for line in written.split("\n")]
        command = commented[0][1] if commented[0] and len(commented) == 1 else written
        comments += [line[2] for line in commented if line]
        is_search = commands.is_search(command) and not re.search(r"\s-\w*q", command)
        is_check = all_code_runs or commands.is_verifier(command)  # and no example of the program at work
        words = " ".join(comment for comment in comments if is_search or not is_check or expected_in(comment).kinds)
        claims.append(_Claim(command, words, is_check, written))
    return claims


def _matters(output: str, command: str, all_code_runs: bool) -> bool:
    """What a test prints is beside the point. What another program is shown to print may be the condition itself."""
    if expected_in(output).kinds & {"none", "silent"}:
        return True
    return not (all_code_runs or commands.is_verifier(command) or output in command)


def _link(statements: list[_Statement]) -> set[int]:
    """Give each command the lines round it that say what it must do. Returns the ids of those lines."""
    used: set[int] = set()
    lead: _Statement | None = None
    last: _Statement | None = None
    opens_with_words = bool(statements) and not statements[0].claims
    for statement, following in zip(statements, [*statements[1:], None], strict=False):
        if lead and lead.is_listed and not _is_inside(statement, lead):
            lead = None
        if statement.claims:
            last = statement
            if lead and _speaks_of(lead, statement):
                statement.lead = lead
                used.add(id(lead))
            continue
        if statement.line.fence:
            continue
        text = statement.text
        leads = bool(following and following.claims) and (opens_with_words or bool(_LOOKS_AHEAD.search(text)))
        if last and _follows(statement, last, leads):
            if _speaks_of(statement, last) or (_LOOKS_BACK.search(text) and last.is_bare):
                # "Each of the above" is about the whole list.
                is_about_all = not statement.is_listed and not last.line.fence and not _is_inside(statement, last)
                for earlier in _list_ending_with(last, statements) if is_about_all else [last]:
                    earlier.sequels.append(statement)
                used.add(id(statement))
        elif not (lead and statement.is_listed and not (following and _is_inside(following, statement))):
            lead, last = statement, None
        else:
            last = None
    return used


def _list_ending_with(last: _Statement, statements: list[_Statement]) -> Iterator[_Statement]:
    for statement in reversed([statement for statement in statements if statement.line.number <= last.line.number]):
        if statement is not last and not (statement.is_listed and last.is_listed):
            return
        if statement is last or statement.is_bare:
            yield statement


def _follows(words: _Statement, command: _Statement, leads: bool) -> bool:
    if words.line.text.startswith("#"):
        return False
    if _is_inside(words, command):
        return True
    looks_back = bool(_LOOKS_BACK.search(words.text))
    if not words.is_listed:
        return looks_back or not leads
    # The next item of the list is a condition of its own, unless it is nothing but a result.
    expected = expected_in(words.text)
    is_result = bool(expected.kinds - {"pass", "clean"}) and not expected.says_more
    return command.is_bare and (is_result or (looks_back and command.searches))


def _is_inside(inner: _Statement, outer: _Statement) -> bool:
    return inner.line.indent > outer.line.indent or (outer.is_listed and bool(inner.line.fence))


def _speaks_of(words: _Statement, command: _Statement) -> bool:
    """Whatever is said of a bare search counts, since it may be meant either way."""
    if expected_in(SPAN.sub(VALUE, words.text)).kinds:
        return command.is_bare or _is_inside(words, command)
    if command.is_bare and command.searches:
        return expected_in(words.text).says_more and not words.line.text.startswith("#")
    return command.searches and _is_inside(words, command) and expected_in(words.text).is_qualified


def _without_asides(words: str) -> str:
    """A sentence after the one that gives the result counts only if it may bear on that result."""
    first, *others = re.split(r"。|\. (?=[A-Z])", words)
    if not expected_in(first).kinds:
        return words
    bearing = (other for other in others if (said := expected_in(other)).kinds or said.is_qualified)
    return " ".join([first, *bearing])


def _check(claim: _Claim, statement: _Statement) -> str:
    if not claim.command:
        raise Unclear("give each command a line of its own, and put it in backticks")
    said = [claim.words, *(sequel.text for sequel in statement.sequels)]
    if statement.lead and not expected_in(" ".join(said)).kinds:
        said.append(statement.lead.text)
    words = _without_asides(" ".join(said))
    values = [span[2].strip() for span in SPAN.finditer(words)]
    check = check_for(claim.command, SPAN.sub(VALUE, words), values, as_remark=claim.as_remark)
    return claim.as_written or check if check == claim.command else check
