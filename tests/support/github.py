"""A stand-in for the part of GitHub that Treadle uses, on loopback, laid out as GitHub Enterprise Server is.

Every REST request and reply is validated against GitHub's OpenAPI description. The token behaves as that of a workflow.
"""

import itertools
import json
import os
import re
import subprocess
import threading
import time
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from support.gitea import LABEL, MAINTAINER
from support.openapi import Operation
from treadle.forges.github import EDITED, VIEWER

BOT = "github-actions[bot]"
_REPO = "/repos/{owner}/{repo}"
_PAGE = 2  # so that nearly every list has pages
_ROUTES = []


def _route(method, template):
    return lambda function: _ROUTES.append((method, template, function)) or function


def _now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _public(item):
    return {key: value for key, value in item.items() if not key.startswith("_")}


@contextmanager
def serving(sample):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.repository = Repository(f"http://127.0.0.1:{server.server_port}", sample)
        server.operations = [(Operation(method, template), function) for method, template, function in _ROUTES]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.repository
        finally:
            server.shutdown()
    assert not server.repository.violations, "\n".join(server.repository.violations)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        repository = self.server.repository
        try:
            with repository.lock:
                status, value, headers = self._reply(repository)
        except Exception:
            repository.violations.append(f"{self.command} {self.path}\n{traceback.format_exc()[-1500:]}")
            status, value, headers = 400, {"message": "the stand-in refuses this"}, {}
        content = (value if isinstance(value, str) else json.dumps(value)).encode()
        self.send_response(status)
        for name, text in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def _reply(self, repository):
        url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        body, query = json.loads(self.rfile.read(length)) if length else None, dict(parse_qsl(url.query))
        if url.path.startswith("/stored-logs/"):
            return 200, repository.logs[int(url.path.split("/")[2])], {}
        assert self.headers["Authorization"] == f"token {repository.token}"
        if url.path == "/api/graphql":
            return 200, {"data": repository.graphql(**body)}, {}
        for operation, function in self.server.operations:
            if operation.method == self.command and (found := operation.pattern.fullmatch(url.path[len("/api/v3") :])):
                given = operation.check_request({k: unquote(v) for k, v in found.groupdict().items()}, query, body)
                status, value = function(repository, body, **given)
                if status == 302:
                    return status, "", {"Location": value}
                page, headers = given.get("page", 1), {}
                if isinstance(value, list):
                    if len(value) > page * _PAGE:
                        following = f"{repository.site}{url.path}?{urlencode({**query, 'page': page + 1})}"
                        headers["Link"] = f'<{following}>; rel="next"'
                    value = value[(page - 1) * _PAGE : page * _PAGE]
                return status, operation.reply(status, value), headers
        raise AssertionError("no such operation")


