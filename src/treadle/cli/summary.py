"""`summary`."""

from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from treadle.cli.output import say, say_json
from treadle.cli.parser import ALL, JSON, LOOP, command
from treadle.cli.projects import Visited, loops_asked, say_rows
from treadle.i18n import commonest, speaking, tr
from treadle.project.context import Context
from treadle.reports import wording
from treadle.reports.summary import Summary, summary_of
from treadle.text import listed


class _Night(NamedTuple):
    summary: Summary
    language: str
    text: str


@command(LOOP, ALL, JSON, example="treadle summary --all")
def summary_command(arguments: Namespace) -> int:
    nights = loops_asked(arguments, _night_of)
    if arguments.all:
        _say_all(sorted(nights, key=lambda one: one.answer.summary.urgency, reverse=True), as_json=arguments.json)
    elif arguments.json:
        summaries = [one.answer.summary for one in nights]
        say_json(summaries[0] if len(summaries) == 1 else summaries)
    else:
        say("\n\n".join(f"{one.name}: {one.answer.text}" for one in nights))
    return 0


def _say_all(nights: list[Visited[_Night]], *, as_json: bool) -> None:
    if as_json:
        say_rows((one.root, one.answer.summary) for one in nights)
        return
    blocks = [f"{one.name}: {one.answer.text}" for one in nights if any(one.answer.summary.urgency)]
    with speaking(commonest(one.answer.language for one in nights)):
        if quiet := [one.name for one in nights if not any(one.answer.summary.urgency)]:
            blocks.append(tr("Nothing new in {loops}.", loops=listed(quiet)))
        say("\n\n".join([wording.total_line([one.answer.summary for one in nights]), *blocks]))


def _night_of(context: Context, afar: Path | None) -> _Night:
    summary = summary_of(context)
    waiting = [wording.waiting_from_afar(item, afar) for item in summary.waiting]
    summary = replace(summary, waiting=waiting, commands=[wording.from_afar(one, afar) for one in summary.commands])
    with speaking(context.loop.language):
        lines = [wording.counts_line(summary.status), *wording.head_lines(summary)]
        lines += [*wording.summary_lines(context, summary, brief=False), *wording.next_lines(summary.commands)]
    return _Night(summary, context.loop.language, "\n".join(lines))
