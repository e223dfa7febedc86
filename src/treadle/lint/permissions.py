"""The files that an agent's own settings keep it from editing."""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from treadle.errors import TreadleError
from treadle.model.loop import AgentSpec, Loop
from treadle.text import read_text, words_of

_CLIENTS = ("claude", "opencode")
_OPENCODE_FILES = ("opencode.json", "opencode.jsonc")
_RULE = re.compile(r"(Read|Edit)\((.+)\)")


class Denial(NamedTuple):
    rule: str  # the rule, and where it is written
    fix: str
    certain: bool


_Judge = Callable[[str], Denial | None]


class Permissions:
    def __init__(self, root: Path, loop: Loop) -> None:
        self._unreadable: list[TreadleError] = []
        self._root = root
        self._loop = loop

    def __bool__(self) -> bool:
        return bool(self._judges)

    def unreadable(self) -> list[TreadleError]:
        """Give what is wrong with the settings files that could not be read."""
        _ = self._judges
        return self._unreadable

    def denial(self, path: str) -> Denial | None:
        found = [d._replace(certain=d.certain and sure) for judge, sure in self._judges if (d := judge(path))]
        return max(found, key=lambda denial: denial.certain, default=None)

    @cached_property
    def _judges(self) -> list[tuple[_Judge, bool]]:
        """Give what judges a path for each client, with whether that client is known to be the one that works."""
        agent = self._loop.agent
        sure = _client_of(agent)
        guesses = () if sure or (agent and agent.use in ("codex", "gemini")) else _CLIENTS
        others = (*self._loop.fallback, *self._loop.escalate, *self._loop.agents.values())
        clients = {sure, *guesses, *map(_client_of, others)}
        # These options change which settings are read.
        plain = not (agent and re.search(r"--(setting-sources|agent|bare)\b", " ".join((agent.use, *agent.args))))
        readers = {"claude": self._claude, "opencode": self._opencode}
        return [(j, plain and name == sure) for name in _CLIENTS if name in clients for j in readers[name]()]

    def _claude(self) -> Iterator[_Judge]:
        home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        project = self._root / ".claude"
        for file in (project / "settings.json", project / "settings.local.json", home / "settings.json"):
            permissions = self._read(file).get("permissions")
            for kind in ("deny", "ask"):
                written = permissions.get(kind) if isinstance(permissions, dict) else None
                rules = [_RULE.fullmatch(str(rule).strip()) for rule in written] if isinstance(written, list) else []
                for tool in ("Edit", "Read"):
                    if found := [rule[2] for rule in rules if rule and rule[1] == tool]:
                        anchor = self._root if file.parent == project else home
                        yield _ClaudeRules(tool, kind, found, self._name(file), self._root, anchor).judge

    def _opencode(self) -> Iterator[_Judge]:
        home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
        files = [f / name for f in (home, self._root, self._root / ".opencode") for name in _OPENCODE_FILES]
        if custom := os.environ.get("OPENCODE_CONFIG"):
            files.insert(len(_OPENCODE_FILES), Path(custom))
        configs = [(self._name(file), self._read(file, comments=True)) for file in files]
        sections = [(name, config.get("permission")) for name, config in configs]
        sections += [(name, _at(config, "agent", "build", "permission")) for name, config in configs]
        rules = [_OpencodeRule(name, *rule) for name, section in sections for rule in _opencode_rules(section)]
        overridden = any(os.environ.get(name) for name in ("OPENCODE_PERMISSION", "OPENCODE_CONFIG_DIR"))
        overridden |= "permission" in os.environ.get("OPENCODE_CONFIG_CONTENT", "")
        if any(rule.action == "deny" for rule in rules):
            yield lambda path: _opencode_denial(rules, path, not overridden)

    def _read(self, file: Path, *, comments: bool = False) -> dict[str, Any]:
        if not os.path.isfile(file):
            return {}
        try:
            text = read_text(file, self._name(file), 2**20)
            settings = _parsed(text, comments=comments) if text.strip() else {}
            return settings if isinstance(settings, dict) else {}
        except TreadleError as error:
            self._unreadable.append(error)
        except (ValueError, RecursionError) as error:
            self._unreadable.append(TreadleError(f"this is not JSON: {error}", "correct it", file=self._name(file)))
        return {}

    def _name(self, file: Path) -> str:
        return str(file.relative_to(self._root) if file.is_relative_to(self._root) else file)


