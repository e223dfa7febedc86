"""Turning what people decided into standing rules. An agent proposes; only a person's acceptance writes them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from treadle import policy
from treadle.errors import TreadleError
from treadle.landing.base import require_no_agent
from treadle.ledger import all_decisions
from treadle.ledger.journal import Decision
from treadle.prompts.quote import Attachments, fenced
from treadle.prompts.shared import result as result_section
from treadle.steps.consult import consult
from treadle.steps.context import Context, Project
from treadle.text import excerpt, listed
from treadle.workspace.slot import Slot

_PROPOSAL = "proposed rules"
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
    standing, problem = policy.read(context.repo.root), ""

    def prompt(result_file: Path) -> str:
        return _prompt(decisions, standing, problem, result_file)

    with Slot.take(context.site) as slot:
        for _ in range(context.loop.limits.attempts):
            try:
                rules = _validated(consult(context, slot, head, "policy", prompt).data, decisions)
            except ValueError as error:
                problem = str(error)
                continue
            context.project.ledger(_NO_LOOP).facts.set(_PROPOSAL, rules)
            return rules
    raise TreadleError(f"the agent's rules cannot be used: {problem}", "try again, or use `treadle policy add`")


def proposed(project: Project) -> list[Rule]:
    return project.ledger(_NO_LOOP).facts.get(_PROPOSAL, list[Rule]) or []


def accept(project: Project, numbers: Sequence[str]) -> list[str]:
    """Write the proposed rules with these numbers, or all of them."""
    rules = {str(number): rule for number, rule in enumerate(proposed(project), 1)}
    if not rules:
        raise TreadleError("no rules have been proposed", "run `treadle policy propose` first")
    if unknown := [number for number in numbers if number not in rules]:
        raise TreadleError(f"there is no proposed rule {listed(unknown)}", f"give numbers from 1 to {len(rules)}")
    added = add(project, [str(rules[number]) for number in numbers or rules])
    project.ledger(_NO_LOOP).facts.set(_PROPOSAL, None)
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


def _prompt(decisions: Sequence[Decision], standing: str, problem: str, result_file: Path) -> str:
    attachments = Attachments(result_file)
    rows = (
        {"id": d.id, "task": d.task, "decided": d.kind, "about": excerpt(d.about, 800), "note": d.note}
        for d in decisions
    )
    sections = [
        "# Condense a person's decisions into standing rules",
        "Only read. Write a short, general rule for each choice that would hold for other tasks too, in the "
        "language of the notes, and cite the ids of the decisions that it rests on. Invent nothing; "
        "no rule at all is a fine answer.",
        "## The decisions, as data\n"
        + attachments.quote("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), "decisions.jsonl"),
        standing and f"## Rules that stand already\n{fenced(standing, 'markdown')}",
        problem and f"## Your previous result did not count\n{fenced(problem)}",
        result_section(attachments, "Put the rules in `data.rules`.", _RESULT),
    ]
    for file, content in attachments.files.items():
        file.write_text(content, encoding="utf-8")
    return "\n\n".join(filter(None, sections)) + "\n"
