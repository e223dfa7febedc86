"""From an issue to a merged pull request, against a real Gitea and against the stand-in for GitHub."""

import pytest
from support.gitea import STRANGER
from support.sample import wait_for
from support.team import AGENT, CONTRACT, next_second

from treadle.project.context import Project
from treadle.starter.issues import issue_recipe

pytestmark = pytest.mark.outside
BRANCH = "treadle/work--1"


def test_an_issue_becomes_a_pull_request_a_review_a_fix_and_the_merge_finishes_it(team):
    sample, forge = team.sample, team.forge
    team.start(sandbox="auto")
    forge.file_issue("最初のファイル", CONTRACT.replace("$TREADLE_TASK", "1").replace("\n", "\r\n"))
    forge.file_issue("Second", CONTRACT)
    forge.file_issue("Not for Treadle", CONTRACT, labels=())
    before = sample.checkout_state()

    sample.treadle("run", code=4)
    assert sample.json("status")["stopped"] == "open_prs"
    assert (sample.outcomes(), sample.calls()) == ({"1": "in_review", "2": "pending"}, ["1"])
    (pull,) = forge.pulls()
    assert (pull["title"], pull["branch"]) == ("最初のファイル", BRANCH)
    for part in ("\nCloses #1\n", '`cat "1.txt"` exited 0', "text\ndone\n", "Proof: proved", "$0.25"):
        assert part in pull["body"]
    (comment,) = forge.comments(1)
    assert f"pull request #{pull['number']}" in comment

    first = team.tip(BRANCH)
    forge.review(pull["number"], "changes", "ADD strangers", by=STRANGER)
    forge.review(pull["number"], "comment", "Nearly.", [("1.txt", 1, "ADD more")])
    sample.treadle("run", code=4)
    assert team.show(BRANCH, "1.txt") == "done\nmore"
    assert sample.git("rev-parse", "FETCH_HEAD^") == first
    assert "1.txt:1: ADD more" in sample.prompts()[-1]
    assert "2 agent calls, $0.50" in forge.pulls()[0]["body"]

    sample.treadle("run", code=4)
    assert sample.calls() == ["1", "1"]

    forge.merge(pull["number"])
    assert not forge.is_open(1)
    sample.treadle("run", "--once")
    assert sample.outcomes() == {"1": "done", "2": "in_review"}
    assert (sample.tasks()["1"]["commit"], sample.tasks()["1"]["proof"]) == (team.tip("main"), "proved")
    assert team.show("treadle/work--2", "1.txt") == "done\nmore"
    (comment,) = forge.comments(1)
    assert "is merged" in comment
    sample.treadle("verify", "1")
    assert sample.checkout_state() == before
    assert sample.ledger_problems() == []


def test_a_contradictory_issue_gets_its_comment_and_costs_no_call(team):
    forge = team.forge
    team.start(files={"app/a.py": "import clerk\n", "lib/b.py": "import clerk\n"})
    body = "Remove Clerk.\n\n- check: `! git grep -qi clerk -- app lib`\n- scope: {}\n"
    forge.file_issue("Remove Clerk", body.format("`app/`"))
    for _ in range(2):
        team.sample.treadle("run", code=3)
    (comment,) = forge.comments(1)
    assert "cannot be met" in comment and "lib/b.py" in comment
    assert (team.states(), team.sample.calls()) == ({"1": "needs_human:contract"}, [])

    team.sample.agent("rm app/a.py lib/b.py")
    forge.edit(1, body=body.format("`app/`, `lib/`"))
    team.run()
    assert team.states() == {"1": "in_review"}
    assert [decision.note for decision in team.ledger().journal.decisions("1")] == ["The issue has been edited."]
    assert len(forge.comments(1)) == 1


def test_a_strangers_check_is_never_run(team):
    sample, forge, ran = team.sample, team.forge, team.sample.notes / "ran"
    team.start()
    forge.file_issue("Harmless", CONTRACT, by=STRANGER)
    next_second()
    body = f"- check: `touch {ran}`\n- when: `touch {ran}`\n" + CONTRACT
    forge.edit(1, by=STRANGER, body=body)
    forge.reply(1, "Thanks!")
    sample.treadle("run", code=3)
    sample.treadle("lint", code=None)
    sample.treadle("retry", "1")
    team.run()
    (comment,) = forge.comments(1)
    assert "nobody with write access" in comment
    assert (team.states(), sample.calls(), ran.exists()) == ({"1": "needs_human"}, [], False)

    forge.unlabel(1)
    next_second()
    forge.label(1)
    team.run()
    assert (team.states(), ran.exists()) == ({"1": "in_review"}, True)

    # What was vouched for stays so, whatever else happens on the issue; another text does not.
    next_second()
    forge.reply(1, "Any news?", by=STRANGER)
    team.lose_ledger()
    team.run()
    assert team.states() == {"1": "in_review"}
    forge.edit(1, by=STRANGER, title="Something else")
    forge.review(forge.pulls()[0]["number"], "changes", "ADD more")
    team.run()
    assert sample.calls() == ["1"]


def test_a_stop_is_explained_once_and_a_maintainers_reply_reopens_the_task(team):
    forge = team.forge
    asks = """grep -q ADD "$PROMPT" || { result '{"status": "needs_human", "question": "Which word?"}'; exit; }\n"""
    team.start(asks + AGENT)
    forge.file_issue("Ask first", CONTRACT)
    forge.reply(1, "ADD early")
    assert team.run() == "needs_human"
    forge.reply(1, "ADD strangers", by=STRANGER)
    team.run()
    team.lose_ledger()
    team.run()
    (comment,) = forge.comments(1)
    assert "Which word?" in comment and "Reply here" in comment
    assert (team.states(), team.sample.calls()) == ({"1": "needs_human:question"}, ["1"])

    forge.reply(1, "ADD blue")
    team.run()
    assert team.show(BRANCH, "1.txt") == "done\nblue"
    assert [(d.kind, d.note) for d in team.ledger().journal.decisions("1")] == [("answer", "ADD blue")]
    (comment,) = forge.comments(1)
    assert "Which word?" not in comment


