"""Treadle looks only where something has changed, for speed. A whole walk and a fresh checkout must agree with it."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treadle.git.repo import Repo
from treadle.git.untracked import ask_git, stamp_of
from treadle.workspace.tree import Tree

FILES = {"a/b/c": "1\n", "a/d": "2\n", "b": "3\n", "c/a": "4\n", "d/[x]": "5\n", ".gitignore": "*.log\n"}
names = st.sampled_from(["a", "b", "c", "d", "x.log", "[x]", "*", "日本 語"])
paths = st.lists(names, min_size=1, max_size=3).map("/".join)
edits = st.lists(st.tuples(st.sampled_from(["write", "remove", "folder", "link", "chmod", "sly"]), paths), max_size=4)


def apply(root, changes):
    for number, (kind, name) in enumerate(changes):
        path = root / name
        if any(parent.is_symlink() for parent in path.parents):
            continue
        with suppress(OSError):
            if kind == "chmod":
                path.chmod(0o755)
            elif kind == "sly":  # the same size, and the same time
                was = path.stat()
                path.write_text("9\n")
                os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
            else:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
                path.parent.mkdir(parents=True, exist_ok=True)
                makers = {"write": lambda: path.write_text(f"new {number}"), "folder": path.mkdir}  # noqa: B023
                makers.get(kind, lambda: kind == "link" and path.symlink_to("c"))()  # noqa: B023


def contents(root):
    def described(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.is_dir() or (path.read_bytes(), bool(path.stat().st_mode & 0o100))

    found = (path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts)
    return {str(path.relative_to(root)): described(path) for path in found}


def settle(path):
    """Wait until the last change is old enough for a stamp to be trusted."""
    while stamp_of(path) is None:
        time.sleep(0.01)


@pytest.mark.slow
def test_a_workspace_is_recorded_and_reset_as_a_fresh_one_would_be(sample, tmp_path):
    start = sample.commit(FILES)
    repo, numbers = Repo.find(sample.root), count()

    seen = []

    def note(status):
        seen.append(status)
        return []

    def new_tree(commit):
        home = tmp_path / f"slot-{next(numbers)}"
        tree = Tree(repo, home / "work", home / "git", [])
        tree.reset(commit, [])
        return tree

    @settings(max_examples=int(os.environ.get("EXAMPLES", "40")))
    @given(st.lists(st.tuples(edits, st.sampled_from(["lands", "is refused", "is a check"])), min_size=1, max_size=3))
    def check(rounds):
        commit, tree = start, new_tree(start)
        for changes, fate in rounds:
            settle(tree.files.folder)
            tree.reset(commit, [])
            tree.disturbed()
            apply(tree.files.folder, changes)
            whole = tree.files.status(ignored=True)
            seen.clear()
            recorded, _ = tree.record(lambda _: False, new_files=fate != "is a check", also=note)
            assert seen[0][:2] == whole[:2]
            assert fate == "is a check" or seen[0][:4] == whole[:4]
            if recorded and fate == "lands":
                commit = repo.objects.scratch_commit(recorded, commit)
            tree.reset(commit, [])
            assert contents(tree.files.folder) == contents(new_tree(commit).files.folder)
            assert tree.files.git.text("write-tree") == repo.objects.tree_of(commit)

    check()


@pytest.mark.slow
def test_the_checkouts_untracked_files_are_those_that_git_finds(sample):
    start = sample.commit(FILES)
    repo = Repo.find(sample.root)
    commands = st.sampled_from(["", "", "add -A", "rm -rq --cached a", "commit -qam Edit", "stash -u", "add -N ."])

    @settings(max_examples=int(os.environ.get("EXAMPLES", "40")))
    @given(st.lists(st.tuples(edits, commands), max_size=4))
    def check(rounds):
        sample.git("reset", "-q", "--hard", start)
        sample.git("clean", "-ffdxq")
        for changes, command in [([], ""), *rounds]:
            apply(sample.root, changes)
            repo.git.try_run(*command.split() or ["version"])
            settle(repo.index)
            assert repo.untracked() == ask_git(repo.git)

    check()


def test_a_file_that_comes_later_is_found_with_no_whole_walk(sample, monkeypatch):
    sample.commit(FILES)
    repo, asked = Repo.find(sample.root), []
    settle(repo.index)
    assert repo.untracked() == []
    monkeypatch.setattr(
        "treadle.git.untracked.ask_git", lambda git, *paths: asked.append(paths) or ask_git(git, *paths)
    )
    (sample.root / "a/b/.env").write_text("KEY=1")
    assert repo.untracked() == ["a/b/.env"]
    assert asked == [("a/b/.env",)]


def test_a_file_that_comes_during_a_conflict_is_found(sample):
    sample.commit(FILES)
    sample.git("switch", "-qc", "other")
    sample.commit({"c/a": "edited"})
    sample.git("switch", "-q", "main")
    sample.git("rm", "-rq", "c")
    sample.commit()
    repo = Repo.find(sample.root)
    assert repo.git.try_run("merge", "other").exit_code == 1
    settle(repo.index)
    settle(sample.root)
    assert repo.untracked() == []
    (sample.root / "c/.env").write_text("KEY=1")
    assert repo.untracked() == ["c/.env"]


@pytest.mark.parametrize("act", ["echo '* text eol=crlf' > a/.gitattributes; echo 3 > a/d", "mv sub x; ln -s x sub"])
def test_refused_work_has_no_say_in_how_files_are_written(sample, tmp_path, act):
    sample.commit(FILES)
    sample.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(sample.root), "sub")
    commit, tree = sample.commit(), Tree(Repo.find(sample.root), tmp_path / "work", tmp_path / "git", [])
    tree.reset(commit, [])
    fresh = contents(tree.files.folder)
    subprocess.run(act, shell=True, cwd=tree.files.folder, check=True)
    tree.record(lambda _: False)
    tree.reset(commit, [])
    assert contents(tree.files.folder) == fresh


def test_a_tracked_file_among_a_checks_leftovers_stays_deleted(sample):
    script = """case $TREADLE_TASK in
        a) touch a;; b) mkdir -p vendor/bundle; touch vendor/bundle/x;; c) rm vendor/bundle/x;; esac"""
    check = 'mkdir -p vendor/bundle; touch vendor/bundle/y.log; [ "$TREADLE_TASK" != c ] || [ ! -e vendor/bundle/x ]'
    sample.start_with(["a", "b", "c"], script, {".gitignore": "*.log"}, check=check)
    sample.treadle("run")
    assert sample.landed() == ["a", "b", "c"]
