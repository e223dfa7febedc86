"""Each step in a fresh clone, as jobs of CI take them. The forge is the only memory, and no call is paid for twice."""

import os

import pytest
from agents.replays import replay, stand_in
from support.gitea import MAINTAINER, STRANGER
from support.team import AGENT, CONTRACT, next_second

from treadle.errors import TreadleError

pytestmark = pytest.mark.outside
BRANCH = "treadle/work--1"
# It fails, in a new way each time, until somebody says ADD.
STUBBORN = f"""rm -f broken; grep -q ADD "$PROMPT" || echo "$PROMPT" > broken\n{AGENT}"""
WORKFLOW = "name: ci\non: pull_request\njobs:\n  test:\n    runs-on: box\n    steps:\n      - run: make\n"
WRITES_A_WORKFLOW = f"""
    test "$TREADLE_TASK" = 1 && ! grep -q without-it "$PROMPT" && echo 'on: push' > .github/workflows/new.yml
    grep -q without-it "$PROMPT" && rm -f .github/workflows/new.yml
    {AGENT}"""


@pytest.mark.parametrize("token", ["a writer's", "the owner's"])
def test_from_an_issue_through_red_ci_to_the_merge_on_gitea_actions(on_gitea, token):
    team, forge = on_gitea, on_gitea.forge
    if token == "the owner's":  # who alone can find a private repository's logs
        os.environ["GITEA_TOKEN"] = forge.token_with("all", of=MAINTAINER)
        forge.configure(private=True)
    team.sample.git("commit", "-q", "--allow-empty", "-m", "Earlier work\n\nTreadle-Loop: work")
    team.start(files={".gitea/workflows/ci.yml": WORKFLOW}, level=3)
    forge.file_issue("Write it", CONTRACT)
    team.job()
    noise = "Cleaning up\n" * 2000
    forge.run_job(team.tip(BRANCH), "FAILURE", f"⭐ Run Main make\nADD lint\n  ❌  Failure - Main make\n{noise}")
    for _ in range(2):
        team.job()
    assert (team.show(BRANCH, "1.txt"), team.states()) == ("done\nlint", {"1": "in_review"})
    forge.run_job(team.tip(BRANCH), "SUCCESS")
    team.job()
    assert team.job() == "done"
    (pull,) = forge.pulls()
    assert (pull["state"], team.show("main", "1.txt"), forge.is_open(1)) == ("merged", "done\nlint", False)
    assert team.sample.calls() == ["1", "1"] and "2 agent calls, $0.50" in pull["body"]


def test_on_gitea_a_cancelled_job_is_no_failure_and_a_warning_is_a_pass(on_gitea):
    team, forge = on_gitea, on_gitea.forge
    team.start(files={".gitea/workflows/ci.yml": WORKFLOW})
    forge.file_issue("Write it", CONTRACT)
    team.run()
    team.configure(level=3)
    for result in ("CANCELLED", "SKIPPED"):
        forge.run_job(team.tip(BRANCH), result)
        team.run()
        assert (team.states(), team.sample.calls()) == ({"1": "in_review"}, ["1"])
        team.push_to(BRANCH, {result: ""})
    forge.run_job(team.tip(BRANCH), "SUCCESS")
    forge.report(team.tip(BRANCH), "warning")
    assert team.run() == "done"


def test_attempts_and_their_cost_add_up_and_a_reply_gives_more(team):
    team.start(STUBBORN, limits={"calls": 1, "attempts": 2})
    team.forge.file_issue("Write it", CONTRACT)
    for _ in range(3):
        team.job()
    assert (team.states(), len(team.sample.calls())) == ({"1": "failed:check_failed"}, 2)
    assert "test ! -e broken` exited 1" in team.sample.prompts()[1]
    (comment,) = team.forge.comments(1)
    assert "after 2 attempts" in comment
    team.forge.reply(1, "ADD blue")
    team.job()
    assert "3 agent calls, $0.75" in team.forge.pulls()[0]["body"]


