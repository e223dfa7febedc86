"""A person and an agent, at random, against real git. WEEKS and STEPS make it longer."""

import os
import subprocess
import time
from collections import Counter, defaultdict

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from support.sample import BRANCH, Sample, wait_for

AGENT = """
    { git show "HEAD:$TREADLE_TASK.txt"; echo ok; } > "$TREADLE_TASK.txt"
    case $TREADLE_TASK in held*) mkdir -p .claude; touch ".claude/$TREADLE_TASK";; bad*) touch broken;; esac
    if [ -e "$NOTES/stall-call" ]; then touch "$NOTES/stalled"; await never; fi
"""
WEEKS, STEPS = int(os.environ.get("WEEKS", 5)), int(os.environ.get("STEPS", 20))
SOME = st.integers(0, 9)


def item(task):
    return f"- [ ] Make {task}\n  - id: `{task}`\n  - check: `test -s {task}.txt`\n"


class Week(RuleBasedStateMachine):
    """It has no preconditions: after a kill they would depend on timing, which Hypothesis takes for a fault."""

    def __init__(self, folder, steps):
        super().__init__()
        self.repo, self.steps = Sample(folder), steps
        self.ids = []
        self.notes = []  # lines that the person wrote in the task file on main
        self.mended = set()  # tasks whose file the person rewrote while squashing
        self.ticked = set()
        self.calls_at_landing = {}
        self.checked = set()
        self.has_just_run = False

    @initialize(tick=st.booleans(), once=st.booleans())
    def start(self, tick, once):
        self.ids = ["good0", "held1", "good2"]
        notes = self.repo.notes
        check = f"if [ -e {notes}/stall-check -a -e $TREADLE_TASK.txt ]; then touch {notes}/stalled; sleep 99; fi"
        self.repo.start_with("".join(map(item, self.ids)), AGENT, check=[check, "test ! -e broken"], tick=tick)
        self.run(once)

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.repo.root, capture_output=True, text=True, check=False)

    def did(self, step, *, ran=False):
        self.steps[step] += 1
        self.has_just_run = ran

    def is_on_main(self):
        return self.repo.git("branch", "--show-current") == "main"

    def commit_edits(self):
        self.git("commit", "-qam", "Notes")

    def one_of(self, number, *states):
        ids = [task for task, row in self.repo.tasks().items() if row["state"] in states]
        return ids[number % len(ids)] if ids else None

    @rule(once=st.booleans())
    def run(self, once):
        done = self.repo.treadle("run", "--max-attempts=1", *["--once"] * once, code=None)
        assert done.returncode in (0, 3, 4), done.stdout + done.stderr
        self.did("run", ran=True)

    @rule(by_git=st.booleans())
    def night_and_morning(self, by_git):
        """Hypothesis leaves out some rules in each week, and little happens without a run and a merge."""
        self.run(once=False)
        self.holds()
        self.merge(by_git)

    @rule(number=SOME, how=st.sampled_from(["revert", "undo", "skip", "approve"]), then=st.booleans())
    def second_thoughts(self, number, how, then):
        self.merge(by_git=False)
        self.revert(number) if how == "revert" else self.decide(how, number)
        self.holds()
        self.run(once=True)
        self.holds()
        if then:
            self.decide("approve", number)

    @rule(moment=st.sampled_from(["call", "check", 0.3, 0.5, 0.7]))
    def kill(self, moment):
        stall, stalled = self.repo.notes / f"stall-{moment}", self.repo.notes / "stalled"
        stall.touch()
        run, began = self.repo.spawn("run", "--max-attempts=1"), time.monotonic()
        is_due = stalled.exists if isinstance(moment, str) else lambda: time.monotonic() - began > moment
        wait_for(lambda: is_due() or run.poll() is not None)
        run.kill()
        run.communicate()
        wait_for(lambda: not self.repo.survivors())
        stall.unlink()
        stalled.unlink(missing_ok=True)
        self.did("kill")

    @rule(what=st.sampled_from(["good", "good", "held", "bad", "note", "tick"]), number=SOME, commit=st.booleans())
    def edit(self, what, number, commit):
        if not self.is_on_main():
            return
        file, name = self.repo.root / "TODO.md", f"{what}{len(self.ids) + len(self.notes)}"
        if what == "tick":
            task = self.ids[number % len(self.ids)]
            file.write_text(file.read_text().replace(f"[ ] Make {task}\n", f"[x] Make {task}\n"))
            self.ticked.add(task)
        else:
            file.write_text(file.read_text() + (f"\n# {name}.\n" if what == "note" else item(name)))
            (self.notes if what == "note" else self.ids).append(name)
        if commit:
            self.commit_edits()
        self.did("edit")

    @rule()
    def switch(self):
        self.commit_edits()
        if self.is_on_main():
            self.repo.git("switch", "-qC", "idea")
            file = self.repo.root / "TODO.md"
            file.write_text(file.read_text().replace("[ ]", "[x]") + item("foreign"))
            self.commit_edits()
        else:
            self.repo.git("switch", "-q", "main")
        self.did("switch")

    @rule(by_git=st.booleans())
    def merge(self, by_git):
        if not (by_git and self.is_on_main()):
            self.repo.treadle("merge")
        elif self.git("merge", "-q", "--no-edit", BRANCH).returncode:
            self.git("merge", "--abort")
        self.did("merge")

    @rule(mend=st.booleans(), keep_message=st.booleans())
    def squash(self, mend, keep_message):
        if not self.is_on_main():
            return
        self.commit_edits()
        if self.git("merge", "--squash", BRANCH).returncode:
            self.repo.git("reset", "-q", "--hard")
            return
        added = self.repo.git("diff", "--cached", "--name-only", "--diff-filter=A", "--", "*.txt").split()
        # With no tick, no trailer and no line left of it, nothing could tell that the work was ever there.
        if mend and added and keep_message:
            self.repo.write({added[0]: "mine\n"})
            self.mended.add(added[0].removesuffix(".txt"))
        self.git("commit", "-qa", *(["--no-edit"] if keep_message else ["-m", "The night's work"]))
        self.did("squash")

    @rule(number=SOME)
    def revert(self, number):
        if not self.is_on_main():
            return
        self.commit_edits()
        commits = self.repo.git("log", "--no-merges", "--format=%H", "--", "*.txt").split()
        if not commits:
            return
        if self.git("revert", "--no-edit", commits[number % len(commits)]).returncode:
            self.git("revert", "--abort")
        self.mended = {task for task in self.mended if self.contents("main")[task] == "mine\n"}
        self.did("revert")

    @rule(verb=st.sampled_from(["approve", "approve", "skip", "undo"]), number=SOME)
    def decide(self, verb, number):
        states = {"approve": ("needs_human", "skipped"), "skip": ("pending", "needs_human"), "undo": ("done",)}
        if task := self.one_of(number, *states[verb]):
            self.repo.treadle(verb, task, code=None)
            self.did(verb)

    @rule()
    def lose_the_ledger(self):
        if not self.is_on_main():
            return
        for file in self.repo.root.glob(".git/treadle/ledger.db*"):
            file.unlink()
        self.repo.treadle("run", "--max-attempts=1", "--once", code=None)
        self.did("lose the ledger", ran=True)

    def contents(self, revision):
        """What each task's file holds there."""
        found = defaultdict(str)
        for line in self.git("grep", "-e", "", revision, "--", "*.txt").stdout.splitlines():
            _, file, text = line.split(":")
            found[file.removesuffix(".txt")] += f"{text}\n"
        return found

    @invariant()
    def holds(self):
        if not self.ids:
            return
        rows, calls = self.repo.tasks(), Counter(self.repo.calls())
        places = ["main", BRANCH]
        assert "foreign" not in calls
        log = self.repo.git("log", "--format=%H %(trailers:key=Treadle-Task,valueonly,separator=%x20)", *places)
        for commit, *tasks in (line.split() for line in log.split("\n") if line.split()[0] not in self.checked):
            files = self.repo.files(commit)
            assert "broken" not in files and all(f"{task}.txt" in files for task in tasks), "a commit fails its checks"
            self.checked.add(commit)
            for task in tasks:
                self.calls_at_landing.setdefault(task, calls[task])
        stored = list(map(self.contents, places))
        for task in self.ids:
            contents = [place[task] for place in stored]
            assert calls[task] == self.calls_at_landing.get(task, calls[task]), f"{task} was paid for again"
            assert set(contents) <= {"", "ok\n", "mine\n"}, f"{task} has landed twice"
            if rows[task]["state"] == "done" and task not in self.ticked:
                # Only a run takes a revert in.
                assert any(contents) if self.has_just_run else task in self.calls_at_landing, f"{task} is in no branch"
            if task in self.mended:
                assert contents[0] == "mine\n" and not (self.has_just_run and contents[-1] == "ok\n"), "a mend is lost"
        text = (self.repo.root / "TODO.md").read_text()
        assert all(f"# {name}." in text for name in self.notes) and all(f"`{task}`" in text for task in self.ids)

    def teardown(self):
        self.repo.end_processes()


@pytest.mark.slow
def test_a_week(tmp_path_factory):
    steps = Counter()
    chosen = settings(
        max_examples=WEEKS,
        stateful_step_count=STEPS,
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(lambda: Week(tmp_path_factory.mktemp("week"), steps), settings=chosen)
    print(f"{steps.total()} steps: {dict(steps)}")
