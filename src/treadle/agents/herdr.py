"""An agent that a person has started in a tab of herdr. It lives outside our sandbox and outlives the call."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from treadle.agents.base import Request
from treadle.config.user import cache_folder
from treadle.errors import TreadleError, nearest
from treadle.model.attempt import Call, Ending, Trouble
from treadle.model.loop import AgentSpec
from treadle.process.lock import Lock
from treadle.process.output import Log, Tail
from treadle.process.supervisor import Job
from treadle.process.tool import run_tool
from treadle.text import listed, one_line

_PROMPT_FILE = "herdr-prompt.md"
_QUICK = 20.0  # for a command that does not wait for the agent
_SLOW_START = 30.0
_START_AGAIN = "see that herdr is running, and that an agent is ready in that tab"


class _Tab(msgspec.Struct):
    tab_id: str
    label: str


class _Agent(msgspec.Struct):
    tab_id: str
    pane_id: str
    agent_status: str


class _Tabs(msgspec.Struct):
    tabs: list[_Tab]


class _Agents(msgspec.Struct):
    agents: list[_Agent]


class _Waited(msgspec.Struct):
    agent: _Agent


_Result = TypeVar("_Result", _Tabs, _Agents, _Waited)


class _Refused(TreadleError):
    def __init__(self, output: bytes) -> None:
        self.code, words = "", output.decode(errors="replace")
        with suppress(ValueError, LookupError, TypeError):
            error = json.loads(words)["error"]
            self.code, words = error["code"], f"{error['code']}: {error['message']}"
        super().__init__(f"herdr says: {one_line(words, 400)}", _START_AGAIN)


class _CutShort(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class Herdr:
    def __init__(self, spec: AgentSpec) -> None:
        self._label = spec.herdr or ""

    def problem(self, root: Path) -> Trouble | None:
        try:
            self._find()
        except TreadleError as error:
            return Trouble("setup", error.message, error.fix)
        return None

    def call(self, request: Request) -> Call:
        try:
            pane = self._find().pane_id
            with _turn_at(pane, request), Log(request.logs / "output.log", request.mask) as log:
                return _Conversation(self._label, pane, request, log).hold()
        except _CutShort as cut:
            return Call(ending=cut.ending)
        except TreadleError as error:
            return Call(trouble=Trouble("setup", error.message, error.fix))

    def _find(self) -> _Agent:
        """Find the agent's tab. Labels repeat between workspaces, so only this one is searched."""
        if not shutil.which("herdr"):
            raise TreadleError("`herdr` is not on PATH", "install herdr, or name another agent")
        if not (workspace := os.environ.get("HERDR_WORKSPACE_ID")):
            raise TreadleError(
                "HERDR_WORKSPACE_ID is not set", "start Treadle in a pane of the agent's herdr workspace"
            )
        tabs = _ask(_Tabs, "tab", "list", "--workspace", workspace).tabs
        wanted, labels = [tab.tab_id for tab in tabs if tab.label == self._label], [tab.label for tab in tabs]
        if not wanted:
            fix = f"{nearest(self._label, labels)}The tabs are {listed(labels)}"
            raise TreadleError(f"this herdr workspace has no tab `{self._label}`", fix)
        agents = [agent for agent in _ask(_Agents, "agent", "list").agents if agent.tab_id in wanted]
        if len(agents) != 1:
            fix = "keep one agent under that label" if agents else "start an agent in it"
            raise TreadleError(f"the herdr tab `{self._label}` has {len(agents) or 'no'} agents", fix)
        return agents[0]


