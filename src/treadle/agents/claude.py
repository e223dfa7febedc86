"""Claude Code."""

from typing import Any

from treadle.agents.base import Launch, Request, Watcher
from treadle.agents.stream import Client, EventReader
from treadle.model.attempt import Trouble, Usage
from treadle.text import one_line

_WRITING = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash", "--permission-prompts", "none")
# A project's hooks run even in plan mode, so a reader gets three tools and none of the project's settings.
_READING = ("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--strict-mcp-config")
_FIXES = {
    "authentication_failed": "run `claude` and log in with /login, or set a valid ANTHROPIC_API_KEY",
    "billing_error": "add credit to the account, then run again",
}


class Claude(Client):
    program = "claude"
    package = "@anthropic-ai/claude-code"

    def launch(self, request: Request) -> Launch:
        argv = [self.program, "-p", "--output-format", "stream-json", "--verbose"]
        argv += ["--add-dir", str(request.result_file.parent)]
        argv += [*_READING, "--setting-sources", "user"] if request.read_only else _WRITING
        if self.spec.model:
            argv += ["--model", self.spec.model]
        if request.budget_usd is not None:
            argv += ["--max-budget-usd", f"{max(request.budget_usd, 0.0001):.4f}"]
        return Launch([*argv, *self.spec.args], Events(request.watcher))


class Events(EventReader):
    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self._messages: dict[str, tuple[int, int]] = {}  # a message comes once for each of its blocks
        self._resets_at: float | None = None

    def read_event(self, event: dict[str, Any]) -> bool:
        match event["type"]:
            case "assistant":
                self._assistant(event)
            case "result":
                self._result(event)
            case "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected":
                self._resets_at = float(event["rate_limit_info"].get("resetsAt") or 0) or None
            case "system" if event.get("subtype") == "api_retry" and event.get("error") in _FIXES:
                self._api_error(event["error"], f"the API answered {event.get('error_status')}")
            case kind:
                return kind in ("system", "user", "rate_limit_event")
        return True

    def _assistant(self, event: dict[str, Any]) -> None:
        message = event["message"]
        for block in message["content"]:
            if block["type"] == "text" and not event.get("parent_tool_use_id"):
                self.text = block["text"].strip()
                self.watcher.doing(self.text)
            elif block["type"] == "tool_use":
                self.watcher.doing(_describe(block["name"], block["input"]))
        if event.get("error"):
            self._api_error(event["error"], self.text)
            return
        self.finished = False
        used = message["usage"]
        cached = (used.get("cache_read_input_tokens") or 0) + (used.get("cache_creation_input_tokens") or 0)
        self._messages[message["id"]] = (used["input_tokens"] + cached, used["output_tokens"])
        inputs, outputs = zip(*self._messages.values(), strict=True)
        self.charge(Usage(None, sum(inputs), sum(outputs)))

    def _api_error(self, kind: str, message: str) -> None:
        if kind in _FIXES:
            self.trouble = Trouble("setup", f"Claude Code cannot use its account: {message}", _FIXES[kind])
        elif kind in ("rate_limit", "server_error"):
            self.trouble = Trouble("limit" if kind == "rate_limit" else "outage", message, resets_at=self._resets_at)

    def _result(self, event: dict[str, Any]) -> None:
        # `usage` can miss the last request, and `subtype` says success after an API failure.
        models = event["modelUsage"].values()
        inputs = sum(m["inputTokens"] + m["cacheReadInputTokens"] + m["cacheCreationInputTokens"] for m in models)
        self.charge(Usage(event["total_cost_usd"], inputs, sum(m["outputTokens"] for m in models)))
        self.denials = [_describe(denial["tool_name"], denial["tool_input"]) for denial in event["permission_denials"]]
        if event["is_error"]:
            self.error = one_line(event.get("result") or "; ".join(event.get("errors") or [event["subtype"]]), 600)
        else:
            self.text, self.error, self.trouble = event["result"].strip(), "", None
        self.finished = True


def _describe(tool: str, arguments: dict[str, Any]) -> str:
    subject = next((arguments[key] for key in ("file_path", "command", "pattern", "url") if key in arguments), "")
    return one_line(f"{tool} {subject}", 300)
