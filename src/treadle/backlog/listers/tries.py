"""One goal and many tries: each is a task, listed when the one before has ended, and so built on the best so far."""

from itertools import count, takewhile

from treadle.backlog.intake import take_in
from treadle.backlog.listers.base import Lister, RunView
from treadle.gates.gauge import Gauge
from treadle.ledger.facts import Fact
from treadle.model.metric import number_text
from treadle.model.task import STATES, Entry, Task, TaskRecord
from treadle.project.context import Context
from treadle.sources.base import Reading
from treadle.sources.sweeps.kinds import Tries
from treadle.text import code_span

_OPEN = ("pending", "running")


class TriesLister(Lister):
    def __init__(self, context: Context, source: Tries) -> None:
        super().__init__(context)
        self._metric = source.metric
        self._ending = ""

    def list_cheaply(self, *, to_run: bool) -> list[str]:
        return []

    def open_round(self) -> None:
        self.context.ledger.facts.set(Fact.EARLIER_TRIES, sum(one.state not in _OPEN for one in self._tries()))

    def refresh(self, run: RunView) -> list[str]:
        tries = self._tries()
        # What stops a try before its work is judged would stop the next one too.
        if any(one.state in _OPEN or one.reason in ("contract", "question") for one in tries):
            return []
        if ending := self._why_end(tries, run):
            if ending != self._ending:
                self.context.ledger.journal.add("listed", ending)
            self._ending = ending
            return []
        number, command = len(tries) + 1, code_span(self._metric.command)
        title = f"{'Lower' if self._metric.better == 'lower' else 'Raise'} the number of {command}, try {number}"
        task = Task(f"try-{number}", title, "Try one idea. All else must behave as before.", fields={"try": number})
        return take_in(self.context, Reading([Entry(task)], []), "", to_run=True, keep=STATES)

    def _tries(self) -> list[TaskRecord]:
        records = (self.context.ledger.tasks.get(f"try-{number}") for number in count(1))
        return list(filter(None, takewhile(bool, records)))

    def _why_end(self, tries: list[TaskRecord], run: RunView) -> str:
        context, metric = self.context, self._metric
        of_this_run = tries[context.ledger.facts.get(Fact.EARLIER_TRIES, int) or 0 :]
        dry = len(list(takewhile(lambda one: one.state != "done", reversed(of_this_run))))
        if dry >= (context.loop.until_dry or 0):
            return f"no further try: the last {dry} gained nothing (`until_dry`)"
        if metric.target is None or run.previewing:
            return ""
        gauge = Gauge(metric, run.slots.spare(), context.pool.state / "base" / f"{context.loop.name}.log", run.halt)
        number = gauge.number_of_base(run.tip())
        return f"no further try: {number_text(number)} reaches the `target`" if metric.is_reached_by(number) else ""
