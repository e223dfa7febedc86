"""The lines of a section of conditions: which hold commands, and what check each command stands for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treadle.model.task import Condition
from treadle.sources.conditions import claims, commands, forms
from treadle.sources.conditions.checks import Unclear, check_for, require_runnable
from treadle.sources.conditions.claims import Claim, Remark
from treadle.sources.conditions.company import Statement, find_company, statements_in
from treadle.sources.conditions.forms import Expected
from treadle.sources.extent import Label
from treadle.sources.lines import Block


class Understood(NamedTuple):
    condition: Condition
    block: Block
    is_bare: bool  # it holds commands, and nothing that the prompt would miss


def read(label: Label, blocks: Sequence[Block]) -> Iterator[Understood]:
    """Say how each line under the label is read. Where the label has text after it, that is the first block."""
    statements = statements_in(blocks, label.rest)
    for statement in statements:
        if statement.is_code:
            statement.claims = claims.in_block(statement.code, label)
        else:
            statement.claims = claims.in_line(statement.text, label)
    find_company(statements)
    results = {remark.line for statement in statements for remark in statement.company if remark.expected}
    for statement in statements:
        if statement.claims:
            yield _understood(statement, label)
        elif any(map(str.isalnum, statement.text)) and not statement.is_heading and statement.number not in results:
            yield Understood(Condition(statement.number, statement.text, "prose"), statement.block, False)


def _understood(statement: Statement, label: Label) -> Understood:
    try:
        checks = tuple(_check(claim, statement.company, label) for claim in statement.claims)
    except Unclear as unclear:
        condition = Condition(statement.number, statement.text, "unclear", fix=str(unclear))
        if label.key == "check":  # no agent may see a hidden check
            condition = condition.to_be_asked(statement.passage, [claim.command for claim in statement.claims])
        return Understood(condition, statement.block, False)
    said = [*(claim.expected for claim in statement.claims), *(remark.expected for remark in statement.company)]
    has_words = any(claim.has_words for claim in statement.claims)
    condition = Condition(statement.number, statement.text, label.key, checks)
    return Understood(condition, statement.block, not (has_words or any(said)))


def _check(claim: Claim, company: Sequence[Remark], label: Label) -> str:
    if claim.is_unclear:
        raise Unclear("" if claim.command else "give each command a line of its own, and put it in backticks")
    if not claim.is_promised:
        require_runnable(claim.command)
    remarks = [*claim.remarks, *(remark for remark in company if _adds_to(claim, remark))]
    results = [expected for expected in (claim.expected, *(remark.expected for remark in remarks)) if expected]
    if len({(expected.result, expected.value) for expected in results}) > 1:
        raise Unclear("state one result for the command: the one that it has once the task is done")
    expected = results[0] if results else None
    free = (remark for remark in (*claim.remarks, *company) if not remark.expected)
    if any(_casts_doubt(remark, claim.command, expected, label) for remark in free):
        raise Unclear
    check = check_for(claim.command, expected or forms.PASSES)
    return claim.as_written or check if check == claim.command else check


def _adds_to(claim: Claim, remark: Remark) -> bool:
    """Tell whether the result in a remark counts beside the one on the command's own line."""
    if not claim.expected:
        return True
    # "All of these must pass:" may well stand over a search that is to find nothing.
    is_general = remark.expected == forms.PASSES and claim.expected.result not in ("fails", "exits")
    return remark.is_near and not is_general


def _casts_doubt(remark: Remark, command: str, expected: Expected | None, label: Label) -> bool:
    """Tell whether words that are no form may change what is asked of the command that they stand by."""
    if expected and expected.result in ("fails", "exits"):  # as under "Before the fix:"
        return True
    if not expected and commands.may_be_meant_either_way(command):
        return True
    if expected and not remark.is_near:
        return False
    is_said_to_pass = expected.result == "passes" if expected else not label.is_worded
    if is_said_to_pass or not remark.is_near or (remark.is_comment and not expected):
        return not command.startswith("!") and forms.may_state_a_result(remark.words)
    return True
