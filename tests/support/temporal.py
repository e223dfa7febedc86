"""A real Temporal server on loopback, a bare remote, and workers with a clone and a cache each.

A test that starts any of this needs `@pytest.mark.outside`.
"""

import os
import shutil
import socket
import subprocess
import time

import psutil

from support.clients import cached, run_installer
from support.environment import INSTALLER
from support.sample import wait_for

VERSION = "1.7.0"


def program():
    """conda-forge's pinned build; without micromamba, the `temporal` on PATH."""
    if not shutil.which("micromamba", path=INSTALLER["PATH"]):
        found = shutil.which("temporal", path=INSTALLER["PATH"])
        assert found, "these tests need micromamba, or Temporal's CLI, on PATH"
        return found
    package = ("--override-channels", "-c", "conda-forge", f"temporalio-cli={VERSION}")
    folder = cached(
        f"temporal-{VERSION}", lambda to: run_installer("micromamba", "create", "-qyp", to / "env", *package)
    )
    return folder / "env/bin/temporal"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def read_tasks_from(sample, path):
    """An edit to the loop that is not committed, so no worker's clone has it."""
    loop = sample.root / ".treadle/loops/work.md"
    loop.write_text(loop.read_text().replace("TODO.md", path))


class Server:
    def __init__(self, folder):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._folder = folder
        self._program = program()
        self._env = {"HOME": str(folder), "USER": "test"}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self):
        options = ["--headless", "--ip", "127.0.0.1", "--port", str(self.port), "--namespace", "second"]
        with (self._folder / "server.log").open("a") as log:
            self._process = subprocess.Popen(
                [self._program, "server", "start-dev", *options, "--db-filename", self._folder / "temporal.db"],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for(self._is_up, 120)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self._process.kill()
        self._process.wait()

    def ask(self, *args):
        argv = [self._program, *args, "--address", self.address, "--command-timeout", "20s"]
        return subprocess.run(argv, env=self._env, capture_output=True, text=True, check=False)

    def _is_up(self):
        assert self._process.poll() is None, (self._folder / "server.log").read_text()
        time.sleep(0.2)
        with socket.socket() as probe:
            listening = probe.connect_ex(("127.0.0.1", self.port)) == 0
        return listening and self.ask("task-queue", "describe", "--task-queue", "any").returncode == 0


class Machine:
    """A worker's clone. Its agents find the machine's name in $MACHINE."""

    def __init__(self, fleet, name):
        self.name = name
        self.root = fleet.sample.folder / name / "clone"
        self._sample = fleet.sample
        self._log = self.root.with_name("worker.log")
        fleet.sample.git("clone", "-q", "--no-local", str(fleet.remote), str(self.root))

    def start(self, *args, env=None):
        variables = {"MACHINE": self.name, "XDG_CACHE_HOME": str(self.root.with_name("cache")), **(env or {})}
        with self._log.open("a") as log:
            self.process = self._sample.spawn("worker", *args, cwd=self.root, env=variables, stdout=log, stderr=log)
        return self

    def output(self):
        return self._log.read_text()

    def await_output(self, text):
        wait_for(lambda: self.process.poll() is not None or text in self.output())
        assert text in self.output(), self.output()


class Fleet:
    """With no server, attempts run on this machine, so that one test can serve both executors."""

    def __init__(self, sample, server=None):
        self.sample = sample
        self.server = server
        self.remote = sample.folder / "remote.git"
        self.queue = f"test-{os.urandom(4).hex()}"
        self.machines = {}

    def start_with(self, *args, workers=("east",), lost_after=60, **keys):
        """As `Sample.start_with`."""
        if not self.server:
            self.sample.start_with(*args, **keys)
            return
        executor = {"temporal": self.server.address, "remote": "origin", "queue": self.queue, "lost_after": lost_after}
        self.sample.start_with(*args, executor=executor, **keys)
        self.sample.git("init", "-q", "--bare", "-b", "main", str(self.remote))
        self.sample.git("remote", "add", "origin", str(self.remote))
        self.sample.git("push", "-q", "origin", "main")
        for name in workers:
            self.machine(name).start()

    def machine(self, name):
        if name not in self.machines:
            self.machines[name] = Machine(self, name)
        return self.machines[name]

    def remote_refs(self):
        return self.sample.git("for-each-ref", "--format=%(refname)", cwd=self.remote).split()

    def everything_pushed(self):
        """Every object that the remote was ever sent."""
        argv = ["git", "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(argv, cwd=self.remote, capture_output=True, check=True).stdout

    def agents(self):
        """The live processes of this test's agents and checks."""
        found = []
        for process in psutil.process_iter():
            try:
                variables = process.environ()
                if variables.get("HOME") == os.environ["HOME"] and "TREADLE_TASK" in variables:
                    found.append(process.cmdline())
            except psutil.Error:
                continue
        return found
