"""Which lines round a command may be about it: those under it, those that introduce it, and those that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from treadle.sources.conditions import commands, forms
from treadle.sources.conditions.claims import Claim, Remark
from treadle.sources.fields import code_in, item_text
from treadle.sources.lines import BULLET, Block
from treadle.text import as_command, printable

_NEAREST = 5  # lines at either end of a long text, which may be about the commands beside it


@dataclass(eq=False)
class Statement:
    """An item with the lines that continue it, a line of a paragraph, or a code block."""

    block: Block
    text: str
    code: str = ""  # of a block, if it is in the shell's language
    claims: list[Claim] = field(default_factory=list)
    company: list[Remark] = field(default_factory=list)

    @property
    def number(self) -> int:
        return self.block[0].number

    @property
    def is_code(self) -> bool:
        return bool(self.block[0].fence)

    @property
    def is_listed(self) -> bool:
        return not self.is_code and bool(BULLET.match(self.block[0].text))

    @property
    def is_heading(self) -> bool:
        return self.block[0].text.startswith("#")

    @property
    def passage(self) -> str:
        """Give its text, with the lines that may be about it in their order."""
        lines = {remark.line: remark.words for remark in self.company} | {self.number: self.code or self.text}
        return "\n".join(text for _, text in sorted(lines.items()))


def statements_in(blocks: Sequence[Block], opening: str) -> list[Statement]:
    """Join wrapped lines to their items. `opening` is what follows the label on the first line."""
    statements: list[Statement] = []
    for block in blocks:
        line, last = block[0], statements[-1] if statements else None
        if line.fence:
            text = " ".join(inner.text for inner in block[1:-1])
            statements.append(Statement(block, _as_typed(text), _as_typed(code_in(block))))
        elif opening and not last:
            statements.append(Statement(block, _as_typed(opening)))
        elif last and last.is_listed and line.number == last.block[-1].number + 1 and not BULLET.match(line.text):
            last.block.append(line)
            last.text += f" {_as_typed(line.text)}"
        else:
            statements.append(Statement(list(block), _as_typed(item_text(line))))
    return statements


def find_company(statements: Sequence[Statement]) -> None:
    """Give each statement that holds a command the remarks that may be about it. Their claims must be known."""
    children = _join_nested(statements)
    for is_heading, run in groupby(children, lambda statement: statement.is_heading and not statement.claims):
        if not is_heading:
            _join_neighbours(list(run), children)
    heading = None
    for statement in statements:
        if statement.is_heading and not statement.claims:
            heading = statement
        elif heading:
            _attach(heading, statement, is_near=False)


def _as_typed(text: str) -> str:
    """Remove what pasting from a page or a terminal brings along."""
    return as_command(printable(text))


def _join_nested(statements: Sequence[Statement]) -> dict[Statement, list[Statement]]:
    """Attach what is nested to the command above it, and a parent to the commands below. Give each top's family."""
    families: dict[Statement, list[Statement]] = {}
    above: list[Statement] = []
    last_command = None
    for statement in statements:
        while above and not _is_inside(statement, above[-1]):
            above.pop()
        if not above:
            last_command = None
        families.setdefault(above[0] if above else statement, []).append(statement)
        for parent in above:
            _attach(parent, statement)
            _attach(statement, parent)
        if statement.claims:
            last_command = statement
        elif last_command and last_command not in above and _follows_in_a_list(statement, last_command):
            _attach(statement, last_command)
        above.append(statement)
    return families


def _is_inside(inner: Statement, outer: Statement) -> bool:
    if outer.is_code or outer.is_heading:
        return False
    return inner.block[0].indent > outer.block[0].indent or (outer.is_listed and inner.is_code)


def _join_neighbours(tops: Sequence[Statement], families: dict[Statement, list[Statement]]) -> None:
    """Attach each paragraph to the block or the list on either side of it, and an item to the one above it."""
    runs = [list(run) for _, run in groupby(tops, _kind_of)] + [[]]
    for at, run in enumerate(runs[:-1]):
        if _kind_of(run[0]) == "list":
            for above, item in pairwise(run):
                if _follows_in_a_list(item, above):
                    _attach(item, above)
        elif _kind_of(run[0]) == "words":
            before = [one for top in runs[at - 1] for one in families[top] if one.claims]
            after = [one for top in runs[at + 1] for one in families[top] if one.claims]
            del run[_NEAREST:-_NEAREST]
            _join_paragraph(run, before, after)


def _kind_of(statement: Statement) -> str:
    if statement.is_listed:
        return "list"
    return "commands" if statement.claims else "words"


def _join_paragraph(lines: Sequence[Statement], before: Sequence[Statement], after: Sequence[Statement]) -> None:
    for line in lines:
        goes_back = bool(before) and (not after or forms.points_back(line.text) or line is not lines[-1])
        goes_ahead = not goes_back and (not before or forms.points_ahead(line.text))
        is_torn = not (goes_back or goes_ahead)  # between two commands, it may be about either
        for command in () if goes_ahead else before:
            _attach(line, command, is_near=not command.is_listed, is_certain=not is_torn)
        for command in () if goes_back else after:
            is_near = not command.is_listed or forms.points_ahead(line.text)
            _attach(line, command, is_near=is_near, is_certain=not is_torn)


def _follows_in_a_list(item: Statement, above: Statement) -> bool:
    """Tell whether an item is about the one above it. As a rule it is a condition of its own."""
    if any(claim.expected and claim.expected.result in ("fails", "exits") for claim in above.claims):
        return forms.may_say_that_it_passes(item.text)
    if not above.claims or any(claim.expected or claim.has_words for claim in above.claims):
        return False
    is_in_doubt = any(commands.may_be_meant_either_way(claim.command) for claim in above.claims)
    return is_in_doubt or bool(forms.expected_in(item.text)) or forms.points_back(item.text)


def _attach(words: Statement, command: Statement, *, is_near: bool = True, is_certain: bool = True) -> None:
    text = words.text.lstrip("# ")
    if not command.claims or words.claims or forms.says_nothing(text) or not any(map(str.isalnum, text)):
        return
    # A heading or a block of output is never read as the result, though it may be one.
    may_be_a_form = is_certain and not (words.is_heading or words.is_code)
    expected = forms.expected_in(text) if may_be_a_form else None
    command.company.append(Remark(words.number, text, expected, is_near))
