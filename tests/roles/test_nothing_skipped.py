"""No step is skipped in silence, and what one role or task found reaches the next."""

import pytest
from support.scenes import says

HIGH = {"severity": "high", "message": "The token is logged"}


@pytest.mark.slow
@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("review", ["pass", "fail"])
def test_approved_work_still_meets_the_reviewer(sample, level, review):
    reviewer = sample.agent(says(status=review, findings=[HIGH] * (review == "fail")), "reviewer")
    sample.start_with(["a"], "touch CODEOWNERS", reviewer=reviewer, level=level)
    sample.treadle("run", code=3)
    assert "reviewer" in sample.treadle("approve", "a").stdout and not sample.landed()
    sample.treadle("run", code=0 if review == "pass" else 3)
    assert sample.roles()[:2] == ["worker", "reviewer"] and sample.landed() == ["a"] * (review == "pass")
    assert not sample.ledger_problems()


@pytest.mark.slow
@pytest.mark.parametrize(("severity", "outcome"), [("high", "needs_human:review"), ("low", "done")])
def test_a_high_finding_of_a_passing_review_is_heard(sample, severity, outcome):
    sample.start_with(["a"], reviewer=sample.agent(says(findings=[HIGH | {"severity": severity}]), "reviewer"))
    said = sample.treadle("run", code=None).stdout + sample.treadle("inbox").stdout
    assert sample.outcomes() == {"a": outcome} and (severity == "low" or "The token is logged" in said)


@pytest.mark.slow
def test_the_reviewer_holds_the_work_to_a_persons_answer(sample):
    script = f'grep -q okapi "$PROMPT" && touch x && exit{says(status="needs_human", question="Which name?")}'
    sample.start_with(["a"], script, reviewer=sample.agent(says(), "reviewer"))
    sample.treadle("run", code=3)
    sample.treadle("answer", "a", "Name it okapi")
    sample.treadle("run")
    assert "okapi" in sample.prompts()[-1].partition("Hold the work to these")[2].partition("\n## ")[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "is_covered"),
    [
        ({"confidence": 0.1}, False),
        ({"summary": "未確認です。"}, False),
        ({"summary": "ファイルを読み込めませんでした"}, False),
        ({"summary": "Not checked: too long"}, False),
        ({"summary": "I couldn't open the file."}, False),
        ({"status": "fail"}, False),
        ({"summary": "問題は確認できませんでした。未確認の入力はありません", "confidence": 0.7}, True),
        ({"summary": "Unchecked input is not used here, and I could not find any fault"}, True),
    ],
)
def test_a_cell_counts_only_if_it_was_checked(sample, answer, is_covered):
    sample.loop(tasks={"files": "*.py"}, agent=sample.agent(says(**answer)), edit=False, limits={"attempts": 1})
    sample.commit({"a.py": "x = 1\n"})
    sample.treadle("run", code=None)
    assert (sample.outcomes() == {"a.py": "done"}) == is_covered


def test_a_task_gets_the_data_of_those_before_it(sample):
    sample.start_with("- [ ] a\n- [ ] b\n  - after: `a`\n", says(data={"price": 48213}), edit=False, check=None)
    sample.treadle("run")
    assert "48213" in sample.prompts()[1]


def test_an_endless_task_leaves_calls_for_the_others(sample):
    script = """result "{\\"status\\": \\"pass\\", \\"data\\": [$([ $TREADLE_TASK = a ] && wc -l < $NOTES/calls)]}" """
    sample.start_with(["a", "b"], script, edit=False, check=None, until_dry=2, limits={"calls": 6})
    sample.treadle("run", code=4)
    assert sample.outcomes() == {"a": "pending", "b": "done"}


def test_a_quiet_night_does_not_end_a_chore(sample):
    sample.start_with(["a"], 'if [ -e "$NOTES/due" ]; then touch x; fi; touch "$NOTES/due"', repeat=True)
    sample.treadle("run")
    sample.treadle("run")
    assert sample.landed() == ["a"] and not sample.ledger_problems()


@pytest.mark.slow
def test_skipping_and_approving_is_no_way_round_the_reviewer(sample):
    sample.start_with(["a"], reviewer=sample.agent(says(), "reviewer"))
    sample.treadle("run", "--max-calls=1", code=4)
    sample.treadle("skip", "a")
    sample.treadle("approve", "a")
    sample.treadle("run")
    assert sample.roles() == ["worker", "reviewer"] and sample.landed() == ["a"]
