"""The plans of Spec Kit and Kiro."""

import pytest
from support.task_files import TaskFiles

from treadle.sources.file import open_path

SPEC_KIT = """
    # Tasks: Albums

    - [P] tasks touch different files

    ## Phase 1: Setup

    - [X] T001 Create the project
    - [ ] T002 Add the database
    - [ ] T003 [P] Add a linter
    - [ ] T004 [P] Add a formatter

    ## Phase 2: Browsing

    - [ ] T005 [P] [US1] Model albums
    - [ ] T006 [P] [US1] Model photos (depends on the database being there)
    - [ ] T007 [US1] [P] Model tags
    - [ ] T008 [US1] List albums (depends on T001, T005-T006)

    ## Validation Checklist

    - [ ] Every entity has a task
    """

KIRO = """
    # Implementation Plan

    - [x] 1. Set up
      - _Requirements: 1.1_

    - [ ] 2. Model
      - [x]2.1 Write the model



      - [-] 2.2 Validate it
        - Refuse empty titles
        - _Requirements: 1.2_
      - [ ]* 2.3 Property test
      - [x]* 2.3 Unit test

    - [ ] 3. Routes
    - [ ] 3.1 List
    - [ ] 3.2 Create

    - [ ] 4. Styles
      - [x] 4.1 Colours

    - [ ]* 5. Extras
      - [ ] 5.1 Sounds

    - [ ] 6. Checkpoint - Make sure that the tests pass
    - [ ] 7. Checkpoint files are written to disk
    """


@pytest.fixture
def spec_kit(tmp_path):
    return TaskFiles(tmp_path, "specs/001-albums/tasks.md", SPEC_KIT)


@pytest.fixture
def kiro(tmp_path):
    return TaskFiles(tmp_path, "tasks.md", KIRO)


def test_spec_kit_is_done_as_written_and_only_marked_neighbours_in_one_phase_go_together(spec_kit):
    assert spec_kit.waits == {
        "T003": ["T002"],
        "T004": ["T002"],
        "T005": ["T003", "T004"],
        "T006": ["T005"],
        "T007": ["T005"],
        "T008": ["T001", "T005", "T006", "T007"],
    }
    assert spec_kit.tasks["T008"].after == ("T001", "T005", "T006")
    assert spec_kit.reading.warnings == []


def test_spec_kit_tasks(spec_kit):
    entry = spec_kit.reading.entries[6]
    assert entry.task.title == "[US1] Model tags" and entry.section.endswith("Phase 2: Browsing")
    assert list(spec_kit.states.values()) == ["done", *["pending"] * 7, "skipped"]
    assert spec_kit.ticked("T003") == spec_kit.text().replace("[ ] T003", "[x] T003")


def test_a_dependency_that_cannot_be_honoured_is_a_warning(tmp_path):
    file = TaskFiles(tmp_path, "tasks.md", "- [ ] T001 A (depends on T002)\n- [ ] T002 B（T001、T009に依存）\n")
    assert file.waits == {"T002": ["T001"]}
    assert file.reading.warnings == [
        "tasks.md:1: `T001` depends on `T002`, which is written after it; they are done as written",
        "tasks.md:2: `T002` depends on `T009`, which is no task here; it is ignored",
    ]


def test_the_documents_of_a_spec_folder_reach_the_agent(spec_kit, tmp_path):
    assert spec_kit.source.documents() == [spec_kit.path]
    stamp = spec_kit.source.stamp()
    for name in ("spec.md", "research.md", "contracts/api.yaml", "node_modules/x.js"):
        spec_kit.write(f"specs/001-albums/{name}", "text")
    names = ("contracts", "research.md", "spec.md", "tasks.md")
    assert spec_kit.source.documents() == [f"specs/001-albums/{name}" for name in names]
    assert spec_kit.tasks["T002"].body.endswith("The specification is in specs/001-albums/spec.md.")
    assert spec_kit.source.stamp() != stamp
    assert open_path(tmp_path, "specs/001-albums").read() == spec_kit.reading


def test_kiro_states(kiro):
    assert kiro.states == {
        "1": "done",
        "2.1": "done",
        "2.2": "pending",
        "2.3": "skipped",
        "2.3-2": "done",
        "3.1": "pending",
        "3.2": "pending",
        "4.1": "done",
        "5.1": "skipped",
        "6": "pending",
        "7": "pending",
    }
    assert kiro.waits == {"3.1": ["2.2"], "3.2": ["3.1"], "6": ["3.2"], "7": ["6"]}
    assert [task.id for task in kiro.tasks.values() if task.checkpoint] == ["6"]
    assert kiro.tasks["2.2"].body == "Part of: Model\n\n- Refuse empty titles\n- _Requirements: 1.2_"
    assert kiro.tasks["3.1"].body == "Part of: Routes"


def test_kiro_parents_are_ticked_without_their_optional_tasks(kiro):
    text = kiro.text()
    assert kiro.ticked("2.2") == text.replace("[-] 2.2", "[x] 2.2").replace("[ ] 2. ", "[x] 2. ")
    assert kiro.ticked("3.1") == text.replace("[ ] 3.1", "[x] 3.1")
    assert kiro.ticked("3.1", "3.2") == text.replace("[ ] 3.", "[x] 3.")
    assert kiro.ticked("2.3") == text.replace("[ ]* 2.3", "[x]* 2.3")


def test_taking_up_one_optional_task_leaves_the_others_skipped(tmp_path):
    file = TaskFiles(tmp_path, "tasks.md", "- [ ]* 1. Extras\n  - [ ] 1.1 Sounds\n  - [ ] 1.2 Themes\n")
    assert file.ticked("1.1") == file.text().replace("[ ] 1.1", "[x] 1.1")
    assert file.ticked("1.1", "1.2") == file.text().replace("[ ]", "[x]")


def test_tasks_as_headings(tmp_path):
    text = "## Phase 1\n#### - [x] Set up\n#### - [ ] Add a model\n- [ ] It saves\n"
    text += "##### Check\n`make`\n## Notes\n- [ ] x\n"
    file = TaskFiles(tmp_path, ".kiro/specs/app/tasks.md", text)
    assert (file.states, file.reading.ordered) == ({"set-up": "done", "add-a-model": "pending"}, True)
    assert (file.tasks["add-a-model"].body, file.tasks["add-a-model"].check) == ("- [ ] It saves", ("make",))
    assert file.ticked("add-a-model") == text.replace("[ ] Add", "[x] Add")


def test_a_numbered_list_is_not_kiro(tmp_path):
    file = TaskFiles(tmp_path, "TODO.md", "- [ ] 1. Save\n- [ ] 2. Checkpoint\n")
    assert (file.reading.ordered, file.tasks["2"].checkpoint) == (False, False)


def test_a_run_follows_a_kiro_plan_and_pays_for_no_checkpoint(sample):
    path = ".kiro/specs/app/tasks.md"
    sample.loop(tasks=path, agent=sample.agent('cat .kiro/specs/app/design.md > "$TREADLE_TASK.txt"'), check="true")
    sample.commit({path: KIRO})
    sample.write({".kiro/specs/app/design.md": "not committed"})
    sample.treadle("run")
    assert sample.calls() == ["2.2", "3.1", "3.2", "7"]
    assert sample.outcomes()["6"] == "done"
    assert sample.show("3.1.txt") == "not committed"
    assert "- [x] 3. Routes\n- [x] 3.1 List\n- [x] 3.2 Create" in sample.show(path)
