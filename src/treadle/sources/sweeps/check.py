"""The check of a `failures` task: its file's failures are gone, and no others have appeared.

What failed before is a git blob, named by its hash, so nothing in a workspace can add to what is excused.
"""

import os
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from treadle.errors import TreadleError
from treadle.git.command import Git
from treadle.model.loop import FAILURES_CHECK
from treadle.process.tool import run_tool
from treadle.sources.sweeps.failing import Report, Tally, described, read_reports
from treadle.text import excerpt, printable, tail_of

_SHOWN = 20
_NO_DEADLINE = 10**6  # the supervisor keeps `limits.check_time`
_LOG_TAIL = 2**16


def command_for(file: str, tally: str, command: str) -> str:
    # -EP: no module in the workspace can stand in for this one.
    return shlex.join([sys.executable, "-EPm", FAILURES_CHECK, tally, file, command])


def objections(file: str, before: Tally, report: Report) -> str:
    now = report.tally().counts
    own = [failure for failure in report.failures if failure.file == file]
    new = [
        failure
        for failure in report.failures
        if failure.file != file
        and (before.started or not failure.is_test)
        and now[failure.file][failure.name] > before.counts.get(failure.file, {}).get(failure.name, 0)
    ]
    parts = [
        _silenced(file, before, report),
        own and f"FAILED: {file} still has these failures:\n{described(own, _SHOWN)}",
        new and f"FAILED: these did not fail before, or not as often:\n{described(new, _SHOWN)}",
    ]
    return "\n\n".join(part for part in parts if part and isinstance(part, str))


def _silenced(file: str, before: Tally, report: Report) -> str:
    """Look for added suppressions. A suppression may move to another file with its code, but none may be added."""
    if before.suppressed is None:  # the tally is from 0.1.0
        return ""
    were, are = (
        sum(map(Counter, before.suppressed.values()), Counter[str]()),
        Counter(f.name for f in report.suppressed),
    )
    here = Counter(f.name for f in report.suppressed if f.file == file) - Counter(before.suppressed.get(file, {}))
    if added := [failure for failure in report.suppressed if failure.name in (are - were) + here]:
        return f"FAILED: more results are suppressed than before. Fix their cause:\n{described(added, _SHOWN)}"
    if file in before.silencers and report.silencers_in(file) > before.silencers[file]:
        return f"FAILED: {file} has a new comment that silences a linter. Fix the cause instead"
    return ""


def main(tally: str, file: str, command: str) -> int:
    git = Git.at(Path.cwd())
    before = msgspec.json.decode(git.run("cat-file", "blob", tally), type=Tally)
    with tempfile.TemporaryDirectory(prefix="treadle-") as folder:
        junit, sarif, log = (Path(folder, name) for name in ("junit.xml", "report.sarif", "log"))
        argv = ["/bin/sh", "-c", 'exec /bin/sh -c "$1" > "$2" 2>&1', "sh", command, str(log)]
        variables = {"TREADLE_JUNIT": str(junit), "TREADLE_SARIF": str(sarif)}
        ended = run_tool(argv, env=os.environ | variables, timeout=_NO_DEADLINE)
        try:
            report = read_reports(junit, sarif, ended.exit_code, Path.cwd(), git.records("ls-files", "-z"), log)
        except TreadleError as error:
            print(f"FAILED: the command {error.message}\n{excerpt(tail_of(log, _LOG_TAIL))}")
            return 1
    problems = objections(file, before, report)
    if report.tests and (path := os.environ.get("TREADLE_JUNIT")):
        _pass_on(report, Path(path), passed=not problems)
    print(printable(problems or f"{file} has no failures, and nothing else is worse"))
    return 1 if problems else 0


def _pass_on(report: Report, path: Path, *, passed: bool) -> None:
    """Tell the gates which tests ran, so that they see one vanish. Whether a failure counts has been settled here."""
    suite = ElementTree.Element("testsuite")
    for test in report.tests:
        if test.status != "error" or test.group:  # without a group it stands for a file that could not be loaded
            case = ElementTree.SubElement(suite, "testcase", classname=test.group, name=test.name)
            if test.status == "skipped":
                ElementTree.SubElement(case, "skipped")
    verdict = ElementTree.SubElement(suite, "testcase", classname="treadle", name="failures")
    if not passed:
        ElementTree.SubElement(verdict, "failure")
    ElementTree.ElementTree(suite).write(path, encoding="utf-8")


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        sys.exit(main(*sys.argv[1:]))
    except TreadleError as error:
        sys.exit(str(error))
