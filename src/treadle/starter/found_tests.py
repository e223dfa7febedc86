"""Finding a way to run the tests as `init` does, for a command that writes no loop."""

import hashlib
import os
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from treadle.config.user import cache_folder
from treadle.errors import TreadleError
from treadle.model.loop import Loop
from treadle.project.context import Project
from treadle.starter.checks import Checks
from treadle.starter.detect import MOST_SUITES
from treadle.starter.tailor import RecipeFiller
from treadle.starter.trial import Console, Trial


class Found(Struct, frozen=True):
    choice: str  # a digest of the ways that there were to choose from
    check: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    expose: tuple[str, ...] = ()  # the folder of scripts that start a database, which `init` would put in the project


def find_tests(
    project: Project, loop: Loop, commit: str, folder: str, check: str, console: Console, known: Found | None
) -> Found:
    """Find the ways that work on this commit. A `check` that is given needs only its set-up found."""
    repo, given = project.repo, {"check": check} if check else {}
    files = repo.git.records("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    scripts = cache_folder() / "scripts" / _digest(repo.common)
    # What `init` has to say is about a loop, so only the trial is heard.
    tailor = RecipeFiller(project, str(scripts), folder, given, lambda _: None, files, {})
    tailor.tested(needed=False)
    if len(tailor.suites) > MOST_SUITES:
        fix = "run this in the folder of one, or name a command for them all with --check"
        raise TreadleError(f"there are {len(tailor.suites)} packages here, each with tests of its own", fix)
    choice = _digest(tailor.suites)
    if known and known.choice == choice and all(map(os.path.exists, known.expose)):
        return known
    trial = Trial(project, replace(loop, expose=(str(scripts),)), console, commit)
    try:
        taken = list(Checks(tailor, trial).tests())
    except TreadleError:
        # The change may bring the first tests, or mend the set-up. Nothing has been chosen, so nothing is kept.
        choice, taken = "", list(Checks(tailor, None).tests())
    return Found(
        choice,
        check=_distinct(tried.check for tried in taken),
        setup=_distinct(setup for tried in taken for setup in tried.setups),
        copy=_distinct(path for tried in taken for path in tried.copy),
        expose=(str(scripts),) if scripts.exists() else (),
    )


def _distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