def _parsed(text: str, *, comments: bool) -> object:
    if not comments:
        return json.loads(text)
    import json5

    return json5.loads(text)


def _client_of(agent: AgentSpec | None) -> str | None:
    programs = [os.path.basename(word) for word in words_of(agent.command)[:1]] if agent else []
    return next((name for name in programs if name in _CLIENTS), None)


class _ClaudeRules:
    """One tool's rules in one list. They are gitignore patterns, and a rule against reading also stops editing."""

    def __init__(self, tool: str, kind: str, rules: list[str], file: str, root: Path, anchor: Path) -> None:
        self._tool, self._kind, self._rules, self._file = tool, kind, rules, file
        self._root = root
        self._starts = {"//": Path("/"), "~/": Path.home(), "/": anchor}

    def judge(self, path: str) -> Denial | None:
        relative = None
        for rule in self._rules:
            if start := next((start for start in self._starts if rule.startswith(start)), None):
                whole, folder = self._root / path, self._starts[start]
                if whole.is_relative_to(folder) and _ignores(f"/{rule[len(start) :]}", str(whole.relative_to(folder))):
                    return self._denial(rule, f"narrow that rule in {self._file}, as no `!` rule can exempt from it")
            elif _ignores(rule.removeprefix("!").removeprefix("./"), path):
                relative = None if rule.startswith("!") else rule
        if not relative:
            return None
        exempt = json.dumps(f"{self._tool}(!{path})", ensure_ascii=False)
        if any(_ignores(relative.removeprefix("./"), f"{folder}/") for folder in PurePosixPath(path).parents[:-1]):
            return self._denial(relative, f"narrow that rule in {self._file}")
        commit = ", and commit it" if self._file == ".claude/settings.json" else ""
        return self._denial(relative, f"add {exempt} after that rule in {self._file}{commit}")

    def _denial(self, rule: str, fix: str) -> Denial:
        where = f"`{self._tool}({rule})` under `permissions.{self._kind}` in {self._file}"
        why = " (Claude Code does not edit what it may not read)" if self._tool == "Read" else ""
        return Denial(where + why, fix, self._kind == "deny")


def _ignores(pattern: str, path: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([pattern], backend="simple").match_file(path)
    except (ValueError, re.error):
        return False


class _OpencodeRule(NamedTuple):
    file: str
    tool: str
    pattern: str
    action: object


def _opencode_rules(section: object) -> Iterator[tuple[str, str, object]]:
    if not section:
        return
    tools = section if isinstance(section, dict) else {"*": section}
    for tool, value in tools.items():
        for pattern, action in value.items() if isinstance(value, dict) else [("*", value)]:
            yield tool, pattern, action


def _opencode_denial(rules: list[_OpencodeRule], path: str, certain: bool) -> Denial | None:
    """Find the rule that denies this path. The last rule that matches wins."""
    for tool in ("edit", "read"):
        matching = [rule for rule in rules if _wildcard(rule.tool, tool) and _wildcard(rule.pattern, path)]
        if matching and (rule := matching[-1]).action == "deny":
            entry = f'{json.dumps(path, ensure_ascii=False)}: "allow"'
            fix = f"add {entry} as the last entry of `permission.{tool}` in {rule.file}"
            where = f'`"{rule.pattern}": "deny"` for `{rule.tool}` in {rule.file}'
            return Denial(where, fix, certain and tool == "edit")
    return None


def _wildcard(pattern: str, text: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern.replace("[", "[[]"))


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
