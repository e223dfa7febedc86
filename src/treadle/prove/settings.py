"""The loop under which a checkout is judged: a loop file's checks, or else those that `init` would find."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import msgspec
from msgspec.structs import replace

from treadle import config
from treadle.config.keys import parse_loop
from treadle.errors import TreadleError
from treadle.model.loop import AgentSpec, Loop
from treadle.project.context import Project
from treadle.starter.found_tests import Found, find_tests
from treadle.starter.trial import Console
from treadle.text import decode, spans
from treadle.workspace import hidden
from treadle.workspace.copies import resolve_copy

_NAME = "prove"
# What says how checks run, and what they guard. The other keys are about tasks and agents.
_TAKEN = (
    *(
        "file",
        "lines",
        "tasks",
        "agents",
        "check",
        "hidden_check",
        "setup",
        "reset",
        "copy",
        "keep",
        "protect",
        "allow",
    ),
    *("sandbox", "hide", "expose", "writable", "network"),
)


class Settings:
    def __init__(self, project: Project, base: str, folder: str) -> None:
        """`folder` is where the person is, from the repository's root."""
        self._project, self._repo, self._base, self._folder = project, project.repo, base, folder
        self._kept = self._repo.state / "prove-tests.json"

    @cached_property
    def written(self) -> Loop:
        """The settings of the first loop file that has checks for changes, if there is one."""
        loops = list(self._loop_files())
        checked = (loop for loop in loops if loop.standing_checks)
        model = min(checked, key=lambda loop: loop.prove is False, default=Loop(_NAME))
        # A failure of the base is none of this change's business, and mending it is proof.
        loop = Loop(_NAME, allow_red=True, verifier=False, **{key: getattr(model, key) for key in _TAKEN})
        has_hidden_files = (self._repo.root / hidden.FOLDER).is_dir()  # no clone has them
        return replace(
            loop,
            check=model.standing_checks,
            copy=tuple(filter(self._is_here, model.copy)),
            other_secrets=tuple(name for each in loops for name in each.secret_names),
            hidden_check=loop.hidden_check if has_hidden_files else (),
            limits=replace(loop.limits, check_time=model.limits.check_time, call_time=model.limits.call_time),
        )

    def loop(self, console: Console, check: str, verifier: str, *, finds_tests: bool) -> Loop:
        loop = self.written
        if loop.file:
            loop = replace(loop, check=(check,) if check else loop.check)
        elif check or finds_tests:
            found = self._found(console, check)
            loop = replace(loop, check=found.check, setup=found.setup, copy=found.copy, expose=found.expose)
        if loop.check:
            console.tell(f"Checking with {spans(loop.check)}{f', from {loop.file}' if loop.file and not check else ''}")
        return replace(loop, verifier=loop.agents.get(verifier, AgentSpec(verifier))) if verifier else loop

    def _is_here(self, pattern: str) -> bool:
        """Whether a file that `copy` names is in this checkout. A fresh clone, as in CI, has none."""
        with suppress(TreadleError):
            resolve_copy(self._repo, Loop(_NAME, copy=(pattern,)))
            return True
        return False

    def forget_found(self) -> None:
        self._kept.unlink(missing_ok=True)

    def _loop_files(self) -> Iterator[Loop]:
        """They are read from the base, or a change could choose its own judge. One that git has never had is yours."""
        objects = self._repo.objects
        listing = self._repo.git.records("ls-tree", "-z", "--name-only", self._base, f"{config.FOLDER}/")
        for file in (file for file in listing if file.endswith(".md")):
            if name := file.rpartition("/")[2].removesuffix(".md").partition(".")[0]:
                yield parse_loop(decode(objects.content(objects.item(self._base, file)), file), name, file)
        for name in config.loop_names(self._repo.root):
            if not any(objects.item(commit, config.loop_file(name)) for commit in (self._base, "HEAD")):
                yield config.load_loop(self._repo.root, name)

    def _found(self, console: Console, check: str) -> Found:
        """Trying ways to run the tests takes long, so the way that worked is kept while the choice is the same."""
        file, known = self._kept, None
        with suppress(OSError, msgspec.DecodeError):
            known = msgspec.json.decode(file.read_bytes(), type=Found)
        found = find_tests(self._project, self.written, self._base, self._folder, check, console, known)
        if not found.check:
            raise TreadleError("no tests were found, so nothing could prove a change", "name them with --check CMD")
        if found != known:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(msgspec.json.encode(found))
        return found
