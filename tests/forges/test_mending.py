"""What happens to a pull request while it is open, and how it ends."""

import pytest
from support.scenes import says
from support.team import AGENT, CONTRACT

from treadle.errors import TreadleError

pytestmark = pytest.mark.outside
BRANCH, PULL = "treadle/work--1", 2


def propose(team, **keys):
    team.start(**keys)
    team.forge.file_issue("Write it", CONTRACT)
    team.run()
    assert team.states() == {"1": "in_review"}


def test_failing_ci_is_mended_before_new_work_but_not_for_ever(team):
    propose(team, limits={"attempts": 2, "open_prs": 2})
    forge = team.forge
    forge.file_issue("Urgent", "- priority: 0\n" + CONTRACT)
    forge.report(team.tip(BRANCH), "failure", "ADD lint")
    team.run(once=True)
    assert (team.sample.calls(), team.show(BRANCH, "1.txt")) == (["1", "1"], "done\nlint")

    forge.close(3)
    for word in ("types", "docs"):
        forge.report(team.tip(BRANCH), "failure", f"ADD {word}")
        team.lose_ledger()
        team.run()
    assert (team.states(), len(team.sample.calls())) == ({"1": "needs_human:check_failed"}, 3)
    assert "still fail after 2 reworks" in forge.comments(1)[0] and "ADD docs" in forge.comments(1)[0]
    assert "3 agent calls, $0.75" in forge.pulls()[0]["body"]


def test_a_conflict_is_mended_without_rewriting_anyones_commits(team):
    script = """
        if grep -q conflicts "$PROMPT"; then sed -n 's/^+\\([a-z]\\)/\\1/p' "$PROMPT" >> 1.txt
        else echo done > 1.txt; fi
    """
    propose(team, script=script)
    team.push_to(BRANCH, {"1.txt": "done\nby hand\n"})
    by_hand = team.tip(BRANCH)
    team.push({"1.txt": "theirs\n"})
    team.run()
    assert team.show(BRANCH, "1.txt") == "theirs\ndone\nby hand"
    assert team.sample.git("log", "-1", "--format=%P", "FETCH_HEAD").split() == [by_hand, team.tip("main")]
    assert team.states() == {"1": "in_review"}
    team.forge.merge(PULL)


def test_a_mend_keeps_its_reason_over_a_failed_attempt_and_a_push_during_it(on_github):
    propose(on_github)
    on_github.forge.report(on_github.tip(BRANCH), "failure", "ADD lint")
    url, notes = on_github.forge.push_url, on_github.sample.notes
    on_github.sample.agent(f"""
        test "$TREADLE_ATTEMPT" = 2 && exit 1
        git clone -q -b {BRANCH} {url} {notes}/c && (cd {notes}/c && touch theirs && git add . &&
            git -c user.name=P -c user.email=p@example.com commit -qm Theirs && git push -q)
        {AGENT}""")
    on_github.run()
    assert (on_github.show(BRANCH, "1.txt"), on_github.show(BRANCH, "theirs")) == ("done\nlint", "")


def test_a_review_that_needs_no_change_is_settled_by_approve(on_github):
    propose(on_github)
    on_github.forge.review(PULL, "comment", "Is this right?")
    on_github.run()
    assert on_github.states() == {"1": "needs_human:no_change"}
    on_github.sample.treadle("approve", "1")
    on_github.run()
    on_github.lose_ledger()
    on_github.run()
    assert (on_github.states(), on_github.sample.calls()) == ({"1": "in_review"}, ["1", "1"])


def test_editing_the_issue_sends_its_pull_request_back(on_github):
    propose(on_github)
    on_github.forge.edit(1, body="ADD more\n" + CONTRACT)
    for _ in range(2):
        on_github.run()
    assert (on_github.show(BRANCH, "1.txt"), on_github.sample.calls()) == ("done\nmore", ["1", "1"])


def test_closed_unmerged_it_goes_to_the_inbox_and_stays_there_without_the_ledger(team):
    propose(team)
    team.forge.close(PULL)
    for _ in range(2):
        team.lose_ledger()
        assert team.run() == "needs_human"
        assert (team.states(), team.sample.calls()) == ({"1": "needs_human:discarded"}, ["1"])
    assert "closed without being merged" in team.forge.comments(1)[0]

    team.forge.reply(1, "ADD better")
    team.lose_ledger()
    team.run()
    assert [pull["state"] for pull in team.forge.pulls()] == ["closed", "open"]
    assert team.show(BRANCH, "1.txt") == "done\nbetter"


def test_approve_delivers_held_work_and_a_closed_pull_requests(on_github):
    sample, forge = on_github.sample, on_github.forge
    on_github.start(level=1, reviewer=sample.agent("""result '{"status": "pass", "summary": "Tidy."}'""", "reviewer"))
    forge.file_issue("Write it", CONTRACT)
    on_github.run()
    assert (on_github.states(), forge.pulls()) == ({"1": "needs_human:approval"}, [])
    sample.treadle("approve", "1")
    assert "said **pass**" in forge.pulls()[0]["body"] and "Tidy." in forge.pulls()[0]["body"]
    forge.close(PULL)
    on_github.run()
    sample.treadle("approve", "1")
    forge.merge(forge.pulls()[1]["number"])
    on_github.run()
    assert (on_github.states(), on_github.show("main", "1.txt")) == ({"1": "done"}, "done")
    assert sample.ledger_problems() == []


