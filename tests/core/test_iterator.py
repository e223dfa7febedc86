"""`next`, `ingest` and `run --here`."""

import subprocess
from importlib.util import find_spec

import pytest
from support.sample import wait_for

from treadle.cli import main

SHELL_LOOP = "while treadle next > prompt.md; do {} < prompt.md; treadle ingest; done"
NAMED_FILE = """echo x > "$(sed -n 's/^# Task \\([^:]*\\):.*/\\1/p' "$PROMPT").txt" """


def shell_loop(sample, script):
    subprocess.run(["sh", "-c", SHELL_LOOP.format(sample.agent(script))], cwd=sample.root, check=True, timeout=120)


def test_the_shell_loop_commits_each_task_on_the_current_branch(sample):
    sample.start_with(["one", "two"], agent=None)
    sample.write({"mine.txt": "untracked"})
    shell_loop(sample, NAMED_FILE)
    assert sample.landed("main") == ["one", "two"]
    assert sample.git("status", "--porcelain") == "?? mine.txt\n?? prompt.md"
    assert (sample.root / "TODO.md").read_text() == "- [x] one\n- [x] two\n"
    sample.treadle("next", code=1)
    assert sample.ledger_problems() == []


@pytest.mark.slow
def test_the_shell_loop_works_for_reading_tasks(sample):
    start = sample.start_with(["one", "two"], agent=None, edit=False, check=None)
    shell_loop(sample, """echo '{"status": "pass"}' > "$(sed -n 's/^Result file: //p' "$PROMPT")" """)
    assert sample.outcomes() == {"one": "done", "two": "done"}
    assert sample.git("rev-parse", "HEAD") == start


def test_a_result_can_be_piped_in(sample):
    sample.start_with(["one"], edit=False, check=None)
    sample.treadle("next")
    assert sample.json("ingest", "--result", "-", stdin="no result")["reason"] == "invalid_result"
    sample.treadle("next")
    assert sample.json("ingest", "--result", "-", stdin='So: {"status": "fail"}')["state"] == "done"


def test_next_repeats_itself_and_then_stops(sample):
    sample.start_with(["one", "two"])
    first = sample.treadle("next")
    assert first.stdout.startswith("# Task one") and "first open task" in first.stderr
    assert [sample.treadle("next").stdout for _ in range(2)] == [first.stdout] * 2
    assert sample.treadle("next", code=4).stdout == ""
    sample.write({"one.txt": "x"})
    sample.treadle("ingest")
    assert sample.landed("main") == ["one"]


def test_peek_starts_nothing(sample):
    sample.start_with(["one"])
    peeked = sample.treadle("next", "--peek").stdout
    assert "treadle next" in sample.treadle("ingest", code=2).stderr
    assert sample.treadle("next").stdout == peeked


def test_peek_keeps_its_reading_of_an_edited_list_but_makes_no_ledger(sample, monkeypatch):
    sample.start_with(["one", "two"])
    sample.treadle("next", "--peek")
    assert not (sample.root / ".git/treadle/ledger.db").exists()
    sample.treadle("run", "--once")
    sample.write({"TODO.md": "- [ ] one\n- [ ] three\n"})
    assert sample.json("next", "--peek")["task"] == "three"
    monkeypatch.setattr("treadle.backlog.listers.task_file.take_in", None)
    assert main(["next", "--peek", "-C", str(sample.root)]) == 0


@pytest.mark.slow
def test_peek_does_not_call_a_running_task_finished(sample):
    sample.start_with(["one"], "await go; touch one.txt")
    run = sample.spawn("run")
    wait_for(sample.calls)
    assert sample.json("next", "--peek", code=1)["stopped"] == "running"
    (sample.notes / "go").touch()
    assert run.wait() == 0


@pytest.mark.slow
def test_failed_edits_stay_for_the_retry_and_move_to_a_ref_when_abandoned(sample):
    sample.start_with(["one", "two"], files={"kept.txt": "old"}, limits={"attempts": 2})
    sample.treadle("next")
    sample.write({"broken": "1", "kept.txt": "new"})
    assert "check_failed" in sample.treadle("ingest").stdout
    assert "did not count" in sample.treadle("next").stdout
    assert (sample.root / "kept.txt").read_text() == "new"
    sample.write({"broken": "2"})
    sample.treadle("ingest")
    assert sample.git("status", "--porcelain") == ""
    assert sample.show("broken", sample.json("show", "one")["history"][-1]["ref"]) == "2"
    assert sample.treadle("next").stdout.startswith("# Task two")


def test_skipping_a_handed_out_task_moves_its_edits_away(sample):
    sample.start_with(["one"])
    sample.treadle("next")
    sample.write({"half.txt": "x"})
    assert "treadle ingest" in sample.treadle("run", code=2).stderr
    sample.treadle("skip", "one")
    assert sample.git("status", "--porcelain") == ""
    assert "half.txt" in sample.treadle("show", "one", "--diff").stdout
    sample.treadle("next", code=1)


