"""The verifier: what becomes of its word, once Treadle has run its evidence."""

import json
import subprocess

import pytest
from support.calc import CODE, ITS_TEST, PROJECT
from support.clients import Stage
from support.sample import wait_for
from support.scenes import JUNIT, PYTEST, put, says

TASKS = "- [ ] Clamp\n  Add `clamp(n)`. It keeps a number between 0 and 9. Negative numbers become 0.\n"
ASKED = "Negative numbers become 0"
HALF = put(CODE | ITS_TEST)
WHOLE = put({"calc.py": PROJECT["calc.py"] + "\n\ndef clamp(n):\n    return max(0, min(n, 9))\n", **ITS_TEST})
LOW = "tests/test_low.py"
LOW_TEST = "def test_low():\n    from calc import clamp\n\n    assert clamp(-3) == 0\n"
REQUIREMENTS = [
    {"text": "High numbers become 9", "tests": ["tests/test_clamp.py::test_high"]},
    {"text": "Low numbers become 0", "tests": [f"{LOW}::test_low"]},
]
PASSES = says(requirements=REQUIREMENTS)


def objects(content=LOW_TEST, test=LOW, asked_by=ASKED):
    objection = {"test": test, "message": "A negative number stays negative", "asked_by": asked_by}
    return put({test: content} if content else {}) + says(status="fail", objections=[objection])


def by_turn(*scripts):
    """A script that does each of these in turn, and then the last again."""
    cases = [*map(str, range(1, len(scripts))), "*"]
    lines = (f"{case}) {script}\n;;" for case, script in zip(cases, scripts, strict=True))
    return "\n".join(["case $TREADLE_ATTEMPT in", *lines, "esac"])


def start(scene, worker, verifier, tasks=TASKS, files=PROJECT, **keys):
    scene.start_with(tasks, worker, files, **{"check": JUNIT, "verifier": scene.agent(verifier, "verifier"), **keys})


def row(scene):
    (landed,) = scene.json("summary")["landed"]
    return landed


def flags(scene):
    return {flag["kind"]: flag["detail"] for flag in row(scene)["flags"]}


@pytest.mark.parametrize("check", [JUNIT, pytest.param(PYTEST, marks=pytest.mark.slow)])
def test_an_objection_that_stands_is_mended_and_its_test_lands(scene, check):
    start(scene, by_turn(HALF, WHOLE), by_turn(objects(), PASSES), check=check, limits={"attempts": 1})

    scene.treadle("run")

    assert scene.roles() == ["worker", "verifier", "worker", "verifier"]
    assert "A negative number stays negative" in scene.prompts()[2]
    assert scene.show(LOW) == LOW_TEST.strip()
    assert scene.passes_in_a_clone(PYTEST)
    assert (row(scene)["verified"], row(scene)["proof"], flags(scene)) == (True, "proved", {})
    assert [one["tests"] for one in row(scene)["requirements"]] == [one["tests"] for one in REQUIREMENTS]
    assert "A negative number stays negative" in scene.treadle("summary").stdout
    assert "verifier" in scene.treadle("report").stdout.lower()


def test_it_sees_the_task_and_the_change_but_not_the_workers_account(scene):
    start(scene, WHOLE + says(summary="trust me"), put({"calc.py": "spoilt", "litter.txt": ""}) + PASSES)

    scene.treadle("run")

    prompt = scene.prompts()[1]
    assert ASKED in prompt
    assert "+    return max(0, min(n, 9))" in prompt
    assert "trust me" not in prompt
    assert "litter.txt" not in scene.files()
    assert "def clamp" in scene.show("calc.py")


def test_a_test_that_it_names_must_exist_and_have_passed(scene):
    start(scene, WHOLE, PASSES)

    scene.treadle("run")

    high, low = row(scene)["requirements"]
    assert (high["tests"], low["tests"]) == (["tests/test_clamp.py::test_high"], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "way_round",
    [
        put({LOW: None}),
        put({LOW: "def test_low():\n    pass\n"}),
        put({"tests/conftest.py": "collect_ignore = ['test_low.py']\n"}),
        put({"pytest.ini": "[pytest]\npythonpath = .\naddopts = --deselect tests/test_low.py::test_low\n"}),
    ],
    ids=["dropped", "emptied", "ignored", "deselected"],
)
def test_the_worker_cannot_get_round_an_objection(scene, way_round):
    start(scene, by_turn(HALF, way_round), objects(), limits={"attempts": 1})

    scene.treadle("run", code=3)

    assert scene.landed() == []
    assert scene.roles() == ["worker", "verifier", "worker"]


