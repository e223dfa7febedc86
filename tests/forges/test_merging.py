"""What level 3 takes for green CI on GitHub, and its merge queue."""

import os

import pytest
from support.team import CONTRACT

pytestmark = pytest.mark.outside
BRANCH, PULL = "treadle/work--1", 2
GREEN, RED = {"test": "success"}, {"test": "failure"}


def proposed(team, on="pull_request", token=None):
    if token:
        team.forge.use(token)
    team.start(files={".github/workflows/ci.yml": f"on: {on}\n"})
    team.forge.file_issue("Write it", CONTRACT)
    team.run()
    team.configure(level=3)
    return team.forge, team.tip(BRANCH)


def why_not(team):
    """Runs once more, which must neither merge nor pay."""
    before = team.ledger().journal.last_id()
    team.run()
    assert (team.states(), team.sample.calls()) == ({"1": "in_review"}, ["1"])
    return " ".join(event.text for event in team.ledger().journal.since(before))


def test_a_green_preview_merges_nothing_until_ci_has_really_passed(on_github):
    forge, head = proposed(on_github)
    forge.check(head, "preview", "success")
    assert "have not run on it: ci" in why_not(on_github)
    forge.run_workflow(head, {"test": "skipped"})
    assert "was skipped" in why_not(on_github)
    for end, words in {"action_required": "awaits approval", None: "under way", "startup_failure": "not start"}.items():
        forge.run_workflow(head, {}, end=end)
        assert words in why_not(on_github)
    forge.run_workflow(head, {**GREEN, "deploy": "skipped"})
    assert on_github.run() == "done"


@pytest.mark.parametrize("on", ["push", "{pull_request: {branches: [main]}}"])
def test_a_workflow_that_the_jobs_token_never_started_is_waited_for(on_github, on):
    forge, head = proposed(on_github, on)
    forge.run_workflow(head, GREEN, "labeller", "pull_request" if on == "push" else "dynamic")
    assert "have not run on it: ci" in why_not(on_github)


@pytest.mark.parametrize("on", ["{pull_request: {paths: [docs]}, push: {branches: [main]}}", "[pull_request]"])
def test_ci_that_is_elsewhere_gets_through(on_github, on):
    forge, head = proposed(on_github, on)
    forge.status(head, "jenkins", "success")
    if "paths" not in on:
        forge.run_workflow(head, {"for-dependabot": "skipped"})
        checks = {"strict_required_status_checks_policy": False, "required_status_checks": [{"context": "jenkins"}]}
        forge.rules["main"] = [{"type": "required_status_checks", "parameters": checks}]
    assert on_github.run() == "done"


def test_only_the_latest_run_of_a_workflow_counts(on_github):
    forge, head = proposed(on_github)
    forge.run_workflow(head, RED)
    forge.run_workflow(head, {"test": "cancelled"}, event="push")
    forge.run_workflow(head, {"test": None})
    assert "not passed: test" in why_not(on_github)
    forge.run_workflow(head, {**GREEN, "may-fail": "failure"}, end="success")
    forge.check(head, "scan", "failure")
    forge.check(head, "scan", "success")
    os.environ["GITHUB_RUN_ID"] = str(forge.run_workflow(head, {"lap": None}, "treadle", "pull_request_review"))
    assert (on_github.run(), on_github.sample.calls()) == ("done", ["1"])


@pytest.mark.parametrize(
    "later",
    [
        {"jobs": GREEN, "name": "windows"},
        {"jobs": GREEN, "event": "push"},
        {"jobs": {"other": "skipped"}},
        {"jobs": {"test": "skipped", "other": "success"}},
    ],
)
def test_what_does_not_replace_a_failure(on_github, later):
    forge, head = proposed(on_github)
    forge.run_workflow(head, RED, log="ADD lint")
    forge.run_workflow(head, **later)
    on_github.run()
    assert (on_github.states(), on_github.show(BRANCH, "1.txt")) == ({"1": "in_review"}, "done\nlint")


def test_a_fine_grained_token_mends_and_merges_but_not_over_a_check_that_it_cannot_see(on_github):
    forge, head = proposed(on_github, token="fine")
    forge.run_workflow(head, RED, log="ADD lint")
    on_github.run()
    forge.run_workflow(on_github.tip(BRANCH), GREEN)
    forge.check(on_github.tip(BRANCH), "scan", "failure")
    on_github.run()
    assert (on_github.states(), on_github.show(BRANCH, "1.txt")) == ({"1": "in_review"}, "done\nlint")
    on_github.push_to(BRANCH, {"clean": ""})
    forge.run_workflow(on_github.tip(BRANCH), GREEN)
    forge.may_read_actions = False
    assert on_github.run() == "needs_human"
    forge.may_read_actions = True
    assert on_github.run() == "done"


def test_the_merge_queue_is_joined_once_and_left_for_a_review(on_github):
    team, (forge, head) = on_github, proposed(on_github)
    forge.queue = []
    forge.run_workflow(head, GREEN)
    assert "starts no workflow" in why_not(team)
    forge.use("classic")
    team.push_to("main", {"other": ""})
    for _ in range(2):
        why_not(team)
    assert (forge.queue, team.tip(BRANCH)) == ([PULL], head)
    forge.review(PULL, "comment", "ADD more")
    team.run()
    assert (forge.queue, team.show(BRANCH, "1.txt")) == ([], "done\nmore")

    forge.run_workflow(team.tip(BRANCH), GREEN)
    team.run()
    forge.queue.remove(PULL)
    team.lose_ledger()
    team.sample.git("pull", "-q", forge.push_url, "main")
    team.sample.git("commit", "-q", "--allow-empty", "-m", "Earlier work\n\nTreadle-Loop: work")
    team.push()
    team.run()
    assert forge.queue == [] and "has dropped it" in team.ledger().journal.of_kinds(["not merged"])[-1].text
    forge.merge(PULL)
    assert team.run() == "done"


def allowing(*methods):
    flags = (
        "dismiss_stale_reviews_on_push",
        "require_code_owner_review",
        "require_last_push_approval",
        "required_review_thread_resolution",
    )
    parameters = {"allowed_merge_methods": list(methods), "required_approving_review_count": 0}
    return {"type": "pull_request", "parameters": parameters | dict.fromkeys(flags, False)}


@pytest.mark.parametrize(
    ("rules", "methods"),
    [
        ([allowing("merge", "rebase")], ["merge"]),
        ([allowing("merge", "rebase"), {"type": "required_linear_history"}], ["rebase"]),
        ([allowing("merge"), {"type": "required_linear_history"}], []),
    ],
)
def test_the_bases_rules_narrow_the_way_of_merging(on_github, rules, methods):
    forge, head = proposed(on_github)
    forge.rules["main"] = rules
    forge.run_workflow(head, GREEN)
    on_github.run()
    assert forge.merge_methods == methods
    said = on_github.sample.treadle("doctor", "--no-trial", code=None).stdout
    assert ("no way of merging" in said) == (not methods)


def test_an_issue_is_closed_when_its_work_is_merged_into_another_branch_than_the_default(on_github):
    on_github.start(base="next")
    on_github.push_to("next", {"later": ""})
    on_github.forge.file_issue("Write it", CONTRACT)
    on_github.run()
    on_github.forge.merge(PULL)
    assert on_github.forge.is_open(1)
    assert on_github.run() == "done" and not on_github.forge.is_open(1)
