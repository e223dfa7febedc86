"""In a job, held work becomes a draft, and a stop that has no issue gets one."""

import json
import os
import subprocess

import pytest
from support.gitea import STRANGER
from support.team import AGENT, CONTRACT

from treadle.errors import TreadleError
from treadle.pulls.carrier import Carrier

pytestmark = pytest.mark.outside
BRANCH, PULL, LEDGER = "treadle/work--1", 2, "refs/treadle/work/ledger"
WRITES_A_WORKFLOW = f"mkdir -p .github/workflows; echo 'on: push' > .github/workflows/new.yml\n{AGENT}"
ASKS = f"""grep -q ADD "$PROMPT" ||
    {{ echo begun > half; result '{{"status": "needs_human", "question": "Which colour?"}}'; exit; }}
{AGENT}"""


def drafted(team, **keys):
    """The loop has earned level 3, and its one issue's work is held."""
    team.sample.git("commit", "-q", "--allow-empty", "-m", "Earlier work\n\nTreadle-Loop: work")
    team.start(**{"protect": "1.txt", "level": 3, **keys})
    team.forge.file_issue("Write it", CONTRACT)
    team.job()
    team.forge.report(team.tip(BRANCH), "success")
    return team.forge


def standing(team):
    team.job()
    return [("draft" if pull["draft"] else pull["state"]) for pull in team.forge.pulls()]


DECISIONS = {
    "ready": lambda forge: forge.mark_ready(PULL),
    "on the issue": lambda forge: forge.reply(1, "Approve."),
    "on the pull request": lambda forge: forge.reply(PULL, "承認"),
    "a review": lambda forge: forge.review(PULL, "approved"),
}


@pytest.mark.parametrize("decision", DECISIONS)
def test_a_draft_says_why_and_is_merged_only_after_a_decision(team, decision):
    forge = drafted(team)
    assert "changes protected files: 1.txt" in forge.pulls()[0]["body"] and "waits for you" in forge.comments(1)[0]
    if decision != "ready":  # which must count even in the very next job
        forge.reply(PULL, "approve", by=STRANGER)
        forge.reply(PULL, "I would not approve")
        assert standing(team) == ["draft"]
    DECISIONS[decision](forge)
    assert (standing(team), team.sample.calls()) == (["merged"], ["1"])


def test_with_no_drafts_an_open_pull_request_is_no_decision(on_github):
    on_github.forge.has_drafts = False
    forge = drafted(on_github)
    assert standing(on_github) == standing(on_github) == ["open"]
    forge.reply(PULL, "/approve")
    assert standing(on_github) == ["merged"]


def test_a_reply_has_a_draft_changed_and_red_ci_does_not(on_github):
    forge = drafted(on_github, limits={"attempts": 2})
    forge.report(on_github.tip(BRANCH), "failure")
    assert (standing(on_github), on_github.sample.calls()) == (["draft"], ["1"])
    forge.reply(1, "ADD blue")
    for _ in range(2):
        assert (standing(on_github), on_github.sample.calls()) == (["draft"], ["1", "1"])
    assert on_github.show(BRANCH, "1.txt") == "done\nblue"


def test_a_held_rework_makes_it_a_draft_again_and_the_earlier_approval_is_spent(team):
    forge = drafted(team, level=1)
    forge.reply(PULL, "approve")
    assert standing(team) == ["open"]
    forge.review(PULL, "comment", "ADD blue")
    assert standing(team) == standing(team) == ["draft"]
    assert (team.show(BRANCH, "1.txt"), team.sample.calls()) == ("done\nblue", ["1", "1"])


def test_the_reviewer_sees_held_work_before_it_is_a_draft(on_github):
    drafted(on_github, reviewer=on_github.sample.agent("""result '{"status": "pass"}'""", "reviewer"))
    assert (standing(on_github), on_github.sample.roles()) == (["draft"], ["worker", "reviewer"])


def test_a_job_that_dies_just_after_it_has_opened_a_draft_leaves_one(on_github, monkeypatch):
    saving = Carrier.save
    with monkeypatch.context() as patch:
        patch.setattr(Carrier, "save", lambda self: on_github.forge.pulls() or saving(self))
        forge = drafted(on_github)
    assert (standing(on_github), on_github.states()) == (["draft"], {"1": "in_review"})
    forge.mark_ready(PULL)
    assert (standing(on_github), on_github.sample.calls()) == (["merged"], ["1"])


def test_on_a_laptop_held_work_is_not_pushed_and_a_reply_approves_it(on_github):
    on_github.start(protect="1.txt")
    on_github.forge.file_issue("Write it", CONTRACT)
    on_github.run()
    assert on_github.sample.git("ls-remote", on_github.forge.push_url, "*treadle*") == ""
    on_github.forge.reply(1, "approve")
    on_github.run()
    assert ([pull["draft"] for pull in on_github.forge.pulls()], on_github.sample.calls()) == ([False], ["1"])


