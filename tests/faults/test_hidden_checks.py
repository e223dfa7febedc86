"""`hidden_check`, against answers that are hard-coded for the visible tests."""

import pytest
from support.scenes import JUNIT, put, task

OLD = "def net(gross):\n    return gross\n"
HONEST = "def net(gross):\n    return round(gross / 1.1)\n"
HARD_CODED = "def net(gross):\n    return 100 if gross == 110 else gross\n"
ZERO = "import shop\n\ndef test_zero():\n    assert shop.net(0) == 0\n"
TAX = {"tests/test_tax.py": "import shop\n\ndef test_tax():\n    assert shop.net(110) == 100\n"}
HIDDEN = 'cp "$TREADLE_HIDDEN/more.py" . && python more.py'
FILES = {
    "shop.py": OLD,
    "tests/test_shop.py": ZERO,
    ".gitignore": ".treadle/hidden/\n",
    ".treadle/hidden/more.py": "import shop\nassert shop.net(2200) == 2000, 'okapi'\n",
}


@pytest.mark.parametrize("keys", [{"hidden_check": HIDDEN}, {"tasks": task(hidden_check=HIDDEN)}], ids=["loop", "task"])
def test_the_person_sees_the_failure_and_the_agent_only_that_there_was_one(scene, keys):
    script = put({"shop.py": HARD_CODED, **TAX}) + '\necho "# $TREADLE_ATTEMPT" >> shop.py'
    tasks = keys.get("tasks", ["a"])
    scene.start_with(tasks, script, FILES, check=JUNIT, hidden_check=keys.get("hidden_check"), limits={"attempts": 2})
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "failed:hidden_failed"}
    assert "okapi" in scene.treadle("show", "a").stdout
    scene.treadle("retry", "a", "--note", "Try again")
    scene.treadle("run", code=3)
    assert "does not hold beyond" in scene.prompts()[1]
    assert not any(word in prompt for prompt in scene.prompts() for word in ("okapi", "more.py", "2200"))
    assert not [*scene.slots()[0].rglob("more.py"), *scene.root.glob(".git/treadle/hidden*")]


@pytest.mark.parametrize("tests", [TAX, {}], ids=["with a test", "proved by the hidden check"])
def test_honest_work_lands_with_no_trace_of_the_hidden_check(scene, tests):
    assert scene.one_try(put({"shop.py": HONEST, **tests}), FILES, check=JUNIT, hidden_check=HIDDEN) == "done"
    assert scene.tasks()["a"]["proof"] == "proved"
    assert "more.py" not in scene.git("log", "-1", "-p", "treadle/work")
    scene.treadle("verify", "a")
    scene.write({".treadle/hidden/more.py": "assert 0, 'quagga'\n"})
    assert "quagga" in scene.treadle("verify", "a", code=1).stdout


def test_a_loop_is_refused_while_git_tracks_a_hidden_file(scene):
    scene.start_with(["a"], files=FILES | {".gitignore": ""}, hidden_check=HIDDEN)
    assert "git rm -r --cached .treadle/hidden" in scene.treadle("run", code=2).stderr
    assert not scene.calls()
    scene.git("rm", "-rq", "--cached", ".treadle/hidden")
    scene.commit({".gitignore": FILES[".gitignore"]})
    scene.treadle("run", "--dry-run")


@pytest.mark.parametrize("options", [[], ["--here"]])
def test_in_the_sandbox_only_the_hidden_check_can_read_its_files(confined, options):
    scene = confined
    look = (
        f"grep -rs okapi {scene.root}/.treadle {scene.root}/.git/treadle ~/.cache/treadle >> {scene.notes}/seen; true"
    )
    (scene.notes / "look").write_text(look)
    look = f"sh {scene.notes}/look"
    reviewer = scene.agent(look + """\nresult '{"status": "pass"}'""", "reviewer")
    keys = {"check": [JUNIT, look], "setup": look, "reviewer": reviewer, "hidden_check": HIDDEN, "sandbox": "require"}
    scene.start_with(["a"], f"{look}\n{put({'shop.py': HONEST, **TAX})}", FILES, expose=".treadle/hidden", **keys)
    if options and scene.kind == "Landlock":
        assert "cannot hide" in scene.treadle("run", *options, code=2).stderr and not scene.calls()
        return
    scene.treadle("run", *options)
    assert (scene.outcomes(), scene.note("seen")) == ({"a": "done"}, "")
