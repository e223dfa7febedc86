"""Ralph's prd.json: `{"userStories": [...]}`, each done when it `passes`."""

from collections.abc import Sequence
from typing import Any

from treadle.model.task import Entry
from treadle.sources.json_tasks import as_fields, described, plain_node
from treadle.sources.nesting import Node
from treadle.sources.records import canonical, folded

LISTS = ("userstories", "user_stories", "stories")
_TEXT = {
    "body": "",
    "description": "",
    "acceptancecriteria": "Acceptance criteria",
    "acceptance_criteria": "Acceptance criteria",
    "notes": "Notes",
}


def recognises(key: str) -> bool:
    return folded(key) in LISTS


def node(value: Any, file: str, line: int, at: Any) -> Node:
    fields = as_fields(value, file, line)
    if "passes" in map(folded, fields):  # forks of Ralph add a `status` of their own, but all go by `passes`
        fields = {key: value for key, value in fields.items() if canonical(key) != "status"}
    return plain_node({**fields, "body": described(fields, _TEXT)}, file, line, at)


def can_be_ordered(entries: Sequence[Entry]) -> bool:
    """Where `dependsOn` goes against the priorities, its author did not mean one line of work."""
    waiting = {entry.task.id for entry in entries}
    for entry in sorted(entries, key=lambda entry: (entry.task.priority is None, entry.task.priority or 0)):
        if not waiting.isdisjoint(entry.task.after):
            return False
        waiting.remove(entry.task.id)
    return True
