"""What an agent made of conditions that have no known form. Each answer is kept under a digest of its text."""

from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from treadle.ledger import Ledger
from treadle.ledger.facts import Fact
from treadle.model.task import Condition, Task
from treadle.text import code_span


class Translation(Struct, frozen=True, omit_defaults=True):
    checks: tuple[str, ...] = ()  # none where the line is prose
    fault: str = ""  # why the answer cannot be used
    at: float = 0


def translated(ledger: Ledger, task: Task) -> Task:
    """Give the task with each unclear line replaced by what is known of it."""
    if not task.unclear:
        return task
    task = replace(task, conditions=tuple(_as_known(ledger, task, line) for line in task.conditions))
    return replace(task, added_check=tuple(dict.fromkeys((*task.added_check, *task.translated_checks))))


def bring_up_to_date(ledger: Ledger, task_id: str) -> Task:
    """Apply what is known of a listed task's unclear lines to the ledger's copy of it, and give that."""
    with ledger.transaction():
        task = translated(ledger, ledger.tasks[task_id].task)
        ledger.listing.revise(task)
    return task


def to_be_asked(ledger: Ledger, task: Task) -> list[Condition]:
    """Give the lines to ask an agent about. There are none if the task would wait whatever it said."""
    decision = ledger.journal.last_decision(task.id) if task.unclear else None
    for line in task.unclear:
        kept = _kept(ledger, line)
        was_retried = kept and decision and decision.at > kept.at
        if not line.passage or (kept and not was_retried):
            return []
    return task.unclear


def faults_in(ledger: Ledger, task: Task) -> list[str]:
    """Say why the agent's answers on the task's unclear lines could not be used."""
    return list(dict.fromkeys(kept.fault for line in task.unclear if (kept := _kept(ledger, line))))


def keep(ledger: Ledger, line: Condition, translation: Translation) -> None:
    ledger.facts.set(_key(line), translation)


def _kept(ledger: Ledger, line: Condition) -> Translation | None:
    return ledger.facts.get(_key(line), Translation) if line.passage else None


def _key(line: Condition) -> str:
    digest = sha256("\0".join((line.text, line.passage)).encode(errors="replace")).hexdigest()
    return Fact.TRANSLATION.of(digest[:32])


def _as_known(ledger: Ledger, task: Task, line: Condition) -> Condition:
    if line.read_as != "unclear":
        return line
    if _is_spelt_out(task, line):
        return Condition(line.line, line.text, "prose")
    kept = _kept(ledger, line)
    if not kept or kept.fault:
        return line
    return Condition(line.line, line.text, "check" if kept.checks else "prose", kept.checks, by_agent=True)


def _is_spelt_out(task: Task, line: Condition) -> bool:
    """Tell whether the task has a check of its own, in no words, for each command of the line."""
    from treadle.sources.conditions.checks import is_built_on

    in_words = {check for other in task.conditions for check in other.values if other.text != code_span(check)}
    checks = [check for check in task.check if check not in in_words]
    return bool(line.commands) and all(any(is_built_on(check, one) for check in checks) for one in line.commands)
