"""Tasks that a command prints. It is asked when a run begins, and with `until_dry` whenever they are done."""

import os
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from treadle.backlog.editions import edition_of
from treadle.backlog.intake import DELIVERED, take_in
from treadle.backlog.listers.base import Lister, RunView, ask, failed
from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.model.task import STATES
from treadle.project.context import Context
from treadle.sources.sweeps import printed
from treadle.sources.sweeps.kinds import Command
from treadle.text import counted, decode


class _Asked(Struct, frozen=True):
    """In this run."""

    command: str
    rounds: int = 0
    dry: int = 0
    due: bool = True


class CommandLister(Lister):
    def __init__(self, context: Context, source: Command) -> None:
        super().__init__(context)
        self._command = source.command

    def open_round(self) -> None:
        self.context.ledger.facts.set(Fact.COMMAND_ASKED, None)

    def refresh(self, run: RunView) -> list[str]:
        return self._list(run.tip(), run.halt) if self._asked().due else []

    def has_more(self, run: RunView) -> bool:
        asked = self._asked()
        if again := asked.dry < (self.context.loop.until_dry or 0):
            self.context.ledger.facts.set(Fact.COMMAND_ASKED, replace(asked, due=True))
        return again

    def _asked(self) -> _Asked:
        asked = self.context.ledger.facts.get(Fact.COMMAND_ASKED, _Asked)
        return asked if asked and asked.command == self._command else _Asked(self._command)

    def _list(self, tip: str, halt: Callable[[], bool]) -> list[str]:
        context, ledger, asked = self.context, self.context.ledger, self._asked()
        said = ask(context, self._command, halt, {"TREADLE_ROUND": str(asked.rounds + 1), "TREADLE_TIP": tip})
        if said.exit_code:
            grep = "; if exit 1 means that it found nothing, as grep's does, end it with `|| test $? = 1`"
            fix = "fix it" + (grep if said.exit_code == 1 else "")
            output = said.stderr or context.pool.mask.data(said.stdout).decode(errors="replace")
            raise failed(context, self._command, f"exited {said.exit_code}", output, fix)
        try:
            text = decode(context.pool.mask.data(said.stdout), "the command's output")
            reading = printed.read(text, ledger.listing.titles(), lambda path: os.path.isfile(context.repo.root / path))
        except TreadleError as error:
            problem = f"printed something that is no task{f' (at {error.line})' if error.line else ''}: {error.message}"
            raise failed(context, self._command, problem, "", error.fix) from None
        with ledger.transaction():
            known = {task: was.edition for task, was in ledger.listing.known().items() if not was.gone}
            new = sum(known.get(entry.task.id) != edition_of(entry.task) for entry in reading.entries)
            # A later round adds to the earlier ones.
            keep = STATES if asked.rounds else (*DELIVERED, "running")
            warnings = take_in(context, reading, "", to_run=True, keep=keep)
            ledger.facts.set(
                Fact.COMMAND_ASKED, _Asked(self._command, asked.rounds + 1, 0 if new else asked.dry + 1, due=False)
            )
            ledger.journal.add("listed", f"the command printed {counted(len(reading.entries), 'task')}, {new:,} new")
        return warnings
