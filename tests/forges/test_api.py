"""The HTTP client against a scripted server on loopback, with a clock that only counts."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from treadle.errors import Halted, TreadleError
from treadle.forges import HaltingClock, open_forge
from treadle.forges.address import Address
from treadle.forges.base import ForgeError, Pull
from treadle.process.clock import Clock

DATE = {"Date": "Thu, 01 Jan 2026 00:00:00 GMT"}
NOW = 1767225600


def issue(number, **fields):
    plain = {"title": "T", "state": "open", "html_url": "", "updated_at": "2026-01-01T09:00:00+09:00", "body": None}
    return {"number": number, "user": None, "labels": [{"name": "Treadle"}], **plain, **fields}


class Scripted(Clock):
    def __init__(self):
        self.replies, self.asked, self.slept = [], [], []

    def sleep(self, seconds):
        self.slept.append(seconds)

    def forge(self, *replies, kind="github"):
        """A reply is a status, a body and headers; None drops the connection. The last is repeated."""
        self.replies = list(replies)
        return open_forge(Address(kind, self.site, "o", "r"), self)


@pytest.fixture
def server():
    script = Scripted()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            script.asked.append((self.command, self.path, self.headers["Authorization"]))
            if reply := script.replies.pop(0) if len(script.replies) > 1 else script.replies[0]:
                status, body, headers = reply
                self.send_response_only(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_POST = do_GET

    os.environ.update(GH_TOKEN="secret-one", GITEA_TOKEN="secret-two")
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        script.site = f"http://127.0.0.1:{http.server_port}"
        os.environ["GITHUB_SERVER_URL"] = script.site
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield script
        http.shutdown()


def test_pages_are_followed_and_only_labelled_issues_are_kept(server):
    link = {"Link": f'<{server.site.replace("http:", "https:")}/api/v3/repositories/1/issues?after=x>; rel="next"'}
    first = [issue(9), issue(8, pull_request={"url": ""}), issue(7, labels=[])]
    issues = server.forge((200, first, link), (200, [issue(9), issue(2, pull_request=None)], {})).issues("treadle")
    assert [(i.number, i.body, i.author, i.updated) for i in issues] == [(2, "", "", NOW), (9, "", "", NOW)]
    assert server.asked[1] == ("GET", "/api/v3/repositories/1/issues?after=x", "token secret-one")


@pytest.mark.parametrize(
    ("reply", "slept"),
    [
        ((429, {}, {"Retry-After": "30"}), 30),
        ((503, b"", {"Retry-After": "Thu, 01 Jan 2026 00:00:45 GMT", **DATE}), 45),
        ((403, {}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(NOW + 100), **DATE}), 101),
        ((403, {"message": "You have exceeded a secondary rate limit"}, {}), 60),
        ((502, b"<html>", {}), 1),
        (None, 1),
    ],
)
def test_it_waits_as_long_as_it_is_asked_to(server, reply, slept):
    assert len(server.forge(reply, (200, [issue(1)], {})).issues("treadle")) == 1
    assert server.slept == [slept]


@pytest.mark.parametrize("kind", ["github", "gitea"])
@pytest.mark.parametrize(
    ("reply", "words", "requests"),
    [
        ((500, {}, {}), "answered 500", 5),
        (None, "cannot be reached", 5),
        ((200, b"<html>Sign in</html>", {}), "something other than", 1),
        ((200, {"message": "ok"}, {}), "something other than", 1),
        ((401, {"message": "Bad credentials"}, {}), "has expired", 1),
        ((403, {"message": "No"}, {"X-RateLimit-Remaining": "9"}), "write access", 1),
        ((404, {}, {}), "repository's name", 1),
        ((429, {}, {"Retry-After": "3600"}), "no more requests for 1h", 1),
    ],
)
def test_a_fault_on_a_later_page_is_never_a_shorter_list(server, kind, reply, words, requests):
    first = (200, [issue(1)], {"Link": '</api/v3/more>; rel="next"'})
    with pytest.raises(ForgeError, match=words) as raised:
        server.forge(first, reply, kind=kind).issues("treadle")
    assert len(server.asked) == 1 + requests
    assert "secret" not in str(raised.value)


def test_a_halt_ends_a_wait(server):
    address = server.forge((429, {}, {"Retry-After": "600"})).address
    with pytest.raises(Halted):
        open_forge(address, HaltingClock(lambda: True)).issues("treadle")


def test_a_list_with_no_end_is_refused(server):
    with pytest.raises(ForgeError, match="more than 200 pages"):
        server.forge((200, [issue(1)], {}), kind="gitea").issues("treadle")


def test_a_write_is_sent_again_only_once_it_is_known_to_be_missing(server):
    made = {"id": 5, "body": "Hello"}
    assert server.forge((502, {}, {}), (200, [], {}), (201, made, {})).add_comment(1, "Hello").id == 5
    assert [method for method, _, _ in server.asked] == ["POST", "GET", "POST"]


def test_an_outage_does_not_read_as_no_write_access(server):
    with pytest.raises(ForgeError):
        server.forge((500, {}, {})).can_write("someone")


def test_in_an_organisation_gitea_must_itself_say_who_can_write(server):
    with pytest.raises(ForgeError, match="administrator"):
        server.forge((403, {}, {}), (200, {"id": 1}, {}), kind="gitea").can_write("someone")


def test_gitea_is_given_time_to_see_that_it_can_merge(server):
    side = {"ref": "b", "sha": "abc"}
    pull = (200, {"number": 1, "html_url": "", "state": "open", "head": side, "base": side}, {})
    forge = server.forge(
        pull, (200, {"id": 1}, {}), (405, {"message": "Please try again later"}, {}), pull, (200, b"", {}), kind="gitea"
    )
    assert (forge.merge(forge.pull(1)), server.slept) == ("", [1])


def test_the_token_comes_from_the_environment_and_then_from_gh(server, tmp_path):
    os.environ["GITHUB_TOKEN"] = "second\n"
    assert server.forge().token == "secret-one"
    del os.environ["GH_TOKEN"]
    assert server.forge().token == "second"
    os.environ["GITHUB_TOKEN"] = "全角"
    with pytest.raises(TreadleError, match="no token has"):
        server.forge()
    del os.environ["GITHUB_TOKEN"]
    with pytest.raises(TreadleError, match="gh auth login"):
        server.forge()
    (tmp_path / "gh").write_text('#!/bin/sh\necho "$1-$2-$4"\n')
    (tmp_path / "gh").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path}"
    assert server.forge().token == f"auth-token-{server.site.removeprefix('http://')}"


@pytest.mark.parametrize(
    ("site", "variables", "token"),
    [
        ("https://github.com", {}, "hosted"),
        ("https://corp.ghe.com", {}, "hosted"),
        ("https://github.corp.test", {}, "enterprise"),
        ("https://github.corp.test", {"GH_ENTERPRISE_TOKEN": ""}, "its-own-login"),
        ("https://github.corp.test", {"GH_ENTERPRISE_TOKEN": "", "GH_HOST": "github.corp.test"}, "its-own-login"),
        ("https://github.corp.test", {"GH_HOST": "github.other.test"}, "its-own-login"),
        ("https://a.test", {"GH_ENTERPRISE_TOKEN": "", "GITHUB_SERVER_URL": "https://a.test"}, "hosted"),
        ("https://github.com", {"GITHUB_SERVER_URL": "https://a.test"}, "its-own-login"),
    ],
)
def test_a_token_is_only_for_its_own_host(tmp_path, site, variables, token):
    """Opening a forge sends nothing. The real `gh` too would give a variable's token before its own login."""
    (tmp_path / "gh").write_text('#!/bin/sh\necho "${GH_TOKEN:-${GH_ENTERPRISE_TOKEN:-its-own-login}}"\n')
    (tmp_path / "gh").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path}"
    os.environ.update({"GH_TOKEN": "hosted", "GH_ENTERPRISE_TOKEN": "enterprise", **variables})
    assert open_forge(Address("github", site, "o", "r"), Clock()).token == token


