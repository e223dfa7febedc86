"""`summary`."""

from argparse import Namespace
from typing import NamedTuple

from msgspec.structs import replace

from treadle.cli.output import say, say_json, warn
from treadle.cli.parser import ALL, JSON, LOOP, command
from treadle.cli.projects import every_loop, say_rows
from treadle.i18n import commonest, speaking, tr
from treadle.inbox.lookup import readable_loops
from treadle.project import registry
from treadle.project.context import Context, Project
from treadle.reports import wording
from treadle.reports.summary import Summary, summary_of
from treadle.text import listed


class _Night(NamedTuple):
    summary: Summary
    language: str
    text: str


@command(LOOP, ALL, JSON, example="treadle summary --all")
def summary_command(arguments: Namespace) -> int:
    if arguments.all:
        return _of_all(arguments)
    contexts, troubles = readable_loops(Project.to_look_at(arguments.folder), arguments.loop)
    warn(troubles)
    summaries = [summary_of(context) for context in contexts]
    if arguments.json:
        say_json(summaries[0] if len(summaries) == 1 else summaries)
    else:
        say("\n\n".join(map(_described, contexts, summaries)))
    return 0


def _of_all(arguments: Namespace) -> int:
    nights = sorted(every_loop(arguments, _night_of), key=lambda pair: pair[1].summary.urgency, reverse=True)
    if arguments.json:
        say_rows((root, night.summary) for root, night in nights)
        return 0
    names = registry.names_of(list(dict(nights)))
    blocks = [f"{names[root]}/{night.text}" for root, night in nights if any(night.summary.urgency)]
    quiet = [f"{names[root]}/{night.summary.loop}" for root, night in nights if not any(night.summary.urgency)]
    with speaking(commonest(night.language for _, night in nights)):
        blocks += [tr("Nothing new in {loops}.", loops=listed(quiet))] if quiet else []
        say("\n\n".join([wording.total_line([night.summary for _, night in nights]), *blocks]))
    return 0


def _night_of(context: Context) -> _Night:
    summary, root = summary_of(context), context.repo.root
    waiting = [wording.waiting_from_afar(item, root) for item in summary.waiting]
    summary = replace(summary, waiting=waiting, commands=[wording.from_afar(one, root) for one in summary.commands])
    return _Night(summary, context.loop.language, _described(context, summary))


def _described(context: Context, summary: Summary) -> str:
    with speaking(context.loop.language):
        lines = [f"{summary.loop}: {wording.counts_line(summary.status)}", *wording.head_lines(summary)]
        lines += [*wording.summary_lines(context, summary, brief=False), *wording.next_lines(summary.commands)]
    return "\n".join(lines)
