"""`summary` and `merge` with many unmerged tasks, after the base has moved. Give other counts as arguments."""

import shutil
import sys
from pathlib import Path

from harness import TREADLE, git, measure, repository, require_landed, scratch

# What the person has committed to main, and the options for `merge`.
MORNINGS = {
    "a commit elsewhere": ("notes", ()),
    "20 commits to the task file": ("TODO.md", ()),
    "one conflict": ("t0.txt", ()),
    "--except the first task": ("notes", ("--except", "t0")),
}


def morning(night: Path, file: str, options: tuple[str, ...]) -> tuple[float, float]:
    root = night.with_name("morning")
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(night, root, symlinks=True)
    for number in range(20 if file == "TODO.md" else 1):
        with (root / file).open("a") as text:
            text.write(f"- [ ] Idea {number}\n")
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Mine")
    seconds = measure(root, TREADLE, "summary").seconds, measure(root, TREADLE, "merge", *options).seconds
    if not (root / "t1.txt").exists():
        raise SystemExit("nothing was merged")
    return seconds


with scratch() as folder:
    for count in map(int, sys.argv[1:] or (50, 200, 800)):
        night = repository(folder / "night", todo=count)
        measure(night, TREADLE, "run")
        require_landed(night, count)
        for name, (file, options) in MORNINGS.items():
            summary, merge = morning(night, file, options)
            print(f"{count} tasks, {name}: summary {summary:.2f} s, merge {merge:.2f} s", flush=True)
