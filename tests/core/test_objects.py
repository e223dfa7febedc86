"""Treadle reads and writes trees itself, for speed. Git must agree with it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treadle.git.command import GitError
from treadle.git.repo import Repo

names = st.sampled_from(["a", "a.b", "a0", "a-", "日本 語", "new\nline", "B"])
paths = st.lists(names, min_size=1, max_size=3).map("/".join)
files = st.tuples(st.binary(max_size=2), st.sampled_from(["100644", "100755", "120000"]))


@pytest.mark.slow
@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_edits_and_changes_agree_with_git(sample, object_format):
    sample.git("init", "-q", f"--object-format={object_format}", "other")
    repo = Repo.find(sample.root / "other")
    objects, git = repo.objects, repo.git
    empty = git.text("mktree")

    @settings(max_examples=40)
    @given(st.lists(st.tuples(paths, files), max_size=5), st.lists(st.tuples(paths, files | st.none()), max_size=4))
    def check(first, second):
        trees = [empty]
        for edits in (first, second):
            trees.append(trees[-1])
            for path, file in edits:
                trees[-1] = objects.edit(trees[-1], {path: file and objects.write(*file)})
                found = objects.item(trees[-1], path)
                assert (found and (objects.read(found), found.mode)) == file
        git.run("read-tree", trees[2])
        git.run("update-index", "--index-info", stdin=git.run("ls-files", "--stage"))
        assert git.text("write-tree") == trees[2]
        before, after = objects.files(trees[1]), objects.files(trees[2])
        changed = git.records("diff-tree", "-r", "-z", "--name-only", trees[1], trees[2])
        assert objects.changes(trees[1], trees[2]) == [(p, before.get(p), after.get(p)) for p in sorted(changed)]
        objects.scratch_commit(trees[2], objects.scratch_commit(trees[1]))

    check()
    assert b"error" not in git.try_run("fsck", "--strict").stderr


def test_refs_and_objects_made_elsewhere_are_seen(sample):
    first = sample.commit({"a": "1"})
    repo = Repo.find(sample.root)
    assert (repo.resolve("main"), repo.resolve("later"), repo.resolve("two\nlines")) == (first, None, None)
    second = sample.commit({"a": "2"})
    sample.git("branch", "later")
    sample.git("gc", "-q", "--prune=now")
    assert (repo.resolve("main"), repo.resolve("later")) == (second, second)
    assert repo.objects.read(repo.objects.item("later", "a")) == b"2"


def test_a_refusal_is_explained_and_the_next_request_works(sample):
    commit = sample.commit()
    repo = Repo.find(sample.root)
    with pytest.raises(GitError, match="already exists"):
        repo.set_refs({"refs/treadle/x": commit, "refs/heads/main": commit}, {"refs/heads/main": None})
    assert repo.resolve("refs/treadle/x") is None
    repo.set_refs({"refs/treadle/x": commit})
    assert sample.git("rev-parse", "refs/treadle/x") == commit
