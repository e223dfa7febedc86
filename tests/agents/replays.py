"""Stand-ins for the clients, which replay trimmed captures of the real ones; and a clock that never really sleeps."""

import os
import shlex
import tempfile
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from treadle.engine.run import Runner
from treadle.process.clock import Clock
from treadle.project.context import Project

CLIENTS = ["claude", "codex", "opencode", "gemini"]
WORK = 'echo done > "$TREADLE_TASK.txt"\n'
CAPTURED = datetime(2026, 12, 25, 16, 35, tzinfo=UTC).timestamp()


def capture(client, name):
    return (Path(__file__).with_name("captures") / f"{client}-{name}.jsonl").read_text(encoding="utf-8")


def printing(text, then="exit 0"):
    """A scene: shell code that prints this."""
    return f"printf %s {shlex.quote(text)}\n{then}\n"


def replay(client, name, then="exit 0"):
    return printing(capture(client, name), then)


def success(client):
    return WORK + replay(client, "success")


def put_on_path(sample, name, script):
    folder = Path(tempfile.mkdtemp(dir=sample.folder))
    (folder / name).write_text(script, encoding="utf-8")
    (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def stand_in(sample, client, *scenes, nests=True):
    """Each call plays the next scene, and the last one repeats."""
    calls = shlex.quote(str(sample.notes / f"{client}.calls"))
    cases = "".join(f"{'*' if n == len(scenes) else n})\n{scene}\n;;\n" for n, scene in enumerate(scenes, 1))
    script = f"""#!/bin/sh
NOTES={shlex.quote(str(sample.notes))}
[ "$1" = sandbox ] && exit {0 if nests else 1}
echo "$*" >> {calls}
case $(($(wc -l < {calls}))) in
{cases}esac
"""
    put_on_path(sample, client, script)


def arguments(sample, client):
    """The command line of each call so far."""
    file = sample.notes / f"{client}.calls"
    return file.read_text().splitlines() if file.exists() else []


class SteppingClock(Clock):
    def __init__(self, start=CAPTURED):
        self.start = self.time = start

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += max(seconds, 0.001)

    @property
    def slept(self):
        return self.time - self.start


class Run:
    """One run in this process, and what it left in the ledger."""

    def __init__(self, sample, clock=None):
        self.clock = clock or SteppingClock()
        self.runner = Runner(Project(sample.root, clock=self.clock).open())
        self.ledger = self.runner.context.ledger
        self.stopped = None

    def go(self):
        self.stopped = self.runner.run()
        return self

    def task(self, task="one"):
        record = self.ledger.tasks[task]
        return ":".join(filter(None, (record.state, record.reason))), record.attempts

    def detail(self, task="one"):
        return self.ledger.tasks[task].detail

    def gaps(self, task="one"):
        """The seconds between one call and the next."""
        times = [attempt.started for attempt in self.ledger.attempts.of_task(task)]
        return [round(later - earlier) for earlier, later in pairwise(times)]

    @property
    def totals(self):
        return self.ledger.runs.totals()


def run(sample, clock=None):
    return Run(sample, clock).go()
