"""`treadle init`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from treadle import agents, config
from treadle.config.editing import as_yaml
from treadle.config.keys import parse_loop
from treadle.delivery.convention import Convention
from treadle.errors import TreadleError
from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.project.context import Project
from treadle.sources import open_source
from treadle.starter.checks import Checks
from treadle.starter.detect import MOST_SUITES, pre_commit_hook
from treadle.starter.earlier import Earlier
from treadle.starter.recipes import files_of
from treadle.starter.tailor import RecipeFiller
from treadle.starter.trial import Console, Trial, Tried
from treadle.text import listed, tail_of
from treadle.workspace.copies import INSTRUCTIONS, untracked_among

_EXAMPLES = {"tasks": "TODO.md", "check": "make test", "verifier": "claude"}
_COMMENTS = {
    "verifier": "# Tries to break each change: one more call a task, and two more if it finds a fault. Or: false\n"
}
# The keys that are written in the place of each line such as <tasks>.
_PLACES = {
    "agent": ("agent", "verifier", "language"),
    "tasks": ("tasks", "deliver"),
    "check": ("check", "setup", "copy", "expose", "allow_red"),
}
_READMES = ("README.md", "README.rst", "README.txt", "README")
# These give an agent tools or keys, so only `copy` brings them.
_AGENTS_TOOLS = (".mcp.json", ".codex", ".gemini", ".opencode", "opencode.json", "opencode.jsonc", ".aider.conf.yml")
_NESTED = [f":(glob)*/**/{name}" for name in ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")]


def init(
    project: Project,
    name: str,
    given: dict[str, str],
    console: Console,
    *,
    trial: bool,
    recipe: str = "backlog",
    force: bool = False,
    folder: str = "",
) -> Loop:
    """Write a loop. `given` are keys that the person chose, and `folder` is where they are, from the root."""
    repo, file, home, tell = project.repo, config.loop_file(name), f".treadle/{name}", console.tell
    repo.require_usable()
    if (repo.root / file).exists() and not force:
        raise TreadleError(
            "this loop exists already", "edit it, replace it with --force, or give another --name", file=file
        )
    files = {f"{home}/{path}": content for path, content in files_of(recipe).items()}
    template = files.pop(f"{home}/loop.md")
    if files and home == config.FOLDER:
        raise TreadleError(f"this recipe keeps its files in {home}/, where the loops are", "give another --name")
    earlier = Earlier(project, name, recipe, set(given))
    if earlier.chosen:
        tell(f"Kept what you chose: {listed(list(earlier.chosen), 20)}. To have one found anew, delete it first.")
    given = {key: value for key, value in earlier.chosen.items() if isinstance(value, str)} | given
    if not (agent := given.get("agent") or default_agent()) and "agent" not in earlier.chosen:
        tell(f"No agent is on PATH ({listed(list(agents.CLIENTS))}).")
        tell("Install one, or name any command: treadle init --force --agent CMD")
    if folder:
        tell(f"Looking for tasks and tests in {folder} first. The loop's paths are from the repository's root.")
    tailor = RecipeFiller(
        project, home, folder, given, tell, tracked_files(project), files, {"agent": agent or "claude"}
    )
    getattr(tailor, recipe.replace("-", "_"))()
    keys, words = tailor.keys, {"home": home, **tailor.words}
    if "check" in earlier.chosen and "check" not in given:  # a list, which is the person's to keep working
        tailor.suites = []
    if len(tailor.suites) > MOST_SUITES:
        fix = "run `treadle init` in the folder of one, or name a command for them all with --check"
        raise TreadleError(f"there are {len(tailor.suites)} packages here, each with tests of its own", fix)
    taken = [Tried(suite[0]) for suite in tailor.suites]
    loop = parse_loop(_text(template, keys | _keys_for(tailor, taken), words), name, file)
    source = open_source(repo.root, loop)
    entries = source.read().entries if isinstance(loop.tasks, str) and loop.tasks not in tailor.files else []
    if any(_is_japanese(repo.root / path) for path in (*_READMES, *(source.files() if entries else ()))):
        keys["language"] = "ja"
    hook = pre_commit_hook(repo) if loop.edit else ""
    if loop.edit and taken:
        installed = hook if repo.hook("pre-commit") and "check" not in given else ""
        trials = Trial(project, loop, console) if trial else None
        taken = Checks(tailor, trials).choose(installed)
        keys["expose"] = trials.to_expose if trials else []
    offer = f"# Commit hooks do not run. To have them count, make `check` a list and add: {hook}\n"
    is_offered = hook and all(tried.way.check != hook for tried in taken)
    for path, content in tailor.files.items():
        tell(f"Wrote {path}" if _write_new(repo.root / path, content) else f"Kept your {path}")
    text = earlier.merged(_text(template, keys | _keys_for(tailor, taken), words, offer if is_offered else ""))
    (repo.root / file).unlink(missing_ok=True)
    _write_new(repo.root / file, text)
    if loop.edit and isinstance(loop.tasks, str) and untracked_among(repo, source.files()):
        tell(f"Commit {loop.tasks} if each task's commit is to tick it.")
    for remark in _remarks(project, loop, [entry.task for entry in entries if entry.state == "pending"]):
        tell(remark)
    return config.load_loop(repo.root, name)


def default_agent() -> str | None:
    return next(iter(agents.installed()), None)


def tracked_files(project: Project) -> list[str]:
    return project.repo.git.records("ls-files", "-z")


def _is_japanese(file: Path) -> bool:
    """Whether a text is Japanese.

    Only Japanese has kana. A few may be a link to a translation, and code may outweigh the prose.
    """
    letters = [letter for letter in tail_of(file, 2**16) if letter.isalpha()]
    return sum("ぁ" <= letter <= "ヺ" for letter in letters) > len(letters) / 20


def _write_new(path: Path, content: str) -> bool:
    if path.exists():
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return True


def _keys_for(tailor: RecipeFiller, taken: Sequence[Tried]) -> dict[str, object]:
    values = {
        "check": [*tailor.own_checks, *(tried.check for tried in taken)],
        "setup": [setup for tried in taken for setup in tried.setups],
        "copy": [path for tried in taken for path in tried.copy],
    }
    lists = {key: list(dict.fromkeys(filter(None, value))) for key, value in values.items()}
    keys: dict[str, object] = {key: value[0] if len(value) == 1 else value for key, value in lists.items() if value}
    return keys | {"allow_red": any(tried.failed for tried in taken)}


def _remarks(project: Project, loop: Loop, tasks: Sequence[Task]) -> list[str]:
    repo, remarks = project.repo, []
    if copied := untracked_among(repo, INSTRUCTIONS):
        remarks.append(f"The agent gets a copy of your untracked {listed(copied, 5)}, which is never committed.")
    nested = repo.git.records("ls-files", "-z", "--others", "--exclude=node_modules", "--exclude=.*/", *_NESTED)
    if missed := [*untracked_among(repo, _AGENTS_TOOLS), *nested]:
        remarks.append(f"The agent will not see your untracked {listed(missed, 5)}. To give it one, name it in `copy`.")
    if loop.edit and tasks and (refusal := Convention(repo, loop).message(tasks[0], None, ()).refusal):
        fix = "Add a template such as `commit: 'SHOP-1 {{ task.title }}'` to the loop, or each commit waits for you"
        remarks.append(f"Your commit-msg hook refuses a task's title. {fix}. It says:\n{refusal}")
    return remarks


def _text(template: str, keys: dict[str, Any], words: dict[str, str], offer: str = "") -> str:
    def line(key: str) -> str:
        return _COMMENTS.get(key, "") + setting(key) if key in keys else ""

    def setting(key: str) -> str:
        if keys.get(key):
            return as_yaml(key, keys[key])
        return f"# {key}: {_EXAMPLES[key]}\n" if key in _EXAMPLES else ""

    def filled(found: re.Match[str]) -> str:
        if found[1] in words:
            return words[found[1]] + found[2]
        return "".join(map(line, _PLACES.get(found[1], (found[1],)))) + (offer if found[1] == "check" else "")

    return re.sub(r"<(\w+)>(\n?)", filled, template)
