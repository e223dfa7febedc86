"""What a build or an earlier check has left may speed a check up, and never changes its result."""

import os
import shutil

import pytest
from support.scenes import task

from treadle.workspace.kept import Store, survey
from treadle.workspace.leftovers import Leftovers, Life

REFUSED = "failed:check_failed"


@pytest.mark.parametrize(
    ("folder", "keys"),
    [
        ("target", {}),
        ("out", {"keep": "out/"}),
        ("node_modules/.cache", {"setup": "mkdir node_modules; touch node_modules/lib"}),
        ("node_modules/built", {"setup": "mkdir node_modules; touch node_modules/lib"}),
        ("out", {"setup": "mkdir out; cp src/* out"}),
        pytest.param("~/.cache/build", {"sandbox": "require"}, marks=pytest.mark.outside),
    ],
)
@pytest.mark.slow
@pytest.mark.parametrize(("gone", "outcome"), [("needed", REFUSED), ("unused", "done")])
def test_what_was_built_from_a_file_goes_with_it(scene, folder, keys, gone, outcome):
    files = {"src/needed": "", "src/unused": "", "src/more": "", ".gitignore": "target\nout\n"}
    check = f"mkdir -p {folder}; cp src/* {folder}; test -e {folder}/needed"
    assert scene.one_try(f"rm src/{gone}", files, check=check, **keys) == outcome


def test_what_a_check_does_to_what_setup_made_is_undone_for_the_next(scene):
    check = 'test "$(cat dev.db)" = clean && echo stray >> dev.db'
    scene.start_with(["a", "b"], files={".gitignore": "dev.db"}, setup="echo clean > dev.db", check=check)
    scene.treadle("run")


def test_cargos_build_stays_warm_though_a_file_is_gone_and_the_agent_has_cleaned(scene):
    deps = "target/debug/deps"
    check = f"test -e {deps}/x || echo cold >> {scene.notes}/builds; mkdir -p {deps}; touch {deps}/x"
    script = 'rm "$TREADLE_TASK" target/debug/deps/x && rm -r target'
    scene.start_with(["a", "b"], script, {"Cargo.toml": "", ".gitignore": "target", "a": "", "b": ""}, check=check)
    scene.treadle("run")
    assert (scene.landed(), scene.note("builds")) == (["a", "b"], "cold")


@pytest.mark.parametrize(
    ("path", "life"),
    [
        ("target/debug/deps/libshop.rlib", Life.LASTING),
        ("target/wasm32-wasi/release/.fingerprint/shop-1a/lib", Life.LASTING),
        ("target/debug/build/ring-1a/out/x.o", Life.LASTING),
        ("target/debug/build/my-shop-1a/out/rates.rs", Life.WHILE_FILES_STAY),
        ("target/debug/shop", Life.WHILE_FILES_STAY),
        ("target/tmp/x", Life.NONE),
        ("app/target/classes/rates.txt", Life.NONE),
        ("app/build/classes/java/A.class", Life.LASTING),
        ("app/build/generated/sources/headers/java/main", Life.LASTING),
        ("app/build/resources/main/rates.txt", Life.NONE),
        ("build/classes/A.class", Life.NONE),
        (".venv/lib/a/__pycache__/a.pyc", Life.LASTING),
        (".venv/lib/a/b.py", Life.NONE),
        ("web/node_modules/a", Life.WHILE_FILES_STAY),
    ],
)
def test_only_what_its_tool_checks_outlives_a_deletion(scene, path, life):
    scene.write({"Cargo.toml": '[package]\nname = "my-shop"', "bad/Cargo.toml": "[", "app/build.gradle.kts": ""})
    assert Leftovers(scene.root, None, [".venv/"], lambda: ["Cargo.toml", "bad/Cargo.toml"]).life_of(path) == life


@pytest.mark.outside
def test_a_hidden_check_leaves_nothing_for_an_agent(confined):
    places = "target/debug/deps node_modules/.cache .tox ~/.cache/go-build ~/.m2/repository ~/.x ${TMPDIR:-/tmp}"
    hidden = f'for place in {places}; do mkdir -p $place && cp "$TREADLE_HIDDEN/test" $place/okapi || exit; done'
    script = f'touch "$TREADLE_TASK"; for place in {places}; do cat $place/okapi; done >> $NOTES/seen; true'
    confined.start_with(["a", "b"], script, {"Cargo.toml": "", ".gitignore": ".treadle/hidden\n"}, hidden_check=hidden)
    confined.write({".treadle/hidden/test": "the answer"})
    confined.treadle("run")
    assert (confined.landed(), confined.note("seen")) == (["a", "b"], "")


def test_an_edit_to_what_setup_linked_from_a_cache_does_not_reach_the_cache(scene):
    (scene.notes / "store").write_text("old")
    setup = f"mkdir node_modules; ln {scene.notes}/store node_modules/lib"
    assert scene.one_try("touch x; echo new > node_modules/lib", setup=setup) == "done"
    assert scene.note("store") == "old"


def test_a_copy_keeps_second_names_and_holes_and_restores_through_no_link(tmp_path):
    (folder := tmp_path / "work/web/deps").mkdir(parents=True)
    (folder / "one").write_text("x")
    os.link(folder / "one", folder / "two")
    with (folder / "db").open("wb") as sparse:
        sparse.truncate(50 * 2**20)
    store = Store(tmp_path, "made")
    store.save(survey(tmp_path, ["work/web/deps/"]).listing)
    copy = tmp_path / "made/work/web/deps"
    assert (copy / "one").samefile(copy / "two")
    assert ((copy / "db").stat().st_size, (copy / "db").stat().st_blocks) == (50 * 2**20, 0)
    shutil.rmtree(folder.parent)
    (tmp_path / "elsewhere").mkdir()
    folder.parent.symlink_to(tmp_path / "elsewhere")
    store.restore(survey(tmp_path, []), lambda path: True)
    assert os.listdir(tmp_path / "elsewhere") == []


@pytest.mark.parametrize(("old", "new"), [("ui/button.js", "ui/Button.js"), ("ui/button.js", "UI/button.js")])
@pytest.mark.parametrize("options", [[], ["--here"]])
def test_a_rename_that_changes_only_case_lands(scene, old, new, options):
    script = f"mv {old} moved; rmdir ui; mkdir {os.path.dirname(new)}; mv moved {new}"
    scene.start_with(task(check=f"test -e {new}"), script, {old: "x"})
    scene.git("config", "core.ignorecase", "true")
    scene.treadle("run", *options)
    assert [path for path in scene.files("main" if options else "treadle/work") if path.endswith(".js")] == [new]


def test_each_workspace_is_a_compose_project_of_its_own(scene, monkeypatch):
    monkeypatch.setenv("COMPOSE_PROJECT_NAME", "mine")
    script = 'echo $COMPOSE_PROJECT_NAME > "$TREADLE_TASK"; touch $NOTES/$TREADLE_TASK; await a; await b'
    scene.start_with(["a", "b"], script, parallel=2)
    scene.treadle("run")
    assert len({scene.show("a"), scene.show("b"), "mine", ""}) == 4
