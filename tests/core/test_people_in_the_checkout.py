"""What a person does around `next` and `ingest` is never lost, and never makes a task falsely done."""

import pytest


def hand_in(sample, name):
    sample.treadle("next")
    sample.write({f"{name}.txt": name})
    return sample.treadle("ingest")


@pytest.mark.slow
@pytest.mark.parametrize(("level", "command"), [(1, ("approve", "a")), (2, ("undo", "a")), (2, ("policy", "add", "x"))])
def test_the_checkout_is_not_changed_under_an_agent(sample, level, command):
    sample.start_with(["a", "b"], level=level)
    hand_in(sample, "a")
    sample.treadle("next")
    before = sample.checkout_state()
    assert "treadle ingest" in sample.treadle(*command, code=2).stderr
    assert sample.checkout_state() == before
    sample.write({"b.txt": "b"})
    sample.treadle("ingest")
    sample.treadle(*command)


@pytest.mark.parametrize("branch", ["main", "feature"])
def test_dropping_a_forgotten_prompt_leaves_later_commits_alone(sample, branch):
    sample.start_with(["a"])
    sample.treadle("next")
    sample.git("switch", "-qC", branch)
    sample.commit({"mine.txt": "1"})
    sample.write({"mine.txt": "2"})
    before = sample.checkout_state()
    sample.treadle("skip", "a")
    assert sample.checkout_state() == before


@pytest.mark.slow
def test_whatever_is_taken_out_of_the_checkout_is_named(sample):
    sample.start_with(["a", "b"])
    sample.treadle("next")
    sample.write({"a.txt": "a", "TODO.md": "- [ ] a\n- [ ] b\n- [ ] mine\n"})
    copy = sample.treadle("ingest").stderr.split("a copy is in ")[1].strip()
    assert "mine" in (sample.root / copy / "TODO.md").read_text()

    sample.treadle("next")
    sample.write({"half.txt": "half"})
    sample.git(*sample.treadle("skip", "b").stderr.split("`")[1].split()[1:])
    assert (sample.root / "half.txt").read_text() == "half"


@pytest.mark.slow
def test_next_needs_the_work_that_its_task_waits_for(sample):
    sample.start_with("- [ ] a\n- [ ] b\n  - after: `a`\n")
    sample.treadle("run", "--once")
    assert "git merge treadle/work" in sample.treadle("next", code=2).stderr
    sample.git("merge", "-q", "--squash", "treadle/work")
    sample.commit()
    assert sample.treadle("next").stdout.startswith("# Task b")


@pytest.mark.slow
def test_undo_reverts_only_its_own_task_after_a_squash(sample):
    sample.start_with(["a", "b"])
    sample.treadle("run")
    squashed = sample.git("commit-tree", "treadle/work^{tree}", "-p", "main", "-m", "Both")
    sample.git("branch", "-f", "treadle/work", squashed)
    sample.treadle("undo", "a")
    assert {"a.txt", "b.txt"} & sample.files() == {"b.txt"}


@pytest.mark.slow
def test_undo_never_reverts_the_commit_that_happened_to_be_the_tip(sample):
    sample.start_with(["a", "b"])
    sample.treadle("run")
    sample.git("checkout", "treadle/work", "--", "b.txt")
    sample.commit()
    sample.commit({"mine.txt": "mine"})
    sample.git("branch", "-D", "treadle/work")
    sample.treadle("run", code=3)
    sample.treadle("undo", "b")
    assert {"b.txt", "mine.txt"} & sample.files() == {"mine.txt"}


@pytest.mark.slow
def test_a_hand_fix_of_a_failed_attempt_stays(sample):
    sample.start_with(["a"], files={"f.txt": "old"})
    sample.treadle("next")
    sample.write({"f.txt": "wrong", "broken": ""})
    sample.treadle("ingest")
    sample.write({"f.txt": "mended", "TODO.md": "- [x] a\n"})
    sample.treadle("next", code=1)
    assert (sample.root / "f.txt").read_text() == "mended"


@pytest.mark.slow
def test_run_finishes_what_next_began_and_leaves_the_checkout_fit_to_merge(sample):
    sample.start_with(["a"], "rm broken")
    sample.treadle("next")
    sample.write({"a.txt": "a", "broken": ""})
    sample.treadle("ingest")
    sample.treadle("run")
    assert sample.git("status", "--porcelain") == "" and "a.txt" in sample.files()


def test_a_reviewer_of_an_answer_may_not_edit_the_checkout(sample):
    sample.start_with(["a"], edit=False, check=None, reviewer="true", files={"f.txt": "old"})
    sample.write({"f.txt": "mine, from before"})
    reasons = []
    for edit in ({}, {"f.txt": "the reviewer's"}, {}):
        sample.treadle("next")
        sample.write(edit)
        reasons.append(sample.json("ingest", "--result", "-", stdin='{"status": "pass"}')["reason"])
    assert (reasons, sample.outcomes()) == ([None, "invalid_result", None], {"a": "done"})
