"""One prompt over the Agent Client Protocol.

The protocol's package needs an event loop, which has a thread of its own. The watcher is told only from the caller's.
"""

import asyncio
import logging
import socket
import threading
from contextlib import suppress
from typing import Any, Self, cast

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from acp.connection import StreamEvent

from treadle.agents.base import Reader, Request
from treadle.agents.refusals import refusal
from treadle.model.attempt import Call, Trouble, Usage
from treadle.model.loop import AgentSpec
from treadle.process.output import Lines
from treadle.text import json_line, listed, one_line

_AUTH_REQUIRED = -32000
_READING = ("read", "search", "think")
_KEPT_TEXT = 6 * 2**20
_LOGIN = "log in to it as you do when you use it by hand"

logging.getLogger("acp").addHandler(logging.NullHandler())  # an update of a newer kind is passed over in silence


class Session(Reader):
    def __init__(self, spec: AgentSpec, request: Request) -> None:
        self._spec, self._request = spec, request
        self._ours, self.its_input = socket.socketpair()
        self._loop = asyncio.new_event_loop()
        self._output = asyncio.StreamReader(loop=self._loop)
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._converse()], daemon=True)
        self._text, self._message = "", cast(str | None, None)
        self._activity = self._error = ""
        self._trouble: Trouble | None = None
        self._denials: list[str] = []
        self._usage = self._told = Usage()
        self._is_prompted = False
        self._lines = Lines(self._pass_on)
        self._kinds: dict[str, str] = {}  # of each tool call, which a request for permission need not repeat
        self._older_models: list[str] = []

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._hang_up()
        self._loop.close()
        self._ours.close()

    def write(self, chunk: bytes) -> None:
        self._lines.write(chunk)

    def poll(self) -> None:
        self._request.watcher.doing(self._activity)
        if self._told != (usage := self._usage):
            self._told = usage
            self._request.watcher.spent(usage)

    def ask_to_stop(self) -> bool:
        self._loop.call_soon_threadsafe(self._stop.set)
        return self._is_prompted and not self.finished

    def conclude(self, exit_code: int, stderr: str) -> Call:
        self._hang_up()
        error, trouble, command = self._error, self._trouble, one_line(self._spec.command)
        if not (self.finished or self._stop.is_set()):
            error = f"it exited {exit_code} before it had answered: {one_line(stderr[-600:], 600)}"
            if not self._is_prompted:
                fix = "check that the command starts an ACP server on stdio"
                trouble = refusal(command, _LOGIN, stderr[-600:]) or Trouble("setup", f"`{command}`: {error}", fix)
        return Call(self._text.strip(), error=error, trouble=trouble, denials=tuple(self._denials), usage=self._usage)

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.AgentMessageChunk) and isinstance(update.content, schema.TextContentBlock):
            begun = self._text if update.message_id == self._message else ""
            self._text, self._message = (begun + update.content.text)[-_KEPT_TEXT:], update.message_id
            self._activity = self._text[-300:].strip().rpartition("\n")[2]
        elif isinstance(update, schema.ToolCallStart):
            self._text, self._activity = "", update.title  # the final message is what follows the last tool
        if isinstance(update, schema.ToolCallStart | schema.ToolCallProgress) and update.kind:
            self._kinds[update.tool_call_id] = update.kind
        cost = update.cost if isinstance(update, schema.UsageUpdate) else None
        # Agents say 0 for a model whose price they do not know. Their token totals may be of the last reply alone.
        if cost and cost.currency.upper() == "USD" and 0 < cost.amount < 10**9:
            self._usage = Usage(cost.amount)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """An agent need not ask, so this restrains nobody: the sandbox does. Without one, a reader may only read."""
        request, kind = self._request, tool_call.kind or self._kinds.get(tool_call.tool_call_id)
        allowed = request.web if kind == "fetch" else bool(request.sandbox) or kind in _READING
        if request.read_only and not allowed:
            self._denials.append(one_line(tool_call.title or kind or "a tool", 300))
        wanted = ("allow_once", "allow_always") if allowed or not request.read_only else ("reject_once",)
        chosen = next((option for kind in wanted for option in options if option.kind == kind), None)
        if not chosen or self._stop.is_set():
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome())
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen.option_id))

    def _pass_on(self, line: bytes) -> None:
        """An event that was too long has been cut, so it is no JSON and is passed over."""
        self._loop.call_soon_threadsafe(self._output.feed_data, line + b"\n")

    def _note_older_models(self, event: StreamEvent) -> None:
        """Read the list of models as Gemini CLI gives it, which the protocol's package no longer does."""
        with suppress(LookupError, TypeError):
            self._older_models = [str(one["modelId"]) for one in event.message["result"]["models"]["availableModels"]]

    def _hang_up(self) -> None:
        if self._thread.is_alive():
            self._lines.flush()
            self._loop.call_soon_threadsafe(self._output.feed_eof)
        self.its_input.close()  # which ends a write that nobody reads
        self._thread.join()

    async def _converse(self) -> None:
        _, writer = await asyncio.open_connection(sock=self._ours)
        agent = acp.connect_to_agent(cast(acp.Client, self), writer, self._output, observers=[self._note_older_models])
        try:
            await self._prompt(agent)
        except acp.RequestError as error:
            words, command = f"{error} {json_line(error.data) if error.data else ''}", one_line(self._spec.command)
            # Gemini CLI gives the status with which its API refused.
            status = error.code if 400 <= error.code < 600 else {_AUTH_REQUIRED: 401}.get(error.code)
            self._end(one_line(words, 600), refusal(command, _LOGIN, words, status))
        except OSError:
            pass  # it has exited, and `conclude` knows how
        except Exception as error:  # left to end this thread, it would leave the agent waiting
            self._end(f"its answer cannot be read: {one_line(repr(error), 600)}")
        with suppress(OSError):
            await agent.close()
        writer.transport.abort()  # the end of its input tells it to exit
        await asyncio.sleep(0)

    async def _prompt(self, agent: ClientSideConnection) -> None:
        greeting = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        if (spoken := greeting.protocol_version) != acp.PROTOCOL_VERSION:
            self._refuse(f"speaks version {spoken} of ACP, not {acp.PROTOCOL_VERSION}", "update it, or Treadle")
            return
        able = greeting.agent_capabilities and greeting.agent_capabilities.session_capabilities
        more = [str(self._request.result_file.parent)] if able and able.additional_directories is not None else None
        session = await agent.new_session(cwd=str(self._request.folder), additional_directories=more, mcp_servers=[])
        if self._spec.model and not await self._choose_model(agent, session, self._spec.model):
            return
        if self._stop.is_set():
            return
        self._is_prompted = True
        text = schema.TextContentBlock(type="text", text=self._request.prompt.encode(errors="replace").decode())
        answer = asyncio.ensure_future(agent.prompt(session_id=session.session_id, prompt=[text]))
        stop = asyncio.ensure_future(self._stop.wait())
        await asyncio.wait([answer, stop], return_when=asyncio.FIRST_COMPLETED)
        stop.cancel()
        if not answer.done():
            with suppress(OSError):
                await agent.cancel(session_id=session.session_id)
        reason = (await answer).stop_reason
        self._end("" if reason == "end_turn" else f"it stopped early, with `{reason}`")

    async def _choose_model(self, agent: ClientSideConnection, session: schema.NewSessionResponse, model: str) -> bool:
        for option in session.config_options or ():
            if isinstance(option, schema.SessionConfigOptionSelect) and "model" in (option.category, option.id):
                known = [one.value for entry in option.options for one in getattr(entry, "options", [entry])]
                if model not in known:
                    self._refuse(f"has no model `{model}`", f"set `model` to one of {listed(known)}")
                    return False
                await agent.set_config_option(config_id=option.id, session_id=session.session_id, value=model)
                return True
        if self._older_models:  # such a list is not all that the agent takes, so the agent judges the name
            await agent._conn.send_request("session/set_model", {"sessionId": session.session_id, "modelId": model})
            return True
        self._refuse("offers no choice of model", "remove `model`, and name it in `args` or the agent's own settings")
        return False

    def _refuse(self, what: str, fix: str) -> None:
        self._end(what, Trouble("setup", f"`{one_line(self._spec.command)}` {what}", fix))

    def _end(self, error: str, trouble: Trouble | None = None) -> None:
        if not self._stop.is_set():  # whatever it says once it is cancelled, its work is unfinished
            self._error, self._trouble, self.finished = error, trouble, True
