"""Exit 2 with the file, the line and the fix, before any call and with nothing changed."""

import re

import pytest

LOOP = ".treadle/loops/work.md"


def refused(sample, *args):
    before = sample.checkout_state()
    error = sample.treadle(*args or ["run"], code=2).stderr
    assert "fix: " in error and "Traceback" not in error
    assert not sample.calls() and sample.checkout_state() == before
    assert not (sample.root / ".git/treadle").exists() and sample.git("branch", "--list", "treadle/*") == ""
    return error


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ("chek: make", 4, "did you mean `check`"),
        ("check: make\nlimits:\n  atempts: 2", 6, "did you mean `attempts`"),
        ("check: make\nlimits: {time: soon}", 5, "a duration"),
        ("check: ! grep -q 'x' y", 4, "`check: '! grep -q ''x'' y'`"),
        ("check: make\nschedule: */5 * * * *", 5, "`schedule: '*/5 * * * *'`"),
        ("check: make\ncheck: make all", 5, "given twice"),
        ("check: make\nlevel: 4", 5, "1, 2 or 3"),
        ("check: 'make", 5, "not valid YAML"),
        ("check: " + "[" * 60 + "]" * 60, 4, "50 levels"),
    ],
)
def test_a_broken_loop_file(sample, keys, line, words):
    sample.commit({LOOP: f"---\ntasks: TODO.md\nagent: cat\n{keys}\n---\n", "TODO.md": "- [ ] one\n"})
    error = refused(sample)
    assert f"{LOOP}:{line}: " in error and words in error


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "next", "status"])
@pytest.mark.parametrize(
    ("checklist", "words"),
    [
        ("- [ ] first\n- [ ] b\n  - after: `frist`\n", "TODO.md:2: `b` comes after `frist`"),
        ("- [ ] a\n  - after: `b`\n- [ ] b\n  - after: `a`\n", "a → b → a"),
        ("Only prose.\n", "TODO.md:1: there is no checklist"),
    ],
)
def test_a_broken_task_file(sample, command, checklist, words):
    sample.start_with(checklist)
    assert words in refused(sample, command)


def test_a_missing_task_file(sample):
    sample.start_with(["one"])
    sample.git("rm", "-q", "TODO.md")
    assert "TODO.md: cannot be read" in refused(sample)


def test_a_task_file_past_the_limit(sample):
    sample.start_with(["one"])
    with (sample.root / "TODO.md").open("wb") as file:
        file.truncate(65 * 2**20)
    assert "64 MB" in sample.treadle("run", code=2).stderr


def test_a_task_that_nothing_would_verify(sample):
    sample.start_with("- [ ] a\n  - check: `test -e a`\n- [ ] b\n", check=None)
    assert "TODO.md:3: nothing would verify `b`" in refused(sample)
    assert list(sample.tasks()) == ["a", "b"]
    sample.treadle("run", code=2)


def test_a_template_that_names_an_unknown_field(sample):
    sample.start_with(["one"], instructions="Fine.\n{{ task.titel }}")
    assert f"{LOOP}:7: " in refused(sample)


@pytest.mark.parametrize(("agent", "words"), [("claude", "npm install"), ("cluade", "did you mean `claude`")])
def test_a_missing_agent(sample, agent, words):
    sample.start_with(["one"], agent=agent)
    error = refused(sample)
    assert f"{LOOP}:2: " in error and words in error


def test_no_commit_yet(sample):
    sample.loop(tasks="TODO.md", agent="cat", check="true")
    for command in ("run", "next", "init"):
        assert "no commit yet" in sample.treadle(command, code=2).stderr


def test_no_repository(sample):
    assert "git init" in sample.treadle("run", cwd=sample.notes, code=2).stderr


def test_no_loop_and_no_such_task(sample):
    sample.commit()
    assert "treadle init" in refused(sample)
    sample.start_with(["first"])
    assert "did you mean `first`" in sample.treadle("show", "frist", code=2).stderr
    assert "did you mean `run`" in sample.treadle("rnu", code=2).stderr


def test_a_red_base_is_an_error_before_any_call(sample):
    sample.start_with(["one"], files={"broken": ""})
    for command in ("run", "next"):
        assert "allow_red" in sample.treadle(command, code=2).stderr
    assert not sample.calls() and not sample.landed()


def test_a_loop_file_as_windows_saves_it(sample):
    text = f"---\ntasks: TODO.md\nagent: {sample.agent('touch x')}\ncheck: 'true'\nlimits: {{time: 1h30m}}\n---\n"
    sample.commit({LOOP: text.replace("\n", "\r\n").encode("utf-8-sig"), "TODO.md": b"\xef\xbb\xbf- [ ] one\r\n"})
    sample.treadle("run")
    assert sample.git("cat-file", "-s", "treadle/work:TODO.md") == "14"
    assert sample.show("TODO.md") == "\ufeff- [x] one"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "commands"),
    [
        (["run"], ["approve", "reject", "skip"]),
        (["skip", "a"], ["approve", "reject", "skip", "undo", "verify"]),
        (["tasks"], ["approve", "reject", "undo", "verify"]),
    ],
    ids=["done", "skipped", "pending"],
)
def test_a_command_that_does_not_fit_a_task_names_ones_that_do(sample, before, commands):
    sample.start_with(["a"])
    sample.treadle(*before)
    (fix,) = {sample.treadle(command, "a", code=2).stderr.partition("fix: ")[2] for command in commands}
    sample.treadle(*re.findall(r"`treadle (.+?)`", fix)[0].split())
