"""Following a run: plain lines in a pipe, and on a terminal a live footer below them."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from treadle.cli.output import event_line
from treadle.config.values import duration_text
from treadle.engine.run import Runner
from treadle.text import dollars, printable

if TYPE_CHECKING:
    from rich.live import Live

_STYLES = {
    **dict.fromkeys(("landed", "done", "passed", "merged"), "green"),
    **dict.fromkeys(("retry", "needs you", "warning", "waiting", "discarded", "not merged"), "yellow"),
    "failed": "red",
}
_BAR = 20
_REDRAW = 0.25


class Display:
    def __init__(self, runner: Runner, stream: TextIO) -> None:
        self._runner = runner
        self._stream = stream
        self._journal = runner.context.ledger.journal
        self.first_event = self._seen = self._journal.last_id()
        self._live: Live | None = None
        self._drawn = 0.0

    @contextmanager
    def showing(self) -> Iterator[None]:
        if self._stream.isatty() and os.environ.get("TERM") != "dumb":
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(file=self._stream, highlight=False), auto_refresh=False, transient=True)
            self._live.start()
        try:
            yield
        finally:
            self.update()
            if self._live:
                self._live.stop()

    def update(self) -> None:
        events = self._journal.since(self._seen)
        self._seen = events[-1].id if events else self._seen
        try:
            for event in (event for event in events if event.kind != "stopped"):
                self._print(event_line(event), event.kind)
            if self._live and self._runner.run_id and time.monotonic() - self._drawn > _REDRAW:
                self._draw(self._live)
        except OSError:  # the reader has gone, and the work goes on
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())

    def _print(self, line: str, kind: str) -> None:
        if not self._live:
            print(printable(line), file=self._stream, flush=True)
            return
        from rich.text import Text

        text = Text(printable(line))
        text.stylize("dim", 0, 8)
        text.stylize(_STYLES.get(kind, ""), 9, 9 + len(kind))
        self._live.console.print(text)

    def _draw(self, live: "Live") -> None:
        from rich.console import Group
        from rich.text import Text

        self._drawn = time.monotonic()
        lines = (Text(printable(line), no_wrap=True, overflow="ellipsis") for line in self._footer())
        live.update(Group(*lines), refresh=True)

    def _footer(self) -> Iterator[str]:
        runner, context = self._runner, self._runner.context
        run, limits, counts = context.ledger.runs[runner.run_id], context.loop.limits, context.ledger.tasks.counts()
        finished, total = counts["done"] + counts["skipped"], sum(counts.values())
        filled = _BAR * finished // max(total, 1)
        figures = [
            f"{'━' * filled}{'─' * (_BAR - filled)} {finished}/{total} tasks",
            f"{duration_text(run.seconds)} of {duration_text(limits.time)}",
            f"{run.calls} of {limits.calls} calls",
            dollars(run.cost_usd, estimate=run.estimated > 0) + (f" of {dollars(limits.cost)}" if limits.cost else ""),
            *([f"{run.tokens or 0:,} of {limits.tokens:,} tokens"] if limits.tokens else []),
        ]
        yield ""
        yield " · ".join(figures)
        for worker in runner.workers:
            elapsed = duration_text(round(time.monotonic() - worker.started))
            yield f"  {worker.order.task.id} ({elapsed}): {worker.activity}"
        if (until := runner.control.waiting_until) and until > context.clock.now():
            yield f"  the agent can be called again in {duration_text(round(until - context.clock.now()))}"


def progress_stream(*, json: bool) -> TextIO:
    return sys.stderr if json else sys.stdout
