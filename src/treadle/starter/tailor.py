"""What each recipe takes from the repository. `--tasks` means whatever names that recipe's work."""

import shlex
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from treadle import agents
from treadle.prompts.quote import spans
from treadle.sources.discover import find_task_files
from treadle.starter.detect import testing_of
from treadle.steps.context import Project
from treadle.text import listed

_CODE = ".py .js .jsx .ts .tsx .vue .svelte .go .rs .rb .java .kt .swift .c .h .cc .cpp .cs .php .ex .scala .dart .sh"
_PYTEST = 'pytest -q --junitxml="$TREADLE_JUNIT"'


@dataclass
class Tailor:
    """Each method named after a recipe fills `keys`, and may change `files` and `words`."""

    project: Project
    home: str  # the folder for the loop's own files
    given: dict[str, str]
    tell: Callable[[str], None]
    tracked: list[str]
    files: dict[str, str]  # by their path from the repository's root
    keys: dict[str, Any] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)

    def backlog(self) -> None:
        files = [self.given["tasks"]] if "tasks" in self.given else find_task_files(self.project.repo.root)
        if len(files) > 1:
            self.tell(f"Also found {listed(files[1:])}; --tasks chooses another.")
        if not files:
            self.tell(
                "No task file with an open task was found. Write lines such as `- [ ] Fix the login page` in TODO.md\n"
                'and run `treadle init --force`, or queue work with `treadle add "TITLE"`.'
            )
        self.keys["tasks"] = files[0] if files else ""
        self._tested()

    def issues(self) -> None:
        from treadle.starter.issues import issue_recipe

        keys, files = issue_recipe(self.project)
        if "tasks" in self.given:
            keys["tasks"]["label"] = self.given["tasks"]
        self.keys |= keys
        self.files |= files
        self._tested()

    def design_review(self) -> None:
        self.backlog()
        agent = self.keys["agent"]
        others = [] if "agent" in self.given else [name for name in agents.installed() if name != agent]
        self.keys |= {
            "planner": agent,
            "reviewer": others[0] if others else agent,
        }  # another model has other blind spots

    def review(self) -> None:
        suffixes = Counter(s for path in self.tracked if (s := PurePosixPath(path).suffix) and s in _CODE.split())
        globs = [f"*{suffix}" for suffix, _ in suffixes.most_common(4)] or ["*"]
        self.keys["tasks"] = {"files": self.given.get("tasks", globs), "rules": f"{self.home}/rules.md"}
        self._checked()

    def fix_findings(self) -> None:
        other = self.given.get("tasks", "review")
        if other not in self.project.loop_names():
            self.tell(f"There is no loop `{other}` yet. `treadle init review` writes one; --tasks names another.")
        self.keys["tasks"] = {"findings": other, "severity": "medium"}
        self._tested()

    def fix_tests(self) -> None:
        testing = testing_of(self.project.repo.root, self.tracked)
        command = self.given.get("tasks") or self.given.get("check") or testing.check or _PYTEST
        if "TREADLE_JUNIT" not in command:
            self.tell(f'Change `{command}` in `tasks` so that it writes a JUnit report to "$TREADLE_JUNIT".')
        self.keys |= {"tasks": {"failures": command}, "setup": self.given.get("setup", testing.setup)}
        if "tasks" in self.given:
            self._checked()

    def fix_lint(self) -> None:
        own = next((name for name in (".venv", "venv") if (self.project.repo.root / name / "bin/ruff").exists()), None)
        ruff = f'"$TREADLE_CHECKOUT/{own}/bin/ruff"' if own else "ruff"
        if "tasks" not in self.given and not (own or shutil.which("ruff")):
            self.tell('`ruff` is not on PATH. Install it, or put a linter in `tasks` that writes "$TREADLE_SARIF".')
        command = f'{ruff} check --output-format sarif --output-file "$TREADLE_SARIF"'
        self.keys["tasks"] = {"failures": self.given.get("tasks", command)}
        self._tested(needed=False)

    def migrate(self) -> None:
        old = self.given.get("tasks", "old_name")
        if "tasks" not in self.given:
            self.tell("Replace `old_name` in the loop with the text that must go, or give that as --tasks.")
        found = f"git grep -Ilz -Fe {shlex.quote(old)} -- ':!.treadle' || test $? = 1"
        self.keys["tasks"] = {"command": found}
        self.words["old"] = "{% raw %}" + spans((old,)) + "{% endraw %}" if "{" in old else spans((old,))
        self._tested(needed=False)
        gone = f'! grep -s -Fe {shlex.quote(old)} -- "$TREADLE_TASK"'
        self.keys["check"] = [gone, self.keys["check"]] if self.keys["check"] else gone

    def docs(self) -> None:
        self._own_tasks("outline.md")
        self._checked(self._script("check_chapter.py"))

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

    def _tested(self, *, needed: bool = True) -> None:
        testing = testing_of(self.project.repo.root, self.tracked)
        self.keys |= {key: self.given.get(key, value) for key, value in testing._asdict().items()}
        if not self.keys["check"]:
            self.tell("No test command was found. Set `check`" + (", or give each task its own." if needed else "."))

    def _checked(self, check: str = "") -> None:
        self.keys |= {key: self.given[key] for key in ("setup",) if key in self.given}
        if check := self.given.get("check", check):
            self.keys["check"] = check

    def _own_tasks(self, sample: str) -> None:
        self.keys["tasks"] = self.given.get("tasks", f"{self.home}/{sample}")
        if "tasks" in self.given:
            del self.files[f"{self.home}/{sample}"]

    def _script(self, name: str) -> str:
        """From the checkout, so that it works before it is committed."""
        return f'python3 "$TREADLE_CHECKOUT/{self.home}/{name}"'
