"""What task files hold that will not be worked on. `lint` names it, and so does every run."""

from contextlib import suppress

from treadle import config
from treadle.backlog.intake import at_most
from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.project.context import Context
from treadle.sources.sweeps import Sweep
from treadle.text import listed, titled

_MOST_NAMED = 20  # by a run, for one reason


def skipped_by_source(context: Context, most: int) -> list[str]:
    """Name the tasks that a mark in their source has skipped, in one line for each reason."""
    if isinstance(context.source, Sweep):  # nobody wrote its tasks
        return []
    places: dict[str, str] = {}
    names: dict[str, list[str]] = {}
    for file, line, task, title, why in context.ledger.listing.passed_over():
        places.setdefault(why, f"{file}:{line}: " if file and line else "")
        names.setdefault(why, []).append(titled(task, title))
    return [f"{places[why]}skipped ({why or 'as marked'}): {listed(names[why], most)}" for why in names]


def passed_over(context: Context, said: list[str]) -> list[str]:
    """Give what a run says of skipped tasks and unread lines at its end, but for what it has `said` already."""
    warnings = context.ledger.facts.get(Fact.SOURCE_WARNINGS, list[str]) or []
    return [
        *(warning for warning in warnings if warning not in said),
        *at_most(skipped_by_source(context, _MOST_NAMED)),
        *(
            f"{name} has open tasks, and no loop reads it. Add `tasks: {name}` to {context.loop.file}"
            for name in unused_lists(context)[:1]
        ),
    ]


def unused_lists(context: Context) -> list[str]:
    """For a loop that has no source: the task files with open tasks that no loop reads, likeliest first."""
    if context.loop.has_source or not context.loop.file:
        return []
    from treadle.sources.discover import find_task_files

    taken = lists_of_loops(context)
    return [name for name in find_task_files(context.repo.root)[0] if name.rstrip("/") not in taken]


def lists_of_loops(context: Context) -> set[str]:
    names = set()
    for name in context.project.file_loops():
        with suppress(TreadleError):
            if isinstance(tasks := config.load_loop(context.repo.root, name).tasks, str):
                names.add(tasks.removeprefix("./").rstrip("/"))
    return names
