"""Another program hands out the tasks, as `treadle next` does, and takes in each result, as `ingest` does."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.backlog.intake import require_check, take_in
from treadle.backlog.listers.base import Lister, RunView, ask, failed
from treadle.ledger.facts import Fact
from treadle.model.attempt import Result
from treadle.model.task import STATES, Entry, Task, TaskRecord
from treadle.project.context import Context
from treadle.sources.base import Reading
from treadle.sources.sweeps.kinds import Iterator
from treadle.text import decode, one_line

_FINISHED = 1
_RESULT_LINE = re.compile(r"^Result file: (.+)\n?", re.MULTILINE)
_MEANINGS = {3: "what is left there needs a person", 4: "it has reached a limit, or was told to stop"}


class _Step(msgspec.Struct, frozen=True):
    number: int = 0
    owed: bool = False  # the other program waits for its result
    tried: bool = False  # `ingest` was started for it
    result_file: str = ""

    @property
    def task(self) -> str:
        return f"step-{self.number}"


class IteratorLister(Lister):
    def __init__(self, context: Context, source: Iterator) -> None:
        super().__init__(context)
        self._source = source

    def list_cheaply(self, *, to_run: bool) -> list[str]:
        if to_run:
            require_check(self.context.loop, Task("the iterator's tasks", ""))
        return super().list_cheaply(to_run=to_run)

    def concluded(self) -> None:
        self._hand_back(lambda: False)

    def has_more(self, run: RunView) -> bool:
        context, command = self.context, self._source.command
        self._hand_back(run.halt)
        if (last := self._step()).owed:  # its task waits for a person
            return False
        said = ask(context, command, run.halt)
        if said.exit_code == _FINISHED:
            context.ledger.journal.add("listed", "the iterator has finished")
            return False
        if said.exit_code:
            meaning = _MEANINGS.get(said.exit_code, "it has failed")
            problem = f"exited {said.exit_code}, so the run stops: {meaning}"
            raise failed(context, command, problem, said.stderr, "see to that, and run again")
        prompt = decode(context.pool.mask.data(said.stdout), "the iterator's prompt").replace("\r\n", "\n").strip()
        if not prompt:
            raise failed(
                context, command, "exited 0 but printed no prompt", said.stderr, "have it exit 1 when finished"
            )
        # The agent is told of one result file, ours.
        named = next(reversed(list(_RESULT_LINE.finditer(prompt))), None)
        body = prompt[: named.start()] + prompt[named.end() :] if named else prompt
        step = _Step(last.number + 1, owed=True, result_file=named[1].strip() if named else "")
        task = Task(step.task, one_line(prompt.partition("\n")[0].lstrip("# "), 100) or step.task, body)
        with context.ledger.transaction():
            take_in(context, Reading([Entry(task)], []), "", to_run=True, keep=STATES)
            context.ledger.facts.set(Fact.ITERATOR_STEP, step)
        return True

    def _step(self) -> _Step:
        return self.context.ledger.facts.get(Fact.ITERATOR_STEP, _Step) or _Step()

    def _hand_back(self, halt: Callable[[], bool]) -> None:
        context, ledger, step = self.context, self.context.ledger, self._step()
        if not step.owed or (record := ledger.tasks[step.task]).state not in ("done", "skipped"):
            return
        result = msgspec.json.encode(self._result(record))
        _leave_at(step.result_file, result)
        if command := self._source.ingest:
            ledger.facts.set(Fact.ITERATOR_STEP, replace(step, tried=True))
            with tempfile.TemporaryDirectory(prefix="treadle-") as folder:
                (file := Path(folder, "result.json")).write_bytes(result)
                said = ask(context, command, halt, {"TREADLE_TASK": step.task, "TREADLE_RESULT": str(file)}, result)
            problem = f"exited {said.exit_code}"
            error = failed(context, command, problem, said.stderr, "fix it; the next run offers the result once more")
            if said.exit_code and not step.tried:
                raise error
            if said.exit_code:  # it may have taken the result just before a crash; if not, it asks again
                ledger.journal.add("warning", f"the result is given up: {error.message}", step.task)
        ledger.facts.set(Fact.ITERATOR_STEP, _Step(step.number))

    def _result(self, record: TaskRecord) -> Result:
        if record.state == "skipped":
            return Result("needs_human", question=f"A person skipped this in the loop `{self.context.loop.name}`.")
        work = self.context.ledger.attempts[record.history.work].work if record.history.work else None
        result = work.result if work and work.result else Result("pass")
        return replace(result, usage=work.call.usage) if work else result


def _leave_at(named: str, result: bytes) -> None:
    """Leave the result where the prompt asked for it. A prompt may quote strangers, so no file is ever replaced."""
    if named.startswith("/") and named.endswith(".json"):
        with suppress(OSError, ValueError), open(named, "xb") as file:
            file.write(result)
