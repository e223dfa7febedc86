"""Commands that answer the same question give the same answer, and one that is refused changes nothing."""

import pytest
from support.checklists import FILES, item
from support.scenes import says

SUITE = """
    { echo '<testsuite>'; for name in a old; do
        [ -s $name.txt ] && fault= || fault='<failure/>'
        echo "<testcase classname='suite' name='$name'>$fault</testcase>"
    done; echo '</testsuite>'; } > "$TREADLE_JUNIT"
    """


@pytest.mark.parametrize("preview", [["next", "--peek"], ["run", "--dry-run"]])
def test_a_preview_passes_over_a_task_that_lint_holds_back(sample, preview):
    sample.start_with(item("drop", "! git grep -qi clerk -- app config", "app/") + item("free"), files=FILES)
    assert sample.json(*preview)["prompt"].startswith("# Task free")
    assert sample.outcomes() == {"drop": "pending", "free": "pending"}
    assert sample.json("next")["task"] == "free"


def test_a_dry_run_starts_from_the_branch_together_with_the_new_base(sample):
    sample.start_with(
        item("one") + item("drop", "! git grep -qi clerk -- app config", "app/"), files=FILES, prove=False
    )
    sample.treadle("run", "--once")
    assert sample.json("run", "--dry-run")["prompt"] is None
    sample.git("rm", "-rq", "config")
    sample.commit()
    assert sample.json("run", "--dry-run")["prompt"].startswith("# Task drop")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["true", "test -s old.txt"], ids=["exits 0", "exits 1"])
def test_verify_excuses_the_old_failures_that_the_gates_did(sample, ending):
    sample.start_with(["a"], files={"suite.sh": SUITE}, check=f"sh suite.sh; {ending}", allow_red=True)
    sample.treadle("run")
    sample.treadle("verify", "a")
    sample.loop(tasks="TODO.md", check="rm -f a.txt; test -e old.txt", allow_red=True)
    sample.treadle("verify", "a", code=1)


def test_verify_does_not_excuse_a_check_that_exited_0_when_the_work_landed(sample):
    check = f"sh suite.sh; test ! -e {sample.notes}/down"
    sample.start_with(["a"], files={"suite.sh": SUITE}, check=check, allow_red=True)
    sample.treadle("run")
    (sample.notes / "down").touch()
    sample.treadle("verify", "a", code=1)


@pytest.mark.slow
def test_an_approval_that_is_refused_overrules_no_finding(sample):
    finding = {"message": "It is hard-coded", "needs": "decision"}
    sample.start_with(["a"], reviewer=sample.agent(says(status="fail", findings=[finding]), "reviewer"))
    sample.treadle("run", code=3)
    sample.git("switch", "-q", "treadle/work")
    sample.treadle("approve", "a", code=2)
    sample.git("switch", "-q", "main")
    sample.treadle("retry", "a")
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"a": "needs_human:review"}


@pytest.mark.parametrize("command", [["next"], ["run", "--here"]])
def test_work_for_a_pull_request_is_never_committed_in_the_checkout(sample, command):
    start = sample.start_with(["a"], deliver="pr")
    assert "no pull request" in sample.treadle(*command, code=2).stderr
    assert (sample.calls(), sample.git("rev-parse", "HEAD")) == ([], start)


@pytest.mark.slow
def test_a_commit_names_the_command_whose_failures_it_fixes_as_the_loop_has_it(sample):
    files = {"suite.sh": SUITE.replace("a old", "a").replace("classname='suite'", "file='TODO.md'")}
    sample.loop(tasks={"failures": "sh suite.sh"}, agent=sample.agent("echo x > a.txt"))
    sample.commit({"TODO.md": "", **files})
    sample.treadle("run")
    assert "Checked with:\n  $ sh suite.sh\n" in sample.git("log", "-1", "--format=%B", "treadle/work")


def test_a_task_that_lint_holds_back_is_no_neighbour_in_a_prompt(sample):
    tasks = "- [ ] Drop it\n  - check: `! git grep -q old -- lib`\n  - scope: `app/`\n- [ ] Make it\n- [ ] Ship it\n"
    sample.start_with(tasks, files={"lib/a": "old\n", "app/a": ""})
    prompt = sample.treadle("next", "--peek").stdout
    assert "Ship it" in prompt and "Drop it" not in prompt
