"""`limits.quota`: how full each subscription is, from what its client last reported to any of the user's projects."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from treadle.config.user import limits_file, user_folder, user_limits
from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.model.attempt import Call, Window
from treadle.model.loop import AgentSpec
from treadle.process.lock import Lock
from treadle.project.context import Context
from treadle.text import moment, one_line

_LOGIN = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_HOME", "GEMINI_CLI_HOME")
_UNDATED = 3600  # seconds for which a figure with no reset is believed


class Reading(msgspec.Struct, frozen=True):
    at: float
    window: Window

    @property
    def until(self) -> float:
        return self.window.resets_at or self.at + _UNDATED


Readings = dict[str, Reading]  # by the window's name


class Full(NamedTuple):
    until: float
    words: str


class Quota:
    def __init__(self, context: Context) -> None:
        self._context, self._own = context, context.loop.limits.quota
        self._limit = min(filter(None, (self._own, user_limits().quota)), default=None)
        self._name = "`limits.quota`" if self._limit == self._own else f"the `quota` in {limits_file()}"

    def note(self, spec: AgentSpec, windows: tuple[Window, ...]) -> None:
        """Keep figures for the other projects; and in the ledger, which outlives a job of CI."""
        if not windows:
            return
        ledger, file, now = self._context.ledger, _file_of(spec), self._context.clock.now()
        new = {window.name: Reading(now, window) for window in windows}
        with ledger.transaction():
            known = ledger.facts.get(Fact.QUOTA, dict[str, Readings]) or {}
            ledger.facts.set(Fact.QUOTA, known | {file.name: known.get(file.name, {}) | new})
        with suppress(OSError), Lock.take(file.with_suffix(".lock")):
            file.with_suffix(".new").write_bytes(msgspec.json.encode(_shared(file) | new))
            file.with_suffix(".new").replace(file)

    def full(self, spec: AgentSpec) -> Full | None:
        """Say until when no call of this agent may start, and why."""
        if not self._limit:
            return None
        file, now = _file_of(spec), self._context.clock.now()
        own = (self._context.ledger.facts.get(Fact.QUOTA, dict[str, Readings]) or {}).get(file.name, {})
        latest = {one.window.name: one for one in sorted([*_shared(file).values(), *own.values()], key=lambda r: r.at)}
        counting = (one for one in latest.values() if one.window.model in (None, spec.model or "") and one.until > now)
        over = [one for one in counting if one.window.percent >= self._limit]
        if not over:
            return None
        last = max(over, key=lambda one: one.until)
        used = f"`{spec.use}` has used {last.window.percent:g}% of its {one_line(last.window.name)} allowance"
        return Full(last.until, f"{used}, which resets {moment(last.until)}, and {self._name} is {self._limit:g}%")

    def warnings(self) -> list[str]:
        """Name the agents that the limit cannot bound. Raises if the loop's own limit would bound none at all."""
        loop = self._context.loop
        specs = list(dict.fromkeys(spec for _, spec in loop.all_agents)) if self._limit else []
        if self._own and specs and not any(_keys_of(spec) is not None for spec in specs):
            problem = f"`limits.quota` cannot be kept: `{one_line(specs[0].label, 100)}` does not report its allowance"
            raise loop.error("limits", problem, "only `claude` and `codex` do. Limit `calls` or `time` instead")
        doubts = []
        for spec in specs:
            if (keys := _keys_of(spec)) is None:
                doubts.append(f"{self._name} does not bound `{one_line(spec.label, 100)}`, which reports no allowance")
            elif keys:
                doubts.append(f"{self._name} may not bound `{spec.use}`: with {keys[0]} set, it reports no allowance")
        return list(dict.fromkeys(doubts))

    def unmeasurable(self, spec: AgentSpec, call: Call) -> TreadleError | None:
        """Find a call that should have given a figure, and gave none. That is not a figure of zero."""
        loop = self._context.loop
        if not self._limit or self._own == 100 or call.windows or call.trouble or call.error or call.ending != "exit":
            return None
        keys = _keys_of(spec)
        if keys is None or (keys and not (self._own and spec == loop.agent)):
            return None  # the run has warned of it
        problem = f"{self._name} cannot be kept: `{spec.use}` did not report how full its allowance is"
        fix = (
            "log it in to a subscription, and update it. If it pays by the token, give the loop `limits: {quota: 100}`"
        )
        return TreadleError(problem, fix, file=loop.file)


def account_of(*more: object) -> str:
    """A name for the login that agents have here. It may be shown, since it is a digest."""
    return hashlib.sha256(repr((*more, *map(os.environ.get, _LOGIN))).encode()).hexdigest()[:16]


def _keys_of(spec: AgentSpec) -> list[str] | None:
    """The variables that take this client off its subscription; None for an agent that never reports one."""
    from treadle.agents import agent_for
    from treadle.agents.stream import Client

    agent = agent_for(spec)
    if not (isinstance(agent, Client) and agent.reports_windows):
        return None
    return [name for name in agent.paying_keys if os.environ.get(name)]


def _file_of(spec: AgentSpec) -> Path:
    return user_folder() / "limits" / f"quota-{account_of(spec.use, _keys_of(spec))}"


def _shared(file: Path) -> Readings:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=Readings)
    return {}
