"""A night and a morning in a clone of a real repository, timed through the commands, Python, the hook and the pages."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import yaml
from harness import TREADLE, git, measure, median_seconds, scratch

import treadle

TASKS = 20
# Each task edits one of the project's own files, deep in its folders, and brings a check that fails without that.
AGENT = 'cat > /dev/null; echo "# $TREADLE_TASK" >> {file}'


def project(source: str, root: Path) -> Path:
    subprocess.run(["git", "clone", "-q", source, root], check=True)
    git(root, "config", "user.name", "Bench")
    git(root, "config", "user.email", "bench@example.com")
    files = [name for name in git(root, "ls-files", "*.py").split() if "test" not in name and "migrations" not in name]
    file = max(files, key=lambda name: name.count("/"))
    tasks = (f"- [ ] t{number}\n  - check: `grep -qx '# t{number}' {file}`\n" for number in range(2 * TASKS + 3))
    (root / "BENCH.md").write_text("".join(tasks))
    keys = {"tasks": "BENCH.md", "agent": AGENT.format(file=file), "check": "test ! -e broken", "prove": False}
    (root / ".treadle/loops").mkdir(parents=True)
    (root / ".treadle/loops/bench.md").write_text(f"---\n{yaml.safe_dump(keys)}---\n")
    git(root, "add", "-Af", ".treadle", "BENCH.md")
    git(root, "commit", "-qm", "Add a loop")
    return root


def seconds_of(action: Callable[[], object], times: int = 1) -> float:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        taken.append(time.perf_counter() - started)
    return statistics.median(taken)


def pages(root: Path) -> dict[str, float]:
    with subprocess.Popen([TREADLE, "serve", "--port", "0"], cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = httpx.Client(trust_env=False, follow_redirects=True, timeout=60)
            home = str(client.get(server.stdout.readline().split()[-1]).url)
            paths = ("", "review?loop=bench", "task?loop=bench&id=t1&show=diff", "live")
            return {
                f"page /{path}": seconds_of(lambda path=path: client.get(home + path).raise_for_status(), 5)
                for path in paths
            }
        finally:
            server.terminate()


def timings(root: Path) -> dict[str, float]:
    found = {"the hook, with nothing changed": median_seconds(root, TREADLE, "prove", "--hook", times=5)}
    found["the first task"] = measure(root, TREADLE, "run", "--once").seconds
    found["run, a task"] = measure(root, TREADLE, "run", "--max-calls", str(TASKS), code=4).seconds / TASKS
    loop = treadle.open_loop(folder=root)
    found["Python: run, a task"] = seconds_of(lambda: loop.run(limits={"calls": TASKS})) / TASKS
    found["Python: status"] = seconds_of(loop.status, 5)
    for command in ("status", "summary", "inbox", "show t1 --diff", "report", "lint --quick", "run --dry-run"):
        found[command] = median_seconds(root, TREADLE, *command.split(), times=3)
    found |= pages(root)
    for command in (f"undo t{2 * TASKS}", f"merge --except t{2 * TASKS - 1}", "merge", "next"):
        found[command] = measure(root, TREADLE, *command.split()).seconds
    return found


def main() -> None:
    for source in sys.argv[1:]:
        with scratch() as folder:
            clone = project(source, folder / "project")
            print(f"{source}: {len(git(clone, 'ls-files').splitlines()):,} files")
            for name, seconds in timings(clone).items():
                print(f"  {seconds * 1000:6.0f} ms  {name}", flush=True)


if __name__ == "__main__":
    main()
