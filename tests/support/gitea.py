"""A real Gitea on loopback, and the people who use one repository on it.

`Repository` and `support.github.Repository` have the same methods, so that one suite runs against both.
"""

import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import httpx

from support.clients import cached, run_installer
from support.environment import INSTALLER
from support.sample import wait_for

VERSION = "1.25.5"
MAINTAINER, STRANGER, BOT = "maintainer", "stranger", "robot"
LABEL = "treadle"
_PASSWORD = "only-for-tests"

_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 5
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = true
[log]
LEVEL = warn
"""


def conda_program(name, version):
    """The path of a pinned program from conda-forge that needs no other package."""
    micromamba = shutil.which("micromamba", path=INSTALLER["PATH"])
    assert micromamba, f"this test installs {name} with micromamba, which is not on PATH"
    options = ("create", "--quiet", "--yes", "--no-deps", "--override-channels", "-c", "conda-forge")
    folder = cached(
        f"{name}-{version}", lambda to: run_installer(micromamba, *options, "-p", to / "env", f"{name}={version}")
    )
    return folder / "env/bin" / name


@contextmanager
def serving():
    # Gitea refuses to run as root, and another user cannot enter root's cache or pytest's folders.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    become = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="gitea-", dir="/tmp") as name, socket.socket() as probe:
        folder = Path(name)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        program = shutil.copy(conda_program("gitea", VERSION), folder)
        (folder / "app.ini").write_text(_SETTINGS.format(port=port))
        for path in (folder, folder / "app.ini"):
            os.chown(path, user.pw_uid, user.pw_gid)
        tools = os.path.dirname(shutil.which("git", path=INSTALLER["PATH"]))
        env = {"HOME": name, "USER": user.pw_name, "PATH": f"{tools}:/usr/bin:/bin", "GITEA_WORK_DIR": name}
        gitea, options = [program, "--config", folder / "app.ini"], {"cwd": folder, "env": env, **become}

        def run(*args):
            done = subprocess.run([*gitea, *args], capture_output=True, text=True, check=False, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        run("migrate")
        tokens = {
            login: run(
                *("admin", "user", "create", "--username", login, "--email", f"{login}@example.com"),
                *("--password", _PASSWORD, "--must-change-password=false", "--admin=false", "--access-token"),
            )
            .partition("successfully created... ")[2]
            .split()[0]
            for login in (MAINTAINER, STRANGER, BOT)
        }
        probe.close()
        with (folder / "log").open("w") as log:
            process = subprocess.Popen([*gitea, "web"], stdout=log, stderr=log, **options)
        try:
            server = Server(
                f"http://127.0.0.1:{port}",
                tokens,
            )
            wait_for(lambda: process.poll() is not None or server.is_up())
            assert process.poll() is None, (folder / "log").read_text()
            yield server
        finally:
            process.kill()
            process.wait()


class Server:
    def __init__(self, url, tokens):
        self.url, self.tokens = url, tokens
        self.names = (f"project{number}" for number in itertools.count(1))
        self.client = httpx.Client(base_url=f"{url}/api/v1", timeout=120, trust_env=False)

    def is_up(self):
        with suppress(httpx.TransportError):
            return self.client.get("/version").is_success

    def send(self, by, method, path, body=None):
        return self.client.request(method, path, json=body, headers={"Authorization": f"token {self.tokens[by]}"})

    def call(self, by, method, path, body=None):
        response = self.send(by, method, path, body)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None


class Repository:
    """A public repository of the maintainer's. Treadle's token is that of a bot with write access."""

    def __init__(self, server, sample):
        name = next(server.names)
        self._server, self._path = server, f"/repos/{MAINTAINER}/{name}"
        self.url = f"{server.url}/{MAINTAINER}/{name}"
        self.tasks = {"gitea": self.url, "label": LABEL}
        self.token = server.tokens[BOT]
        self.env = {"GITEA_TOKEN": self.token}
        # A person's pushes carry their own credentials; `origin` has none, so Treadle must use its token.
        self.push_url = self.url.replace("://", f"://{MAINTAINER}:{server.tokens[MAINTAINER]}@") + ".git"
        server.call(MAINTAINER, "POST", "/user/repos", {"name": name, "default_branch": "main"})
        self._call("PUT", f"/collaborators/{BOT}", {"permission": "write"})
        self._labels, self._runner = {}, None
        self._label_id(LABEL)
        sample.git("remote", "add", "origin", f"{self.url}.git")

    def file_issue(self, title, body, by=MAINTAINER, labels=(LABEL,)):
        """The labels are the maintainer's."""
        number = self._call("POST", "/issues", {"title": title, "body": body}, by)["number"]
        for label in labels:
            self.label(number, label)
        return number

    def label(self, number, label=LABEL):
        self._call("POST", f"/issues/{number}/labels", {"labels": [self._label_id(label)]})

    def unlabel(self, number):
        self._call("DELETE", f"/issues/{number}/labels/{self._label_id(LABEL)}")

    def edit(self, number, by=MAINTAINER, **fields):
        self._call("PATCH", f"/issues/{number}", fields, by)

    def close(self, number):
        self._call("PATCH", f"/issues/{number}", {"state": "closed"})

    def reopen(self, number, by=MAINTAINER):
        self._call("PATCH", f"/issues/{number}", {"state": "open"}, by)

    def block(self, number, by_issue):
        owner, name = self._path.split("/")[2:]
        self._call("POST", f"/issues/{number}/dependencies", {"owner": owner, "repo": name, "index": by_issue})

    def is_open(self, number):
        return self._call("GET", f"/issues/{number}")["state"] == "open"

    def reply(self, number, text, by=MAINTAINER):
        self._call("POST", f"/issues/{number}/comments", {"body": text}, by)

    def comments(self, number):
        """Treadle's."""
        return [c["body"] for c in self._call("GET", f"/issues/{number}/comments") if c["user"]["login"] == BOT]

    def pulls(self):
        return [
            {"branch": pull["head"]["label"], "state": "merged" if pull["merged"] else pull["state"]}
            | {key: pull[key] for key in ("number", "title", "body", "draft")}
            for pull in sorted(self._all("/pulls?state=all"), key=lambda pull: pull["number"])
        ]

    def mark_ready(self, number):
        title = self._call("GET", f"/pulls/{number}")["title"]
        self._call("PATCH", f"/pulls/{number}", {"title": title.removeprefix("WIP: ")})

    def own_issues(self):
        """Those that Treadle has opened."""
        own = sorted(self._all(f"/issues?state=all&type=issues&created_by={BOT}"), key=lambda issue: issue["number"])
        return [{key: issue[key] for key in ("number", "title", "body", "state")} for issue in own]

    def review(self, number, verdict, body="", remarks=(), by=MAINTAINER):
        event = {"changes": "REQUEST_CHANGES", "comment": "COMMENT", "approved": "APPROVED"}[verdict]
        comments = [{"path": file, "new_position": line, "body": text} for file, line, text in remarks]
        self._call("POST", f"/pulls/{number}/reviews", {"event": event, "body": body, "comments": comments}, by)

    def report(self, commit, state, text=""):
        self._call("POST", f"/statuses/{commit}", {"context": "ci", "state": state, "description": text})

    def run_job(self, commit, result, log=""):
        """As a runner of Gitea Actions does: take the next job, which is for this commit, and say how it ended."""
        task = wait_for(lambda: self._as_runner("FetchTask", {}).get("task"))
        assert task["context"]["sha"] == commit
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        rows = [{"time": now, "content": line} for line in log.split("\n")]
        self._as_runner("UpdateLog", {"taskId": task["id"], "rows": rows, "noMore": True})
        self._as_runner("UpdateTask", {"state": {"id": task["id"], "result": f"RESULT_{result}", "stoppedAt": now}})

    def configure(self, **settings):
        self._call("PATCH", "", settings)

    def token_with(self, *scopes, of=BOT):
        wanted = {"name": next(self._server.names), "scopes": scopes}
        return self._server.client.post(f"/users/{of}/tokens", json=wanted, auth=(of, _PASSWORD)).json()["sha1"]

    def protect(self, branch, **settings):
        return self._call("POST", "/branch_protections", {"rule_name": branch, **settings})

    def unprotect(self, branch):
        self._call("DELETE", f"/branch_protections/{quote(branch, safe='')}")

    def merge(self, number):
        """Gitea answers 405 until it has worked out, in the background, that it can."""
        request = ("POST", f"{self._path}/pulls/{number}/merge", {"Do": "squash", "delete_branch_after_merge": True})
        wait_for(lambda: self._server.send(MAINTAINER, *request).is_success)

    def forms(self):
        return self._call("GET", "/issue_templates")

    def settle(self):
        """Gitea works out in the background that a repository has commits."""
        wait_for(lambda: not self._call("GET", "")["empty"])

    def _as_runner(self, procedure, message):
        def send(procedure, message, headers):
            url = f"{self._server.url}/api/actions/runner.v1.RunnerService/{procedure}"
            return self._server.client.post(url, json=message, headers=headers).raise_for_status().json()

        if not self._runner:
            token = self._call("POST", "/actions/runners/registration-token")["token"]
            runner = send("Register", {"name": "test", "token": token, "labels": ["box"]}, {})["runner"]
            self._runner = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
        return send(procedure, message, self._runner)

    def _all(self, path):
        pages = (self._call("GET", f"{path}&page={page}") for page in itertools.count(1))
        return [item for page in itertools.takewhile(bool, pages) for item in page]

    def _label_id(self, name):
        if name not in self._labels:
            self._labels[name] = self._call("POST", "/labels", {"name": name, "color": "#336699"})["id"]
        return self._labels[name]

    def _call(self, method, path, body=None, by=MAINTAINER):
        return self._server.call(by, method, self._path + path, body)
