"""Which task is which, as its file changes."""

import pytest
from support.sample import wait_for

from treadle.backlog.typos import is_typo_of

NOTE_TITLE = 'head -1 "$PROMPT" >> done.txt'


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Fix teh recieve queue", "Fix the receive queue", True),
        ("Add the the log in page", "Add the log in page", True),
        ("ログイソ画面を直す", "ログイン画面を直す", True),
        ("検索を追化する", "検索を追加する", True),
        ("Add the cart", "Add the card", False),
        ("Port part 1", "Port part 2", False),
        ("Test the import", "Test the export", False),
        ("入力画面を直す", "出力画面を直す", False),
        ("Support C++", "Support C#", False),
    ],
)
def test_typos(first, second, same):
    assert is_typo_of(first, second) == is_typo_of(second, first) == same


@pytest.mark.slow
def test_a_task_keeps_its_state_and_history_through_a_typo_and_a_move(sample):
    sample.start_with("## A\n- [ ] Wirte docs\n- [ ] Drop tabels\n")
    sample.treadle("skip", "drop-tabels")
    sample.treadle("run")
    sample.commit({"TODO.md": "## A\n- [ ] Write docs\n- [ ] Drop tables\n"})
    assert sample.outcomes() == {"write-docs": "done", "drop-tables": "skipped"}
    sample.git("mv", "TODO.md", "PLAN.md")
    sample.loop(tasks="PLAN.md", agent=sample.agent('touch "$TREADLE_TASK"'), check="true")
    sample.commit({"PLAN.md": "## B\n- [ ] Drop tables\n- [ ] Write docs\n- [ ] new\n"})
    sample.treadle("run")
    assert sample.calls() == ["wirte-docs", "new"] and len(sample.json("show", "write-docs")["history"]) == 1
    assert "[x] Write docs" in sample.show("PLAN.md") and sample.ledger_problems() == []


@pytest.mark.slow
def test_a_typo_fixed_during_the_call_costs_no_second_one(sample):
    sample.start_with(["Wirte docs"], "await go; touch docs")
    run = sample.spawn("run")
    wait_for(sample.calls)
    sample.write({"TODO.md": "- [ ] Write docs\n"})
    assert sample.outcomes() == {"wirte-docs": "running"}
    (sample.notes / "go").touch()
    run.communicate(timeout=120)
    assert (sample.outcomes(), len(sample.calls())) == ({"write-docs": "done"}, 1)


def test_renumbered_tasks_keep_their_own_progress(sample):
    sample.start_with(["1. Model", "2. View"], NOTE_TITLE, tick=False)
    sample.treadle("run", "--once")
    sample.commit({"TODO.md": "- [ ] 1. Schema\n- [ ] 2. Model\n- [ ] 3. View\n"})
    assert sample.outcomes() == {"1": "pending", "2": "done", "3": "pending"} and sample.ledger_problems() == []


@pytest.mark.slow
@pytest.mark.parametrize("old", ["## API\n- [ ] Add tests\n", "- [x] Add tests\n"])
def test_a_namesake_above_is_new_work(sample, old):
    sample.start_with(old.replace("[x]", "[ ]"), NOTE_TITLE)
    sample.treadle("run")
    if "[x]" in old:
        sample.git("merge", "-q", "treadle/work")
    sample.commit({"TODO.md": f"- [ ] Add tests\n{old}"})
    assert sample.outcomes() == {"add-tests": "pending", "add-tests-2": "done"}


@pytest.mark.slow
def test_each_list_has_its_own_tasks_and_keeps_them(sample):
    lists = {f"specs/{name}/tasks.md": "- [ ] T001 Set up\n" for name in "ab"}
    sample.start_with([], NOTE_TITLE, lists)
    for name, calls in (("a", 1), ("b", 2), ("a", 2), ("b", 2)):
        sample.loop(tasks=f"specs/{name}/tasks.md", agent=sample.agent(NOTE_TITLE), check="true")
        sample.commit()
        sample.treadle("run")
        assert (len(sample.calls()), sample.outcomes()) == (calls, {"T001": "done"})
    assert sample.ledger_problems() == []


@pytest.mark.slow
@pytest.mark.parametrize(("tick", "seen"), [(True, False), (True, True), (False, True)])
def test_a_chore_that_is_written_again_is_new_work(sample, tick, seen):
    sample.start_with(["Rotate keys"], NOTE_TITLE, tick=tick)
    sample.treadle("run")
    sample.git("merge", "-q", "treadle/work")
    sample.commit({"TODO.md": "- [x] Something else\n"})
    if seen:
        sample.treadle("tasks")
    sample.write({"TODO.md": "- [ ] Rotate keys\n"})
    sample.treadle("run")
    sample.treadle("run")
    assert sample.calls() == ["rotate-keys"] * 2 and sample.ledger_problems() == []


