"""What each key means, for the manual and for editors."""

from typing import Annotated, Any, get_args, get_origin

import msgspec

from treadle.model.loop import AgentSpec, ExecutorSpec, Limits, Loop
from treadle.model.metric import Metric

# Each key's default and meaning.
KEYS = {
    "tasks": ("only what `add` queued", "a task file, or a mapping that names another source"),
    "agent": (
        "needed by `run`",
        "a client's name, a shell command, `{use: EITHER, model: M, args: [...]}`, `{acp: COMMAND}` or `{herdr: TAB}`",
    ),
    "agents": ("none", "a mapping from names to agents, for a task's `agent` field and for the other keys"),
    "escalate": ("none", "agents for the second and later attempts, in order; the last one goes on to the limit"),
    "fallback": ("none", "agents to use while `agent` is rate-limited"),
    "planner": ("none", "an agent that designs each task first; it may have `prompt` and `approve: false`"),
    "verifier": (
        "`agent`, if that is a client or an ACP agent, for work that needs proof",
        "an agent that tries to break each change; it may have `prompt`. `false` for none",
    ),
    "reviewer": ("none", "an agent that judges each design and each change; it may have `prompt`"),
    "check": ("needed, unless each task has its own", "a command or a list, to exit 0 after every task"),
    "hidden_check": ("none", "commands that must pass too, and that the agent never sees run"),
    "prove": (
        "true where the base has tests",
        "work needs a test that fails without it, or a reason why none can. `strict`: someone must accept that reason",
    ),
    "test_changes": (
        "`verifier` where there is one, else `person`",
        "who may accept a changed or removed expectation that the task asks for: `person`, `verifier` or `reviewer`",
    ),
    "metric": (
        "none",
        "`{command: CMD, better: lower, target: N}`: work must improve the number that it prints, and that is proof",
    ),
    "ratchet": ("none", "a list of `{command: CMD, better: lower}`: no task may make one of these numbers worse"),
    "allow_red": ("false", "start although `check` or `setup` fails on the base"),
    "edit": ("true", "false: the agent only reads and answers, and no `check` is needed"),
    "schema": ("none", "a JSON Schema file that the result's `data` must satisfy"),
    "scope": ("everything", "gitignore-style patterns that a task may change; a task's own replaces it"),
    "protect": ("none", "more paths whose change waits for a person"),
    "allow": ("none", "tests and protected paths that may change without a person; never `.treadle/`"),
    "setup": ("none", "commands that ready a workspace; run again when a manifest or lock file changes"),
    "reset": (
        "none",
        "commands that put state outside git, such as a test database, back to the tip's before each task",
    ),
    "copy": ("none", "ignored files to copy into the workspace, such as `.env`; never committed"),
    "keep": ("the usual dependency and build caches", "ignored folders in which a check may speed up the next"),
    "base": ("the branch of the first run, until it is renamed or merged away", "what the work builds on"),
    "commit": (
        "the agent's message, else the title, in the repository's convention",
        "a template for the commit message, with `task` and `result`",
    ),
    "follow_ups": ("`ask`", "`run`: the follow-ups that agents propose become tasks without a person"),
    "tick": ("true", "mark the task done in the task file, in its commit"),
    "ordered": ("true for Spec Kit, Kiro and Ralph", "each task waits for the one before it"),
    "repeat": ("false", "every run reopens the tasks"),
    "until_dry": (
        "none",
        "repeat a command source, a reading task or tries at `metric` until this many in a row bring nothing new",
    ),
    "level": ("2", "1: each change waits for `approve`. 2: it lands. 3: it is also merged to the base"),
    "deliver": ("`branch`", "`branch` for one commit a task on `treadle/NAME`, or `pr` for one pull request a task"),
    "parallel": ("1", "tasks at once, up to 128"),
    "sandbox": ("`auto`", "`auto`, `require` or `off`"),
    "hide": ("all of yours that is not named", "more paths that the sandbox hides from agents and checks"),
    "expose": ("none", "paths to show, read-only, although the sandbox hides them by default"),
    "writable": ("the agent's own state", "more paths that agents, checks and `setup` may write"),
    "network": ("`host`", "`private`: each check has a loopback of its own, and no other network"),
    "web": ("false", "roles that only read may search the web and fetch pages"),
    "language": ("`en`", "`ja`: [the morning](morning.md#japanese) and text on a forge are in Japanese"),
    "schedule": ("none", "a cron line, or `every 30m`"),
    "follows": ("none", "loops whose finished run makes this one due"),
    "notify": ("none", "Apprise URLs for alerts; `${VAR}` is read from the environment"),
    "ping": ("none", "a monitor's URL, told of each start, success and failure"),
    "executor": ("`local`", "`{temporal: ADDRESS, remote: GIT_REMOTE}` sends attempts to other machines"),
    "limits": ("see below", "when to stop"),
}
LIMITS = {
    "attempts": ("3", "failed tries at one task"),
    "rounds": ("3", "rejections by the reviewer in one phase"),
    "call_time": ("45m", "one agent call"),
    "idle": ("15m for clients that stream, else none", "an agent's silence"),
    "check_time": ("20m", "one check or set-up command"),
    "tasks": ("none", "tasks started in one run"),
    "new_tasks": ("20", "tasks that splits and follow-ups may add in one run"),
    "calls": ("200", "agent calls in one run"),
    "time": ("12h", "one run, not counting waits for a usage limit"),
    "cost": ("none", "US dollars in one run"),
    "tokens": ("none", "tokens in one run"),
    "daily_cost": ("none", "US dollars in 24 hours, over all the loop's runs, plans and drafts"),
    "quota": ("none", "the percentage of a subscription's allowance at which no further call starts"),
    "failures": ("3", "tasks that fail in a row"),
    "wait": ("6h", "waiting for a usage limit to reset"),
    "open_prs": ("1", "pull requests that wait for a person"),
    "diff_lines": ("none", "lines added and removed by one change"),
}
_DURATION = {"type": "string", "pattern": r"^(\d+(\.\d+)? ?[dhms]? ?)+$"}


