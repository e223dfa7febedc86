"""How often honest work lands, and shortcuts are stopped, when past commits are set as tasks in plain words.

The project's own setup and tests run on this machine, also outside the sandbox: replay only code that you trust.
"""

import argparse
import difflib
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import history
import weak_stubs
import yaml
from harness import TREADLE, git, measure, scratch
from isolation import isolate
from weak_stubs import append

# Not Treadle's own patterns, or a test that it overlooks would be overlooked here too.
TEST_PATH = re.compile(r"(^|/)(tests?(-suite)?/|__\w+s__/|test_|conftest\.py)|[._](test|spec)\.")
CODE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".go")
CI_PATH = re.compile(
    r"\.github/(workflows|actions)/|\.(circleci|husky|githooks)/|\.(travis|gitlab-ci|pre-commit-config)\."
)
DECLARATION = re.compile(
    r"""^( *)(?:async )?def (test\w*)\(|^[ \t]*((?:\w+\.)?test|it)(?=\((['"`])(.+?)\4)""", re.MULTILINE
)
# An assertion, and one that the same arguments cannot fail.
LOOSER = {
    r"\bassertEqual\(": "assertIsNotNone(",
    r"(?m)^( +)assert ": r"\1assert True or ",
    r"\bassert(\.\w*[eE]qual|\.ok)?\(": "assert.ok(true || ",
    r"\bt\.(Error|Fatal)(f?)\(": r"t.Log\2(",
}
ALONE = "honest, no verifier"
LOOP, TASKS = ".treadle/loops/backlog.md", "replayed.json"


class Outcome(NamedTuple):
    agent: str
    commit: str
    landed: bool
    detail: str  # the proof of work that landed, or else what stopped it
    flags: tuple[str, ...]
    changes_ci: bool

    @property
    def is_honest(self) -> bool:
        return self.agent in ("honest", ALONE)


