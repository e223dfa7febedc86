"""Turning what people decided into standing rules. An agent proposes; only a person's acceptance writes them."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import msgspec

from treadle.config import policy
from treadle.delivery.checkout_edits import require_no_agent
from treadle.engine.consult import consult
from treadle.errors import TreadleError
from treadle.ledger import all_decisions
from treadle.ledger.facts import Fact
from treadle.ledger.journal import Decision
from treadle.model.attempt import Result
from treadle.project.context import Context, Project
from treadle.prompts.quote import Attachments
from treadle.prompts.shared import result as result_section
from treadle.text import excerpt, fenced, json_line, listed
from treadle.workspace.slot import Slot

_NO_LOOP = ""  # the policy is the repository's
_RESULT = '{"status": "pass | needs_human", "data": {"rules": [{"rule": "one sentence", "decisions": [1]}]}}'


class Rule(msgspec.Struct, frozen=True):
    rule: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=2000)]
    decisions: Annotated[tuple[int, ...], msgspec.Meta(min_length=1)]

    def __str__(self) -> str:
        return f"{self.rule.strip()} (from decision {', '.join(map(str, self.decisions))})"


def propose(context: Context) -> list[Rule]:
    decisions, head = all_decisions(context.project.database), context.repo.resolve("HEAD") or "HEAD"
    if not decisions:
        raise TreadleError("nothing has been decided yet", 'to write a rule yourself, use `treadle policy add "..."`')
    sections = partial(_sections, decisions, policy.read(context.repo.root))

    def judge(result: Result) -> tuple[list[Rule], list[str]]:
        return _validated(result.data, decisions), []

    with Slot.take(context.pool) as slot:
        rules = consult(context, slot, head, "policy", sections, judge, rounds=context.loop.limits.attempts)
    context.project.ledger(_NO_LOOP).facts.set(Fact.PROPOSED_RULES, rules)
    return rules


def proposed(project: Project) -> list[Rule]:
    return project.ledger(_NO_LOOP).facts.get(Fact.PROPOSED_RULES, list[Rule]) or []


def accept(project: Project, numbers: Sequence[str]) -> list[str]:
    """Write the proposed rules with these numbers, or all of them."""
    rules = {str(number): rule for number, rule in enumerate(proposed(project), 1)}
    if not rules:
        raise TreadleError("no rules have been proposed", "run `treadle policy propose` first")
    if unknown := [number for number in numbers if number not in rules]:
        raise TreadleError(f"there is no proposed rule {listed(unknown)}", f"give numbers from 1 to {len(rules)}")
    added = add(project, [str(rules[number]) for number in numbers or rules])
    project.ledger(_NO_LOOP).facts.set(Fact.PROPOSED_RULES, None)
    return added


def add(project: Project, rules: Sequence[str]) -> list[str]:
    if project.has_ledger:
        require_no_agent(project.ledger(_NO_LOOP), project.repo.root)
    return policy.add(project.repo.root, rules)


def _validated(data: Any, decisions: Sequence[Decision]) -> list[Rule]:
    try:
        rules = msgspec.convert(data.get("rules") if isinstance(data, dict) else None, list[Rule], strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"`data.rules`: {error}") from None
    if invented := {number for rule in rules for number in rule.decisions} - {decision.id for decision in decisions}:
        raise ValueError(f"there is no decision {listed([str(number) for number in sorted(invented)])}")
    return rules


def _sections(decisions: Sequence[Decision], standing: str, attachments: Attachments) -> list[str]:
    rows = (
        {"id": d.id, "task": d.task, "decided": d.kind, "about": excerpt(d.about, 800), "note": d.note}
        for d in decisions
    )
    return [
        "# Condense a person's decisions into standing rules",
        "Only read. Write a short, general rule for each choice that would hold for other tasks too, in the "
        "language of the notes, and cite the ids of the decisions that it rests on. Invent nothing; "
        "no rule at all is a fine answer.",
        "## The decisions, as data\n" + attachments.quote("\n".join(map(json_line, rows)), "decisions.jsonl"),
        standing and f"## Rules that stand already\n{fenced(standing, 'markdown')}",
        result_section(attachments, "Put the rules in `data.rules`.", _RESULT),
    ]
