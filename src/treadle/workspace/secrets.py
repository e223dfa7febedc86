"""The secrets of the checkout, and keeping them and oversized files out of git's store."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from treadle import patterns
from treadle.git.repo import Repo
from treadle.git.worktree import Worktree
from treadle.process.secrets import Mask, is_placeholder, secrets_in
from treadle.text import tail_of
from treadle.workspace.copies import variables_in
from treadle.workspace.ignored import BUILT
from treadle.workspace.tree import LITTER

LARGEST_FILE = 100 * 2**20  # GitHub refuses more, and then every later push of that history
CUT = b"[%s removed %%s]" % b"Treadle"  # in two parts, or this file would seem to hold one
TOO_LARGE = CUT % f"more than {LARGEST_FILE // 2**20} MB, which forges refuse".encode()
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^-]{0,200}?(?:DEK-Info: \S+\s+)?"
    rb"([A-Za-z0-9+/]{40,}+)[^-]{0,20000}+(?:-----END [A-Z0-9 ]+-----)?"
)
_TELLING = (".env", "key", "secret", "credential", "token", "auth", "account", "settings", "config", "local", ".tfvars")
_EXAMPLES = ("example", "sample", "template", ".dist", "default", "test")
_OF_SETTINGS = (
    "",
    ".json",
    ".yml",
    ".yaml",
    ".toml",
    ".ini",
    ".cfg",
    ".conf",
    ".key",
    ".properties",
    ".tfvars",
    ".txt",
)
_MOST_FILES = 200


class CheckoutSecrets:
    """Teaches a mask what the untracked files of the checkout hold. A file is read again once it has changed."""

    def __init__(self, repo: Repo, copy: Sequence[str], mask: Mask) -> None:
        self._repo, self._copy, self._mask = repo, copy, mask
        self._stamps: dict[str, tuple[int, int]] = {}

    def read_copies(self) -> None:
        self._read(self._copy)

    def read_all(self) -> None:
        """Read the `.env` files, and the ignored files whose names tell of keys or settings."""
        others = (path for path in self._repo.untracked() if not path.startswith(".treadle/"))
        likely = (path for path in others if path.endswith("/") or _may_hold_secrets(path))
        own = (path for path in likely if not (BUILT.search(path) or _is_litter(path)))
        files = (file for path in own for file in self._files_at(path))
        telling = [file for file in files if _may_hold_secrets(file)]
        # Any other that git does not ignore may be work that is still to be committed.
        ignored = Worktree(self._repo.git).ignored([file for file in telling if not _is_env(file)])
        self._read([*self._copy, *filter(_is_env, telling), *ignored])

    def _files_at(self, path: str) -> list[str]:
        """The file, or a folder's files of settings. A large folder holds data or others' code."""
        if not path.endswith("/"):
            return [path]
        root, found = self._repo.root, list[str]()
        for place, folders, names in os.walk(root / path):
            folders[:] = [name for name in folders if name != ".git" and not _is_litter(f"{name}/")]
            found += (os.path.relpath(os.path.join(place, name), root) for name in names)
            if len(found) > _MOST_FILES:
                return list(filter(_is_env, found))
        return [file for file in found if _is_env(file) or os.path.splitext(file)[1] in _OF_SETTINGS]

    def _read(self, paths: Iterable[str]) -> None:
        stamps = {}
        for path in paths:
            with suppress(OSError):
                found = os.stat(self._repo.root / path)
                stamps[path] = found.st_size, found.st_ctime_ns
        if changed := [path for path, stamp in stamps.items() if self._stamps.get(path) != stamp]:
            self._mask.learn(list(variables_in(self._repo.root, changed)))
            self._stamps |= stamps


def _is_litter(path: str) -> bool:
    return patterns.matcher(LITTER)(path)


def _may_hold_secrets(path: str) -> bool:
    name = os.path.basename(path).lower()
    is_telling = name.endswith("rc") or any(word in path.lower() for word in _TELLING)
    return is_telling and not any(word in name for word in _EXAMPLES)


def _is_env(path: str) -> bool:
    return os.path.basename(path).startswith(".env") or path.endswith(".env")


def may_hold_keys(path: Path, shown_as: str) -> bool:
    """Whether a file or a folder is a program's settings, is closed to other users, or has a secret in it."""
    if any(name.startswith(".") and name != ".cache" for name in shown_as.split("/")) or shown_as == "~":
        return True
    for file in (path, *islice(path.rglob("*"), _MOST_FILES)):
        text = tail_of(file, 2**15) if file.is_file() else ""
        is_closed = file.exists() and not file.stat().st_mode & stat.S_IROTH
        found = (secrets_in(*variable) for variable in variables_in(file.parent, [file.name] if text else []))
        if is_closed or _PRIVATE_KEY.search(text.encode()) or any(found):
            return True
    return False


def secrets_in_file(repo: Repo, mask: Mask, base: str, content: bytes, *, keys: bool) -> Iterator[tuple[bytes, str]]:
    """Find the secrets in a file, each with words for it. What the base has committed already is none."""

    def is_new(value: bytes) -> bool:
        return bool(repo.git.try_run("grep", "-qF", "-f", "-", base, "--", stdin=value).exit_code)

    for key in _PRIVATE_KEY.finditer(content) if keys else ():
        if is_new(key[1]):
            yield key[0], "a private key"
    for value, name in sorted(mask.names.items(), key=lambda pair: -len(pair[0])):
        if (secret := os.fsencode(value)) in content and not is_placeholder(name, value) and is_new(secret):
            yield secret, f"the value of {name}"


def without_secrets(repo: Repo, mask: Mask, base: str, content: bytes, *, keys: bool) -> bytes:
    """Put a mark in the place of each secret. The gate refuses marks."""
    for secret, what in list(secrets_in_file(repo, mask, base, content, keys=keys)):
        content = content.replace(secret, CUT % what.encode(errors="replace"))
    return content


def cut_out(repo: Repo, mask: Mask, base: str, folder: Path, path: str, *, is_exempt: bool) -> str:
    """Mark in a workspace's file what may never be stored, before git sees it. Returns its path, which may be new."""
    file, old = folder / path, repo.objects.item(base, path)
    in_name = [] if old else list(secrets_in_file(repo, mask, base, os.fsencode(path), keys=False))
    if in_name:
        clean, path = CUT % f"{in_name[0][1]}, in its name".encode(errors="replace"), mask.text(path)
    elif file.is_symlink():
        return path
    elif file.stat().st_size > LARGEST_FILE:
        if is_exempt or repo.objects.size(old) > LARGEST_FILE:
            return path
        clean = TOO_LARGE
    elif (content := file.read_bytes()) == (clean := without_secrets(repo, mask, base, content, keys=not is_exempt)):
        return path
    mode = 0o644 if file.is_symlink() else file.stat().st_mode
    file.unlink()  # it may be a second name of a file elsewhere
    # Made anew, and through no link: this runs outside the sandbox.
    if (new := folder / path).parent.resolve() == new.parent and not os.path.lexists(new):
        new.parent.mkdir(parents=True, exist_ok=True)
        new.write_bytes(clean)
        new.chmod(mode)
    return path
