"""The half of an attempt that comes before the agent."""

from collections.abc import Callable

from treadle.model.attempt import Order
from treadle.prompts import prompt_for
from treadle.workspace import Place
from treadle.workspace.pool import WorkspacePool

PROMPT_FILE = "prompt.md"


def prepare(order: Order, place: Place, pool: WorkspacePool, halt: Callable[[], bool]) -> str:
    """Ready the place, and return the prompt."""
    pool.secrets.read_copies()
    prompt, attachments = prompt_for(order, place.result_file)
    folder = pool.attempt_folder(order.id)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / PROMPT_FILE).write_text(pool.mask.text(prompt), encoding="utf-8")
    place.prepare(order, halt)
    for file, content in attachments.items():
        file.write_text(content, encoding="utf-8", errors="replace")
    return prompt
