"""Time per task with an instant agent, beside two peers and a bare loop: agent, check, `git add`, `git commit`."""

import argparse
import shlex
import shutil
import statistics
from pathlib import Path

import yaml
from harness import AGENT, CHECK, TREADLE, git, measure, repository, require_landed, scratch

BARE_LOOP = """
for n in $(seq 0 $(($1 - 1))); do
  echo "Do t$n" | TREADLE_TASK=t$n sh -c "$2" && sh -c "$3" && git add -A && git commit -qm "t$n" || exit 1
done
"""


def bare_loop(root: Path, tasks: int) -> float:
    return measure(root, "sh", "-c", BARE_LOOP, "sh", str(tasks), AGENT, CHECK).seconds


def ralphify(root: Path, tasks: int) -> float:
    """It has no tasks and makes no commits, so its agent names its own file and commits it."""
    agent = f"TREADLE_TASK=t$$; {AGENT}; git add -A && git commit -qm $TREADLE_TASK"
    keys = {"agent": shlex.join(["sh", "-c", agent]), "commands": [{"name": "check", "run": CHECK}]}
    (root / "ralph").mkdir()
    (root / "ralph/RALPH.md").write_text(
        f"---\n{yaml.safe_dump(keys)}---\nDo the next task.\n{{{{ commands.check }}}}\n"
    )
    return committing(root, tasks, "ralph", "run", "ralph", "-n", str(tasks))


def whiletrue(root: Path, tasks: int) -> float:
    """Its agent is a shell step, which costs less than one of its clients. All happens in the checkout."""
    steps = [
        {"shell": {"run": f"TREADLE_TASK=t$$; {AGENT}"}},
        {"gate.shell": {"run": CHECK}},
        {"git.commit": {"message": "A task"}},
    ]
    keys = {"name": "bench", "source": {"markdown_tasks": {"path": "TODO.md"}}, "pipeline": steps}
    (root / "whiletrue.yaml").write_text(yaml.safe_dump(keys))
    (root / ".git/info/exclude").write_text(".whiletrue/\n")
    return committing(root, tasks, "whiletrue", "run")


def committing(root: Path, tasks: int, *argv: str) -> float:
    seconds = measure(root, *argv).seconds
    if int(git(root, "rev-list", "--count", "HEAD")) != tasks + 1:
        raise SystemExit(f"{argv[0]} did not commit every task")
    return seconds


def treadle(root: Path, tasks: int) -> float:
    seconds = measure(root, TREADLE, "run").seconds
    require_landed(root, tasks)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--files", type=int, nargs="*", default=[0, 20_000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if not (shutil.which("ralph") and shutil.which("whiletrue")):
        raise SystemExit("a peer is missing: run `uv tool install --python 3.12` for ralphify and for whiletrue")
    tasks = arguments.tasks
    for files in arguments.files:
        seconds = {loop: [] for loop in (bare_loop, ralphify, whiletrue, treadle)}
        for _ in range(arguments.rounds):
            with scratch() as folder:
                for loop, taken in seconds.items():
                    taken.append(loop(repository(folder / loop.__name__, todo=tasks, files=files), tasks) / tasks)
        print(f"{tasks} tasks, {files:,} files:")
        for loop, taken in seconds.items():
            ratio = statistics.median(taken) / statistics.median(seconds[bare_loop])
            print(f"  {loop.__name__:10} {statistics.median(taken) * 1000:6.1f} ms a task, {ratio:.1f} times")


if __name__ == "__main__":
    main()
