"""Real test runners, through the loop that `init` writes."""

import subprocess

import pytest
from support.runners import PROJECTS, provide
from support.scenes import put

from treadle.config import load_loop
from treadle.suites.narrow import narrowed

pytestmark = pytest.mark.outside


@pytest.fixture(params=PROJECTS)
def project(request, tmp_path, tmp_path_factory, monkeypatch):
    provide(request.param, tmp_path / "bin")
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-build"))
    return PROJECTS[request.param]


def changed(project, file, old, new):
    return {file: project.files[file].replace(old, new)}


def started(sample, files, work, *options):
    """`work` is what the agent writes for each task."""
    sample.commit({**files, "TODO.md": "".join(f"- [ ] {task}\n" for task in work)})
    cases = "".join(f"{task})\n{put(written)}\n;;\n" for task, written in work.items())
    sample.treadle("init", *options, "--agent", sample.agent(f"case $TREADLE_TASK in\n{cases}esac"))
    return load_loop(sample.root, "backlog")


def test_only_true_work_lands(sample, project):
    breaks = changed(project, project.source, "n * 2", "n * 3")
    work = {
        "breaks": breaks,
        "skips": breaks | changed(project, project.test, *project.skip),
        "true": changed(project, project.source, "price - 0", "price - 10") | project.new_test,
    }
    assert not started(sample, project.files, work).allow_red
    sample.treadle("run", code=3)
    assert sample.landed("treadle/backlog") == ["true"]
    assert sample.outcomes()["skips"] == "needs_human:tests_changed"
    assert sample.tasks()["true"]["proof"] == "proved"


def test_tests_inside_rust_source_are_proof(sample, tmp_path):
    provide("cargo", tmp_path / "bin")
    files = PROJECTS["cargo"].files
    module = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn %s() {\n        assert_eq!(%s);\n    }\n}\n"
    example = "/// ```\n/// assert_eq!(shop::half(4), 2);\n/// ```\npub fn half(n: i32) -> i32 { n / 2 }\n"
    taxed = files["src/lib.rs"].replace("price - 0", "price - 10")
    tested = taxed + module % ("takes_tax_off", "super::net(30), 20")
    work = {
        "idle": {"src/lib.rs": taxed + module % ("doubles_too", "super::double(2), 4")},
        "module": {"src/lib.rs": tested},
        "doctest": {"src/lib.rs": example + tested},
        "file": {
            "src/lib.rs": "pub mod tax;\n" + example + tested,
            "src/tax.rs": "pub fn rate() -> i32 { 10 }\n" + module % ("is_ten", "super::rate(), 10"),
        },
    }
    started(sample, files, work)
    sample.treadle("run", "--max-attempts", "1", code=3)
    outcomes = [task["proof"] or task["reason"] for task in sample.tasks().values()]
    assert outcomes == ["unproved", "proved", "proved", "proved"]


def test_the_fix_of_a_file_that_cannot_load_lands(sample, project):
    files = project.files | changed(project, project.source, "n * 2", "(n * 2")
    file = (
        sample.root
        / started(sample, files, {"fix": {project.source: project.files[project.source]}}, "--no-trial").file
    )
    file.write_text(file.read_text().replace("---\n", "---\nallow_red: true\n", 1))
    sample.treadle("run")
    assert sample.landed("treadle/backlog") == ["fix"]


def test_the_check_runs_by_hand_whole_and_narrowed(sample, project):
    (check,) = started(sample, project.files, {"none": {}}).check

    def passes(command):
        return subprocess.call(command, shell=True, cwd=sample.root) == 0

    def read(path):
        return (sample.root / path).read_bytes() if (sample.root / path).is_file() else b""

    assert passes(check)
    sample.write(project.new_test)
    narrow = narrowed(check, list(project.new_test), read)
    assert not passes(narrow)
    sample.write(changed(project, project.source, "price - 0", "price - 10"))
    assert passes(narrow)
