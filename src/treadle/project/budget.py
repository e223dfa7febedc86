"""The limits of one run. All spending is in the ledger, so workers share it and a crash does not reset it."""

from msgspec.structs import replace

from treadle.config.user import user_limits
from treadle.errors import TreadleError
from treadle.ledger import cost_since
from treadle.ledger.facts import Fact
from treadle.model.attempt import Usage, Work
from treadle.project.context import Context
from treadle.project.spending import UserSpending

_DAY = 24 * 3600
_ROUNDING = 1e-9


class Budget:
    def __init__(self, context: Context, run: int) -> None:
        """Keep the budget of one run.

        `run` is 0 for a call outside any, which may use only `dollars_left` and `charge`.
        """
        self.run = run
        self._ledger, self._loop, self._limits = context.ledger, context.loop, context.loop.limits
        self._now, self._database = context.clock.now, context.project.database
        self._for_all, self._all_spending = user_limits().daily_cost, UserSpending(context.project)

    def spent(self) -> str | None:
        """The limit that ends even a call under way."""
        run, limits = self._ledger.runs[self.run], self._limits
        reached = {name: left <= _ROUNDING for name, left in self._dollars_left().items()}
        reached["tokens"] = limits.tokens is not None and (run.tokens or 0) >= limits.tokens
        reached["time"] = run.seconds >= limits.time
        return next((name for name in reached if reached[name]), None)

    def blocking_limit(self, task: str) -> str | None:
        """The limit that forbids another call for this task."""
        run, limits = self._ledger.runs[self.run], self._limits
        if run.failures >= limits.failures:
            return "failures"
        if limits.tasks and run.tasks >= limits.tasks and not self._ledger.attempts.started_in(self.run, task):
            return "tasks"
        return self.spent() or ("calls" if run.calls >= limits.calls else None)

    def as_halted(self, work: Work) -> Work:
        """Count a call that spent its budget as stopped.

        A client that was given the budget stops itself with an error, which is no fault of the task's.
        """
        return replace(work, call=replace(work.call, ending="halted")) if work.call.error and self.spent() else work

    def dollars_left(self) -> float | None:
        return min(self._dollars_left().values(), default=None)

    def charge(self, usage: Usage) -> None:
        """Record a call that belongs to no attempt."""
        facts = self._ledger.facts
        with self._ledger.transaction():
            if usage.cost_usd:
                calls = facts.get(Fact.CONSULTED, list[tuple[float, float]]) or []
                recent = [call for call in calls if call[0] >= self._now() - _DAY]
                facts.set(Fact.CONSULTED, [*recent, (self._now(), usage.cost_usd)])
            if self.run:
                key = Fact.CONSULTED_IN_RUN.of(str(self.run))
                facts.set(key, (facts.get(key, int) or 0) + 1)
                self._ledger.runs.add_call(self.run, usage)

    def unmeasurable(self, work: Work) -> TreadleError | None:
        """Find a limit that cannot be measured, and so would never stop anything."""
        call, limits = work.call, self._limits
        if call.trouble or call.ending == "halted":
            return None
        cost, tokens = call.usage.cost_usd, call.usage.tokens
        unpriced = "name a `model` whose price is known, or limit `tokens` instead; or " if tokens else ""
        for name, limit, figure, example in (
            ("cost", limits.cost, cost, '"cost_usd": 0.12'),
            ("daily_cost", limits.daily_cost, cost, '"cost_usd": 0.12'),
            ("tokens", limits.tokens, tokens, '"input_tokens": 900, "output_tokens": 80'),
        ):
            if limit is not None and figure is None:
                return TreadleError(
                    f"`limits.{name}` cannot be kept: the agent did not report its {name.removeprefix('daily_')}",
                    f'{unpriced}put `"usage": {{{example}}}` in its result, or limit `calls` or `time` instead',
                    file=self._loop.file,
                )
        return None

    def _dollars_left(self) -> dict[str, float]:
        left = {}
        if self._limits.cost is not None:
            left["cost"] = self._limits.cost - ((self.run and self._ledger.runs[self.run].cost_usd) or 0)
        if self._limits.daily_cost is not None:
            left["daily_cost"] = self._limits.daily_cost - cost_since(
                self._database, self._now() - _DAY, self._loop.name
            )
        if self._for_all is not None:
            left["user_daily_cost"] = self._for_all - self._all_spending.since(self._now() - _DAY)
        return left
