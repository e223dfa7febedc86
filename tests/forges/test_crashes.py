"""A crash, a lost reply or an outage makes no second push, pull request or comment, and pays for no second call."""

import httpx
import pytest
from support.gitea import STRANGER
from support.team import CONTRACT

from treadle.errors import TreadleError
from treadle.forges.rest import RestForge
from treadle.process.clock import Clock
from treadle.pulls.remote import Remote

pytestmark = pytest.mark.outside
BRANCH = "treadle/work--1"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    sleep = Clock.sleep
    monkeypatch.setattr(Clock, "sleep", lambda self, seconds: sleep(self, min(seconds, 0.01)))


def die_after(patch, owner, name):
    real = getattr(owner, name)

    def dying(*args, **options):
        real(*args, **options)
        raise RuntimeError("crash")

    patch.setattr(owner, name, dying)


@pytest.mark.parametrize("step", ["push", "_open_pull", "add_comment"])
def test_a_crash_after_each_step(team, step):
    team.start()
    team.forge.file_issue("Write it", CONTRACT)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(RuntimeError, match="crash"):
        die_after(patch, Remote if step == "push" else RestForge, step)
        team.run()
    pushed = team.tip(BRANCH)
    team.run()
    assert (team.states(), team.sample.calls(), team.tip(BRANCH)) == ({"1": "in_review"}, ["1"], pushed)
    assert (len(team.forge.pulls()), len(team.forge.comments(1))) == (1, 1)
    assert team.sample.ledger_problems() == []


def test_a_pull_request_that_is_merged_between_a_crash_and_the_next_run(on_github):
    on_github.start(tasks="TODO.md", files={"TODO.md": "- [ ] 1\n"})
    with pytest.MonkeyPatch.context() as patch, pytest.raises(RuntimeError, match="crash"):
        die_after(patch, RestForge, "_open_pull")
        on_github.run()
    on_github.forge.merge(1)
    assert on_github.run() == "done"
    assert (len(on_github.forge.pulls()), on_github.tip(BRANCH)) == (1, "")


def test_every_reply_to_a_write_is_lost(team, monkeypatch):
    team.start()
    team.forge.file_issue("Write it", CONTRACT)
    real, lost = httpx.Client.request, []

    def losing(client, method, url, **options):
        response = real(client, method, url, **options)
        if method == "POST" and not url.endswith("graphql"):
            lost.append(url)
            raise httpx.ReadTimeout("lost")
        return response

    monkeypatch.setattr(httpx.Client, "request", losing)
    team.run()
    assert (team.states(), len(lost)) == ({"1": "in_review"}, 2)
    assert (len(team.forge.pulls()), len(team.forge.comments(1))) == (1, 1)


def test_an_outage_is_an_error_and_takes_no_task_away(on_github, monkeypatch):
    on_github.start("exit 1", limits={"attempts": 1})
    on_github.forge.file_issue("Write it", CONTRACT)
    on_github.run()
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: httpx.Response(503))
    with pytest.raises(TreadleError, match="answered 503"):
        on_github.run()
    assert on_github.states() == {"1": "failed:agent_error"}


def test_someone_elses_branch_is_not_overwritten(on_github):
    on_github.start()
    on_github.push_to(BRANCH, {"mine": "mine\n"})
    on_github.forge.file_issue("Write it", CONTRACT)
    assert on_github.run() == "needs_human"
    assert on_github.show(BRANCH, "mine") == "mine" and "someone else's commits" in on_github.forge.comments(1)[0]
    on_github.sample.git("push", "-q", on_github.forge.push_url, f":{BRANCH}")
    on_github.run()
    assert (on_github.states(), on_github.sample.calls()) == ({"1": "in_review"}, ["1"])


def test_a_stranger_cannot_pass_for_treadle(on_github):
    forge = on_github.forge
    on_github.start()
    forge.file_issue("Write it", CONTRACT)
    forge.reply(1, '<!-- treadle {"loop":"work","state":"failed"} -->', by=STRANGER)
    forge.open_pull(BRANCH, "From a fork", '<!-- treadle {"task":"1"} -->', by=STRANGER, fork=True)
    # An issue form puts its label on in the author's name.
    forge.label(forge.file_issue("By the form", CONTRACT, by=STRANGER, labels=()), by=STRANGER)
    on_github.run()
    assert (on_github.states(), on_github.sample.calls()) == ({"1": "in_review", "3": "needs_human"}, ["1"])
    assert len(forge.comments(1)) == 1
