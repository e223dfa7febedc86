"""Gemini CLI's policy for a read-only role. Its plan mode is not enough: run headless, the model may leave it.

`--policy` replaces the user's policies, so what those say of the reading tools is written into ours.
"""

import json
import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from treadle.errors import TreadleError
from treadle.text import read_text

READING = ("read_file", "list_directory", "glob", "grep_search")
_FORMER_NAMES = {"search_file_content": "grep_search"}
_CONDITIONS = ("argsPattern", "modes", "interactive", "subagent")
_FOR_OTHER_TOOLS = {"mcpName", "toolAnnotations", "commandPrefix", "commandRegex"}
_DENY, _ALLOW, _HIGHEST = 900, 901, 999  # above the rules that its settings make


def policy(home: Path, tools: Sequence[str]) -> str:
    """Write a policy that allows only `tools`, and those as far as the user's rules in `home` allow them."""
    rules = [
        {"toolName": "*", "decision": "deny", "priority": _DENY},
        {"toolName": tools, "decision": "allow", "priority": _ALLOW},
    ]
    own = [rule for file in _files(home) for rule in _rules_in(file, tools)]
    ranks = sorted({rule["priority"] for rule in own})
    rules += (rule | {"priority": min(_ALLOW + 1 + ranks.index(rule["priority"]), _HIGHEST)} for rule in own)
    # Such JSON values are TOML too.
    lines = ([f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in rule.items()] for rule in rules)
    return "\n".join("".join(["[[rule]]\n", *each]) for each in lines)


def _files(home: Path) -> Iterator[Path]:
    paths = [Path(os.path.expandvars(path)).expanduser() for path in _policy_paths(home / "settings.json")]
    for path in paths or [home / "policies"]:
        yield from filter(Path.is_file, sorted(path.glob("*.toml")) if path.is_dir() else [path])


def _policy_paths(settings: Path) -> list[str]:
    text = read_text(settings, str(settings)) if settings.is_file() else ""
    if "policyPaths" not in text:
        return []
    import json5  # the settings may have comments

    try:
        return [os.fspath(path) for path in json5.loads(text).get("policyPaths", ())]
    except (ValueError, TypeError, AttributeError) as error:
        fix = "write it as JSON, with a list of paths in `policyPaths`"
        raise TreadleError(f"its `policyPaths` cannot be read: {error}", fix, file=str(settings)) from None


def _rules_in(file: Path, tools: Sequence[str]) -> Iterator[dict[str, Any]]:
    try:
        for rule in tomllib.loads(read_text(file, str(file))).get("rule", ()):
            given = rule.get("toolName", "*")
            names = {_FORMER_NAMES.get(name, name) for name in ([given] if isinstance(given, str) else given)}
            if (met := [tool for tool in tools if names & {tool, "*"}]) and not _FOR_OTHER_TOOLS & rule.keys():
                decision = "allow" if rule["decision"] == "allow" else "deny"  # nobody is there to be asked
                conditions = {key: rule[key] for key in _CONDITIONS if key in rule}
                yield {"toolName": met, "decision": decision, "priority": int(rule["priority"]), **conditions}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        fix = "write it as TOML, with a `decision` and a `priority` in each rule"
        raise TreadleError(f"its rules cannot be read: {error}", fix, file=str(file)) from None
