"""JUnit reports, and the ways in which runners bend them."""

import re
from collections.abc import Iterator
from itertools import accumulate
from xml.etree.ElementTree import Element, ParseError, fromstring

from treadle.model.attempt import TestStatus
from treadle.suites.case import COLOUR, Case, DoubtError, numbered, unloaded

_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]|<\?xml [^>]*\?>"
    r"|&#(0*([0-8]|1[124-9]|2\d|3[01])|x0*([0-8bcef]|1[\da-f]));",
    re.IGNORECASE,
)
_NODE_TOTALS = re.compile(rb"<!-- fail (\d+) -->\s*<!-- cancelled (\d+) -->")
_SCRIPT = r"\.[cm]?[jt]sx?"
_FRAME_IN_A_TEST = re.compile(rf"(?m)^\s+at (?:.*\()?(?:file://)?(/[^()\n]*(?:test|spec)[^()\n]*{_SCRIPT}):\d+")
_WHOLE_CLASS = ("", "initializationError", "classMethod")  # as Maven and Gradle name a failure outside any test


def cases_in(content: bytes) -> list[Case]:
    found = list(_walk(_parsed(content), ()))
    if totals := _NODE_TOTALS.search(content):
        return _of_node(found, failures=int(totals[1]) + int(totals[2]))
    cases = [_case(element, suites) for element, suites in found]
    # vitest reports a failed hook as a test that is named after its `describe`.
    describes = {
        (case.group, name) for case in cases for name in accumulate(case.name.split(" > ")[:-1], "{} > {}".format)
    }
    return [
        unloaded(f"{case.group} > {case.name}", case.detail, case.group)
        if case.status == "failed" and (case.group, case.name) in describes
        else case
        for case in cases
    ]


def _parsed(content: bytes) -> Element:
    try:
        return fromstring(content)
    except (ParseError, LookupError, ValueError) as error:
        problem = str(error)
    # Runners let colour codes through, and a check may join the reports of several modules with `cat`.
    text = _FORBIDDEN.sub("", COLOUR.sub("", content.decode(errors="replace")))
    try:
        if text.lstrip().startswith("<"):
            return fromstring(f"<all>{text}</all>")
    except ParseError:
        pass
    raise DoubtError(problem)


def _walk(element: Element, suites: tuple[Element, ...]) -> Iterator[tuple[Element, tuple[Element, ...]]]:
    if element.tag == "testcase":
        yield element, suites
        return
    for child in element:
        yield from _walk(child, (*suites, element) if element.tag == "testsuite" else suites)


def _case(element: Element, suites: tuple[Element, ...]) -> Case:
    group, name = element.get("classname") or element.get("file", ""), element.get("name", "")
    suite = suites[-1].attrib if suites else {}
    file = element.get("file") or suite.get("file", "")
    status, detail = _outcome(element)
    if status in ("failed", "error"):
        # vitest names it after the file, and Maven after the class. A pytest test may share its module's name.
        if (name == group and re.fullmatch(rf".+{_SCRIPT}|\w+(\.\w+)+", name)) or (group and name in _WHOLE_CLASS):
            return unloaded(group, detail, file)
        if name == "TestMain" and (not group or "/" in group):  # gotestsum
            return unloaded(group or suite.get("name", name), detail)
        if group == "Test suite failed to run":  # jest-junit
            return unloaded(name, detail, file)
    return Case(group, name, status, file, detail)


def _outcome(element: Element) -> tuple[TestStatus, str]:
    marks = {child.tag: child for child in element}
    said = {element.get("status", ""), *marks}
    fault = marks.get("error", marks.get("failure"))
    detail = "" if fault is None else (fault.text or "").strip() or fault.get("message", "")
    if "skipped" in marks and marks["skipped"].get("type") == "todo":  # it may fail, and the run still passes
        return "skipped", ""
    if "error" in said:
        return "error", detail
    if "failure" in said:
        return "failed", detail
    return "skipped" if said & {"skipped", "notrun", "disabled"} else "passed", ""


def _of_node(found: list[tuple[Element, tuple[Element, ...]]], failures: int) -> list[Case]:
    """Read the report of node's own runner.

    `node --test` gives every test the same class, and only its newer versions give a file.
    """
    cases, failed_suites = [], set()
    for element, suites in found:
        name, file = element.get("name", ""), element.get("file", "")
        status, detail = _outcome(element)
        if status == "failed":
            failures -= 1
            failed_suites |= set(suites)
        if status == "failed" and not suites and "exitCode" in detail and re.search(f"{_SCRIPT}$", name):
            cases.append(unloaded(name, detail, name))
        else:
            group = " > ".join([file or "test", *(suite.get("name", "") for suite in suites)])
            cases.append(Case(group, name, status, file or next(iter(_FRAME_IN_A_TEST.findall(detail)), ""), detail))
    # A test with subtests is written as a suite, and its own failure shows only in the total.
    if failures > len(failed_suites):
        cases.append(unloaded("a test with subtests", "It failed outside its subtests. The output names it."))
    return numbered(cases)
