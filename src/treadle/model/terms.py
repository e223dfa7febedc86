"""What a task and its loop ask together."""

from msgspec import Struct

from treadle import patterns
from treadle.model.loop import AgentSpec, Loop
from treadle.model.task import Task


class Terms:
    """For whatever has a `task` and a `loop`."""

    __slots__ = ()
    task: Task
    loop: Loop

    @property
    def checks(self) -> tuple[str, ...]:
        """Every check of the task. An agent's go last, so that they cannot prepare the ground for a person's."""
        return tuple(dict.fromkeys((*self.task.check, *self.loop.check, *self.added_checks)))

    @property
    def added_checks(self) -> tuple[str, ...]:
        return self.task.added_check

    @property
    def hidden_checks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.task.hidden_check, *self.loop.hidden_check)))

    @property
    def scope(self) -> tuple[str, ...]:
        return self.task.scope or self.loop.scope

    @property
    def agent_name(self) -> str:
        """What the task's `agent` field says. In a loop without `agents` that is a field like any other."""
        named = (value for key, value in self.task.fields.items() if key.strip().lower() == "agent")
        return str(next(named, "")).strip() if self.loop.agents else ""

    def worker_for(self, number: int) -> AgentSpec | None:
        """The agent of this attempt. A task only ever picks among the loop's own, and never steps down."""
        first, later = self.loop.agents.get(self.agent_name, self.loop.agent), self.loop.escalate
        ladder = later[later.index(first) :] if first in later else (first, *later)
        return ladder[min(number, len(ladder)) - 1]

    def tolerates_red(self, check: str) -> bool:
        """Whether tests that failed before may go on failing in this check. In a task's own they never may."""
        return self.loop.allow_red and check in self.loop.check and check not in self.task.check

    def is_exempt(self, path: str) -> bool:
        """Whether a person has given this path over to the task, even if it is a test or protected."""
        return patterns.matcher((*self.loop.allow, *self.task.allow))(path) or patterns.names(self.task.scope, path)


class TaskInLoop(Struct, Terms, frozen=True):
    task: Task
    loop: Loop
