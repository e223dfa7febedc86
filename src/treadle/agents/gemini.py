"""Gemini CLI."""

import glob
from pathlib import Path

from msgspec.structs import replace

from treadle.agents.base import Launch, Request
from treadle.agents.gemini_policy import READING, policy
from treadle.agents.prices import Counts
from treadle.agents.stream import Client, Event, EventReader, SessionFile, describe
from treadle.git.detached import remove
from treadle.model.attempt import Call

_ESCAPED = "A backslash has been put before every at sign in this message. Read it, and write, without those.\n\n"
# It exits with the HTTP status modulo 256, which its output does not give; and with 41 where it has no login.
_STATUSES = {status % 256: status for status in (400, 401, 402, 403, 404, 429, 500, 502, 503, 504, 529)} | {41: 401}
_DENIED = ("tool_not_registered", "policy_violation", "permission_denied", "path_not_in_workspace")
_WEB = ("google_web_search", "web_fetch")
_KEPT_TEXT = 8 * 2**20


class Gemini(Client):
    program = "gemini"
    package = "@google/gemini-cli"
    login = "run `gemini` and choose how to log in with /auth, or set a valid GEMINI_API_KEY"

    def launch(self, request: Request) -> Launch:
        argv = [self.program, "--output-format", "stream-json", "--skip-trust"]
        argv += ["--include-directories", str(request.result_file.parent)]
        argv += ["--policy", str(_policy_file(request))] if request.read_only else []
        argv += ["--approval-mode", "default" if request.read_only else "yolo"]
        # It would take any @word for a file to attach, or an agent to call, also in quoted text.
        prompt = _ESCAPED + request.prompt.replace("@", "\\@") if "@" in request.prompt else None
        # Its own is a container, which would be outside ours, or sandbox-exec, which does not nest.
        env = {"GEMINI_SANDBOX": "false"} if request.sandbox else {}
        return Launch([*argv, *self.chosen()], _Events(self, request), env, prompt=prompt)


def _home(request: Request) -> Path:
    return Path(request.env.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _policy_file(request: Request) -> Path:
    file = request.result_file.with_name("read-only.toml")
    file.parent.mkdir(parents=True, exist_ok=True)
    remove(file)  # an earlier agent could write here, and may have left a link
    file.write_text(policy(_home(request), (*READING, *(_WEB if request.web else ()))), encoding="utf-8")
    return file


class _Events(EventReader):
    def __init__(self, client: Client, request: Request) -> None:
        super().__init__(client, request)
        self._tools: dict[str, str] = {}  # those under way

    def read_event(self, event: Event) -> bool:
        match event["type"]:
            case "init":
                pattern = f"tmp/*/chats/session-*-{glob.escape(event['session_id'][:8])}.jsonl"
                self.session = SessionFile(_home(self.request), pattern, self._record)
            case "message" if event["role"] == "assistant":
                self.text = (self.text + event["content"])[-_KEPT_TEXT:]
                self.doing(self.text[-400:].strip().rpartition("\n")[2])
            case "tool_use":
                self._tools[event["tool_id"]] = action = describe(event["tool_name"], event["parameters"])
                self.doing(action)
            case "tool_result":
                self.text, action = "", self._tools.pop(event["tool_id"], "a tool")
                if event["status"] == "error" and event["error"]["type"] in _DENIED:
                    self.denials.append(action)
            case "result":
                self._result(event)
            case kind:
                return kind in ("message", "error")  # an `error` is a warning; the result says whether it was fatal
        return True

    def conclude(self, exit_code: int, stderr: str) -> Call:
        call = super().conclude(exit_code, stderr)
        if call.error and exit_code in _STATUSES:
            self.refused(self.error or stderr.rpartition("\n")[2], _STATUSES[exit_code])
        return replace(call, text=call.text.strip(), trouble=self.trouble)

    def _result(self, event: Event) -> None:
        self.close_session()
        if "stats" in event or event["status"] == "success":
            models = event["stats"]["models"].items()
            self.tally.settle({name: _counts(m["input_tokens"], m["total_tokens"], m["cached"]) for name, m in models})
            self.charge()
        if event["status"] == "success":
            self.succeed()
        else:
            self.fail(event["error"]["message"])
            self.refused(self.error)

    def _record(self, record: Event) -> None:
        # The output has no tokens until its last line.
        if tokens := record.get("tokens"):
            self.tally.add(record["id"], record["model"], _counts(tokens["input"], tokens["total"], tokens["cached"]))
            self.charge()


def _counts(inputs: int, total: int, cached: int) -> Counts:
    return Counts(inputs, total - inputs, cached)  # its own figure for output leaves out the thoughts
