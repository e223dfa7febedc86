"""What a task and a running call cost the coordinator, with a real Temporal server, a bare remote and two workers."""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from harness import TREADLE, git, measure, repository, require_landed, scratch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.sample import wait_for
from support.temporal import Server

WATCHED_SECONDS = 10


@contextmanager
def fleet(folder: Path, server: Server, *, parallel: int, todo: int, **keys: object) -> Iterator[Path]:
    """The coordinator's repository, while two workers that can fill `parallel` wait for it."""
    remote = folder / "remote.git"
    executor = {"temporal": server.address, "remote": str(remote), "queue": folder.name, "lost_after": "5m"}
    root = repository(folder / "coordinator", todo=todo, parallel=parallel, executor=executor, **keys)
    git(folder, "clone", "-q", "--bare", str(root), str(remote))
    workers = []
    try:
        for name in ("east", "west"):
            git(folder, "clone", "-q", str(remote), name)
            argv = [TREADLE, "worker", "--parallel", str(-(-parallel // 2))]
            with (folder / f"{name}.log").open("w") as log:
                workers.append(subprocess.Popen(argv, cwd=folder / name, stdout=log))
        wait_for(lambda: all("is waiting" in (folder / f"{name}.log").read_text() for name in ("east", "west")))
        yield root
    finally:
        for worker in workers:
            worker.terminate()
            worker.wait()


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def throughput(folder: Path, server: Server, parallel: int, tasks: int) -> None:
    with fleet(folder / f"instant-{parallel}", server, parallel=parallel, todo=tasks) as root:
        before = children_cpu()
        seconds = measure(root, TREADLE, "run").seconds
        cpu = children_cpu() - before
        require_landed(root, tasks)
    print(f"instant agent, parallel {parallel}, {tasks} tasks: {seconds / tasks * 1000:.0f} ms a task; ", end="")
    print(f"the coordinator and its git use {cpu / tasks * 1000:.0f} ms of CPU a task")


def watching(folder: Path, server: Server, attempts: int) -> None:
    begun = folder / "begun"
    begun.mkdir()
    agent = f'touch "{begun}/$TREADLE_TASK"; while true; do date; sleep 2; done'
    with fleet(folder / "watching", server, parallel=attempts, todo=attempts, agent=agent, writable=str(begun)) as root:
        run = psutil.Popen([TREADLE, "run"], cwd=root, stdout=subprocess.DEVNULL)
        try:
            wait_for(lambda: len(os.listdir(begun)) == attempts, 180)
            before = sum(run.cpu_times()[:4])
            time.sleep(WATCHED_SECONDS)
            share, megabytes = (sum(run.cpu_times()[:4]) - before) / WATCHED_SECONDS, run.memory_info().rss / 2**20
        finally:
            run.terminate()
            run.wait()
    print(f"{attempts} calls under way: the coordinator uses {share:.0%} of a core, and {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--watched", type=int, default=32)
    arguments = parser.parse_args()
    with scratch() as folder, Server(folder) as server:
        for parallel in (1, 8):
            throughput(folder, server, parallel, arguments.tasks)
        watching(folder, server, arguments.watched)


if __name__ == "__main__":
    main()
