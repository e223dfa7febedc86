"""`clean`."""

from argparse import Namespace

from treadle.cli.output import say
from treadle.cli.parser import command, flag
from treadle.errors import TreadleError
from treadle.inbox import cleaning
from treadle.project.context import Project
from treadle.schedule.units import timers_for
from treadle.text import counted, listed


@command(
    flag("--everything", help="remove Treadle from this repository, unless something would be lost"),
    flag("--force", help="with --everything: lose unmerged work, queued tasks and saved files too"),
    example="treadle clean",
)
def clean_command(arguments: Namespace) -> int:
    project = Project.to_look_at(arguments.folder, changes=True)
    if arguments.everything:
        left = cleaning.remove_everything(project, force=arguments.force)
        say("Removed the ledger, the logs, the workspaces, the loops' branches and the committed files of .treadle/.")
        if left:
            say(f"Git has no copy of these, so they stay: {listed(left)}")
        if timers := timers_for(project):
            say("These timers still call Treadle here. Remove them:", *(f"  {timer}" for timer in timers))
        return 0
    if arguments.force:
        raise TreadleError("--force goes only with --everything", "`treadle clean` alone removes no work")
    done = cleaning.clean(project)
    workspaces, attempts = counted(done.workspaces, "workspace"), counted(done.attempts, "attempt")
    say(f"Removed {workspaces}, and the logs and refs of {attempts}.")
    if done.yours:
        say(f"Kept, because these may be the only copies of files of yours: {listed(list(map(str, done.yours)))}")
    if done.running:
        say(f"Left alone, because it is running: {listed(done.running)}")
    return 0
