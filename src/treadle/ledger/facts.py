"""Single values that a loop remembers. Users have these keys stored: rename the symbol, never the text."""

from enum import StrEnum
from typing import TypeVar

import msgspec

from treadle.ledger.database import Table, to_json

T = TypeVar("T")


class Fact(StrEnum):
    LOOP = "loop"  # a loop that has no file
    BASE = "base"  # the branch of the first run
    BASE_AHEAD = "base ahead"  # its name, once it has had commits that no lasting branch had
    BASE_COMMIT = "base commit"  # where it stood when it was last brought in
    INSTRUCTIONS = "instructions"  # a digest of the loop's, by which it is known under another name
    RENAMING_ASKED = "renaming asked"
    BASELINE = "baseline"  # the loop's checks on the tip
    TESTS_FOUND = "tests found"
    HISTORY = "history"  # how far git's has been read, and the landings in it that no task has claimed
    LANDING = "landing"  # a move of a branch, from before it is made until it is recorded
    MISFITS = "misfits"  # the trees whose checks failed in a merge into the base as it stands
    BROKEN_BY_UNDO = "broken by undo"  # the branch, its commit, and how the checks fail there
    CHECKOUT_EDITS = "edits in checkout"  # the attempt that made them
    HANDED_OUT = "handed out"  # the prompt that `next` printed
    OVERRULED = "overruled"  # the words of each point of a review that a person set aside
    DRAFT = "draft"  # of a task: the contract that was last shown
    PLAN = "plan"  # the one that was last shown
    CONSULTED = "consulted"  # the time and the dollars of each recent call that belongs to no attempt
    CONSULTED_IN_RUN = "consulted in run"  # of a run's id: how many of its calls belong to no attempt
    QUOTA = "quota"  # how full each subscription was last seen to be
    TRANSLATION = "translation"  # of a digest of a condition's text: the checks that it stands for
    PROPOSED_RULES = "proposed rules"
    SOURCE_STAMP = "source"
    SOURCE_WARNINGS = "source warnings"  # of the last reading
    READ_AT = "read at"  # the checkout's commit when the task file was last read
    CALLED_OFF = "called off"  # tasks under way that their file has ticked or set aside
    AGENT = "agent"  # of a task: the one that `do` was given
    ROUND_UNFINISHED = "round unfinished"
    SWEPT_FILES = "swept"
    COMMAND_ASKED = "asked"
    REPORTING = "reporting"  # set while the source has `report`; a trigger reads it
    REPORT_PROBLEM = "report problem"
    EARLIER_TRIES = "earlier tries"  # how many had ended when this run began
    FAILURES_MEASURED = "measured"
    ITERATOR_STEP = "step"
    FINDINGS_VERSION = "findings version"
    OPEN_PULLS = "pulls"
    ENDED_PULL = "pull"  # of a task
    ISSUE_THREAD = "issue"  # of a task
    STOP_ISSUES = "stop issues"  # by task: those that a job has opened
    DRAFTING = "drafting"  # by task: held work on its way to a draft
    APPROVALS = "approvals"  # by task: those given on the forge, and not yet carried out
    CARRIED = "carried"  # what the remote has of this ledger
    SCHEDULE = "schedule"
    SCHEDULED_LOOP = "unattended"  # the loop as it was, should its file break or vanish
    PAUSE = "pause"
    SYMPTOMS_TOLD = "troubles"
    ALERT_CURSOR = "announced"
    ALERT_OUTBOX = "outbox"

    def of(self, task: str) -> str:
        return f"{self} {task}"


OF_A_TASK = (Fact.AGENT, Fact.DRAFT, Fact.ENDED_PULL, Fact.ISSUE_THREAD)


class Facts(Table):
    def get(self, key: str, kind: type[T]) -> T | None:
        value = self._db.value("SELECT value FROM facts WHERE loop = ? AND key = ?", self._loop, key)
        return None if value is None else msgspec.json.decode(value, type=kind)

    def has(self, key: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM facts WHERE loop = ? AND key = ?", self._loop, key))

    def set(self, key: str, value: object) -> None:
        if value is None:
            self._db.rows("DELETE FROM facts WHERE loop = ? AND key = ?", self._loop, key)
        else:
            self._db.rows("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", self._loop, key, to_json(value))
