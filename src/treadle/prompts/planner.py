"""The planner's prompt: a design for one task, which a person will read."""

from treadle.model.attempt import Order
from treadle.prompts import shared
from treadle.prompts.quote import Attachments
from treadle.prompts.template import instructions_for, role_instructions
from treadle.text import fenced

_RULES = """## Rules
- You are the planner. Only read; another agent will make the change from your design alone.
- Say what changes in which files and why, what you considered and rejected, the risks, and how it will be tested.
- Keep it short enough for a person to judge in a few minutes. Nobody is watching, so do not wait for a reply."""
_RESULT = '{"status": "pass | needs_human", "summary": "", "question": "", "data": {"plan": "the design"}}'


def planner_sections(order: Order, attachments: Attachments) -> list[str]:
    checks = [fenced(check, "sh") for check in order.checks]
    return [
        f"# Design task {order.task.id}: {order.task.title}",
        attachments.bounded(order.task.body, "task.md"),
        shared.surroundings(order),
        shared.landed(order, attachments),
        instructions_for(order.loop, order.task),
        role_instructions(order.loop, order.task, "planner"),
        shared.earlier_tasks(order, attachments),
        shared.noted(order.briefing.agent_notes),
        shared.scope(order, "The work may change"),
        "\n".join(["## Checks\nThe work will count only if each of these exits 0:", *checks]) if checks else "",
        _RULES,
        shared.policy(order),
        shared.design(order, attachments, "The previous design"),
        shared.notes("From the person in charge", order.briefing.person_notes),
        shared.hand_off(order, attachments, "write the whole design again, meeting each finding or saying why not."),
        shared.slip(order),
        shared.result(attachments, "Put the whole design, in Markdown, in `data.plan`.", _RESULT),
    ]
