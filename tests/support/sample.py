"""A real repository, driven through the real command line."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
import time

import psutil
import yaml

from support import forked
from treadle.ledger import integrity_problems
from treadle.ledger.database import Database

BRANCH = "treadle/work"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Sample:
    def __init__(self, folder, root=None):
        self.folder = folder
        self.root = root or folder / "project"
        self.notes = folder / "notes"  # outside the repository, and writable in the sandbox
        self.notes.mkdir(exist_ok=True)
        self.started = []
        if not root:
            self.root.mkdir()
            self.git("init", "-q", "-b", "main")
            with (self.root / ".git/config").open("a") as config:
                config.write("[user]\n\tname = Test\n\temail = test@example.com\n")

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())

    def commit(self, files=None, message="A person's commit"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def agent(self, script, name="agent"):
        """A command that runs this shell script, with the prompt in $PROMPT and $NOTES as a scratch folder."""
        path = self.folder / f"{name}.sh"
        path.write_text(
            f"NOTES={shlex.quote(str(self.notes))}\n"
            'PROMPT=$(mktemp "$NOTES/prompt.XXXXXX"); cat > "$PROMPT"\n'
            'printf "%s\\t%s\\t%s\\n" "$TREADLE_TASK" "$TREADLE_ROLE" "$PROMPT" >> "$NOTES/calls"\n'
            'result() { printf "%s" "$1" > "$TREADLE_RESULT"; }\n'
            'await() { until [ -e "$NOTES/$1" ]; do sleep 0.02; done; }\n' + textwrap.dedent(script) + "\n"
        )
        return f"sh {shlex.quote(str(path))}"

    def loop(self, name="work", instructions="", **keys):
        text = f"---\n{yaml.safe_dump(keys, allow_unicode=True)}---\n{instructions}"
        self.write({f".treadle/loops/{name}.md": text.encode()})

    def start_with(self, tasks, script='echo done > "$TREADLE_TASK.txt"', files=None, **keys):
        """Commit a checklist and a loop. `tasks` is the checklist's text, or a list of titles."""
        listing = tasks if isinstance(tasks, str) else "".join(f"- [ ] {title}\n" for title in tasks)
        keys = {"tasks": "TODO.md", "agent": self.agent(script), "check": "test ! -e broken", **keys}
        self.loop(**{key: value for key, value in keys.items() if value is not None})
        return self.commit({"TODO.md": listing, **(files or {})}, "Start")

    def spawn(self, *args, cwd=None, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(
            [sys.executable, "-m", "treadle", *args],
            cwd=cwd or self.root,
            env={**os.environ, **(env or {})},
            encoding="utf-8",
            start_new_session=True,
            **options,
        )
        self.started.append(process)
        return process

    def treadle(self, *args, code=0, stdin="", cwd=None, env=None):
        """Run a command, and require its exit code unless that is None."""
        if env:  # the interpreter itself may heed it
            process = self.spawn(*args, cwd=cwd, env=env, stdin=subprocess.PIPE)
            out, err = process.communicate(stdin, timeout=600)
            done = subprocess.CompletedProcess(args, process.returncode, out, err)
        else:
            done = forked.run(args, cwd or self.root, stdin)
        assert "fault in Treadle" not in done.stderr, done.stderr
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *args, **options):
        return json.loads(self.treadle(*args, "--json", **options).stdout)

    def tasks(self, *loop):
        return {task["id"]: task for task in self.json("tasks", *loop)}

    def outcomes(self, *loop):
        """Each task's state, or `state:reason`."""
        return {name: ":".join(filter(None, (t["state"], t["reason"]))) for name, t in self.tasks(*loop).items()}

    def _calls(self):
        file = self.notes / "calls"
        return [line.split("\t") for line in file.read_text().splitlines()] if file.exists() else []

    def calls(self):
        return [task for task, _, _ in self._calls()]

    def roles(self):
        return [role for _, role, _ in self._calls()]

    def prompts(self):
        return [(self.notes / file).read_text() for _, _, file in self._calls()]

    def landed(self, branch=BRANCH):
        """The tasks that have a commit on the branch, oldest first."""
        if not self.git("for-each-ref", f"refs/heads/{branch}"):
            return []
        return self.git("log", "--reverse", "--format=%(trailers:key=Treadle-Task,valueonly)", branch).split()

    def show(self, path, revision=BRANCH):
        return self.git("show", f"{revision}:{path}")

    def files(self, revision=BRANCH):
        return set(self.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0")) - {""}

    def checkout_state(self):
        """Everything about the user's checkout that a run must leave alone."""
        paths = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        files = {str(path): path.read_bytes() for path in paths}
        return files, self.git("rev-parse", "HEAD"), self.git("branch", "--show-current"), self.git("ls-files", "-s")

    def ledger_problems(self):
        path = self.root / self.git("rev-parse", "--git-common-dir") / "treadle/ledger.db"
        database = Database(path)
        try:
            return integrity_problems(database)
        finally:
            database.close()

    def survivors(self):
        """Live processes that inherited this test's home folder."""
        found = []
        for process in psutil.process_iter():
            try:
                ours = process.pid != os.getpid() and process.environ().get("HOME_OF_THE_TEST") == os.environ["HOME"]
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process.cmdline())
            except psutil.Error:
                continue
        return found

    def end_processes(self):
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.communicate()
