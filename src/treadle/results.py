"""Whether the result of an agent that only reads can be believed as far as its form goes."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from treadle.git.objects import Objects
from treadle.model.attempt import Finding, Order, Result, Snapshot
from treadle.sources.sweeps import schema
from treadle.text import listed, one_line

MOST_FINDINGS = 1000
_MOST_PROBLEMS = 5


def with_relative_paths(result: Result, folder: Path) -> Result:
    """Agents often name a file by its full path in their workspace."""

    def relative(file: str) -> str:
        return posixpath.normpath(file.strip().removeprefix(f"{folder}/")) if file.strip() else ""

    return replace(result, findings=tuple(replace(finding, file=relative(finding.file)) for finding in result.findings))


def tampering(objects: Objects, order: Order, snapshot: Snapshot | None) -> str:
    changed = (
        [*(change.path for change in objects.changes(order.start, snapshot.tree)), *snapshot.forbidden]
        if snapshot
        else []
    )
    return f"it may only read, but it changed {listed(changed)}, so its result is void" if changed else ""


def problem_with(objects: Objects, order: Order, result: Result) -> str:
    """What to tell the agent so that it can mend its result, or nothing."""
    if order.role == "planner":
        return (
            ""
            if result.status == "pass" and result.plan
            else "it must be `pass`, with the design as text in `data.plan`"
        )
    if order.role == "reviewer" and result.status == "fail" and not result.findings:
        return "`fail` needs at least one entry in `findings`"
    if len(result.findings) > MOST_FINDINGS:
        return f"it has {len(result.findings):,} findings; give at most the {MOST_FINDINGS:,} that matter most"
    if order.role == "worker" and (problem := schema_problem(order, result)):
        return problem
    if order.role == "worker" and _source_is(order, "iterator"):
        return ""  # the places are in the other program's files, and for it to judge
    problems = _misplaced(objects, order, result.findings)
    return "; ".join(problem for problem, _ in zip(problems, range(_MOST_PROBLEMS), strict=False))


def schema_problem(order: Order, result: Result | None) -> str:
    """How a worker's `data` differs from the loop's `schema`, or nothing."""
    if not order.loop.schema_text:
        return ""
    if result is None:
        return "there is none, but the loop's schema asks for its `data`"
    # An editing worker that gives up is judged by that.
    return "" if order.edits and result.status != "pass" else schema.problem_with(order.loop, result.data)


def _source_is(order: Order, kind: str) -> bool:
    return isinstance(order.loop.tasks, dict) and kind in order.loop.tasks


def _misplaced(objects: Objects, order: Order, findings: tuple[Finding, ...]) -> Iterator[str]:
    lengths: dict[str, int | None] = {}
    for number, finding in enumerate(findings, 1):
        file, line = finding.file, finding.line
        if not finding.message.strip():
            yield f"finding {number} has no `message`"
        if not (file and line is not None) and order.role == "worker" and _source_is(order, "files"):
            yield f"finding {number} needs a `file` and a `line` (1 for the file as a whole)"
        if not file:
            continue
        if file not in lengths:
            lengths[file] = _line_count(objects, order, file)
        if (length := lengths[file]) is None:
            yield f"finding {number} names {one_line(file)}, which is no file of the repository"
        elif line is not None and not 1 <= line <= max(length, 1):
            yield f"finding {number} names line {line} of {one_line(file)}, which has {length}"


def _line_count(objects: Objects, order: Order, file: str) -> int | None:
    if file.startswith(("/", "..")) or "\0" in file:
        return None
    # A review may be about a file that the change deletes.
    item = objects.item(order.start, file) or objects.item(order.base, file)
    return len(objects.read(item).splitlines()) if item and item.is_file else None
