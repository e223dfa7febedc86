"""Claude Code."""

import json
import math
import re
from pathlib import Path

from msgspec.structs import replace

from treadle.agents.base import Launch, Request
from treadle.agents.prices import Counts
from treadle.agents.stream import Client, Event, EventReader, describe
from treadle.errors import TreadleError
from treadle.model.attempt import Call, Usage
from treadle.process.sandbox.bubblewrap import lets_bubblewrap_nest
from treadle.text import read_text

# Only the partial messages say how long a reply was before the call ends.
_STREAM = ("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
_WRITING = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash", "--permission-prompts", "none")
# A project's hooks run even in plan mode, so a reader gets three tools and none of the project's settings.
_READING = ("--permission-mode", "dontAsk", "--strict-mcp-config", "--setting-sources", "user")
_TOOLS, _WEB = "Read,Grep,Glob", "WebSearch,WebFetch"
_SHARED_WINDOWS = {"five_hour": "5-hour", "seven_day": "7-day"}  # any other is one model's
_STATUSES = {"authentication_failed": 401, "billing_error": 402, "rate_limit": 429, "server_error": 500}


class Claude(Client):
    program = "claude"
    package = "@anthropic-ai/claude-code"
    login = (
        "run `claude` and log in with /login, or set a valid ANTHROPIC_API_KEY. "
        "On a schedule, set CLAUDE_CODE_OAUTH_TOKEN to what `claude setup-token` prints"
    )
    reports_windows = True
    paying_keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX")
    chatter = b'{"type":"stream_event"'

    def launch(self, request: Request) -> Launch:
        argv = [self.program, *_STREAM, "--add-dir", str(request.result_file.parent)]
        tools = ("--tools", f"{_TOOLS},{_WEB}", "--allowedTools", _WEB) if request.web else ("--tools", _TOOLS)
        argv += [*tools, *_READING] if request.read_only else _WRITING
        settings: dict[str, object] = {}
        if request.read_only and (rules := _denied(request.folder)):
            settings["permissions"] = {"deny": rules}
        if request.sandbox and not lets_bubblewrap_nest(request.sandbox):  # each of its commands would fail
            settings["sandbox"] = {"enabled": False}
        argv += ["--settings", json.dumps(settings)] if settings else []
        if request.budget_usd is not None:
            argv += ["--max-budget-usd", f"{max(math.ceil(request.budget_usd * 10_000 - 1e-6), 1) / 10_000:.4f}"]
        return Launch([*argv, *self.chosen()], _Events(self, request))


def _denied(folder: Path) -> list[str]:
    """The one part of the project's settings that a reader keeps: what it may not read."""
    rules: list[str] = []
    for name in (".claude/settings.json", ".claude/settings.local.json"):
        text = read_text(folder / name, name) if (folder / name).exists() else ""
        try:
            listed = json.loads(text.strip() or "{}").get("permissions", {}).get("deny", [])
            rules += [re.sub(r"^(\w+)\(/(?!/)", r"\1(./", rule) for rule in listed]  # `/` meant the project's root
        except (ValueError, AttributeError, TypeError, RecursionError) as error:
            fix = "write it as plain JSON, with a list of rules under `permissions.deny`, and commit it"
            raise TreadleError(f"its deny rules cannot be read: {error}", fix, file=name) from None
    return rules


class _Events(EventReader):
    unread = (b'{"type":"user",',)

    def __init__(self, client: Client, request: Request) -> None:
        super().__init__(client, request)
        self._replies: dict[str, tuple[str, Counts]] = {}  # a message comes once for each of its blocks
        self._streaming: dict[str | None, str] = {}  # the message that each agent and subagent is on
        self._resets_at: float | None = None
        self._out_of_budget = False

    def read_event(self, event: Event) -> bool:
        match event["type"]:
            case "stream_event":
                self._partial(event["event"], event.get("parent_tool_use_id"))
            case "assistant":
                self._assistant(event)
            case "result":
                self._result(event)
            case "rate_limit_event":
                self._rate_limit(event["rate_limit_info"])
            case "system" if event.get("subtype") == "api_retry":
                status = event.get("error_status")
                words = f"the API answered {status}" if status else "connection error"
                self.doing(f"{words}; retrying")
                self.refused(words, _STATUSES.get(event["error"], status))
            case kind:
                return kind in ("system", "user")
        return True

    def conclude(self, exit_code: int, stderr: str) -> Call:
        call = super().conclude(exit_code, stderr)
        if call.trouble and call.trouble.kind == "limit":
            return replace(call, trouble=replace(call.trouble, resets_at=self._resets_at))
        return replace(call, ending="halted") if self._out_of_budget else call

    def _rate_limit(self, info: Event) -> None:
        """It comes on a subscription only, whenever a figure changes. Older clients give one only near the limit."""
        windows: Event = dict(info.get("unifiedWindows") or {})
        if is_rejected := info["status"] == "rejected":
            self._resets_at = float(info.get("resetsAt") or 0) or None
        if (kind := info.get("rateLimitType")) and kind != "overage":
            windows.setdefault(kind, {**info, "utilization": 1} if is_rejected else info)
        for kind, window in windows.items():
            if window and window.get("utilization") is not None:
                name, percent = _SHARED_WINDOWS.get(kind, kind), round(window["utilization"] * 100, 4)
                self.fill(name, percent, window.get("resetsAt"), of_this_model=kind not in _SHARED_WINDOWS)

    def _partial(self, event: Event, agent: str | None) -> None:
        if event["type"] == "message_start":
            self._streaming[agent] = event["message"]["id"]
            self._count(event["message"])
        elif event["type"] == "message_delta":
            key = self._streaming[agent]
            model, counts = self._replies[key]
            self._charge_reply(key, model, counts._replace(output=event["usage"]["output_tokens"]))

    def _assistant(self, event: Event) -> None:
        said = ""
        for block in event["message"]["content"]:
            if block["type"] == "text":
                self.doing(said := block["text"].strip())
            elif block["type"] == "tool_use":
                self.doing(describe(block["name"], block["input"]))
        if not event.get("parent_tool_use_id"):
            self.text = said or self.text
        if event.get("error"):
            self.refused(said, _STATUSES.get(event["error"], event.get("api_error_status")))
        else:
            self._count(event["message"])

    def _count(self, message: Event) -> None:
        self.finished, self.trouble = False, None
        if message["id"] not in self._replies:
            used = message["usage"]
            read, written = used.get("cache_read_input_tokens") or 0, used.get("cache_creation_input_tokens") or 0
            lasting = (used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
            counts = Counts(used["input_tokens"] + read + written, used["output_tokens"], read, written, lasting)
            self._charge_reply(message["id"], message.get("model", ""), counts)

    def _charge_reply(self, key: str, model: str, counts: Counts) -> None:
        self.tally.add(key, model, counts)
        self._replies[key] = model, counts
        self.charge()

    def _result(self, event: Event) -> None:
        # `usage` can miss the last request, and `subtype` says success after an API failure.
        models = event["modelUsage"].values()
        inputs = sum(m["inputTokens"] + m["cacheReadInputTokens"] + m["cacheCreationInputTokens"] for m in models)
        cost = event["total_cost_usd"]
        if inputs >= (self.usage.input_tokens or 0):  # after an interrupt it may leave out the reply that was cut off
            self.charge(Usage(cost, inputs, sum(m["outputTokens"] for m in models)))
        self.denials = [describe(denial["tool_name"], denial["tool_input"]) for denial in event["permission_denials"]]
        if not event["is_error"]:
            self.text = event["result"].strip()
            self.succeed()
            return
        self.fail(event.get("result") or "; ".join(event.get("errors") or [event["subtype"]]))
        if event["subtype"] == "success" and not self.trouble:
            self.refused(self.error, event.get("api_error_status"))
        budget = self.request.budget_usd
        self._out_of_budget = event["subtype"] == "error_max_budget_usd" and budget is not None and cost >= budget
