"""Nights and mornings at random, against real git. WEEKS and STEPS make it longer, and FIRST_WEEK gives other seeds.

Each call of the agent leaves a line of its own in its task's file, so that git alone shows where paid work is.
"""

import os
import random
import subprocess
from collections import Counter, defaultdict

import pytest
from support.mornings import changed_by_merge, killed, listed, tasks_in, twin_of
from support.sample import BRANCH, wait_for
from support.scenes import says, task

# A task's own line in NAME.conf is where it meets the person's commits; a file rival-NAME fails beside its work.
AGENT = f"""
    case $TREADLE_TASK in
    *-part-*) ;;
    big*) if [ ! -e "$NOTES/split-$TREADLE_TASK" ]; then
            touch "$NOTES/split-$TREADLE_TASK"; {says(split=[{"title": "First"}, {"title": "Last"}]).strip()}; exit
          fi;;
    held*) mkdir -p .claude; echo "$PROMPT" > ".claude/$TREADLE_TASK";;
    esac
    rm -f "rival-$TREADLE_TASK"
    echo "$PROMPT" > "$TREADLE_TASK.conf"
    basename "$PROMPT" >> "$TREADLE_TASK.txt"
"""
CHECK = 'for rival in rival-*; do test ! -e "${rival#rival-}.txt" || exit 1; done'
WEEKS, STEPS = int(os.environ.get("WEEKS", 3)), int(os.environ.get("STEPS", 25))
FIRST_WEEK = int(os.environ.get("FIRST_WEEK", 0))


