"""Which agent can be called now, and until when the others must be left alone."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from treadle.agents.resets import reset_time
from treadle.config.user import user_folder
from treadle.model.attempt import Trouble
from treadle.model.loop import AgentSpec
from treadle.project.context import Context
from treadle.project.quota import Quota, account_of

_FIRST_DELAY = {"limit": 60.0, "outage": 10.0}
_LONGEST_DELAY = 30 * 60
_MARGIN = 1.0  # a call at the very second of a reset may still be refused


class AgentRoster:
    def __init__(self, context: Context) -> None:
        self._loop = context.loop
        self._clock = context.clock
        self.quota = Quota(context)
        self._own = str(context.repo.common)
        self._resting: dict[AgentSpec, float] = {}
        self._refusals: dict[AgentSpec, int] = {}
        self._last_words: dict[AgentSpec, str] = {}
        self._waited = 0.0

    def pick(self, wanted: AgentSpec) -> AgentSpec | None:
        now = self._clock.now()
        return next((spec for spec in self._choices(wanted) if self._free_at(spec) <= now), None)

    def report(self, spec: AgentSpec, trouble: Trouble | None) -> None:
        now = self._clock.now()
        if trouble is None:
            self._refusals.pop(spec, None)
            self._last_words.pop(spec, None)
            self._waited = 0.0
            with suppress(OSError):
                _notice_of(spec).unlink()
        elif self._resting.get(spec, 0) <= now:  # calls that were under way together are one refusal
            refusals = self._refusals[spec] = self._refusals.get(spec, 0) + 1
            # The same words again name the reset that has just been waited for, not the same hour tomorrow.
            repeated, self._last_words[spec] = self._last_words.get(spec) == trouble.message, trouble.message
            resets_at = trouble.resets_at or (None if repeated else reset_time(trouble.message, now))
            if resets_at and resets_at > now:
                self._resting[spec] = resets_at + _MARGIN
            else:
                self._resting[spec] = now + min(_FIRST_DELAY[trouble.kind] * 2 ** min(refusals - 1, 20), _LONGEST_DELAY)
            if trouble.kind == "limit":
                self._tell_the_others(spec)

    def free_at(self, wanted: AgentSpec) -> float:
        return min(map(self._free_at, self._choices(wanted)))

    def over_quota(self, wanted: AgentSpec) -> str:
        """Say why, if it is `limits.quota` that the agent which is free first has to wait for."""
        first = min(self._choices(wanted), key=self._free_at)
        full = self.quota.full(first)
        return full.words if full and full.until + _MARGIN >= self._free_at(first) else ""

    def may_wait(self, seconds: float) -> bool:
        """Counts the wait against `limits.wait`, which starts afresh after each call that got through."""
        self._waited += seconds
        return self._waited <= self._loop.limits.wait

    def _choices(self, wanted: AgentSpec) -> list[AgentSpec]:
        return [wanted, *(self._loop.fallback if wanted == self._loop.agent else ())]

    def _free_at(self, spec: AgentSpec) -> float:
        """The project that met a limit may try again in a new run: the person may have raised it."""
        until = 0.0
        with suppress(OSError, msgspec.DecodeError):
            met_by, time = msgspec.json.decode(_notice_of(spec).read_bytes(), type=tuple[str, float])
            until = 0.0 if met_by == self._own else time
        full = self.quota.full(spec)
        return max(until, self._resting.get(spec, 0), full.until + _MARGIN if full else 0)

    def _tell_the_others(self, spec: AgentSpec) -> None:
        with suppress(OSError):
            _notice_of(spec).parent.mkdir(parents=True, exist_ok=True)
            _notice_of(spec).write_bytes(msgspec.json.encode((self._own, self._resting[spec])))


def _notice_of(spec: AgentSpec) -> Path:
    """Where projects tell each other of a usage limit. It may be one model's, or one login's."""
    keys = [name for name in sorted(os.environ) if name.endswith("_API_KEY")]
    return user_folder() / "limits" / account_of(spec.label, spec.args, keys)
