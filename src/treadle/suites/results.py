"""The result of each test in one run of a check."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path

from treadle.model.attempt import TestStatus
from treadle.suites.case import Case, DoubtError, statuses
from treadle.text import MAX_FILE_BYTES, tail_of

_MOST_MARKS = 1_000_000  # tags or objects: memory goes by these more than by bytes
_END_OF_LOG = 8 * 2**20


class TooLargeError(Exception):
    """It completes the sentence "the command ..."."""


def contents_of(files: Iterable[Path]) -> Iterator[bytes]:
    """The content of each, within the limits for one run of a command."""
    size = marks = 0
    for file in files:
        size += file.stat().st_size
        if size > MAX_FILE_BYTES:
            raise TooLargeError(f"wrote a report that is too large: the limit is {MAX_FILE_BYTES // 2**20} MB")
        content = file.read_bytes()
        marks += max(content.count(b"<") - content.count(b"</"), content.count(b"{"))
        if marks > _MOST_MARKS:
            raise TooLargeError(f"wrote a report that is too large: the limit is {_MOST_MARKS:,} elements")
        yield content


def read_tests(report: Path, log: Path, root: Path) -> dict[str, TestStatus] | None:
    """Read each test's status.

    Tests go by `GROUP::NAME`. A file or package that could not be loaded is `::PLACE`, with the status `error`.
    """
    try:
        cases = read_cases(report, log, root)
    except DoubtError:
        return None
    return None if cases is None else statuses(cases)


def read_cases(report: Path, log: Path | None, root: Path) -> list[Case] | None:
    """Read the cases of a report, a file or a folder, or else of the output. Raises DoubtError for a broken report.

    `root` is left out of names, so that a test is the same test in every workspace.
    """
    from treadle.suites import printed

    files = [file for file in (sorted(report.rglob("*.xml")) if report.is_dir() else [report]) if file.is_file()]
    if files:
        cases = printed.not_compiled(tail_of(log, _END_OF_LOG) if log else "")
        try:
            for content in contents_of(files):
                cases += _reported(content) if content or not cases else []
        except (OSError, RecursionError) as error:
            raise DoubtError(str(error)) from None
    else:
        if log and log.is_file() and log.stat().st_size > MAX_FILE_BYTES:
            raise TooLargeError(f"printed too much to be read: the limit is {MAX_FILE_BYTES // 2**20} MB")
        output = tail_of(log, MAX_FILE_BYTES) if log else ""
        try:
            cases = printed.cases_in(output)
        except DoubtError:
            return None
    for prefix in (f"{os.path.realpath(root)}/", f"{root}/"):
        cases = [c._replace(group=c.group.replace(prefix, ""), name=c.name.replace(prefix, "")) for c in cases]
    return cases


def _reported(content: bytes) -> list[Case]:
    from treadle.suites import json_reports, junit

    if content.removeprefix(BOM_UTF8).lstrip().startswith(b"{"):
        return json_reports.cases_in(content.decode("utf-8-sig", errors="replace").lstrip())
    return junit.cases_in(content)
