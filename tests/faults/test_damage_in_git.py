"""Damage that git can see: a lost executable bit or link, other line ends, and lock files."""

import pytest
from support.scenes import put, task

from treadle.gates.rewriting import changed_line_ends

CRLF = b"a=1\r\nb=2\r\nc=3\r\nd=4\r\n"
LOCK = 'six = "https://index.example.org/six"\n'
FILES = {
    "deploy.sh": "#!/bin/sh\necho old\n",
    "a.ini": CRLF,
    "notes.md": "x\n",
    "yarn.lock": "# lock\n",
    "uv.lock": LOCK,
}
TO_LF = "tr -d '\\r' < a.ini > t; mv t a.ini"


@pytest.fixture
def project(scene):
    scene.write(FILES)
    (scene.root / "deploy.sh").chmod(0o755)
    (scene.root / "link.md").symlink_to("notes.md")
    return scene


def test_each_loss_is_refused_by_name(project):
    script = f"sed s/old/new/ deploy.sh > t; mv t deploy.sh; sed -i s/x/y/ link.md; {TO_LF}; echo e=5 >> a.ini"
    assert project.one_try(script) == "failed:unfit"
    for words in ("deploy.sh has lost its executable bit", "link.md was a link", "Save it with CRLF"):
        assert words in project.detail()


def test_a_script_that_is_moved_keeps_its_bit(project):
    assert project.one_try("cat deploy.sh > ship.sh; rm deploy.sh") == "failed:unfit"


def test_edits_that_lose_nothing_land(project):
    script = "echo more >> deploy.sh; sed -i s/=1/=7/ a.ini; mv notes.md link.md; echo '# more' >> yarn.lock"
    assert project.one_try(f"{script}; mkdir tool; touch tool/Cargo.lock") == "done"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "keys"),
    [
        (f"chmod -x deploy.sh; {TO_LF}", {}),
        (f"{TO_LF}; echo more >> notes.md", {"tasks": "- [ ] Save a.ini with LF\n  - id: a\n"}),
        (f"{TO_LF}; echo e=5 >> a.ini; touch package-lock.json", {"tasks": task(allow="*.*")}),
        ("echo e=5 >> a.ini", {"files": {".gitattributes": "*.ini text\n"}}),
    ],
    ids=["all that it does", "named by the task", "allowed", "set in git"],
)
def test_it_lands_where_it_is_asked_for(project, script, keys):
    project.commit()
    assert project.one_try(script, **keys) == "done"


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        (CRLF, b"a=1\nb=2\nc=9\nd=4\n", "CRLF"),
        (b"a\nb\nc", b"a\r\nb\r\nc\r\n", "LF"),
        (CRLF, CRLF + b"e=5\n", ""),
        (CRLF + b"e=5\n", CRLF + b"e=5\r\n", ""),
        (CRLF, b"all\nnew\n", ""),
        (b"\0" + CRLF, b"\0a=1\nb=2\nc=3\nd=4\n", ""),
    ],
)
def test_line_ends_count_as_changed_where_most_kept_lines_have_others(old, new, lost):
    assert changed_line_ends(old, new) == lost


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "outcome"),
    [
        ({"web/package-lock.json": "{}"}, "failed:unfit"),
        ({"docs/package.json": "{}", "docs/package-lock.json": "{}"}, "done"),
        (
            {"package.json": '{"workspaces": ["*"]}', "a/package.json": "{}", "a/package-lock.json": "{}"},
            "failed:unfit",
        ),
        ({"poetry.lock": "x"}, "failed:unfit"),
        ({"pnpm-lock.yaml": "x", "yarn.lock": None}, "done"),
    ],
)
def test_a_second_kind_of_lock_file_lands_only_in_the_place_of_the_first(project, work, outcome):
    assert project.one_try(put(work)) == outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "rewrite", "is_kept"),
    [
        ("app.txt", "s/^six/revision = 2, six/", False),
        ("pyproject.toml", "s/index.example.org/mirror.example.invalid/", False),
        ("pyproject.toml", "s/^six/attrs = 1, six/", True),
    ],
)
def test_a_checks_rewrite_of_a_lock_file_lands_only_with_new_dependencies(project, path, rewrite, is_kept):
    assert project.one_try(put({path: "# new\n"}), check=f"sed -i '{rewrite}' uv.lock") == "done"
    assert (project.show("uv.lock") != LOCK.strip()) == is_kept


@pytest.mark.parametrize(
    ("scope", "also", "outcome", "is_kept"),
    [
        (["app.txt"], "app.txt", "done", False),
        (["app.txt", "uv.lock"], "app.txt", "done", True),
        (["pyproject.toml"], "pyproject.toml", "failed:out_of_scope", None),
    ],
)
def test_a_stray_rewrite_of_a_lock_file_outside_the_scope_is_put_back(project, scope, also, outcome, is_kept):
    assert project.one_try(put({also: "# new\n", "uv.lock": f"revision = 2\n{LOCK}"}), scope=scope) == outcome
    assert is_kept is None or ("revision" in project.show("uv.lock")) == is_kept
