"""Validating an agent's result."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from treadle.agents.result import NOT_VALID
from treadle.git.objects import Objects
from treadle.model.attempt import Finding, Order, Result, Snapshot, Work
from treadle.sources.sweeps import schema
from treadle.text import listed, one_line

MOST_FINDINGS = 1000
_MOST_PROBLEMS = 5
_LEAST_CONFIDENCE = 0.4
_ACTED_ON = re.compile(r"at `\$\.(commit|split|follow_ups|notes)\b")
# "Could not find any" and 問題は確認できませんでした report a clean file.
_NOT_CHECKED = re.compile(
    r"(?i)^\W*(?:skipped|un(?:checked|verified|reviewed|read)|not (?:yet )?(?:checked|reviewed|verified|read))"
    r"\s*(?:[.:,;(—-]|$)|(?:^|\bI )(?:(?:did|could|have)(?: not|n't)|cannot|(?:was |am )?unable to)"
    r" (?:get to|open|read|check|review|access)(?:ed)?"
    r"(?: (?:it|this|the file)\b|\W*$)|file could not be (?:opened|read)"
    r"|(?:^\W*|ファイルは)未(?:確認|検証|チェック|読|実施|レビュー)(?![のな事項点])|ファイル[をが](?:開け|読め|読み込め)(?:ません|なかった|ず)"
)


def with_places(result: Result, order: Order, folder: Path) -> Result:
    """Give each finding its path in the repository.

    Agents often name a file by its full path in their workspace, and not at all where they were given only one.
    """
    reviewed = order.task.fields.get("file") if order.loop.source_traits.is_file_by_file else None

    def placed(finding: Finding) -> Finding:
        if file := finding.file.strip():
            return replace(finding, file=posixpath.normpath(file.removeprefix(f"{folder}/")))
        if reviewed and order.role == "worker":
            return replace(finding, file=reviewed, line=1 if finding.line is None else finding.line)
        return replace(finding, file="")

    return replace(result, findings=tuple(map(placed, result.findings)))


def tampering(objects: Objects, order: Order, snapshot: Snapshot | None) -> str:
    changed = (
        [*(change.path for change in objects.changes(order.start, snapshot.tree)), *snapshot.forbidden]
        if snapshot
        else []
    )
    return f"it may only read, but it changed {listed(changed)}, so its result is void" if changed else ""


def problem_with(objects: Objects, order: Order, result: Result) -> str:
    """What to tell the agent so that it can fix its result, or nothing."""
    if order.role == "planner":
        return (
            ""
            if result.status == "pass" and result.plan
            else "it must be `pass`, with the design as text in `data.plan`"
        )
    if order.role == "verifier":
        gives_reason = result.objections or result.findings or result.summary.strip()
        return "" if result.status == "pass" or gives_reason else "`fail` needs `objections`, or a `summary` of why"
    if order.role == "reviewer" and result.status == "fail" and not result.findings:
        return "`fail` needs at least one entry in `findings`"
    if len(result.findings) > MOST_FINDINGS:
        return f"it has {len(result.findings):,} findings; give at most the {MOST_FINDINGS:,} that matter most"
    if order.role == "worker" and (problem := schema_problem(order, result)):
        return problem
    if order.role == "worker" and order.loop.source_traits.has_foreign_files:
        return ""  # the places are in the other program's files, and for it to judge
    if order.role == "worker" and {"file", "rule"} & order.task.fields.keys() and (why := _unchecked(result)):
        return f"{why}, so this does not count as checked. Check it, or say `needs_human` with what is in the way"
    problems = _misplaced(objects, order, result.findings)
    return "; ".join(problem for problem, _ in zip(problems, range(_MOST_PROBLEMS), strict=False))


def malformed(work: Work) -> str:
    """Say what is wrong with an editing worker's result, or nothing.

    It need give none, but what it asks of Treadle is never dropped in silence.
    """
    return work.result_error.removeprefix(NOT_VALID) if _ACTED_ON.search(work.result_error) else ""


def schema_problem(order: Order, result: Result | None) -> str:
    """How a worker's `data` differs from the loop's `schema`, or nothing."""
    if not order.loop.schema_text:
        return ""
    if result is None:
        return "there is none, but the loop's schema asks for its `data`"
    # An editing worker that gives up is judged by that.
    return "" if order.edits and result.status != "pass" else schema.problem_with(order.loop, result.data)


def _unchecked(result: Result) -> str:
    if result.findings:
        return ""
    if result.status == "fail":
        return "it is `fail`, but has no finding"
    if result.confidence is not None and result.confidence < _LEAST_CONFIDENCE:
        return f"its confidence is {result.confidence:g}"
    return f"it says: {one_line(result.summary)}" if _NOT_CHECKED.search(result.summary.strip()) else ""


def _misplaced(objects: Objects, order: Order, findings: tuple[Finding, ...]) -> Iterator[str]:
    lengths: dict[str, int | None] = {}
    for number, finding in enumerate(findings, 1):
        file, line = finding.file, finding.line
        if not finding.message.strip():
            yield f"finding {number} has no `message`"
        if not (file and line is not None) and order.role == "worker" and order.loop.source_traits.is_file_by_file:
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
