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


@pytest.mark.slow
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
    assert not [*scene.slots()[0].rglob("more.py"), *scene.slots()[0].glob("hidden")]


@pytest.mark.slow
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
    look = f"grep -rs okapi {scene.root}/.treadle {scene.root}/.git/treadle ~/cache/treadle >> {scene.notes}/seen; true"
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


IN_PLACE = {
    "python": ('pytest -q -p no:cacheprovider "$TREADLE_HIDDEN"', {"conftest.py": ""}),
    "javascript": ('node --test "$TREADLE_HIDDEN"/*.js', {}),
    "ruby": ('rspec "$TREADLE_HIDDEN"', {}),
    "go": ('cd "$TREADLE_HIDDEN" && go test .', {}),
}


@pytest.mark.slow
@pytest.mark.parametrize(("body", "outcome"), [("return n / 2", "done"), ("return 2", "failed:hidden_failed")])
def test_hidden_tests_that_run_in_place_test_the_work(scene, language, body, outcome):
    """The checkout has no `half`, and the tests reach it as they would from where they lie."""
    check, files = IN_PLACE[language.name]
    name = "Half" if language.name == "go" else "half"
    ((path, text),) = language.test_of(name, 5).items()
    text = text.replace("(4)", "(10)").replace("../", "../../")
    text = text.replace('package shop\n\nimport "testing"', 'package hidden\n\nimport (\n\t. "shop"\n\t"testing"\n)')
    files = files | language.files | {".gitignore": FILES[".gitignore"], f".treadle/hidden/{path.split('/')[-1]}": text}
    work = put(language.function(name, body) | language.test_of(name, 2))
    assert scene.one_try(work, files, check=language.check, hidden_check=check) == outcome


@pytest.mark.slow
def test_a_link_among_the_hidden_files_leads_to_the_work(scene):
    scene.write(FILES)
    (scene.root / ".treadle/hidden/shop.py").symlink_to("../../shop.py")
    check = 'python "$TREADLE_HIDDEN/more.py"'
    assert scene.one_try(put({"shop.py": HONEST}), check=JUNIT, hidden_check=check) == "done"


@pytest.mark.parametrize(
    ("check", "words"),
    [(HIDDEN, "missing or empty"), ('pytest "$TREADLE_CHECKOUT/.treadle/hidden"', "would test your checkout")],
)
def test_a_hidden_check_that_would_not_test_the_work_stops_the_run(scene, check, words):
    scene.start_with(["a"], hidden_check=check)
    assert words in scene.treadle("run", code=2).stderr and not scene.calls()


@pytest.mark.slow
def test_a_linked_worktree_has_the_hidden_files_of_the_main_one(scene):
    keys = {"check": JUNIT, "hidden_check": HIDDEN, "limits": {"attempts": 1}}
    scene.start_with(["a"], put({"shop.py": HARD_CODED, **TAX}), FILES, **keys)
    scene.git("worktree", "add", "-q", "../side", "-b", "side")
    scene.treadle("run", cwd=scene.folder / "side", code=3)
    assert scene.outcomes() == {"a": "failed:hidden_failed"}
