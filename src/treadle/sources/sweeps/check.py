"""The check of a `failures` task: its file's failures are gone, and no others have appeared.

What failed before is a git blob, named by its hash, so nothing in a workspace can add to what is excused.
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from treadle.errors import TreadleError
from treadle.git.command import Git
from treadle.process.tool import run_tool
from treadle.sources.sweeps.failing import Report, Tally, described, read_reports
from treadle.text import excerpt, printable

_SHOWN = 20
_NO_DEADLINE = 10**6  # the supervisor keeps `limits.check_time`
_LOG_TAIL = 2**16


def command_for(file: str, tally: str, command: str) -> str:
    # -EP: no module in the workspace can stand in for this one.
    return shlex.join([sys.executable, "-EPm", "treadle.sources.sweeps.check", tally, file, command])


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
        own and f"FAILED: {file} still has these failures:\n{described(own, _SHOWN)}",
        new and f"FAILED: these did not fail before, or not as often:\n{described(new, _SHOWN)}",
    ]
    return "\n\n".join(part for part in parts if isinstance(part, str))


def main(tally: str, file: str, command: str) -> int:
    git = Git.at(Path.cwd())
    before = msgspec.json.decode(git.run("cat-file", "blob", tally), type=Tally)
    with tempfile.TemporaryDirectory(prefix="treadle-") as folder:
        junit, sarif, log = (Path(folder, name) for name in ("junit.xml", "report.sarif", "log"))
        argv = ["/bin/sh", "-c", 'exec /bin/sh -c "$1" > "$2" 2>&1', "sh", command, str(log)]
        variables = {"TREADLE_JUNIT": str(junit), "TREADLE_SARIF": str(sarif)}
        ended = run_tool(argv, env=os.environ | variables, timeout=_NO_DEADLINE)
        try:
            report = read_reports(junit, sarif, ended.exit_code, Path.cwd(), git.records("ls-files", "-z"))
        except TreadleError as error:
            with log.open("rb") as output:
                output.seek(max(0, log.stat().st_size - _LOG_TAIL))
                print(f"FAILED: the command {error.message}\n{excerpt(output.read().decode(errors='replace'))}")
            return 1
    problems = objections(file, before, report)
    if report.tests and (path := os.environ.get("TREADLE_JUNIT")):
        _pass_on(report, Path(path), passed=not problems)
    print(printable(problems or f"{file} has no failures, and nothing else is worse"))
    return 1 if problems else 0


def _pass_on(report: Report, path: Path, *, passed: bool) -> None:
    """Tell the gates which tests ran, so that they see one vanish. Whether a failure counts has been settled here."""
    suite = ElementTree.Element("testsuite")
    verdict = {("treadle", "failures"): "passed" if passed else "failed"}
    for (group, name), status in (report.tests | verdict).items():
        if status != "error" or group:  # without a class it stands for a file that could not be loaded
            case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
            if status in ("skipped", "failed"):
                ElementTree.SubElement(case, "skipped" if status == "skipped" else "failure")
    ElementTree.ElementTree(suite).write(path, encoding="utf-8")


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        sys.exit(main(*sys.argv[1:]))
    except TreadleError as error:
        sys.exit(str(error))