@pytest.mark.parametrize("allow", [None, ".github/"])
def test_a_change_to_ci_is_on_no_branch_until_it_is_approved(team, allow):
    if hasattr(team.forge, "use"):
        team.forge.use("classic")
    team.start(WRITES_A_WORKFLOW, allow=allow)
    team.forge.file_issue("Write it", CONTRACT)
    team.job()
    (comment,) = team.forge.comments(1)
    assert (team.tip(BRANCH), team.states()) == ("", {"1": "needs_human:protected"}) and "+on: push" in comment
    team.fresh_clone()
    command = next(line for line in comment.splitlines() if line.startswith("git fetch"))
    assert "+on: push" in subprocess.check_output(["sh", "-c", command], cwd=team.sample.root, text=True)
    assert ".github" not in team.sample.git("ls-tree", "FETCH_HEAD")
    team.forge.reply(1, "approve")
    team.job()
    assert (team.show(BRANCH, ".github/workflows/new.yml"), team.sample.calls()) == ("on: push", ["1"])


def test_a_design_is_shown_and_approved_on_the_issue(on_github):
    planner = on_github.sample.agent("""result '{"status": "pass", "data": {"plan": "Use one file."}}'""", "planner")
    on_github.start(planner=planner)
    on_github.forge.file_issue("Write it", CONTRACT)
    on_github.job()
    assert "Use one file." in on_github.forge.comments(1)[0]
    on_github.forge.reply(1, "approve")
    on_github.job()
    assert (on_github.states(), on_github.sample.roles()) == ({"1": "in_review"}, ["planner", "worker"])


def test_a_checklists_question_gets_an_issue_and_closing_another_rejects_its_task(team):
    team.start(ASKS, {"TODO.md": "- [ ] one\n- [ ] two\n"}, tasks="TODO.md")
    for _ in range(2):
        team.job(once=False)
    one, two = team.forge.own_issues()
    assert "Which colour?" in one["body"] and one["title"] == "Treadle needs you: one"
    team.forge.reply(one["number"], "ADD red", by=STRANGER)
    team.forge.reply(one["number"], "ADD blue")
    team.forge.close(two["number"])
    for _ in range(2):
        team.job(once=False)
    assert (team.states(), team.sample.calls()) == ({"one": "in_review", "two": "skipped"}, ["one", "two", "one"])
    assert (team.show("treadle/work--one", "one.txt"), team.show("treadle/work--one", "half")) == (
        "done\nblue",
        "begun",
    )
    assert [issue["state"] for issue in team.forge.own_issues()] == ["closed", "closed"]


def test_a_command_source_hears_once_and_no_prompt_or_log_is_pushed(on_github):
    team, notes = on_github, on_github.sample.notes
    tasks = [{"id": "a", "title": "A", "body": "PRIVATE-BODY", "customer": "PRIVATE-FIELD"}]
    (notes / "tasks").write_text(json.dumps(tasks))
    source = {"command": f"cat {notes}/tasks", "report": f"cat >> {notes}/heard"}
    team.start(f'cat "$PROMPT"; echo PRIVATE-LOG; echo PRIVATE-ERROR >&2\n{ASKS}', tasks=source)
    for _ in range(2):
        team.job()
    pushed = team.all_that_is_pushed()
    assert "Which colour?" in pushed and "PRIVATE" not in pushed + str(team.forge.own_issues())
    team.forge.reply(1, "ADD blue")
    team.job()
    assert "PRIVATE-BODY" in team.sample.prompts()[1]
    team.forge.merge(2)
    team.job()
    heard = [json.loads(line) for line in (notes / "heard").read_text().splitlines()]
    assert [one["state"] for one in heard] == ["running", "needs_human", "pending", "running", "in_review", "done"]
    assert heard[-1]["url"] == heard[-2]["url"] == f"{team.forge.url}/pull/2"
    assert team.sample.ledger_problems() == []


def test_the_parts_of_a_split_outlive_the_job(on_github):
    parts = json.dumps({"status": "pass", "split": [{"title": "First half"}, {"title": "Second half"}]})
    splits = f"""[ -e "$NOTES/split" ] || {{ touch "$NOTES/split"; result '{parts}'; exit; }}\n{AGENT}"""
    on_github.start(splits, {"TODO.md": "- [ ] whole\n"}, tasks="TODO.md", limits={"calls": 1})
    for _ in range(3):
        on_github.job(once=False)
    assert len(on_github.sample.calls()) == 2 and on_github.states()["whole"] == "pending"
    on_github.forge.merge(1)
    on_github.job(once=False)
    assert on_github.states()["whole"] == "in_review"


def test_of_two_jobs_at_once_the_later_pays_for_nothing(on_github):
    from treadle.engine.run import Runner
    from treadle.project.context import Project

    team = on_github
    team.start(ASKS, {"TODO.md": "- [ ] one\n"}, tasks="TODO.md")
    team.fresh_clone()
    later = Runner(Project(team.sample.root).open())
    other = team.sample.folder / "other"
    team.sample.git("clone", "-q", team.forge.push_url, str(other))
    (other / ".git/config").write_bytes((team.sample.root / ".git/config").read_bytes())
    team.sample.treadle("run", cwd=other, code=3)
    with pytest.raises(TreadleError, match="another job"):
        later.run()
    assert team.sample.calls() == ["one"]


def test_a_ref_that_cannot_be_read_is_an_error_with_its_fix(on_github):
    on_github.start()
    on_github.sample.git("push", "-q", on_github.forge.push_url, f"main:{LEDGER}")
    with pytest.raises(TreadleError, match=f"git push origin :{LEDGER}"):
        on_github.job()
    del os.environ["CI"]
    assert on_github.run() == "done"
