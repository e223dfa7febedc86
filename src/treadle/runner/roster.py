"""Which agent can be called now, and until when the others must be left alone."""

from treadle.agents.resets import reset_time
from treadle.clock import Clock
from treadle.model.attempt import Trouble
from treadle.model.loop import AgentSpec, Loop

_FIRST_DELAY = {"limit": 60.0, "outage": 10.0}
_LONGEST_DELAY = 30 * 60
_MARGIN = 1.0  # a call at the very second of a reset may still be refused


class Roster:
    def __init__(self, loop: Loop, clock: Clock) -> None:
        self._loop = loop
        self._clock = clock
        self._resting: dict[AgentSpec, float] = {}
        self._refusals: dict[AgentSpec, int] = {}
        self._last_words: dict[AgentSpec, str] = {}
        self._waited = 0.0

    def pick(self, wanted: AgentSpec) -> AgentSpec | None:
        now = self._clock.now()
        return next((spec for spec in self._choices(wanted) if self._resting.get(spec, 0) <= now), None)

    def report(self, spec: AgentSpec, trouble: Trouble | None) -> None:
        now = self._clock.now()
        if trouble is None:
            self._refusals.pop(spec, None)
            self._last_words.pop(spec, None)
            self._waited = 0.0
        elif self._resting.get(spec, 0) <= now:  # calls that were under way together are one refusal
            refusals = self._refusals[spec] = self._refusals.get(spec, 0) + 1
            # The same words again name the reset that has just been waited for, not the same hour tomorrow.
            repeated, self._last_words[spec] = self._last_words.get(spec) == trouble.message, trouble.message
            resets_at = trouble.resets_at or (None if repeated else reset_time(trouble.message, now))
            if resets_at and resets_at > now:
                self._resting[spec] = resets_at + _MARGIN
            else:
                self._resting[spec] = now + min(_FIRST_DELAY[trouble.kind] * 2 ** min(refusals - 1, 20), _LONGEST_DELAY)

    def free_at(self, wanted: AgentSpec) -> float:
        return min(self._resting.get(spec, 0) for spec in self._choices(wanted))

    def may_wait(self, seconds: float) -> bool:
        """Counts the wait against `limits.wait`, which starts afresh after each call that got through."""
        self._waited += seconds
        return self._waited <= self._loop.limits.wait

    def _choices(self, wanted: AgentSpec) -> list[AgentSpec]:
        return [wanted, *(self._loop.fallback if wanted == self._loop.agent else ())]
