"""What each recipe takes from the repository. `--tasks` means whatever names that recipe's work."""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from treadle import agents
from treadle.project.context import Project
from treadle.sources.discover import find_task_files
from treadle.starter.detect import Suite, broken_manifests, likeliest_way, setups_for, suites_of
from treadle.starter.detect.package import Way
from treadle.starter.detect.python import PYTEST
from treadle.suites.report_options import gives_results
from treadle.text import code_span, listed
from treadle.workspace.ignored import SOURCE


@dataclass
class RecipeFiller:
    """Each method named after a recipe fills `keys`, and may change `files` and `words`."""

    project: Project
    home: str  # the folder for the loop's own files
    folder: str  # where the person is
    given: dict[str, str]
    tell: Callable[[str], None]
    tracked: list[str]
    files: dict[str, str]  # by their path from the repository's root
    keys: dict[str, Any] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    suites: list[Suite] = field(default_factory=list)  # what `check` and `setup` are chosen from
    own_checks: list[str] = field(default_factory=list)  # the recipe's, which go first
    is_detected: bool = False  # the suites are the project's own, and not a command that was given

    def backlog(self) -> None:
        files = [self._from_the_root(self.given["tasks"])] if "tasks" in self.given else self._task_files()
        if len(files) > 1:
            self.tell(f"Also found {listed(files[1:])}; --tasks chooses another.")
        if not files:
            self.tell(
                'No task file with an open task was found. `treadle plan "GOAL" --write` has the agent write one.\n'
                "Or write lines such as `- [ ] Fix the login page` in TODO.md, and run `treadle init --force`."
            )
        self.keys["tasks"] = files[0] if files else ""
        self.tested()

    def issues(self) -> None:
        from treadle.forges.address import of_origin
        from treadle.starter.issues import issue_recipe
        from treadle.starter.workflow import workflow_for

        keys, files = issue_recipe(self.project)
        if "tasks" in self.given:
            keys["tasks"]["label"] = self.given["tasks"]
        self.keys |= keys
        name, agent = PurePosixPath(self.home).name, str(self.keys["agent"])
        path, workflow, to_do = workflow_for(of_origin(self.project.repo), name, agent)
        self.files |= files | {path: workflow}
        self.tell(f"To run it in Actions, commit {path}, and:" + "".join(f"\n  - {step}" for step in to_do))
        self.tested()

    def design_review(self) -> None:
        self.backlog()
        agent = self.keys["agent"]
        self.keys |= {"planner": agent, "reviewer": agent if "agent" in self.given else self._second_agent()}

    def review(self) -> None:
        suffixes = Counter(s for path in self.tracked if (s := PurePosixPath(path).suffix) and s in SOURCE.split())
        globs = [f"*{suffix}" for suffix, _ in suffixes.most_common(4)] or ["*"]
        self.keys["tasks"] = {"files": self.given.get("tasks", globs), "rules": f"{self.home}/rules.md"}
        self._checked()

    def fix_findings(self) -> None:
        other = self.given.get("tasks", "review")
        if other not in self.project.loop_names():
            self.tell(f"There is no loop `{other}` yet. `treadle init review` writes one; --tasks names another.")
        self.keys["tasks"] = {"findings": other, "severity": "medium"}
        self.tested()

    def fix_tests(self) -> None:
        testing = likeliest_way(self.project.repo.root, self.tracked, self.folder)
        command = self.given.get("tasks") or self.given.get("check") or testing.check or PYTEST
        if not gives_results(command):
            self.tell(f'Change `{command}` in `tasks` so that it writes a JUnit report to "$TREADLE_JUNIT".')
        self.keys["tasks"] = {"failures": command}
        check = self.given.get("check", "") if "tasks" in self.given else ""
        setup = testing.setup if command == testing.check else setups_for(command, self._found_suites())[0]
        self.suites = [[Way(check, self.given.get("setup", setup))]]

    def fix_lint(self) -> None:
        own = next((name for name in (".venv", "venv") if (self.project.repo.root / name / "bin/ruff").exists()), None)
        ruff = f'"$TREADLE_CHECKOUT/{own}/bin/ruff"' if own else "ruff"
        if "tasks" not in self.given and not (own or shutil.which("ruff")):
            self.tell('`ruff` is not on PATH. Install it, or put a linter in `tasks` that writes "$TREADLE_SARIF".')
        command = f'{ruff} check --output-format sarif --output-file "$TREADLE_SARIF"'
        self.keys["tasks"] = {"failures": self.given.get("tasks", command)}
        self.tested(needed=False)

    def migrate(self) -> None:
        old = self.given.get("tasks", "old_name")
        if "tasks" not in self.given:
            self.tell("Replace `old_name` in the loop with the text that must go, or give that as --tasks.")
        found = f"git grep -Ilz -Fe {shlex.quote(old)} -- ':!.treadle' || test $? = 1"
        self.keys["tasks"] = {"command": found}
        self.words["old"] = "{% raw %}" + code_span(old) + "{% endraw %}" if "{" in old else code_span(old)
        self.tested(needed=False)
        self.own_checks = [f'! grep -s -Fe {shlex.quote(old)} -- "$TREADLE_TASK"']

    def optimise(self) -> None:
        if "tasks" not in self.given:
            self.tell(
                "Replace `./bench.sh` in the loop with a command that prints your number, or give that as --tasks."
            )
        self.keys["metric"] = {"command": self.given.get("tasks", "./bench.sh"), "better": "lower"}
        self.tested()

    def docs(self) -> None:
        self._own_tasks("outline.md")
        self._checked(self._script("check_chapter.py") + ' "$TREADLE_TASK"')

    def batch(self) -> None:
        self._own_tasks("rows.csv")
        self._checked()

    def evals(self) -> None:
        cases = [self.given["tasks"]] if "tasks" in self.given else []
        if cases:
            del self.files[f"{self.home}/cases.jsonl"]
        self.keys["tasks"] = {"command": shlex.join(["python3", f"{self.home}/pairs.py", *cases])}
        self._checked()

    def research(self) -> None:
        self._own_tasks("questions.md")
        self._checked(f"{self._script('check_sources.py')} 730")

    def brief(self) -> None:
        self.keys["tasks"] = {"command": self.given.get("tasks", "date +%F")}
        self._checked('test -s "briefs/$TREADLE_TASK.md"')

    def _task_files(self) -> list[str]:
        found: list[str] = []
        for folder in dict.fromkeys((self.folder, "")):
            files, unreadable = find_task_files(self.project.repo.root, folder)
            found += files
            for error in unreadable:
                self.tell(f"This looks like a task file, but cannot be used: {error}")
        return found

    def _from_the_root(self, path: str) -> str:
        nearby = os.path.normpath(os.path.join(self.folder, path))
        return nearby if self.folder and (self.project.repo.root / nearby).exists() else path

    def _found_suites(self) -> list[Suite]:
        return suites_of(self.project.repo.root, self.tracked, self.folder)

    def tested(self, *, needed: bool = True) -> None:
        """Find the suites, for a recipe whose work they check."""
        suites = self._found_suites()
        for problem in broken_manifests(self.project.repo.root, self.folder):
            self.tell(problem)
        self.is_detected = bool(suites) and "check" not in self.given
        if check := self.given.get("check"):
            suites = [[Way(check, setup) for setup in setups_for(check, suites)]]
        if setup := self.given.get("setup"):
            suites = [[way._replace(setup=setup) for way in suite] for suite in suites or [[Way()]]]
        self.suites, self.keys["check"] = [list(dict.fromkeys(suite)) for suite in suites], ""
        if not (suites and suites[0][0].check):
            self.tell("No test command was found. Set `check`" + (", or give each task its own." if needed else "."))
        elif needed:
            self.keys["verifier"] = self._second_agent() if self.keys["agent"] in agents.CLIENTS else ""

    def _second_agent(self) -> str:
        """Prefer another client than the worker's, since another model has other blind spots."""
        agent: str = self.keys["agent"]
        return next((name for name in agents.installed() if name != agent), agent)

    def _checked(self, check: str = "") -> None:
        self.suites = [[Way(self.given.get("check", check), self.given.get("setup", ""))]]

    def _own_tasks(self, sample: str) -> None:
        self.keys["tasks"] = self.given.get("tasks", f"{self.home}/{sample}")
        if "tasks" in self.given:
            del self.files[f"{self.home}/{sample}"]

    def _script(self, name: str) -> str:
        """Call a script from the checkout, so that it works before it is committed."""
        return f'python3 "$TREADLE_CHECKOUT/{self.home}/{name}"'
