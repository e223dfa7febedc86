"""A loop's settings. Each description completes the sentence "this key must be ..."."""

import re
import shlex
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from treadle.errors import TreadleError
from treadle.model.metric import Metric
from treadle.model.task import Prove

CLIENT_NAMES = ("claude", "codex", "opencode", "gemini")
FAILURES_CHECK = "treadle.sources.sweeps.check"  # ledgers store this name
Count = Annotated[int, Meta(ge=1, le=10**15, description="a whole number, 1 or more")]
Seconds = Annotated[float, Meta(gt=0, le=10**9, description="a duration such as 90s, 45m or 1h30m")]
Dollars = Annotated[float, Meta(gt=0, le=10**9, description="an amount in US dollars, such as 5 or 2.50")]
Percent = Annotated[float, Meta(ge=1, le=100, description="a percentage from 1 to 100, such as 80")]
Switch = Annotated[bool, Meta(description="true or false")]
Text = Annotated[str, Meta(min_length=1, description="one piece of text")]
Commands = Annotated[tuple[Text, ...], Meta(description="a command, or a list of commands")]
Patterns = Annotated[tuple[Text, ...], Meta(description="a gitignore-style pattern, or a list of them")]
Paths = Annotated[tuple[Text, ...], Meta(description="a path, or a list of paths")]
Arguments = Annotated[tuple[str, ...], Meta(description="a list of arguments")]
Judge = Literal["person", "verifier", "reviewer"]


def stands_alone(check: str) -> bool:
    """Whether a check says something about a commit alone, with no task in hand."""
    return "TREADLE_TASK" not in check and "TREADLE_RESULT" not in check


class Limits(Struct, frozen=True, omit_defaults=True):
    attempts: Count = 3
    rounds: Count = 3
    call_time: Seconds = 45 * 60
    idle: Seconds | None = None
    check_time: Seconds = 20 * 60
    tasks: Count | None = None
    new_tasks: Annotated[int, Meta(ge=0, le=10**6, description="a whole number, 0 or more")] = 20
    calls: Count = 200
    time: Seconds = 12 * 3600
    cost: Dollars | None = None
    tokens: Count | None = None
    daily_cost: Dollars | None = None
    quota: Percent | None = None
    failures: Count = 3
    wait: Annotated[float, Meta(ge=0, le=10**9, description="a duration such as 0, 45m or 6h")] = 6 * 3600
    open_prs: Count = 1
    diff_lines: Count | None = None


class AgentSpec(Struct, frozen=True, omit_defaults=True):
    use: Text = ""
    model: Text | None = None
    args: Arguments = ()
    herdr: Text | None = None  # the label of a tab
    prompt: Text | None = None  # its own instructions, for any role but the worker
    approve: Switch = True  # whether a planner's design waits for a person
    acp: Text | None = None  # a command that speaks the Agent Client Protocol

    @property
    def command(self) -> str:
        return self.acp or self.use

    @property
    def label(self) -> str:
        if self.herdr:
            return f"herdr tab {self.herdr}"
        return f"{self.command} ({self.model})" if self.model else self.command


class ExecutorSpec(Struct, frozen=True, omit_defaults=True):
    temporal: Annotated[str, Meta(min_length=1, description="an address such as localhost:7233")] = ""
    remote: Annotated[str, Meta(pattern="^[^-]", description="a git remote's name or URL")] = ""
    queue: Text = "treadle"
    lost_after: Annotated[float, Meta(ge=3, le=86400, description="a duration from 3s to 1d")] = 30


class SourceTraits(NamedTuple):
    """What a kind of source means for its tasks. A task file has none of these."""

    is_file_by_file: bool = False  # each task is about one file of the repository
    has_foreign_files: bool = False  # findings name another program's files, and that program judges them
    repeats_itself: bool = False  # `until_dry` asks the source again, and not each task


# By the key under `tasks` that names the kind.
_TRAITS = {
    "files": SourceTraits(is_file_by_file=True),
    "iterator": SourceTraits(has_foreign_files=True),
    "command": SourceTraits(repeats_itself=True),
}


