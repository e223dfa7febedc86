"""What agents are told."""

from pathlib import Path

from treadle.model.attempt import Order
from treadle.prompts.planner import planner_sections
from treadle.prompts.quote import Attachments
from treadle.prompts.reviewer import reviewer_sections
from treadle.prompts.verifier import verifier_sections
from treadle.prompts.worker import worker_sections

_SECTIONS = {
    "worker": worker_sections,
    "planner": planner_sections,
    "verifier": verifier_sections,
    "reviewer": reviewer_sections,
}
_IN_JAPANESE = (
    "## Language\nThe person reads Japanese. In your result, write in Japanese what is for them: `summary`, "
    "`question`, `untestable`, and any findings, requirements or messages. Keys, statuses and quoted words "
    "stay as they are, and code follows the repository."
)


def prompt_for(order: Order, result_file: Path) -> tuple[str, dict[Path, str]]:
    """The prompt, and the files of long material that it points to."""
    attachments = Attachments(result_file)
    sections = _SECTIONS[order.role](order, attachments)
    if order.loop.language == "ja":
        sections = [*sections[:-1], _IN_JAPANESE, sections[-1]]
    return "\n\n".join(filter(None, sections)) + "\n", attachments.files
