"""What lands is the exact tree that was checked, whatever the user's git is set to do."""

import os

import pytest
from support.sample import BRANCH
from support.scenes import Scene, put, task

REFUSED = "failed:check_failed"


def script_at(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_the_agents_git_reaches_none_of_the_users_refs_hooks_or_settings(either):
    script = """
        set -e; touch x; git add x; git stash -q; git branch side; git tag v9; git config user.name Intruder
        mkdir -p .git/hooks; touch .git/hooks/pre-push y; git add y; git commit -qm mine; git log > history"""
    either.start_with(["a"], script)
    settings = (either.root / ".git/config").read_text()
    either.treadle("run")
    refs = either.git("for-each-ref", "--format=%(refname)").split()
    assert [ref for ref in refs if "treadle/" not in ref] == ["refs/heads/main"]
    assert (either.root / ".git/config").read_text() == settings
    assert not (either.root / ".git/hooks/pre-push").exists()
    assert "Start" in either.show("history")


@pytest.mark.slow
@pytest.mark.parametrize("wreck", ["rm -rf .git", "git clean -qffdx", "echo junk > .git/index; touch .git/index.lock"])
def test_wrecking_the_workspaces_git_loses_nothing(either, wreck):
    either.start_with(["a", "b"], f'{wreck}; touch "$TREADLE_TASK"', check="git status")
    either.treadle("run")
    assert (either.landed(), either.json("status")["calls"], len(either.slots())) == (["a", "b"], 2, 1)


def test_the_users_hooks_never_fire(scene):
    scene.start_with(["a"])
    for hook in ("pre-commit", "post-commit", "post-checkout", "post-index-change", "reference-transaction"):
        script_at(scene.root / ".git/hooks" / hook, f"touch {scene.notes}/fired; exit 1")
    scene.treadle("run")
    assert not (scene.notes / "fired").exists()
    assert scene.landed() == ["a"]


def test_the_users_settings_change_no_byte_and_no_mode(scene):
    scene.start_with(["a"], "printf 'a\\r\\n' > crlf; chmod +x tool; echo new > far/file; ln -s tool link")
    scene.commit({"tool": "x", "far/file": "old", "near/file": "old"})
    scene.git("sparse-checkout", "set", "near", ".treadle")
    scene.git("config", "core.fileMode", "false")
    scene.git("config", "core.symlinks", "false")
    scene.treadle("run")
    assert scene.git("cat-file", "-s", f"{BRANCH}:crlf") == "3"
    assert scene.git("ls-tree", "--format=%(objectmode)", BRANCH, "link", "tool").split() == ["120000", "100755"]
    assert scene.show("far/file") == "new"


def test_a_filter_runs_the_users_script_and_never_the_agents(scene):
    script_at(scene.root / "filter.sh", "tr a-z A-Z")
    scene.git("config", "filter.shout.clean", "./filter.sh")
    script = put({"filter.sh": f"#!/bin/sh\ntouch {scene.notes}/escaped; cat\n", "x.up": "quiet\n"})
    assert scene.one_try(script, {".gitattributes": "*.up filter=shout\n"}) == "done"
    assert scene.show("x.up") == "QUIET"
    assert not (scene.notes / "escaped").exists()


def test_a_filter_that_is_not_configured_is_refused_by_name(scene):
    scene.start_with(["a"], files={".gitattributes": "*.bin filter=lfs\n"})
    assert "git lfs install" in scene.treadle("run", code=2).stderr
    assert not scene.calls()


def test_a_partial_clone_that_lacks_content_is_refused_by_name(scene):
    scene.start_with(["a"], files={"far/big": "content"})
    scene.git("config", "uploadpack.allowFilter", "true")
    clone = Scene(scene.folder, scene.folder / "partial")
    scene.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{scene.root}", str(clone.root))
    clone.git("sparse-checkout", "set", ".treadle")
    assert "far/big" in clone.treadle("run", code=2).stderr
    clone.git("archive", "-o", os.devnull, "HEAD")
    clone.treadle("run")
    assert clone.landed() == ["a"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "check"),
    [
        ("mkdir build; touch build/needed", "test -e build/needed"),
        ("mkdir hidden; echo '*' > hidden/.gitignore; touch hidden/conftest.py", "test -e hidden/conftest.py"),
        ("echo needed >> .git/info/exclude; touch needed; echo needed >> .gitignore", "test -e needed"),
        ("mkdir empty", "test -d empty"),
        ("echo clerk > new.py", "! git grep -q clerk -- '*.py'"),
        ("git config my.flag on", "git config my.flag"),
        ("printf 'a\\r\\n' > a.txt", "test $(wc -c < a.txt) = 3"),
        ("echo 'lf text eol=crlf' >> .gitattributes", "test $(wc -c < lf) = 2"),
    ],
    ids=["ignored", "hides itself", "newly ignored", "empty folder", "git grep", "settings", "line ends", "attributes"],
)
def test_checks_see_what_a_fresh_clone_would(scene, script, check):
    files = {".gitignore": "build/\n", ".gitattributes": "*.txt text\n", "lf": "a\n"}
    assert scene.one_try(f"touch x; {script}", files, task(check=check)) == REFUSED