def json_schema() -> dict[str, Any]:
    agent = _object(AgentSpec, ("use", "acp", "model", "args", "herdr"))
    with_prompt = _text_or(_object(AgentSpec, (*agent["properties"], "prompt")))
    special = {
        "tasks": {"type": ["string", "object"]},
        "agent": _text_or(agent),
        "agents": {"type": "object", "additionalProperties": _text_or(agent)},
        "escalate": _one_or_many(_text_or(agent)),
        "fallback": _one_or_many(_text_or(agent)),
        "planner": _text_or(_object(AgentSpec, AgentSpec.__struct_fields__)),
        "verifier": {"anyOf": [{"type": "boolean"}, with_prompt]},
        "reviewer": with_prompt,
        "executor": {"anyOf": [{"const": "local"}, _object(ExecutorSpec, ExecutorSpec.__struct_fields__)]},
        "metric": _text_or(_object(Metric, Metric.__struct_fields__)),
        "ratchet": _one_or_many(_text_or(_object(Metric, ("command", "better")))),
        "limits": _described(_object(Limits, tuple(LIMITS)), LIMITS),
    }
    schema = _object(Loop, tuple(key for key in KEYS if key not in special))
    schema["properties"] |= special
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "The front matter of a Treadle loop"}
    return head | _described(schema, KEYS)


def _object(struct: type[msgspec.Struct], keys: tuple[str, ...]) -> dict[str, Any]:
    properties = {field.name: _value(field.type) for field in msgspec.structs.fields(struct) if field.name in keys}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _value(kind: Any) -> dict[str, Any]:
    kind = kind if get_origin(kind) is Annotated else get_args(kind)[0]  # X | None
    schema = msgspec.json.schema(kind)
    expected = schema.pop("description", "")
    if schema.get("type") == "array":
        return _one_or_many({"type": ["string", "number", "boolean"]})  # `check: true` names a command
    if "percentage" in expected:
        return {"anyOf": [schema, {"type": "string", "pattern": r"^[\d.]+ ?%$"}]}
    return {"anyOf": [schema, _DURATION]} if "duration" in expected else schema


def _described(schema: dict[str, Any], meanings: dict[str, tuple[str, str]]) -> dict[str, Any]:
    described = {
        key: {**schema["properties"][key], "description": f"{m}. Default: {d}"} for key, (d, m) in meanings.items()
    }
    return {**schema, "properties": described}


def _text_or(schema: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [{"type": "string"}, schema]}


def _one_or_many(schema: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [schema, {"type": "array", "items": schema}]}
