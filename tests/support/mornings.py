"""Looking at what a merge takes from outside, and killing one at a chosen moment."""

import os
import shlex
import shutil

from support.scenes import Scene


def twin_of(sample):
    """A copy of the repository, with its ledger, in which to try a command."""
    root = sample.folder / "twin"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(sample.root, root, symlinks=True)
    return Scene(sample.folder, root)


def changed_by_merge(sample, *options, code=0):
    """Merge, and give the tasks whose files that changes in main."""
    before = sample.git("rev-parse", "main")
    sample.treadle("merge", *options, code=code)
    return tasks_in(sample.git("diff", "--name-only", "--no-renames", before, "main").split("\n"))


def tasks_in(paths):
    return {path.removesuffix(".txt") for path in paths if path.endswith(".txt")}


def listed(sample):
    """The ids that the summary has as landed, and the reason for each that it has as withheld."""
    summary = sample.json("summary")
    return {row["id"] for row in summary["landed"]}, {row["id"]: row["reason"] for row in summary["withheld"]}


def killed(sample, *args, after, count=1):
    """Run a command, and kill it as soon as git has run `count` times with these words. True if that happened."""
    folder = sample.folder / "killer"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    git, calls = shlex.quote(shutil.which("git")), shlex.quote(str(folder / "calls"))
    (folder / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *--stdin-paths*|*--batch*) exec {git} "$@";; esac\n{git} "$@"; code=$?\n'
        f'case "$*" in *{shlex.quote(after)}*) echo >> {calls}\n'
        f"  [ $(wc -l < {calls}) = {count} ] && kill -9 $PPID;; esac\n"
        "exit $code\n"
    )
    (folder / "git").chmod(0o755)
    return sample.treadle(*args, code=None, env={"PATH": f"{folder}:{os.environ['PATH']}"}).returncode < 0
