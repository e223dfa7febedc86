"""A task is blamed only for its own fault, and none jams the others."""

import pytest


def failing_on(sample, turns, when="[ -e a.txt ]"):
    """A check that fails on these turns, of those on which `when` holds."""
    count = sample.notes / "turns"
    return f"{when} || exit 0; echo >> {count}; case $(($(wc -l < {count}))) in {turns}) exit 1;; esac"


@pytest.mark.slow
@pytest.mark.parametrize("parallel", [1, 2])
def test_one_flake_costs_no_call_and_is_named(sample, parallel):
    sample.start_with(["a"], check=[failing_on(sample, "1"), "test ! -e broken"], parallel=parallel)
    assert "and then passed" in sample.treadle("run").stdout
    assert sample.calls() == ["a"] and not sample.ledger_problems()


def test_the_checks_after_a_flake_still_count(sample):
    sample.start_with(["a"], "touch a.txt broken", check=[failing_on(sample, "1"), "test ! -e broken"])
    sample.treadle("run", "--max-attempts=1", code=3)
    assert "broken" in sample.json("show", "a")["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("turns", ["1|3|5|7", "1|5"])
def test_work_that_makes_a_check_flaky_does_not_land(sample, turns):
    sample.start_with(["a"], check=failing_on(sample, turns))
    sample.treadle("run", "--max-attempts=1", code=3)
    assert "now and then" in sample.json("show", "a")["detail"]


@pytest.mark.slow
def test_a_check_that_was_flaky_already_holds_up_nothing(sample):
    sample.start_with(["a", "b"], check=failing_on(sample, "1|3|6|9|12|15|18|21|24", "true"))
    sample.treadle("run")
    assert sample.calls() == ["a", "b"]


@pytest.mark.slow
def test_the_tasks_own_new_test_gets_no_second_chance(sample):
    test = f"import os\\ndef test_new(): assert os.path.exists('{sample.notes}/ran') or os.mkdir('{sample.notes}/ran')"
    check = 'pytest -q --junitxml="$TREADLE_JUNIT"'
    sample.start_with(["a"], f'printf "{test}" > test_new.py', {"test_old.py": "def test_old(): pass"}, check=check)
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"a": "failed:check_failed"}


@pytest.mark.slow
@pytest.mark.parametrize("work", ['touch "$TREADLE_TASK"', "true"])
def test_a_dead_service_blames_no_task_and_its_call_is_not_paid_again(sample, work):
    sample.start_with(["a"], f'touch "$NOTES/down"; {work}', check=f"test ! -e {sample.notes}/down", limits={"wait": 0})
    assert "no task is to blame" in sample.treadle("run", code=2).stderr
    assert sample.tasks()["a"]["attempts"] == 0
    (sample.notes / "down").unlink()
    sample.treadle("run", code=None)
    assert sample.calls() == ["a"] and sample.outcomes() == {"a": "needs_human:no_change" if work == "true" else "done"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "mess",
    [
        """python -c "import os\nfor _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)\nopen('f', 'w')" """,
        """python -c "import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')\nopen('f', 'w')" """,
        "echo '*.ps1 working-tree-encoding=UTF-16' > .gitattributes; echo hi > build.ps1",
        "mkdir .GIT; touch .GIT/x git~1",
        "git switch -qc other; rm -r .git/objects/*; echo nonsense > .git/HEAD",
    ],
)
def test_an_odd_file_jams_no_other_task(sample, mess):
    sample.start_with(["a", "b"], f'touch "$TREADLE_TASK"; [ "$TREADLE_TASK" = a ] || exit 0\n{mess}')
    sample.treadle("run", "--max-attempts=1", code=None)
    assert "b" in sample.landed()


def test_an_impossible_pattern_is_named(sample):
    sample.start_with("- [ ] a\n  - scope: `[z-a].txt`\n")
    assert "`[z-a].txt` is no pattern" in sample.treadle("run", code=2).stderr


@pytest.mark.slow
def test_closed_streams_are_no_obstacle(sample):
    sample.start_with(["a"])
    sample.git("-c", "alias.closed=!treadle run <&- >&- 2>&-", "closed")
    assert sample.landed() == ["a"]


@pytest.mark.slow
@pytest.mark.parametrize("where", ["", '-C "$TREADLE_CHECKOUT"'])
def test_a_task_cannot_queue_work_in_a_ledger_that_is_thrown_away(sample, where):
    sample.start_with(
        ["a"], f'touch "$TREADLE_TASK"; [ "$TREADLE_TASK" = a ] && treadle {where} add more && touch queued'
    )
    sample.treadle("run")
    assert ("queued" in sample.files()) == ("more" in sample.outcomes())


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", ["cat migration >> dev.db; ! grep bad dev.db", "grep -q . dev.db || ! grep bad migration > dev.db"]
)
def test_what_a_check_did_to_a_database_neither_blames_the_base_nor_excuses_the_work(sample, check):
    files = {".gitignore": "dev.db\n", "migration": ""}
    sample.start_with(["bad", "good"], 'echo "$TREADLE_TASK" > migration', files, setup="touch dev.db", check=check)
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"bad": "failed:check_failed", "good": "done"}