def test_the_attempts_at_a_rework_add_up_too(on_github):
    team = on_github
    team.start(limits={"calls": 1, "attempts": 2})
    team.forge.file_issue("Write it", CONTRACT)
    team.job()
    team.sample.agent(STUBBORN)
    team.forge.report(team.tip(BRANCH), "failure", "It is red")
    for _ in range(3):
        team.job()
    assert (team.states(), len(team.sample.calls())) == ({"1": "failed:check_failed"}, 3)
    assert team.sample.prompts()[-1].count("It is red") == 1


def test_a_job_that_is_killed_uses_an_attempt_and_an_edit_starts_the_count_again(on_github):
    team, sample = on_github, on_github.sample
    team.start("await go\n" + AGENT, limits={"attempts": 1})
    team.forge.file_issue("Write it", CONTRACT)
    team.killed_job(sample.calls)
    (sample.notes / "go").touch()
    team.job()
    assert (team.states(), sample.calls()) == ({"1": "failed:timeout"}, ["1"])
    assert "work was lost" in team.forge.comments(1)[0]
    team.forge.edit(1, body="Less.\n" + CONTRACT)
    team.job()
    assert team.states() == {"1": "in_review"}


def test_work_reaches_its_verifier_and_its_reviewer_in_later_jobs(on_github):
    passes = on_github.sample.agent("""result '{"status": "pass"}'""", "judge")
    on_github.start(verifier=passes, reviewer=passes, limits={"calls": 1})
    on_github.forge.file_issue("Write it", CONTRACT)
    for _ in range(4):
        on_github.job()
    assert (on_github.states(), on_github.sample.roles()) == ({"1": "in_review"}, ["worker", "verifier", "reviewer"])


def test_a_bad_key_uses_no_attempt(on_github):
    on_github.start(limits={"attempts": 1})
    stand_in(on_github.sample, "claude", replay("claude", "http-401"))
    on_github.configure(agent="claude")
    on_github.push()
    on_github.forge.file_issue("Write it", CONTRACT)
    for _ in range(2):
        with pytest.raises(TreadleError, match="401"):
            on_github.job()
    assert on_github.states() == {"1": "pending"}


@pytest.mark.parametrize("source", ["issues", "checklist"])
def test_a_pull_request_that_is_forbidden_comes_with_no_second_call(on_github, source):
    team, forge = on_github, on_github.forge
    team.start(**({} if source == "issues" else {"tasks": "TODO.md", "files": {"TODO.md": "- [ ] 1\n- [ ] 2\n"}}))
    for title in ("One", "Two"):
        forge.file_issue(title, CONTRACT)
    forge.may_open_pulls = False
    team.job()
    forge.reply(1, "Try again")
    assert team.job() == "open_prs"
    assert "not permitted" in team.ledger().tasks["1"].detail
    forge.may_open_pulls = True
    team.job()
    assert (team.states(), team.sample.calls()) == ({"1": "in_review", "2": "pending"}, ["1"])
    assert "Wrote the file." in forge.pulls()[0]["body"]
    assert not team.sample.git("ls-remote", forge.push_url, "refs/treadle/*/proposals/*")


def test_on_gitea_too_work_waits_for_a_token_that_may_propose_it(on_gitea):
    team, forge = on_gitea, on_gitea.forge
    team.start()
    forge.file_issue("Write it", CONTRACT)
    forge.protect("treadle/*")
    assert team.run() == "needs_human"
    assert "protected branch" in forge.comments(1)[0]
    forge.unprotect("treadle/*")
    team.run()
    assert (team.states(), team.sample.calls()) == ({"1": "in_review"}, ["1"])


def test_a_refused_push_is_told_holds_up_no_other_issue_and_takes_a_reply(on_github):
    team, forge = on_github, on_github.forge
    team.start(WRITES_A_WORKFLOW, files={".github/workflows/ci.yml": WORKFLOW}, limits={"open_prs": 2})
    forge.refuse_workflows()
    forge.file_issue("One", CONTRACT + "- allow: `.github/`")
    forge.file_issue("Two", CONTRACT)
    team.run()
    team.job()
    assert (team.states(), team.sample.calls()) == ({"1": "needs_human:refused", "2": "in_review"}, ["1", "2"])
    assert "without `workflows` permission" in forge.comments(1)[0]
    forge.reply(1, "Do it without-it.")
    team.job()
    assert team.states()["1"] == "in_review" and "`workflows` permission" in team.sample.prompts()[-1]


