"""Git's object store, through git processes that stay alive: a task needs dozens of these small questions."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import fsencode

from treadle.git.command import Git, GitError
from treadle.process import disk
from treadle.process.conversation import Conversation, Ended, Speaker
from treadle.text import one_line


class Store:
    def __init__(self, git: Git) -> None:
        self._reader = git.conversation("cat-file", "--batch-command")
        self._writers = {
            kind: git.conversation("hash-object", "-w", "--no-filters", "--stdin-paths", "-t", kind)
            for kind in ("blob", "tree", "commit")
        }

    def resolve(self, name: str) -> str | None:
        if "\n" in name or "\0" in name:
            return None
        with asking(self._reader, "cat-file") as git:
            git.say(b"info %s\n" % fsencode(name))
            answer = git.line()
        return answer.partition(b" ")[0].decode() if answer[-1:].isdigit() else None

    def size(self, oid: str) -> int:
        with asking(self._reader, "cat-file") as git:
            git.say(b"info %s\n" % oid.encode())
            size = git.line().rpartition(b" ")[2]
        if not size.isdigit():
            raise missing(oid)
        return int(size)

    def read(self, oid: str) -> bytes:
        with asking(self._reader, "cat-file") as git:
            git.say(b"contents %s\n" % oid.encode())
            size = git.line().rpartition(b" ")[2]
            if size.isdigit():
                return git.exactly(int(size) + 1)[:-1]
        raise missing(oid)

    def write(self, kind: str, content: bytes) -> str:
        with tempfile.NamedTemporaryFile(prefix="treadle-") as file, asking(self._writers[kind], "hash-object") as git:
            file.write(content)
            file.flush()
            git.say(fsencode(file.name) + b"\n")
            return git.line().decode()


def missing(name: str) -> GitError:
    return GitError(f"this repository has no object {name}", "run `git fsck`")


@contextmanager
def asking(conversation: Conversation, command: str) -> Iterator[Speaker]:
    try:
        with conversation.turn() as speaker:
            yield speaker
    except Ended as ended:
        disk.require_room(str(ended), conversation.folder)
        raise GitError(f"git {command} failed: {one_line(str(ended), 600)}") from None
