"""Ralph's prd.json: `{"userStories": [...]}`, each done when it `passes`."""

from typing import Any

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