def test_the_jobs_token_takes_over_from_one_that_expires_but_not_from_a_wrong_one(server):
    os.environ.update(GITHUB_ACTIONS="true", GITHUB_TOKEN="the-jobs")
    found, expired = (200, [], {}), (401, {"message": "Bad credentials"}, {})
    with pytest.raises(ForgeError, match="401"):
        server.forge(expired, found).issues("treadle")
    forge = server.forge(found, expired, found)
    assert (forge.renew_token(), forge.renew_token(), forge.issues("treadle")) == (False, True, [])
    assert server.asked[-1][2] == "token the-jobs"


PULL = Pull(1, "", "", "", "treadle/work--1", "0" * 40, "main", "open")
QUEUED = {"data": {"repository": {"pullRequest": {"id": "1", "isMergeQueueEnabled": True, "isInMergeQueue": False}}}}


def test_only_a_server_that_does_not_know_merge_queues_is_taken_to_have_none(server):
    def erring(**error):
        return 200, {"errors": [error]}, {**DATE, "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(NOW + 99)}

    limited = erring(type="RATE_LIMITED", message="API rate limit exceeded")
    assert (server.forge(limited, (200, QUEUED, {})).queue(PULL), server.slept) == ("outside", [100])
    with pytest.raises(ForgeError, match="takes no more requests"):
        server.forge(limited).queue(PULL)
    with pytest.raises(ForgeError, match="Something went wrong"):
        server.forge(erring(message="Something went wrong")).queue(PULL)
    assert server.forge(erring(extensions={"code": "undefinedField"})).queue(PULL) == "none"
