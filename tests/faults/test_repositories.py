"""Repositories as people really have them."""

import pytest
from support.scenes import Scene, task


@pytest.mark.slow
def test_started_from_a_git_hook(scene):
    scene.start_with(["a"], "touch x; git add x; git commit -qm mine", check="git diff --quiet")
    before = scene.checkout_state()
    scene.treadle("run", env={"GIT_DIR": str(scene.root / ".git"), "GIT_INDEX_FILE": str(scene.root / ".git/index")})
    assert (scene.landed(), scene.checkout_state()) == (["a"], before)


def test_started_from_a_subfolder(scene):
    scene.start_with(["a"], files={"deep/er/file": "x"})
    Scene(scene.folder, scene.root / "deep/er").treadle("run")
    assert "a.txt" in scene.files()


def test_started_from_a_linked_worktree(either):
    either.start_with(["a"])
    linked = Scene(either.folder, either.folder / "作業 tree")
    either.git("worktree", "add", "-q", "-b", "feature", str(linked.root))
    linked.commit({"feature": "x"})
    linked.treadle("run")
    assert {"feature", "a.txt"} <= either.files()
    assert either.outcomes() == {"a": "done"}


def test_a_shallow_clone(either):
    either.commit({"old": "x"})
    either.start_with(["a", "b"], "git log --oneline > $TREADLE_TASK", check="git log")
    clone = Scene(either.folder, either.folder / "shallow")
    either.git("clone", "-q", "--depth=1", f"file://{either.root}", str(clone.root))
    clone.treadle("run")
    assert [len(clone.show(name).splitlines()) for name in "ab"] == [1, 2]


def test_a_sha256_repository(tmp_path):
    scene = Scene(tmp_path, tmp_path / "project")
    scene.git("init", "-q", "-b", "main", "--object-format=sha256", str(scene.root), cwd=tmp_path)
    scene.git("config", "user.name", "Test")
    scene.git("config", "user.email", "test@example.com")
    assert scene.one_try("touch x; git add x; git commit -qm mine") == "done"


@pytest.fixture
def with_submodule(either):
    (either.folder / "library").mkdir()
    library = Scene(either.folder / "library")
    library.commit({"code": "original\n"})
    either.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    return either


def test_submodules_are_checked_out(with_submodule):
    assert with_submodule.one_try("cp lib/code x", check="grep -q original lib/code") == "done"
    assert with_submodule.show("x") == "original"
    assert with_submodule.git("diff", "main", "treadle/work", "--", "lib") == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit", ["echo x > lib/code", "cd lib; touch new; git add new; git commit -qm mine", "rm -r lib"]
)
def test_an_edit_inside_a_submodule_fails_and_is_gone_for_the_next_task(with_submodule, edit):
    scene = with_submodule
    script = f'cp lib/code "$TREADLE_TASK"; [ "$TREADLE_TASK" = b ] || {{ {edit}; }}'
    scene.start_with(task() + task("b"), script, check="test ! -e lib/new", limits={"attempts": 1})
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "failed:protected", "b": "done"}
    assert scene.show("b") == (scene.root / "lib/code").read_text().strip() == "original"


@pytest.mark.slow
def test_a_submodule_is_moved_to_a_published_commit_with_approval(with_submodule):
    scene = with_submodule
    newer = Scene(scene.folder / "library", scene.folder / "library/project").commit({"code": "newer\n"})
    scene.git("-C", "lib", "fetch", "-q")
    scene.start_with(["a"], f"git -C lib checkout -q {newer}", check="grep -q e lib/code || grep -q original lib/code")
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "needs_human:protected"}
    scene.treadle("approve", "a")
    assert scene.git("rev-parse", "treadle/work:lib") == newer
    assert (scene.root / "lib/code").read_text() == "original\n"


def test_an_empty_submodule_is_named_as_the_cause_of_a_red_base(with_submodule):
    with_submodule.start_with(["a"], check="cat lib/code")
    with_submodule.git("submodule", "-q", "deinit", "-f", "lib")
    assert "git submodule update --init" in with_submodule.treadle("run", code=2).stderr


def test_staged_modified_and_untracked_files_are_never_committed_or_lost(either):
    either.start_with(["a"], "git add -A; git stash; git clean -fdx; touch x", {"staged": "old", "modified": "old"})
    either.write({"staged": "new", "modified": "new", "untracked": "new"})
    either.git("add", "staged")
    before = either.checkout_state()
    either.treadle("run")
    assert either.checkout_state() == before
    assert either.git("diff", "--name-only", "main", "treadle/work").split() == ["TODO.md", "x"]
