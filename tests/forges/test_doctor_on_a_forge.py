"""`doctor` finds what the forge will refuse, and changes nothing there."""

import os

import pytest

from treadle.doctor import examine

pytestmark = pytest.mark.outside


def troubles(team):
    found = [each for each in examine(team.sample.root, trial=False) if each.subject in ("forge", "token")]
    assert found and team.forge.pulls() == []
    assert team.sample.git("ls-remote", "--heads", team.forge.push_url).count("refs/") == 1
    return "\n".join(f"{each.level}: {each.message}" for each in found if each.level != "ok")


def test_on_gitea(on_gitea):
    team, forge = on_gitea, on_gitea.forge
    team.start(level=3)
    assert troubles(team) == ""
    forge.protect("main", enable_merge_whitelist=True)
    forge.configure(private=True)
    team.configure(tasks=forge.tasks | {"label": "tredle"})
    for words in ("error: the token may not merge", "cannot find the logs", "no label `tredle`"):
        assert words in troubles(team)
    os.environ["GITEA_TOKEN"] = forge.token_with("read:repository", "read:issue", "read:user", "read:organization")
    for words in ("error: the token cannot comment", "error: the token cannot open pull", "error: git push failed"):
        assert words in troubles(team)


def test_on_github(on_github):
    team, forge = on_github, on_github.forge
    team.start(level=3)
    forge.may_open_pulls = False
    forge.rules = {"treadle": [{"type": "creation"}], "main": [{"type": "merge_queue"}]}
    said = troubles(team)
    for words in ("not permitted to create", "CI waits for approval", "(creation)", "cannot use the merge queue"):
        assert words in said
    forge.may_open_pulls, forge.rules = True, {}
    forge.use("classic")
    assert troubles(team) == "warning: the token cannot push a change to a workflow file"
    forge.use("fine")
    forge.may_read_actions = False
    assert "error: the token cannot see how CI ends" in (said := troubles(team)) and "check runs" in said