class Repository:
    """What people do, as in `support.gitea.Repository`; then what the API answers."""

    def __init__(self, site, sample):
        self.site, self.url = site, f"{site}/{MAINTAINER}/project"
        self.tasks = {"github": f"{MAINTAINER}/project", "label": LABEL}
        self.token = "a-token-for-the-stand-in"
        self.env = {"GITHUB_TOKEN": self.token, "GITHUB_SERVER_URL": site}
        self.push_url = str(sample.folder / "github.git")
        self.lock, self.violations, self.logs = threading.RLock(), [], {}
        self._issues, self._comments, self._runs, self._ids = {}, [], {}, itertools.count(1000)
        sample.git("init", "-q", "--bare", "-b", "main", self.push_url)
        sample.git("remote", "add", "origin", f"{self.url}.git")
        sample.git("config", f"url.{self.push_url}.insteadOf", f"{self.url}.git")

    def file_issue(self, title, body, by=MAINTAINER, labels=(LABEL,)):
        number = len(self._issues) + 1
        self._issues[number] = {
            "number": number,
            "title": title,
            "body": body or None,
            "user": {"login": by},
            "state": "open",
            "html_url": f"{self.url}/issues/{number}",
            "labels": [],
            "updated_at": _now(),
            "comments": 0,
            "_events": [],
            "_edited": None,
            "_reviews": [],
            "_remarks": [],
        }
        for label in labels:
            self.label(number, label)
        return number

    def label(self, number, label=LABEL, by=MAINTAINER):
        self._change(number, labels=[*self._issues[number]["labels"], {"name": label}])
        self._event(number, by, "labeled", label={"name": label})

    def unlabel(self, number):
        self._change(number, labels=[label for label in self._issues[number]["labels"] if label["name"] != LABEL])
        self._event(number, MAINTAINER, "unlabeled", label={"name": LABEL})

    def edit(self, number, by=MAINTAINER, **fields):
        self._change(number, **fields, **({"_edited": _now()} if "body" in fields else {}))
        if "title" in fields:
            self._event(number, by, "renamed", rename={"to": fields["title"]})

    def close(self, number):
        self._change(number, state="closed")

    def is_open(self, number):
        return self._issues[number]["state"] == "open"

    def reply(self, number, text, by=MAINTAINER):
        self._comments.append({"id": next(self._ids), "body": text, "user": {"login": by}, "_on": number})
        self._change(number, comments=self._issues[number]["comments"] + 1)

    def comments(self, number):
        return [c["body"] for c in self._comments if (c["_on"], c["user"]["login"]) == (number, BOT)]

    def pulls(self):
        return [
            {"branch": issue["_head"], "state": "merged" if issue.get("_merged") else issue["state"]}
            | {key: issue[key] for key in ("number", "title", "body")}
            for issue in self._issues.values()
            if "_head" in issue
        ]

    def open_pull(self, branch, title, body, by=BOT, fork=False, base="main"):
        number = self.file_issue(title, body, by, ())
        self._change(number, _head=branch, _base=base, _fork=fork, _sha="0" * 40, pull_request={})
        return number

    def review(self, number, verdict, body="", remarks=(), by=MAINTAINER):
        state = {"changes": "CHANGES_REQUESTED", "comment": "COMMENTED", "approved": "APPROVED"}[verdict]
        review = {"id": next(self._ids), "state": state, "body": body, "user": {"login": by}}
        self._issues[number]["_reviews"].append(review)
        self._issues[number]["_remarks"] += [
            {"id": next(self._ids), "pull_request_review_id": review["id"], "path": file, "line": line, "body": text}
            for file, line, text in remarks
        ]

    def report(self, commit, state, text=""):
        """As a job of GitHub Actions, whose output is in its log."""
        ended, job = state != "pending", next(self._ids)
        self.logs[job] = f"2026-01-01T00:00:00.0000000Z {text}\n"
        self._runs[commit] = {
            "id": job,
            "name": "ci",
            "app": {"slug": "github-actions"},
            "status": "completed" if ended else "queued",
            "conclusion": state if ended else None,
        }

    def merge(self, number):
        """By squashing, with the pull request's text as the message. Its branch is deleted."""
        issue, head = self._issues[number], self._pull(number)["head"]["sha"]
        tree = self._git("merge-tree", "--write-tree", issue["_base"], head)
        commit = self._git("commit-tree", tree, "-p", issue["_base"], "-m", f"{issue['title']}\n\n{issue['body']}")
        self._git("update-ref", f"refs/heads/{issue['_base']}", commit)
        self._git("update-ref", "-d", f"refs/heads/{issue['_head']}")
        self._change(number, state="closed", _merged=commit)
        for closed in re.findall(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)", issue["body"]):
            self.close(int(closed))
        return commit

    def settle(self):
        pass

    def graphql(self, query, variables):
        if query == VIEWER:
            return {"viewer": {"login": BOT}}
        assert query == EDITED
        return {"repository": {"issue": {"lastEditedAt": self._issues[variables["number"]]["_edited"]}}}

    def _change(self, number, **fields):
        self._issues[number] |= {**fields, "updated_at": _now()}

    def _event(self, number, by, event, **fields):
        self._issues[number]["_events"].append({"event": event, "actor": {"login": by}, "created_at": _now(), **fields})

    def _git(self, *args, check=True):
        argv = ["git", "-c", "user.name=GitHub", "-c", "user.email=github@example.com", "-C", self.push_url, *args]
        return subprocess.run(argv, env=os.environ, capture_output=True, text=True, check=check).stdout.strip()

    def _pull(self, number):
        issue = self._issues[number]
        if issue["state"] == "open":
            issue["_sha"] = self._git("rev-parse", "-q", "--verify", issue["_head"], check=False) or issue["_sha"]
        return {key: issue[key] for key in ("number", "title", "body", "user", "state")} | {
            "html_url": f"{self.url}/pull/{number}",
            "head": {"ref": issue["_head"], "sha": issue["_sha"], "repo": {"id": 2 if issue["_fork"] else 1}},
            "base": {"ref": issue["_base"], "repo": {"id": 1}},
            "merged_at": _now() if issue.get("_merged") else None,
            "merge_commit_sha": issue.get("_merged"),
        }

    @_route("GET", "/user")
    def _user(self, body):
        return 403, {"message": "Resource not accessible by integration"}

    @_route("GET", _REPO)
    def _repository(self, body, **_):
        return 200, {"id": 1, "default_branch": "main", "allow_squash_merge": True}

    @_route("GET", _REPO + "/collaborators/{username}/permission")
    def _permission(self, body, username, **_):
        if username.endswith("[bot]"):
            return 404, {"message": f"{username} is not a user"}
        return 200, {"permission": "admin" if username == MAINTAINER else "read"}

    @_route("GET", _REPO + "/issues")
    def _list_issues(self, body, state, labels, **_):
        found = (i for i in reversed(self._issues.values()) if i["state"] == state and {"name": labels} in i["labels"])
        return 200, list(map(_public, found))

    @_route("GET", _REPO + "/issues/{issue_number}")
    def _issue(self, body, issue_number, **_):
        issue = self._issues.get(issue_number)
        return (200, _public(issue)) if issue else (404, {"message": "Not Found"})

    @_route("GET", _REPO + "/issues/{issue_number}/events")
    def _events(self, body, issue_number, **_):
        return 200, self._issues[issue_number]["_events"]

    @_route("GET", _REPO + "/issues/{issue_number}/comments")
    def _list_comments(self, body, issue_number, **_):
        return 200, [_public(comment) for comment in self._comments if comment["_on"] == issue_number]

    @_route("POST", _REPO + "/issues/{issue_number}/comments")
    def _add_comment(self, body, issue_number, **_):
        self.reply(issue_number, body["body"], BOT)
        return 201, _public(self._comments[-1])

    @_route("PATCH", _REPO + "/issues/comments/{comment_id}")
    def _edit_comment(self, body, comment_id, **_):
        comment = next(comment for comment in self._comments if comment["id"] == comment_id)
        comment |= body
        self._change(comment["_on"])
        return 200, _public(comment)

    @_route("GET", _REPO + "/pulls")
    def _list_pulls(self, body, state, head=None, **_):
        pulls = (self._pull(number) for number, issue in reversed(self._issues.items()) if "_head" in issue)
        found = (pull for pull in pulls if head in (None, f"{MAINTAINER}:{pull['head']['ref']}"))
        return 200, [pull for pull in found if state in ("all", pull["state"])]

    @_route("POST", _REPO + "/pulls")
    def _add_pull(self, body, **_):
        # GitHub refuses a second open one from a branch. This does not, so that the tests would see it.
        self._git("rev-parse", "--verify", body["head"])
        return 201, self._pull(self.open_pull(body["head"], body["title"], body["body"], base=body["base"]))

    @_route("GET", _REPO + "/pulls/{pull_number}")
    def _get_pull(self, body, pull_number, **_):
        return 200, self._pull(pull_number)

    @_route("PATCH", _REPO + "/pulls/{pull_number}")
    def _edit_pull(self, body, pull_number, **_):
        self._change(pull_number, **body)
        return 200, self._pull(pull_number)

    @_route("PUT", _REPO + "/pulls/{pull_number}/merge")
    def _merge_pull(self, body, pull_number, **_):
        if body["sha"] != self._pull(pull_number)["head"]["sha"]:
            return 409, {"message": "Head branch was modified"}
        return 200, {"sha": self.merge(pull_number), "merged": True}

    @_route("GET", _REPO + "/pulls/{pull_number}/reviews")
    def _reviews(self, body, pull_number, **_):
        return 200, self._issues[pull_number]["_reviews"]

    @_route("GET", _REPO + "/pulls/{pull_number}/comments")
    def _remarks(self, body, pull_number, **_):
        return 200, self._issues[pull_number]["_remarks"]

    @_route("GET", _REPO + "/commits/{ref}/check-runs")
    def _check_runs(self, body, ref, **_):
        return 200, {"check_runs": [self._runs[ref]] if ref in self._runs else []}

    @_route("GET", _REPO + "/commits/{ref}/status")
    def _status(self, body, **_):
        return 200, {"state": "pending", "statuses": []}  # as GitHub says where there are none

    @_route("GET", _REPO + "/actions/jobs/{job_id}/logs")
    def _log(self, body, job_id, **_):
        return 302, f"{self.site}/stored-logs/{job_id}"
