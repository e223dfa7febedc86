"""How long the dashboard's first page takes at 100 tasks and at 100,000. Exits 1 beyond a factor of 2.

In both ledgers half of the tasks are done, each with its attempt and events, in runs of 200 over two weeks. A fifth
wait for a person, and the rest form one chain behind the first question.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from treadle.backlog.sync import sync
from treadle.model.attempt import Order, Usage
from treadle.process.clock import Clock
from treadle.project.context import Project

SIZES = (100, 100_000)
REQUESTS = 100
LOOP = "---\ntasks: tasks.json\nagent: 'true'\ncheck: 'true'\nschedule: 0 3 * * *\nsandbox: 'off'\n---\n"


class Past(Clock):
    time = 0.0

    def now(self):
        return self.time


def build(root, size):
    done, stuck = size // 2, size * 7 // 10
    tasks = [{"id": f"t{n}", "title": f"Task {n}"} for n in range(size)]
    for n in range(stuck, size):
        tasks[n]["after"] = [f"t{done if n == stuck else n - 1}"]
    (root / ".treadle/loops").mkdir(parents=True)
    (root / ".treadle/loops/work.md").write_text(LOOP)
    (root / "tasks.json").write_text(json.dumps(tasks))
    subprocess.run(["git", "init", "-q", str(root)], check=True)
    clock = Past()
    context = Project(root, clock=clock).open()
    sync(context, to_run=True)
    ledger = context.ledger
    with ledger.transaction():
        for n in range(stuck):
            clock.time, name = time.time() - 13 * 86400 * (1 - n / stuck), f"t{n}"
            run = ledger.runs.begin("run").id
            ledger.attempts.begin(Order(name, context.loop, ledger.tasks[name].task, 1, "", "", ""), run, "")
            ledger.attempts.charge(name, Usage(0.1))
            ledger.attempts.end(name, "land" if n < done else "ask")
            if n < done:
                ledger.transitions.finish(ledger.tasks[name], "landed", "", by="gates", proof="held", commit="0" * 40)
            else:
                ledger.transitions.ask(ledger.tasks[name], "question", "?")
            if n % 200 == 199 or n == stuck - 1:
                ledger.runs.end(run, "calls")


def first_page(root, stack):
    """A function that fetches it from a real server, and returns the seconds that this took."""
    command = [sys.executable, "-m", "treadle", "-C", str(root), "serve", "--port", "0"]
    server = stack.enter_context(
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    )
    stack.callback(server.terminate)
    client = stack.enter_context(httpx.Client(follow_redirects=True, trust_env=False, timeout=60))
    home = client.get(server.stdout.readline().split()[-1]).url

    def fetch():
        started = time.perf_counter()
        assert client.get(home).text.count('name="seen"') == 10
        return time.perf_counter() - started

    return fetch


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for size in SIZES:
            build(folder / str(size), size)
        fetches = [first_page(folder / str(size), stack) for size in SIZES]
        rounds = [[fetch() for fetch in fetches] for _ in range(REQUESTS)]  # in turn, so that noise hits both
    small, large = medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for size, median in zip(SIZES, medians, strict=True):
        print(f"{size:>7,} tasks: {median * 1000:.1f} ms (median of {REQUESTS})")
    print(f"ratio: {large / small:.2f}")
    return int(large > 2 * small)


if __name__ == "__main__":
    sys.exit(main())
