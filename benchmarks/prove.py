"""`treadle prove` and its hook among 20,000 files, with tests that take no time."""

import statistics

from harness import TREADLE, git, measure, median_seconds, repository, scratch

FILES = 20_000


def main() -> None:
    with scratch() as home:
        root = repository(home / "project", todo=0, files=FILES, check="for t in tests/*.sh; do sh $t || exit; done")
        (root / "tests").mkdir()
        (root / "tests/old.sh").write_text("test -s src/d0/f0.py\n")
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Add a test")
        hook = median_seconds(root, TREADLE, "prove", "--hook")
        times = []
        for number in range(8):
            (root / "src/d0/f1.py").write_text(f"VALUE = 'new {number}'\n")
            (root / "tests/new.sh").write_text(f"grep -q 'new {number}' src/d0/f1.py\n")
            times.append(measure(root, TREADLE, "prove").seconds)
    print(f"the hook, with nothing changed: {hook:.2f} s")
    print(f"prove: {statistics.median(times[1:]):.2f} s; the first, which fills a workspace: {times[0]:.2f} s")


if __name__ == "__main__":
    main()
