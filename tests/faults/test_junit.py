"""Reading JUnit reports, and comparing two."""

import pytest

from treadle.gates import junit

REPORT = """<?xml version="1.0" encoding="{}"?>\r
<testsuites><testsuite><testsuite>\r
  <testcase classname="a" name="仕様"><system-out>failure</system-out></testcase>
  <testcase classname="a" name="fails"><failure/></testcase>
  <testcase classname="a" name="twice"><error/></testcase><testcase classname="a" name="twice"/>
  <testcase classname="a" name="flaky"><flakyFailure/></testcase>
  <testcase file="/slot/1/b.js" name="skips"><skipped/></testcase>
  <testcase classname="a" name="disabled" status="notrun"/>
</testsuite></testsuite></testsuites>"""
READ = {
    "a::仕様": "passed",
    "a::fails": "failed",
    "a::twice": "error",
    "a::flaky": "passed",
    "b.js::skips": "skipped",
    "a::disabled": "skipped",
}


@pytest.mark.parametrize(("declared", "saved"), [("UTF-8", "utf-8"), ("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16")])
def test_a_report_as_runners_write_it(tmp_path, declared, saved):
    (tmp_path / "TEST-a.xml").write_bytes(REPORT.format(declared).encode(saved))
    assert junit.read_report(tmp_path / "TEST-a.xml", "/slot/1") == junit.read_report(tmp_path, "/slot/1") == READ


@pytest.mark.parametrize("text", ["", "not xml", REPORT.format("UTF-8")[:-30]])
def test_part_of_a_report_is_no_report(tmp_path, text):
    (tmp_path / "report").write_text(text)
    assert junit.read_report(tmp_path / "report") is None


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        ({"a::t": "passed"}, {"b::t": "passed"}, []),
        ({"a::t[1]": "passed"}, {"a::t[one]": "passed"}, []),
        ({"a::t": "skipped"}, {}, []),
        ({"::tests.test_a": "error"}, {"tests.test_a::t": "passed"}, []),
        ({"a::t": "passed", "b::t": "failed"}, {"a::t": "passed"}, ["b::t"]),
        ({"a::t[1]": "passed", "a::t[2]": "failed"}, {"a::t[1]": "passed"}, ["a::t[2]"]),
        ({"a::t": "failed"}, {"b::t": "skipped"}, ["a::t"]),
        ({"a::t": "passed"}, {"a::other": "passed"}, ["a::t"]),
    ],
)
def test_which_tests_are_lost(before, after, lost):
    assert junit.lost(before, after) == lost


def test_a_check_that_always_exits_0_is_judged_by_its_report(scene):
    check = 'echo "<testcase name=\'t\'>$(cat verdict)</testcase>" > "$TREADLE_JUNIT"'
    assert scene.one_try("echo '<failure/>' > verdict", {"verdict": ""}, check=check) == "failed:check_failed"