@pytest.mark.slow
def test_next_refuses_modified_files_but_not_a_modified_task_file(sample):
    sample.start_with(["one"], files={"code.txt": "old"})
    sample.write({"code.txt": "mine", "TODO.md": "- [ ] one\n- [ ] two\n"})
    assert "code.txt" in sample.treadle("next", code=2).stderr
    sample.git("checkout", "code.txt")
    shell_loop(sample, NAMED_FILE)
    assert sample.landed("main") == ["one", "two"]
    assert (sample.root / "TODO.md").read_text() == "- [ ] one\n- [ ] two\n"


@pytest.mark.slow
def test_the_agents_own_commit_never_takes_the_users_files(sample):
    sample.start_with(["one"])
    sample.write({"secret.txt": "mine"})
    shell_loop(sample, "echo x > work.txt; git add -A; git commit -qm mine")
    assert sample.files("main") == {".treadle/loops/work.md", "TODO.md", "work.txt"}
    assert sample.git("log", "--format=%s") == "one\nStart"
    assert (sample.root / "secret.txt").read_text() == "mine"


def test_the_agent_cannot_tick_tasks_or_loosen_the_loop(sample):
    sample.start_with(["one", "two"])
    sample.treadle("next")
    sample.write({"TODO.md": "- [x] one\n- [x] two\n", "broken": ""})
    sample.loop(tasks="TODO.md", check="true")
    assert sample.outcomes() == {"one": "running", "two": "pending"}
    assert sample.json("ingest")["reason"] == "protected"
    assert sample.outcomes() == {"one": "pending:protected", "two": "pending"}
    assert sample.git("status", "--porcelain") == "?? broken"


def test_deleting_the_loop_is_rejected(sample):
    sample.start_with(["one"])
    sample.treadle("next")
    subprocess.run("rm -rf .treadle; git clean -fdxq; touch new", shell=True, cwd=sample.root, check=True)
    assert sample.json("ingest")["reason"] == "protected"
    assert sample.json("status")["calls"] == 1


def test_next_exits_3_when_a_person_is_needed_and_4_at_a_limit(sample):
    sample.start_with(["one", "two"], limits={"calls": 1})
    sample.treadle("next")
    sample.treadle("ingest", "--result", "-", stdin='{"status": "needs_human", "question": "Why?"}')
    sample.treadle("next", code=4)
    sample.treadle("skip", "two")
    assert "Why?" in sample.treadle("next", code=3).stderr


@pytest.mark.slow
def test_stop_ends_the_shell_loop(sample):
    sample.start_with(["one", "two"])
    shell_loop(sample, f"{NAMED_FILE}; treadle stop")
    assert (sample.landed("main"), sample.json("status")["stopped"]) == (["one"], "requested")


def test_a_crash_never_exits_1(sample):
    sample.start_with(["one"])
    sample.write({"faulty/sitecustomize.py": "import os\nos.urandom = None\n"})
    crashed = sample.spawn("next", env={"PYTHONPATH": str(sample.root / "faulty")})
    assert "Traceback" in crashed.communicate()[1] and crashed.returncode == 2


@pytest.mark.slow
def test_run_here_works_in_the_checkout(sample):
    script = 'pwd -P > "$TREADLE_TASK.txt"; if [ $TREADLE_ATTEMPT = 1 ]; then touch broken; else rm broken; fi'
    sample.start_with(["one", "two"], script)
    sample.treadle("run", "--here")
    assert sample.landed("main") == ["one", "two"]
    assert sample.show("two.txt", "main") == str(sample.root.resolve())
    assert sample.git("status", "--porcelain") == ""


def test_a_result_file_in_the_checkout_is_not_part_of_the_change(sample):
    sample.start_with(["one"], scope="one.txt")
    sample.treadle("next")
    sample.write({"one.txt": "x", "said.json": '{"status": "pass"}'})
    assert sample.json("ingest", "--result", "said.json")["state"] == "done"
    assert sample.git("status", "--porcelain") == "?? said.json"


@pytest.mark.slow
def test_next_loads_nothing_that_it_does_not_need(sample):
    sample.start_with(["one", "two", "three"])
    for name in ("one", "two", "three"):
        listing = sample.treadle("next", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        sample.treadle("skip", name)
    loaded = {line.rpartition("|")[2].strip() for line in listing.splitlines()}
    libraries = (
        "rich httpx apprise minijinja jsonschema pathspec psutil tree_sitter temporalio starlette xml tomllib yaml"
    )
    ours = "agents alerts attempt decide gates.checks delivery.queue engine.dispatcher pulls reports workspace.slot"
    assert all(find_spec(f"treadle.{name}") for name in ours.split())
    assert "treadle.engine.next" in loaded
    assert loaded & {*libraries.split(), *(f"treadle.{name}" for name in ours.split())} == set()


@pytest.mark.slow
def test_next_follows_an_edit_of_the_loop_file(sample):
    sample.start_with(["one", "two", "three", "four"])
    for name in ("one", "two"):
        sample.treadle("next")
        sample.treadle("skip", name)
    sample.loop(tasks="TODO.md", check="test ! -e broken", instructions="Mind the gap")
    sample.commit()
    assert "Mind the gap" in sample.treadle("next").stdout
    sample.treadle("skip", "three")
    (sample.root / ".git/treadle/parsed/work").write_text("cut sho")
    assert "Mind the gap" in sample.treadle("next").stdout