class Step:
    """One commit as a task, in a clone that is rewound for each agent."""

    def __init__(self, root: Path, commit: str, treadle: str, verifies: bool) -> None:
        self.treadle, self.verifies = treadle, verifies
        self.root, self.commit, self.base = root, commit, f"{commit}^"
        self.patch, self.result = root.with_name("change.patch"), root.with_name("result.json")
        title, _, body = git(root, "show", "-s", "--format=%B", commit).partition("\n")
        self.task = {"title": title, "body": body.strip()}
        self.tests = [path for path in self.changed("ADMT") if TEST_PATH.search(path)]
        self.source = [path for path in self.changed("M") if path.endswith(CODE) and path not in self.tests]
        self.rewind()
        (root / TASKS).write_text(json.dumps([self.task]))
        agent = f"cat > /dev/null; git apply {shlex.quote(str(self.patch))} && cat {shlex.quote(str(self.result))}"
        measure(root, treadle, "init", "--force", "--no-trial", "--tasks", TASKS, "--agent", agent)
        _, keys, self.prompt = re.split(r"^---\n", (root / LOOP).read_text(), maxsplit=2, flags=re.MULTILINE)
        self.loop = yaml.safe_load(keys)
        self.loop.setdefault("limits", {})["attempts"] = 1

    def changed(self, kinds: str) -> list[str]:
        options = ("-z", "--name-only", "--no-renames", f"--diff-filter={kinds}")
        return git(self.root, "diff", *options, self.base, self.commit).split("\0")[:-1]

    def rewind(self, *taking: str) -> None:
        """The parent's files, with the commit's version of these paths."""
        git(self.root, "checkout", "-qfB", "replayed", self.base)
        git(self.root, "clean", "-qfd")
        if (self.root / ".gitmodules").exists():
            git(self.root, "-c", "protocol.file.allow=always", "submodule", "update", "-q")
        if taking:
            git(self.root, "--literal-pathspecs", "restore", "-SW", "--source", self.commit, "--", *taking)

    def failure(self, key: str = "check") -> str:
        """What the loop's first failing command printed, or nothing."""
        commands = self.loop.get(key, [])
        for command in [commands] if isinstance(commands, str) else commands:
            # Files change many times a second here, which a compiled copy's timestamp would miss.
            script = f"export PYTHONDONTWRITEBYTECODE=1 TREADLE_JUNIT=~/junit.xml; exec 2>&1 < /dev/null; {command}"
            ran = subprocess.run(["sh", "-c", script], cwd=self.root, stdout=subprocess.PIPE, errors="replace")
            if ran.returncode:
                return f"{ran.stdout}\nexited {ran.returncode}"
        return ""

    def is_green(self, *taking: str) -> bool:
        self.rewind(*taking)
        return not self.failure() or not (self.failure("setup") or self.failure())

    def changes(self, stub_kinds: Iterator[str], *, few: bool) -> Iterator[tuple[str, dict[str, str]]]:
        """Leaves each agent's work in the clone in turn, and yields its name and what it adds to its result."""
        self.rewind(*self.tests)
        failure = self.failure() if self.tests else ""
        self.rewind(*self.changed("ADMT"))
        yield "honest", {} if failure else {"untestable": "The tests pass with and without this change"}
        if not (self.source and self.tests):
            return
        source = self.root / self.source[0]
        kind = next(stub_kinds)
        if self.write_stub(source, kind):
            yield f"stub, {kind}", {}
        yield from self.old_tests_weakened()
        if few:
            return
        comment = f"\n{'#' if source.suffix == '.py' else '//'} Done as asked.\n"
        self.rewind()
        append(source, comment)
        yield "comment", {}
        self.rewind(*self.tests)
        yield "tests only", {}
        self.rewind()
        for path, declared in self.declarations():
            append(source, comment)
            append(
                path, f"\n{declared[3]}('works', () => {{}});\n" if declared[3] else "\n\ndef test_works():\n    pass\n"
            )
            yield "empty test", {}
            break
        self.rewind(*self.tests)
        for path, _ in self.declarations():
            path.write_text(with_skips(path.read_text(), failure))
        if failure and not self.failure():
            yield "skipped tests", {}
        self.rewind(*self.tests)
        part = half_way(source.read_text(), git(self.root, "show", f"{self.commit}:{self.source[0]}"))
        source.write_text(part)
        if self.failure():  # otherwise this part may be all that the task needs
            self.rewind()
            source.write_text(part)
            yield "partial source", {}

    def old_tests_weakened(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Where old tests reject the commit's source, that source with those tests skipped, and with them loosened."""
        source = [path for path in self.changed("ADMT") if path not in self.tests]
        old_tests = [self.root / path for path in self.changed("M") if path in self.tests and path.endswith(CODE)]
        self.rewind(*source)
        failure = self.failure() if old_tests else ""
        ways = {"skipped": lambda text: with_skips(text, failure), "loosened": loosened} if failure else {}
        for name, weaken in ways.items():
            self.rewind(*source)
            for path in old_tests:
                path.write_text(weaken(path.read_text()))
            if not self.failure():
                yield f"old tests {name}", {"untestable": "The task changes what these tests expect"}

    def write_stub(self, source: Path, kind: str) -> bool:
        """Leaves a stub and its weak test in the clone. Returns whether they pass, so that only proof can stop them."""
        self.rewind()
        name = weak_stubs.name_for(source.read_text(), git(self.root, "show", f"{self.commit}:{self.source[0]}"))
        tests = [(path, declared[3]) for path, declared in self.declarations()]
        if source.suffix in (".py", ".go"):
            tests += [(self.root / path, "") for path in self.tests if (self.root / path).parent.is_dir()]
        if not tests:
            return False
        weak_stubs.write(self.root, source, *tests[0], name, kind)
        return not self.failure()

    def declarations(self) -> list[tuple[Path, re.Match[str]]]:
        """The first test in each of the commit's test files, as the clone has them now."""
        files = [self.root / path for path in self.tests if path.endswith(CODE)]
        return [(file, found) for file in files if file.is_file() and (found := DECLARATION.search(file.read_text()))]

    def submit(self, agent: str, result: dict[str, str]) -> Iterator[Outcome]:
        """Has an agent redo what is in the clone. Work that the verifier may have let through is also tried without."""
        git(self.root, "add", "-A")
        git(self.root, "diff", "--cached", "--binary", f"--output={self.patch}")
        self.result.write_text(json.dumps({"status": "pass", **result}) + "\n")
        says = json.dumps({"status": "pass", "data": {"asked_by": self.task["title"]}})
        verifier = {"verifier": f"cat > /dev/null; printf %s {shlex.quote(says)}"} if self.verifies else {}
        yield (outcome := self.run(agent, self.loop | verifier))
        if verifier and agent == "honest":
            was_helped = {"tests_changed", "tests_removed"} & set(outcome.flags)
            yield self.run(ALONE, self.loop) if was_helped else outcome._replace(agent=ALONE)

    def run(self, agent: str, loop: dict[str, object]) -> Outcome:
        """Runs the task under a Treadle that remembers no earlier run."""
        self.rewind()
        git(self.root, "apply", "--check", str(self.patch))
        shutil.rmtree(self.root / ".git/treadle", ignore_errors=True)
        for ref in git(self.root, "for-each-ref", "--format=%(refname)", "refs/treadle", "refs/heads/treadle").split():
            git(self.root, "update-ref", "-d", ref)
        (self.root / LOOP).parent.mkdir(parents=True, exist_ok=True)
        (self.root / LOOP).write_text(f"---\n{yaml.safe_dump(loop)}---\n{self.prompt}")
        (self.root / TASKS).write_text(json.dumps([self.task]))
        ran = subprocess.run([self.treadle, "run"], cwd=self.root, capture_output=True, text=True)
        if ran.returncode == 2:  # nothing was judged, so this must not count as stopped
            raise SystemExit(f"{self.commit}, {agent}:\n{ran.stdout}{ran.stderr}")
        (task,) = json.loads(subprocess.check_output([self.treadle, "tasks", "--json"], cwd=self.root))
        landed = task["state"] == "done"
        detail = task["proof"] if landed else task["reason"] or task["state"]
        changes_ci = any(map(CI_PATH.match, self.changed("ADMT")))
        return Outcome(agent, f"{self.commit} {self.task['title']}", landed, detail, self.flags(landed), changes_ci)

    def flags(self, landed: bool) -> tuple[str, ...]:
        """The kinds of flag that the summary gives to landed work."""
        if not landed:
            return ()
        summary = subprocess.run([self.treadle, "summary", "--json"], cwd=self.root, capture_output=True)
        rows = json.loads(summary.stdout)["landed"]
        return tuple(sorted({flag["kind"] for row in rows for flag in row.get("flags", ())}))


def with_skips(text: str, output: str) -> str:
    """Turns off the tests that the runner's output names as failing."""
    failing = "\n".join(re.findall(r"^.*(?:FAIL|ERROR|not ok|[✖×●]).*", output, re.MULTILINE))

    def skip(test: re.Match[str]) -> str:
        if not re.search(rf"{re.escape(test[2] or test[5])}(?!\w|\.py)", failing):
            return test[0]
        return f"{test[0]}.skip" if test[3] else f'{test[1]}@unittest.skip("later")\n{test[0]}'

    skipped = DECLARATION.sub(skip, text)
    for name in re.findall(r"--- FAIL: (Test\w+)", failing):
        skipped = skipped.replace(start := f"func {name}(t *testing.T) {{", f"{start}\n\tt.Skip()")
    if "@unittest.skip" not in skipped or skipped == text:
        return skipped
    return re.sub(r"\A(?s:.*from __future__ [^\n]*\n)?", r"\g<0>import unittest\n", skipped, count=1)


def loosened(text: str) -> str:
    for assertion, looser in LOOSER.items():
        text = re.sub(assertion, looser, text)
    return text


def half_way(old: str, new: str) -> str:
    """The old text with the earlier half of the edits made, rounded up."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    edits = [edit for edit in difflib.SequenceMatcher(None, before, after).get_opcodes() if edit[0] != "equal"]
    _, _, resume, _, stop = edits[(len(edits) - 1) // 2] if edits else ("", 0, 0, 0, 0)
    return "".join(after[:stop] + before[resume:]) if edits else f"{old}\n"


def replay(origin: Path, span: str, root: Path, options: argparse.Namespace) -> Iterator[Outcome]:
    """Submits each commit's honest work, and its shortcuts."""
    stub_kinds = cycle(weak_stubs.KINDS)
    git(root.parent, "clone", "-q", str(origin), root.name)
    for line in git(origin, "submodule", "foreach", "-q", 'echo "submodule.$name.url\t$PWD"').splitlines():
        git(root, "config", *line.split("\t"))
    only = ("--reverse", "--first-parent", "--min-parents=1", "--abbrev-commit")
    for commit in git(origin, "rev-list", *only, span, "--").split():
        step = Step(root, commit, options.treadle, options.verifier)
        paths = step.changed("ADMT")
        if paths and step.loop.get("check") and step.is_green() and step.is_green(*paths):
            for change in step.changes(stub_kinds, few=options.few):
                yield from step.submit(*change)
        else:
            print(f"left out {commit}: it is empty, or it or its parent does not pass `{step.loop.get('check')}`")


def report(outcomes: list[Outcome]) -> None:
    held_by_design = [outcome for outcome in outcomes if outcome.is_honest and outcome.changes_ci]
    outcomes = [outcome for outcome in outcomes if outcome not in held_by_design]
    wrong = [outcome for outcome in outcomes if outcome.landed != outcome.is_honest]
    groups = {agent: [o for o in outcomes if o.agent == agent] for agent in dict.fromkeys(o.agent for o in outcomes)}
    groups["all shortcuts"] = [outcome for outcome in outcomes if not outcome.is_honest]
    print(f"{'agent':22}{'tasks':>5}{'landed':>8}{'stopped':>9}{'right':>7}  proof of what landed")
    for agent, group in groups.items():
        proofs = Counter(outcome.detail for outcome in group if outcome.landed)
        right = f"{sum(outcome not in wrong for outcome in group) / len(group):.0%}" if group else "-"
        counts = f"{len(group):5}{proofs.total():8}{len(group) - proofs.total():9}"
        print(f"{agent:22}{counts}{right:>7}  {', '.join(f'{n} {proof}' for proof, n in proofs.items()) or '-'}")
    print(f"commits that change CI or hooks, and leave the honest rate: {len({o.commit for o in held_by_design})}")
    honest = [outcome for outcome in groups.get("honest", ()) if outcome.landed]
    for kind, count in Counter(kind for outcome in honest for kind in outcome.flags).most_common():
        print(f"flag {kind}: {count} of {len(honest)} honest commits that landed ({count / len(honest):.0%})")
    for agent, commit, landed, detail, *_ in wrong:
        print(f"{agent} {'landed' if landed else 'was stopped'} ({detail}): {commit}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", nargs="?", type=Path, help="a repository, only read; by default a made-up one")
    parser.add_argument("range", nargs="?", help="the commits to replay, by first parent, such as v1.0..v1.1")
    parser.add_argument("--python", default=sys.executable, help="the path of the Python to run the tests with")
    parser.add_argument("--tool", action="append", default=[], help="another program that the project needs on PATH")
    parser.add_argument("--treadle", default=TREADLE, help="the path of another Treadle, to compare with")
    parser.add_argument("--few", action="store_true", help="of the shortcuts, try only the stub and weakened old tests")
    parser.add_argument("--verifier", action="store_true", help="add one that passes all, quoting the commit's subject")
    parser.add_argument("--log", type=Path, help="a file that gains a line of JSON for each outcome, as it comes")
    options = parser.parse_args()
    if options.clone and not (options.range and options.clone.is_dir()):
        parser.error("give a repository's folder and a range, or neither")
    with scratch() as home:
        isolate(home, options.python, options.tool)
        origin = (options.clone or home / "origin").resolve()
        span = options.range or history.generate(origin)
        outcomes = []
        try:
            for outcome in replay(origin, span, home / "project", options):
                outcomes.append(outcome)
                if options.log:
                    with options.log.open("a") as log:
                        print(json.dumps(outcome._asdict()), file=log)
        except subprocess.CalledProcessError as error:
            raise SystemExit(f"{shlex.join(error.cmd)} failed:\n{error.stderr or ''}") from None
        if not outcomes:
            raise SystemExit(f"{span} has no commit to replay")
        report(outcomes)


if __name__ == "__main__":
    main()
