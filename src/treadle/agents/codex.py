"""Codex."""

import glob
import re
from pathlib import Path

from treadle.agents.base import Launch, Request
from treadle.agents.prices import Counts
from treadle.agents.stream import Client, Event, EventReader, SessionFile
from treadle.process.tool import run_tool
from treadle.text import one_line

_STATUS = re.compile(r"\bstatus:? (\d{3})\b")
_DENIED = re.compile(r"Read-only file system|Operation not permitted")
_MOST_WAITS = 5  # it would wait for the network for ever; five waits take about two minutes


class Codex(Client):
    program = "codex"
    package = "@openai/codex"
    login = "run `codex login`, or set a valid CODEX_API_KEY"
    reports_windows = True
    paying_keys = ("CODEX_API_KEY",)

    def launch(self, request: Request) -> Launch:
        argv = [self.program, "exec", "--json", "--config", 'approval_policy="never"']
        own_sandbox, chosen = True, self.chosen()
        if request.read_only:
            # Where only one sandbox can run, ours is the one that hides keys and hidden checks.
            own_sandbox = not request.sandbox or self._nests(request)
            argv += ["--sandbox", "read-only" if own_sandbox else "danger-full-access"]
            argv += ["--ignore-rules"]  # a rule can let a command out of the sandbox
            argv += ["--config", 'web_search="live"'] if request.web else []
        elif any(word.partition("=")[0] in ("-s", "--sandbox") for word in self.spec.args):
            own_sandbox = not any(word.endswith("danger-full-access") for word in self.spec.args)
            if own_sandbox and request.sandbox and not self._nests(request):
                own_sandbox, chosen = False, [_without_sandbox(word) for word in chosen]
        elif request.sandbox:
            argv += ["--sandbox", "danger-full-access"]
            own_sandbox = False
        else:
            argv += ["--sandbox", "workspace-write", "--config", "sandbox_workspace_write.network_access=true"]
        if own_sandbox and not request.read_only:
            argv += (
                word for path in (request.result_file.parent, *request.writable()) for word in ("--add-dir", str(path))
            )
        return Launch([*argv, *chosen, "-"], _Events(self, request))

    def _nests(self, request: Request) -> bool:
        trial = [*request.sandbox, self.program, "sandbox", "--", "/bin/sh", "-c", ":"]
        return run_tool(trial, cwd=request.folder, env=request.env, timeout=120).exit_code == 0


def _without_sandbox(word: str) -> str:
    option, sign, mode = word.rpartition("=")
    return f"{option}{sign}danger-full-access" if mode in ("read-only", "workspace-write") else word


class _Events(EventReader):
    def __init__(self, client: Client, request: Request) -> None:
        super().__init__(client, request)
        self._model = client.spec.model or ""
        self._waits = 0

    def read_event(self, event: Event) -> bool:
        match event["type"]:
            case "thread.started":
                home = Path(self.request.env.get("CODEX_HOME") or Path.home() / ".codex")
                pattern = f"sessions/*/*/*/rollout-*-{glob.escape(event['thread_id'])}.jsonl"
                self.session = SessionFile(home, pattern, self._record)
            case "item.started" | "item.updated" | "item.completed":
                self._item(event["item"], ended=event["type"] == "item.completed")
            case "error":  # a retry, or a preview of `turn.failed`
                self.doing(event["message"])
                self._refused(event["message"])
                self._waits += "waiting for network" in event["message"]
                self.hopeless |= self._waits >= _MOST_WAITS
            case "turn.failed":
                self._refused(event["error"]["message"])
                self.fail(event["error"]["message"])
            case "turn.completed":
                self.close_session()
                self.tally.settle({self._model: _counts(event["usage"])})
                self.charge()
                self.succeed()
            case kind:
                return bool(kind == "turn.started")
        return True

    def _item(self, item: Event, *, ended: bool) -> None:
        if item["type"] != "error":
            self.trouble, self._waits = None, 0
        if item["type"] == "agent_message" and ended:
            self.text = item["text"].strip()
            self.doing(self.text)
        elif item["type"] in ("command_execution", "file_change"):
            edited = " ".join(change["path"] for change in item.get("changes", ()))
            action = one_line(f"Edit {edited}" if edited else item["command"], 300)
            self.doing(action)
            if item["status"] in ("failed", "declined") and (edited or _DENIED.search(item["aggregated_output"])):
                self.denials.append(action)

    def _refused(self, message: str) -> None:
        status = _STATUS.search(message)
        self.refused(message, int(status[1]) if status else None)

    def _record(self, record: Event) -> None:
        # The output names no model, and has no tokens unless the turn completes.
        if record["type"] == "turn_context":
            self._model = record["payload"]["model"]
        elif record["type"] == "token_usage_record":
            self.tally.add(record["payload"]["response_id"], self._model, _counts(record["payload"]["usage"]))
            self.charge()
        elif record["type"] == "event_msg" and (limits := record["payload"].get("rate_limits")):
            self._rate_limits(limits)

    def _rate_limits(self, limits: Event) -> None:
        """They follow each reply, with no window where the server named none. Some models have limits of their own."""
        own = "" if limits.get("limit_id") in (None, "codex") else f"{limits['limit_id']} "
        for slot in ("primary", "secondary"):
            if window := limits.get(slot):
                hours = (window.get("window_minutes") or 0) / 60
                name = f"{hours / 24:g}-day" if hours >= 24 else f"{hours:g}-hour"
                name = own + (name if hours else slot)
                self.fill(name, window["used_percent"], window.get("resets_at"), of_this_model=bool(own))


def _counts(usage: Event) -> Counts:
    cached = usage.get("cached_input_tokens", 0), usage.get("cache_write_input_tokens", 0)
    return Counts(usage["input_tokens"], usage["output_tokens"], *cached)
