"""Parallel work is checked at the same time, each change on top of those ahead of it."""

import pytest
from support.sample import BRANCH

NAMES = ["a", "b", "c", "d"]
# No agent finishes before all have begun, and each waits until the one before it is being checked.
IN_ORDER = """
    touch "$NOTES/began-$TREADLE_TASK"; for t in a b c d; do await began-$t; done
    case $TREADLE_TASK in b) await checking-a ;; c) await checking-b ;; d) await checking-c ;; esac
    echo x > "$TREADLE_TASK.txt"
"""


def start(sample, then="true", **keys):
    """No check ends before all four have begun. Each that passes notes the tree that it saw."""
    notes = sample.notes
    check = f"""
        [ -n "$(ls | grep txt)" ] || exit 0
        for t in a b c d; do [ ! -e $t.txt ] || touch {notes}/checking-$t; done
        until [ -e {notes}/checking-d ]; do sleep 0.02; done
        {then} && git rev-parse HEAD^{{tree}} >> {notes}/passed
    """
    sample.start_with(NAMES, IN_ORDER, check=check, parallel=4, limits={"attempts": 1, "check_time": 100}, **keys)


def landed_trees(sample):
    return sample.git("log", "--format=%T", f"main..{BRANCH}").split()


def passed_trees(sample):
    return (sample.notes / "passed").read_text().split()


def test_four_changes_are_checked_at_once_and_only_once(sample):
    start(sample)
    sample.treadle("run")
    assert sample.landed() == NAMES
    assert sorted(landed_trees(sample)) == sorted(passed_trees(sample))


@pytest.mark.slow
def test_those_behind_a_failure_are_checked_again_without_it(sample):
    start(sample, "test ! -e b.txt")
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"a": "done", "b": "failed:check_failed", "c": "done", "d": "done"}
    assert set(landed_trees(sample)) <= set(passed_trees(sample)) and len(sample.calls()) == 4


def test_a_change_that_passes_only_on_top_of_held_work_does_not_land(sample):
    start(sample, "{ test -e a.txt || test ! -e c.txt; }", protect="a.txt")
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"a": "needs_human:protected", "b": "done", "c": "failed:check_failed", "d": "done"}
    assert set(landed_trees(sample)) <= set(passed_trees(sample))


@pytest.mark.slow
def test_those_behind_a_rewritten_change_are_checked_on_what_landed(sample):
    start(sample, "sed -i s/x/formatted/ *.txt")
    sample.treadle("run")
    assert [sample.show(f"{name}.txt") for name in NAMES] == ["formatted"] * 4
    assert set(landed_trees(sample)) <= set(passed_trees(sample))
