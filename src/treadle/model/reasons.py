"""Why a task stopped: in words, and what a person can do about it."""

from typing import NamedTuple

from treadle.model.task import Reason, TaskRecord

_JUDGE = ("show {} --diff", "approve {}", "reject {}")
_STEER = ("show {}", 'retry {} --note "..."', "skip {}")
_JUDGE_DESIGN = ("show {} --plan", "approve {}", 'answer {} "what should change"', "reject {}")
_JUDGE_DISPUTE = ("show {} --diff", 'answer {} "..."', "approve {}", "reject {}")


class Meaning(NamedTuple):
    words: str
    advice: str  # for the manual
    commands: tuple[str, ...] = _STEER  # {} stands for the task


MEANINGS: dict[Reason | None, Meaning] = {
    "question": Meaning(
        "the agent has a question",
        "Your answer goes into the next prompt, and the agent goes on from its files.",
        ('answer {} "..."', "skip {}"),
    ),
    "check_failed": Meaning(
        "a check fails", "Every attempt failed one. Read the output, and give a hint or a smaller task."
    ),
    "unproved": Meaning(
        "no test shows that the work is done",
        "The tests pass without the work too. `retry TASK --note` says what to test; or give the task `prove: false`. "
        "Only under `prove: strict` does such work wait for the commands beside this.",
        _JUDGE,
    ),
    "tests_changed": Meaning(
        "the work passes only with its own changes to the tests",
        "Approve it if the task asks for that behaviour. A verifier accepts such a change where the task says so.",
        _JUDGE,
    ),
    "protected": Meaning(
        "the work touches protected files",
        "CI, git hooks, agents' settings and `protect` need your approval, unless `allow` names them. "
        "A change to `.treadle/` always fails.",
        _JUDGE,
    ),
    "no_change": Meaning(
        "the agent changed nothing",
        "If every check passes as it is, approve to say that it was done already.",
        ("approve {}", 'answer {} "what is still missing"', "skip {}"),
    ),
    "no_progress": Meaning(
        "the attempts make no progress",
        "The agent left the same files again, or failed in the same way three times. Say what it has missed.",
    ),
    "contract": Meaning(
        "its contract cannot be met, so no agent was called",
        "Correct the task as lint says, and run again. If lint is wrong, approve.",
        ("lint", "approve {}", "skip {}"),
    ),
    "out_of_scope": Meaning(
        "the work changed files outside the scope", "If the task needs them, widen its `scope` or narrow its `forbid`."
    ),
    "too_large": Meaning("the change is larger than `limits.diff_lines`", "Split the task, or raise the limit."),
    "unfit": Meaning(
        "the work holds a secret, a leftover or damaged text", "If you want the file as it is, name it in `allow`."
    ),
    "hidden_failed": Meaning(
        "the work fails a hidden check", "The agent never sees that output. Say in the task what must hold in general."
    ),
    "no_gain": Meaning(
        "the work does not improve the number",
        "No gain stands out from the noise. Give a hint, or a steadier `metric`. A try of `optimise` is just skipped.",
    ),
    "ratchet": Meaning(
        "the work makes a number worse", "If the task is worth the loss, take that number out of `ratchet`, and retry."
    ),
    "approval": Meaning(
        "the work waits for approval",
        "At `level: 1` all work does, and so does a planner's design, which `show --plan` prints.",
        _JUDGE,
    ),
    "review": Meaning(
        "the reviewer does not accept the work",
        "Approving overrules its findings, for later tasks too.",
        ("show {} --diff", "approve {}", 'answer {} "what the worker should do"', "reject {}"),
    ),
    "objection": Meaning(
        "the verifier has found a fault",
        "The work goes back to the worker, and that uses no attempt. If the worker disputes it, you get a `question`: "
        "approve to land the work without the verifier's tests.",
    ),
    "proposed": Meaning(
        "an agent proposes this as a follow-up", "Approve to make it a task.", ("approve {}", "reject {}")
    ),
    "conflict": Meaning(
        "the work conflicts with other changes", "Give tasks that change the same lines an order, with `after`."
    ),
    "timeout": Meaning("the agent ran out of time", "Split the task, or raise `limits.call_time` or `limits.idle`."),
    "agent_error": Meaning(
        "the agent failed", "It crashed or gave up. `treadle doctor` tests the client and its login."
    ),
    "invalid_result": Meaning(
        "the agent gave no usable result", "Its JSON is missing, malformed, or does not fit the loop's `schema`."
    ),
    "discarded": Meaning(
        "the work was discarded",
        "Its commit was reverted, or is on no branch. Land it again, have it redone, or leave it out.",
        ("approve {}", "retry {}", "reject {}"),
    ),
    "after": Meaning(
        "it comes after work that you have turned down",
        "You rejected or undid a task that it names in `after`. Approve to let it go on without that work.",
        ("approve {}", "skip {}"),
    ),
    "taken": Meaning(
        "the base seems to have your own version of the work",
        "Most of its lines are there, as after a squash that you edited. Approve if so, or answer for the agent.",
        ("show {} --diff", "approve {}", 'answer {} "what is still missing"'),
    ),
    "refused": Meaning(
        "the forge refuses the work",
        "See to the token's rights or the branch's rules; the next run tries again.",
        ("show {}", "run", 'answer {} "what to change"', "skip {}"),
    ),
    "setup": Meaning(
        "the work needs a dependency, and no `setup` installs it", "Add `setup` to the loop, and approve.", _JUDGE
    ),
    "message": Meaning(
        "your commit-msg hook refuses the commit's message",
        "Give the loop a `commit` template that the hook accepts, and approve.",
        _JUDGE,
    ),
    None: Meaning("it needs a person", ""),
}


def commands_of(record: TaskRecord) -> tuple[str, ...]:
    if record.history.phase == "plan" and record.reason in ("approval", "review"):
        return _JUDGE_DESIGN
    if record.state == "needs_human" and record.disputes_objection:
        return _JUDGE_DISPUTE
    return MEANINGS[record.reason].commands if record.state == "needs_human" else _STEER


def can_be_approved(record: TaskRecord) -> bool:
    return "approve {}" in commands_of(record)