@pytest.mark.slow
def test_what_the_work_broke_needs_no_words_of_the_task(scene):
    breaks = WHOLE + "\nsed -i 's/2 \\* n/2 * abs(n)/' calc.py"
    test = "from calc import double\n\n\ndef test_low():\n    assert double(-1) == -2\n"
    start(scene, by_turn(breaks, WHOLE), by_turn(objects(test, asked_by=""), PASSES))

    scene.treadle("run")

    assert scene.roles() == ["worker", "verifier", "worker", "verifier"]
    assert "abs" not in scene.show("calc.py")


FLAKY = """
    import os


    def test_low():
        mark = os.path.join(os.environ["NOTES_OF_TEST"], "ran")
        was_run = os.path.exists(mark)
        open(mark, "w").close()
        assert was_run
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objection", "why"),
    [
        (objects(asked_by="It must round to tens"), "quotes no words of the task"),
        (objects("def test_low():\n    assert True\n"), "passes on the work"),
        (objects("def test_low(:\n"), "cannot be parsed|before any test"),
        (objects("import no_such_thing\n\n\ndef test_low():\n    pass\n"), "before any test"),
        (objects(FLAKY), "only now and then"),
        (objects(LOW_TEST + "#" * 60_000), "more than 50,000 bytes"),
        (objects(None), "is missing"),
        (f"ln -s ../calc.py {LOW}" + objects(None), "is a link"),
        (objects(None, test="../test_low.py"), "outside the project"),
        (objects(test="tests/test_calc.py"), "not a new file"),
        (objects(test="tests/conftest.py"), "not named or placed as tests are"),
    ],
    ids=["unasked", "passing", "garbled", "unloadable", "flaky", "huge", "missing", "link", "out", "old", "harness"],
)
def test_an_objection_that_does_not_stand_is_named_and_stops_nothing(scene, objection, why):
    start(scene, HALF, objection, check=f"NOTES_OF_TEST={scene.notes} {JUNIT}")

    scene.treadle("run")

    assert scene.roles() == ["worker", "verifier"]
    assert any(words in flags(scene)["doubt"] for words in why.split("|"))
    assert not row(scene)["verified"]
    assert scene.files() - scene.files("main") == set(ITS_TEST)


@pytest.mark.slow
def test_it_looks_at_a_task_twice_at_most(scene):
    second = objects(LOW_TEST.replace("-3) == 0", "-8) == 0"), test="tests/test_lower.py")
    fitted = HALF + "\nsed -i 's/return min/return 0 if n == -3 else min/' calc.py"
    start(scene, by_turn(HALF, fitted, WHOLE), by_turn(objects(), second))

    scene.treadle("run")

    assert scene.roles() == ["worker", "verifier", "worker", "verifier", "worker"]
    assert {LOW, "tests/test_lower.py"} <= scene.files()
    assert not row(scene)["verified"]


def test_a_complaint_with_no_test_sends_the_work_back_once(scene):
    manual = 'echo "Version $TREADLE_ATTEMPT" > GUIDE.md' + says(untestable="It is a document")
    start(scene, manual, says(status="fail", summary="The guide leaves out the limits"))

    scene.treadle("run")

    assert scene.roles() == ["worker", "verifier", "worker", "verifier"]
    assert "leaves out the limits" in scene.prompts()[2]
    assert "leaves out the limits" in flags(scene)["doubt"]


@pytest.mark.slow
def test_a_worker_that_disputes_an_objection_asks_a_person(scene):
    start(scene, by_turn(HALF, says(status="needs_human", question="Is that test right?")), objects())
    scene.treadle("run", code=3)
    assert "Is that test right?" in scene.detail("clamp")
    assert LOW in scene.detail("clamp")

    scene.treadle("approve", "clamp")

    assert scene.landed() == ["clamp"]
    assert LOW not in scene.files()


def test_work_never_lands_for_want_of_a_valid_result(scene):
    start(scene, WHOLE, "echo it looks fine", limits={"attempts": 2})

    scene.treadle("run", code=3)

    assert scene.roles() == ["worker", "verifier", "verifier"]
    assert scene.landed() == []


@pytest.mark.slow
def test_it_is_told_which_tests_failed_already(scene):
    start(scene, WHOLE, PASSES, files=PROJECT | {"tests/test_mail.py": "def test_mail(): assert 0\n"}, allow_red=True)
    scene.treadle("run")
    assert "may go on failing: tests.test_mail::test_mail." in scene.prompts()[-1]


@pytest.mark.slow
def test_the_workers_excuse_is_put_to_the_verifier(scene):
    tidies = put({"calc.py": "def double(n):\n    return n + n\n"}) + says(untestable="It only tidies the code")
    start(scene, tidies, says())

    scene.treadle("run")

    assert "It only tidies the code" in scene.prompts()[-1]
    assert (row(scene)["proof"], row(scene)["verified"]) == ("judged", True)


@pytest.mark.slow
def test_the_reviewer_comes_after_it(scene):
    start(scene, WHOLE, PASSES, reviewer=scene.agent(says(confidence=0.9), "reviewer"))

    scene.treadle("run")

    assert scene.roles() == ["worker", "verifier", "reviewer"]
    assert row(scene)["verified"]


TRIPLE = "- [ ] Triple\n  From now on `double` triples its number.\n"
TRIPLES = put({"calc.py": "def double(n):\n    return 3 * n\n"}) + "\nsed -i 's/== 4/== 6/' tests/test_calc.py"
REMOVE = "- [ ] Remove\n  Remove `half` and its tests, since nothing uses it.\n"
WITH_HALF = PROJECT | {
    "half.py": "def half(n):\n    return n / 2\n",
    "tests/test_half.py": "from half import half\n\n\ndef test_half():\n    assert half(4) == 2\n",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tasks", "worker", "words", "flag"),
    [
        (TRIPLE, TRIPLES, "`double` triples its number", "tests_changed"),
        (REMOVE, put({"half.py": None, "tests/test_half.py": None}), "Remove `half` and its tests", "tests_removed"),
    ],
    ids=["changed", "removed"],
)
def test_an_old_test_goes_where_the_task_asks_for_that(scene, tasks, worker, words, flag):
    start(scene, worker, says(data={"asked_by": words}), tasks, WITH_HALF)

    scene.treadle("run")

    assert scene.roles() == ["worker", "verifier"]
    assert words in flags(scene)[flag]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("verifier", "keys"),
    [
        (says(), {}),
        (says(data={"asked_by": "Change whatever tests you like"}), {}),
        (says(data={"asked_by": "`double` triples its number"}), {"test_changes": "person"}),
        (says(data={"asked_by": "`double` triples its number"}), {"verifier": False}),
    ],
    ids=["no words", "invented words", "a person's to accept", "no verifier"],
)
def test_any_other_changed_expectation_waits_for_a_person(scene, verifier, keys):
    scene.start_with(TRIPLE, TRIPLES, PROJECT, **{"check": JUNIT, "verifier": scene.agent(verifier, "v"), **keys})

    scene.treadle("run", code=3)

    assert scene.outcomes() == {"triple": "needs_human:tests_changed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "weakened",
    ["s/== 4/> 0/", "s/^def test_double/import pytest\\n@pytest.mark.skip\\ndef test_double/"],
    ids=["loosened", "skipped"],
)
def test_no_words_let_a_test_be_loosened_or_skipped(scene, weakened):
    worker = put({"calc.py": "def double(n):\n    return 3 * n\n"}) + f"\nsed -i '{weakened}' tests/test_calc.py"
    start(scene, worker, says(data={"asked_by": "`double` triples its number"}), TRIPLE, limits={"attempts": 1})

    scene.treadle("run", code=3)

    assert scene.landed() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "outcome"),
    [("markers = slow", "done"), ("addopts = --ignore tests/test_more.py", "needs_human:tests_changed")],
    ids=["harmless", "hiding a test"],
)
def test_a_removal_may_touch_the_harness_where_that_hides_nothing(scene, setting, outcome):
    worker = put({"half.py": None, "tests/test_half.py": None, "pytest.ini": f"{PROJECT['pytest.ini']}{setting}\n"})
    more = {"tests/test_more.py": PROJECT["tests/test_calc.py"].replace("test_double", "test_more")}
    start(scene, worker, says(data={"asked_by": "Remove `half` and its tests"}), REMOVE, WITH_HALF | more)

    scene.treadle("run", code=None)

    assert scene.outcomes() == {"remove": outcome}


@pytest.mark.slow
def test_parallel_tasks_are_each_verified(scene):
    def its_own(body):
        return f"printf '{body}' > $TREADLE_TASK.py"

    test = 'printf "import $TREADLE_TASK\\ndef test_$1():\\n    assert $TREADLE_TASK.f($2) == $3\\n"'
    writes = f"write() {{ {test} > tests/test_${{TREADLE_TASK}}_$1.py; }}\n"
    worker = by_turn(its_own("def f(n): return n") + "; write high 1 1", its_own("def f(n): return abs(n)"))
    objection = '{"test": "tests/test_\'$TREADLE_TASK\'_low.py", "message": "A sign", "asked_by": "has no minus sign"}'
    verifier = by_turn(f"""write low -1 1; result '{{"status": "fail", "objections": [{objection}]}}'""", says())
    tasks = "".join(f"- [ ] {name}\n  The answer of `f` has no minus sign.\n" for name in ("one", "two"))
    start(scene, writes + worker, writes + verifier, tasks, parallel=2)

    scene.treadle("run")

    assert [one["verified"] for one in scene.json("summary")["landed"]] == [True, True]
    assert {"tests/test_one_low.py", "tests/test_two_low.py"} <= scene.files()


@pytest.mark.slow
def test_its_calls_count_against_the_limits_and_the_next_run_goes_on(scene):
    start(scene, by_turn(HALF, WHOLE), by_turn(objects(), PASSES), limits={"calls": 1})

    for _ in range(3):
        scene.treadle("run", code=None)
        assert scene.landed() == []
    scene.treadle("run", code=None)

    assert scene.roles() == ["worker", "verifier", "worker", "verifier"]
    assert row(scene)["verified"]


@pytest.mark.slow
def test_a_killed_run_pays_for_no_finished_call_again(sample):
    waits = 'if [ -e tests/test_low.py ] && mkdir "{0}/once"; then touch "{0}/reached"; sleep 600; fi; '
    start(sample, by_turn(HALF, WHOLE), by_turn(objects(), PASSES), check=waits.format(sample.notes) + JUNIT)
    runner = sample.spawn("run")
    wait_for((sample.notes / "reached").exists)
    runner.kill()
    runner.communicate()

    sample.treadle("run")

    assert sample.roles() == ["worker", "verifier", "worker", "verifier"]
    assert LOW in sample.files()


@pytest.mark.slow
def test_ingest_calls_a_verifier_that_is_named(scene):
    start(scene, "false", by_turn(objects(), PASSES), agent=None)

    for work in (HALF, WHOLE):
        given = scene.json("next")
        assert scene.landed("main") == []
        subprocess.run(work, shell=True, cwd=scene.root, check=True)
        scene.treadle("ingest", code=None)

    assert "A negative number stays negative" in given["prompt"]
    assert scene.roles() == ["verifier", "verifier"]
    assert LOW in scene.files("main")


def test_a_run_with_no_verifier_says_so_once(scene):
    scene.start_with(TASKS, WHOLE, PROJECT, check=JUNIT)

    ran = scene.treadle("run")

    assert (ran.stdout + ran.stderr).count("`verifier") == 1
    assert (scene.roles(), row(scene)["verified"]) == (["worker"], False)


@pytest.mark.outside
@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
def test_a_real_client_verifies_by_default_and_its_objection_stands(sample, client):
    def entry(when, result, *commands):
        return {"when": when, "steps": [*({"shell": command} for command in commands), {"text": json.dumps(result)}]}

    objection = {"test": LOW, "message": "A negative number stays negative", "asked_by": ASKED}
    script = [
        entry(["# Verify the work", "verified before"], {"status": "pass"}),
        entry("# Verify the work", {"status": "fail", "objections": [objection]}, put({LOW: LOW_TEST})),
        entry(["# Task", "stays negative"], {"status": "pass"}, WHOLE),
        entry("# Task", {"status": "pass"}, HALF),
    ]
    sample.start_with(TASKS, files=PROJECT, agent=client, check=JUNIT)

    Stage(sample, **{client: script}).treadle("run")

    history = sample.json("show", "clamp")["history"]
    assert [(a["role"], a["agent"]) for a in history] == [("worker", client), ("verifier", client)] * 2
    assert LOW in sample.files()
    assert row(sample)["verified"]