class Loop(Struct, frozen=True, omit_defaults=True):
    name: str
    file: str = ""
    instructions: str = ""
    instructions_line: int = 0
    lines: dict[str, int] = {}  # where each key is in the file
    schema_text: str = ""  # read with the loop, so that an agent in the checkout cannot change it
    other_secrets: tuple[str, ...] = ()  # those of the repository's other loops, which share one environment

    tasks: Annotated[str, Meta(min_length=1, description="the path of a task file")] | dict[str, Any] | None = None
    agent: AgentSpec | None = None
    agents: dict[str, AgentSpec] = {}
    escalate: tuple[AgentSpec, ...] = ()
    fallback: tuple[AgentSpec, ...] = ()
    planner: AgentSpec | None = None
    verifier: AgentSpec | bool | None = None
    reviewer: AgentSpec | None = None
    check: Commands = ()
    hidden_check: Commands = ()
    prove: Annotated[Prove, Meta(description="true, false or strict")] | None = None
    test_changes: Annotated[Judge, Meta(description="person, verifier or reviewer")] | None = None
    metric: Metric | None = None
    ratchet: tuple[Metric, ...] = ()
    allow_red: Switch = False
    edit: Switch = True
    schema: Annotated[str, Meta(min_length=1, description="the path of a JSON Schema file")] | None = None
    scope: Patterns = ()
    protect: Patterns = ()
    allow: Patterns = ()
    setup: Commands = ()
    reset: Commands = ()
    copy: Patterns = ()
    keep: Patterns | None = None
    base: Annotated[str, Meta(pattern="^[^-]", description="the name of a branch")] | None = None
    commit: Text | None = None
    follow_ups: Annotated[Literal["ask", "run"], Meta(description="ask or run")] = "ask"
    tick: Switch = True
    ordered: Switch | None = None
    repeat: Switch = False
    until_dry: Count | None = None
    level: Annotated[int, Meta(ge=1, le=3, description="1, 2 or 3")] = 2
    deliver: Annotated[Literal["branch", "pr"], Meta(description="branch or pr")] = "branch"
    parallel: Annotated[int, Meta(ge=1, le=128, description="a whole number from 1 to 128")] = 1
    sandbox: Annotated[Literal["auto", "require", "off"], Meta(description="auto, require or off")] = "auto"
    hide: Paths = ()
    expose: Paths = ()
    writable: Paths = ()
    network: Annotated[Literal["host", "private"], Meta(description="host or private")] = "host"
    web: Switch = False
    language: Annotated[Literal["en", "ja"], Meta(description="en or ja")] = "en"
    schedule: Text | None = None
    follows: Annotated[tuple[Text, ...], Meta(description="a loop's name, or a list of them")] = ()
    notify: Annotated[tuple[Text, ...], Meta(description="an Apprise URL, or a list of them")] = ()
    ping: Text | None = None
    executor: ExecutorSpec | None = None
    limits: Limits = Limits()

    @property
    def branch(self) -> str:
        return f"treadle/{self.name}"

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"

    @property
    def source_keys(self) -> dict[str, Any]:
        """The keys under `tasks`, one of which names the kind of source. A task file has none."""
        return self.tasks if isinstance(self.tasks, dict) else {}

    @property
    def makes_tries(self) -> bool:
        """Whether its tasks are tries at its metric, one after another."""
        return bool(self.metric and self.until_dry and not self.tasks)

    @property
    def has_source(self) -> bool:
        return bool(self.tasks) or self.makes_tries

    @property
    def source_traits(self) -> SourceTraits:
        return next((_TRAITS[key] for key in self.source_keys if key in _TRAITS), SourceTraits())

    @property
    def all_agents(self) -> list[tuple[str, AgentSpec]]:
        """Every agent of the loop, with the key that names it."""
        roles = [("agent", self.agent), ("planner", self.planner), ("verifier", self.verifier)]
        roles.append(("reviewer", self.reviewer))
        lists = {"agents": self.agents.values(), "escalate": self.escalate, "fallback": self.fallback}
        roles += ((key, spec) for key, specs in lists.items() for spec in specs)
        return [(key, spec) for key, spec in roles if isinstance(spec, AgentSpec)]

    def verifier_for(self, needs_proof: bool, *, calls_agents: bool) -> AgentSpec | None:
        """The agent that tries to break a change. Under `next` and `ingest`, only one that the loop names is called.

        A command is never the verifier unasked, since a script that was written to do tasks knows no other role.
        """
        if not self.edit or self.verifier is False:
            return None
        if self.verifier:
            return self.agent if self.verifier is True else self.verifier
        is_model = self.agent and (self.agent.acp or self.agent.use in CLIENT_NAMES)
        return self.agent if is_model and needs_proof and calls_agents else None

    @property
    def standing_checks(self) -> tuple[str, ...]:
        return tuple(filter(stands_alone, self.check)) if self.edit else ()

    @property
    def secret_names(self) -> list[str]:
        """The variables that `notify` and `ping` read."""
        return [*re.findall(r"\$\{(\w+)\}", " ".join([*self.notify, self.ping or ""])), *self.other_secrets]

    def kept_ref(self, name: str) -> str:
        """Where work is kept that is on no branch."""
        return f"refs/treadle/{self.name}/{name}"

    def error(self, key: str, message: str, fix: str) -> TreadleError:
        """An error about one key, with its place in the file."""
        return TreadleError(message, fix, file=self.file, line=self.lines.get(key, 1 if self.file else 0))


def as_written(check: str) -> str:
    """Give a check as others are to read it.

    For others to read. A `failures` task's check wraps the loop's command in a path of this machine.
    """
    return shlex.split(check)[-1] if re.match(rf"('.*'|\S+) -EPm {FAILURES_CHECK} \w+ ", check) else check
