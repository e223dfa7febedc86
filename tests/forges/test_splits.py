"""An issue that is too large, delivered by pull requests."""

import pytest
from support.roles import says
from support.team import CONTRACT

pytestmark = pytest.mark.outside
SPLITTER = f"""
    if [ $TREADLE_TASK = 1 ] && grep -q "If it is too large" "$PROMPT" && ! grep -q "was split" "$PROMPT"
    then {says(split=[{"title": "Ground, which closes #1"}, {"title": "Rest"}])}
    else echo $$ >> "$TREADLE_TASK.txt"; {says(notes=["a fact"], follow_ups=["tidy"])}
    fi"""


def test_only_the_last_part_closes_the_issue_and_notes_wait_for_the_merge(team):
    sample, forge = team.sample, team.forge
    team.start(SPLITTER)
    forge.file_issue("Big", CONTRACT)
    team.run()
    (part,) = forge.pulls()
    assert "closes #1" not in f"{part['title']} {part['body']}".lower()
    assert sample.json("notes") == [] and [item["id"] for item in sample.json("inbox")] == ["tidy"]
    forge.merge(part["number"])
    team.run()
    (last,) = (pull for pull in forge.pulls() if pull["number"] != part["number"])
    assert forge.is_open(1) and "Closes #1" in last["body"] and "a fact" in sample.prompts()[-1]
    forge.merge(last["number"])
    team.run()
    assert team.states() == {"1": "done", "1-part-1": "done"}
    assert "reopen it" in sample.treadle("redo", "1", "--note", "x", code=2).stderr


def test_jobs_with_no_ledger_count_the_splits_together(team):
    team.start(SPLITTER)
    team.forge.file_issue("Big", CONTRACT)
    team.job()
    team.forge.merge(team.forge.pulls()[0]["number"])
    team.job()
    assert team.states() == {"1": "in_review", "1-part-1": "done"}
    assert sum("If it is too large" in p for p in team.sample.prompts() if p.startswith("# Task 1:")) == 2
