"""Showing an answer in GitHub Actions: on the job's summary, and on the lines of the diff."""

import os
from collections.abc import Iterator
from pathlib import Path

from treadle.prove.answer import Answer
from treadle.text import fenced


def in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def without_commands(lines: list[str]) -> list[str]:
    """The runner obeys a line that begins with `::`, and a test's output could hold one."""
    token = os.urandom(16).hex()
    return [f"::stop-commands::{token}", *lines, f"::{token}::"]


def annotations(answer: Answer) -> Iterator[str]:
    for path, line, name in answer.verdict.untested:
        message = f"No changed test notices if {name} is undone."
        yield f"::warning file={_property(path)},line={line},title=Untested::{_data(message)}"
    if not answer.is_accepted:
        yield f"::error title={_property(answer.headline)}::{_data(answer.verdict.detail)}"


def write_summary(headline: str, text: str, what_next: str = "") -> None:
    """What the change or its tests wrote stands in a code block, so that it stays text."""
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        parts = (f"## Treadle: {headline}", text and fenced(text), what_next)
        with Path(file).open("a", encoding="utf-8", errors="replace") as summary:
            summary.write("\n\n".join(filter(None, parts)) + "\n")


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
