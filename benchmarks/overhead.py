"""Time per task with an instant agent, beside a bare shell loop that does agent, check, `git add` and `git commit`."""

import argparse
import statistics

from harness import AGENT, CHECK, TREADLE, measure, repository, require_landed, scratch

BARE_LOOP = """
for n in $(seq 0 $(($1 - 1))); do
  echo "Do t$n" | TREADLE_TASK=t$n sh -c "$2" && sh -c "$3" && git add -A && git commit -qm "t$n" || exit 1
done
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--files", type=int, nargs="*", default=[0, 20_000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    tasks = arguments.tasks
    for files in arguments.files:
        bare, ours = [], []
        for _ in range(arguments.rounds):
            with scratch() as folder:
                root = repository(folder / "bare", todo=tasks, files=files)
                bare.append(measure(root, "sh", "-c", BARE_LOOP, "sh", str(tasks), AGENT, CHECK).seconds / tasks)
                root = repository(folder / "ours", todo=tasks, files=files)
                ours.append(measure(root, TREADLE, "run").seconds / tasks)
                require_landed(root, tasks)
        floor, time = statistics.median(bare), statistics.median(ours)
        print(f"{tasks} tasks, {files:,} files: bare loop {floor * 1000:.1f} ms a task, ", end="")
        print(f"treadle run {time * 1000:.1f} ms a task: {time / floor:.1f} times")


if __name__ == "__main__":
    main()
