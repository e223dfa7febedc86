"""Whatever `init` has left open can be filled in later, and nothing that the person chose is lost."""

import pytest
from support.roles import says

from treadle.config import load_loop
from treadle.config.editing import with_keys

MAKE = {"Makefile": b"test:\n\ttest -d .\n"}
TODO = {"TODO.md": "- [ ] one\n"}
FILE = ".treadle/loops/backlog.md"


def edit(sample, old, new):
    text = (sample.root / FILE).read_text()
    assert old in text
    (sample.root / FILE).write_text(text.replace(old, new))


@pytest.mark.slow
def test_a_plan_makes_the_list_and_the_loop_works_it(sample):
    plan = says(data={"tasks": [{"title": "Write a", "scope": ["a"], "check": "test -e a"}]})
    sample.commit(MAKE)
    sample.treadle("init", "--agent", sample.agent(f"if [ $TREADLE_ROLE = worker ]; then touch a; else {plan}; fi"))
    sample.treadle("plan", "A file")
    assert not (sample.root / "TODO.md").exists() and not load_loop(sample.root, "backlog").tasks
    sample.treadle("plan", "--write")
    sample.commit()
    sample.treadle("run")
    assert "[x] Write a" in sample.show("TODO.md", "treadle/backlog")


def test_a_list_that_appears_later_is_named_and_force_takes_it_and_keeps_the_rest(sample):
    sample.commit(MAKE)
    agent = sample.agent("")
    sample.treadle("init", "--no-trial", "--agent", agent, "--check", "make test # mine")
    edit(sample, "# Stops", "# Two at night.\nparallel: 2\n# Stops")
    sample.commit({**TODO, FILE: (sample.root / FILE).read_text() + "Use tabs.\n"})
    assert "TODO.md has open tasks" in sample.treadle("lint", code=None).stdout
    sample.treadle("init", "--force", "--no-trial")
    loop = load_loop(sample.root, "backlog")
    assert (loop.tasks, loop.agent.use, loop.check, loop.parallel) == ("TODO.md", agent, ("make test # mine",), 2)
    text = (sample.root / FILE).read_text()
    assert "# Two at night.\n" in text and text.endswith("---\nUse tabs.\n")


def test_force_finds_anew_what_was_found_and_not_what_was_edited(sample):
    sample.commit({**TODO, **MAKE})
    sample.treadle("init", "--no-trial", "--agent", "cat")
    sample.commit({"go.mod": ""})
    sample.treadle("init", "--no-trial", "--force")
    assert "GOFLAGS" in load_loop(sample.root, "backlog").check[0]
    edit(sample, "check: ", "check:\n- make lint\n- ")
    sample.treadle("init", "--no-trial", "--force", "--agent", "tee")
    loop = load_loop(sample.root, "backlog")
    assert (loop.agent.use, loop.check[0], len(loop.check)) == ("tee", "make lint", 2)


def test_another_recipe_keeps_only_the_agent_and_a_broken_loop_is_replaced(sample):
    sample.commit({**TODO, **MAKE})
    sample.treadle("init", "--no-trial", "--agent", "cat", "--check", "make mine")
    sample.treadle("init", "brief", "--name", "backlog", "--no-trial", "--force")
    loop = load_loop(sample.root, "backlog")
    assert loop.agent.use == "cat" and "make mine" not in loop.check
    sample.write({FILE: "---\ncheck: [\n---\n"})
    sample.treadle("init", "--no-trial", "--force", "--agent", "cat")
    assert load_loop(sample.root, "backlog").check == ("make test",)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\n# tasks: TODO.md\nagent: a\n---\nText\n", "---\ntasks: L.md\nagent: a\n---\nText\n"),
        ("---\r\nagent: a\r\n---\r\n", "---\r\nagent: a\r\ntasks: L.md\r\n---\r\n"),
        ("---\ntasks:\n  command: x\n# Why.\nagent: a\n---\n", "---\ntasks: L.md\n# Why.\nagent: a\n---\n"),
        ("---\n{agent: a, tasks: b}\n---\n", "---\nagent: a\ntasks: L.md\n---\n"),
    ],
)
def test_setting_a_key_leaves_the_rest_as_typed(before, after):
    assert with_keys(before, FILE, {"tasks": "L.md"}) == after
