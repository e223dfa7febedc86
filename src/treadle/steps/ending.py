"""Why a run ended, and the exit code that says so."""

from treadle.ledger import Ledger

FINISHED = ("done", "waiting", "once")
_EXIT_CODES = {**dict.fromkeys(FINISHED, 0), "error": 2, "needs_human": 3, "interrupted": 130}
_LIMIT_OR_REQUEST = 4


def standing(ledger: Ledger) -> str:
    """Why no task can start."""
    counts = ledger.tasks.counts()
    if counts["needs_human"] or counts["failed"] or counts["in_review"]:
        return "needs_human"
    return "waiting" if counts["pending"] else "done"


def exit_code(stopped: str) -> int:
    return _EXIT_CODES.get(stopped, _LIMIT_OR_REQUEST)