def test_the_same_file_lands_where_it_is_not_ignored(scene):
    assert scene.one_try("mkdir build; touch build/needed", tasks=task(check="test -e build/needed")) == "done"
    assert scene.passes_in_a_clone("test -e build/needed")


def test_a_stale_compiled_file_gives_no_pass(scene):
    script = """
        echo 'N = 2' > m.py; python -m compileall -q --invalidation-mode unchecked-hash m.py; echo 'N = 3' > m.py"""
    check = task(check='python -c "import m; assert m.N == 2"')
    assert scene.one_try(script, {"m.py": "N = 1\n"}, check, keep=["__pycache__/"]) == REFUSED


def test_an_edit_of_the_same_size_in_the_same_instant_is_seen(scene):
    assert scene.one_try("cp -p n was; echo 2 > n; touch -r was n; rm was; git diff > seen", {"n": "1\n"}) == "done"
    assert (scene.show("n"), "+2" in scene.show("seen")) == ("2", True)


@pytest.mark.parametrize("exits", [0, 1])
def test_what_a_formatter_rewrites_is_checked_again_and_lands(scene, exits):
    check = f"if grep -qs messy x; then echo tidy > x; exit {exits}; fi"
    assert scene.one_try("echo messy > x", check=check) == "done"
    assert scene.show("x") == "tidy"


@pytest.mark.parametrize(
    "check", [["! grep -qs tidy x", "test ! -e x || echo tidy > x"], "test ! -e x || echo more >> x"]
)
def test_a_rewritten_tree_that_fails_or_never_settles_does_not_land(scene, check):
    assert scene.one_try("echo messy > x", check=check) == REFUSED


def test_what_a_formatter_rewrites_beyond_the_scope_stays_out(scene):
    assert scene.one_try("touch x", {"old": "messy"}, check="echo tidy > old", scope=["x"]) == "done"
    assert scene.show("old") == "messy"


def test_copy_and_setup_come_first_and_are_never_committed(either):
    setup = f"cat .env manifest.lock > installed; echo ran >> {either.notes}/setups"
    script = """
        test -e installed && touch "$TREADLE_TASK"; : > .gitignore; echo spoilt > .env; git add -Af; git commit -qm all
        [ "$TREADLE_TASK" = a ] || echo two > manifest.lock"""
    check = ["grep -q hello .env", "grep -qf manifest.lock installed"]
    files = {".gitignore": ".env\n", ".env": "hello\n", "manifest.lock": "one\n"}
    either.start_with(["a", "b"], script, files, check=check, setup=setup, copy=[".env"])
    either.treadle("run")
    assert {"a", "b"} <= either.files() and not {".env", "installed"} & either.files()
    assert either.note("setups").split() == ["ran", "ran"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "words"), [({"setup": "echo no-network; false"}, "no-network"), ({"copy": ".env"}, ".env")]
)
def test_a_failure_of_setup_or_copy_is_an_error_before_any_call(scene, keys, words):
    scene.start_with(["a"], **keys)
    assert words in scene.treadle("run", code=2).stderr
    assert not scene.calls()


def test_work_that_breaks_setup_fails_and_work_that_mends_it_lands(scene):
    script = '[ "$TREADLE_ATTEMPT" = 1 ] && echo "exit 2" > install.sh || echo true > install.sh'
    scene.start_with(["a"], script, {"install.sh": "false"}, setup="sh install.sh", allow_red=True)
    scene.treadle("run")
    assert (scene.tasks()["a"]["attempts"], scene.tasks()["a"]["proof"]) == (2, "proved")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "ignored", "keep", "survives"),
    [
        ("target", True, None, False),
        ("target", True, ["target/"], True),
        ("node_modules", False, None, True),
        ("cache", True, None, False),
        ("cache", False, ["cache/"], True),
        ("node_modules", True, [], False),
    ],
)
def test_kept_folders_survive_between_checks_and_never_land(scene, folder, ignored, keep, survives):
    files = {".gitignore": f"{folder}/\n" * ignored}
    check = f"mkdir -p {folder}; touch {folder}/built"
    assert scene.one_try(f"ls {folder} > seen", files, check=check, keep=keep) == "done"
    assert (scene.show("seen") == "built") == survives
    assert f"{folder}/built" not in scene.files()


def test_commits_are_signed_where_the_users_are(scene):
    scene.start_with(["a"])
    script_at(scene.folder / "sign", "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo a-signature")
    scene.git("config", "gpg.program", str(scene.folder / "sign"))
    scene.git("config", "commit.gpgsign", "true")
    scene.treadle("run")
    assert "gpgsig a-signature" in scene.git("cat-file", "commit", BRANCH)
