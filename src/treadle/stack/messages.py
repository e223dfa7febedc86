"""Commit messages. Their trailers let git alone say what has landed, so no agent's words may forge one."""

import re
import textwrap
from collections.abc import Iterable

from treadle.git.repo import Logged
from treadle.model.attempt import Order, Verdict
from treadle.model.loop import Loop, as_written
from treadle.model.task import Part, Task
from treadle.text import one_line, printable

WIDTH = 72
_LONGEST_BODY = 10_000
LOOP, TASK, ATTEMPT, PROOF = "Treadle-Loop", "Treadle-Task", "Treadle-Attempt", "Treadle-Proof"
UNDO, UNTESTABLE = "Treadle-Undo", "Treadle-Untestable"
# Stored on merges of the base: a task's commit was left out, or gave way to a person's version.
DROPPED, TAKEN = "Treadle-Dropped", "Treadle-Taken"

# What git, a forge or Treadle would act on, and what stands in its place.
_COMMANDS = {
    r"(?im)^(\W*Treadle)-(\w+[ \t]*:)": r"\1 \2",
    r"(?im)^([ \t]*[a-z-]+)-(by|id|checks)[ \t]*:": r"\1 \2",
    r"(?i)\b((?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|reopen(?:s|ed)?)\b(:?)\s*"
    r"(?=[\w./-]*[#!]\d|GH-\d|https?://)": r"\1\2 see ",
    r"(?i)\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]": r"(\1)",
    r"This reverts commit": "This undoes commit",
    r"-{20,} >8 -{20,}": "----",  # git reads no trailer below it
}


def subject(task: Task) -> str:
    return one_line(task.title, 100) or task.id


def is_about(task: Task, message: str) -> bool:
    return subject(task).rstrip(".。").casefold() in message.casefold()


def harmless(text: str) -> str:
    """Text that may hold an agent's words, made unable to forge a trailer, close an issue or skip CI."""
    text = printable(text).strip()
    for pattern, defused in _COMMANDS.items():
        text = re.sub(pattern, defused, text)
    return text


def task_from(proposed: Part, name: str) -> Task:
    """Make a task of an agent's proposal. Its title may become a commit's subject or a pull request's."""
    return Task(name, harmless(one_line(proposed.title)), harmless(proposed.body[:_LONGEST_BODY]))


def evidence(order: Order, verdict: Verdict, *, approved: bool) -> str:
    checks = [f"  $ {one_line(as_written(check), 300)}" for check in order.checks]
    body = [*(["Checked with:", *checks] if checks else []), *(["Approved by a person."] if approved else [])]
    if order.redo:
        body.insert(0, f"Reworks {order.redo[:10]}.")
    for one in verdict.measurements:
        body += [f"{'No worse' if one.is_ratchet else 'Measured'}: {one.figures}", f"  $ {one_line(one.command, 300)}"]
    if verdict.proof == "held":
        body.append("Unproved: no test or check fails without this change.")
    if verdict.untestable:
        body.append(textwrap.fill(f"Why no test shows it: {verdict.untestable}", WIDTH, break_long_words=False))
    return harmless("\n".join(body))


def trailers_for(order: Order, verdict: Verdict) -> str:
    trailers = [(LOOP, order.loop.name), (TASK, order.task.id), (ATTEMPT, order.id), (PROOF, str(verdict.proof))]
    if verdict.lands_unproved:
        trailers.append((UNTESTABLE, "true"))
    return "\n".join(f"{key}: {value}" for key, value in trailers)


def for_undo(loop: Loop, task: Task, commit: str) -> str:
    return _message(f'Revert "{subject(task)}"', f"This reverts commit {commit}.", [(LOOP, loop.name), (UNDO, task.id)])


def for_merge(loop: Loop, base: str) -> str:
    return _message(f"Merge {base} into {loop.branch}", "", [(LOOP, loop.name)])


def trailer(commit: Logged, key: str) -> str | None:
    return next(reversed(commit.trailers(key)), None)


def _message(title: str, body: str, trailers: Iterable[tuple[str, str]]) -> str:
    return "\n\n".join(filter(None, (title, body, "\n".join(f"{key}: {value}" for key, value in trailers)))) + "\n"
