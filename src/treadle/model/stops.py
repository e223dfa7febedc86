"""Why a run ended. Any name that has no row here is that of a limit."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from treadle.i18n import tr
from treadle.model.task import STUCK, State


class Stop(NamedTuple):
    exit_code: int
    kind: Literal["normal", "limit", "failure"]  # a limit and a failure raise an alert
    words: str
    advice: str  # for the manual
    cut_short: bool = False  # such a run makes no follower due


_RESUME = "`treadle run` resumes."
STOPS = {
    "done": Stop(0, "normal", "every task is finished", "`treadle summary`, and then `treadle merge`."),
    "waiting": Stop(0, "normal", "what is left waits on `when`", "Run again later, or give the loop a `schedule`."),
    "running": Stop(0, "normal", "what is left has been started", "Only `next --peek` says so. See `treadle status`."),
    "once": Stop(0, "normal", "its one task is done", "`treadle run` goes on."),
    "needs_human": Stop(3, "normal", "what is left needs you", "`treadle inbox`."),
    "open_prs": Stop(
        4, "normal", "pull requests are waiting for you (`limits.open_prs`)", "Merge or close one, or raise the limit."
    ),
    "user_daily_cost": Stop(
        4,
        "limit",
        "the `daily_cost` for all your projects was reached",
        "Wait, or raise it in `~/.config/treadle/limits.yaml`.",
    ),
    "quota": Stop(
        4,
        "limit",
        "the subscription is as full as `quota` allows, and does not reset within `limits.wait`",
        "Run again after the reset, which `treadle log` names; or raise `limits.quota`, or name a `fallback`.",
    ),
    "requested": Stop(4, "normal", "`treadle stop` was called", _RESUME, cut_short=True),
    "interrupted": Stop(130, "normal", "it was interrupted", _RESUME, cut_short=True),
    "error": Stop(
        2, "failure", "an error (`treadle log` has it)", f"Do what the error says; {_RESUME}", cut_short=True
    ),
    "failures": Stop(
        4,
        "failure",
        "task after task failed (`limits.failures`)",
        "They may share a cause: read `treadle inbox`, and try `treadle doctor`.",
    ),
    "wait": Stop(
        4,
        "failure",
        "the agent cannot be called within `limits.wait`",
        "Run again when its usage limit or outage is over, or name a `fallback`.",
    ),
    "attempts": Stop(
        4,
        "failure",
        "the same prompt was printed three times with no `treadle ingest`",
        "Have your shell loop call `treadle ingest` after its agent.",
    ),
}
CUT_SHORT = [name for name, stop in STOPS.items() if stop.cut_short]
RUN_LIMITS = ("tasks", "calls", "time", "cost", "tokens", "daily_cost")


def of(stopped: str) -> Stop:
    if stop := STOPS.get(stopped):
        return stop._replace(words=tr(stop.words))
    advice = (
        "Wait, or raise it." if stopped == "daily_cost" else "`treadle run` begins a new run, with a new allowance."
    )
    return Stop(4, "limit", tr("`limits.{name}` was reached", name=stopped), advice)


def when_idle(counts: Mapping[State, int]) -> str:
    """Say why no task can start."""
    if counts["running"]:
        return "running"
    if any(counts[state] for state in (*STUCK, "in_review")):
        return "needs_human"
    return "waiting" if counts["pending"] else "done"
