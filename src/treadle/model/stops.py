"""Why a run ended. Any name that has no row here is that of a limit."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from treadle.i18n import tr
from treadle.model.task import STUCK, State


class Stop(NamedTuple):
    exit_code: int
    kind: Literal["normal", "limit", "failure"]  # a limit and a failure raise an alert
    words: str
    cut_short: bool = False  # such a run makes no follower due


_STOPS = {
    "done": Stop(0, "normal", "every task is finished"),
    "waiting": Stop(0, "normal", "what is left waits on `when`"),
    "once": Stop(0, "normal", "its one task is done"),
    "needs_human": Stop(3, "normal", "what is left needs you"),
    "open_prs": Stop(4, "normal", "pull requests are waiting for you (`limits.open_prs`)"),
    "user_daily_cost": Stop(4, "limit", "the `daily_cost` for all your projects was reached"),
    "requested": Stop(4, "normal", "`treadle stop` was called", cut_short=True),
    "interrupted": Stop(130, "normal", "it was interrupted", cut_short=True),
    "error": Stop(2, "failure", "an error (`treadle log` has it)", cut_short=True),
    "failures": Stop(4, "failure", "task after task failed (`limits.failures`)"),
    "wait": Stop(4, "failure", "the agent cannot be called within `limits.wait`"),
    "attempts": Stop(4, "failure", "the same prompt was printed three times with no `treadle ingest`"),
}
CUT_SHORT = [name for name, stop in _STOPS.items() if stop.cut_short]


def of(stopped: str) -> Stop:
    if stop := _STOPS.get(stopped):
        return stop._replace(words=tr(stop.words))
    return Stop(4, "limit", tr("`limits.{name}` was reached", name=stopped))


def when_idle(counts: Mapping[State, int]) -> str:
    """Why no task can start."""
    if any(counts[state] for state in (*STUCK, "in_review")):
        return "needs_human"
    return "waiting" if counts["pending"] else "done"
