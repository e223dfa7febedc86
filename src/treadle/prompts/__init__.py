"""What agents are told."""

from pathlib import Path

from treadle.model.attempt import Order
from treadle.prompts.planner import planner_sections
from treadle.prompts.quote import Attachments
from treadle.prompts.reviewer import reviewer_sections
from treadle.prompts.worker import worker_sections

_SECTIONS = {"worker": worker_sections, "planner": planner_sections, "reviewer": reviewer_sections}


def prompt_for(order: Order, result_file: Path) -> tuple[str, dict[Path, str]]:
    """The prompt, and the files of long material that it points to."""
    attachments = Attachments(result_file)
    sections = _SECTIONS[order.role](order, attachments)
    return "\n\n".join(filter(None, sections)) + "\n", attachments.files
