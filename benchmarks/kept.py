"""CPU time per task with an instant agent, where `setup` makes nothing and where it makes a large node_modules."""

import argparse
import resource
from pathlib import Path

from harness import TREADLE, measure, repository, require_landed, scratch

INSTALL = "for p in $(seq {packages}); do mkdir -p node_modules/$p; (cd node_modules/$p; seq 100 | xargs touch); done"


def cpu_seconds(root: Path, *argv: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    measure(root, *argv)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=30)
    tasks = parser.parse_args().tasks
    for files in (0, 30_000):
        with scratch() as folder:
            keys = {"setup": INSTALL.format(packages=files // 100)} if files else {}
            root = repository(folder / "project", todo=tasks + 1, **keys)
            first = cpu_seconds(root, TREADLE, "run", "--once")
            later = cpu_seconds(root, TREADLE, "run") / tasks
            require_landed(root, tasks + 1)
        print(f"{files:,} kept files: {first:.1f} s for the first task, then {later * 1000:.0f} ms a task")


if __name__ == "__main__":
    main()
