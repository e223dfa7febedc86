"""`prove --hook`: a client's Stop hook, which sends the agent back when its turn ends with unproved work.

Claude Code and Codex speak the same protocol. The start of a turn is noted too, to know whether it changed anything.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from treadle.config.user import cache_folder
from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.prove.base import base_of, require_settled
from treadle.prove.files import stamp_of
from treadle.text import excerpt, gist, one_line

_EXCUSE = "Untestable:"
_MOST_BLOCKS = 3  # in one turn
_MOST_REMEMBERED = 100
_LIFE = 30 * 86400
_ADVICE = (
    "`treadle prove` says the same, so you can try again before you end. If no test can show this change, as with a "
    f'refactoring, or the person asked for it as it is, end your reply with a line "{_EXCUSE} " and why.'
)


class _Event(msgspec.Struct):
    hook_event_name: str = "Stop"
    session_id: str = ""
    cwd: str = ""
    last_assistant_message: str | None = None


class _Memory(msgspec.Struct):
    """What the hook knows of one conversation in one checkout."""

    stamp: str = ""  # of the files when the turn began, or when they were last judged
    head: str = ""  # when the turn began
    blocks: int = 0  # in a row. The clients' own `stop_hook_active` is not always set
    judged: list[str] = []  # trees
    is_unproved: bool = False  # the agent was last sent back for want of a test
    refusal: str = ""  # or else for this
    error: str = ""  # the last that the person was shown


def reply_to(given: bytes, folder: Path, base: str | None, check: str) -> dict[str, str]:
    """What to tell the client, if anything."""
    if "TREADLE_ROLE" in os.environ:  # a loop's agent has the gates ahead of it anyway
        return {}
    try:
        event = msgspec.json.decode(given.strip() or b"{}", type=_Event)
        repo = Repo.find(folder / event.cwd)
    except (msgspec.DecodeError, TreadleError):  # people use their agent outside repositories too
        return {}
    key = hashlib.sha256(os.fsencode(f"{repo.root} {event.session_id}")).hexdigest()[:24]
    file, memory = cache_folder() / "hooks" / key, _Memory()
    with suppress(OSError, msgspec.DecodeError):
        memory = msgspec.json.decode(file.read_bytes(), type=_Memory)
    try:
        reply = _Turn(repo, event, memory).reply(base, check)
    except TreadleError as error:
        is_news, memory.error = error.message[:60] != memory.error, error.message[:60]
        reply = _shown(f"could not judge this change: {excerpt(str(error), 600)}") if is_news else {}
    _keep(file, memory)  # before the reply goes out: a hook that cannot remember must not block
    return reply


class _Turn:
    def __init__(self, repo: Repo, event: _Event, memory: _Memory) -> None:
        self._repo, self._event, self._memory = repo, event, memory

    def reply(self, base: str | None, check: str) -> dict[str, str]:
        memory, before = self._memory, self._memory.stamp
        memory.stamp = stamp_of(self._repo)
        if self._event.hook_event_name != "Stop":
            memory.head, memory.blocks = self._repo.resolve("HEAD") or "", 0
            return {}
        reply = self._on_the_same_files() if memory.stamp == before else self._on_new_files(base, check)
        memory.blocks = memory.blocks + 1 if "decision" in reply else 0
        return reply

    def _on_the_same_files(self) -> dict[str, str]:
        memory = self._memory
        if not (memory.blocks and self._excuse):
            return {}
        return self._excused() if memory.is_unproved else _shown(f"{memory.refusal}\nThe agent says: {self._excuse}")

    def _on_new_files(self, given: str | None, check: str) -> dict[str, str]:
        repo, memory = self._repo, self._memory
        require_settled(repo)
        base = self._base(given)
        if base == repo.resolve("HEAD") and not repo.git.run("status", "--porcelain"):
            return {}
        from treadle.prove.judging import Change
        from treadle.starter.trial import Console

        change = Change(repo.root, base)
        if not change.paths or change.tree in memory.judged:
            return self._on_the_same_files()
        answer = change.judge(Console(lambda _: None), check)
        memory.judged = [*memory.judged, change.tree][-_MOST_REMEMBERED:]
        memory.error, memory.is_unproved = "", answer.verdict.reason == "unproved"
        memory.refusal = f"the change is still refused: {gist(answer.verdict.detail)}"
        if answer.is_accepted:
            return _shown("\n".join(answer.lines())) if answer.verdict.flags else {}
        if memory.is_unproved and self._excuse:
            return self._excused()
        if memory.blocks >= _MOST_BLOCKS:
            return _shown(memory.refusal)
        return {"decision": "block", "reason": "\n".join(["Treadle has judged your change.", *answer.lines(), _ADVICE])}

    def _base(self, given: str | None) -> str:
        """The usual base, or else where the turn began, if it has made commits that no remote has."""
        repo, began = self._repo, self._memory.head
        base = base_of(repo, given)
        if given or not began or began == base or not (repo.resolve(began) and repo.contains(base, began)):
            return base
        are_shared = repo.git.text("for-each-ref", "--count=1", f"--contains={base}", "refs/remotes")
        return base if are_shared or base != repo.resolve("HEAD") else began

    @property
    def _excuse(self) -> str:
        lines = (
            line.strip(" *_>-`").replace("：", ":") for line in (self._event.last_assistant_message or "").split("\n")
        )
        said = (line[len(_EXCUSE) :] for line in lines if line.lower().startswith(_EXCUSE.lower()))
        return one_line(next(said, "").strip(" *_"), 500)

    def _excused(self) -> dict[str, str]:
        return _shown(f"this change is not proved. The agent's reason: {self._excuse}")


def _shown(text: str) -> dict[str, str]:
    """A reply that the person sees, and that lets the agent stop."""
    return {"systemMessage": f"Treadle: {text}"}


def _keep(file: Path, memory: _Memory) -> None:
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        for other in file.parent.iterdir():
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _LIFE:
                    other.unlink()
    file.write_bytes(msgspec.json.encode(memory))