class _Conversation:
    def __init__(self, label: str, pane: str, request: Request, log: Log) -> None:
        self._tab = f"the herdr tab `{label}`"
        self._pane = pane
        self._request = request
        self._log = log
        self._left = request.limits.call_time

    def hold(self) -> Call:
        request = self._request
        request.watcher.doing(f"waiting for the agent in {self._tab}")
        # A prompt sent to a busy agent would be taken as answered when its earlier work ends.
        if self._status("wait") == "blocked":
            raise TreadleError(f"the agent in {self._tab} waits for an answer", "answer it there, then run again")
        request.watcher.doing(f"the agent in {self._tab} is working")
        try:
            status = self._prompt()
        except _CutShort:
            self._interrupt()
            raise
        if status != "blocked":
            return Call()
        request.result_file.unlink(missing_ok=True)  # whatever it says, the agent has not finished
        question = f"The agent in {self._tab} is blocked on a question or a permission. Answer it there."
        return Call(json.dumps({"status": "needs_human", "question": question}))

    def _prompt(self) -> str:
        request = self._request
        prompt_file = request.result_file.with_name(_PROMPT_FILE)
        prompt_file.write_bytes(request.prompt.encode(errors="replace"))
        rule = "Change nothing there." if request.read_only else "Change nothing outside it."
        text = (
            f"A new task, apart from any earlier one. Read `{prompt_file}` and do what it says. "
            f"Work in the folder `{request.folder}`, whatever your current folder is. {rule} "
            f"Write your result to `{request.result_file}`, because nobody reads your screen."
        )
        try:
            return self._status("prompt", text, "--wait")
        except _Refused as refused:
            if refused.code == "agent_blocked":
                return "blocked"
            if refused.code != "agent_prompt_stalled":
                raise
        # The prompt may have arrived all the same, so it is not sent twice.
        if not request.result_file.exists():
            self._status("wait", "--until", "working", "--until", "blocked", within=_SLOW_START)
        return self._status("wait")

    def _status(self, verb: str, *words: str, within: float | None = None) -> str:
        """Run a command that waits for the agent, and return the status that it ends on."""
        request = self._request
        seconds = max(min(self._left, within or self._left), 0.001)
        argv = ["herdr", "agent", verb, self._pane, *words, "--timeout", f"{seconds * 1000:.0f}"]
        out, err = Tail(2**20), Tail(2**16)
        job = Job(
            argv, request.folder, request.env, seconds + _QUICK, out.write, err.write, halt=request.watcher.should_stop
        )
        ended = request.supervisor.run(job)
        self._left -= ended.seconds
        self._log.write(f"$ {' '.join(argv)}\n".encode(errors="replace") + out.value() + err.value())
        if ended.ending != "exit":
            raise _CutShort(ended.ending)
        if not ended.exit_code:
            return _parse(_Waited, out.value()).agent.agent_status
        if (refused := _Refused(err.value())).code != "timeout":
            raise refused
        if ended.slept:  # herdr's own clock may have run on
            return self._status("wait")
        if within:
            raise TreadleError(f"the agent in {self._tab} did not react to its prompt", _START_AGAIN)
        raise _CutShort("timeout")

    def _interrupt(self) -> None:
        """Stop the agent in its tab.

        Otherwise it would go on writing in a workspace that the next task is about to use.
        """
        with suppress(TreadleError):
            run_tool(["herdr", "agent", "send-keys", self._pane, "esc"], timeout=_QUICK)
            run_tool(["herdr", "agent", "wait", self._pane, "--timeout", "3000"], timeout=_QUICK)


@contextmanager
def _turn_at(pane: str, request: Request) -> Iterator[None]:
    """Wait for this tab, and hold it.

    One tab holds one conversation, so parallel workers and other loops queue for it.
    """
    file = cache_folder() / "herdr" / f"{hashlib.sha256(pane.encode()).hexdigest()[:12]}.lock"
    while not (lock := Lock.try_take(file, patience=0.1)):
        request.watcher.doing("waiting for its turn at the herdr tab")
        if request.watcher.should_stop():
            raise _CutShort("halted")
    with lock:
        yield


def _ask(kind: type[_Result], *words: str) -> _Result:
    answer = run_tool(["herdr", *words], timeout=_QUICK)
    if answer.exit_code:
        raise _Refused(answer.stderr)
    return _parse(kind, answer.stdout)


def _parse(kind: type[_Result], reply: bytes) -> _Result:
    try:
        return msgspec.convert(json.loads(reply)["result"], kind)
    except (ValueError, LookupError, TypeError, msgspec.ValidationError) as error:
        raise TreadleError(f"herdr's reply cannot be read: {error}", "Treadle speaks to herdr 0.8") from None
