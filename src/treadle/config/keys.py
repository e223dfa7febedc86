"""The keys of a loop file, checked one at a time so that each error has its line."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from treadle import patterns
from treadle.config import frontmatter
from treadle.config.frontmatter import Node
from treadle.config.metrics import metric_from
from treadle.config.values import typed
from treadle.errors import TreadleError, nearest
from treadle.model.loop import AgentSpec, ExecutorSpec, Limits, Loop, Switch
from treadle.text import as_command

NOT_KEYS = ("name", "file", "instructions", "instructions_line", "lines", "schema_text", "other_secrets")
_ROLE_KEYS: dict[str, set[str]] = {
    "agent": set(),
    "planner": {"prompt", "approve"},
    "verifier": {"prompt"},
    "reviewer": {"prompt"},
}
_PATTERN_KEYS = ("scope", "protect", "allow", "copy", "keep")


def parse_loop(text: str, name: str, file: str) -> Loop:
    document = frontmatter.split(text, file)
    if document is None:
        fix = "begin the file with a line `---`, then keys such as `tasks: TODO.md`, then another line `---`"
        raise TreadleError("the front matter is missing or not closed", fix, file=file, line=1)
    keys = _Keys(file)
    keys.read({key: node for key, node in document.keys.items() if key == "agents"}, Loop)  # others use its names
    values = keys.read(document.keys, Loop)
    lines = {key: node.line for key, node in document.keys.items()}
    loop = Loop(name, file, document.body, document.body_line, lines, **values)
    _require_roles(loop)
    return loop


def _require_roles(loop: Loop) -> None:
    if loop.verifier and not loop.edit:
        raise loop.error("verifier", "with `edit: false` there is no change to verify", "name a `reviewer` instead")
    if (loop.metric or loop.ratchet) and not loop.edit:
        key = "metric" if loop.metric else "ratchet"
        raise loop.error(key, "with `edit: false` there is no change to measure", f"remove `{key}`")
    judges = {"reviewer": loop.reviewer, "verifier": loop.verifier_for(True, calls_agents=True)}
    if (judge := loop.test_changes) in judges and not judges[judge]:
        message = f"`test_changes: {judge}` needs a `{judge}`"
        raise loop.error("test_changes", message, f"add a line such as `{judge}: claude`")


class _Keys:
    def __init__(self, file: str) -> None:
        self._file = file
        self._named: dict[str, AgentSpec] = {}

    def read(self, given: dict[str, Node], into: type[msgspec.Struct]) -> dict[str, Any]:
        kinds = {field.name: field.type for field in msgspec.structs.fields(into) if field.name not in NOT_KEYS}
        values = {}
        for key, node in given.items():
            if key not in kinds:
                raise self._unknown(key, node, list(kinds), into)
            if node.value == "":
                raise self._error(f"`{key}` has no value", "give it one, or remove the line", node)
            values[key] = self._value(key, node, kinds[key])
        return values

    def _value(self, key: str, node: Node, kind: Any) -> Any:
        if key == "limits":
            if not isinstance(node.value, dict):
                raise self._error("`limits` must be a set of keys", "write `limits: {attempts: 3, cost: 5}`", node)
            return Limits(**self.read(node.value, Limits))
        if key == "tasks" and isinstance(node.value, dict) and node.value:
            return node.plain()  # each source checks its own keys
        if key == "verifier":
            with suppress(ValueError):
                return typed(node.plain(), Switch)
        if key in _ROLE_KEYS:
            return self._agent(node, key)
        if key == "metric":
            return metric_from(node.plain(), key, self._file, node.line)
        if key == "ratchet":
            nodes = node.value if isinstance(node.value, list) else [node]
            return tuple(metric_from(one.plain(), key, self._file, one.line) for one in nodes)
        if key == "executor":
            return self._executor(node)
        if key == "agents":
            if not isinstance(node.value, dict):
                raise self._error("`agents` must name each agent", "write `agents: {strong: claude}`", node)
            self._named = self._named or {name: self._agent(one) for name, one in node.value.items()}
            return self._named
        if key in ("fallback", "escalate"):
            return tuple(map(self._agent, node.value if isinstance(node.value, list) else [node]))
        try:
            value = typed(node.plain(), kind)
        except ValueError as expected:
            hint = "; put text that holds `: ` or begins with a bracket in single quotes"
            fix = f"write {expected}" + ("" if isinstance(node.value, str) else hint)
            raise self._error(f"`{key}` cannot be {node.plain()!r:.80}", fix, node) from None
        if key in _PATTERN_KEYS:
            self._check_patterns(key, value, node)
        if key in ("check", "hidden_check", "setup", "reset") and any(command.startswith("-") for command in value):
            raise self._error("YAML reads `[ ... ]` as a list", "put the command in single quotes, or use `test`", node)
        return tuple(map(as_command, value)) if key in ("check", "hidden_check", "setup", "reset") else value

    def _agent(self, node: Node, role: str = "agent") -> AgentSpec:
        if isinstance(node.value, str) and node.value.strip():
            return self._named.get(node.value.strip()) or AgentSpec(use=node.value.strip())
        given = node.value if isinstance(node.value, dict) else {}
        spec = AgentSpec(**self.read(given, AgentSpec))
        for key in given.keys() & _ROLE_KEYS["planner"] - _ROLE_KEYS[role]:
            fix = "the worker's instructions go below the front matter" if key == "prompt" else "it is the planner's"
            raise self._error(f"`{role}` has no `{key}`", fix, given[key])
        if spec.herdr and given.keys() & {"use", "acp", "model", "args"}:
            raise self._error("`herdr` goes with no `use`, `acp`, `model` or `args`", "write `{herdr: TAB}`", node)
        if spec.acp and spec.use:
            raise self._error("`acp` goes with no `use`", "write `{acp: COMMAND}`", node)
        if not spec.command and not spec.herdr:
            raise self._error("this names no agent", "write `claude`, a command, or `{use: claude, model: M}`", node)
        if named := self._named.get(spec.use):
            return replace(named, **{key: getattr(spec, key) for key in given if key != "use"})
        return spec

    def _executor(self, node: Node) -> ExecutorSpec | None:
        if node.value == "local":
            return None
        spec = ExecutorSpec(**self.read(node.value, ExecutorSpec)) if isinstance(node.value, dict) else ExecutorSpec()
        if not (spec.temporal and spec.remote):
            raise self._error(
                "`executor` is incomplete", "write `{temporal: ADDRESS, remote: GIT_REMOTE}`, or `local`", node
            )
        return spec

    def _check_patterns(self, key: str, value: tuple[str, ...], node: Node) -> None:
        if problem := patterns.problem(value):
            raise self._error(f"`{key}`: {problem}", "write gitignore-style patterns, as in `[src/, tests/]`", node)

    def _unknown(self, key: str, node: Node, known: list[str], into: type[msgspec.Struct]) -> TreadleError:
        limit = key.removeprefix("max_").removeprefix("limits.")
        if into is Loop and limit in Limits.__struct_fields__:
            return self._error(f"unknown key `{key}`", f"write it as `limits: {{{limit}: ...}}`", node)
        return self._error(f"unknown key `{key}`", f"{nearest(key, known)}The keys are {', '.join(known)}", node)

    def _error(self, message: str, fix: str, node: Node) -> TreadleError:
        return TreadleError(message, fix, file=self._file, line=node.line)
