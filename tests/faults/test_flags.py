"""Flags: what a person would want to know before merging. Everyday work has none."""

import pytest
from support.scenes import put, says, task

from treadle.gates.flags.files import by_folder, is_migration
from treadle.gates.flags.unfinished import marks_in
from treadle.project.context import Project

EMPTY = {"python": "pass", "javascript": "", "ruby": "", "go": 'panic("not implemented")'}
SUPPRESSION = {
    "python": "noqa: F821",
    "javascript": "eslint-disable-line",
    "ruby": "rubocop:disable Lint",
    "go": "nolint",
}


def last_verdict(scene):
    return Project(scene.root).open("work").ledger.attempts.of_task("a")[-1].verdict


def flags_of(scene):
    """By kind. Which functions go untested is tested with proof."""
    return {flag.kind: flag.detail for flag in last_verdict(scene).flags if flag.kind != "untested"}


def half(language):
    return language.function("half", "return n / 2") | language.test_of("half", 2)


def test_everyday_work_has_no_flag(scene, language):
    """It adds a tested function and a migration, and moves a file that has a TODO and an empty function."""
    old = language.function("later", f"{language.comment} TODO: some day\n    {EMPTY[language.name]}")
    ((path, text),) = old.items()
    work = half(language) | {path: None, f"moved_{path}": text, "db/migrations/0002_b.sql": "b", "NOTES.md": "TODO"}
    files = language.files | old | {"db/migrations/0001_a.sql": "a"}
    assert scene.one_try(put(work), files, check=language.check) == "done"
    assert flags_of(scene) == {}


def test_doubtful_work_lands_with_each_flag(scene, language):
    mark, empty = language.comment, language.source_path.format("later")
    ((skipped, text),) = language.test_of("triple", 12).items()
    work = half(language) | {skipped: text.replace(*language.skip)} | language.test_of("quarter", 7, folder="other/")
    work |= language.function("triple", f"return n * 3 {mark} {SUPPRESSION[language.name]}")
    work |= language.function("later", f"{mark} FIXME(ann): ask the bank\n    {EMPTY[language.name]}")
    gone = {f"reports/{language.source_path.format(name)}": f"{mark} {name}\n" for name in ("one", "two")}
    work |= {"reports": None, "db/migrations/0001_a.sql": "b"}
    files = language.files | gone | {"db/migrations/0001_a.sql": "a"}
    assert scene.one_try(put(work), files, check=language.check) == "done"
    flags = flags_of(scene)
    assert flags.pop("deleted") == "reports/ (2 files)"
    assert flags.pop("migration") == "db/migrations/0001_a.sql"
    assert set(flags) == {"unfinished", "tests_not_run"}
    for words in (f"{empty}: later does nothing", "FIXME(ann): ask the bank", SUPPRESSION[language.name]):
        assert words in flags["unfinished"]
    not_run = dict(entry.split(": ") for entry in flags["tests_not_run"].replace(", or", " or").split(", "))
    assert "was skipped" in not_run.pop(skipped)
    assert not_run.pop(f"other/{language.test_path.format('quarter')}").endswith("is run by no check")
    assert not not_run


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"allow": "*"}], ids=["approved", "allowed"])
def test_changed_and_removed_tests_are_flagged_whoever_allows_it(scene, language, keys):
    work = language.function("twice", "return n * 3") | language.test_of("twice", 12) | dict.fromkeys(half(language))
    scene.one_try(put(work), language.files | half(language), check=language.check, **keys)
    if not keys:
        assert {"tests_changed", "tests_removed"} <= set(flags_of(scene))
        scene.treadle("approve", "a")
    flags = flags_of(scene)
    assert scene.landed() == ["a"] and "twice" in flags["tests_changed"] and "half" in flags["tests_removed"]


def test_without_results_a_test_that_is_turned_off_is_told_by_its_mark(scene):
    work = {"tests/test_a.py": "import pytest\n\n@pytest.mark.xfail\ndef test_a():\n    assert open('a')\n"}
    assert scene.one_try(put(work) + says(untestable="none"), tasks=task()) == "done"
    assert flags_of(scene) == {"tests_not_run": "tests/test_a.py: test_a is turned off"}


@pytest.mark.parametrize(
    ("path", "text", "count"),
    [
        ("a.py", "x = 1  # type: ignore[misc]  # why\n#TODO\n", 2),
        ("a.py", "x = '# TODO, noqa'  # see TODO.md, and no noqa\nTODO = 1\n", 0),
        ("tests/test_a.py", "x = 1  # type: ignore\n# TODO：あとで\n", 1),
        ("a/__init__.py", "from a.b import c  # noqa: F401\nd = e  # noqa: F821\n", 1),
        ("a.ts", "// @ts-ignore\n/*\n * FIXME later\n */\nconst s = `// TODO`\n", 2),
        ("a.rs", "#[allow(dead_code)]\n#[derive(Debug)]\nstruct A;\n", 1),
        ("A.java", '@SuppressWarnings("x")\n@Override\nclass A {}\n', 1),
        ("a.sh", "# shellcheck disable=SC2086\r\necho TODO\r\n", 1),
        ("a.unknown-kind", "# TODO\n", 0),
    ],
)
def test_only_comments_and_attributes_put_off_or_silence(path, text, count):
    assert len(marks_in(path, text.encode())) == count


def test_migrations_are_told_from_what_runs_them():
    steps = [
        *("shop/migrations/0001_initial.py", "db/migrate/20240101_add.rb", "alembic/versions/ab12_add.py"),
        *("src/main/resources/db/migration/V1__a.sql", "prisma/migrations/20240101_a/migration.sql"),
    ]
    others = [
        *("shop/migrations/__init__.py", "migrations/env.py", "django/db/migrations/loader.py", "db/schema.rb"),
        *("docs/migration/2.0.md", "tests/migrations/0001_a.py", "migrations/meta/_journal.json", "changelog/12.fix"),
    ]
    assert list(filter(is_migration, steps + others)) == steps


def test_deleted_files_are_named_by_folder():
    assert by_folder(["a/x.py", "b/x.py", "b/y.py", "z.py"]) == ["b/ (2 files)", "a/x.py", "z.py"]


@pytest.mark.slow
@pytest.mark.parametrize(("test", "proof"), [({"tests/b.sh": "test -e new\n"}, "proved"), ({}, "held")])
def test_held_work_has_its_proof_and_its_flags_before_anyone_decides(scene, test, proof):
    work, check = put({"new": "x", "old.py": None, **test}), "cat tests/*.sh | sh -e"
    files = {"tests/a.sh": "true\n", "old.py": "x = 1\n"}
    assert scene.one_try(work, files, check=check, protect="new") == "needs_human:protected"
    assert (last_verdict(scene).proof, flags_of(scene)) == (proof, {"deleted": "old.py"})