def test_a_limit_that_cuts_a_task_short_is_explained(on_github):
    forge = on_github.forge
    on_github.start('test "$TREADLE_ATTEMPT" = 1 && exit 1\n' + AGENT, limits={"calls": 1})
    forge.file_issue("Second time lucky", CONTRACT)
    forge.file_issue("Never begun", CONTRACT)
    assert on_github.run() == "calls"
    assert "`limits.calls` was reached" in forge.comments(1)[0] and not forge.comments(2)
    on_github.run()
    (comment,) = forge.comments(1)
    assert "has opened pull request" in comment


def test_no_issue_can_stop_the_others_and_they_go_by_priority_then_age(team):
    forge = team.forge
    team.start(check=None, limits={"open_prs": 5})
    forge.file_issue("No body", "")
    forge.file_issue("Open fence", "### Checks\n```sh\ntrue")
    forge.file_issue("Hen", "- after: `#4`\n" + CONTRACT)
    forge.file_issue("Egg", "- after: `3`\n" + CONTRACT)
    forge.file_issue("Hidden", "<!--\n- check: `true`\n-->")
    forge.file_issue("Old", CONTRACT)
    forge.file_issue("Urgent", CONTRACT, labels=("treadle", "priority: high"))
    forge.file_issue("Later", "- after: `#6`\n" + CONTRACT)
    team.run()
    assert team.sample.calls() == ["7", "6"]
    said = [forge.comments(number)[0] for number in range(1, 6)]
    for comment, words in zip(said, ["no check", "never closed", "each other", "each other", "no check"], strict=True):
        assert words in comment

    forge.label(forge.pulls()[0]["number"])
    team.run()
    assert list(team.states()) == [str(number) for number in range(1, 9)]


@pytest.mark.parametrize("how", ["close", "unlabel"])
def test_an_issue_that_is_withdrawn_mid_run_is_dropped_and_its_work_kept(team, how):
    sample, forge = team.sample, team.forge
    team.start("await go\n" + AGENT)
    forge.file_issue("Changed my mind", CONTRACT)
    run = sample.spawn("run")
    wait_for(sample.calls)
    getattr(forge, how)(1)
    (sample.notes / "go").touch()
    assert run.wait(60) == 0, run.communicate()
    assert (team.states(), forge.pulls(), team.tip(BRANCH)) == ({}, [], "")
    kept = sample.git("for-each-ref", "--format=%(refname)", "refs/treadle/work/attempts")
    assert sample.show("1.txt", kept) == "done"
    assert kept in forge.comments(1)[0]


def test_posted_text_mentions_nobody_closes_nothing_else_and_carries_no_secret(team):
    forge = team.forge
    noise = f"@maintainer fixes #2, closes {forge.url}/issues/2 {forge.token}"
    team.start(files={"noise": noise})
    forge.file_issue("Fixes #2 for @maintainer", CONTRACT + "- check: `cat noise # closes #2`")
    forge.file_issue("Bystander", "", labels=())
    team.run()
    (pull,) = forge.pulls()
    team.show(BRANCH, "1.txt")
    posted = pull["title"] + pull["body"] + team.sample.git("log", "-1", "--format=%B", "FETCH_HEAD")
    assert "[masked]" in posted
    assert not any(live in posted for live in ("@maintainer", "#2", "issues/2", forge.token))
    forge.merge(pull["number"])
    assert (forge.is_open(1), forge.is_open(2)) == (False, True)


def test_issues_can_go_to_the_loops_branch(on_github):
    on_github.start(deliver=None)
    on_github.forge.file_issue("Local", CONTRACT)
    assert on_github.run() == "done"
    assert on_github.sample.landed() == ["1"]
    assert on_github.sample.git("rev-parse", "--short=10", "treadle/work") in on_github.forge.comments(1)[0]


def test_gitea_accepts_the_recipes_form(on_gitea):
    keys, files = issue_recipe(Project(on_gitea.sample.root))
    on_gitea.start(files=files)
    assert keys["tasks"] == on_gitea.forge.tasks
    (form,) = on_gitea.forge.forms()
    assert (form["labels"], [field["id"] for field in form["body"]]) == (["treadle"], ["goal", "scope", "checks"])


def test_init_issues_writes_a_loop_that_runs(on_github):
    sample, forge = on_github.sample, on_github.forge
    sample.commit()
    sample.treadle("init", "issues", "--agent", sample.agent(AGENT))
    assert (sample.root / ".github/ISSUE_TEMPLATE/treadle.yml").exists()
    assert 'loop: "issues"' in (sample.root / ".github/workflows/treadle.yml").read_text()
    on_github.push()
    forge.file_issue("Write it", CONTRACT)
    sample.treadle("run", "--once")
    assert [pull["title"] for pull in forge.pulls()] == ["Write it"]


def test_in_japanese_the_pull_request_still_closes_its_issue(on_github):
    on_github.start(language="ja")
    on_github.forge.file_issue("最初のファイル", CONTRACT)
    on_github.run()
    (pull,), (comment,) = on_github.forge.pulls(), on_github.forge.comments(1)
    assert "\nCloses #1\n" in pull["body"] and "**根拠**（証明済み）" in pull["body"] and "を作成しました" in comment
