"""A clone with a loop, and the forge that it came from."""

import os
import shutil
import signal
import subprocess
import time

from support.sample import wait_for
from treadle.engine.run import Runner
from treadle.project.context import Project

# It writes the file that the issue asks for, and adds any word that follows "ADD" in its prompt.
AGENT = """
    test -e "$TREADLE_TASK.txt" || echo done > "$TREADLE_TASK.txt"
    sed -n 's/.*ADD \\([a-z]*\\).*/\\1/p' "$PROMPT" | sort -u | while read -r word; do
        grep -qx "$word" "$TREADLE_TASK.txt" || echo "$word" >> "$TREADLE_TASK.txt"
    done
    result '{"status": "pass", "summary": "Wrote the file.", "usage": {"cost_usd": 0.25}}'
"""
CONTRACT = '### Goal\n\nWrite the file.\n\n### Checks\n\n```shell\ncat "$TREADLE_TASK.txt"\n```\n'


def next_second():
    """Forges date things in whole seconds."""
    time.sleep(1.05 - time.time() % 1)


class Team:
    def __init__(self, sample, forge):
        self.sample = sample
        self.forge = forge

    def start(self, script=AGENT, files=None, **keys):
        self.keys = {"tasks": self.forge.tasks, "deliver": "pr", "check": "test ! -e broken", "sandbox": "off"}
        self.configure(agent=self.sample.agent(script), **keys)
        self.push(files)
        self.forge.settle()

    def configure(self, **keys):
        self.keys |= keys
        self.sample.loop(**{key: value for key, value in self.keys.items() if value is not None})

    def push(self, files=None):
        """A person's commit on the base."""
        self.sample.commit(files)
        self.sample.git("push", "-q", self.forge.push_url, "main")

    def push_to(self, branch, files):
        """A person's commit on another branch, made in another clone."""
        clone = self.sample.folder / "elsewhere"
        shutil.rmtree(clone, ignore_errors=True)
        self.sample.git("clone", "-q", self.forge.push_url, str(clone))
        self.sample.git("checkout", "-q", "-B", branch, self.tip(branch) or "HEAD", cwd=clone)
        for name, text in files.items():
            (clone / name).write_text(text)
        self.sample.git("add", "-A", cwd=clone)
        self.sample.git("-c", "user.name=P", "-c", "user.email=p@example.com", "commit", "-qm", "Mine", cwd=clone)
        self.sample.git("push", "-q", "origin", branch, cwd=clone)

    def tip(self, branch):
        return self.sample.git("ls-remote", self.forge.push_url, f"refs/heads/{branch}").partition("\t")[0]

    def show(self, branch, path):
        self.sample.git("fetch", "-q", self.forge.push_url, branch)
        return self.sample.show(path, "FETCH_HEAD")

    def run(self, clock=None, **options):
        """In this process, which is quicker. Returns why the run stopped."""
        return Runner(Project(self.sample.root, clock=clock).open(), **options).run()

    def ledger(self):
        return Project(self.sample.root).ledger("work")

    def states(self):
        return {r.task.id: ":".join(filter(None, (r.state, r.reason))) for r in self.ledger().tasks.all()}

    def fresh_clone(self):
        """As each job of CI begins: with nothing but what the forge has."""
        sample = self.sample
        settings = (sample.root / ".git/config").read_bytes()
        shutil.rmtree(sample.root)
        shutil.rmtree(os.path.expanduser("~/cache/treadle"), ignore_errors=True)
        shutil.rmtree(os.path.expanduser("~/.local"), ignore_errors=True)
        sample.git("clone", "-q", "--no-local", self.forge.push_url, str(sample.root), cwd=sample.folder)
        (sample.root / ".git/config").write_bytes(settings)
        os.environ["CI"] = "true"

    def job(self, once=True, clock=None):
        self.fresh_clone()
        return self.run(clock, once=once)

    def killed_job(self, when, *args):
        """A job whose machine is lost once `when` is true."""
        self.fresh_clone()
        run = self.sample.spawn("run", *args)
        wait_for(lambda: when() or run.poll() is not None, 600)
        assert when(), run.communicate()
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
        # Earlier jobs ran in this process, whose git helpers live until they are collected.
        wait_for(lambda: all(os.path.basename(argv[0]) == "git" for argv in self.sample.survivors() if argv))

    def all_that_is_pushed(self):
        """The content of every object that can be fetched from the forge."""
        mirror = self.sample.folder / "mirror.git"
        shutil.rmtree(mirror, ignore_errors=True)
        self.sample.git("clone", "-q", "--mirror", "--no-local", self.forge.push_url, str(mirror))
        argv = ["git", "-C", mirror, "cat-file", "--batch", "--batch-all-objects"]
        return subprocess.run(argv, capture_output=True, check=True).stdout.decode(errors="replace")

    def lose_ledger(self):
        """As on a fresh CI runner."""
        shutil.rmtree(self.sample.root / ".git/treadle")
        for ref in self.sample.git("for-each-ref", "--format=%(refname)", "refs/treadle").split():
            self.sample.git("update-ref", "-d", ref)
