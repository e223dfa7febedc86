"""opencode."""

import json
import re
import time

from treadle.agents.base import Launch, Request
from treadle.agents.prices import Counts
from treadle.agents.stream import Client, Event, EventReader, describe
from treadle.errors import TreadleError
from treadle.model.attempt import Call
from treadle.process.output import Lines

# Without a title it pays for one more request. Only its log says that it is waiting to retry.
_RUN = ("run", "--format", "json", "--title", "Treadle", "--auto", "--print-logs", "--log-level", "ERROR")
_CONFIG = "OPENCODE_CONFIG_CONTENT"
_READER = "treadle-reader"
_RETRYING = re.compile(r'^timestamp=\S+ level=ERROR \S+ message="stream error" .*mode=primary error\.error="(.*)"')
_FAILED = re.compile(r'^timestamp=\S+ level=ERROR \S+ message=failed \S+ error="([^"]*)')
_DENIED = re.compile(r"rejected permission|rule which prevents|unavailable tool")
PATIENCE = 120.0  # its own retries take 70 seconds, but it also sleeps through a `Retry-After` of hours


class Opencode(Client):
    program = "opencode"
    package = "opencode-ai"
    login = "run `opencode auth login`, or set a valid key for the model's provider"
    afterthought = 30.0  # it has no final event, and goes on after a step that compacts the conversation

    def launch(self, request: Request) -> Launch:
        argv, env = [self.program, *_RUN], {}
        if request.read_only:
            # The built-in plan agent can write through its shell, and a project's plugins run whatever the agent is.
            argv += ["--agent", _READER]
            env = {_CONFIG: _with_reader(request), "OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
        return Launch([*argv, *self.chosen()], _Events(self, request), env)


def _with_reader(request: Request) -> str:
    permission = {  # the last rule that matches wins
        "*": "deny",
        "read": {"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
        "grep": "allow",
        "glob": "allow",
        **dict.fromkeys(("webfetch", "websearch") if request.web else (), "allow"),
        "external_directory": {f"{request.result_file.parent}/*": "allow"},
    }
    try:
        config = json.loads(request.env.get(_CONFIG) or "{}")
        config.setdefault("agent", {})[_READER] = {"mode": "primary", "permission": permission}
    except (ValueError, TypeError, AttributeError):
        fix = "write it as plain JSON, or move the settings to opencode.json in ~/.config/opencode"
        raise TreadleError(f"{_CONFIG} is not a JSON object, so no read-only agent can be added to it", fix) from None
    return json.dumps(config)


class _Events(EventReader):
    def __init__(self, client: Client, request: Request) -> None:
        super().__init__(client, request)
        self._log = Lines(self._read_log)
        self._retrying_since: float | None = None
        self._cause = ""  # of an error that its output only calls unknown

    def read_event(self, event: Event) -> bool:
        match event["type"]:
            case "step_start":
                self.finished, self.trouble, self._retrying_since = False, None, None
            case "text":
                self.text = event["part"]["text"].strip()
                self.doing(self.text)
            case "tool_use":
                state = event["part"]["state"]
                self.doing(action := describe(event["part"]["tool"], state["input"]))
                if state["status"] == "error" and _DENIED.search(state["error"]):
                    self.denials.append(action)
            case "step_finish":
                self._step(event["part"])
            case "error":
                self._error(event["error"]["name"], event["error"].get("data") or {})
            case kind:
                return bool(kind == "reasoning")
        return True

    def write_stderr(self, chunk: bytes) -> None:
        self._log.write(chunk)

    def poll(self) -> None:
        if self.trouble and self._retrying_since and time.monotonic() - self._retrying_since > PATIENCE:
            self.hopeless = True

    def conclude(self, exit_code: int, stderr: str) -> Call:
        if self._cause and self.error.startswith("UnknownError"):
            self.refused(self._cause)
            self.fail(self._cause)
        return super().conclude(exit_code, stderr)

    def _step(self, part: Event) -> None:
        tokens, cache = part["tokens"], part["tokens"]["cache"]
        inputs, outputs = tokens["input"] + cache["read"] + cache["write"], tokens["output"] + tokens["reasoning"]
        # It says 0 for a model whose price it does not know.
        counts, cost = Counts(inputs, outputs, cache["read"], cache["write"]), part["cost"] or None
        self.tally.add(part["id"], self.client.spec.model or "", counts, cost)
        self.charge()
        if part["reason"] == "stop":
            self.succeed()

    def _error(self, name: str, details: Event) -> None:
        words = f"{name}: {details.get('message', '')}"
        if "insufficient_quota" in details.get("responseBody", ""):
            words += " (insufficient_quota)"
        if str(delay := details.get("responseHeaders", {}).get("retry-after")).isdecimal():
            words += f"; try again in {delay} seconds"
        self.refused(words, details.get("statusCode"))
        self.fail(words)

    def _read_log(self, line: bytes) -> None:
        text = line[:2000].decode(errors="replace")
        if failed := _FAILED.match(text):
            self._cause = failed[1]
        elif not self.finished and (retrying := _RETRYING.match(text)):
            self.doing(f"{retrying[1]}; retrying")
            self.refused(retrying[1])
            self._retrying_since = self._retrying_since or time.monotonic()
