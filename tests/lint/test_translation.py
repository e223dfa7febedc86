"""An agent says what an unclear condition means, and the program builds, tries and keeps the check."""

import json

import pytest

from treadle.sources.conditions.answers import Answer, checks_from
from treadle.sources.conditions.checks import is_built_on
from treadle.sources.contract import contract_in

TODO = "- [ ] fix\n  - Acceptance criteria:\n    - `sh login.sh` fails, then passes\n"
FILES = {"login.sh": "grep -q fixed login.txt\n", "login.txt": "broken\n"}
PASSES = {"condition": 1, "command": "sh login.sh", "result": "passes"}
SEARCH = "grep -r old lib"


def checks(line, *answers):
    (condition,) = contract_in(f"## Acceptance criteria\n- {line}", "task.md").conditions
    return list(checks_from(condition, [Answer(*answer) for answer in answers]))


def start(sample, *answers, work="echo fixed > login.txt", todo=TODO, usage=None, **keys):
    said = {"status": "pass", "data": {"conditions": answers}, "usage": usage}
    (sample.notes / "answer.json").write_text(json.dumps(said))
    script = f'if [ "$TREADLE_ROLE" = worker ]; then {work}; else cp "$NOTES/answer.json" "$TREADLE_RESULT"; fi'
    sample.start_with(todo, script, FILES, **keys)


@pytest.mark.parametrize(
    ("line", "answer", "check"),
    [
        ("`make test` läuft durch", ("passes", "make test"), "make test"),
        ("`make test` läuft durch", ("exits", "make test", 0), "make test"),
        ("`sh bad.sh` doit échouer", ("fails", "sh bad.sh"), "! sh bad.sh"),
        ("`sh bad.sh` sale con 2", ("exits", "sh bad.sh", "2"), "{ sh bad.sh; test $? -eq 2; }"),
        (f"`{SEARCH}` 没有结果", ("nothing", SEARCH), f"! {SEARCH}"),
        (f"`{SEARCH}` twice or more", ("count", SEARCH, "at least 2"), f"test $({SEARCH} | wc -l) -ge 2"),
        ("`sh a.sh` says $(id) aloud", ("prints", "sh a.sh", "$(id)"), "sh a.sh | grep -qwF -e '$(id)'"),
        ("pytest -k tax is green again", ("passes", "pytest -k tax"), "pytest -k tax"),
        ("`npm run dev` で起動確認", ("prose", "npm run dev"), None),
    ],
)
def test_the_program_builds_the_check(line, answer, check):
    assert checks(line, answer) == ([check] if check else [])
    assert not check or is_built_on(check, answer[1])


@pytest.mark.parametrize(
    ("line", "answers", "fault"),
    [
        ("`make test` is fine", [], "did not say"),
        ("`make a` is fine, as is `make b`", [("passes", "make a")], "what `make b` must"),
        ("`make test` is fine", [("prose", "make test"), ("passes", "make")], "not a command of that line"),
        ("`make test` is fine", [("prose", "make test"), ("passes", "make test || true")], "not a command"),
        ("npm test is fine", [("passes", "npm test; id")], "not a command"),
        ("`make test` is fine", [("exits", "make test", "0; id")], "cannot be the value"),
        ("`make test` is fine", [("prints", "make test", "all good")], "cannot be the value"),
        ("`make test` is fine", [("count", "make test", "3")], "no check can be built"),
        ("`make test` fails, then passes", [("fails", "make test"), ("passes", "make test")], "both"),
        ("`npm run dev` shows it", [("passes", "npm run dev")], "no check can be built"),
    ],
)
def test_an_answer_that_is_not_the_lines_own_is_refused(line, answers, fault):
    with pytest.raises(ValueError, match=fault):
        checks(line, *answers)


def test_the_check_stops_junk_lets_the_fix_land_and_is_asked_for_once(sample):
    start(sample, PASSES, work='[ "$TREADLE_ATTEMPT" = 1 ] && echo junk > login.txt || echo fixed > login.txt')
    assert [(one["rule"], one["level"]) for one in sample.json("lint")] == [("condition-unclear", "warning")]
    assert "fix" in sample.json("run", "--dry-run")["prompt"] and not sample.calls()
    assert "This run: 2 calls" in sample.treadle("run", "--max-calls=2", code=4).stdout
    sample.commit({"TODO.md": f"# Shop\n\n{TODO}"})
    sample.treadle("run")
    assert sample.roles() == ["planner", "worker", "worker"] and sample.show("login.txt") == "fixed"
    assert "→ check: sh login.sh (as the agent read it)" in sample.treadle("show", "fix").stdout
    assert sample.tasks()["fix"]["proof"] == "held" and not sample.ledger_problems()


@pytest.mark.slow
def test_a_reading_that_would_keep_the_fault_waits_and_is_not_paid_for_twice(sample):
    start(sample, {**PASSES, "result": "fails"})
    sample.treadle("run", code=3)
    sample.treadle("run", code=3)
    assert sample.roles() == ["planner"] and "fails like that already" in sample.treadle("show", "fix").stdout
    sample.treadle("lint", code=1)
    start(sample, PASSES)
    sample.treadle("retry", "fix")
    sample.treadle("run")
    assert sample.landed() == ["fix"]


def test_tasks_that_share_a_line_share_the_call_and_the_run_pays_for_it(sample):
    work = 'echo fixed "$TREADLE_TASK" > login.txt'
    start(sample, PASSES, work=work, todo=TODO + TODO.replace("fix", "again"), usage={"cost_usd": 2})
    assert sample.json("run", "--max-cost=1", code=4)["stopped"] == "cost"
    sample.treadle("run")
    assert sample.roles() == ["planner", "worker", "worker"]


@pytest.mark.slow
def test_next_asks_nobody_and_draft_writes_the_check_into_the_file(sample):
    start(sample, PASSES)
    sample.treadle("next", code=3)
    assert "+  - check: `sh login.sh`" in sample.treadle("draft", "fix").stdout
    sample.treadle("draft", "fix", "--write")
    assert "sh login.sh" in sample.treadle("next").stdout and sample.roles() == ["planner"]
    assert "as the agent read it" not in sample.treadle("show", "fix").stdout


@pytest.mark.slow
def test_a_task_whose_only_condition_is_read_as_prose_waits(sample):
    start(sample, {**PASSES, "result": "prose"}, check=None)
    sample.treadle("run", code=3)
    assert sample.roles() == ["planner"] and "no-check" in sample.treadle("show", "fix").stdout


@pytest.mark.slow
def test_at_level_3_a_person_accepts_the_only_check_first(sample):
    start(sample, PASSES, check=None, level=3)
    sample.treadle("draft", "fix")
    assert [problem["rule"] for problem in sample.json("lint", code=1)] == ["no-check"]
    sample.treadle("draft", "fix", "--write")
    assert sample.json("lint") == []


@pytest.mark.slow
def test_an_agent_that_cannot_be_reached_is_asked_again_by_the_next_run(sample):
    start(sample, PASSES)
    script = (sample.folder / "agent.sh").read_text()
    sample.agent("echo 'sh: claude: command not found' >&2; exit 127")
    sample.treadle("run", code=3)
    (sample.folder / "agent.sh").write_text(script)
    sample.treadle("run")
    assert sample.landed() == ["fix"]
