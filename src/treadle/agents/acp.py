"""Any command that speaks the Agent Client Protocol."""

from importlib.util import find_spec
from pathlib import Path

from treadle.agents.base import STREAMING_IDLE, Request
from treadle.agents.command import Command
from treadle.model.attempt import Call, Trouble


class Acp(Command):
    default_idle = STREAMING_IDLE

    def problem(self, root: Path) -> Trouble | None:
        if not find_spec("acp"):
            fix = "install Treadle with its extra, as in `uv tool install 'treadle[acp]'`"
            return Trouble("setup", "`acp` needs the package agent-client-protocol", fix)
        return super().problem(root)

    def call(self, request: Request) -> Call:
        from treadle.agents.acp_session import Session

        launch = self.launch(request)
        if request.sandbox:  # the sandboxes of codex-acp and of Gemini CLI do not work inside ours
            off = {"INITIAL_AGENT_MODE": "agent-full-access", "GEMINI_SANDBOX": "false"}
            launch = launch._replace(env={**off, **launch.env})
        with Session(self.spec, request) as session:
            return self._supervise(request, launch._replace(reader=session, stdin=session.its_input.fileno()))
