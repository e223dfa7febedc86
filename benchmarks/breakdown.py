"""Where the time goes in one task with an instant agent, and in one `next`."""

import argparse
import functools
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from harness import TREADLE, measure, repository, require_landed, scratch

import treadle
from treadle.git.command import Git
from treadle.git.detached import Detached
from treadle.git.store import Store
from treadle.process.supervisor import Supervisor

TASKS = 100
PARTS = {
    (Supervisor, "run"): "the agent and the check",
    (Git, "try_run"): "git {}",
    (Detached, "set_head"): "a fresh .git",
    **{(Store, name): "reading and writing objects" for name in ("resolve", "read", "write")},
}
LIBRARIES = "import apsw, argparse, hashlib, msgspec, pathlib, subprocess"


def one_task(folder: Path, files: int) -> None:
    root = repository(folder / f"files-{files}", todo=TASKS, files=files)
    seconds, calls = Counter(), Counter()

    def timed(method: Callable, label: str) -> Callable:
        @functools.wraps(method)
        def wrapper(self: object, *args: object, **options: object) -> object:
            started = time.perf_counter()
            try:
                return method(self, *args, **options)
            finally:
                seconds[label.format(*args)] += time.perf_counter() - started
                calls[label.format(*args)] += 1

        return wrapper

    with ExitStack() as stack:
        for (owner, name), label in PARTS.items():
            stack.enter_context(mock.patch.object(owner, name, timed(getattr(owner, name), label)))
        started = time.perf_counter()
        treadle.open_loop(folder=root).run()
        whole = time.perf_counter() - started
    require_landed(root, TASKS)
    print(f"a task among {files:,} files: {whole / TASKS * 1000:.1f} ms")
    parts = {label: spent for label, spent in seconds.most_common() if calls[label] >= TASKS / 2}
    for label, spent in parts.items():
        print(f"  {spent / TASKS * 1000:6.1f} ms  {label} ({calls[label] / TASKS:.0f})")
    print(f"  {(whole - sum(parts.values())) / TASKS * 1000:6.1f} ms  the rest")


def one_next(folder: Path) -> None:
    ours = "import treadle.cli.parser, treadle.cli.next"
    steps = {"Python": "pass", "libraries": LIBRARIES, "Treadle's modules": ours}
    root, samples = repository(folder / "next", todo=TASKS), defaultdict(list)
    for number in range(31):  # in turns, so that a busy moment slows every step alike
        for name, code in steps.items():
            samples[name].append(measure(folder, sys.executable, "-c", code).seconds)
        samples["the work"].append(measure(root, TREADLE, "next").seconds)
        measure(root, TREADLE, "skip", f"t{number}")
    reached = {name: statistics.median(seconds) for name, seconds in samples.items()}
    print("`next`, each line including those above it:")
    for name, seconds in reached.items():
        print(f"  {seconds * 1000:6.1f} ms  {seconds / reached['Python']:4.1f} times  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[0, 20_000])
    arguments = parser.parse_args()
    with scratch() as folder:
        for files in arguments.files:
            one_task(folder, files)
        one_next(folder)


if __name__ == "__main__":
    main()