@pytest.mark.slow
def test_an_open_box_alone_is_no_new_work(sample):
    start = sample.start_with(["one"])
    sample.treadle("run")
    for text in ("- [x] other\n", "- [ ] one\n"):  # cut, and pasted back, before the merge
        sample.write({"TODO.md": text})
        sample.treadle("tasks")
    sample.git("merge", "-q", "treadle/work")
    sample.treadle("tasks")
    for revision in (start, "main"):
        sample.git("checkout", "-q", revision)
        assert sample.outcomes() == {"one": "done"}
    sample.git("revert", "--no-edit", "HEAD")
    assert "treadle retry one" in sample.treadle("tasks").stderr and sample.outcomes() == {"one": "done"}


@pytest.mark.slow
def test_a_renamed_loop_goes_on_where_it_was(sample):
    script = 'echo x >> "$TREADLE_TASK.txt"'
    sample.start_with(["one", "held", "two"], script, {"held.txt": ""}, protect=["held.txt"])
    sample.treadle("run", "--max-calls=2", code=None)
    sample.git("mv", ".treadle/loops/work.md", ".treadle/loops/night.md")
    sample.commit()
    sample.treadle("run", "--dry-run")
    assert sample.landed() == ["one"]
    sample.treadle("run", code=3)
    sample.treadle("approve", "held")
    assert sample.calls() == ["one", "held", "two"] and sample.landed("treadle/night") == ["one", "two", "held"]
    assert sample.ledger_problems() == []


def test_another_job_on_the_same_list_is_another_loop(sample):
    sample.start_with(["one"], tick=False, instructions="Translate it.")
    sample.treadle("run")
    sample.git("rm", "-q", ".treadle/loops/work.md")
    sample.loop("other", "Summarise the file for a manager.", tasks="TODO.md", agent="true", check="true")
    assert sample.outcomes() == {"one": "pending"}


@pytest.mark.slow
@pytest.mark.parametrize(("words", "calls"), [("Translate  it.", ["one"]), ("Translate it well.", ["one", "one"])])
def test_a_renamed_loop_is_known_by_its_instructions_and_in_doubt_its_run_asks_once(sample, words, calls):
    sample.start_with(["one"], instructions="Translate it.")
    sample.treadle("run")
    text = (sample.root / ".treadle/loops/work.md").read_text()
    sample.git("rm", "-q", ".treadle/loops/work.md")
    sample.commit({".treadle/loops/night.md": text.replace("Translate it.", words)})
    if len(calls) > 1:
        assert "has the tasks of `work`" in sample.treadle("run", code=2).stderr
    sample.treadle("run")
    assert sample.calls() == calls


@pytest.mark.slow
def test_steps_that_were_begun_as_tasks_stay_tasks(sample):
    sample.start_with("- [ ] test it\n- [ ] code it\n")
    sample.treadle("run", "--once")
    sample.commit({"TODO.md": "## Task 1: A\n- [ ] test it\n- [ ] code it\n## Task 2: B\n- [ ] plan it\n- [ ] do it\n"})
    sample.treadle("run")
    assert sample.calls() == ["test-it", "code-it", "task-2"] and "[ ]" not in sample.show("TODO.md")


def test_steps_with_one_title_keep_their_states_when_later_sections_become_tasks(sample):
    sample.start_with("- [ ] commit\n" * 3, NOTE_TITLE)
    sample.treadle("run", "--once")
    sample.commit({"TODO.md": "## Task 1: A\n- [ ] commit\n- [ ] commit\n## Task 2: B\n- [ ] commit\n"})
    assert sample.outcomes() == {"commit": "done", "commit-2": "pending", "task-2": "pending"}


@pytest.mark.slow
def test_a_parent_comes_after_its_subtasks_unless_they_were_done_before_it_was_written(sample):
    part = "---\nparent_task_id: {}\n---\n# A part\n".format
    sample.start_with([], files={"backlog/a.md": "# Whole\n", "backlog/a1.md": part("a"), "backlog/b1.md": part("b")})
    sample.loop(tasks="backlog/", agent=sample.agent('touch "$TREADLE_TASK"'), check="true")
    sample.treadle("run")
    sample.write({"backlog/b.md": "# A summary\n"})
    sample.treadle("run")
    assert sample.calls() == ["a1", "a", "b1"] and sample.outcomes()["b"] == "done"