class Mornings:
    def __init__(self, scene, seed):
        self.repo, self.steps, self.chance = scene, Counter(), random.Random(seed)
        self.after = {}  # each task, with the one that it comes after
        self.skipped = set()
        self.released = set()  # tasks that the person has let go on without that one
        self.landed = defaultdict(set)  # the lines of each task that have ever been on the branch
        self.may_cost = Counter()  # why a task that has landed may be called again: a redo, or a commit of the person's
        self.calls_seen = 0

    def start(self):
        tick, parallel = self.chance.choice([True, False]), self.chance.choice([1, 1, 2])
        self.after = {"good0": None, "good1": "good0", "big2": None, "held3": "good0", "good4": "big2"}
        self.repo.start_with(self.listing(self.after), AGENT, check=CHECK, tick=tick, parallel=parallel)
        self.run()

    def step(self):
        weights = {self.run: 5, self.decide: 7, self.merge: 3, self.commit_in_conflict: 3, self.kill: 3}
        self.chance.choices([*weights, self.write_a_task], [*weights.values(), 4])[0]()
        self.holds()

    def listing(self, names):
        return "".join(task(name, **{"after": self.after[name]} if self.after[name] else {}) for name in names)

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.repo.root, capture_output=True, text=True, check=False)

    def one_of(self, *states):
        ids = [name for name, row in self.repo.tasks().items() if row["state"] in states and name in self.after]
        return self.chance.choice(ids) if ids else None

    def run(self):
        ran = self.repo.treadle("run", code=None)
        assert ran.returncode in (0, 3), ran.stdout + ran.stderr
        self.steps["run"] += 1

    def write_a_task(self):
        name = f"{self.chance.choice(['good', 'good', 'big', 'held'])}{len(self.after)}"
        self.after[name] = self.chance.choice([*list(self.after)[-4:], None, None])
        self.repo.commit({"TODO.md": (self.repo.root / "TODO.md").read_text() + self.listing([name])})
        self.steps["write a task"] += 1

    def decide(self):
        verb = self.chance.choice(["redo", "redo", "reject", "reject", "undo", "skip", "approve", "approve"])
        states = {"redo": ["done"], "undo": ["done"], "reject": ["needs_human"], "skip": ["pending", "needs_human"]}
        name = self.one_of(*states.get(verb, ["needs_human", "skipped"]))
        if not name or self.repo.treadle(verb, name, "--note", "Why not", code=None).returncode == 2:
            return
        self.steps[verb] += 1
        later = {one for one, earlier in self.after.items() if earlier == name}
        if verb == "skip":
            self.skipped.add(name)
        elif verb == "undo":
            self.released |= later & set(self.lines(self.repo, "main"))
            self.landed[name] &= self.lines(self.repo, BRANCH)[name]
        elif self.repo.tasks().get(self.after[name], {}).get("state") == "skipped":
            self.released.add(name)
        self.may_cost[name] += verb == "redo"

    def commit_in_conflict(self):
        same_lines = self.chance.random() < 0.7
        unmerged = sorted(self.lines(self.repo, BRANCH).keys() - self.lines(self.repo, "main").keys())
        if unmerged:
            name = self.chance.choice(unmerged)
            self.repo.commit({f"{name}.conf" if same_lines else f"rival-{name}": f"{self.steps.total()}\n"})
            self.may_cost[name] += 1
            self.steps["conflict" if same_lines else "failing together"] += 1

    def merge(self):
        how = self.chance.choice(["all", "--only", "--only", "--only", "--except", "--except", "git", "squash"])
        shown, main = sorted(listed(self.repo)[0]), self.repo.git("rev-parse", "main")
        if how in ("git", "squash"):
            is_offered = f"git merge {BRANCH}" in self.repo.json("summary")["commands"]
            if is_offered and not any(self.repo.root.glob("rival-*")):
                self.repo.git("merge", "--no-edit", *(["--squash"] if how == "squash" else []), BRANCH)
                self.git("commit", "-qm", "The night")
                self.steps[f"merge by {how}"] += 1
        elif shown:
            name = self.chance.choice([one for one in shown if one.partition("-")[0] in self.after] or shown)
            taken = changed_by_merge(self.repo, *([] if how == "all" else [how, name]), code=None)
            family = {one for one in shown if one.partition("-")[0] == name.partition("-")[0]}
            assert taken <= {"all": set(shown), "--only": family, "--except": set(shown) - family}[how]
            self.steps[f"merge {how}" if self.repo.git("rev-parse", "main") != main else "merge refused"] += 1

    def kill(self):
        command, count = self.chance.choice(["run", "merge", "merge --except"]), self.chance.choice([1, 1, 2])
        after = self.chance.choice(
            ["commit-tree", "update-ref", "rev-list", "merge-base" if command == "run" else "--ff-only"]
        )
        arguments = [*command.split(), *(sorted(listed(self.repo)[0])[:1] if "--" in command else ())]
        if killed(self.repo, *arguments, after=after, count=count):
            self.steps[f"killed {command.split()[0]}"] += 1
            wait_for(lambda: not self.repo.survivors())
            self.may_cost.update(name for name, row in self.repo.tasks().items() if row["state"] == "running")

    def lines(self, repo, revision):
        """The calls whose work each task's file has there."""
        found = defaultdict(set)
        grep = ["git", "grep", "-e", "", revision, "--", "*.txt"]
        for line in subprocess.run(grep, cwd=repo.root, capture_output=True, text=True, check=False).stdout.split():
            _, file, call = line.split(":")
            assert call not in found[file.removesuffix(".txt")], f"{file} has landed twice"
            found[file.removesuffix(".txt")].add(call)
        return found

    def merged_in(self, twin):
        """Merge there, and require that it takes what the summary listed. Returns what that withheld."""
        for _ in range(10):
            shown, withheld = listed(twin)
            before = twin.git("rev-parse", "main")
            if not twin.treadle("merge", code=None).returncode:
                changed = twin.git("diff", "--name-only", "--no-renames", before, "main", "--", "*.txt").split()
                # The revert of a task that has landed again goes by its commit, and the two may come to nothing.
                reverts = {name for name in shown if name.partition("-")[0] not in self.after}
                again = tasks_in(twin.git("show", "--format=", "--name-only", *reverts).split()) if reverts else set()
                assert tasks_in(changed) - again == shown - reverts - again
                return withheld
            assert twin.git("rev-parse", "main") == before and any(twin.root.glob("rival-*"))
        raise AssertionError("merge goes on refusing")

    def holds(self):
        self.no_call_is_paid_twice()
        for name, lines in self.lines(self.repo, BRANCH).items():
            self.landed[name] |= lines
        twin = twin_of(self.repo)
        withheld = self.merged_in(twin)
        main, rows = self.lines(twin, "main"), twin.tasks()
        for name, earlier in self.after.items():
            if name in main and earlier and earlier not in self.skipped and name not in self.released:
                assert earlier in main, f"{name} is merged without {earlier}"
            assert (name in main) == (f"{name}-part-1" in main) or not name.startswith("big"), f"{name} is not whole"
        for name, lines in self.landed.items():
            is_dropped = "skipped" in (rows[name]["state"], rows[name.partition("-")[0]]["state"])
            is_named = name in withheld or rows[name]["state"] == "needs_human"
            assert lines <= main.get(name, set()) or is_named or is_dropped, f"work of {name} is gone"
        assert not subprocess.run(CHECK, shell=True, cwd=twin.root, check=False).returncode, "main is red"
        assert self.repo.ledger_problems() == []

    def no_call_is_paid_twice(self):
        calls = self.repo.calls()
        for name in calls[self.calls_seen :]:
            if self.landed.get(name):
                self.may_cost[name] -= 1
                assert self.may_cost[name] >= 0, f"{name} was paid for again"
        self.calls_seen = len(calls)


@pytest.mark.slow
@pytest.mark.parametrize("week", range(FIRST_WEEK, FIRST_WEEK + WEEKS))
def test_mornings(scene, week):
    mornings = Mornings(scene, week)
    mornings.start()
    mornings.holds()
    for _ in range(STEPS):
        mornings.step()
    print(f"steps: {dict(mornings.steps)}")
