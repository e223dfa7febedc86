"""Ten proved tasks with an instant agent, against eleven runs of a Python project's own suite. Exits 1 beyond 1.3.

The project's own setup and tests run on this machine, also outside the sandbox: measure only code that you trust.
"""

import argparse
import statistics
import sys
from pathlib import Path

import yaml
from harness import TREADLE, git, measure, scratch
from isolation import isolate

TASKS = 10
# Two functions, because work of only one need not be tried again with that function undone.
AGENT = """#!/bin/sh
cat > /dev/null
printf '\\n\\ndef _%s() -> str:\\n    return "%s"\\n' "$TREADLE_TASK" "$TREADLE_TASK" >> {source}
printf '\\n\\ndef %s() -> str:\\n    return _%s()\\n' "$TREADLE_TASK" "$TREADLE_TASK" >> {source}
printf '\\n\\ndef test_%s() -> None:\\n    import {module}\\n\\n    assert {module}.%s() == "%s"\\n' \\
    "$TREADLE_TASK" "$TREADLE_TASK" "$TREADLE_TASK" >> {tests}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a repository, only read")
    parser.add_argument("source", help="the file that gets two functions for each task")
    parser.add_argument("module", help="that file's name in an import")
    parser.add_argument("tests", help="the file that gets a test for each task")
    options = parser.parse_args()
    with scratch() as home:
        isolate(home, sys.executable, [])
        root, agent = home / "project", home / "agent"
        git(home, "clone", "-q", str(options.clone.resolve()), root.name)
        agent.write_text(AGENT.format_map(vars(options)))
        agent.chmod(0o755)
        (root / "TODO.md").write_text("".join(f"- [ ] added{number}\n" for number in range(TASKS)))
        measure(root, TREADLE, "init", "--no-trial", "--tasks", "TODO.md", "--agent", str(agent))
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Add the tasks")
        loop = yaml.safe_load((root / ".treadle/loops/backlog.md").read_text().split("---\n")[1])
        suite = ("sh", "-c", f"export TREADLE_JUNIT=~/junit.xml; {loop['check']}")
        measure(root, "sh", "-c", loop.get("setup", ""))
        measure(root, *suite)  # compiles and caches, so that the runs which count are the fastest that the suite has
        runs = [measure(root, *suite) for _ in range(2)]
        ours = measure(root, TREADLE, "run")
        runs += [measure(root, *suite) for _ in range(2)]
        proofs = git(root, "log", "--format=%(trailers:key=Treadle-Proof,valueonly)", "HEAD..treadle/backlog").split()
        if proofs != ["proved"] * TASKS:
            raise SystemExit(f"not every task landed proved: {proofs}")
        print(f"`{loop['check']}`")
        report("CPU", ours.cpu_seconds, [run.cpu_seconds for run in runs])
        sys.exit(report("wall", ours.seconds, [run.seconds for run in runs]) > 1.3)


def report(clock: str, ours: float, runs: list[float]) -> float:
    """Prints one line of figures, and returns the ratio."""
    one = statistics.median(runs)
    ratio = ours / ((TASKS + 1) * one)
    print(f"{clock}: the suite takes {one:.1f} s; {TASKS} tasks took {ours:.0f} s, {ratio:.2f} times {TASKS + 1} runs")
    return ratio


if __name__ == "__main__":
    main()
