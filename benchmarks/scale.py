"""How the time of `next`, `status`, a first reading and a long run changes with the number of tasks."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

from harness import TREADLE, git, measure, repository, require_landed, scratch

SIZES = (100, 100_000)


def next_seconds(root: Path, number: int) -> float:
    """It hands out a new task, which is then skipped, outside the timing."""
    seconds = measure(root, TREADLE, "next").seconds
    measure(root, TREADLE, "skip", f"t{number}")
    return seconds


def commands(folder: Path) -> None:
    roots = [repository(folder / f"tasks-{size}", todo=size) for size in SIZES]
    # In turns, so that a busy moment slows each alike. The first reads the tasks and checks the base.
    in_turns = [
        [*(next_seconds(root, number) for root in roots), measure(folder, sys.executable, "-c", "pass").seconds]
        for number in range(22)
    ]
    few, many, python = map(statistics.median, zip(*in_turns[1:], strict=True))
    print(f"next: {few * 1000:.0f} ms, {few / python:.1f} times `python -c pass` ({python * 1000:.1f} ms)")
    print(f"next at 100,000 tasks: {many / few:.2f} times that at 100")
    for words in (["status"], ["next", "--peek"], ["run", "--dry-run"]):
        in_turns = [[measure(root, TREADLE, *words).seconds for root in roots] for _ in range(15)]
        few, many = map(statistics.median, zip(*in_turns, strict=True))
        print(f"{' '.join(words)}: {few * 1000:.0f} ms; at 100,000 tasks: {many / few:.2f} times that at 100")
    for root in roots:
        with (root / "TODO.md").open("a") as file:
            file.write("- [ ] one more\n")
    in_turns = [[measure(root, TREADLE, "next", "--peek").seconds for root in roots] for _ in range(6)]
    few, many = map(statistics.median, zip(*in_turns[1:], strict=True))
    print(f"a second next --peek after an edit of the list, at 100,000 tasks: {many / few:.2f} times that at 100")


def reading(folder: Path) -> None:
    small, large = (repository(folder / f"read-{size}", todo=size) for size in (10_000, 100_000))
    _compare("first reading of 100,000 tasks", small, large)


def long_run(folder: Path, tasks: int = 5_000, window: int = 300) -> None:
    # One file is edited throughout, so that the repository's own growth is not what is measured.
    root = repository(folder / "long", todo=tasks, agent='cat > /dev/null; echo "$TREADLE_TASK" > state.txt')
    run = measure(root, TREADLE, "run")
    require_landed(root, tasks)
    events = json.loads(subprocess.check_output([TREADLE, "log", "--json", "-n", str(3 * tasks)], cwd=root))
    times = [event["at"] for event in events if event["kind"] == "landed"]
    early, late = ((part[-1] - part[0]) / (window - 1) for part in (times[:window], times[-window:]))
    print(f"a run of {tasks:,} tasks: {early * 1000:.0f} ms a task early, {late * 1000:.0f} ms late: ", end="")
    print(f"{late / early:.2f} times; {run.megabytes:.0f} MB; {git(root, 'count-objects', '-H').strip()}")


def _compare(what: str, small: Path, large: Path) -> None:
    tenth, whole = (measure(root, TREADLE, "next") for root in (small, large))
    ratio = whole.seconds / tenth.seconds
    print(f"{what}: {whole.seconds:.1f} s, {ratio:.1f} times a tenth of that; {whole.megabytes:.0f} MB")


def main() -> None:
    parts = {part.__name__: part for part in (commands, reading, long_run)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; by default all")
    for name in parser.parse_args().parts or parts:
        with scratch() as folder:
            parts[name](folder)


if __name__ == "__main__":
    main()
