"""A stand-in for the part of GitHub that Treadle uses, on loopback, laid out as GitHub Enterprise Server is.

Every REST request and reply is validated against GitHub's OpenAPI description. The token is a workflow's own, until
`use` gives another.
"""

import itertools
import json
import os
import re
import subprocess
import sys
import threading
import time
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from support.gitea import LABEL, MAINTAINER, STRANGER
from support.openapi import Operation
from treadle.forges.github import DEQUEUE, DRAFT, EDITED, ENQUEUE, QUEUE, READY, VIEWER

BOT = "github-actions[bot]"
_REPO = "/repos/{owner}/{repo}"
_PAGE = 2  # so that nearly every list has pages
_ROUTES = []
_DENIED = 403, {"message": "Resource not accessible by personal access token"}
# A hook of this kind puts its reason in git's own line, as GitHub does.
_PROC_RECEIVE = """
import subprocess, sys
def read():
    while size := int(sys.stdin.buffer.read(4), 16):
        yield sys.stdin.buffer.read(size - 4).decode().strip()
def write(*lines):
    sys.stdout.write("".join(f"{len(line) + 4:04x}{line}" for line in lines) + "0000")
    sys.stdout.flush()
list(read())
write("version=1")
answers = []
for old, new, ref in (line.split() for line in list(read())):
    differs = subprocess.run(["git", "diff", "--quiet", "main", new, "--", ".github/workflows"]).returncode
    why = "refusing to allow a GitHub App to create or update workflow `ci.yml` without `workflows` permission"
    answers += [f"ng {ref} {why}"] if differs else [f"ok {ref}", "option fall-through"]
write(*answers)
"""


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
        content = b"" if status == 204 else (value if isinstance(value, str) else json.dumps(value)).encode()
        self.send_response(status)
        for name, text in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer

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
                if status in (403, 404):  # any operation may answer so, though few describe it
                    return status, value, {}
                page, headers = given.get("page", 1), {"X-OAuth-Scopes": "repo"} if repository.kind == "classic" else {}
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
        self._issues, self._comments, self._ids = {}, [], itertools.count(1000)
        self._runs, self._checks, self._contexts = [], [], []
        self.kind, self.me, self.merge_methods = "job", BOT, []
        self.may_open_pulls, self.may_read_actions, self.squash_keeps_the_text = True, True, True
        self.has_drafts = True
        self.queue, self.rules = None, {}  # a list, where the base has a merge queue; and by branch
        sample.git("init", "-q", "--bare", "-b", "main", self.push_url)
        sample.git("remote", "add", "origin", f"{self.url}.git")
        sample.git("config", f"url.{self.push_url}.insteadOf", f"{self.url}.git")

    def use(self, kind):
        """The maintainer's `classic` or `fine` token."""
        self.kind, self.me = kind, MAINTAINER

    def refuse_workflows(self, refuse=True):
        hook = Path(self.push_url, "hooks/proc-receive")
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!{sys.executable}{_PROC_RECEIVE}")
        hook.chmod(0o755)
        self._git("config", "receive.procReceiveRefs", "refs/heads/treadle" if refuse else "refs/none")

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
            "_blockers": [],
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

    def reopen(self, number, by=MAINTAINER):
        self._change(number, state="open", state_reason="reopened")
        self._event(number, by, "reopened")

    def block(self, number, by_issue, elsewhere=False):
        self._issues[number]["_blockers"].append(by_issue)
        if elsewhere:
            self._issues[by_issue]["html_url"] = f"{self.site}/other/project/issues/{by_issue}"

    def is_open(self, number):
        return self._issues[number]["state"] == "open"

    def reply(self, number, text, by=MAINTAINER):
        comment = {"id": next(self._ids), "body": text, "user": {"login": by}, "created_at": _now()}
        self._comments.append(comment | {"_on": number})
        self._change(number, comments=self._issues[number]["comments"] + 1)

    def comments(self, number):
        return [
            c["body"]
            for c in self._comments
            if c["_on"] == number and c["body"].startswith("<!--") and c["user"]["login"] != STRANGER
        ]

    def pulls(self):
        return [
            {"branch": issue["_head"], "state": "merged" if issue.get("_merged") else issue["state"]}
            | {key: issue[key] for key in ("number", "title", "body")}
            | {"draft": issue.get("draft", False)}
            for issue in self._issues.values()
            if "_head" in issue
        ]

    def open_pull(self, branch, title, body, by=BOT, fork=False, base="main"):
        number = self.file_issue(title, body, by, ())
        self._change(number, _head=branch, _base=base, _fork=fork, _sha="0" * 40, pull_request={})
        return number

    def mark_ready(self, number):
        self._change(number, draft=False)

    def own_issues(self):
        """Those that Treadle has opened."""
        own = (i for i in self._issues.values() if "_head" not in i and (i["body"] or "").startswith("<!--"))
        return [{key: issue[key] for key in ("number", "title", "body", "state")} for issue in own]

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
        self.run_workflow(commit, {"ci": None if state == "pending" else state}, log=text)

    def run_workflow(self, commit, jobs, name="ci", event="pull_request", end=..., log=""):
        """`jobs` are conclusions by name. A run that awaits approval, or could not start, has none."""
        ends = (None, "failure", "cancelled", "success", "skipped")
        end, run = next(e for e in ends if e in jobs.values()) if end is ... else end, next(self._ids)
        named = {"id": run, "name": name, "workflow_id": sum(name.encode())}
        self._runs.insert(0, named | {"event": event, "conclusion": end, "head_sha": commit})
        for job, conclusion in jobs.items():
            self.logs[self.check(commit, job, conclusion, "github-actions", run)] = "".join(
                f"2026-01-01T00:00:00.0000000Z {line}\n" for line in log.split("\n")
            )
        return run

    def check(self, commit, name, conclusion, app="previews", run=None):
        check = {"id": next(self._ids), "name": name, "conclusion": conclusion, "head_sha": commit}
        self._checks.append(check | {"status": "completed" if conclusion else "queued", "_app": app, "_run": run})
        return check["id"]

    def status(self, commit, context, state):
        self._contexts.append({"context": context, "state": state, "_on": commit})

    def merge(self, number):
        """By squashing, with the pull request's text as the message. Its branch is deleted."""
        issue, head = self._issues[number], self._pull(number)["head"]["sha"]
        tree = self._git("merge-tree", "--write-tree", issue["_base"], head)
        message = f"{issue['title']}\n\n{issue['body'] * self.squash_keeps_the_text}"
        commit = self._git("commit-tree", tree, "-p", issue["_base"], "-m", message)
        self._git("update-ref", f"refs/heads/{issue['_base']}", commit)
        self._git("update-ref", "-d", f"refs/heads/{issue['_head']}")
        self._change(number, state="closed", _merged=commit, _merged_at=_now())
        self.queue = self.queue and [other for other in self.queue if other != number]
        heeded = issue["body"] if issue["_base"] == "main" else ""
        for closed in re.findall(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)", heeded):
            self.close(int(closed))
        return commit

    def settle(self):
        pass

    def graphql(self, query, variables):
        if query == VIEWER:
            return {"viewer": {"login": BOT}}
        if query == QUEUE:
            number, queue = variables["number"], self.queue
            found = {"isMergeQueueEnabled": queue is not None, "isInMergeQueue": number in (queue or ())}
            return {"repository": {"pullRequest": {"id": f"PR_{number}", **found}}}
        if query in (ENQUEUE, DEQUEUE):
            number = int(variables["id"].removeprefix("PR_"))
            if query == DEQUEUE:
                self.queue.remove(number)
                return {"dequeuePullRequest": {"clientMutationId": None}}
            assert self.me != BOT, "this starts no run, and is evicted"
            assert variables["head"] == self._pull(number)["head"]["sha"]
            self.queue.append(number)
            return {"enqueuePullRequest": {"clientMutationId": None}}
        if query in (READY, DRAFT):
            self._change(int(variables["id"].removeprefix("PR_")), draft=query == DRAFT)
            return {re.search(r"\{ (\w+)", query)[1]: {"clientMutationId": None}}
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
            "draft": issue.get("draft", False),
            "merged_at": issue.get("_merged_at"),
            "merge_commit_sha": issue.get("_merged"),
        }

    @_route("GET", "/user")
    def _user(self, body):
        if self.me == BOT:
            return 403, {"message": "Resource not accessible by integration"}
        return 200, {"login": self.me}

    @_route("GET", _REPO)
    def _repository(self, body, **_):
        return 200, {"id": 1, "default_branch": "main", "allow_squash_merge": True, "has_issues": True}

    @_route("GET", _REPO + "/collaborators/{username}/permission")
    def _permission(self, body, username, **_):
        if username.endswith("[bot]"):
            return 200, {"permission": "none"}
        return 200, {"permission": "admin" if username == MAINTAINER else "read"}

    @_route("GET", _REPO + "/issues")
    def _list_issues(self, body, state, labels=None, creator=None, **_):
        found = (i for i in reversed(self._issues.values()) if i["state"] == state)
        found = (i for i in found if {"name": labels} in i["labels"] or i["user"]["login"] == creator)
        return 200, [_public(i) | {"issue_dependencies_summary": {"blocked_by": len(i["_blockers"])}} for i in found]

    @_route("GET", _REPO + "/issues/{issue_number}/dependencies/blocked_by")
    def _blockers(self, body, issue_number, **_):
        return 200, [_public(self._issues[other]) for other in self._issues[issue_number]["_blockers"]]

    @_route("GET", _REPO + "/labels")
    def _labels(self, body, **_):
        return 200, [{"name": LABEL}]

    @_route("GET", _REPO + "/branches/{branch}")
    def _branch(self, body, **_):
        return 200, {"protection": {"required_status_checks": {"contexts": []}}}

    @_route("GET", _REPO + "/rules/branches/{branch}")
    def _rules(self, body, branch, **_):
        return 200, self.rules.get(branch.partition("/")[0], [])

    @_route("GET", _REPO + "/issues/{issue_number}")
    def _issue(self, body, issue_number, **_):
        issue = self._issues.get(issue_number)
        return (200, _public(issue)) if issue else (404, {"message": "Not Found"})

    @_route("POST", _REPO + "/issues")
    def _add_issue(self, body, **_):
        return 201, _public(self._issues[self.file_issue(body["title"], body["body"], self.me, ())])

    @_route("PATCH", _REPO + "/issues/{issue_number}")
    def _edit_issue(self, body, issue_number, **_):
        self._change(issue_number, **body)
        return 200, _public(self._issues[issue_number])

    @_route("GET", _REPO + "/issues/{issue_number}/events")
    def _events(self, body, issue_number, **_):
        return 200, self._issues[issue_number]["_events"]

    @_route("GET", _REPO + "/issues/{issue_number}/comments")
    def _list_comments(self, body, issue_number, **_):
        return 200, [_public(comment) for comment in self._comments if comment["_on"] == issue_number]

    @_route("POST", _REPO + "/issues/{issue_number}/comments")
    def _add_comment(self, body, issue_number, **_):
        self.reply(issue_number, body["body"], self.me)
        return 201, _public(self._comments[-1])

    @_route("PATCH", _REPO + "/issues/comments/{comment_id}")
    def _edit_comment(self, body, comment_id, **_):
        if not (comment := next((comment for comment in self._comments if comment["id"] == comment_id), None)):
            return 404, {"message": "Not Found"}
        comment |= body
        self._change(comment["_on"])
        return 200, _public(comment)

    @_route("DELETE", _REPO + "/issues/comments/{comment_id}")
    def _delete_comment(self, body, comment_id, **_):
        self._comments = [comment for comment in self._comments if comment["id"] != comment_id]
        return 204, ""

    @_route("GET", _REPO + "/pulls")
    def _list_pulls(self, body, state, head=None, **_):
        pulls = (self._pull(number) for number, issue in reversed(self._issues.items()) if "_head" in issue)
        found = (pull for pull in pulls if head in (None, f"{MAINTAINER}:{pull['head']['ref']}"))
        return 200, [pull for pull in found if state in ("all", pull["state"])]

    @_route("POST", _REPO + "/pulls")
    def _add_pull(self, body, **_):
        # GitHub refuses a second open one from a branch. This does not, so that the tests would see it.
        if not self.may_open_pulls:
            return 403, {"message": "GitHub Actions is not permitted to create or approve pull requests."}
        if not self._git("rev-parse", "-q", "--verify", body["head"], check=False):
            return 422, {"message": "Validation Failed"}
        if body.get("draft") and not self.has_drafts:
            return 422, {"message": "Draft pull requests are not supported in this repository."}
        number = self.open_pull(body["head"], body["title"], body["body"], self.me, base=body["base"])
        self._change(number, draft=body.get("draft", False))
        return 201, self._pull(number)

    @_route("GET", _REPO + "/pulls/{pull_number}")
    def _get_pull(self, body, pull_number, **_):
        pull = self._pull(pull_number)
        red = any(c["head_sha"] == pull["head"]["sha"] and c["conclusion"] == "failure" for c in self._checks)
        return 200, pull | {"mergeable_state": "unstable" if red else "clean"}

    @_route("PATCH", _REPO + "/pulls/{pull_number}")
    def _edit_pull(self, body, pull_number, **_):
        self._change(pull_number, **body)
        return 200, self._pull(pull_number)

    @_route("PUT", _REPO + "/pulls/{pull_number}/merge")
    def _merge_pull(self, body, pull_number, **_):
        if self.queue is not None:
            return 405, {"message": "Changes must be made through the merge queue"}
        if body["sha"] != self._pull(pull_number)["head"]["sha"]:
            return 409, {"message": "Head branch was modified"}
        self.merge_methods.append(body["merge_method"])
        return 200, {"sha": self.merge(pull_number), "merged": True}

    @_route("GET", _REPO + "/pulls/{pull_number}/reviews")
    def _reviews(self, body, pull_number, **_):
        return 200, self._issues[pull_number]["_reviews"]

    @_route("GET", _REPO + "/pulls/{pull_number}/comments")
    def _remarks(self, body, pull_number, **_):
        return 200, self._issues[pull_number]["_remarks"]

    @_route("GET", _REPO + "/commits/{ref}/check-runs")
    def _check_runs(self, body, ref, **_):
        checks = [_public(c) | {"app": {"slug": c["_app"]}} for c in self._checks if c["head_sha"] == ref]
        return _DENIED if self.kind == "fine" else (200, {"check_runs": checks})

    @_route("GET", _REPO + "/commits/{ref}/status")
    def _status(self, body, ref, **_):
        # GitHub says `pending` where there are none.
        return 200, {"state": "pending", "statuses": [_public(s) for s in self._contexts if s["_on"] == ref]}

    @_route("GET", _REPO + "/actions/workflows")
    def _workflows(self, body, **_):
        paths = self._git("ls-tree", "--name-only", "main", ".github/workflows/").split()
        return 200, {"workflows": [{"name": Path(path).stem, "path": path, "state": "active"} for path in paths]}

    @_route("GET", _REPO + "/actions/runs")
    def _list_runs(self, body, head_sha, **_):
        runs = [run for run in self._runs if run["head_sha"] == head_sha]
        return (200, {"workflow_runs": runs}) if self.may_read_actions else _DENIED

    @_route("GET", _REPO + "/actions/runs/{run_id}/jobs")
    def _jobs(self, body, run_id, **_):
        return 200, {"jobs": [_public(check) for check in self._checks if check["_run"] == run_id]}

    @_route("GET", _REPO + "/actions/jobs/{job_id}/logs")
    def _log(self, body, job_id, **_):
        return 302, f"{self.site}/stored-logs/{job_id}"