def test_level_3_merges_only_a_checked_tree_whose_checks_on_the_forge_pass(team):
    forge = team.forge
    team.start(level=3)
    forge.file_issue("Write it", CONTRACT)
    with pytest.raises(TreadleError, match="refused until"):
        team.run()
    team.configure(level=2)
    team.run()
    team.configure(level=3)
    team.run()
    forge.report(team.tip(BRANCH), "pending")
    team.run()
    forge.report(team.tip(BRANCH), "success")
    team.push_to("main", {"other": "moved on\n"})
    team.run()
    assert (team.states(), team.show(BRANCH, "other")) == ({"1": "in_review"}, "moved on")

    forge.report(team.tip(BRANCH), "success")
    assert team.run() == "done"
    assert (forge.pulls()[0]["state"], team.show("main", "1.txt"), team.sample.calls()) == ("merged", "done", ["1"])


def test_level_3_merges_unproved_work_only_once_a_maintainer_approves(on_github):
    team, forge = on_github, on_github.forge
    team.start(AGENT + says(untestable="It is only a marker"), prove=True)
    forge.file_issue("Write it", "Write the file.")
    team.run()
    assert "Proof: unproved" in forge.pulls()[0]["body"] and "`It is only a marker`" in forge.pulls()[0]["body"]
    team.sample.git("commit", "-q", "--allow-empty", "-m", "Earlier work\n\nTreadle-Loop: work")
    team.push()
    team.configure(level=3)
    for _ in range(2):  # the first brings the base in
        forge.report(team.tip(BRANCH), "success")
        team.run()
    assert team.states() == {"1": "in_review"}
    forge.review(PULL, "approved")
    team.run()
    forge.report(team.tip(BRANCH), "success")
    assert team.run() == "done"


def test_level_3_waits_for_an_objector_and_mends_what_the_base_breaks(on_github):
    team, forge = on_github, on_github.forge
    propose(team, script="rm -f other\n" + AGENT, check="! test -e other -a -e 1.txt")
    team.configure(level=3)
    forge.review(PULL, "changes", "ADD more")
    team.run()
    forge.report(team.tip(BRANCH), "success")
    team.run()
    assert team.states() == {"1": "in_review"}

    forge.review(PULL, "approved")
    team.push_to("main", {"other": ""})
    team.run()
    assert "its checks fail together with main" in team.sample.prompts()[-1]
    forge.report(team.tip(BRANCH), "success")
    assert team.run() == "done"


def test_a_checklist_is_delivered_by_pull_requests_whose_ticks_do_not_conflict(team):
    forge = team.forge
    team.start(
        tasks="TODO.md", files={"TODO.md": "- [ ] one\n- [ ] 二つ目\n- [ ] three\n"}, limits={"open_prs": 2}, parallel=3
    )
    assert team.run() == "open_prs"
    pulls = {pull["title"]: pull for pull in forge.pulls()}
    assert pulls.keys() == {"one", "二つ目"} and "Closes" not in pulls["one"]["body"]

    forge.merge(pulls["one"]["number"])
    team.lose_ledger()
    team.run()
    assert team.states() == {"one": "done", "二つ目": "in_review", "three": "in_review"}
    assert team.show(pulls["二つ目"]["branch"], "TODO.md") == "- [x] one\n- [x] 二つ目\n- [ ] three"
    assert len(team.sample.calls()) == 3


def test_praise_costs_nothing(team):
    propose(team)
    team.forge.review(PULL, "comment", "LGTM, thanks!", [("1.txt", 1, "Nice 👍")])
    team.run()
    assert (team.states(), team.sample.calls()) == ({"1": "in_review"}, ["1"])


def test_the_text_names_its_test_and_doubts_and_a_rework_keeps_all_that(on_github):
    team, forge = on_github, on_github.forge
    script = "echo 'ONE = 1' > one.py; printf 'import one\\ndef test_one(): assert one.ONE' > test_one.py"
    said = says(summary="Adds the export.", findings=[{"message": "Not tried on Windows", "file": "one.py"}])
    reviewer = team.sample.agent(says(findings=[{"message": "The name is vague", "severity": "low"}]), "reviewer")
    files = {"one.py": "ONE = 0\n", "test_old.py": "def test_old(): assert True\n", ".gitignore": "__pycache__\n"}
    team.start(script + said, files, check='pytest -q --junitxml="$TREADLE_JUNIT"', reviewer=reviewer)
    forge.file_issue("Export", "Export it.")
    team.job()
    forge.edit(PULL, body=forge.pulls()[0]["body"].replace("Closes #1", "Closes #1\n\nMine: deploy on Monday."))
    team.sample.agent("echo 'TWO = 2' >> one.py" + says(summary="Adds a second."))
    team.sample.agent(says(), "reviewer")
    forge.review(PULL, "comment", "One more, please.")
    team.job()
    body = forge.pulls()[0]["body"]
    kept = ("Closes #1", "Monday", "Adds the export.", "`test_one::test_one`", "Not tried on Windows", "name is vague")
    places = [body.index(words) for words in (*kept, "Reworked because", "Adds a second.", "4 agent calls")]
    assert places == sorted(places) and body.count("### Checks") == 1 and "test_old" not in body


def test_a_rework_keeps_the_summary_that_the_first_release_wrote(on_github):
    propose(on_github)
    notes = on_github.forge.pulls()[0]["body"].partition("\n")[0]
    old = "Closes #1\n\n**Cost:** 9 agent calls.\n\n### The agent's summary\n```text\nFirst words.\n```\n"
    on_github.forge.edit(PULL, body=f"{notes}\n\n{old}")
    on_github.forge.review(PULL, "comment", "ADD more")
    on_github.run()
    body = on_github.forge.pulls()[0]["body"]
    assert "\nCloses #1\n" in body and "First words." in body and "9 agent calls" not in body
