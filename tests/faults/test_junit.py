"""Comparing the results of two runs."""

import pytest

from treadle.suites import compare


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
    assert compare.lost(before, after) == lost


def test_a_check_that_always_exits_0_is_judged_by_its_report(scene):
    check = 'echo "<testcase name=\'t\'>$(cat verdict)</testcase>" > "$TREADLE_JUNIT"'
    assert scene.one_try("echo '<failure/>' > verdict", {"verdict": ""}, check=check) == "failed:check_failed"
