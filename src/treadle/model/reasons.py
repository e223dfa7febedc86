"""Why a task stopped: in words, and what a person can do about it."""

from typing import NamedTuple

from treadle.model.task import Reason, TaskRecord

_JUDGE = ("show {} --diff", "approve {}", "reject {}")
_STEER = ("show {}", 'retry {} --note "..."', "skip {}")
_JUDGE_DESIGN = ("show {} --plan", "approve {}", 'answer {} "what should change"', "reject {}")


class Meaning(NamedTuple):
    words: str
    commands: tuple[str, ...] = _STEER  # {} stands for the task


MEANINGS: dict[Reason | None, Meaning] = {
    "contract": Meaning("its contract cannot be met, so no agent was called", ("lint", "approve {}", "skip {}")),
    "question": Meaning("the agent has a question", ('answer {} "..."', "skip {}")),
    "no_change": Meaning("the agent changed nothing", ("approve {}", 'answer {} "what is still missing"', "skip {}")),
    "out_of_scope": Meaning("the work changed files outside the scope"),
    "too_large": Meaning("the change is larger than `limits.diff_lines`"),
    "protected": Meaning("the work touches protected files", _JUDGE),
    "unfit": Meaning("the work holds a secret, a leftover or damaged text"),
    "tests_changed": Meaning("the work passes only with its own changes to the tests", _JUDGE),
    "unproved": Meaning("no test shows that the work is done", _JUDGE),
    "approval": Meaning("the work waits for approval", _JUDGE),
    "review": Meaning(
        "the reviewer does not accept the work",
        ("show {} --diff", "approve {}", 'answer {} "what the worker should do"', "reject {}"),
    ),
    "check_failed": Meaning("a check fails"),
    "hidden_failed": Meaning("the work fails a hidden check"),
    "no_progress": Meaning("the attempts make no progress"),
    "conflict": Meaning("the work conflicts with other changes"),
    "timeout": Meaning("the agent ran out of time"),
    "agent_error": Meaning("the agent failed"),
    "invalid_result": Meaning("the agent gave no usable result"),
    "discarded": Meaning("the work was discarded", ("approve {}", "retry {}", "reject {}")),
    "refused": Meaning("the forge refuses the work", ("show {}", "run", 'answer {} "what to change"', "skip {}")),
    "setup": Meaning("the work needs a dependency, and no `setup` installs it", _JUDGE),
    "message": Meaning("your commit-msg hook refuses the commit's message", _JUDGE),
    "proposed": Meaning("an agent proposes this as a follow-up", ("approve {}", "reject {}")),
    None: Meaning("it needs a person"),
}


def commands_of(record: TaskRecord) -> tuple[str, ...]:
    if record.history.phase == "plan" and record.reason in ("approval", "review"):
        return _JUDGE_DESIGN
    return MEANINGS[record.reason].commands if record.state == "needs_human" else _STEER


def can_be_approved(record: TaskRecord) -> bool:
    return "approve {}" in commands_of(record)
