"""What `cargo test` prints."""

import re
from collections import Counter
from collections.abc import Iterator

from treadle.model.attempt import TestStatus
from treadle.suites.case import Case, DoubtError, numbered, unloaded

MARK = re.compile(r"^test result: (ok|FAILED)\. |^error: could not compile `", re.MULTILINE)
_TARGET = re.compile(
    r" +Running (?:unittests )?(?P<file>.+) \(.*?(?P<binary>[^/]+)-[\da-f]+\)$| +Doc-tests (?P<crate>\S+)$"
)
_START = re.compile(r"running \d+ tests?$")
_RESULT = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;")
_TEST = re.compile(r"(?m)^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ignored)?")
_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")


def cases_in(text: str) -> list[Case]:
    cases, doctests, failed = [], [], set()
    for group, file, printed in _runs(text):
        for name, status, detail in _results(printed):
            if status == "failed":
                failed.add(group)
            if doctest := _DOCTEST.fullmatch(name):  # its line moves with every edit above it
                case = Case(f"{group} {doctest[1]}", doctest[2] or "(module)", status, doctest[1], detail)
                doctests.append((int(doctest[3]), case))
            else:
                *modules, own = name.split("::")
                cases.append(Case(" > ".join([group, *modules]), own, status, file, detail))
    if not cases and not doctests:
        crates = dict.fromkeys(re.findall(r"(?m)^error: could not compile `(.+?)`", text))
        return [unloaded(crate, text[max(0, text.find("error")) :]) for crate in crates]
    # Without --no-fail-fast the first failure hides the other targets.
    total = re.findall(r"(?m)^error: (\d+) targets? failed:", text) or ["0"]
    if int(total[-1]) != len(failed):
        raise DoubtError("not every target reported")
    return cases + numbered(case for _, case in sorted(doctests))


def _runs(text: str) -> Iterator[tuple[str, str, str]]:
    """The group, file and output of each run of a test program. What a test printed of another run stays inside."""
    seen: Counter[str] = Counter()
    group, file, depth = "", "", 0
    lines: list[str] = []
    for line in text.split("\n"):
        if not depth and (target := _TARGET.match(line)):
            file = target["file"] or ""
            group = f"{target['binary']} {file}" if file else f"{target['crate']} doc"
            seen[group] += 1  # two crates of a workspace may each have a tests/api.rs
            group += f" #{seen[group]}" if seen[group] > 1 else ""
        depth += bool(_START.match(line))
        if depth:
            lines.append(line)
        if _RESULT.match(line):
            if not (depth and group):
                raise DoubtError("a result belongs to no target")
            depth -= 1
            if not depth:
                yield group, file, "\n".join(lines)
                lines = []
    if depth:
        raise DoubtError("a test program died")


def _results(printed: str) -> list[tuple[str, TestStatus, str]]:
    """Read each test's result in one run.

    Failures come from the closing list, since a child process may write between a name and its verdict.
    """
    progress, _, rest = printed.partition("\nfailures:\n")
    failed = re.findall(r"(?m)^    (.+)", rest.rpartition("\nfailures:\n")[2])
    parts = re.split(r"(?m)^---- (.+) stdout ----$", rest.rpartition("\nfailures:\n")[0])
    details = dict(zip(parts[1::2], parts[2::2], strict=True))
    results: list[tuple[str, TestStatus, str]] = []
    for name, ignored in _TEST.findall(progress):
        if name in failed:
            results.append((name, "failed", details.get(name, "").strip()))
        else:
            results.append((name, "skipped" if ignored else "passed", ""))
    counts = Counter(status for _, status, _ in results)
    if [counts["passed"], counts["failed"], counts["skipped"]] != [int(n) for n in _RESULT.findall(printed)[-1]]:
        raise DoubtError("the tests do not add up to the totals")
    return results
