"""The JSONL that beads exports. It is a copy of a database, so it is read and never written."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.task import Condition
from treadle.sources.base import Reading
from treadle.sources.contract import contract_in
from treadle.sources.json_tasks import as_fields, described
from treadle.sources.nesting import Node, reading_of
from treadle.sources.records import KEYS, Record, folded, state_named

_BLOCKING = ("blocks", "conditional_blocks", "waits_for")
_STATUSES = {"hooked": "pending", "pinned": "skipped"}
_NO_WORK = ("message", "event", "agent", "role", "rig", "merge-request")
_TEXT = {"description": "", "design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}


def is_export(file: str) -> bool:
    return ".beads" in file.split("/")


def recognises(row: Any) -> bool:
    return isinstance(row, dict) and {"id", "issue_type"} <= set(map(folded, row))


def read(rows: Mapping[int, Any], file: str) -> Reading:
    """Read an export. `rows` are the file's values, by line."""
    warnings: list[str] = []
    issues = {
        line: {folded(key): value for key, value in as_fields(row, file, line).items()} for line, row in rows.items()
    }
    nodes = [_node(issue, file, line, warnings) for line, issue in issues.items() if _is_work(issue)]
    by_id = {node.record.name(): node for node in nodes}
    gone = {str(issue.get("id")) for issue in issues.values()} - by_id.keys()
    for node in nodes:
        links = list(_links(node.at, file, node.record.line))
        node.depends = [name for kind, name in links if kind in _BLOCKING and name not in gone]
        node.put_under(next((by_id[name] for kind, name in links if kind == "parent_child" and name in by_id), None))
    return reading_of(nodes, file, warnings)


def _is_work(issue: dict[str, Any]) -> bool:
    return (
        issue.get("_type", "issue") == "issue"
        and folded(str(issue.get("status"))) != "tombstone"
        and issue.get("issue_type") not in _NO_WORK
        and not (issue.get("is_template") or issue.get("ephemeral"))
    )


def _node(issue: dict[str, Any], file: str, line: int, warnings: list[str]) -> Node:
    word = folded(str(issue.get("status") or "open"))
    status = _STATUSES.get(word) or state_named(word)
    if not status:
        warnings.append(f"{file}:{line}: the status `{word}` is not one of beads' own, so this task is skipped")
    elif status == "pending" and issue.get("issue_type") == "gate":  # it stands for an event that is waited for
        status = "needs_human"
    fields: dict[str, Any] = {}
    conditions: list[Condition] = []
    body = described(issue, _TEXT)
    try:
        # beads drops keys that it does not know, so a contract lasts only in the issue's text.
        contract = contract_in(body, f"{file}:{line}: text")
        fields, body = contract.fields(), contract.prose()
        conditions = [replace(one, line=line) for one in contract.conditions if one.read_as != "after"]
        warnings += contract.warnings if status == "pending" else []
    except TreadleError:
        if status == "pending":
            raise
    own = {key: value for key, value in fields.items() if key in KEYS and key not in ("id", "title")}
    return Node(Record({**issue, **own, "body": body, "status": status or "skipped"}, file, line, conditions), issue)


def _links(issue: dict[str, Any], file: str, line: int) -> Iterator[tuple[str, str]]:
    links = issue.get("dependencies") or []
    if not isinstance(links, list) or not all(isinstance(link, dict) for link in links):
        raise TreadleError("`dependencies` is not as beads writes it", "run `bd export` again", file=file, line=line)
    for link in links:
        yield folded(str(link.get("type") or "blocks")), str(link.get("depends_on_id"))