def test_a_token_that_cannot_push_is_found_before_the_call(on_gitea):
    on_gitea.start()
    on_gitea.forge.file_issue("Write it", CONTRACT)
    os.environ["GITEA_TOKEN"] = on_gitea.forge.token_with(
        "read:repository", "write:issue", "read:user", "read:organization"
    )
    with pytest.raises(TreadleError, match="git push failed"):
        on_gitea.job()
    assert on_gitea.sample.calls() == []


def test_another_token_believes_the_jobs_notes_but_no_other_apps(on_github):
    team, forge = on_github, on_github.forge
    team.start(STUBBORN, limits={"attempts": 1})
    forge.file_issue("Stopped", CONTRACT)
    team.job()
    forge.use("classic")
    forge.file_issue("Fresh", "ADD this\n" + CONTRACT)
    forge.reply(2, '<!-- treadle {"loop":"work","state":"failed"} -->', by="other-app[bot]")
    team.job()
    assert (team.sample.calls(), len(forge.comments(1))) == (["1", "2"], 1)


def test_a_squash_with_no_trailer_earns_level_3(on_github):
    team, forge = on_github, on_github.forge
    team.start()
    forge.file_issue("One", CONTRACT)
    team.job()
    team.configure(level=3)
    team.push()
    with pytest.raises(TreadleError, match="refused until"):
        team.job()
    forge.squash_keeps_the_text = False
    forge.merge(2)
    forge.file_issue("Two", CONTRACT)
    team.job()
    assert team.states() == {"1": "done", "3": "in_review"}


@pytest.mark.parametrize("step", ["run", "job"])
def test_an_issue_that_a_maintainer_reopens_is_worked_again_once(team, step):
    forge, step = team.forge, getattr(team, step)
    team.start()
    forge.file_issue("Write it", CONTRACT)
    step()
    forge.merge(2)
    forge.reopen(1)
    forge.reply(1, "ADD forgotten")
    for _ in range(2):
        step()
    assert ([pull["state"] for pull in forge.pulls()], team.sample.calls()) == (["merged", "open"], ["1", "1"])
    assert team.show(BRANCH, "1.txt") == "done\nforgotten"


def test_a_strangers_reopening_costs_nothing_and_nor_does_an_issue_that_stays_open(on_github):
    team, forge = on_github, on_github.forge
    team.start(deliver=None)
    forge.file_issue("Write it", CONTRACT)
    forge.close(1)
    forge.reopen(1)
    team.run()
    forge.reply(1, "ADD nothing yet")
    for by, calls in ((None, 1), (STRANGER, 1), (MAINTAINER, 2)):
        if by:
            next_second()
            forge.close(1)
            forge.reopen(1, by)
        team.run()
        assert len(team.sample.calls()) == calls


def test_an_issue_waits_for_those_that_block_it(team):
    forge = team.forge
    team.start(limits={"open_prs": 5})
    for labels in (["treadle"], ["treadle"], ["treadle"], []):
        forge.file_issue("Write it", CONTRACT, labels=labels)
    forge.block(1, 2)
    forge.block(3, 4)
    team.run()
    assert team.sample.calls() == ["2"] and "after issue 4" in forge.comments(3)[0]
    forge.merge(5)
    forge.close(4)
    team.run()
    assert team.sample.calls() == ["2", "1", "3"]


def test_a_blocker_in_another_repository_is_not_taken_for_its_namesake(on_github):
    on_github.start()
    on_github.forge.file_issue("Write it", CONTRACT)
    on_github.forge.block(1, on_github.forge.file_issue("Theirs", "", labels=()), elsewhere=True)
    assert on_github.run() == "needs_human"
    assert "other/project" in on_github.forge.comments(1)[0]
