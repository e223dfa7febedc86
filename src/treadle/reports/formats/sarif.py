"""SARIF 2.1.0, for code scanning and editors. A closed finding is left out, which is how they learn that it closed."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

import msgspec

from treadle.ledger.findings import FindingRecord
from treadle.reports.formats import tables
from treadle.reports.results import Results

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"low": "note", "medium": "warning", "high": "error"}


def render(results: Results) -> str:
    coverage, findings = results.coverage, [finding for finding in results.findings if finding.state != "closed"]
    titles = {c.column: c.title.removeprefix(f"{c.row}: ") for c in coverage.cells if c.column and results.commit}
    rules = dict.fromkeys([*titles, *(finding.rule or results.loop for finding in findings)])
    complete = coverage.counts["done"] + coverage.counts["skipped"] == coverage.total
    notes = [
        {"level": "note" if state == "skipped" else "error", "message": _message(f"{task} is {state}. {why}".strip())}
        for task, state, why in tables.gaps(results).rows
    ]
    run = {
        "tool": {
            "driver": {
                "name": "Treadle",
                "version": version("treadle"),
                "rules": [{"id": rule, "shortDescription": _message(titles.get(rule, rule))} for rule in rules],
            }
        },
        "automationDetails": {"id": f"treadle/{results.loop}/"},
        "invocations": [{"executionSuccessful": complete, "toolExecutionNotifications": notes}],
        "results": [_result(finding, finding.rule or results.loop) for finding in findings],
        "properties": {
            "commit": results.commit,
            "coverage": coverage.figures,
            "data": {cell.id: cell.data for cell in coverage.cells if cell.data not in (None, {})},
        },
    }
    return msgspec.json.encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}).decode() + "\n"


def _result(finding: FindingRecord, rule: str) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": rule,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message),
        "partialFingerprints": {"treadleFinding/v1": finding.id},
        "properties": {"task": finding.task, "message": finding.message, "suggestion": finding.suggestion},
    }
    if finding.file:
        place: dict[str, Any] = {"artifactLocation": {"uri": quote(finding.file), "uriBaseId": "%SRCROOT%"}}
        region = {"region": {"startLine": finding.line}} if finding.line else {}
        result["locations"] = [{"physicalLocation": place | region}]
    if finding.dismissal:
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": finding.dismissal}]
    return result


def _message(text: str) -> dict[str, str]:
    """Escape a message. In SARIF's plain text, {0} is a placeholder and [words](place) is a link."""
    text = text.replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"([\\\[\]])", r"\\\1", text) if "](" in text else text}
